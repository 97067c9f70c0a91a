"""Choosing a mode's settings by simulated annealing, on pairs whose structures are known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from covarlab.errors import InputError
from covarlab.homology.family import Family, read_family
from covarlab.homology.modes import Comparison, Scoring, scoring_for
from covarlab.io.files import Source
from covarlab.msa.alignment import AlignmentSource
from covarlab.structure.reading import Structure
from covarlab.structure.superposition import superpose
from covarlab.work import Workers

KnownPair = tuple[AlignmentSource | Family, AlignmentSource | Family, Source | Structure, Source | Structure]


@dataclass(frozen=True, eq=False)
class Case:
    """Two families, and the Cα positions along their seeds."""

    comparison: Comparison
    query: np.ndarray
    template: np.ndarray

    def maxsub(self, path: np.ndarray) -> float:
        """The MaxSub of an alignment, given as its pairs' columns: pairs × 2."""
        offsets = np.c_[self.comparison.query.positions[path[:, 0]], self.comparison.template.positions[path[:, 1]]] - 1
        return superpose(self.query, self.template, offsets).score


def tune(pairs: Iterable[KnownPair], mode: str | Scoring, *, steps: int = 200, seed: int = 0) -> Scoring:
    """Find the weights and gap costs that best align families of your own, judged by their known structures.

    The search is simulated annealing on the mean MaxSub. Use many pairs, and judge the outcome on others.

    Args:
        pairs: For each pair of families: (query alignment, template alignment, query structure, template structure).
        mode: Where to start: one of the paper's modes, such as "cmpa_ppa", or a `Scoring`. A weight of 0 stays 0.
        steps: How many settings to try. Each aligns every pair.

    Returns:
        The best `Scoring` that was found, to pass to `align` as its mode.
    """
    family: Callable[..., Family] = cache(read_family)
    cases = []
    for query_source, template_source, query_structure, template_structure in pairs:
        query, template = family(query_source), family(template_source)
        traces = query.seed.trace(query_structure), template.seed.trace(template_structure)
        cases.append(Case(Comparison(query, template), *traces))
    if not cases:
        raise InputError("There are no pairs to tune on.")
    return anneal(cases, scoring_for(mode) if isinstance(mode, str) else mode, steps, seed)


def anneal(cases: Sequence[Case], start: Scoring, steps: int, seed: int = 0) -> Scoring:
    """Take ever smaller random steps, and accept ever fewer that lose. The first weight in use sets the scale."""
    rng = np.random.default_rng(seed)
    weights = [name for name in ("w_mut", "w_cor", "w_sec") if getattr(start, name)]
    scaled = [*weights[1:], "gap_open", "gap_extend"]

    def mean_maxsub(scoring: Scoring) -> float:
        return float(np.mean([case.maxsub(case.comparison.path(scoring)) for case in cases]))

    with Workers("tuning", steps + 1) as workers:
        current = best = start
        current_value = best_value = workers.call(mean_maxsub, start)
        for heat in np.geomspace(1, 0.1, steps):
            reach = 0.4 * heat**0.5
            changes = {name: float(getattr(current, name) * np.exp(rng.normal(0, reach))) for name in scaled}
            trial = replace(current, base=float(current.base + rng.normal(0, reach / 2)), **changes)
            value = workers.call(mean_maxsub, trial)
            if value > current_value + 0.002 * heat * np.log(rng.random()):
                current, current_value = trial, value
            if current_value > best_value:
                best, best_value = current, current_value
    return best
