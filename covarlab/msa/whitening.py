"""A family's rows as vectors, with the covariation inside the family taken out.

Between two families that are each whitened, the plain covariance is the direct coupling, to first order. A gap counts
as an unknown residue, so rows that merely start and end alike have nothing in common.
"""

import numpy as np
import scipy

from covarlab.msa.weights import matches_needed, sequence_weights


class Whitening:
    """Fitted on `codes`, rows × columns. A variable is one residue in one column; the `most` that vary most are kept.

    `ridge` is added to each variance, and so sets how weak a pattern is left as it is.
    """

    def __init__(self, codes: np.ndarray, gap: int, most: int, ridge: float) -> None:
        self.gap = gap
        weights = row_weights(codes)
        counts = np.array([np.bincount(column, weights, gap + 1)[:gap] for column in codes.T])
        shares = counts / counts.sum(1, keepdims=True).clip(1e-9)
        spread = (counts * (1 - shares)).ravel()
        kept = np.sort(np.argsort(-spread, kind="stable")[: np.clip(np.count_nonzero(spread), 1, most)])
        self.column, self.residue = np.divmod(kept, gap)
        self._shares = shares.ravel()[kept].astype(np.float32)

        weighted = self.centred(codes) * np.sqrt(weights / weights.sum()).astype(np.float32)[:, None]
        covariance = weighted.T @ weighted
        covariance[np.diag_indices(len(kept))] += ridge
        self._root = scipy.linalg.cholesky(covariance, lower=True)

    def centred(self, codes: np.ndarray) -> np.ndarray:
        """Whether each row has each residue, less the share of rows that do: rows × variables."""
        letters = codes[:, self.column]
        return ((letters == self.residue.astype(np.uint8)) - self._shares) * (letters != self.gap)

    def directions(self, codes: np.ndarray) -> np.ndarray:
        """Whitened rows of length 1. The product of two says how alike they are, rare residues counting most."""
        rows = scipy.linalg.solve_triangular(self._root, self.centred(codes).T, lower=True, check_finite=False).T
        return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)

    def direct(self, centred: np.ndarray) -> np.ndarray:
        """Centred rows times the inverse covariance: what the other columns do not predict of each variable."""
        return scipy.linalg.cho_solve((self._root, True), centred.T, check_finite=False).T


def row_weights(codes: np.ndarray) -> np.ndarray:
    """The usual weights: rows above 80% identity share one vote."""
    return sequence_weights(codes, matches_needed(0.8, codes.shape[1], above=True))
