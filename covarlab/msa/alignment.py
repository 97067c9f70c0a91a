"""An alignment as its file holds it, before any reference is chosen."""

import re
import string
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from covarlab.errors import InputError, TooLargeError, check_choice
from covarlab.io.files import Source, read_text
from covarlab.msa.alphabet import ALPHABETS, Alphabet, recognise
from covarlab.msa.formats import parse
from covarlab.msa.parsed import Parsed

MAX_BYTES = 1_500_000_000
MAX_ROWS = 2_000_000

_INSERTED = (string.ascii_lowercase + ".").encode()
_LEGAL = (string.ascii_letters + "-.~*?_").encode()


@dataclass(frozen=True, eq=False)
class Alignment:
    """Rows with their insertions, and `codes` (rows × columns, uint8) without them."""

    source: str
    names: list[str]
    descriptions: list[str]
    rows: list[str]
    codes: np.ndarray
    alphabet: Alphabet
    annotations: dict[str, str] = field(default_factory=dict)
    lengths: tuple[int, ...] | None = None
    aligned: np.ndarray | None = None  # which of the file's columns are not insertions; None in an A3M

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        rows, columns = self.codes.shape
        return f"<Alignment {self.source}: {rows:,} {self.alphabet.name} rows × {columns:,} columns>"

    def subsample(self, rows: int) -> "Alignment":
        """The first row, and others evenly spaced through the file: `rows` in all, or as many as there are."""
        kept = np.r_[0, np.linspace(1, len(self) - 1, min(rows, len(self)) - 1).astype(int)]
        names, written = [self.names[k] for k in kept], [self.rows[k] for k in kept]
        descriptions = [self.descriptions[k] for k in kept]
        return replace(self, names=names, descriptions=descriptions, rows=written, codes=self.codes[kept])

    def offsets(self, row: int) -> np.ndarray:
        """Where each column stands in a row as written."""
        if self.aligned is not None:
            return np.flatnonzero(self.aligned)
        return np.flatnonzero(~np.isin(_bytes(self.rows[row]), list(_INSERTED)))

    def sequence(self, row: int) -> tuple[str, np.ndarray]:
        """A row's residues, its insertions included, and the column of each (−1 for an insertion)."""
        written = self.rows[row]
        columns = np.full(len(written), -1)
        columns[self.offsets(row)] = np.arange(self.codes.shape[1])
        is_residue = np.array([letter.isalpha() for letter in written], bool)
        return "".join(filter(str.isalpha, written)).upper(), columns[is_residue]

    def annotation(self, name: str) -> str | None:
        """An annotation row such as `SS_cons`, one character to a column."""
        text = self.annotations.get(name, "")
        if self.aligned is not None and len(text) == len(self.aligned):
            return "".join(text[k] for k in np.flatnonzero(self.aligned))
        return text if len(text) == self.codes.shape[1] else None

    def find(self, reference: str | int) -> int:
        """The index of a row, given its index, its name, or one part of a name like `sp|P08692|ARSC1/2-141`."""
        if isinstance(reference, int | np.integer):
            if -len(self) <= reference < len(self):
                return int(reference) % len(self)
        elif reference in self.names:
            return self.names.index(reference)
        elif (word := (reference.split() or [""])[0]) in self.names:
            return self.names.index(word)
        elif found := [k for k, name in enumerate(self.names) if word in re.split(r"[|/]", name)]:
            if len(found) > 1:
                names = ", ".join(self.names[k] for k in found[:5])
                raise InputError(f"{self.source}: reference {reference!r} fits {names}. Give the whole name.")
            return found[0]
        elif word.isdigit():  # an index, from a shell or a table
            return self.find(int(word))
        raise InputError(
            f"{self.source} has no row {reference!r}. Give as reference an index from 0 to {len(self) - 1}, "
            f"or a name such as {self.names[0]!r}."
        )


AlignmentSource = Source | Alignment


def read_alignment(source: "Source | Alignment", alphabet: str | None = None) -> Alignment:
    """Read FASTA, A2M, A3M, Stockholm, Clustal, bare rows or a format of Biopython's, plain or gzipped.

    `alphabet` is "protein" or "nucleotide"; by default the letters decide.
    """
    if isinstance(source, Alignment):
        return source
    name, text = read_text(source, MAX_BYTES)
    if text.count(">") > MAX_ROWS and text.count("\n>") >= MAX_ROWS:
        raise _too_many_rows(name)
    try:
        parsed = parse(text)
    except InputError as error:
        raise InputError(f"Can't read {name}: {error}.") from None
    del text
    return from_parsed(name, parsed, alphabet)


def from_parsed(source: str, parsed: Parsed, alphabet: str | None = None) -> Alignment:
    """Check the rows, tell insertions from columns, and encode the columns."""
    names, rows = parsed.names, parsed.rows
    if len(rows) > MAX_ROWS:
        raise _too_many_rows(source)
    if not any(rows):
        raise InputError(f"{source} holds no sequences. Check that it was saved whole.")
    for name, row in zip(names, rows, strict=True):
        if illegal := row.encode().translate(None, _LEGAL):
            raise InputError(
                f"{source}: row {name!r} holds {illegal.decode()[0]!r}, which is neither a residue nor a gap. "
                "Remove it, or save the alignment as FASTA."
            )
    if any(row.endswith("*") for row in rows) and _stops_are_extra(rows):
        rows = [row.removesuffix("*") for row in rows]
    alphabet = alphabet or recognise("".join(row[:5000] for row in rows[:: len(rows) // 50 + 1])).name
    check_choice("alphabet", alphabet, ALPHABETS)
    if len(set(map(len, rows))) > 1:
        aligned = None
    elif parsed.in_query_columns:
        aligned = np.array([letter.isalpha() for letter in rows[0]], bool)
    else:
        aligned = _aligned_columns(rows)
    return encoded(source, replace(parsed, rows=rows), ALPHABETS[alphabet], aligned)


def encoded(source: str, parsed: Parsed, alphabet: Alphabet, aligned: np.ndarray | None) -> Alignment:
    """An alignment of checked rows, whose insertions are known."""
    names, rows, table = parsed.names, parsed.rows, alphabet.table
    if aligned is None:
        kept = [row.encode().translate(table, _INSERTED) for row in rows]
        _check_lengths(source, names, [len(row) for row in kept])
        codes = np.frombuffer(b"".join(kept), np.uint8).reshape(len(rows), -1)
    else:
        codes = np.empty((len(rows), aligned.sum()), np.uint8)
        for start in range(0, len(rows), 1000):
            block = np.frombuffer("".join(rows[start : start + 1000]).encode().translate(table), np.uint8)
            codes[start : start + 1000] = block.reshape(-1, len(aligned)).compress(aligned, axis=1)
    return Alignment(
        source, names, parsed.descriptions, rows, codes, alphabet, parsed.annotations, parsed.lengths, aligned
    )


def _stops_are_extra(rows: list[str]) -> bool:
    """Whether the rows line up once each loses its closing `*`."""
    return len({len(row.removesuffix("*").encode().translate(None, _INSERTED)) for row in rows}) == 1


def _aligned_columns(rows: list[str]) -> np.ndarray:
    """In rows of one length, an insertion is a column with lower case and no upper, in a file with both."""
    upper, lower = np.zeros((2, len(rows[0])), bool)
    for start in range(0, len(rows), 1000):
        block = _bytes("".join(rows[start : start + 1000])).reshape(-1, len(upper))
        upper |= ((block >= ord("A")) & (block <= ord("Z"))).any(0)
        lower |= ((block >= ord("a")) & (block <= ord("z"))).any(0)
    return upper | ~lower if upper.any() else np.ones_like(upper)


def _check_lengths(source: str, names: list[str], lengths: list[int]) -> None:
    usual = Counter(lengths).most_common(1)[0][0]
    odd = [k for k, length in enumerate(lengths) if length != usual]
    if odd == [len(lengths) - 1] and len(lengths) > 2 and lengths[-1] < usual:
        fix = "The file looks truncated: download it again, or align the sequences."
    elif odd or not usual:
        fix = "The sequences are not aligned: align them first, for example with MAFFT."
    else:
        return
    example = f" ({names[odd[0]]!r} has {lengths[odd[0]]} columns, and most have {usual})" if odd else ""
    raise InputError(f"{source}: the rows differ in length{example}. {fix}")


def _too_many_rows(source: str) -> TooLargeError:
    return TooLargeError(f"{source} has more than the limit of {MAX_ROWS:,} rows. Thin it, as with hhfilter.")


def _bytes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)
