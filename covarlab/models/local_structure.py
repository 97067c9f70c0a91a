"""What a family's profile says about each position's surroundings: secondary structure, burial and shape."""

import numpy as np
import scipy

from covarlab.models.networks import members, residual_network
from covarlab.msa.profile import henikoff_weights, profile
from covarlab.work import Workers

STATES = "HEC"
HEADS = {"secondary": 3, "neighbours": 5, "covered": 4, "torsion": 8, "partner": 7}  # classes of each prediction
DILATIONS = (1, 2, 4, 1, 8, 2)
OBSERVED = 46  # the leading columns of `describe`; the query's own residues follow


def describe(codes: np.ndarray) -> np.ndarray:
    """What the columns hold: columns × 66. Frequencies, scores, gaps, entropy, depth, and the first row."""
    weights = henikoff_weights(codes)
    frequency, scores = profile(codes, weights)
    gaps = codes == 20
    inside = gaps & np.maximum.accumulate(~gaps, 1) & np.maximum.accumulate(~gaps[:, ::-1], 1)[:, ::-1]
    opened, closed = inside & ~np.roll(gaps, 1, 1), inside & ~np.roll(gaps, -1, 1)
    shares = [np.sqrt(weights @ part) * 2 for part in (gaps, inside, opened, closed)]
    entropy = scipy.special.entr(frequency).sum(1)
    others = np.array([*shares, entropy - 1.5, np.full(len(entropy), entropy.mean() - 1.5)]).T
    return np.hstack([3 * frequency, scores / 4, others, np.eye(21)[codes[0], :20]]).astype(np.float32)


def predict(described: np.ndarray, member: int | None = None) -> np.ndarray:
    """The probability of each class of each of `HEADS`, side by side: columns × 27."""
    with Workers("local structure") as workers:
        logits = [residual_network(described, own, DILATIONS, workers) for own in members("local_structure", member)]
    heads = np.split(np.array(logits), np.cumsum(list(HEADS.values()))[:-1], axis=2)
    return np.hstack([scipy.special.softmax(head, 2).mean(0) for head in heads])


def features(codes: np.ndarray, member: int | None = None) -> np.ndarray:
    """What the columns hold, and then their predicted local structure: columns × 73."""
    described = describe(codes)
    return np.hstack([described[:, :OBSERVED], predict(described, member)])
