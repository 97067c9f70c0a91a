"""plmDCA (Ekeberg et al. 2013) and GREMLIN (Kamisetty et al. 2013): one Potts model, penalised and read two ways."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from covarlab.methods.base import Corrected, Fit
from covarlab.methods.presets import BY_PRESET, DEFAULT
from covarlab.models.couplings import in_row_space
from covarlab.models.solver import Potts, fit_potts
from covarlab.msa.sample import Sample
from covarlab.work import Cost


@dataclass(frozen=True, kw_only=True)
class _Pseudolikelihood(Corrected):
    usual_iterations: ClassVar[int]

    zpx: bool = BY_PRESET
    identity: float | None
    field_penalty: float = 0.01
    coupling_penalty: float
    tolerance: float = 4e-5
    max_iterations: int = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share(identity=self.identity)
        self.check_positive(field_penalty=self.field_penalty, coupling_penalty=self.coupling_penalty)
        self.check_positive(tolerance=self.tolerance, max_iterations=self.max_iterations)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        size = q * columns
        if in_row_space(rows, columns):
            return Cost(self.usual_iterations * rows * size * (4e-11 * rows + 4e-9), 4 * size * (size + 14 * rows))
        each = size * (2.5e-11 * rows * columns + 2e-9 * rows + 2e-9 * size)
        return Cost(self.usual_iterations * each, 4 * size * (6 * size + 4 * rows))

    def model(self, sample: Sample) -> Potts:
        """The fitted fields and couplings."""
        weights, for_fields, for_couplings = self.under(DEFAULT)._problem(sample)
        return fit_potts(
            sample.codes, weights, sample.q, for_fields, for_couplings, self.tolerance, self.max_iterations, self.name
        )

    def fit(self, sample: Sample) -> Fit:
        model = self.model(sample)
        raw = np.sqrt(np.maximum(self._squared_norms(model.couplings), 0))
        return self.corrected(raw, sample, minimum=model.minimum, iterations=model.iterations)

    @abstractmethod
    def _problem(self, sample: Sample) -> tuple[np.ndarray, float, float]:
        """The rows' weights, λ_h and λ_J."""

    @abstractmethod
    def _squared_norms(self, couplings: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True)
class PlmDCA(_Pseudolikelihood):
    """Both penalties are multiplied by the summed weights. `raw` is a block's norm in the zero-sum gauge."""

    name, colour, usual_iterations = "plmdca", "#009E73", 55

    identity: float | None = 0.9
    coupling_penalty: float = 0.01

    def _problem(self, sample: Sample) -> tuple[np.ndarray, float, float]:
        weights = sample.weights(self.identity)
        return weights, self.field_penalty * weights.sum(), self.coupling_penalty * weights.sum()

    def _squared_norms(self, couplings: np.ndarray) -> np.ndarray:
        q, sums = len(couplings), couplings.sum(0)  # by symmetry, the sums over the other symbol are the transpose
        margins = np.einsum("ibj,ibj->ij", sums, sums).astype(float)
        return _squares(couplings) - (margins + margins.T) / q + (sums.sum(1) / q) ** 2


@dataclass(frozen=True, kw_only=True)
class Gremlin(_Pseudolikelihood):
    """Weights are above `identity`, and the coupling penalty is multiplied by L − 1. `raw` leaves the gap out."""

    name, colour, usual_iterations = "gremlin", "#0077BB", 25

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
