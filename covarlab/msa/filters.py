"""Choosing the rows to score."""

import numpy as np

MIN_COVERAGE = 0.5


def coverage(codes: np.ndarray, gap: int, chain: np.ndarray) -> np.ndarray:
    """The share of the columns in which each row has a residue; with several chains, the least of their shares."""
    present = codes != gap
    return np.min([present[:, chain == part].mean(1) for part in np.unique(chain)], axis=0)
