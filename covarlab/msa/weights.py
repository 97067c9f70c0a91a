"""Sequence weights: one over the number of rows that resemble a row."""

import math
from fractions import Fraction

import numpy as np

from covarlab.kernels import lanes
from covarlab.work import Cost, Workers, kernel

USUAL_IDENTITY = 0.8
_WIDTH = 64
_ROWS_PER_TASK = 128


def matches_needed(identity: float, columns: int, above: bool = False) -> int:
    """The fewest matches that reach `identity`, or pass it. Exact, where 0.7 × 10 in floats is not."""
    share = Fraction(str(identity)) * columns
    return math.floor(share) + 1 if above else math.ceil(share)


def sequence_weights(
    codes: np.ndarray, needed: int | np.ndarray, unmatched: int | None = None, first: int | None = None
) -> np.ndarray:
    """1 / (the rows, itself included, that match a row in at least `needed` columns).

    Where `needed` differs by row, a pair needs the smaller. The symbol `unmatched` never matches. With `first`, only
    so many rows get a weight, though all count as neighbours.
    """
    left = lanes.padded(codes, _WIDTH, 254)
    right = lanes.padded(codes, _WIDTH, 255)  # another filler, so that the padding never matches
    if unmatched is not None:
        right[right == unmatched] = 255
    need = np.broadcast_to(needed, len(codes)).astype(np.int64)
    starts = range(0, first or len(codes), _ROWS_PER_TASK)
    with Workers("sequence weights", len(starts)) as workers:
        counts = workers.map(lambda start: _neighbours(left, right, codes.shape[1], need, start), starts)
        return 1 / sum(counts, np.ones(len(codes)))[:first]


def row_weights(codes: np.ndarray) -> np.ndarray:
    """The usual weights: rows above 80% identity share one vote."""
    return sequence_weights(codes, matches_needed(USUAL_IDENTITY, codes.shape[1], above=True))


def weights_cost(rows: int, columns: int) -> Cost:
    return Cost(rows**2 * (4e-10 + 6e-13 * columns), 4 * rows * columns)


@kernel
def _neighbours(left: np.ndarray, right: np.ndarray, columns: int, need: np.ndarray, start: int) -> np.ndarray:
    """Neighbour counts from the pairs whose earlier row is one of this task's."""
    rows, stride = left.shape
    counts = np.zeros(rows, np.int32)
    for b in range(start + 1, rows):
        for a in range(start, min(start + _ROWS_PER_TASK, b)):
            missing = min(need[a], need[b])
            for k in range(0, stride, _WIDTH):
                same = lanes.load(left, a * stride + k, _WIDTH) == lanes.load(right, b * stride + k, _WIDTH)
                missing -= lanes.count(same)
                if missing > columns - k - _WIDTH:  # out of reach
                    break
            if missing <= 0:
                counts[a] += 1
                counts[b] += 1
    return counts
