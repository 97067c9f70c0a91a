"""Contact prediction by a small convolutional network over other methods' maps and the columns' profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from covarlab.errors import InputError
from covarlab.methods.base import Combined, Fit, Method
from covarlab.methods.corrections import apc, zpx
from covarlab.models import interface, local_structure
from covarlab.models.networks import Features, Network, load, residual_network
from covarlab.msa.profile import PROPERTIES
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers

_COMPENSATING = ("hydropathy", "charge", "volume")
_BETWEEN_CHAINS = "gremlin"  # a further input, for a complex
# The network was fitted on single chains, so pairs between two are shown to it as far apart in a long one.
_FAR_APART, _LONGEST = 80, 260

Block = tuple[np.ndarray, ...]  # what indexes the pairs between two chains


@dataclass(frozen=True, kw_only=True)
class Consensus(Combined):
    """Predict which residues of a protein touch, with a network that was fitted to known structures.

    It reads the maps of `mi` and `mfdca` and the columns' profiles, so it knows more than covariation, and helps most
    in shallow alignments. The score is the probability that two Cβ atoms lie within 8 Å. In a complex it also reads
    `gremlin`, for the pairs between chains. Their probabilities assume that the chains touch: `interface` tests that.

    Args:
        inputs: The labels of the methods that it reads. It was fitted on these, at their usual settings.
        member: For cross-validation, the one of its five networks to use, from 0. None averages them all.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("rhomboid"), methods=cl.Consensus())
        >>> bool(cl.precision(cl.top_pairs(result, n=20)) > 0.7)  # the share that touch in the structure
        True
    """

    name = "consensus"
    colour = "#EE3377"
    parameter_files: ClassVar[tuple[str, ...]] = ("consensus", "local_structure", interface.WEIGHTS)
    predicts_contacts = True
    cheaper = "mfdca"

    inputs: Sequence[str] = ("mi", "mfdca")
    member: int | None = None

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        return Cost(1e-5 * columns**2 + 1e-7 * rows * columns, 1000 * columns**2 + 60 * rows * columns)

    def for_complex(self) -> Self:
        return self if _BETWEEN_CHAINS in self.inputs else replace(self, inputs=(*self.inputs, _BETWEEN_CHAINS))

    def check_inputs(self, inputs: Sequence[Method]) -> None:
        fitted_on = type(self).inputs
        inputs = inputs[:-1] if self.inputs[-1] == _BETWEEN_CHAINS else inputs
        if len(inputs) != len(fitted_on):
            raise InputError(f"{self.name} was fitted on {', '.join(fitted_on)}. Leave inputs= as it is.")
        for name, method in zip(fitted_on, inputs, strict=True):
            usual = type(method)().under("default")
            same = all(getattr(method, k, None) == getattr(usual, k, None) for k in ("identity", "pseudocount"))
            if method.name != name or not same:
                raise InputError(f"{self.name} was fitted on the usual {name}. Give your variant a label of its own.")

    def combine(self, sample: Sample, fits: Sequence[Fit]) -> Fit:
        names = (*type(self).inputs, _BETWEEN_CHAINS)
        logits, interfaces = self.describe_interfaces(sample, {k: fit.raw for k, fit in zip(names, fits, strict=False)})
        for between, described in interfaces:
            logits[between] = logits.T[between] = interface.log_odds(described)
        np.fill_diagonal(logits, np.nan)
        return Fit(logits, scipy.special.expit(logits), probability=scipy.special.expit(logits))

    def describe_interfaces(
        self, sample: Sample, raws: Mapping[str, np.ndarray]
    ) -> tuple[np.ndarray, list[tuple[Block, interface.Described]]]:
        """The log-odds of contacts within chains; and for each two chains, what the interface model reads of them."""
        network, local_network = (load(name, self.member) for name in self.parameter_files[:2])

        def pairs_of(own: np.ndarray) -> np.ndarray:
            own_raws = {name: raws[name][np.ix_(own, own)] for name in type(self).inputs}
            return network.inputs("pairs", describe_pairs(sample, own, own_raws))

        logits = np.full((sample.shape[1],) * 2, np.nan)
        chains = sample.chains
        interfaces = []
        with Workers(self.name) as workers, threadpool_limits(1, "blas"):
            features = [local_structure.features(sample.codes[:, own], local_network) for own in chains]
            positions = [network.inputs("positions", own) for own in features]
            for own, along in zip(chains, positions, strict=True):
                one_way = _mean_logits(network, pairs_of(own), along, along, workers)
                logits[np.ix_(own, own)] = (one_way + one_way.T) / 2
            if _BETWEEN_CHAINS not in raws or len(chains) == 1:
                return logits, []

            contacts = scipy.special.expit(logits)
            np.fill_diagonal(contacts, 1)
            sides = [
                interface.Side(known, contacts[np.ix_(own, own)]) for known, own in zip(features, chains, strict=True)
            ]
            depth = sample.usual_weights.sum()
            couplings = apc(raws[_BETWEEN_CHAINS], sample.chain)
            for a, b in combinations(range(len(chains)), 2):
                pairs, size = pairs_of(np.r_[chains[a], chains[b]]), len(chains[a])
                there = _mean_logits(network, pairs[:size, size:], positions[a], positions[b], workers)
                back = _mean_logits(network, pairs[size:, :size], positions[b], positions[a], workers)
                between = np.ix_(chains[a], chains[b])
                maps = (there + back.T) / 2, couplings[between], sample.both_present[between]
                interfaces.append((between, interface.describe(sides[a], sides[b], *maps, depth)))
        return logits, interfaces


@dataclass(frozen=True, kw_only=True)
class ConsensusESM2(Consensus):
    """Predict which residues touch as `Consensus` does, with the ESM-2 language model's map as one more input.

    It needs the `esm` extra: `pip install ".[esm]"`. Pairs between chains get NaN.

    Args:
        inputs: The labels of the methods that it reads. It was fitted on these, at their usual settings.
        member: For cross-validation, the one of its five networks to use, from 0. None averages them all.
    """

    name = "consensus_esm2"
    colour = "#AA3355"
    parameter_files = ("consensus_esm2", "local_structure")

    inputs: Sequence[str] = ("mi", "mfdca", "esm2")

    def for_complex(self) -> Self:
        return self


def describe_pairs(sample: Sample, own: np.ndarray, raws: Mapping[str, np.ndarray]) -> Features:
    """What is known of each pair of one or two chains' columns, given the methods' raw maps: each columns × columns × 1."""
    weights = sample.usual_weights
    size = len(own)
    separation = np.abs(np.subtract.outer(sample.places[own], sample.places[own]))
    chain = np.zeros(size, int) if sample.chain is None else sample.chain[own]
    separation[np.not_equal.outer(chain, chain)] = _FAR_APART
    maps = {
        "log_separation": np.log1p(separation) / 2 - 1.5,
        **{f"separation_{k}": separation == k for k in (0, 1, 2)},
        "nearness": 4 / (1 + separation),
        "both_present": sample.both_present[np.ix_(own, own)] - 1,
        "length": np.log((size if chain[0] == chain[-1] else min(size, _LONGEST)) / 150),
        "depth": np.log(weights.sum() / size) / 2,
        **{name: _signed_coupling(sample.codes[:, own], weights, PROPERTIES[name]) for name in _COMPENSATING},
    }
    for method, raw in raws.items():
        if method == "esm2":
            maps[method] = language_channel(raw)
        else:
            corrected = apc(raw, chain)
            maps[method] = _standard(raw)
            maps[f"{method}_apc"] = _standard(corrected)
            maps[f"{method}_zpx"] = np.arcsinh(zpx(corrected)) / 2 if size > 2 else 0
    channels = {name: np.asarray(np.nan_to_num(values), np.float32)[..., None] for name, values in maps.items()}
    return {name: np.broadcast_to(channel, (size, size, 1)) for name, channel in channels.items()}


def language_channel(contacts: np.ndarray) -> np.ndarray:
    """A language model's map, on the scale of the other channels."""
    return scipy.special.logit(contacts.clip(1e-4, 1 - 1e-4)) / 3 + 1.5


def network_input(pairs: Any, rows: Any, columns: Any, embed: Any, xp: Any = np) -> Any:
    """Each pair's features, beside its two positions' and their product. Training passes torch as `xp`."""
    a, b = (rows @ embed)[:, None], (columns @ embed)[None]
    both = a * b
    return xp.concatenate([pairs, xp.broadcast_to(a, both.shape), xp.broadcast_to(b, both.shape), both], 2)


def _mean_logits(
    network: Network, pairs: np.ndarray, rows: np.ndarray, columns: np.ndarray, workers: Workers
) -> np.ndarray:
    """The log-odds of each contact, averaged over the members."""
    mean = np.zeros(pairs.shape[:2], np.float32)
    for member in network.members:
        values = network_input(pairs, rows, columns, member["embed"])
        logits = residual_network(values, member, network.architecture["dilations"], workers)[..., 0]
        mean += logits / len(network.members)
    return mean


def _standard(scores: np.ndarray) -> np.ndarray:
    """z-scores, with the long tail drawn in."""
    known = scores[~np.isnan(scores)]
    return np.arcsinh((scores - known.mean()) / (known.std() or 1)) if len(known) else scores


def _signed_coupling(codes: np.ndarray, weights: np.ndarray, scale: Sequence[int]) -> np.ndarray:
    """The partial correlations of one of the residues' properties. Unlike a norm, they show compensation."""
    share = weights / weights.sum()
    by_code = np.r_[(np.array(scale) - np.mean(scale)) / np.std(scale), np.nan]  # a gap has no value
    table = by_code[codes]
    mean = share @ np.nan_to_num(table) / (share @ ~np.isnan(table)).clip(1e-9)
    centred = np.nan_to_num(table - mean) * np.sqrt(share)[:, None]
    ridge = 0.15 + 0.5 * np.sqrt(len(mean) / weights.sum())
    inverse = np.linalg.inv(centred.T @ centred + ridge * np.eye(len(mean)))
    partial = -inverse / np.sqrt(np.outer(np.diag(inverse), np.diag(inverse)))
    np.fill_diagonal(partial, np.nan)
    return _standard(partial)
