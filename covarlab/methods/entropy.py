"""Joint entropies of sets of columns: the kernel under 2D, 3D and 4D mutual information.

A set is a *prefix* of columns and one more. The rows are grouped once by their symbols in the prefix, and
each group is then split by 16 last columns at a time. A row that is alone in its group stays alone whatever
is added, so it drops out with a known contribution.
"""

import math
from collections.abc import Iterator
from itertools import chain, combinations, islice
from typing import Any

import numpy as np

from covarlab import lanes
from covarlab.work import Workers, kernel

_WIDTH = 16
_SMALL_GROUP = 20  # up to here, comparing every two rows is cheaper than a count table
_TASK_SIZE = 30_000_000  # rows × sets


class Entropies:
    """The entropies, in bits, of weighted rows, with the pseudocount of Clark et al. 2014."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, q: int) -> None:
        self.q, self.columns = q, codes.shape[1]
        effective = round(weights.sum())
        self._lambda = effective / len(codes)
        self._total = effective + self._lambda
        first = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]).any(1)])  # repeated rows count as one
        self._weights = np.add.reduceat(weights, first)
        self._rows = np.pad(codes[first], ((0, 0), (0, _WIDTH)))
        self._by_column = np.ascontiguousarray(codes[first].T)

    def extend(self, prefixes: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """H of each prefix with each column from `start` on (by default, past its last): prefixes × columns."""
        start = prefixes[:, -1] + 1 if start is None else start
        pseudocount = self._lambda / (self.q * (prefixes.shape[1] + 1) * self._total)
        data = self._rows, self._by_column, self._weights, self.q
        return _extend(*data, prefixes, start, pseudocount, self._total)

    def singles(self) -> np.ndarray:
        """H of each column."""
        return self.extend(np.empty((1, 0), np.int64), np.zeros(1, np.int64))[0]

    def pair_sums(self, size: int, label: str) -> np.ndarray:
        """For each pair of columns, the summed H of every set of `size` columns that holds it."""
        count = math.comb(self.columns - 1, size - 1)
        per_task = max(1, min(_TASK_SIZE // len(self._weights), 150_000) * size // self.columns)
        tasks = _batches(combinations(range(self.columns - 1), size - 1), per_task, size - 1)
        sums = np.zeros((self.columns, self.columns))
        with Workers(label, math.ceil(count / per_task)) as workers:
            for prefixes, entropies in workers.map(lambda task: (task, self.extend(task)), tasks):
                _add_to_pairs(prefixes, entropies, sums)
        return sums + sums.T


def _batches(prefixes: Iterator[tuple[int, ...]], size: int, length: int) -> Iterator[np.ndarray]:
    while len(batch := np.fromiter(chain.from_iterable(islice(prefixes, size)), np.int64)):
        yield batch.reshape(-1, length)


@kernel
def _add_to_pairs(prefixes: np.ndarray, entropies: np.ndarray, sums: np.ndarray) -> None:
    for p in range(len(prefixes)):
        prefix, whole = prefixes[p], 0.0
        for last in range(prefix[-1] + 1, len(sums)):
            whole += entropies[p, last]
            for column in prefix:
                sums[column, last] += entropies[p, last]
        for b in range(len(prefix)):
            for a in range(b):
                sums[prefix[a], prefix[b]] += whole


@kernel
def _extend(
    rows: np.ndarray,
    by_column: np.ndarray,
    weights: np.ndarray,
    q: int,
    prefixes: np.ndarray,
    start: np.ndarray,
    pseudocount: float,
    total: float,
) -> np.ndarray:
    columns, n = by_column.shape
    depth = prefixes.shape[1]
    # Level d holds the rows that share their cell after d columns, sorted by cell, and what the others add.
    members, cells = np.zeros((depth + 2, n + 1), np.uint32), np.zeros((depth + 2, n + 1), np.uint32)
    sizes, settled = np.full(depth + 1, n), np.zeros(depth + 1)
    alone = np.empty(n)
    for row in range(n):
        members[0, row] = row
        alone[row] = (weights[row] + pseudocount) * math.log2(weights[row] + pseudocount)

    entropies = np.zeros((len(prefixes), columns))
    sums, table = np.zeros(columns + _WIDTH), np.zeros(q * _WIDTH)
    for p in range(len(prefixes)):
        changed = p == 0
        for d in range(depth):
            changed = changed or prefixes[p, d] != prefixes[p - 1, d]
            if changed:
                sizes[d + 1], lost = _refine(by_column[prefixes[p, d]], q, members, cells, d, sizes[d], alone)
                settled[d + 1] = settled[d] + lost
        sums[:] = settled[depth]
        _split_groups(
            rows, weights, alone, members[depth], cells[depth], sizes[depth], start[p], pseudocount, table, sums
        )
        for last in range(start[p], columns):
            entropies[p, last] = math.log2(total) - sums[last] / total
    return entropies


@kernel
def _refine(
    column: np.ndarray, q: int, members: np.ndarray, cells: np.ndarray, level: int, size: int, alone: np.ndarray
) -> tuple[int, float]:
    """Fill the next level by a stable counting sort on `column`. The last level is scratch space."""
    place = np.zeros(q + 1, np.uint32)
    for k in range(size):
        place[column[members[level, k]] + np.uint8(1)] += 1
    for symbol in range(q):
        place[symbol + 1] += place[symbol]
    for k in range(size):
        row = members[level, k]
        to = place[column[row]]
        place[column[row]] += 1
        members[-1, to], cells[-1, to] = row, cells[level, k] * q + column[row]
    cells[-1, size] = previous = np.uint32(0xFFFFFFFF)
    kept, lost = 0, 0.0
    for k in range(size):  # without branches, which would be unpredictable
        row, cell = members[-1, k], cells[-1, k]
        shared = (cell == previous) | (cell == cells[-1, k + 1])
        members[level + 1, kept], cells[level + 1, kept] = row, cell
        kept += shared
        lost += alone[row] * (not shared)
        previous = cell
    return kept, lost


@kernel
def _split_groups(
    rows: np.ndarray,
    weights: np.ndarray,
    alone: np.ndarray,
    members: np.ndarray,
    cells: np.ndarray,
    size: int,
    start: int,
    pseudocount: float,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For each column from `start`, add Σ v log2 v over the cells into which it splits the groups."""
    stride = rows.shape[1]
    zero = lanes.repeat(0.0, _WIDTH)
    first = 0
    while first < size:
        end = first + 1
        while end < size and cells[end] == cells[first]:
            end += 1
        for column in range(start, stride - _WIDTH, _WIDTH):
            gained = lanes.load(sums, column, _WIDTH)
            if end - first <= _SMALL_GROUP:
                for a in range(first, end):  # each cell is counted at its first row
                    own = lanes.load(rows, members[a] * stride + column, _WIDTH)
                    v = zero + weights[members[a]]
                    for b in range(a + 1, end):
                        same = lanes.load(rows, members[b] * stride + column, _WIDTH) == own
                        v = lanes.where(same, v + weights[members[b]], v)
                    for b in range(first, a):
                        v = lanes.where(lanes.load(rows, members[b] * stride + column, _WIDTH) == own, zero, v)
                    if a + 1 < end:
                        gained = gained + _v_log_v(v, pseudocount)
                    else:  # the last row starts a cell only by being alone in it, which needs no logarithm
                        gained = lanes.where(v == 0.0, gained, gained + alone[members[a]])
            else:
                for a in range(first, end):
                    row, weight = members[a], weights[members[a]]
                    for lane in range(_WIDTH):
                        table[np.uint64(rows[row, np.uint64(column + lane)] * _WIDTH + lane)] += weight
                for offset in range(0, len(table), _WIDTH):
                    gained = gained + _v_log_v(lanes.load(table, offset, _WIDTH), pseudocount)
                    lanes.store(table, offset, zero)
            lanes.store(sums, column, gained)
        first = end


@kernel
def _v_log_v(weight: Any, pseudocount: float) -> Any:
    v = weight + pseudocount
    return lanes.where(weight == 0.0, lanes.repeat(0.0, _WIDTH), v * lanes.log2(v))
