"""One variable for each column and symbol: their joint counts, whitening, and the norms of a matrix's blocks."""

import numpy as np
import scipy

from covarlab.work import Workers, kernel, spans


def pair_counts(variables: np.ndarray, weights: np.ndarray, size: int, workers: Workers) -> np.ndarray:
    """The summed weight of the rows that hold both variables. `variables` is rows × columns."""
    counts = np.zeros((size, size))
    variables = np.ascontiguousarray(variables, np.uint32)
    columns = spans(variables.shape[1], variables.size // 4)
    workers.run(lambda part: _count(variables, weights, counts, *part), columns)
    return counts


def block_sums(matrix: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sum of each column pair's block. A column's variables run from its entry in `starts`."""
    return np.add.reduceat(np.add.reduceat(matrix, starts, axis=1), starts, axis=0).astype(float)


def product_norms(left: np.ndarray, right: np.ndarray, starts: np.ndarray, workers: Workers) -> np.ndarray:
    """The Frobenius norm of each block of the symmetric leftᵀ right, which is never held whole."""
    norms = np.zeros((len(starts),) * 2)
    edges = np.r_[starts, left.shape[1]]
    for first in range(0, len(starts), 32):
        end = min(first + 32, len(starts))
        part = workers.call(np.matmul, left[:, edges[first] : edges[end]].T, right[:, : edges[end]])
        sums = np.add.reduceat(np.square(part, out=part), starts[:end], axis=1)
        norms[first:end, :end] = np.add.reduceat(sums, starts[first:end] - starts[first], axis=0)
    return np.sqrt(np.tril(norms) + np.tril(norms, -1).T)


def whitened(factor: np.ndarray, ridge: float) -> np.ndarray:
    """Turn a float32 V into W, where WᵀW = I − ridge (VᵀV + ridge I)⁻¹, by Woodbury's identity: cheap if V has few rows."""
    small = (factor @ factor.T).astype(float)
    small[np.diag_indices(len(small))] += ridge
    root = scipy.linalg.cholesky(small.T, overwrite_a=True, check_finite=False).astype(np.float32)
    return scipy.linalg.blas.strsm(1, root, factor.T, side=1, overwrite_b=True).T


@kernel
def _count(variables: np.ndarray, weights: np.ndarray, counts: np.ndarray, first: int, end: int) -> None:
    for column in range(first, end):
        for row in range(len(variables)):
            target = counts[variables[row, column]]
            for other in variables[row]:
                target[other] += weights[row]
