"""Fit the pair CRF to structural superpositions of the domains that share a fold.

Run `fitting.local_structure` and `fitting.consensus` first: it is fitted with those two, and keeps a copy of each.
"""

import shutil
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, product
from typing import Any

import numpy as np
import scipy
import tmtools
import torch

from benchmarks.families import homolog_pairs, index
from benchmarks.folds import GROUPS, group_of, held_out, trace
from benchmarks.running import in_parallel
from covarlab.homology import crf
from covarlab.homology.family import Family, FrozenConsensus
from covarlab.homology.modes import Comparison
from covarlab.methods.consensus import Consensus
from covarlab.models.networks import Network, channels_of, path_of, side_by_side
from covarlab.structure.superposition import superpose
from fitting.training import arrays, save, train

Example = tuple[int, np.ndarray, np.ndarray, np.ndarray]  # group, two families' features, Cα distances
Trial = tuple[float, np.ndarray, np.ndarray]  # MaxSub; each aligned pair's posterior, and whether it is close
_STEPS = 1400
_MIN_TM_SCORE = 0.45
_MAX_CELLS = 90_000
_PULL = 1.0
_CONTACT_WEIGHTS = (1.0, 1.5, 2.0)
_ROUNDS = 5  # in which the matches are rescored by the two families' contacts


@cache
def present_family(name: str) -> Family:
    """A family as the present predictors see it, and not the copies that the last aligner kept."""
    return replace(held_out(name), predictor=Consensus)


def architecture(name: str) -> dict[str, Any]:
    """What the aligner's file says of itself. Its inputs are the features of this family, as of any."""
    return {"inputs": {"positions": channels_of(present_family(name).features)}, "rounds": _ROUNDS}


def superposed(names: tuple[str, str]) -> tuple[float, np.ndarray]:
    """TM-align's score for two domains, and the distances between their residues."""
    a, b = (trace(name) for name in names)
    known = [points[~np.isnan(points[:, 0])] for points in (a, b)]
    found = tmtools.tm_align(*known, *("A" * len(points) for points in known))
    distance = np.nan_to_num(scipy.spatial.distance.cdist(a @ found.u.T + found.t, b), nan=99)
    return max(found.tm_norm_chain1, found.tm_norm_chain2), distance.astype(np.float16)


def example(names: tuple[str, str]) -> Example | None:
    likeness, distance = superposed(names)
    a, b = (side_by_side(present_family(name).features) for name in names)
    return (group_of(names[0]), a, b, distance) if likeness >= _MIN_TM_SCORE else None


def fit(examples: list[Example], group: int) -> dict[str, np.ndarray]:
    """Maximise ln E[exp(pull × reward)] over alignments, where a pair's reward is its part in MaxSub."""
    torch.manual_seed(group)
    own = [each for each in examples if each[0] != group]
    size = examples[0][1].shape[1]
    member = {
        "embed": 0.03 * torch.randn(size, 16),
        "gap_in": 0.1 * torch.randn(2 * size, 16),
        "gap_bias": torch.zeros(16),
        "gap_out": 0.05 * torch.randn(16, 3),
        "constants": torch.tensor([0.3, 0.2, 0.0, -4.0, -1.0, 0.0]),
    }

    def loss(pair: Example) -> torch.Tensor:
        _, a, b, distance = pair
        query, template = (x + 0.05 * torch.randn_like(x) for x in map(torch.from_numpy, (a, b)))
        scores = crf.move_scores(query, template, member, torch)
        odds = scores.detach().exp().double().numpy()
        near = distance < 5
        free = crf.marginals(odds)[0]
        odds[crf.MATCH, 1:, 1:][near] *= np.exp(_PULL / (1 + (distance[near].astype(float) / 3.5) ** 2))
        return (scores * torch.from_numpy(free - crf.marginals(odds)[0]).float()).sum() / np.sqrt(distance.size)

    train([value.requires_grad_() for value in member.values()], loss, own, _STEPS, 6e-3, 0.03)
    return arrays(member)


def trial(job: tuple[list[dict[str, np.ndarray]], tuple[str, str]]) -> dict[tuple[int, float], Trial]:
    """A pair's outcome under each contact weight, for each member that may learn from it."""
    ensemble, names = job
    comparison = Comparison(present_family(names[0]), present_family(names[1]))
    distance = superposed(names)[1]
    found = {}
    for group, weight in product(set(range(GROUPS)) - {group_of(names[0])}, _CONTACT_WEIGHTS):
        member = ensemble[group] | {"contact_weight": np.array(weight)}
        probability = crf.posterior(comparison, Network("aligner", architecture(names[0]), [member]))
        path = crf.decode(probability)
        found[group, weight] = (
            superpose(trace(names[0]), trace(names[1]), path).score,
            probability[tuple(path.T)],
            distance[tuple(path.T)] < 5,
        )
    return found


def last_settings(trials: list[dict[tuple[int, float], Trial]], group: int) -> dict[str, np.ndarray]:
    """The best contact weight, and the logistic curve from a pair's posterior to its chance of lying within 5 Å."""
    by_weight = {
        weight: [own[group, weight] for own in trials if (group, weight) in own] for weight in _CONTACT_WEIGHTS
    }
    weight = max(by_weight, key=lambda weight: sum(own[0] for own in by_weight[weight]))
    probability, close = (np.hstack([own[k] for own in by_weight[weight]]) for k in (1, 2))
    x = scipy.special.logit(probability.clip(1e-3, 1 - 1e-3))
    sign = np.where(close, 1, -1)
    line = scipy.optimize.minimize(lambda line: np.logaddexp(0, -sign * (line[0] * x + line[1])).mean(), [1, 0]).x
    return {"contact_weight": np.array(weight), "calibration": line}


def examples() -> list[Example]:
    domains = index("homologs")
    pairs = [
        (a, b)
        for _, fold in domains.groupby("fold")
        for a, b in combinations(fold.index, 2)
        if fold["columns"][a] * fold["columns"][b] <= _MAX_CELLS
    ]
    return [found for found in in_parallel(example, pairs, "superposing") if found]


def main() -> None:
    found = examples()
    print(f"{len(found)} pairs to fit on")
    ensemble = in_parallel(partial(fit, found), range(GROUPS), "members")
    pairs = list(homolog_pairs()[["query", "template"]].itertuples(index=False, name=None))
    trials = in_parallel(trial, [(ensemble, names) for names in pairs], "contact weights")
    members = [member | last_settings(trials, group) for group, member in enumerate(ensemble)]
    save("aligner", architecture(pairs[0][0]), members)
    for copy in FrozenConsensus.parameter_files:
        shutil.copyfile(path_of(copy.removeprefix("aligner_")), path_of(copy))


if __name__ == "__main__":
    main()
