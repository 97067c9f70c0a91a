"""The reference row, whose residues are the columns that get scored, and how they are numbered."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from covarlab.errors import InputError, TooLargeError
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import PROTEIN

MAX_COLUMNS = 10_000
CHAIN_NAMES = string.ascii_uppercase


@dataclass(frozen=True, eq=False)
class Columns:
    """One entry for each scored column."""

    index: np.ndarray  # into `Alignment.codes`
    position: np.ndarray  # unique and increasing; later chains continue the count
    chain: np.ndarray  # from 0
    number: np.ndarray  # within the chain
    residue: np.ndarray
    column: np.ndarray  # in the file, from 1

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, which: np.ndarray) -> "Columns":
        return Columns(*(getattr(self, field.name)[which] for field in fields(self)))


def has_query(alignment: Alignment) -> bool:
    """Whether the first row is the user's query: it has no gap, but in columns that are empty throughout."""
    columns = alignment.sequence(0)[1]
    gaps = np.setdiff1d(np.arange(alignment.codes.shape[1]), columns)
    return all((alignment.codes[:, gap] == alignment.alphabet.gap).all() for gap in gaps)


def reference_columns(
    alignment: Alignment,
    row: int,
    positions: Sequence[int] | None = None,
    lengths: Sequence[int] | None = None,
) -> Columns:
    """Number the residues of `row`, and keep those from the first of `positions` to the last."""
    sequence, index = alignment.sequence(row)
    name = alignment.names[row]
    scored = np.flatnonzero(index >= 0)
    if not len(scored):
        raise InputError(f"{alignment.source}: the reference {name!r} has no residues. Choose another row.")
    position = scored + first_position(alignment, row)
    index = index[scored]
    chain = chains_of(alignment, row, lengths)[index]
    chain_start = position[np.searchsorted(chain, chain)]
    number = np.where(chain == 0, position, position - chain_start + 1)
    residue = np.array(list(sequence))[scored]
    columns = Columns(index, position, chain, number, residue, alignment.offsets(row)[index] + 1)

    if positions is not None:
        if np.shape(positions) != (2,) or not position[0] <= positions[0] < positions[1] <= position[-1]:
            raise InputError(
                f"{alignment.source}: positions={positions!r} must be a first and a last position of the "
                f"reference {name!r}, which runs from {position[0]} to {position[-1]}."
            )
        columns = columns[(positions[0] <= position) & (position <= positions[1])]
    if len(columns) > MAX_COLUMNS:
        raise TooLargeError(
            f"{alignment.source} has {len(columns):,} columns, past the limit of {MAX_COLUMNS:,}. "
            "Take one part at a time, with positions=(first, last)."
        )
    return columns


def first_position(alignment: Alignment, row: int) -> int:
    """The start in a protein's name such as P12345/20-150, or else 1. Rfam's names hold genome coordinates."""
    span = re.search(r"/(\d+)-(\d+)$", alignment.names[row]) if alignment.alphabet is PROTEIN else None
    return int(span[1]) if span else 1


def base_pairs(alignment: Alignment, columns: Columns) -> np.ndarray:
    """For each column, the position that the `SS_cons` line pairs it with, or 0."""
    marks = (alignment.annotation("SS_cons") or "") if alignment.alphabet is not PROTEIN else ""
    closers = dict(zip(">)]}" + string.ascii_lowercase, "<([{" + string.ascii_uppercase, strict=True))  # letters: knots
    position, partner = np.zeros((2, alignment.codes.shape[1]), int)
    position[columns.index] = columns.position
    opened: defaultdict[str, list[int]] = defaultdict(list)
    for k, mark in enumerate(marks):
        if mark in closers and opened[closers[mark]]:
            other = opened[closers[mark]].pop()
            partner[k], partner[other] = position[other], position[k]
        elif mark not in closers:
            opened[mark].append(k)
    return partner[columns.index]


def chains_of(alignment: Alignment, row: int, lengths: Sequence[int] | None) -> np.ndarray:
    """The chain of each of the alignment's columns. `lengths` count those, or the residues of `row`."""
    width = alignment.codes.shape[1]
    if lengths is None:
        return np.zeros(width, int)
    residues = alignment.sequence(row)[1]
    residues = residues[residues >= 0]
    if not 0 < len(lengths) <= len(CHAIN_NAMES) or min(lengths) < 1 or sum(lengths) not in (width, len(residues)):
        raise InputError(
            f"{alignment.source}: the chains' lengths {list(lengths)} must be positive, and add up to the "
            f"reference's {len(residues)} residues."
        )
    starts = np.cumsum(lengths)[:-1]
    return np.searchsorted(starts if sum(lengths) == width else residues[starts], np.arange(width), "right")
