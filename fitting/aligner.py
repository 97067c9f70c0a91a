"""Fit the pair CRF to structural superpositions of the domains that share a fold. Run it last."""

from functools import partial
from itertools import combinations, product

import numpy as np
import scipy
import tmtools
import torch

from benchmarks.families import GROUPS, files, held_out, homolog_pairs, in_parallel, index, trace
from covarlab.homology import crf
from covarlab.structure.superposition import superpose
from fitting.training import arrays, save, train

Example = tuple[int, np.ndarray, np.ndarray, np.ndarray]  # group, two families' features, Cα distances
Trial = tuple[float, np.ndarray, np.ndarray]  # MaxSub; each aligned pair's posterior, and whether it is close
_STEPS, _MIN_TM_SCORE, _MAX_CELLS = 1400, 0.45, 90_000
_PULL, _CONTACT_WEIGHTS = 1.0, (0.5, 1.0, 1.5, 2.0, 3.0)


def superposed(names: tuple[str, str]) -> tuple[float, np.ndarray]:
    """TM-align's score for two domains, and the distances between their residues."""
    a, b = (trace(name) for name in names)
    known = [points[~np.isnan(points[:, 0])] for points in (a, b)]
    found = tmtools.tm_align(*known, *("A" * len(points) for points in known))
    distance = np.nan_to_num(scipy.spatial.distance.cdist(a @ found.u.T + found.t, b), nan=99)
    return max(found.tm_norm_chain1, found.tm_norm_chain2), distance.astype(np.float16)


def example(names: tuple[str, str]) -> Example | None:
    likeness, distance = superposed(names)
    a, b = (held_out(name).features for name in names)
    return (files(names[0])[2], a, b, distance) if likeness >= _MIN_TM_SCORE else None


def fit(examples: list[Example], group: int) -> dict[str, np.ndarray]:
    """Maximise ln E[exp(pull × reward)] over alignments, where a pair's reward is its part in MaxSub."""
    torch.manual_seed(group)
    own, size = [each for each in examples if each[0] != group], examples[0][1].shape[1]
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
        odds, near = scores.detach().exp().double().numpy(), distance < 5
        free = crf.marginals(odds)[0]
        odds[crf.MATCH, 1:, 1:][near] *= np.exp(_PULL / (1 + (distance[near].astype(float) / 3.5) ** 2))
        return (scores * torch.from_numpy(free - crf.marginals(odds)[0]).float()).sum() / np.sqrt(distance.size)

    train([value.requires_grad_() for value in member.values()], loss, own, _STEPS, 6e-3, 0.03)
    return arrays(member)


def trial(job: tuple[list[dict[str, np.ndarray]], tuple[str, str]]) -> dict[tuple[int, float], Trial]:
    """A pair's outcome under each contact weight, for each member that may learn from it."""
    ensemble, names = job
    found, distance = {}, superposed(names)[1]
    for group, weight in product(set(range(GROUPS)) - {files(names[0])[2]}, _CONTACT_WEIGHTS):
        probability = crf.member_posterior(
            held_out(names[0]), held_out(names[1]), ensemble[group] | {"contact_weight": weight}
        )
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
    x, sign = scipy.special.logit(probability.clip(1e-3, 1 - 1e-3)), np.where(close, 1, -1)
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
    pairs = homolog_pairs()[["query", "template"]].itertuples(index=False, name=None)
    trials = in_parallel(trial, [(ensemble, names) for names in pairs], "contact weights")
    save("aligner", [member | last_settings(trials, group) for group, member in enumerate(ensemble)])


if __name__ == "__main__":
    main()
