"""Corrections of a symmetric score matrix with NaN on its diagonal."""

import numpy as np


def apc(scores: np.ndarray, chain: np.ndarray | None = None) -> np.ndarray:
    """The average product correction (Dunn et al. 2008), block by block where there are several chains."""
    chain = np.zeros(len(scores), int) if chain is None else chain
    corrected = scores.copy()
    for a in np.unique(chain):
        for b in np.unique(chain):
            where = np.ix_(chain == a, chain == b)
            block = scores[where]
            if block.size > 1 and (mean := np.nanmean(block)) != 0:
                corrected[where] -= np.outer(np.nanmean(block, 1), np.nanmean(block, 0)) / mean
    return symmetric(corrected)


def zpx(scores: np.ndarray) -> np.ndarray:
    """The product of a pair's z-scores in its two rows, negated when both are negative (the paper's ZPX2)."""
    spread = np.nanstd(scores, 1, ddof=1, keepdims=True)
    z = (scores - np.nanmean(scores, 1, keepdims=True)) / np.where(spread > 0, spread, np.inf)
    return np.where((z < 0) & (z.T < 0), -1, 1) * (z * z.T)


def gap_weight(scores: np.ndarray, both_present: np.ndarray, power: float) -> np.ndarray:
    """Shift the scores to start at 0, and shrink those of pairs that few rows hold."""
    return (scores - np.nanmin(scores)) * both_present**power


def scaled_to(scores: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The multiple of `scores` that is closest to `target`."""
    return scores * (np.nansum(scores * target) / (np.nansum(scores**2) or 1))


def levelled(scores: np.ndarray, standard: np.ndarray) -> np.ndarray:
    """Scores moved to the median of `standard`, and shrunk if they spread more above it. Their order stays.

    Nearly all pairs are noise, and from fewer rows the noise is louder. It would outrank a deeper fit's true pairs.
    """
    (middle, high), (standard_middle, standard_high) = (np.nanquantile(own, [0.5, 0.9]) for own in (scores, standard))
    spread, standard_spread = high - middle, standard_high - standard_middle
    return standard_middle + (scores - middle) * (standard_spread / spread if spread > standard_spread > 0 else 1)


def symmetric(matrix: np.ndarray) -> np.ndarray:
    """The mean of a matrix and its transpose."""
    return (matrix + matrix.T) / 2
