"""Joint entropies of sets of columns: the kernel under 2D, 3D and 4D mutual information.

A set is a *prefix* of columns and one more. The rows are grouped once by their symbols in the prefix. A last column
then changes the entropy only through the rows that lack its commonest symbol, so only those are visited. That is
quickest when the most conserved columns come last. A row that is alone in its group stays alone, and needs no
further logarithm.
"""

import math
from collections.abc import Iterator
from itertools import chain, combinations, islice
from typing import Any

import numpy as np

from covarlab.kernels import lanes
from covarlab.work import Workers, kernel

_WIDTH = 16
_SLOTS = np.uint32(32)  # a group's cells in the count table: one for each symbol, rounded up
_TASK_SIZE = 30_000_000  # rows × sets


class Entropies:
    """The entropies, in bits, of weighted rows, with the pseudocount of Clark et al. 2014."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, q: int) -> None:
        self.q = q
        self.columns = codes.shape[1]
        effective = round(weights.sum())
        self._lambda = effective / len(codes)
        self._total = effective + self._lambda
        first = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]).any(1)])  # repeated rows count as one
        self._tick = weights.sum() / 2**48  # in whole ticks, a cell that loses all its rows is exactly empty
        self._ticks = np.round(np.add.reduceat(weights, first) / self._tick).astype(np.int64)
        self._symbols = np.ascontiguousarray(codes[first].T)
        rare = [np.flatnonzero(own != np.bincount(own).argmax()).astype(np.uint32) for own in self._symbols]
        self._rare = np.concatenate(rare)  # column after column, the rows that lack its commonest symbol
        self._starts = np.cumsum([0, *map(len, rare)])

    def extend(self, prefixes: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """H of each prefix with each column from `start` on (by default, past its last): prefixes × columns."""
        start = prefixes[:, -1] + 1 if start is None else start
        pseudocount = self._lambda / (self.q * (prefixes.shape[1] + 1) * self._total)
        data = self._symbols, self._rare, self._starts, self._ticks, self._tick, self.q
        return _extend(*data, prefixes, start, pseudocount, self._total)

    def singles(self) -> np.ndarray:
        """H of each column."""
        return self.extend(np.empty((1, 0), np.int64), np.zeros(1, np.int64))[0]

    def pair_sums(self, size: int, label: str) -> np.ndarray:
        """For each pair of columns, the summed H of every set of `size` columns that holds it."""
        count = math.comb(self.columns - 1, size - 1)
        per_task = max(1, min(_TASK_SIZE // len(self._ticks), 150_000) * size // self.columns)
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
        prefix = prefixes[p]
        whole = 0.0
        for last in range(prefix[-1] + 1, len(sums)):
            whole += entropies[p, last]
            for column in prefix:
                sums[column, last] += entropies[p, last]
        for b in range(len(prefix)):
            for a in range(b):
                sums[prefix[a], prefix[b]] += whole


@kernel
def _extend(
    symbols: np.ndarray,
    rare: np.ndarray,
    starts: np.ndarray,
    ticks: np.ndarray,
    tick: float,
    q: int,
    prefixes: np.ndarray,
    start: np.ndarray,
    pseudocount: float,
    total: float,
) -> np.ndarray:
    """Indices are unsigned, which spares Numba's check for negative ones."""
    columns, rows = symbols.shape
    most = min(rows, q ** prefixes.shape[1]) + 1  # groups, numbered from 1
    table = np.zeros(max(most * _SLOTS, q ** prefixes.shape[1] + _SLOTS), np.int64)
    slot = np.empty(rows, np.uint32)  # where each row's group starts in the table
    listed = np.empty(rows, np.uint32)  # the cells, or the groups, that have been touched
    weight = np.zeros(most, np.int64)  # each group's
    taken = np.zeros(most, np.int64)  # the part of that weight which is in rare symbols
    terms = np.zeros(most + _WIDTH)  # each group's v log2 v
    values = np.zeros(rows + most + _WIDTH)  # the weights of the cells into which groups split
    entropies = np.zeros((len(prefixes), columns))
    for p in range(len(prefixes)):
        groups = _group(symbols, ticks, q, prefixes[p], table, listed, slot, weight)
        for group in range(groups + 1):
            terms[group] = weight[group]
        whole = _v_log_v(terms, groups + 1, tick, pseudocount)
        for last in range(start[p], columns):
            # Add the rows of rare symbols to their cells.
            # Rows that are alone share group 0. Its cells are never listed, and so never cleared.
            first = np.uint64(starts[last])
            size = np.uint64(starts[last + 1] - starts[last])
            for k in range(size):
                row = rare[first + k]
                cell = slot[row] + symbols[last, row]
                before = table[cell]
                table[cell] = before + ticks[row]
                listed[k] = _only_if(before == 0, cell)
            cells = _compact(listed, size)

            # Empty those cells into `values`, and note what each takes from its group.
            for k in range(cells):
                cell = listed[k]
                own = cell // _SLOTS
                held = table[cell]
                before = taken[own]
                table[cell] = 0
                values[k] = held
                taken[own] = before + held
                listed[k] = _only_if(before == 0, own)
            split = _compact(listed, cells)

            # What a split group has left is its cell of the commonest symbol. Its cells' terms replace its own.
            summed = whole
            for k in range(split):
                own = listed[k]
                values[cells + k] = weight[own] - taken[own]
                taken[own] = 0
                summed -= terms[own]
            summed += _v_log_v(values, np.int64(cells + split), tick, pseudocount)
            entropies[p, last] = math.log2(total) - summed / total
    return entropies


@kernel
def _group(
    symbols: np.ndarray,
    ticks: np.ndarray,
    q: int,
    prefix: np.ndarray,
    table: np.ndarray,
    listed: np.ndarray,
    slot: np.ndarray,
    weight: np.ndarray,
) -> np.int64:
    """Fill in each group's `weight`, and each row's `slot`: where its group's cells start. Returns how many there are."""
    rows = len(slot)
    slot[:] = 0
    for column in prefix:
        for row in range(rows):
            slot[row] = slot[row] * np.uint32(q) + symbols[column, row]
    for row in range(rows):
        slot[row] = cell = slot[row] + _SLOTS
        before = table[cell]
        table[cell] = before + ticks[row]
        listed[row] = _only_if(before == 0, cell)
    groups = np.int64(_compact(listed, np.uint64(rows)))
    for k in range(groups):
        weight[k + 1] = table[listed[k]]
        table[listed[k]] = k + 1  # from here on, the group's number
    for row in range(rows):
        group = np.uint32(table[slot[row]])
        has_company = weight[group] != ticks[row]
        slot[row] = _only_if(has_company, _SLOTS * group)
    for k in range(groups):
        table[listed[k]] = 0
    table[:_SLOTS] = 1
    return groups


@kernel
def _only_if(condition: bool, number: Any) -> Any:
    """The number, or else 0. It multiplies because the processor could not predict a branch on these conditions."""
    return number * condition


@kernel
def _compact(listed: np.ndarray, size: Any) -> Any:
    """Move the numbers that are not 0 to the front, and count them.

    A branch for this would be unpredictable, and in the loop that adds to the table it would stall each load.
    """
    kept = np.uint64(0)
    for k in range(size):
        listed[kept] = number = listed[k]
        kept += np.uint64(number != 0)
    return kept


@kernel
def _v_log_v(values: np.ndarray, size: int, tick: float, pseudocount: float) -> float:
    """Turn the first `size` cells' weights into their v log2 v, which is 0 for an empty one. Returns the sum."""
    summed = zero = lanes.repeat(0.0, _WIDTH)
    lanes.store(values, size, zero)
    for k in range(0, size, _WIDTH):
        weight = lanes.load(values, k, _WIDTH)
        v = weight * tick + pseudocount
        term = lanes.where(weight == 0.0, zero, v * lanes.log2(v))
        lanes.store(values, k, term)
        summed = summed + term
    return lanes.total(summed)
