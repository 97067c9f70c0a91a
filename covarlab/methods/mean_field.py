"""Mean-field DCA (Morcos et al. 2011) and Hopfield–Potts patterns (Cocco et al. 2013).

With pseudocount θ, the covariance of the one-hot rows is C = VᵀV + (θ / q) I on the zero-sum vectors, where V holds
the centred, weighted rows and one more row for the pull toward uniform frequencies. Working there, and not with one
symbol left out, gives the couplings in the zero-sum gauge directly. The symbols that a column never holds are
alike, so they share one variable, scaled by the root of their number: that changes no block's norm.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from covarlab.kernels.frequencies import block_sums, pair_counts, product_norms, whitened
from covarlab.methods.base import Corrected, Fit
from covarlab.methods.presets import BY_PRESET
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers


class _Covariance:
    """The covariance of a sample's variables: in each column, the symbols that occur, and one for all the others."""

    def __init__(self, sample: Sample, weights: np.ndarray, pseudocount: float) -> None:
        self.share = weights / weights.sum()
        self.pseudocount = pseudocount
        self.ridge = pseudocount / sample.q
        frequency = sample.counts(self.share)
        unseen = np.count_nonzero(frequency == 0, axis=1)
        kept = np.c_[frequency > 0, unseen > 0]
        number = np.cumsum(kept).reshape(kept.shape) - 1
        self.variables = number[np.arange(len(kept)), sample.codes]  # rows × columns
        self.starts = np.r_[0, np.cumsum(kept.sum(1))[:-1]]  # each column's first variable
        self.size = kept.sum()
        self.ones = np.c_[np.ones_like(frequency), np.sqrt(unseen)][kept]  # what a vector of ones becomes
        self.frequency = np.c_[frequency, np.zeros_like(unseen)][kept]
        self.pull = np.sqrt(pseudocount * (1 - pseudocount)) * (self.frequency - self.ones / sample.q)

    def factor(self) -> np.ndarray:
        """V: (rows + 1) × variables, in single precision."""
        factor = np.tile(-self.frequency.astype(np.float32), (len(self.share) + 1, 1))
        factor[np.arange(len(self.share))[:, None], self.variables] += 1
        factor[:-1] *= np.sqrt((1 - self.pseudocount) * self.share, dtype=np.float32)[:, None]
        factor[-1] = self.pull
        return factor

    def matrix(self, workers: Workers) -> np.ndarray:
        """VᵀV + (θ / q) I."""
        matrix = pair_counts(self.variables, (1 - self.pseudocount) * self.share, self.size, workers)
        left = np.c_[(self.pseudocount - 1) * self.frequency, self.pull]
        right = np.c_[self.frequency, self.pull]
        matrix = scipy.linalg.blas.dgemm(1, left, right.T, 1, matrix.T, overwrite_c=True).T  # += left rightᵀ
        matrix[np.diag_indices(self.size)] += self.ridge
        return matrix

    def whitening(self, matrix: np.ndarray) -> "scipy.sparse.csr_matrix":
        """The change of variables that makes each column's own block of `matrix` the identity."""
        blocks = []
        for own in np.split(np.arange(self.size), self.starts[1:]):
            zero_sum = scipy.linalg.null_space(self.ones[None, own])
            values, vectors = np.linalg.eigh(zero_sum.T @ matrix[np.ix_(own, own)] @ zero_sum)
            blocks.append(zero_sum @ vectors / np.sqrt(values))
        return scipy.sparse.block_diag(blocks, "csr")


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
    """Mean-field direct coupling analysis: a quick estimate of which positions are coupled directly.

    Choose it for contacts, in a fraction of `Gremlin`'s time. It inverts the covariance C of all the columns' symbols,
    which removes links that run through other positions. `raw` is the norm of a pair's block of −C⁻¹.

    Args:
        pseudocount: The share of every frequency that is replaced by an even spread over the symbols, above 0 and up
            to 1. It steadies the estimate where rows are few.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(cl.example("rhomboid")[0], methods=cl.MfDCA(), positions=(1, 40))
        >>> cl.top_pairs(result, n=1)[["i", "j"]].values.tolist()
        [[14, 23]]
    """

    name = "mfdca"
    colour = "#999933"

    identity: float | None = 0.7

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = _variables_expected(rows, columns, q)
        if _is_shallow(rows, size):
            return Cost(size**2 * (7e-12 * rows + 2e-9) + 1.2e-11 * size * rows**2, rows * (6 * size + 16 * rows))
        return Cost(6e-12 * size**3 + 5e-10 * rows * columns**2 + 1e-8 * size**2, 13 * size**2)

    def fit(self, sample: Sample) -> Fit:
        covariance = _Covariance(sample, sample.weights(self.identity), self.pseudocount)
        with Workers(self.name) as workers:
            if _is_shallow(sample.shape[0], covariance.size):  # Woodbury's identity
                half = workers.call(whitened, covariance.factor(), covariance.ridge)
                raw = product_norms(half, half, covariance.starts, workers) / covariance.ridge
            else:  # the pseudocount keeps C so well conditioned that single precision does
                inverse = workers.call(_lower_inverse, covariance.matrix(workers).astype(np.float32))
                squares = block_sums(np.square(inverse, out=inverse), covariance.starts)
                raw = np.sqrt(squares + squares.T)
        return self.corrected(raw, sample)


@dataclass(frozen=True, kw_only=True)
class HpPCA(_MeanField):
    """Direct couplings, rebuilt from only the family's most informative patterns of variation (Hopfield–Potts).

    Choose it as a second opinion beside `MfDCA`, which keeps every pattern, noise and all. The patterns are the
    eigenvectors of the symbols' correlation matrix, and `raw` is the norm of a pair's couplings.

    Args:
        identity: Rows more alike than this, from 0 to 1, share one vote. With None, every row has its own.
        pseudocount: The share of every frequency that is replaced by an even spread over the symbols, above 0 and up
            to 1. It steadies the estimate where rows are few.
        noise: The lowest and the highest eigenvalue that count as noise. As many patterns are kept as lie outside.
    """

    name = "hppca"
    colour = "#AA4499"
    cheaper = "mfdca"

    identity: float | None = 0.8
    noise: tuple[float, float] = (0.8, 1.2)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = _variables_expected(rows, columns, q)
        return Cost(7e-11 * size**3 + 5e-10 * rows * columns**2, 36 * size**2)

    def fit(self, sample: Sample) -> Fit:
        covariance = _Covariance(sample, sample.weights(self.identity, above=True), self.pseudocount)
        with Workers(self.name) as workers:
            matrix = covariance.matrix(workers)
            whiten = covariance.whitening(matrix)
            matrix = workers.call(lambda: whiten.T @ (whiten.T @ matrix).T)
            values, vectors = workers.call(np.linalg.eigh, matrix)
            patterns = np.count_nonzero((values < self.noise[0]) | (values > self.noise[1]))
            kept = np.argsort(np.log(values) - values)[:patterns]  # those of the largest λ − 1 − ln λ
            u = (whiten @ vectors[:, kept]).T
            raw = product_norms(u * (1 - 1 / values[kept, None]), u, covariance.starts, workers)
        return self.corrected(raw, sample, patterns=patterns)


def _variables_expected(rows: int, columns: int, q: int) -> float:
    """About how many of the symbols occur in the columns of a family this deep."""
    return columns * q * min(1, 0.12 * np.log(rows))


def _is_shallow(rows: int, variables: float) -> bool:
    return rows < variables / 2


def _lower_inverse(matrix: np.ndarray) -> np.ndarray:
    """One triangle of a positive definite matrix's inverse, and zeros in the other."""
    root = scipy.linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return scipy.linalg.lapack.spotri(root, lower=True, overwrite_c=True)[0].T
