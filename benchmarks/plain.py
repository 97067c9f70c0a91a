"""The baseline for multidimensional MI: one count table for each set of columns, on one core."""

import numba
import numpy as np


@numba.njit(cache=True)
def plain_3d(columns: np.ndarray, weights: np.ndarray, pseudocount: float) -> float:
    """Σ v log2 v over the cells of every triple. `columns` is columns × rows."""
    size, rows = columns.shape
    table, total = np.zeros(21**3), 0.0
    for i in range(size):
        for j in range(i + 1, size):
            pair = (columns[i] * 21 + columns[j]) * 21
            for k in range(j + 1, size):
                total += _one_table(pair, columns[k], rows, weights, pseudocount, table)
    return total


@numba.njit(cache=True)
def plain_4d(columns: np.ndarray, weights: np.ndarray, pseudocount: float) -> float:
    """The same over every quadruple."""
    size, rows = columns.shape
    table, total = np.zeros(21**4), 0.0
    for i in range(size):
        for j in range(i + 1, size):
            for k in range(j + 1, size):
                triple = ((columns[i] * 21 + columns[j]) * 21 + columns[k]) * 21
                for last in range(k + 1, size):
                    total += _one_table(triple, columns[last], rows, weights, pseudocount, table)
    return total


@numba.njit(cache=True, inline="always")
def _one_table(
    prefix: np.ndarray, last: np.ndarray, rows: int, weights: np.ndarray, pseudocount: float, table: np.ndarray
) -> float:
    for row in range(rows):
        table[prefix[row] + last[row]] += weights[row]
    total = 0.0
    for row in range(rows):
        cell = prefix[row] + last[row]
        if table[cell] > 0:
            v = table[cell] + pseudocount
            total += v * np.log2(v)
            table[cell] = 0
    return total
