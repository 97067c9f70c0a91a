"""Contact prediction by a small convolutional network over other methods' maps and the columns' profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from covarlab.errors import InputError
from covarlab.methods.base import Combined, Fit, Method
from covarlab.methods.corrections import apc, zpx
from covarlab.models import local_structure
from covarlab.models.networks import members, residual_network
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers

DILATIONS = (1, 2, 4, 8, 1, 2, 4, 1)

# In the alphabet's order: hydropathy × 10 (Kyte and Doolittle 1982), charge, and volume in Å³ (Zamyatnin 1972).
_PROPERTIES = np.array(
    [
        [18, 25, -35, -35, 28, -4, -32, 45, -39, 38, 19, -35, -16, -35, -45, -8, -7, 42, -9, -13],
        [0, 0, -1, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0],
        [89, 109, 111, 138, 190, 60, 153, 167, 169, 167, 163, 114, 113, 144, 173, 89, 116, 140, 228, 194],
    ]
)


@dataclass(frozen=True, kw_only=True)
class Consensus(Combined):
    """`score` is the probability that the Cβ atoms lie within 8 Å. Pairs between chains get none: NaN."""

    name = "consensus"
    colour = "#EE3377"
    parameter_files = ("consensus", "local_structure")
    predicts_contacts = True
    cheaper = "mfdca"

    inputs: Sequence[str] = ("mi", "mfdca")
    member: int | None = None  # for cross-validation

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        return Cost(1e-5 * columns**2 + 1e-7 * rows * columns, 1000 * columns**2 + 60 * rows * columns)

    def check_inputs(self, inputs: Sequence[Method]) -> None:
        if len(inputs) != len(type(self)().inputs):
            raise InputError(f"{self.name} was fitted on {', '.join(type(self)().inputs)}. Leave inputs= as it is.")
        for name, method in zip(type(self)().inputs, inputs, strict=True):
            usual = type(method)().under("default")
            same = all(getattr(method, k, None) == getattr(usual, k, None) for k in ("identity", "pseudocount"))
            if method.name != name or not same:
                raise InputError(f"{self.name} was fitted on the usual {name}. Give your variant a label of its own.")

    def combine(self, sample: Sample, fits: Sequence[Fit]) -> Fit:
        logits, ensemble = np.full((sample.shape[1],) * 2, np.nan), members(self.name, self.member)
        with Workers(self.name) as workers, threadpool_limits(1, "blas"):
            for own in sample.chains:
                block = np.ix_(own, own)
                pairs, positions = describe(sample, own, [fit.raw[block] for fit in fits], self.member)
                total = 0.0
                for member in ensemble:
                    values = network_input(pairs, positions, positions, member["embed"])
                    total += residual_network(values, member, DILATIONS, workers)[..., 0] / len(ensemble)
                logits[block] = (total + np.transpose(total)) / 2
        np.fill_diagonal(logits, np.nan)
        return Fit(logits, scipy.special.expit(logits), probability=scipy.special.expit(logits))


@dataclass(frozen=True, kw_only=True)
class ConsensusESM2(Consensus):
    """The same, with ESM-2's map as one more input."""

    name = "consensus_esm2"
    colour = "#AA3355"
    parameter_files = ("consensus_esm2", "local_structure")

    inputs: Sequence[str] = ("mi", "mfdca", "esm2")


def describe(
    sample: Sample, own: np.ndarray, raws: Sequence[np.ndarray], member: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Features of one chain's pairs (columns × columns × channels) and of its positions (columns × channels)."""
    codes, weights, size = sample.codes[:, own], sample.usual_weights, len(own)
    separation = np.abs(np.subtract.outer(*[sample.places[own]] * 2))
    channels = [np.log1p(separation) / 2 - 1.5, *(separation == k for k in (0, 1, 2)), 4 / (1 + separation)]
    channels += [sample.both_present[np.ix_(own, own)] - 1, np.log(size / 150), np.log(weights.sum() / size) / 2]
    channels += _signed_couplings(codes, weights)
    for raw in raws[:2]:
        corrected = apc(raw)
        channels += [_standard(raw), _standard(corrected), np.arcsinh(zpx(corrected)) / 2 if size > 2 else 0]
    channels += map(language_channel, raws[2:])
    pairs = np.stack([np.broadcast_to(np.nan_to_num(c), (size, size)).astype(np.float32) for c in channels], axis=2)
    return pairs, local_structure.features(codes, member)


def language_channel(contacts: np.ndarray) -> np.ndarray:
    """A language model's map, on the scale of the other channels."""
    return scipy.special.logit(contacts.clip(1e-4, 1 - 1e-4)) / 3 + 1.5


def network_input(pairs: Any, rows: Any, columns: Any, embed: Any, xp: Any = np) -> Any:
    """Each pair's features, beside its two positions' and their product. Training passes torch as `xp`."""
    a, b = (rows @ embed)[:, None], (columns @ embed)[None]
    both = a * b
    return xp.concatenate([pairs, xp.broadcast_to(a, both.shape), xp.broadcast_to(b, both.shape), both], 2)


def _standard(scores: np.ndarray) -> np.ndarray:
    """z-scores, with the long tail drawn in."""
    known = scores[~np.isnan(scores)]
    return np.arcsinh((scores - known.mean()) / (known.std() or 1)) if len(known) else scores


def _signed_couplings(codes: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Partial correlations of hydropathy, of charge and of volume. Unlike a norm, they show compensation."""
    share, found = weights / weights.sum(), []
    for values in ((own - own.mean()) / own.std() for own in _PROPERTIES):
        table = np.r_[values, np.nan][codes]
        present = ~np.isnan(table)
        mean = share @ np.nan_to_num(table) / (share @ present).clip(1e-9)
        table = np.nan_to_num(table - mean) * np.sqrt(share)[:, None]
        inverse = np.linalg.inv(table.T @ table + (0.15 + 0.5 * np.sqrt(len(mean) / weights.sum())) * np.eye(len(mean)))
        partial = -inverse / np.sqrt(np.outer(*[np.diag(inverse)] * 2))
        np.fill_diagonal(partial, np.nan)
        found.append(_standard(partial))
    return found
