"""Choosing the rows to score."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from covarlab.errors import InputError, check_choice
from covarlab.msa.weights import row_weights, weights_cost
from covarlab.work import kernel

MIN_COVERAGE = 0.5
_MOST_SPARE = 40_000  # further rows that thinning chooses among; their weights cost rows²


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Which rows and positions of an alignment to score, so that fragments, strays and near copies don't mislead.

    Each is a share from 0 to 1. They apply in this order, and never remove the reference or renumber a position.

    Args:
        min_coverage: The share of a chain's or a domain's positions that a row must cover to be used there. None means
            0.5, or 0 under preset="paper".
        min_identity, max_identity: Drop rows outside this identity to the reference, over the positions that they cover.
        max_redundancy: Drop each row that is more identical than this to an earlier one that was kept.
        max_column_gaps: Drop the positions at which more of the kept rows have a gap.

    Example:
        >>> import covarlab as cl
        >>> quality = cl.assess(cl.example("trypsin")[0], filters=cl.Filters(min_identity=0.4))
        >>> bool(quality.identity[quality.kept].min() >= 0.4)
        True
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
    if filters.min_coverage is None:
        return replace(filters, min_coverage=MIN_COVERAGE if preset == "default" else 0.0)
    return filters


def coverage(present: np.ndarray, part: np.ndarray) -> np.ndarray:
    """The share of each part's columns in which each row has a residue: parts × rows."""
    return np.reshape([present[:, part == own].mean(1) for own in np.unique(part)], (-1, len(present)))


def identity_to(codes: np.ndarray, reference: int, gap: int) -> np.ndarray:
    """Each row's identity to the reference, over the columns that the row covers."""
    present = codes != gap
    return np.count_nonzero(present & (codes == codes[reference]), axis=1) / present.sum(1).clip(1)


def thinned(codes: np.ndarray, count: int) -> np.ndarray:
    """The first row, and others drawn in proportion to their weights. Their letters decide the draw, not their order."""
    luck = np.array([(zlib.crc32(row) + 1) / 2**32 for row in np.ascontiguousarray(codes)])
    luckiest = 1 + np.argsort(-luck[1:], kind="stable")
    rows = np.r_[0, luckiest[: _pool_size(count)]]
    weights = row_weights(codes[rows])
    keys = np.log(luck[rows]) / weights
    is_repeat = np.r_[False, False, np.diff(luck[rows[1:]]) == 0]
    keys[is_repeat] = -np.inf
    drawn = 1 + np.argsort(-keys[1:], kind="stable")[: count - 1]
    return np.r_[0, np.sort(rows[drawn])]


def thinning_seconds(rows: int, columns: int, count: int) -> float:
    """What `thinned` takes, to keep `count` rows."""
    return (1e-6 + 2e-9 * columns) * rows + weights_cost(min(rows, _pool_size(count)), columns).seconds


def _pool_size(count: int) -> int:
    return count + min(4 * count, _MOST_SPARE)


@kernel
def non_redundant(codes: np.ndarray, gap: int, max_identity: float) -> np.ndarray:
    """Keep the first row and, in order, each that is not above `max_identity` to one already kept.

    Identity is over the columns where both rows have residues.
    """
    kept = np.empty(len(codes), np.int64)
    size = 0
    for row in range(len(codes)):
        for other in kept[:size]:
            both, same = overlap(codes[row], codes[other], gap)
            if same > max_identity * both + 1e-9:
                break
        else:
            kept[size] = row
            size += 1
    return kept[:size]


@kernel
def overlap(first: np.ndarray, second: np.ndarray, gap: int) -> tuple[int, int]:
    """In how many columns two rows both have a residue, and in how many of those it is the same."""
    no_residue = np.uint8(gap)
    both = same = np.uint16(0)  # narrow counts with no branch, so that the loop is vectorised
    for column in range(len(first)):
        a, b = first[column], second[column]
        both = np.uint16(both + ((a != no_residue) & (b != no_residue)))
        same = np.uint16(same + ((a != no_residue) & (a == b)))
    return int(both), int(same)
