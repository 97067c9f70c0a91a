"""The best path through a score matrix, with affine gap costs (Gotoh 1982)."""

import numpy as np

from covarlab.work import kernel

_MATCH, _DOWN, _ACROSS, _START = 0, 1, 2, 3


def best_path(
    scores: np.ndarray,
    gap_open: float,
    gap_extend: float,
    *,
    local: bool = False,
    row_gaps: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, float]:
    """The aligned (row, column) pairs, from 0, and their score. A gap of k costs open + (k − 1) extend.

    End gaps are free; a `local` path may also start and end anywhere. `row_gaps` gives, for each column, other
    open and extend costs for skipping rows just after it.
    """
    columns = scores.shape[1]
    row_open, row_extend = row_gaps or (np.full(columns, float(gap_open)), np.full(columns, float(gap_extend)))
    scores = np.ascontiguousarray(scores, float)
    return _gotoh(scores, row_open, row_extend, float(gap_open), float(gap_extend), local)


@kernel
def _gotoh(
    scores: np.ndarray, row_open: np.ndarray, row_extend: np.ndarray, open_: float, extend: float, local: bool
) -> tuple[np.ndarray, float]:
    rows, columns = scores.shape
    came_from = np.empty((rows, columns, 3), np.uint8)
    above = np.full((columns + 1, 3), -np.inf)
    here = np.full((columns + 1, 3), -np.inf)
    best = 0.0
    end = (-1, -1, _START)  # the best path's last row, column and state
    for i in range(rows):
        for j in range(columns):
            value, source = _largest(above[j, _MATCH], above[j, _DOWN], above[j, _ACROSS])
            if value < 0 and (local or i == 0 or j == 0):
                value, source = 0.0, _START
            here[j + 1, _MATCH] = value + scores[i, j]
            came_from[i, j, _MATCH] = source

            match, down, across = above[j + 1, _MATCH], above[j + 1, _DOWN], above[j + 1, _ACROSS]
            value, source = _largest(match - row_open[j], down - row_extend[j], across - row_open[j])
            if i == 0 and not local:
                value, source = -row_open[j], _START
            here[j + 1, _DOWN] = value
            came_from[i, j, _DOWN] = source

            value, source = _largest(here[j, _MATCH] - open_, here[j, _DOWN] - open_, here[j, _ACROSS] - extend)
            if j == 0 and not local:
                value, source = -open_, _START
            here[j + 1, _ACROSS] = value
            came_from[i, j, _ACROSS] = source

            if local or i == rows - 1 or j == columns - 1:
                value, source = _largest(here[j + 1, _MATCH], here[j + 1, _DOWN], here[j + 1, _ACROSS])
                if value > best:
                    best = value
                    end = (i, j, source)
        above, here = here, above
    return _trace_back(came_from, *end), best


@kernel
def _trace_back(came_from: np.ndarray, i: int, j: int, state: int) -> np.ndarray:
    """The matched (row, column) pairs on the path that ends at i, j in this state."""
    k = min(came_from.shape[:2])
    path = np.empty((k, 2), np.int64)
    while state != _START:
        if state == _MATCH:
            k -= 1
            path[k] = i, j
        previous = came_from[i, j, state]
        if state != _ACROSS:
            i -= 1
        if state != _DOWN:
            j -= 1
        state = previous
    return path[k:]


@kernel
def _largest(match: float, down: float, across: float) -> tuple[float, int]:
    if match >= down and match >= across:
        return match, _MATCH
    return (down, _DOWN) if down >= across else (across, _ACROSS)
