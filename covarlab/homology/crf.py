"""The fitted aligner: a pair conditional random field, decoded for the most expected correct pairs.

A match scores by the two positions' profiles and predicted local structure. Opening a gap costs what the positions on
both sides say, so gaps avoid helices and strands, and go where the family's own rows have them. A match also
gains where it would carry one family's predicted contacts onto the other's, and loses where it would not.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy

from covarlab.homology.modes import Comparison
from covarlab.kernels.pairwise import best_path
from covarlab.models.networks import Network, load, unusable
from covarlab.work import kernel

MATCH, OPEN_DOWN, EXTEND_DOWN, OPEN_ACROSS, EXTEND_ACROSS = range(5)
_PROFILE = ["frequency", "pssm"]  # `move_scores` finds these in the first 40 channels
_MOST_AGREEMENT = 10  # keeps the odds of close relatives in range


def move_scores(query: Any, template: Any, member: Mapping[str, Any], xp: Any = np) -> Any:
    """The score of each move into each cell: 5 × (query + 1) × (template + 1). Training passes torch as `xp`."""
    a, a_embedded, a_gaps = _side(query, member, xp)
    b, b_embedded, b_gaps = _side(template, member, xp)
    profile_weight, capped_weight, baseline, opening, end_opening, end_extension = member["constants"]
    profile = (a[:, :20] @ b[:, 20:40].T + a[:, 20:40] @ b[:, :20].T) * 2 / 3
    match = profile_weight * profile + capped_weight * xp.tanh(profile / 2) + a_embedded @ b_embedded.T + baseline
    scores = xp.zeros((5, len(a), len(b)), dtype=match.dtype)
    scores[MATCH] = match + a_gaps[:, :1] + b_gaps[:, 0]
    scores[OPEN_DOWN] = a_gaps[:, 1:2] + b_gaps[:, 2] + opening
    scores[OPEN_ACROSS] = a_gaps[:, 2:3] + b_gaps[:, 1] + opening
    for end in (0, -1):
        scores[OPEN_DOWN, :, end] = scores[OPEN_ACROSS, end] = end_opening
        scores[EXTEND_DOWN, :, end] = scores[EXTEND_ACROSS, end] = end_extension
    return scores


def _side(features: Any, member: Mapping[str, Any], xp: Any) -> tuple[Any, Any, Any]:
    """For the start and then each position of one family: its features, their embedding, and its three gap terms."""
    padded = xp.concatenate([0 * features[:1], features, 0 * features[:1]])
    here, following = padded[:-1], padded[1:]
    hidden = xp.tanh(xp.concatenate([here, following], 1) @ member["gap_in"] + member["gap_bias"])
    return here, here @ member["embed"], hidden @ member["gap_out"]


def posterior(comparison: Comparison, aligner: Network | None = None) -> np.ndarray:
    """The probability that each query position is aligned to each template position; by default, by our aligner."""
    aligner = aligner or load("aligner", comparison.query.member)
    if list(aligner.architecture["inputs"]["positions"])[:2] != _PROFILE:
        raise unusable(aligner.name, f"its inputs do not start with {' and '.join(_PROFILE)}")
    query = aligner.inputs("positions", comparison.query.features)
    template = aligner.inputs("positions", comparison.template.features)
    scores = sum(move_scores(query, template, member) for member in aligner.members) / len(aligner.members)
    weight = float(np.mean([member["contact_weight"] for member in aligner.members]))
    return _with_contacts(np.exp(scores, dtype=float), comparison, weight, aligner.architecture["rounds"])


def _with_contacts(odds: np.ndarray, comparison: Comparison, weight: float, rounds: int) -> np.ndarray:
    """In each round, a match gains as far as the two contact maps agree along it, given the other matches so far."""
    a, b = _unusual(comparison.query.contacts), _unusual(comparison.template.contacts)
    plain = odds[MATCH, 1:, 1:].copy()
    probability = so_far = marginals(odds)[0][MATCH, 1:, 1:]
    for _ in range(rounds):
        matches = (so_far + 1e-9).astype(np.float32)  # products of smaller numbers are very slow
        agreement = a @ matches @ b.T + a.T @ matches @ b
        odds[MATCH, 1:, 1:] = plain * np.exp(weight * agreement.clip(-_MOST_AGREEMENT, _MOST_AGREEMENT))
        probability = marginals(odds)[0][MATCH, 1:, 1:]
        so_far = (so_far + probability) / 2
    return probability


def _unusual(contacts: np.ndarray) -> np.ndarray:
    """How much nearer each pair is than others as far apart in the chain. The root lets unlikely contacts count too."""
    nearness = np.sqrt(contacts)
    separation = scipy.linalg.toeplitz(np.arange(len(contacts)))
    usual = np.bincount(separation.ravel(), nearness.ravel()) / np.arange(len(contacts), 0, -1)
    return np.triu(nearness - usual[separation]).astype(np.float32)


def decode(probability: np.ndarray) -> np.ndarray:
    """The alignment with the most expected correct pairs."""
    return best_path(probability, 0, 0)[0]


def confidence(probability: np.ndarray, member: int | None = None) -> np.ndarray:
    """The chance that aligned residues lie within 5 Å once their structures are superposed."""
    slope, offset = np.mean([own["calibration"] for own in load("aligner", member).members], axis=0)
    return scipy.special.expit(slope * scipy.special.logit(probability.clip(1e-3, 1 - 1e-3)) + offset)


@kernel
def marginals(odds: np.ndarray) -> tuple[np.ndarray, float]:
    """The probability of each move, and ln Z, by the forward–backward algorithm.

    Each row is rescaled, or long, close pairs would overflow. A gap down may be followed by one across, but not the
    reverse, so that an alignment has one path.
    """
    _, rows, columns = odds.shape
    forward = np.zeros((rows + 1, columns + 1, 3))  # shifted by one; match, down, across
    scale = np.zeros(rows + 1)
    forward[1, 1, 0] = 1
    for i in range(rows):
        above, here = forward[i], forward[i + 1]
        largest = 0.0
        for j in range(columns):
            here[j + 1, 0] += odds[MATCH, i, j] * (above[j, 0] + above[j, 1] + above[j, 2])
            here[j + 1, 1] = odds[OPEN_DOWN, i, j] * above[j + 1, 0] + odds[EXTEND_DOWN, i, j] * above[j + 1, 1]
            here[j + 1, 2] = (
                odds[OPEN_ACROSS, i, j] * (here[j, 0] + here[j, 1]) + odds[EXTEND_ACROSS, i, j] * here[j, 2]
            )
            largest = max(largest, here[j + 1, 0] + here[j + 1, 1] + here[j + 1, 2])
        here *= 1 / largest
        scale[i + 1] = largest

    # Going back, each state hands its probability to the moves that led to it, so nothing can overflow.
    moves = np.zeros_like(odds)
    share = np.zeros((2, columns + 1, 3))  # each state's probability, in this row and the one above by turns
    total = forward[rows, columns].sum()
    share[(rows - 1) % 2, columns] = forward[rows, columns] / total
    for i in range(rows - 1, -1, -1):
        above, here = forward[i], forward[i + 1]
        own, up = share[i % 2], share[(i + 1) % 2]
        up[:] = 0
        for j in range(columns - 1, -1, -1):
            part = own[j + 1, 2] / (here[j + 1, 2] + 1e-300)
            opened = part * odds[OPEN_ACROSS, i, j]
            extended = part * odds[EXTEND_ACROSS, i, j] * here[j, 2]
            moves[OPEN_ACROSS, i, j] = opened * (here[j, 0] + here[j, 1])
            moves[EXTEND_ACROSS, i, j] = extended
            own[j, 0] += opened * here[j, 0]
            own[j, 1] += opened * here[j, 1]
            own[j, 2] += extended
            part = own[j + 1, 1] / (here[j + 1, 1] * scale[i + 1] + 1e-300)
            moves[OPEN_DOWN, i, j] = part * odds[OPEN_DOWN, i, j] * above[j + 1, 0]
            moves[EXTEND_DOWN, i, j] = part * odds[EXTEND_DOWN, i, j] * above[j + 1, 1]
            up[j + 1, 0] += moves[OPEN_DOWN, i, j]
            up[j + 1, 1] += moves[EXTEND_DOWN, i, j]
            moves[MATCH, i, j] = own[j + 1, 0]
            part = own[j + 1, 0] / (above[j, 0] + above[j, 1] + above[j, 2] + 1e-300)
            for state in range(3):
                up[j, state] += part * above[j, state]
    return moves, np.log(scale[1:]).sum() + np.log(total)
