"""A reference that is not among an alignment's rows, as after hmmsearch: it is aligned to the columns, and added."""

import os
from dataclasses import replace

import numpy as np

from covarlab.errors import InputError
from covarlab.io.files import FilePath
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.encoding import INSERTED
from covarlab.msa.hmmer import Match, compared, digital, matches_of, profile_of
from covarlab.msa.query import Query, is_file, is_sequence, read_query
from covarlab.msa.writing import as_a3m

_PROFILE_ROWS = 2000
_LARGEST_P = 1e-5  # an unrelated sequence matches this well once in 100,000 tries


def with_reference(alignment: Alignment, reference: FilePath | int) -> tuple[Alignment, int]:
    """An alignment that holds the reference, and its row. A sequence comes last, so other rows keep their indices."""
    if isinstance(reference, os.PathLike) or (isinstance(reference, str) and _is_outside(alignment, reference)):
        return _with_sequence(alignment, read_query(reference, "reference")), len(alignment)
    return alignment, alignment.find(reference)


def _is_outside(alignment: Alignment, text: str) -> bool:
    """Whether text is a sequence or its file. What names a row is neither."""
    if is_sequence(text):
        first_word = text.split()[0]
        return first_word not in alignment or first_word.isdigit()  # GenBank's lines start with a number
    try:
        alignment.find(text)
    except InputError:
        return is_file(text)
    return False


def _with_sequence(alignment: Alignment, query: Query) -> Alignment:
    if alignment.alphabet is not PROTEIN:
        raise InputError(f"{alignment.source} holds nucleotides, so its reference must be one of its rows. Name one.")
    rows = [as_a3m(row, alignment.aligned) for row in alignment.rows]
    profile = profile_of(rows[:: len(rows) // _PROFILE_ROWS + 1])
    hits = compared(profile, digital([query.sequence]))
    matches = [match for hit in hits for match in matches_of(hit) if match.p <= _LARGEST_P]
    if not matches:
        raise InputError(
            f"{alignment.source}: the sequence {query.name!r} is no homolog of its rows. "
            "Check that the sequence and the alignment are of the same protein."
        )
    row = _row_of(query.sequence, _columns_of(matches, len(query.sequence)), alignment.codes.shape[1])
    codes = np.frombuffer(row.encode().translate(PROTEIN.table, INSERTED), np.uint8)
    return replace(
        alignment,
        names=[*alignment.names, query.name],
        descriptions=[*alignment.descriptions, query.description],
        rows=[*rows, row],
        codes=np.vstack([alignment.codes, codes]),
        annotations={name: text for name in alignment.annotations if (text := alignment.annotation(name))},
        aligned=None,
    )


def _columns_of(matches: list[Match], residues: int) -> np.ndarray:
    """Each residue's column, or −1. Matches that follow one another are joined; of repeats, the best is used."""
    columns = np.full(residues, -1)
    for match in sorted(matches):
        own = _match_columns(match, residues)
        last_before = np.maximum.accumulate(columns)
        first_after = np.minimum.accumulate(np.where(columns < 0, np.inf, columns)[::-1])[::-1]
        fits = (last_before < own) & (own < first_after)
        if fits.sum() > (own >= 0).sum() / 2:
            columns[fits] = own[fits]
    return columns


def _match_columns(match: Match, residues: int) -> np.ndarray:
    letters = np.array(list(match.row))
    is_inserted = np.char.islower(letters)
    column = np.where(is_inserted, -1, np.cumsum(~is_inserted) - 1)
    columns = np.full(residues, -1)
    columns[match.first - 1 : match.last] = column[letters != "-"]
    return columns


def _row_of(sequence: str, columns: np.ndarray, width: int) -> str:
    """The whole sequence as an A3M row. Residues without a column are in lower case, so they count in numbering."""
    pieces = []
    filled = 0
    for letter, column in zip(sequence, columns.tolist(), strict=True):
        if column < 0:
            pieces.append(letter.lower())
        else:
            pieces.append("-" * (column - filled) + letter)
            filled = column + 1
    return "".join(pieces) + "-" * (width - filled)
