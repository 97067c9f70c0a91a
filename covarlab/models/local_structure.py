"""What a family's profile says about each position's surroundings: secondary structure, burial and shape."""

import numpy as np
import scipy

from covarlab.models.networks import Features, Network, residual_network
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.profile import henikoff_weights, profile


def describe(codes: np.ndarray) -> Features:
    """What the columns hold, each on a scale of about 1: columns × channels."""
    weights = henikoff_weights(codes)
    frequency, scores = profile(codes, weights)
    entropy = scipy.special.entr(frequency).sum(1, keepdims=True)

    gaps = codes == PROTEIN.gap
    after_first_residue = np.maximum.accumulate(~gaps, 1)
    before_last_residue = np.maximum.accumulate(~gaps[:, ::-1], 1)[:, ::-1]
    inside = gaps & after_first_residue & before_last_residue
    opened = inside & ~np.roll(gaps, 1, 1)
    closed = inside & ~np.roll(gaps, -1, 1)
    return {
        "frequency": 3 * frequency,
        "pssm": scores / 4,
        "gaps": np.transpose([np.sqrt(weights @ kind) * 2 for kind in (gaps, inside, opened, closed)]),
        "entropy": entropy - 1.5,
        "mean_entropy": np.full_like(entropy, entropy.mean() - 1.5),
        "first_row": np.eye(PROTEIN.gap + 1)[codes[0], : PROTEIN.gap],
    }


def predict(described: Features, network: Network) -> Features:
    """For each of the network's heads, the probability of each class: columns × classes."""
    values = network.inputs("positions", described)
    dilations, heads = network.architecture["dilations"], network.architecture["heads"]
    logits = np.array([residual_network(values, member, dilations) for member in network.members])
    by_head = np.split(logits, np.cumsum(list(heads.values()))[:-1], axis=2)
    return {head: scipy.special.softmax(own, 2).mean(0) for head, own in zip(heads, by_head, strict=True)}


def features(codes: np.ndarray, network: Network) -> Features:
    """What the later networks see of each column: the family's profile, and its predicted local structure."""
    described = describe(codes)
    predicted = predict(described, network)
    del described["first_row"]
    return described | predicted
