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
    """The summed |Θ| of each block of residues, in a sparse inverse of the covariance of all symbols."""

    name, colour, cheaper = "psicov", "#BB99FF", "mfdca"

    zpx: bool = BY_PRESET
    penalty: float = 0.001
    tolerance: float = 5e-3
    max_iterations: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_positive(penalty=self.penalty, tolerance=self.tolerance, max_iterations=self.max_iterations)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = q * columns
        return Cost(5e-11 * size**3 + 1e-7 * size**2 + 5e-10 * rows * columns**2, 36 * size**2)

    def fit(self, sample: Sample) -> Fit:
        q, columns = sample.q, sample.shape[1]
        weights, raw = self._weights(sample), np.zeros((columns, columns))
        with Workers(self.name) as workers:
            covariance = self._covariance(sample, weights, workers)
            shrinkage = shrink(covariance, workers)
            # Variables that no covariance above the penalty links are exactly independent.
            links = scipy.sparse.csr_array((covariance > self.penalty) | (covariance < -self.penalty))
            component = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
            for label in np.flatnonzero(np.bincount(component) > 1):
                members = np.flatnonzero(component == label)
                block = covariance[np.ix_(members, members)].astype(np.float32)  # memory sets the speed
                column, limits = members // q, (self.tolerance, self.max_iterations, workers)
                theta = graphical_lasso(block, self.penalty, column, *limits).precision
                a, b = np.nonzero(theta * np.outer(*[members % q != sample.alphabet.gap] * 2))
                np.add.at(raw, (column[a], column[b]), np.abs(theta[a, b]))
        return self.corrected(raw, sample, effective_rows=weights.sum(), shrinkage=shrinkage)

    @staticmethod
    def _weights(sample: Sample) -> np.ndarray:
        """The more alike the rows are on average, the more alike two must be to count as neighbours."""
        (rows, columns), counts = sample.shape, sample.counts()
        identity = np.sum(counts * (counts - 1)) / (rows * (rows - 1) * columns)
        return sample.weights_at(columns + 1 - math.floor(0.1216 / max(identity, 0.1216 / 0.6) * columns))

    @staticmethod
    def _covariance(sample: Sample, weights: np.ndarray, workers: Workers) -> np.ndarray:
        q, columns, total = sample.q, sample.shape[1], weights.sum() + sample.q
        single = (sample.counts(weights).ravel() + 1) / total
        covariance = pair_counts(sample.codes + q * np.arange(columns), weights / total, q * columns, workers)
        for variable, row in enumerate(covariance):
            row += 1 / (q * total) - single[variable] * single
            row[variable // q * q :][:q] = 0
        np.fill_diagonal(covariance, single * (1 - single))
        return covariance


@dataclass(frozen=True, kw_only=True)
class SlPsicov(Corrected):
    """−Θ of a sparse inverse of the columns' covariance, at the penalty that leaves `density` of it non-zero."""

    name, colour = "slpsicov", "#7766DD"

    identity: float = 0.9
    density: float = 0.35
    gap_power: float = 1
    tolerance: float = 1e-3
    max_iterations: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share(identity=self.identity, density=self.density)
        self.check_positive(tolerance=self.tolerance, max_iterations=self.max_iterations)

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
        codes, gap = sample.codes, sample.alphabet.gap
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
        size, tried = len(covariance), []
        largest = np.abs(covariance - np.diag(np.diag(covariance))).max() or 1.0
        sparse, upper, lower = None, largest, 0.0
        while upper > max(1.001 * lower, 1e-5 * largest):
            penalty = math.sqrt(upper * lower) or upper / 3
            limits = self.tolerance, self.max_iterations, workers, sparse
            tried.append(solution := graphical_lasso(covariance, penalty, np.arange(size), *limits))
            density, most = _density(solution), np.mean(np.abs(covariance[np.triu_indices(size, 1)]) > 1e-9 * largest)
            if abs(density - min(self.density, most)) <= 0.005:
                break
            if density < self.density:
                sparse, upper = solution, penalty
            else:
                lower = penalty
        return min(tried, key=lambda solution: abs(_density(solution) - self.density))


def _density(solution: Solution) -> float:
    size = len(solution.covariance)
    return (np.count_nonzero(solution.precision) - size) / (size * (size - 1))
