"""A FASTA file of any size, read a block at a time for HMMER."""

import io
import os
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from covarlab.errors import InputError, TooLargeError
from covarlab.io.files import Source, check_not_empty, read_piece, read_text, text_stream, without_hidden_marks
from covarlab.msa.alphabet import PROTEIN, recognise
from covarlab.msa.formats import FIRST_TITLE, MAX_BYTES, NEXT_TITLE

LONGEST = 100_000  # residues in a sequence: HMMER's limit
KEPT_LETTERS = 50_000_000  # a database up to this size stays in memory between rounds

# Letters in a block. They start small, so that even a small file is shared among the cores.
_SMALLEST_BLOCK = 8_000
_LARGEST_BLOCK = 250_000
_NOT_RESIDUES = (string.whitespace + string.digits + "-.~\0").encode()
_ILLEGAL = 255


class Block(NamedTuple):
    """Consecutive sequences. Each of `sequences` is in pyhmmer's digital form, and named by its index into `titles`."""

    first: int  # how many sequences came before
    titles: list[str]
    sequences: list[Any]
    file_bytes: int  # how much of the file it stands for


class Database:
    """Protein sequences that can be gone through several times. An open file is held whole; a path is streamed."""

    def __init__(self, source: Source) -> None:
        self._source: Path | bytes
        self._kept: list[Block] = []
        if isinstance(source, str | os.PathLike) and Path(source).expanduser().is_file():
            self._source = Path(source).expanduser()
            self.name = self._source.name
            self.file_bytes = self._source.stat().st_size
        elif isinstance(source, str | os.PathLike) and not Path(source).expanduser().exists():
            raise FileNotFoundError(f"There is no database {str(source)!r}. Give the path of a FASTA file of proteins.")
        else:  # it may be a pipe, which can be read only once
            self.name, text = read_text(source, MAX_BYTES)
            self._source = text.encode()
            self.file_bytes = len(self._source)

    def __iter__(self) -> Iterator[Block]:
        if self._kept:
            yield from self._kept
            return
        kept = []
        count = letters = 0
        for text, file_bytes in self._pieces():
            block = self._digitized(text, count, file_bytes)
            count += len(block.titles)
            letters += len(text)
            kept.append(block)
            if letters > KEPT_LETTERS:
                kept.clear()
            yield block
        self._kept = kept

    def _pieces(self) -> Iterator[tuple[str, int]]:
        """Text of whole records without the first one's ">", and the bytes of the file that were read for it."""
        source = self._source
        file: Any = source.open("rb") if isinstance(source, Path) else io.BufferedReader(io.BytesIO(source))
        with file, text_stream(file) as stream:
            rest = self._from_first_title(self._read(stream, _SMALLEST_BLOCK))
            done = 0
            while more := self._read(stream, min(_SMALLEST_BLOCK + done // 16, _LARGEST_BLOCK)):
                text, _, rest = (rest + more).rpartition("\n>")
                if len(rest) > 20 * LONGEST:
                    raise self._too_long(rest.partition("\n")[0])
                if text:
                    yield text, file.tell() - done
                    done = file.tell()
            yield rest, self.file_bytes - done

    def _read(self, stream: io.TextIOWrapper, letters: int) -> str:
        return without_hidden_marks(read_piece(stream, self.name, letters))

    def _from_first_title(self, start: str) -> str:
        check_not_empty(self.name, start)
        title = FIRST_TITLE.match(start)
        if not title or start.count("\0") > len(start) / 4:
            raise InputError(
                f"{self.name} is not a FASTA file, which starts with a '>' and a title. "
                "Give protein sequences as FASTA in plain text (UTF-8), which may be gzipped."
            )
        return start[title.end() :]

    def _digitized(self, text: str, first: int, file_bytes: int) -> Block:
        from pyhmmer import easel

        alphabet = easel.Alphabet.amino()
        table = _code_table(alphabet.symbols)
        titles: list[str] = []
        sequences = []
        for record in NEXT_TITLE.split(re.sub(r"\n[#;].*", "", text)):
            title, _, body = record.partition("\n")
            codes = body.rstrip("* \t\n").encode().translate(table, _NOT_RESIDUES)
            if _ILLEGAL in codes:
                raise self._illegal_letter(title, body)
            if len(codes) > LONGEST:
                raise self._too_long(title)
            if codes:
                sequences.append(easel.DigitalSequence(alphabet, name=str(len(titles)), sequence=codes))
                titles.append(title)
        if first == 0 and sequences:
            self._check_is_protein("".join(sequence.textize().sequence for sequence in sequences))
        return Block(first, titles, sequences, file_bytes)

    def _check_is_protein(self, letters: str) -> None:
        if recognise(letters) is not PROTEIN:
            raise InputError(f"{self.name} holds DNA or RNA, and only proteins can be searched. Translate it first.")

    def _illegal_letter(self, title: str, body: str) -> InputError:
        letter = next(own for own in body if own not in string.ascii_letters + "*?" + _NOT_RESIDUES.decode())
        return InputError(f"{self.name}: {title[:60]!r} holds {letter!r}, which is not a residue. Remove it.")

    def _too_long(self, title: str) -> TooLargeError:
        return TooLargeError(
            f"{self.name}: {title[:60]!r} is past the limit of {LONGEST:,} residues. "
            "If it is a genome, give its proteins instead; otherwise remove it."
        )


def _code_table(symbols: str) -> bytes:
    """HMMER's code for each letter in either case, for `bytes.translate`. A stop inside a sequence reads as X."""
    table = bytearray([_ILLEGAL] * 256)
    for letter in string.ascii_letters:
        table[ord(letter)] = symbols.index(letter.upper())
    table[ord("*")] = table[ord("?")] = symbols.index("X")
    return bytes(table)
