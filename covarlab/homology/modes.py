"""The paper's five modes: weighted sums of three score matrices, aligned by Needleman–Wunsch."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covarlab.errors import check_choice
from covarlab.homology.family import Family
from covarlab.kernels import lanes
from covarlab.kernels.pairwise import best_path
from covarlab.methods.presets import PRESETS
from covarlab.models.networks import path_of
from covarlab.work import Workers, kernel, spans

TUNED = "modes.json"  # among the fitted parameters
_CM_SCALE = 0.025


@dataclass(frozen=True)
class Scoring:
    """Your own recipe for aligning two families: how much each kind of likeness counts, and what gaps cost.

    Pass it to `align` as its mode, or to `tune` as a start. A pair of positions scores `base` plus the weighted terms.

    Args:
        w_mut: The weight of the sequence profiles' score, which is in half bits.
        w_cor: The weight of the CM profiles' score: how alike the two positions covary with the others.
        w_sec: What a pair gains if its secondary structures agree.
        gap_open: The cost of a gap's first position. Gaps at the ends are free.
        gap_extend: The cost of each further position.
        base: Added to every pair's score. The higher it is, the more is aligned.
        d0: The distance between cepstra at which the CM score is 0, as in the paper. With None, each term has its
            mean taken off instead, so that only `base` sets how much is aligned.

    Example:
        >>> import covarlab as cl
        >>> scoring = cl.Scoring(w_mut=1, w_cor=0, w_sec=2, gap_open=10, gap_extend=0.3, base=0.2)
        >>> family = cl.simulate(cl.plant([(5, 15)]), 100)
        >>> cl.align(family[:50], family[50:], mode=scoring).attrs["mode"]
        'custom'
    """

    w_mut: float
    w_cor: float
    w_sec: float
    gap_open: float
    gap_extend: float
    base: float
    d0: float | None = None

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each term that is used."""
        every = {"profile_score": self.w_mut, "cm_score": self.w_cor, "secondary_score": self.w_sec}
        return {term: weight for term, weight in every.items() if weight}


TABLE_1 = {
    "ppa": Scoring(1, 0, 0, 6, 0.5, 0.5, d0=0),
    "ppa_ss": Scoring(1, 0, 1.5, 5, 0.5, 0, d0=0),
    "cmpa": Scoring(0, 1, 0, 7, 1.7, 0.5, d0=2.8),
    "cmpa_ppa": Scoring(1, 0.5, 0, 8, 0.4, 1, d0=3.2),
    "cmpa_ppa_ss": Scoring(1, 0.5, 1.5, 8, 0.6, 0, d0=3.2),
}
MODES = tuple(TABLE_1)


def scoring_for(mode: str, preset: str = "default") -> Scoring:
    """A mode's tuned settings or, under "paper", those of the paper's Table 1."""
    check_choice("mode", mode, MODES)
    check_choice("preset", preset, PRESETS)
    if preset == "paper":
        return TABLE_1[mode]
    return Scoring(**json.loads(path_of(TUNED).read_text())[mode])


@dataclass(eq=False)
class Comparison:
    """Two families' score matrices, query × template, each computed when it is first needed."""

    query: Family
    template: Family

    @cached_property
    def profile_score(self) -> np.ndarray:
        a, b = self.query.sequence_profile, self.template.sequence_profile
        return (a.frequency.values @ b.pssm.values.T + a.pssm.values @ b.frequency.values.T) / 2

    @cached_property
    def cm_score(self) -> np.ndarray:
        """At d0 = 0."""
        a, b = (
            np.ascontiguousarray(family.cm_profile.values.transpose(0, 2, 1)) for family in (self.query, self.template)
        )
        tasks = spans(len(a), b.size // 20)
        with Workers("CM scores", len(tasks)) as workers:
            return -_CM_SCALE * np.vstack(list(workers.map(lambda span: _summed_distances(a[slice(*span)], b), tasks)))

    @cached_property
    def secondary_score(self) -> np.ndarray:
        agree = self.query.secondary_structure.values[:, None] == self.template.secondary_structure.values
        return agree.astype(float)

    def term(self, name: str, d0: float | None) -> np.ndarray:
        """A score matrix less its mean or, given `d0`, as the paper has it."""
        matrix = getattr(self, name)
        if d0 is None:
            return matrix - matrix.mean()
        return matrix + 400 * _CM_SCALE * d0 if name == "cm_score" else matrix

    def scores(self, scoring: Scoring) -> np.ndarray:
        scores = np.full((len(self.query.positions), len(self.template.positions)), float(scoring.base))
        for name, weight in scoring.weights.items():
            scores += weight * self.term(name, scoring.d0)
        return scores

    def path(self, scoring: Scoring) -> np.ndarray:
        """The aligned pairs' array offsets: pairs × 2."""
        return best_path(self.scores(scoring), scoring.gap_open, scoring.gap_extend)[0]


@kernel
def _summed_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Σ over the 400 residue pairs of the distance between cepstra, from positions × 9 × 400."""
    sums = np.empty((len(a), len(b)))
    for j in range(len(b)):
        for i in range(len(a)):
            squares = np.zeros(400, np.float32)
            for order in range(a.shape[1]):
                for k in range(400):
                    squares[k] += (a[i, order, k] - b[j, order, k]) * (a[i, order, k] - b[j, order, k])
            sums[i, j] = _total_root(squares)
    return sums


@kernel
def _total_root(squares: np.ndarray) -> float:
    for k in range(len(squares)):
        squares[k] = np.sqrt(squares[k])
    total = lanes.repeat(np.float32(0), 16)
    for k in range(0, len(squares), 16):
        total = total + lanes.load(squares, k, 16)
    return lanes.total(total)
