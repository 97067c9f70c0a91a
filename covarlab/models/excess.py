"""How far each pair's score exceeds what alignments without couplings give it, on one scale for all pairs."""

import numpy as np
import scipy

MARGIN = 1.25  # the real excess is divided by this, because the tree that the null follows is only an estimate
_COLUMNS_PER_MODE = 20
_MOST_IN_A_MODE = 3  # standard deviations; so that one strong pair can't be a mode by itself
_HALF_WEIGHT_ENTROPY = 0.5  # nats
_TAIL = 50  # null values


def standardised(scores: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """Scores as an excess that can be compared between pairs. A pair with an invariant column gets −∞.

    Args:
        scores: Alignments × columns × columns: the real alignment's first, and then the null's.
        entropy: Of each real column.
    """
    varies = entropy > 0
    excess = np.full(scores.shape, -np.inf, np.float32)
    if varies.sum() < 2:
        return excess
    own = np.ix_(np.arange(len(scores)), np.flatnonzero(varies), np.flatnonzero(varies))
    z = _z_scores(scores[own])
    for matrix in z:
        matrix -= _broad_modes(matrix)

    # Real families are rougher than any model of them. Most pairs are not coupled, so their bulk says by how much.
    pairs = np.triu_indices(varies.sum(), 1)
    real, *null = (scipy.stats.median_abs_deviation(matrix[pairs]) for matrix in z)
    roughness = real / np.mean(null) if real > np.mean(null) > 0 else 1
    z[0] /= MARGIN * roughness

    # A nearly invariant column's score rests on a few changes, and so on a few branches being right.
    weight = np.sqrt(entropy[varies] / (entropy[varies] + _HALF_WEIGHT_ENTROPY))
    z *= np.minimum.outer(weight, weight)
    excess[own] = z
    return excess


def p_values(real: np.ndarray, null: np.ndarray) -> np.ndarray:
    """For each real value, the share of the null values that are as high.

    Past the highest of them, p goes on falling as a power, at the rate at which their own tail falls (Hill 1975).
    """
    null = np.sort(null, axis=None)
    p = (len(null) - np.searchsorted(null, real) + 1) / (len(null) + 1)
    tail = null[-_TAIL:].astype(float)
    if len(tail) == _TAIL and 0 < tail[0] < tail[-1]:
        power = 1 / np.log(tail[1:] / tail[0]).mean()
        is_beyond = real > tail[-1]
        p[is_beyond] *= (tail[-1] / real[is_beyond].astype(float)) ** power
    return p


def _z_scores(scores: np.ndarray) -> np.ndarray:
    """Each score less the pair's mean, over a spread that is the product of one factor for each of its columns."""
    deviations = np.nan_to_num(scores - scores.mean(0))
    by_column = np.einsum("aij,aij->i", deviations[1:], deviations[1:], dtype=float)
    by_column /= (len(scores) - 1) * (scores.shape[1] - 1)
    if not by_column.any():
        return np.zeros_like(deviations)
    spread = np.sqrt(np.outer(by_column, by_column) / by_column.mean())
    deviations /= np.where(spread > 0, spread, np.inf)
    return deviations


def _broad_modes(z: np.ndarray) -> np.ndarray:
    """The part of a matrix that many columns share, as when a clade is misplaced or evolves in a way of its own."""
    values, vectors = np.linalg.eigh(z.clip(-_MOST_IN_A_MODE, _MOST_IN_A_MODE))
    strongest = np.argsort(-np.abs(values))[: len(z) // _COLUMNS_PER_MODE]
    return (vectors[:, strongest] * values[strongest]) @ vectors[:, strongest].T
