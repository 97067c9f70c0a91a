"""The rows and columns that pass the filters."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from covarlab.errors import InputError, check_choice
from covarlab.msa.alignment import Alignment
from covarlab.msa.filters import MIN_COVERAGE, coverage, non_redundant
from covarlab.msa.reference import Columns, first_position, reference_columns
from covarlab.msa.sample import Sample
from covarlab.msa.weights import matches_needed, sequence_weights
from covarlab.work import Workers

LEAST_THINNED, _MOST_THINNED = 8000, 30_000
_THINNED_SIZE = 2e9  # rows × columns²


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Each is a share from 0 to 1. They apply in this order, and never remove the reference or renumber a position.

    Attributes:
        min_coverage: Of the positions; in a paired alignment, of each chain's. None means 0.5, or 0 under "paper".
        min_identity, max_identity: To the reference, over the positions that a row covers.
        max_redundancy: Drop each row that is more identical than this to an earlier one that was kept.
        max_column_gaps: Drop the positions at which more of the kept rows have a gap.
    """

    min_coverage: float | None = None
    min_identity: float = 0
    max_identity: float = 1
    max_redundancy: float = 1
    max_column_gaps: float = 1

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"The filter {name}={value} must be a share from 0 to 1.")


FilterChoice = Filters | Mapping[str, float] | None


def resolve_filters(filters: FilterChoice, preset: str = "default") -> Filters:
    if not isinstance(filters, Filters):
        for name in filters or ():
            check_choice("filter", name, [field.name for field in fields(Filters)])
        filters = Filters(**filters or {})
    return (
        replace(filters, min_coverage=MIN_COVERAGE * (preset == "default")) if filters.min_coverage is None else filters
    )


@dataclass(frozen=True, eq=False)
class Selection:
    """`rows` are those kept, the reference first. `coverage` and `identity` are given for every row of the file."""

    alignment: Alignment
    rows: np.ndarray
    columns: Columns
    coverage: np.ndarray
    identity: np.ndarray
    fragments: int

    @property
    def affordable_rows(self) -> int:
        """How many of the rows the default methods can take in a few minutes."""
        return min(len(self.rows), _MOST_THINNED, max(LEAST_THINNED, int(_THINNED_SIZE / len(self.columns) ** 2)))

    def at_most(self, most: int) -> "Selection":
        """Thinned, if there are more rows than this."""
        if len(self.rows) <= most:
            return self
        codes = self.alignment.codes[self.rows].take(self.columns.index, axis=1)
        return replace(self, rows=self.rows[thinned(codes, most)])

    def sample(self) -> Sample:
        codes = self.alignment.codes[self.rows].take(self.columns.index, axis=1)
        offsets = self.columns.position - first_position(self.alignment, self.rows[0])
        return Sample(
            codes, self.alignment.alphabet, self.columns.chain, self.alignment.sequence(self.rows[0])[0], offsets
        )


def thinned(codes: np.ndarray, count: int) -> np.ndarray:
    """The first row, and others drawn in proportion to their weights. Their letters decide the draw, not their order."""
    luck = np.array([(zlib.crc32(row) + 1) / 2**32 for row in np.ascontiguousarray(codes)])
    rows = np.r_[0, 1 + np.argsort(-luck[1:], kind="stable")[: 5 * count]]  # weights cost rows²
    keys = np.log(luck[rows]) / sequence_weights(codes[rows], matches_needed(0.8, codes.shape[1], above=True))
    keys[np.r_[False, False, np.diff(luck[rows[1:]]) == 0]] = -np.inf  # a repeated row adds nothing
    return np.r_[0, np.sort(rows[1 + np.argsort(-keys[1:], kind="stable")[: count - 1]])]


def select(
    alignment: Alignment,
    reference: int,
    filters: Filters,
    positions: Sequence[int] | None = None,
    lengths: Sequence[int] | None = None,
) -> Selection:
    columns, gap = reference_columns(alignment, reference, positions, lengths), alignment.alphabet.gap
    codes = alignment.codes.take(columns.index, axis=1)
    covered = coverage(codes, gap, columns.chain)
    matches = np.count_nonzero(codes == np.where(codes[reference] == gap, 255, codes[reference]), axis=1)
    identity = matches / np.count_nonzero(codes != gap, axis=1).clip(1)
    whole = (covered >= (filters.min_coverage or 0)) | (np.arange(len(codes)) == reference)
    passed = whole & (filters.min_identity <= identity) & (identity <= filters.max_identity)
    rows = np.r_[reference, np.setdiff1d(np.flatnonzero(passed), reference)]
    if filters.max_redundancy < 1:
        with Workers("removing redundant rows") as workers:
            rows = rows[workers.call(non_redundant, codes[rows], gap, filters.max_redundancy)]
    if filters.max_column_gaps < 1:
        columns = columns[(codes[rows] == gap).mean(0) <= filters.max_column_gaps]
    return Selection(alignment, rows, columns, covered, identity, int(np.count_nonzero(~whole)))
