"""Fit the pair CRF to structural superpositions of the domains that share a fold. `fitting.local_structure` first."""

from functools import partial
from itertools import combinations

import numpy as np
import scipy
import tmtools
import torch

from benchmarks.families import GROUPS, files, held_out, in_parallel, index, trace
from covarlab.homology import crf
from fitting.training import arrays, save, train

Example = tuple[int, np.ndarray, np.ndarray, np.ndarray]  # group, two families' features, Cα distances
_STEPS, _MIN_TM_SCORE, _MAX_CELLS = 2400, 0.45, 90_000
_PULL = 1.0


def example(names: tuple[str, str]) -> Example | None:
    """Two domains with the distances between their residues, if TM-align can superpose them."""
    a, b = (trace(name) for name in names)
    known = [points[~np.isnan(points[:, 0])] for points in (a, b)]
    found = tmtools.tm_align(*known, *("A" * len(points) for points in known))
    if max(found.tm_norm_chain1, found.tm_norm_chain2) < _MIN_TM_SCORE:
        return None
    distance = np.nan_to_num(scipy.spatial.distance.cdist(a @ found.u.T + found.t, b), nan=99).astype(np.float16)
    return files(names[0])[2], held_out(names[0]).features, held_out(names[1]).features, distance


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
        scores = crf.move_scores(
            *(x + 0.05 * torch.randn_like(x) for x in map(torch.from_numpy, (a, b))), member, torch
        )
        odds, near = scores.detach().exp().double().numpy(), distance < 4.5
        free = crf.marginals(odds)[0]
        odds[crf.MATCH, 1:, 1:][near] *= np.exp(_PULL / (1 + (distance[near].astype(float) / 3.5) ** 2))
        return (scores * torch.from_numpy(free - crf.marginals(odds)[0]).float()).sum() / np.sqrt(distance.size)

    train([value.requires_grad_() for value in member.values()], loss, own, _STEPS, 6e-3, 0.03)
    fitted = arrays(member)
    return fitted | {"calibration": calibration(fitted, own[::4])}


def calibration(member: dict[str, np.ndarray], examples: list[Example]) -> np.ndarray:
    """The logistic curve from an aligned pair's posterior to its chance of lying within 5 Å."""
    logits, close = [], []
    for _, a, b, distance in examples:
        probability = crf.marginals(np.exp(crf.move_scores(a, b, member), dtype=float))[0][crf.MATCH, 1:, 1:]
        path = tuple(crf.decode(probability).T)
        logits += scipy.special.logit(probability[path].clip(1e-3, 1 - 1e-3)).tolist()
        close += (distance[path] < 5).tolist()
    x, sign = np.array(logits), np.where(close, 1, -1)
    return scipy.optimize.minimize(lambda line: np.logaddexp(0, -sign * (line[0] * x + line[1])).mean(), [1, 0]).x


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
    save("aligner", in_parallel(partial(fit, found), range(GROUPS), "members"))


if __name__ == "__main__":
    main()
