"""Choosing a mode's settings by simulated annealing, on pairs whose structures are known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from covarlab.errors import InputError
from covarlab.homology.family import Family, read_family
from covarlab.homology.models import seed_trace
from covarlab.homology.modes import Comparison, Scoring, scoring_for
from covarlab.io.files import Source
from covarlab.structure.superposition import superpose
from covarlab.work import Workers


@dataclass(frozen=True, eq=False)
class Case:
    """Two families, and the Cα positions along their seeds."""

    comparison: Comparison
    query: np.ndarray
    template: np.ndarray

    def maxsub(self, path: np.ndarray) -> float:
        families = self.comparison.query, self.comparison.template
        offsets = np.transpose([family.positions[own] - 1 for family, own in zip(families, path.T, strict=True)])
        return superpose(self.query, self.template, offsets).score


def tune(
    pairs: Iterable[tuple[Source, Source, Source, Source]], mode: str | Scoring, *, steps: int = 200, seed: int = 0
) -> Scoring:
    """The settings with the best mean MaxSub, to pass to `align` as its mode. Judge them on other pairs.

    Each pair is (query alignment, template alignment, query structure, template structure).
    """
    family: Callable[..., Family] = cache(read_family)
    cases = []
    for query, template, *structures in pairs:
        both = family(query), family(template)
        traces = (seed_trace(own.name, own.sequence, path) for own, path in zip(both, structures, strict=True))
        cases.append(Case(Comparison(*both), *traces))
    if not cases:
        raise InputError("There are no pairs to tune on.")
    return anneal(cases, scoring_for(mode) if isinstance(mode, str) else mode, steps, seed)


def anneal(cases: Sequence[Case], start: Scoring, steps: int, seed: int = 0) -> Scoring:
    """Take ever smaller random steps, and accept ever fewer that lose. The first weight in use sets the scale."""
    rng = np.random.default_rng(seed)
    scaled = [*[name for name in ("w_mut", "w_cor", "w_sec") if getattr(start, name)][1:], "gap_open", "gap_extend"]

    def mean_maxsub(scoring: Scoring) -> float:
        return float(np.mean([case.maxsub(case.comparison.path(scoring)) for case in cases]))

    with Workers("tuning", steps + 1) as workers:
        current = best = workers.call(mean_maxsub, start), start
        for heat in np.geomspace(1, 0.1, steps):
            now, reach = current[1], 0.4 * heat**0.5
            changes = {name: float(getattr(now, name) * np.exp(rng.normal(0, reach))) for name in scaled}
            trial = replace(now, base=float(now.base + rng.normal(0, reach / 2)), **changes)
            value = workers.call(mean_maxsub, trial)
            if value > current[0] + 0.002 * heat * np.log(rng.random()):
                current = value, trial
            best = max(best, current, key=lambda found: found[0])
    return best[1]
