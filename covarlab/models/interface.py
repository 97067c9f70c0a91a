"""Where two chains touch: one logistic regression ranks the pairs between them, and a second gives probabilities.

There are too few complexes with known interfaces to fit more. `fitting.interface` writes the weights.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from covarlab.models.networks import Features, path_of

WEIGHTS = "interface.json"
RANKING = ("network", "coupling", "couplings_around", "burial", "own_partners", "both_present", "log_pairs", "constant")
_NOISE, _STRONGEST = 2.5, 7.5  # standard deviations, between which a coupling lends support to its neighbours
_FAR = 6  # positions along a chain

Described = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Side:
    """One chain: its positions' `features` from `local_structure`, and the probability of each of its own `contacts`."""

    features: Features
    contacts: np.ndarray

    @property
    def burial(self) -> np.ndarray:
        classes = self.features["neighbours"]
        return classes @ np.linspace(0, 1, classes.shape[1])

    @property
    def partners(self) -> np.ndarray:
        """How many residues, far along its own chain, each is expected to touch. Those leave no room for another's."""
        far = np.triu(self.contacts, _FAR)
        return far.sum(0) + far.sum(1)


def describe(
    first: Side, second: Side, logits: np.ndarray, couplings: np.ndarray, both_present: np.ndarray, depth: float
) -> Described:
    """The measures of each pair. These, like the arguments, are the first chain's positions × the second's.

    Args:
        logits: What the network for one chain makes of the pairs, as if the two were one.
        couplings: GREMLIN's, after APC.
        depth: The effective rows.
    """
    z = couplings / (couplings.std() or 1)
    strong = (z.clip(_NOISE, _STRONGEST) - _NOISE) ** 2
    around = first.contacts @ strong @ second.contacts - strong  # an interface is a patch on each chain
    return {
        "network": logits,
        "coupling": z.clip(0, 10),
        "couplings_around": np.log1p(around.clip(0)),
        "burial": np.add.outer(first.burial, second.burial),
        "own_partners": np.add.outer(first.partners, second.partners),
        "both_present": both_present,
        "log_pairs": np.full(z.shape, np.log(z.size)),
        "constant": np.ones(z.shape),
        "log_depth": np.full(z.shape, np.log(depth)),
    }


def weighed(described: Described, weights: Mapping[str, float]) -> np.ndarray:
    return np.sum([weight * described[name] for name, weight in weights.items()], axis=0)


def with_ranks(described: Described, weights: Mapping[str, float]) -> Described:
    """What the probabilities go by. The scores' level differs too much between complexes, so their ranks count too."""
    scores = weighed(described, weights)
    ranks = scipy.stats.rankdata(-scores).reshape(scores.shape)
    kept = {name: described[name] for name in ("log_depth", "constant")}
    return {"score": scores, "log_rank_squared": np.log(ranks + 5) ** 2, **kept}


def log_odds(described: Described, weights: Mapping[str, Mapping[str, float]] | None = None) -> np.ndarray:
    """That each pair touches, given that the two chains do. By default, under the fitted weights."""
    weights = weights or json.loads(path_of(WEIGHTS).read_text(encoding="utf-8"))
    return weighed(with_ranks(described, weights["ranking"]), weights["probability"])
