"""Mean-field DCA (Morcos et al. 2011) and Hopfield–Potts patterns (Cocco et al. 2013).

With pseudocount θ, the covariance of the one-hot rows is C = VᵀV + (θ / q) I on the zero-sum vectors, where V holds
the centred, weighted rows and one more row for the pull toward uniform frequencies. Working there, and not with one
symbol left out, gives the couplings in the zero-sum gauge directly. The symbols that a column never holds are
alike, so they share one variable, scaled by the root of their number: that changes no block's norm.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from covarlab.kernels.frequencies import block_sums, pair_counts, product_norms
from covarlab.methods.base import Corrected, Fit
from covarlab.methods.presets import BY_PRESET
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers


class _Covariance:
    def __init__(self, sample: Sample, weights: np.ndarray, pseudocount: float) -> None:
        self.share, self.pseudocount, self.ridge = weights / weights.sum(), pseudocount, pseudocount / sample.q
        frequency = sample.counts(self.share)
        unseen = (frequency == 0).sum(1)
        kept = np.c_[frequency > 0, unseen > 0]
        number = np.cumsum(kept).reshape(kept.shape) - 1
        self.variables = number[np.arange(len(kept)), sample.codes]
        self.starts, self.size = np.r_[0, np.cumsum(kept.sum(1))[:-1]], kept.sum()
        self.ones = np.c_[np.ones_like(frequency), np.sqrt(unseen)][kept]  # what a vector of ones becomes
        self.frequency = np.c_[frequency, 0 * unseen][kept]
        self.pull = np.sqrt(pseudocount * (1 - pseudocount)) * (self.frequency - self.ones / sample.q)

    def factor(self) -> np.ndarray:
        """V: (rows + 1) × variables."""
        rows = np.tile(-self.frequency, (len(self.share), 1))
        rows[np.arange(len(rows))[:, None], self.variables] += 1
        return np.vstack([rows * np.sqrt((1 - self.pseudocount) * self.share)[:, None], self.pull])

    def matrix(self, workers: Workers) -> np.ndarray:
        """VᵀV + (θ / q) I."""
        matrix = pair_counts(self.variables, (1 - self.pseudocount) * self.share, self.size, workers)
        left, right = np.c_[(self.pseudocount - 1) * self.frequency, self.pull], np.c_[self.frequency, self.pull]
        matrix = scipy.linalg.blas.dgemm(1, left, right.T, 1, matrix.T, overwrite_c=True).T
        matrix[np.diag_indices(self.size)] += self.ridge
        return matrix


@dataclass(frozen=True, kw_only=True)
class _MeanField(Corrected):
    zpx: bool = BY_PRESET
    identity: float | None
    pseudocount: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share(identity=self.identity, pseudocount=self.pseudocount)


@dataclass(frozen=True, kw_only=True)
class MfDCA(_MeanField):
    """The norm of each block of J = −C⁻¹."""

    name, colour = "mfdca", "#999933"

    identity: float | None = 0.7

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = variables_expected(rows, columns, q)
        if _is_shallow(rows, size):
            return Cost(size**2 * (1e-11 * rows + 2e-9) + 2e-11 * size * rows**2, 32 * rows * size)
        return Cost(6e-12 * size**3 + 5e-10 * rows * columns**2 + 1e-8 * size**2, 13 * size**2)

    def fit(self, sample: Sample) -> Fit:
        covariance = _Covariance(sample, sample.weights(self.identity), self.pseudocount)
        with Workers(self.name) as workers:
            if _is_shallow(sample.shape[0], covariance.size):  # Woodbury's identity
                factor = covariance.factor()
                small = workers.call(np.matmul, factor, factor.T) + covariance.ridge * np.eye(len(factor))
                root = workers.call(scipy.linalg.cholesky, small, lower=True)
                half = workers.call(scipy.linalg.solve_triangular, root, factor, lower=True).astype(np.float32)
                raw = product_norms(half, half, covariance.starts, workers) / covariance.ridge
            else:  # the pseudocount keeps C so well conditioned that single precision does
                inverse = workers.call(_lower_inverse, covariance.matrix(workers).astype(np.float32))
                squares = block_sums(np.square(inverse, out=inverse), covariance.starts)
                raw = np.sqrt(squares + squares.T)
        return self.corrected(raw, sample)


@dataclass(frozen=True, kw_only=True)
class HpPCA(_MeanField):
    """J from the most informative eigenvectors of the correlation matrix: as many as lie outside `noise`."""

    name, colour, cheaper = "hppca", "#AA4499", "mfdca"

    identity: float | None = 0.8
    noise: tuple[float, float] = (0.8, 1.2)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = variables_expected(rows, columns, q)
        return Cost(7e-11 * size**3 + 5e-10 * rows * columns**2, 36 * size**2)

    def fit(self, sample: Sample) -> Fit:
        covariance = _Covariance(sample, sample.weights(self.identity, above=True), self.pseudocount)
        with Workers(self.name) as workers:
            matrix, blocks = covariance.matrix(workers), []
            for own in np.split(np.arange(covariance.size), covariance.starts[1:]):
                zero_sum = scipy.linalg.null_space(covariance.ones[None, own])
                values, vectors = np.linalg.eigh(zero_sum.T @ matrix[np.ix_(own, own)] @ zero_sum)
                blocks.append(zero_sum @ vectors / np.sqrt(values))
            whiten = scipy.sparse.block_diag(blocks, "csr")
            matrix = workers.call(lambda: whiten.T @ (whiten.T @ matrix).T)
            values, vectors = workers.call(np.linalg.eigh, matrix)
            patterns = np.count_nonzero((values < self.noise[0]) | (values > self.noise[1]))
            kept = np.argsort(np.log(values) - values)[:patterns]
            u = (whiten @ vectors[:, kept]).T
            raw = product_norms(u * (1 - 1 / values[kept, None]), u, covariance.starts, workers)
        return self.corrected(raw, sample, patterns=patterns)


def variables_expected(rows: int, columns: int, q: int) -> float:
    """About how many of the symbols occur in the columns of a family this deep."""
    return columns * q * min(1, 0.12 * np.log(rows))


def _is_shallow(rows: int, variables: float) -> bool:
    return rows < variables / 3


def _lower_inverse(matrix: np.ndarray) -> np.ndarray:
    """One triangle of a positive definite matrix's inverse, and zeros in the other."""
    root = scipy.linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return scipy.linalg.lapack.spotri(root, lower=True, overwrite_c=True)[0].T
