"""Writing alignments so that they read back unchanged. Biopython's writers cut or alter names, and refuse repeats.

Every writer starts from rows as an A3M holds them: columns in upper case or '-', and insertions in lower case.
"""

import gzip
import re
import string
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from covarlab.errors import InputError, TooLargeError
from covarlab.io.files import FilePath, replacing, unzipped
from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.encoding import INSERTED, as_bytes
from covarlab.msa.formats import MAX_BYTES
from covarlab.msa.parsed import Parsed, filled
from covarlab.msa.titles import one_line, one_word, with_lengths, with_row_numbers

_CLUSTAL_WIDTH = 60
_AS_COLUMN = bytes(ord(chr(k).upper() if chr(k) in string.ascii_letters else "-") for k in range(256))
_AS_INSERTION = bytes(ord(chr(k).lower() if chr(k) in string.ascii_letters else ".") for k in range(256))
_PLAIN_GAPS = str.maketrans("~*?_", "----", ".")


def write_alignment(path: FilePath, parsed: Parsed, alphabet: Alphabet, aligned: np.ndarray | None) -> None:
    """Write in the format that the path's ending names. `parsed.annotations` have one character to a column."""
    ending = unzipped(Path(path)).suffix.lower()
    is_zipped = Path(path).suffix.lower() == ".gz"
    if ending not in WRITERS:
        raise InputError(f"Can't write {path}: its ending names no format. Use one of {', '.join(WRITERS)}.")
    plain = replace(
        parsed,
        names=[one_word(name) for name in parsed.names],
        rows=[as_a3m(row, aligned) for row in parsed.rows],
        descriptions=[one_line(text) for text in parsed.descriptions],
    )
    try:
        data = "\n".join([*WRITERS[ending](plain, alphabet), ""]).encode()
    except InputError as error:
        raise type(error)(f"Can't write {path}: {error}.") from None
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(data, 6, mtime=0) if is_zipped else data)


def _fasta(parsed: Parsed, alphabet: Alphabet) -> list[str]:
    return _titled(parsed, _with_first_insertions(parsed.rows))


def _a2m(parsed: Parsed, alphabet: Alphabet) -> list[str]:
    return _titled(parsed, _padded([without_pyrrolysine(row) for row in parsed.rows]))


def _a3m(parsed: Parsed, alphabet: Alphabet) -> list[str]:
    rows = parsed.rows
    are_equally_long = len(set(map(len, rows))) == 1
    if are_equally_long and any((_is_column(row) != _is_column(rows[0])).any() for row in rows):
        rows = [*rows[:-1], rows[-1] + "."]  # or they would be read as standing in columns; an A3M's dots mean nothing
    return _titled(parsed, rows)


def _stockholm(parsed: Parsed, alphabet: Alphabet) -> list[str]:
    names = with_row_numbers(parsed.names, unique=True)
    rows = _padded(parsed.rows)
    is_column = _is_column(rows[0])

    def spread(text: str) -> str:
        marks = np.full(len(is_column), ".")
        marks[is_column] = list(text)
        return "".join(marks)

    marks = {one_word(tag): spread(text) for tag, text in parsed.annotations.items()}
    if "RF" not in marks or filled(marks["RF"]) == filled(rows[0]):  # which would make the first row's gaps insertions
        marks["RF"] = spread("x" * is_column.sum())
    about = [f"#=GS {name} DE {text}" for name, text in zip(names, _descriptions(parsed), strict=True) if text]
    body = _beside([*names, *(f"#=GC {tag}" for tag in marks)], [*rows, *marks.values()])
    return ["# STOCKHOLM 1.0", *about, "", *body, "//"]


def _clustal(parsed: Parsed, alphabet: Alphabet) -> list[str]:
    names = with_row_numbers(parsed.names, unique=True)
    rows = _with_first_insertions(parsed.rows)
    lines = [with_lengths("CLUSTAL multiple sequence alignment", parsed.lengths), ""]
    for start in range(0, len(rows[0]), _CLUSTAL_WIDTH):
        block = [row[start : start + _CLUSTAL_WIDTH] for row in rows]
        conserved = "".join("*" if len(set(own)) == 1 and own[0] != "-" else " " for own in zip(*block, strict=True))
        lines += ["", *_beside([*names, ""], [*block, conserved])]
    return lines


def _phylip(parsed: Parsed, alphabet: Alphabet) -> list[str]:
    if parsed.lengths:
        raise InputError("PHYLIP has no place for the chains' lengths. Write FASTA, A3M or Stockholm")
    rows = [row.upper() for row in _with_first_insertions(parsed.rows)]
    return [f"{len(rows)} {len(rows[0])}", *_beside(with_row_numbers(parsed.names, unique=True), rows)]


def _nexus(parsed: Parsed, alphabet: Alphabet) -> list[str]:
    from Bio.Nexus.Nexus import safename

    if parsed.lengths and not _is_column(parsed.rows[0]).all():
        raise InputError("in Nexus, the first row's insertions would move the chains' ends. Write FASTA or A3M")
    rows = [row.upper() for row in _with_first_insertions(parsed.rows)]
    # Each kind of data allows only its own letters. The stand-ins have the same codes.
    if alphabet == PROTEIN:
        kind, stand_ins = "protein", str.maketrans("UOJ", "CKX")
    elif any("U" in row for row in rows):
        kind, stand_ins = "rna", str.maketrans("TEFIJLOPQXZ", "UNNNNNNNNNN")
    else:
        kind, stand_ins = "dna", str.maketrans("EFIJLOPQXZ", "NNNNNNNNNN")
    names = with_row_numbers([re.sub("['\"]", "_", name) for name in parsed.names], unique=True)
    return [
        "#NEXUS",
        *([f"[{with_lengths('', parsed.lengths)}]"] if parsed.lengths else []),
        "begin data;",
        f"dimensions ntax={len(rows)} nchar={len(rows[0])};",
        f"format datatype={kind} missing=? gap=-;",
        "matrix",
        *_beside([safename(name) for name in names], [row.translate(stand_ins) for row in rows]),
        ";",
        "end;",
    ]


WRITERS: dict[str, Callable[[Parsed, Alphabet], list[str]]] = {
    **dict.fromkeys([".fasta", ".fa", ".afa", ".fas", ".faa"], _fasta),
    ".a3m": _a3m,
    ".a2m": _a2m,
    **dict.fromkeys([".sto", ".stk", ".stockholm"], _stockholm),
    **dict.fromkeys([".aln", ".clustal"], _clustal),
    **dict.fromkeys([".phy", ".phylip"], _phylip),
    **dict.fromkeys([".nex", ".nexus"], _nexus),
}


def _descriptions(parsed: Parsed) -> list[str]:
    """The first one carries the chains' lengths: Biopython and HMMER refuse ColabFold's line above the rows."""
    return [with_lengths(parsed.descriptions[0], parsed.lengths), *parsed.descriptions[1:]]


def _titled(parsed: Parsed, rows: list[str]) -> list[str]:
    """Each row under its title."""
    entries = zip(with_row_numbers(parsed.names, unique=False), _descriptions(parsed), rows, strict=True)
    return [f">{name} {text}".rstrip() + f"\n{row}" for name, text, row in entries]


def _beside(names: list[str], rows: list[str]) -> list[str]:
    """Each row after its name. Short names are padded to strict PHYLIP's ten characters."""
    width = max(9, *map(len, names))
    return [f"{name:{width}} {row}" for name, row in zip(names, rows, strict=True)]


def as_a3m(row: str, aligned: np.ndarray | None) -> str:
    """A row with its columns in upper case or as '-', and its insertions in lower case without padding."""
    if aligned is None:
        return row.translate(_PLAIN_GAPS)
    as_column = np.frombuffer(row.encode().translate(_AS_COLUMN), np.uint8)
    as_insertion = np.frombuffer(row.encode().translate(_AS_INSERTION), np.uint8)
    return np.where(aligned, as_column, as_insertion).tobytes().replace(b".", b"").decode()


def without_pyrrolysine(row: str) -> str:
    """With K for O, which in an A2M is a marker and no residue."""
    return row.replace("O", "K").replace("o", "k")


def _is_column(row: str) -> np.ndarray:
    letters = as_bytes(row)
    return (letters < ord("a")) & (letters != ord("."))


def _with_first_insertions(rows: list[str]) -> list[str]:
    """Rows of one length. Only the first keeps its insertions, because they count in its numbering."""
    is_column = _is_column(rows[0])
    others = [row.encode().translate(None, INSERTED) for row in rows[1:]]
    letters = np.full((len(others), len(is_column)), ord("-"), np.uint8)
    letters[:, is_column] = np.frombuffer(b"".join(others), np.uint8).reshape(-1, is_column.sum())
    return [rows[0], *(row.tobytes().decode() for row in letters)]


def _padded(rows: list[str]) -> list[str]:
    """Rows of one length, with dots where another row has a longer insertion."""
    longest = _insertion_lengths(rows[0])
    for row in rows:
        longest = np.maximum(longest, _insertion_lengths(row))
    width = len(longest) - 1 + longest.sum()
    if width * len(rows) > MAX_BYTES:
        raise TooLargeError(f"its insertions would make it {width:,} columns wide, too large to read back. Write A3M")
    padded = []
    for row in rows:
        dots_before_column = np.cumsum(longest - _insertion_lengths(row))
        shift = np.append(0, dots_before_column)[np.cumsum(_is_column(row))]
        letters = np.full(width, ord("."), np.uint8)
        letters[np.arange(len(row)) + shift] = as_bytes(row)
        padded.append(letters.tobytes().decode())
    return padded


def _insertion_lengths(row: str) -> np.ndarray:
    """How many residues are inserted before each column, and after the last."""
    is_column = _is_column(row)
    return np.bincount(np.cumsum(is_column)[~is_column], minlength=np.count_nonzero(is_column) + 1)
