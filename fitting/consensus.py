"""Fit `consensus` on every family with a structure, at many depths; then, from it, `consensus_esm2`.

Run `fitting.local_structure` first. Give one of the two names to fit only that.
"""

import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
import scipy
import torch

from benchmarks.families import COLLECTIONS, collection_of, index
from benchmarks.folds import GROUPS, never_fitted
from benchmarks.running import in_parallel
from covarlab.models.contact_network import calibrated
from covarlab.models.networks import load
from fitting.contact_examples import Example, examples, language_map
from fitting.contact_training import Trainer, Weights, new_weights
from fitting.training import arrays, save

STEPS = (1, "down", 1, 2, "triangle", 4, 1, "triangle", 2, 1, "triangle", 1, "up", 2, 1, 1)
_UPDATES = {"consensus": 3300, "consensus_esm2": 500}
_LONGEST_FOR_LANGUAGE = 520  # ESM-2 is slow on longer ones
_LEAST_LOGIT = -3.5  # of the pairs that the calibration is fitted to

Member = dict[str, np.ndarray]


def fit_member(method: str, everything: Sequence[Example], group: int) -> tuple[Member, np.ndarray]:
    """The weights, and their `trials` on the group that they did not see."""
    torch.manual_seed(group)
    own = [each for each in everything if group not in each.groups]
    if method == "consensus":
        centre = np.vstack([each.positions for each in own]).mean(0)
        weights = new_weights(STEPS, sum(own[0].inputs["pairs"].values()), len(centre))
    else:
        start = dict(load("consensus").members[group])
        del start["calibration"]
        centre = start.pop("centre")
        start["first.weight"] = np.pad(start["first.weight"], [(0, 0), (0, 1)])
        weights = {name: torch.tensor(value) for name, value in start.items()}
    trainer = Trainer(STEPS, centre, with_language=method != "consensus")
    trainer.train(weights, own, _UPDATES[method], np.random.default_rng(group))
    unseen = [each for each in everything if each.groups[0] == group]
    return arrays(weights) | {"centre": centre}, np.hstack([trials(trainer, weights, each) for each in unseen[::2]])


def trials(trainer: Trainer, weights: Weights, example: Example) -> np.ndarray:
    """Of the likelier pairs that lie 6 or more apart: the logit, the length, the depth, and whether each touches."""
    whole = [slice(0, len(example.columns))]
    with torch.no_grad():
        one_way = trainer.logits(weights, example, whole)[..., 0].numpy()
    logits, distance = (one_way + one_way.T) / 2, example.distances(whole)
    kept = (np.subtract.outer(example.columns, example.columns) >= 6) & (logits > _LEAST_LOGIT) & (distance > 0)
    return np.array(np.broadcast_arrays(logits[kept], len(logits), example.depth, distance[kept] < 8), np.float32)


def calibration(held_out: np.ndarray) -> np.ndarray:
    """The weights of `calibrated`, by logistic regression on `trials`."""
    logits, length, depth, touches = held_out.astype(float)
    units = np.eye(12).reshape(-1, 3, 4)
    terms = np.transpose([calibrated(logits, length, depth, unit) - logits for unit in units])
    weights = np.zeros(len(units))
    for _ in range(8):  # Newton's method
        p = scipy.special.expit(logits + terms @ weights)
        weights -= np.linalg.solve(terms.T * (p * (1 - p)) @ terms, terms.T @ (p - touches))
    return weights.reshape(3, 4)


def fit(method: str, everything: Sequence[Example]) -> None:
    """Each member is calibrated on the other members' trials, so that its own group stays unseen."""
    found = in_parallel(partial(fit_member, method, everything), range(GROUPS), method)
    members = [
        weights | {"calibration": calibration(np.hstack([own for k, (_, own) in enumerate(found) if k != group]))}
        for group, (weights, _) in enumerate(found)
    ]
    inputs = everything[0].inputs
    pairs = inputs["pairs"] if method == "consensus" else inputs["pairs"] | {"esm2": 1}
    save(method, {"inputs": inputs | {"pairs": pairs}, "steps": STEPS}, members)


def main() -> None:
    names = [name for collection in COLLECTIONS for name in index(collection).index if name not in never_fitted()]
    everything = [each for own in in_parallel(examples, names, "features") for each in own]
    for method in sys.argv[1:] or _UPDATES:
        if method == "consensus_esm2":
            everything = [each for each in everything if _has_language_map(each.name)]
            in_parallel(language_map, sorted({each.name for each in everything}), "ESM-2")
        fit(method, everything)


def _has_language_map(name: str) -> bool:
    collection = collection_of(name)
    return collection != "homologs" and index(collection)["columns"][name] <= _LONGEST_FOR_LANGUAGE


if __name__ == "__main__":
    main()
