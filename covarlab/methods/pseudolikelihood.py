"""plmDCA (Ekeberg et al. 2013) and GREMLIN (Kamisetty et al. 2013): one Potts model, penalised and read two ways."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from covarlab.methods.base import Corrected, Fit
from covarlab.methods.presets import BY_PRESET, DEFAULT
from covarlab.models.couplings import CouplingSpace, RowSpace, in_row_space
from covarlab.models.potts import PottsModel
from covarlab.models.solver import Solution, fit_potts
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers

_TOLERANCE = 4e-5
_LOOSE_TOLERANCE = 0.01


@dataclass(frozen=True, kw_only=True)
class _Pseudolikelihood(Corrected):
    usual_iterations: ClassVar[int]

    zpx: bool = BY_PRESET
    identity: float | None
    field_penalty: float = 0.01
    coupling_penalty: float
    tolerance: float = _TOLERANCE
    max_iterations: int = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share(identity=self.identity)
        self.check_positive(field_penalty=self.field_penalty, coupling_penalty=self.coupling_penalty)
        self.check_positive(tolerance=self.tolerance)
        self.check_whole(1, max_iterations=self.max_iterations)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = q * columns
        stiffness = 1 + (rows / columns) ** 0.5 / 3  # deep families take more steps
        steps = self.usual_iterations * stiffness * max(0.3, math.log(self.tolerance) / math.log(_TOLERANCE))
        if in_row_space(rows, columns, q):
            return Cost(steps * rows * size * (2e-11 * rows + 4e-9), RowSpace.memory(rows, columns, q) + 3e8)
        each = size * (2e-11 * rows * columns + 2e-9 * rows + 2e-9 * size)
        return Cost(steps * each, CouplingSpace.memory(rows, columns, q))

    def quickened(self, rows: int) -> tuple[Self, str]:
        return replace(self, tolerance=_LOOSE_TOLERANCE), f"was stopped within {_LOOSE_TOLERANCE:.0%} of its optimum"

    def model(self, sample: Sample) -> PottsModel:
        """The fitted fields and couplings, over the positions 1 to L and all the alphabet's symbols."""
        with Workers(self.name) as workers:
            return self._solve(sample, workers).model(sample.alphabet)

    def fit(self, sample: Sample) -> Fit:
        with Workers(self.name) as workers:
            solution = self._solve(sample, workers)
            raw = np.sqrt(np.maximum(solution.pair_values(self._squared_norms), 0))
        fit = self.corrected(raw, sample, minimum=float(solution.point.value), iterations=solution.iterations)
        return replace(fit, substitutions=solution.substitutions()[:, :-1])

    def _solve(self, sample: Sample, workers: Workers) -> Solution:
        weights, of_fields, of_couplings = self.under(DEFAULT)._problem(sample)
        return fit_potts(
            sample.codes, weights, sample.q, of_fields, of_couplings, self.tolerance, self.max_iterations, workers
        )

    @abstractmethod
    def _problem(self, sample: Sample) -> tuple[np.ndarray, float, float]:
        """The rows' weights, λ_h and λ_J."""

    @abstractmethod
    def _squared_norms(self, couplings: np.ndarray) -> np.ndarray:
        """Of each pair's block of couplings[a, i, b, j]."""


@dataclass(frozen=True, kw_only=True)
class PlmDCA(_Pseudolikelihood):
    """Direct couplings between positions, from a lightly penalised Potts model of the whole family.

    The model predicts each residue from the rest of its row (pseudolikelihood), so links that run through other
    positions are explained away. Choose it for deep families; on shallower ones `Gremlin` does better. `raw` is the
    norm of a pair's couplings, the gap included, in the zero-sum gauge.

    Args:
        field_penalty: How strongly each position's own preferences are held toward 0, per effective row.
        coupling_penalty: How strongly the couplings are held toward 0, per effective row.
    """

    name = "plmdca"
    colour = "#009E73"
    usual_iterations = 25

    identity: float | None = 0.9
    coupling_penalty: float = 0.01

    def _problem(self, sample: Sample) -> tuple[np.ndarray, float, float]:
        weights = sample.weights(self.identity)
        return weights, self.field_penalty * weights.sum(), self.coupling_penalty * weights.sum()

    def _squared_norms(self, couplings: np.ndarray) -> np.ndarray:
        q = len(couplings)
        sums = couplings.sum(0)  # by symmetry, the sums over the other symbol are the transpose
        margins = np.einsum("ibj,ibj->ij", sums, sums).astype(float)
        return _squares(couplings) - (margins + margins.T) / q + (sums.sum(1) / q) ** 2


@dataclass(frozen=True, kw_only=True)
class Gremlin(_Pseudolikelihood):
    """Direct couplings between positions, from a Potts model of the whole family: the best all-round method here.

    Choose it to find contacts from covariation alone. Its model is `PlmDCA`'s, with a penalty that grows with the
    protein's length, so that only couplings with good evidence remain. `raw` is the norm of a pair's couplings between
    residues, less their mean; the gap is left out.

    Args:
        identity: Rows more alike than this, from 0 to 1, share one vote. With None, every row has its own. BY_PRESET
            means 0.8, or None under preset="paper".
        field_penalty: How strongly each position's own preferences are held toward 0.
        coupling_penalty: How strongly the couplings are held toward 0. It is multiplied by L − 1, for L positions.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(cl.example("rhomboid")[0], methods=cl.Gremlin(coupling_penalty=0.5), positions=(1, 40))
        >>> cl.top_pairs(result, n=1)[["i", "j"]].values.tolist()
        [[6, 35]]
    """

    name = "gremlin"
    colour = "#0077BB"
    usual_iterations = 8

    identity: float | None = BY_PRESET
    coupling_penalty: float = 0.2

    def _problem(self, sample: Sample) -> tuple[np.ndarray, float, float]:
        penalty = self.coupling_penalty * (sample.shape[1] - 1)
        return sample.weights(self.identity, above=True), self.field_penalty, penalty

    def _squared_norms(self, couplings: np.ndarray) -> np.ndarray:
        residues = couplings[:-1, :, :-1]
        return _squares(residues) - (residues.sum(0).sum(1) / len(residues)) ** 2


def _squares(couplings: np.ndarray) -> np.ndarray:
    return np.einsum("aibj,aibj->ij", couplings, couplings).astype(float)
