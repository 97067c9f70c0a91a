"""A family's rows as vectors, with the covariation inside the family taken out.

Between two families that are each whitened, the plain covariance is the direct coupling, to first order. A gap counts
as an unknown residue, so rows that merely start and end alike have nothing in common.
"""

import numpy as np
import scipy

from covarlab.msa.counts import residue_counts
from covarlab.msa.weights import row_weights


class Variables:
    """A variable is one `residue` in one `column`. Of those in `codes`, the `most` that vary most are kept."""

    def __init__(self, codes: np.ndarray, gap: int, most: int) -> None:
        self.gap = gap
        self.weights = row_weights(codes)
        counts = residue_counts(codes, gap, self.weights)
        shares = counts / counts.sum(1, keepdims=True).clip(1e-9)
        spread = (counts * (1 - shares)).ravel()
        kept = np.sort(np.argsort(-spread, kind="stable")[: np.clip(np.count_nonzero(spread), 1, most)])
        self.column, self.residue = np.divmod(kept, gap)
        self._shares = shares.ravel()[kept].astype(np.float32)

    def is_known(self, codes: np.ndarray) -> np.ndarray:
        """Whether each row has a residue in each variable's column: rows × variables."""
        return codes[:, self.column] != self.gap

    def centred(self, codes: np.ndarray) -> np.ndarray:
        """Whether each row has each residue, less the share of rows that do; 0 at a gap."""
        has = codes[:, self.column] == self.residue.astype(np.uint8)
        return np.where(self.is_known(codes), has - self._shares, 0)


class Whitening:
    """Fitted on `codes`. `ridge` is added to each variance, and so sets how weak a pattern is left as it is."""

    def __init__(self, codes: np.ndarray, gap: int, most_variables: int, ridge: float) -> None:
        self._variables = Variables(codes, gap, most_variables)
        shares = self._variables.weights / self._variables.weights.sum()
        self._root = covariance_root(self._variables.centred(codes) * np.sqrt(shares)[:, None], ridge)

    def directions(self, codes: np.ndarray) -> np.ndarray:
        """Whitened rows of length 1. The product of two says how alike they are, rare residues counting most."""
        centred = self._variables.centred(codes)
        rows = scipy.linalg.solve_triangular(self._root, centred.T, lower=True, check_finite=False).T
        return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)


def covariance_root(rows: np.ndarray, ridge: float) -> np.ndarray:
    """The lower Cholesky factor of rowsᵀ rows + ridge, in single precision."""
    rows = rows.astype(np.float32)
    covariance = rows.T @ rows
    covariance[np.diag_indices(len(covariance))] += ridge
    return scipy.linalg.cholesky(covariance, lower=True)
