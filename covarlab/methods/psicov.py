"""PSICOV (Jones et al. 2012), and the variant with one variable to a column that Clark et al. 2014 used."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from covarlab.kernels.frequencies import pair_counts, product_norms
from covarlab.methods import corrections
from covarlab.methods.base import Corrected, Fit
from covarlab.methods.presets import BY_PRESET
from covarlab.models.graphical_lasso import Solution, graphical_lasso, shrink
from covarlab.msa.sample import Sample
from covarlab.msa.weights import matches_needed, sequence_weights
from covarlab.work import Cost, Workers


@dataclass(frozen=True, kw_only=True)
class Psicov(Corrected):
    """Direct couplings between positions, on the assumption that very few residues are coupled (Jones et al. 2012).

    Choose it to compare with published PSICOV results; `MfDCA` and `Gremlin` are much quicker. It finds a sparse
    inverse Θ of the covariance of all the columns' symbols, and `raw` is the sum of |Θ| over a pair's residues.

    Args:
        penalty: The graphical lasso's, in units of covariance. A larger one sets more couplings to exactly 0.
    """

    name = "psicov"
    colour = "#BB99FF"
    cheaper = "mfdca"

    zpx: bool = BY_PRESET
    penalty: float = 0.001
    tolerance: float = 5e-3
    max_iterations: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_positive(penalty=self.penalty, tolerance=self.tolerance)
        self.check_whole(1, max_iterations=self.max_iterations)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = q * columns
        return Cost(5e-11 * size**3 + 1e-7 * size**2 + 5e-10 * rows * columns**2, 36 * size**2)

    def fit(self, sample: Sample) -> Fit:
        weights = self._weights(sample)
        raw = np.zeros((sample.shape[1],) * 2)
        with Workers(self.name) as workers:
            covariance = self._covariance(sample, weights, workers)
            shrinkage = shrink(covariance, workers)
            for members in _linked_sets(covariance, self.penalty):
                column, symbol = np.divmod(members, sample.q)
                block = covariance[np.ix_(members, members)].astype(np.float32)  # memory sets the speed
                solution = graphical_lasso(block, self.penalty, column, self.tolerance, self.max_iterations, workers)
                theta = solution.precision
                is_residue = symbol != sample.alphabet.gap
                a, b = np.nonzero((theta != 0) & np.outer(is_residue, is_residue))
                np.add.at(raw, (column[a], column[b]), np.abs(theta[a, b]))
        return self.corrected(raw, sample, effective_rows=weights.sum(), shrinkage=shrinkage)

    @staticmethod
    def _weights(sample: Sample) -> np.ndarray:
        """The more alike the rows are on average, the more alike two must be to count as neighbours."""
        rows, columns = sample.shape
        counts = sample.counts()
        mean_identity = np.sum(counts * (counts - 1)) / (rows * (rows - 1) * columns)
        differing = 0.1216 / max(mean_identity, 0.1216 / 0.6)  # neighbours differ in less than this share, at most 0.6
        return sample.weights_at(columns + 1 - math.floor(differing * columns))

    @staticmethod
    def _covariance(sample: Sample, weights: np.ndarray, workers: Workers) -> np.ndarray:
        """Of all the columns' symbols, with a pseudocount of one for each symbol."""
        q = sample.q
        columns = sample.shape[1]
        total = weights.sum() + q
        single = (sample.counts(weights).ravel() + 1) / total
        covariance = pair_counts(sample.codes + q * np.arange(columns), weights / total, q * columns, workers)
        for variable, row in enumerate(covariance):
            row += 1 / (q * total) - single[variable] * single
            own_column = variable - variable % q
            row[own_column : own_column + q] = 0
        np.fill_diagonal(covariance, single * (1 - single))
        return covariance


@dataclass(frozen=True, kw_only=True)
class SlPsicov(Corrected):
    """Direct links between whole columns, whichever residues make them: the variant of PSICOV in Clark et al. 2014.

    Choose it to reproduce that paper, which calls it PSICOV. It finds a sparse inverse Θ of a covariance that has one
    variable for each column, and `raw` is −Θ.

    Args:
        identity: Rows as alike as this, from 0 to 1, share one vote. It is a share of the shorter row's residues.
        density: The share of pairs, above 0 and up to 1, that keep a link. The penalty is searched for to give it.
    """

    name = "slpsicov"
    colour = "#7766DD"

    identity: float = 0.9
    density: float = 0.35
    gap_power: float = 1
    tolerance: float = 1e-3
    max_iterations: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share(identity=self.identity, density=self.density)
        self.check_positive(tolerance=self.tolerance)
        self.check_whole(1, max_iterations=self.max_iterations)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        return Cost(1e-11 * rows * (q * columns) ** 2 + 1.5e-8 * columns**3, 12 * rows * q * columns + 100 * columns**2)

    def fit(self, sample: Sample) -> Fit:
        with Workers(self.name) as workers:
            covariance = self.covariance(sample, workers)
            shrinkage = shrink(covariance, workers)
            solution = self._search(covariance, workers)
        raw = -solution.precision
        partial = raw / np.sqrt(np.outer(np.diag(raw), np.diag(raw)))
        for matrix in (raw, partial):
            np.fill_diagonal(matrix, np.nan)
        details = {"shrinkage": shrinkage, "penalty": solution.penalty, "density": _density(solution)}
        if not self.apc:
            return self.corrected(raw, sample, **details)
        a, b = corrections.apc(raw, sample.chain), corrections.apc(partial, sample.chain)
        return Fit(raw, self.after_apc(a + corrections.scaled_to(b, a), sample), details)

    def covariance(self, sample: Sample, workers: Workers) -> np.ndarray:
        """The norm of the cross-product of each two columns' weighted, centred one-hot matrices."""
        codes = sample.codes
        gap = sample.alphabet.gap
        needed = np.array([max(1, matches_needed(self.identity, count)) for count in range(codes.shape[1] + 1)])
        weights = sequence_weights(codes, needed[(codes != gap).sum(1)], unmatched=gap)
        table = np.zeros((*codes.shape, gap))
        for column, symbols in enumerate(codes.T):
            if (present := symbols != gap).any():
                cells = np.eye(gap)[symbols[present]]
                unseen = ~cells.any(0)
                cells[:, unseen] = 1 / max(1, len(cells) * unseen.sum())
                cells *= weights[present, None]
                table[present, column] = (cells - cells.mean(0)) / cells.sum()
        flat = table.reshape(len(codes), -1)
        return product_norms(flat, flat, np.arange(0, flat.shape[1], gap), workers)

    def _search(self, covariance: np.ndarray, workers: Workers) -> Solution:
        """Lower the penalty until Θ is dense enough, then close in by bisection.

        Where tied or constant columns put the density out of reach, the nearest one is taken.
        """
        size = len(covariance)
        largest = np.abs(covariance - np.diag(np.diag(covariance))).max() or 1.0
        reachable = np.mean(np.abs(covariance[np.triu_indices(size, 1)]) > 1e-9 * largest)
        lower, upper = 0.0, largest
        sparse = None  # the last solution that was too sparse, from which the next one starts
        tried = []
        while upper > max(1.001 * lower, 1e-5 * largest):
            penalty = math.sqrt(upper * lower) if lower else upper / 3
            solution = graphical_lasso(
                covariance, penalty, np.arange(size), self.tolerance, self.max_iterations, workers, start=sparse
            )
            tried.append(solution)
            density = _density(solution)
            if abs(density - min(self.density, reachable)) <= 0.005:
                break
            if density < self.density:
                sparse = solution
                upper = penalty
            else:
                lower = penalty
        return min(tried, key=lambda solution: abs(_density(solution) - self.density))


def _linked_sets(covariance: np.ndarray, penalty: float) -> list[np.ndarray]:
    """The sets of variables that covariances above the penalty link. Between two sets, Θ is exactly 0."""
    links = scipy.sparse.csr_array((covariance > penalty) | (covariance < -penalty))
    _, component = scipy.sparse.csgraph.connected_components(links, directed=False)
    return [np.flatnonzero(component == label) for label in np.flatnonzero(np.bincount(component) > 1)]


def _density(solution: Solution) -> float:
    """The share of Θ, off its diagonal, that is not 0."""
    size = len(solution.covariance)
    return (np.count_nonzero(solution.precision) - size) / (size * (size - 1))
