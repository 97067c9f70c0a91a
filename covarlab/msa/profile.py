"""A protein family's residue frequencies and position-specific scores."""

from functools import cache

import numpy as np

from covarlab.msa.alphabet import PROTEIN

# The residues' frequencies behind BLOSUM62 (Henikoff and Henikoff 1992), in the alphabet's order.
BACKGROUND = np.array([74, 25, 54, 54, 47, 74, 26, 68, 58, 99, 25, 45, 39, 34, 52, 57, 51, 73, 13, 32]) / 1000
_PSEUDOCOUNTS = 10


@cache
def _substitutions() -> np.ndarray:
    """P(b | a) under BLOSUM62."""
    from Bio.Align import substitution_matrices

    joint = BACKGROUND * 2 ** (np.array(substitution_matrices.load("BLOSUM62").select(PROTEIN.residues)) / 2)
    return joint / joint.sum(1, keepdims=True)


def henikoff_weights(codes: np.ndarray) -> np.ndarray:
    """Each column shares one unit among its residue types, and each type among its rows. They sum to 1."""
    weights = np.zeros(len(codes))
    for column in codes.T:
        counts = np.bincount(column, minlength=21)[:20]
        weights += np.r_[1 / np.maximum(counts * np.count_nonzero(counts), 1), 0][column]
    return weights / weights.sum()


def profile(codes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies without gaps, and scores in half bits with BLOSUM62 pseudocounts: each columns × 20."""
    counts = np.array([np.bincount(column, weights, 21)[:20] for column in codes.T])
    alpha = max(np.count_nonzero(counts, axis=1).mean() - 1, 0)
    counts[~counts.any(1)] = BACKGROUND
    frequency = counts / counts.sum(1, keepdims=True)
    mixed = (alpha * frequency + _PSEUDOCOUNTS * frequency @ _substitutions()) / (alpha + _PSEUDOCOUNTS)
    return frequency, 2 * np.log2(mixed / BACKGROUND)
