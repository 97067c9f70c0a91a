"""The rows and columns that are scored, and which of them are scored together."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from covarlab.msa.alignment import Alignment
from covarlab.msa.filters import Filters, coverage, identity_to, non_redundant, thinned, thinning_seconds
from covarlab.msa.parts import find_parts
from covarlab.msa.reference import Columns, reference_columns
from covarlab.msa.sample import Sample
from covarlab.work import Workers

FEWEST_ROWS = 20  # different ones, for a part to be scored beside a deeper one
LEAST_THINNED = 8000  # rows
_MOST_THINNED = 30_000
_THINNED_SIZE = 2e9  # rows × columns²


@dataclass(frozen=True, eq=False)
class Block:
    """Pairs of positions that one fit scores: those within a part, or between parts.

    Attributes:
        pairs: The parts between which they lie; (0, 0) is within the first.
        rows: The rows that cover those parts, the reference first.
        thinned_from: How many there were, if they were thinned.
    """

    pairs: tuple[tuple[int, int], ...]
    rows: np.ndarray
    thinned_from: int | None = None

    @property
    def parts(self) -> list[int]:
        return sorted({part for pair in self.pairs for part in pair})

    @property
    def is_between(self) -> bool:
        """Whether it holds only pairs between parts."""
        return all(a != b for a, b in self.pairs)


@dataclass(frozen=True, eq=False)
class Selection:
    """`part` gives each of the `columns` its chain or domain. Where the same rows cover all, there is one block."""

    alignment: Alignment
    reference: int
    columns: Columns
    part: np.ndarray
    blocks: Sequence[Block]
    fragments: int
    filtered: int
    _samples: dict[Block, Sample] = field(default_factory=dict, init=False, repr=False)

    @property
    def rows(self) -> np.ndarray:
        """The rows of any block, in the file's order."""
        return np.unique(np.concatenate([[self.reference], *(block.rows for block in self.blocks)]))

    @property
    def own_blocks(self) -> list[Block]:
        """The blocks that hold the pairs within parts. Each column is in one of them."""
        return [block for block in self.blocks if not block.is_between]

    def inside(self, block: Block) -> np.ndarray:
        """A block's columns, as offsets into `columns`."""
        return np.flatnonzero(np.isin(self.part, block.parts))

    def held(self, block: Block) -> np.ndarray:
        """Which pairs a block scores: columns × columns."""
        held = np.zeros((self.part.max() + 1,) * 2, bool)
        held[tuple(np.transpose(block.pairs))] = True
        return (held | held.T)[np.ix_(self.part, self.part)]

    def block_of(self, a: int, b: int) -> Block:
        """The block that scores a pair of columns."""
        return next(block for block in self.blocks if tuple(sorted(self.part[[a, b]])) in block.pairs)

    def codes(self, block: Block) -> np.ndarray:
        return self.alignment.codes[block.rows].take(self.columns.index[self.inside(block)], axis=1)

    def sample(self, block: Block) -> Sample:
        """What the methods see of a block."""
        if block not in self._samples:
            columns = self.columns[self.inside(block)]
            sequence, index = self.alignment.sequence(self.reference)
            residues = np.flatnonzero(index >= 0)
            offsets = residues[np.searchsorted(index[residues], columns.index)]
            codes = self.codes(block)
            self._samples[block] = Sample(codes, self.alignment.alphabet, columns.chain, sequence, offsets, block.rows)
        return self._samples[block]

    @cached_property
    def too_shallow(self) -> list[Block]:
        """The blocks whose noise would hide the deeper ones' pairs. The deepest is scored however shallow it is."""
        if len(self.blocks) == 1:
            return []
        depths = {block: len({row.tobytes() for row in self.codes(block)}) for block in self.blocks}
        fewest = min(FEWEST_ROWS, max(depths.values()) / 2)
        return [block for block, depth in depths.items() if depth < fewest]

    @property
    def effective_rows(self) -> float:
        """The sum of the rows' weights. A row that covers several parts has the greatest of its weights there."""
        weights = np.zeros(len(self.alignment))
        for sample in map(self.sample, self.own_blocks):
            np.maximum.at(weights, np.asarray(sample.rows), sample.usual_weights)
        return float(weights.sum())

    def shape(self, block: Block) -> tuple[int, int]:
        return len(block.rows), len(self.inside(block))

    def affordable_shape(self, block: Block) -> tuple[int, int]:
        """The rows of a block that the default methods can take in a few minutes, and its columns."""
        rows, columns = self.shape(block)
        return min(rows, _MOST_THINNED, max(LEAST_THINNED, int(_THINNED_SIZE / columns**2))), columns

    def thinning_seconds(self) -> float:
        """What `thinned` will take."""
        sizes = [(*self.shape(block), self.affordable_shape(block)[0]) for block in self.blocks]
        return sum(thinning_seconds(rows, columns, most) for rows, columns, most in sizes if rows > most)

    def thinned(self, most_rows: Callable[[Block], int] | None = None) -> "Selection":
        """With each block cut down to so many rows, by default the affordable ones; itself, if none has more."""
        blocks = []
        for block in self.blocks:
            most = most_rows(block) if most_rows else self.affordable_shape(block)[0]
            if len(block.rows) > most:
                block = Block(block.pairs, block.rows[thinned(self.codes(block), most)], len(block.rows))
            blocks.append(block)
        return self if blocks == list(self.blocks) else replace(self, blocks=blocks)


def select(
    alignment: Alignment,
    reference: int,
    filters: Filters,
    positions: Sequence[int] | None = None,
    lengths: Sequence[int] | None = None,
) -> Selection:
    """Find the reference's parts, and the rows that pass the filters in each."""
    columns = reference_columns(alignment, reference, positions, lengths)
    codes = alignment.codes.take(columns.index, axis=1)
    gap = alignment.alphabet.gap
    present = codes != gap
    part = find_parts(np.delete(present, reference, axis=0), columns.chain)
    covers = coverage(present, part) >= (filters.min_coverage or 0)
    covers[:, reference] = True
    fragments = np.count_nonzero(~covers.any(0))

    identity = identity_to(codes, reference, gap)
    covers &= (filters.min_identity <= identity) & (identity <= filters.max_identity)
    if filters.max_redundancy < 1:
        covers &= _distinct(codes, covers, reference, gap, filters.max_redundancy)
    covers[:, reference] = True
    filtered = np.count_nonzero(~covers.any(0)) - fragments
    if filters.max_column_gaps < 1:
        gaps = np.concatenate([(~present[rows][:, part == k]).mean(0) for k, rows in enumerate(covers)])
        kept = gaps <= filters.max_column_gaps
        left, part = np.unique(part[kept], return_inverse=True)
        columns = columns[kept]
        covers = covers[left]
    return Selection(alignment, reference, columns, part, _blocks(covers, reference), int(fragments), int(filtered))


def _distinct(codes: np.ndarray, covers: np.ndarray, reference: int, gap: int, max_identity: float) -> np.ndarray:
    """Which rows are not redundant. A row stands in only for others that cover the same parts."""
    kept = np.zeros(len(codes), bool)
    with Workers("removing redundant rows") as workers:
        for pattern in np.unique(covers[:, covers.any(0)], axis=1).T:
            rows = reference_first(np.equal(covers.T, pattern).all(1), reference)
            kept[rows[workers.call(non_redundant, codes[rows], gap, max_identity)]] = True
    return kept


def _blocks(covers: np.ndarray, reference: int) -> list[Block]:
    """Each part by itself, then the pairs between parts; those that have the same rows are fitted together."""
    pairs = list(combinations_with_replacement(range(len(covers)), 2))
    if len(covers) and (covers == covers[0]).all():
        return [Block(tuple(pairs), reference_first(covers[0], reference))]
    between = defaultdict(list)
    for a, b in pairs:
        if a != b:
            between[(covers[a] & covers[b]).tobytes()].append((a, b))
    within = [[(a, a)] for a in range(len(covers))]
    blocks = []
    for group in [*within, *between.values()]:
        a, b = group[0]
        blocks.append(Block(tuple(group), reference_first(covers[a] & covers[b], reference)))
    return blocks


def reference_first(rows: np.ndarray, reference: int) -> np.ndarray:
    """The indices of the marked rows, led by the reference."""
    return np.r_[reference, np.setdiff1d(np.flatnonzero(rows), reference)]
