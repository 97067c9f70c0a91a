"""What the contact networks are told of each pair of columns, each feature on a scale of about 1."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import scipy

from covarlab.kernels.frequencies import product_norms, whitened
from covarlab.methods.corrections import apc, zpx
from covarlab.models.networks import Features
from covarlab.msa.profile import SCALES, substitution_scores
from covarlab.msa.sample import Sample
from covarlab.work import Workers

MOST_ROWS = 2000  # that the traits' couplings are found from; in deeper families, mfdca says enough
TRAITS = 10
_FAR_APART = 80  # the networks were fitted on single chains, so two chains are shown as distant parts of one


def describe_pairs(sample: Sample, own: np.ndarray, raws: Mapping[str, np.ndarray], workers: Workers) -> Features:
    """Of one or two chains' columns, given the methods' raw maps of them. Each feature is columns × columns × channels."""
    size = len(own)
    chain = np.zeros(size, int) if sample.chain is None else sample.chain[own]
    places = sample.places[own].astype(np.float32)
    separation = np.abs(np.subtract.outer(places, places))
    separation[np.not_equal.outer(chain, chain)] = _FAR_APART
    traits = workers.call(_whitened_traits, sample.codes[:, own], sample.usual_weights)
    by_column = traits.reshape(len(traits), -1)
    maps = {
        "log_separation": np.log1p(separation) / 2 - 1.5,
        "same": separation == 0,
        "nearness": 4 / (1 + separation),
        "both_present": sample.both_present[np.ix_(own, own)] - 1,
        "length": np.log(size / 150),
        "depth": np.log(sample.usual_weights.sum() / size) / 2,
        "rows": np.log(sample.usual_weights.sum() / 50) / 2,
    }
    norms = product_norms(by_column, by_column, TRAITS * np.arange(size), workers)
    for name, raw in {**raws, "traits": norms}.items():
        if name == "esm2":
            maps[name] = language_channel(raw)
            continue
        raw = np.where(maps["same"], np.nan, raw).astype(np.float32)
        corrected = apc(raw, chain)
        maps[name] = _standard(raw)
        maps[f"{name}_apc"] = _standard(corrected)
        maps[f"{name}_zpx"] = np.arcsinh(zpx(corrected)) / 2 if size > 2 else 0
    # Unlike a norm, a trait's own coupling has a sign, and so shows compensation.
    signed = workers.map(lambda trait: _standard(trait.T @ trait), np.moveaxis(traits, 2, 0).copy())
    maps |= {f"trait_{k}": values for k, values in enumerate(signed)}
    return {name: _as_channel(values, size) for name, values in maps.items()}


def language_channel(contacts: np.ndarray) -> np.ndarray:
    """A language model's map, on the scale of the other channels."""
    return scipy.special.logit(contacts.clip(1e-4, 1 - 1e-4)) / 3 + 1.5


def _as_channel(values: np.ndarray | float, size: int) -> np.ndarray:
    """A map or a constant as a feature, with 0 for what is unknown."""
    return np.broadcast_to(np.nan_to_num(np.asarray(values, np.float32))[..., None], (size, size, 1))


def _standard(scores: np.ndarray) -> np.ndarray:
    """z-scores, with the long tail drawn in, and 0 on the diagonal."""
    scores = np.nan_to_num(scores)
    np.fill_diagonal(scores, 0)
    pairs = max(scores.size - len(scores), 1)
    scores -= scores.sum(dtype=float) / pairs
    np.fill_diagonal(scores, 0)
    scores /= np.sqrt(np.vdot(scores, scores) / pairs) or 1
    return np.arcsinh(scores, out=scores)


@cache
def _traits() -> np.ndarray:
    """Traits × symbols: four measured properties, then the main axes of BLOSUM62. A gap has none."""
    centring = np.eye(len(SCALES)) - 1 / len(SCALES)
    values, vectors = np.linalg.eigh(centring @ substitution_scores() @ centring)
    most = TRAITS - SCALES.shape[1]
    axes = vectors[:, -most:] * np.sqrt(values[-most:] / values[-most:].sum() * len(SCALES))
    return np.pad(np.c_[0.3 * SCALES, 0.8 * axes].T, [(0, 0), (0, 1)]).astype(np.float32)


def _whitened_traits(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows × columns × traits, such that the product of two columns' traits is their direct coupling."""
    if len(codes) > MOST_ROWS:
        kept = np.argsort(-weights, kind="stable")[:MOST_ROWS]
        codes, weights = codes[kept], weights[kept]
    share = (weights / weights.sum()).astype(np.float32)
    present = codes < len(SCALES)
    table = _traits().T[codes]
    mean = np.tensordot(share, table, 1) / (share @ present).clip(1e-9)[:, None]
    table -= mean
    table *= np.where(present, np.sqrt(share)[:, None], 0)[..., None]
    return whitened(table.reshape(len(codes), -1), ridge=1).reshape(table.shape)
