"""From rows of letters to a matrix of codes: checking the rows, and telling insertions from columns."""

import string
from collections import Counter

import numpy as np

from covarlab.errors import InputError, TooLargeError
from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.parsed import Parsed

MAX_ROWS = 2_000_000
INSERTED = (string.ascii_lowercase + ".").encode()

_LEGAL = (string.ascii_letters + "-.~*?_").encode()
_BLOCK = 1000  # rows at a time, to bound the memory


class UnalignedError(InputError):
    """Proteins whose rows differ in length, and which `search` could align."""


def checked_rows(source: str, parsed: Parsed) -> list[str]:
    """The rows without closing stop codons, once they are known to hold only residues and gaps."""
    rows = parsed.rows
    if len(rows) > MAX_ROWS:
        raise too_many_rows(source)
    if not any(rows):
        raise InputError(f"{source} holds no sequences. Check that it was saved whole.")
    for name, row in zip(parsed.names, rows, strict=True):
        if illegal := row.encode().translate(None, _LEGAL):
            raise InputError(
                f"{source}: row {name!r} holds {illegal.decode()[0]!r}, which is neither a residue nor a gap. "
                "Remove it, or save the alignment as FASTA."
            )
    if any(row.endswith("*") for row in rows) and _stops_are_extra(rows):
        return [row.removesuffix("*") for row in rows]
    return rows


def _stops_are_extra(rows: list[str]) -> bool:
    """Whether the rows line up once each loses its closing `*`."""
    return len({len(row.removesuffix("*").encode().translate(None, INSERTED)) for row in rows}) == 1


def aligned_columns(parsed: Parsed) -> np.ndarray | None:
    """Which of the file's columns are not insertions. None if the rows differ in length, as in an A3M.

    In rows of one length, an insertion is a column with lower case and no upper, in a file with both.
    """
    rows = parsed.rows
    if len(set(map(len, rows))) > 1:
        return None
    if parsed.in_query_columns:
        return np.array([letter.isalpha() for letter in rows[0]], bool)
    width = len(rows[0])
    has_upper = np.zeros(width, bool)
    has_lower = np.zeros(width, bool)
    for start in range(0, len(rows), _BLOCK):
        block = as_bytes("".join(rows[start : start + _BLOCK])).reshape(-1, width)
        has_upper |= ((block >= ord("A")) & (block <= ord("Z"))).any(0)
        has_lower |= ((block >= ord("a")) & (block <= ord("z"))).any(0)
    return has_upper | ~has_lower if has_upper.any() else np.ones(width, bool)


def column_codes(source: str, parsed: Parsed, alphabet: Alphabet, aligned: np.ndarray | None) -> np.ndarray:
    """The code of each row's letter in each column that is not an insertion: rows × columns, uint8."""
    rows = parsed.rows
    if aligned is None:
        kept = [row.encode().translate(alphabet.table, INSERTED) for row in rows]
        _check_lengths(source, parsed, alphabet, [len(row) for row in kept])
        return np.frombuffer(b"".join(kept), np.uint8).reshape(len(rows), -1)
    codes = np.empty((len(rows), aligned.sum()), np.uint8)
    for start in range(0, len(rows), _BLOCK):
        block = alphabet.encode("".join(rows[start : start + _BLOCK]))
        codes[start : start + _BLOCK] = block.reshape(-1, len(aligned)).compress(aligned, axis=1)
    return codes


def _check_lengths(source: str, parsed: Parsed, alphabet: Alphabet, lengths: list[int]) -> None:
    usual = Counter(lengths).most_common(1)[0][0]
    odd = [k for k, length in enumerate(lengths) if length != usual]
    if usual and not odd:
        return
    example = f" ({parsed.names[odd[0]]!r} has {lengths[odd[0]]} columns, and most have {usual})" if odd else ""
    problem = f"{source}: the rows differ in length{example}."
    cause = "The sequences are not aligned"
    if odd == [len(lengths) - 1] and len(lengths) > 2 and lengths[-1] < usual:
        if any("-" in row for row in parsed.rows):
            raise InputError(f"{problem} The last row looks truncated: get the whole alignment.")
        cause = "Unless the file is truncated, the sequences are not aligned"
    if alphabet is not PROTEIN:
        raise InputError(f"{problem} {cause}: align them first, for example with MAFFT.")
    raise UnalignedError(
        f"{problem} {cause}: align them to your sequence with search(sequence, file) or `covarlab search`, "
        "or with a program such as MAFFT."
    )


def too_many_rows(source: str) -> TooLargeError:
    return TooLargeError(f"{source} has more than the limit of {MAX_ROWS:,} rows. Thin it, as with hhfilter.")


def as_bytes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)
