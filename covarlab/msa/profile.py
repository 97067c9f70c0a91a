"""A protein family's residue frequencies and position-specific scores."""

from functools import cache

import numpy as np

from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.counts import residue_counts

# The residues' frequencies behind BLOSUM62 (Henikoff and Henikoff 1992), in the alphabet's order.
BACKGROUND = np.array([74, 25, 54, 54, 47, 74, 26, 68, 58, 99, 25, 45, 39, 34, 52, 57, 51, 73, 13, 32]) / 1000
_PSEUDOCOUNTS = 10

# In the alphabet's order: hydropathy × 10 (Kyte and Doolittle 1982), charge, volume in Å³ (Zamyatnin 1972), and the
# cost of lying in a helix, in 0.01 kcal/mol (Pace and Scholtz 1998; proline's 316 is cut down).
PROPERTIES = {
    "hydropathy": [18, 25, -35, -35, 28, -4, -32, 45, -39, 38, 19, -35, -16, -35, -45, -8, -7, 42, -9, -13],
    "charge": [0, 0, -1, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0],
    "volume": [89, 109, 111, 138, 190, 60, 153, 167, 169, 167, 163, 114, 113, 144, 173, 89, 116, 140, 228, 194],
    "helix": [0, 68, 69, 40, 54, 100, 61, 41, 26, 21, 24, 65, 150, 39, 21, 50, 66, 61, 49, 53],
}
_TABLE = np.transpose(list(PROPERTIES.values()))
SCALES = (_TABLE - _TABLE.mean(0)) / _TABLE.std(0)  # residues × properties


@cache
def substitution_scores() -> np.ndarray:
    """BLOSUM62, in half bits."""
    from Bio.Align import substitution_matrices

    return np.array(substitution_matrices.load("BLOSUM62").select(PROTEIN.residues))


@cache
def _substitutions() -> np.ndarray:
    """P(b | a) under BLOSUM62."""
    joint = BACKGROUND * 2 ** (substitution_scores() / 2)
    return joint / joint.sum(1, keepdims=True)


def henikoff_weights(codes: np.ndarray) -> np.ndarray:
    """Each column shares one unit among its residue types, and each type among its rows. They sum to 1."""
    weights = np.zeros(len(codes))
    for column, counts in zip(codes.T, residue_counts(codes, PROTEIN.gap), strict=True):
        shares = 1 / np.maximum(counts * np.count_nonzero(counts), 1)
        weights += np.r_[shares, 0][column]  # a gap gets none
    return weights / weights.sum()


def profile(codes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies without gaps, and scores in half bits with BLOSUM62 pseudocounts: each columns × 20."""
    counts = residue_counts(codes, PROTEIN.gap, weights)
    alpha = max(np.count_nonzero(counts, axis=1).mean() - 1, 0)
    counts[~counts.any(1)] = BACKGROUND
    frequency = counts / counts.sum(1, keepdims=True)
    mixed = (alpha * frequency + _PSEUDOCOUNTS * frequency @ _substitutions()) / (alpha + _PSEUDOCOUNTS)
    return frequency, 2 * np.log2(mixed / BACKGROUND)


def smoothed_frequencies(codes: np.ndarray, weights: np.ndarray, alphabet: Alphabet) -> np.ndarray:
    """Each residue's share of each column, none being 0: columns × residues. A row weighs at most 1.

    Proteins get the pseudocounts that BLOSUM62 expects beside what was seen, and nucleotides even ones.
    """
    counts = residue_counts(codes, alphabet.gap, weights) + 1e-9
    total = counts.sum(1, keepdims=True)
    if alphabet is not PROTEIN:
        return (counts + 1 / len(alphabet.residues)) / (total + 1)
    pseudocounts = 2 + np.sqrt(total)
    return (counts + pseudocounts * (counts / total) @ _substitutions()) / (total + pseudocounts)
