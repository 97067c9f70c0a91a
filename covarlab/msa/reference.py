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
    number = position if lengths is None else _numbers_in_chains(alignment, row, lengths, chain)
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
    """The start in a protein's name such as P12345/20-150, or else 1."""
    spans = named_spans(alignment, row)
    return spans[0].start if spans else 1


def named_spans(alignment: Alignment, row: int) -> list[range]:
    """The ranges in a name such as P12345/20-150, or P12345/20-150+Q67890/5-90. Rfam's hold genome coordinates."""
    name = alignment.names[row]
    if alignment.alphabet is not PROTEIN or not re.search(r"/\d+-\d+(\+|$)", name):
        return []
    return [range(int(first), int(last) + 1) for first, last in re.findall(r"/(\d+)-(\d+)(?![\d/])", name)]


def _numbers_in_chains(alignment: Alignment, row: int, lengths: Sequence[int], chain: np.ndarray) -> np.ndarray:
    """Count the scored residues, whose chains are `chain`, each from the start of its own chain."""
    spans = named_spans(alignment, row)
    if len(spans) == len(lengths):
        first_numbers = [span.start for span in spans]
    else:
        first_numbers = [first_position(alignment, row)] + [1] * (len(lengths) - 1)
    scored = np.flatnonzero(alignment.sequence(row)[1] >= 0)
    starts = _chain_starts(alignment, row, lengths, chain)
    return scored - starts[chain] + np.array(first_numbers)[chain]


def _chain_starts(alignment: Alignment, row: int, lengths: Sequence[int], chain: np.ndarray) -> np.ndarray:
    """Where each chain starts in the row's sequence. Only whole lengths tell whose an insertion between two is."""
    sequence, index = alignment.sequence(row)
    scored = np.flatnonzero(index >= 0)
    scored_before = np.searchsorted(chain, np.arange(1, len(lengths)))
    earliest = np.r_[0, scored + 1][scored_before]
    latest = np.r_[scored, len(sequence)][scored_before]
    if (earliest == latest).all():
        return np.r_[0, latest]
    for whole in (lengths, [len(span) for span in named_spans(alignment, row)]):
        starts = np.cumsum(whole)[:-1]
        counts_all = len(whole) == len(lengths) and sum(whole) == len(sequence)
        if counts_all and ((earliest <= starts) & (starts <= latest)).all():
            return np.r_[0, starts]
    if_earlier, if_later = (np.diff([0, *starts, len(sequence)]).tolist() for starts in (latest, earliest))
    raise InputError(
        f"{alignment.source}: the reference {alignment.names[row]!r} has lower-case residues between two chains. "
        f"Give lengths that count them: {if_earlier} if they end the earlier chain, {if_later} if they start the later."
    )


def base_pairs(alignment: Alignment, columns: Columns) -> np.ndarray:
    """For each column, the position that the `SS_cons` line pairs it with, or 0."""
    marks = (alignment.annotation("SS_cons") or "") if alignment.alphabet is not PROTEIN else ""
    closers = dict(zip(">)]}" + string.ascii_lowercase, "<([{" + string.ascii_uppercase, strict=True))  # letters: knots
    position = np.zeros(alignment.codes.shape[1], int)
    position[columns.index] = columns.position
    partner = np.zeros_like(position)
    opened: defaultdict[str, list[int]] = defaultdict(list)
    for k, mark in enumerate(marks):
        if mark in closers and opened[closers[mark]]:
            other = opened[closers[mark]].pop()
            partner[k], partner[other] = position[other], position[k]
        elif mark not in closers:
            opened[mark].append(k)
    return partner[columns.index]


def chains_of(alignment: Alignment, row: int, lengths: Sequence[int] | None) -> np.ndarray:
    """The chain of each of the alignment's columns.

    `lengths` count those columns, or the residues of `row`, with or without its insertions.
    """
    columns = np.arange(alignment.codes.shape[1])
    if lengths is None:
        return np.zeros_like(columns)
    residues = alignment.sequence(row)[1]
    if 0 < len(lengths) <= len(CHAIN_NAMES) and min(lengths) > 0:
        for counted in (columns, residues[residues >= 0], residues):
            chains = [own[own >= 0] for own in np.split(counted, np.cumsum(lengths)[:-1])]
            if sum(lengths) == len(counted) and all(map(len, chains)):
                return np.searchsorted([own[0] for own in chains[1:]], columns, "right")
    raise InputError(
        f"{alignment.source}: the chains' lengths {list(lengths)} must add up to the reference's {len(residues)} "
        "residues, and give each chain some that are aligned."
    )
