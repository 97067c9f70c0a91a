"""What each column holds."""

import numpy as np

from covarlab.work import kernel


def symbol_counts(codes: np.ndarray, q: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The summed weight, or the number, of the rows that have each symbol in each column: columns × q."""
    codes = np.ascontiguousarray(codes)
    if weights is None:
        return _symbol_counts(codes, q, np.ones(len(codes))).astype(int)
    return _symbol_counts(codes, q, np.asarray(weights, float))


def residue_counts(codes: np.ndarray, gap: int, weights: np.ndarray | None = None) -> np.ndarray:
    """As `symbol_counts`, without the gap: columns × residues."""
    return symbol_counts(codes, gap + 1, weights)[:, :gap]


@kernel
def _symbol_counts(codes: np.ndarray, q: int, weights: np.ndarray) -> np.ndarray:
    counts = np.zeros((codes.shape[1], q))
    for row in range(len(codes)):
        if weights[row]:
            for column in range(codes.shape[1]):
                counts[column, codes[row, column]] += weights[row]
    return counts
