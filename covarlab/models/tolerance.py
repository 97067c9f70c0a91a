"""Which substitutions a protein tolerates: the evidence for each, and the two small models fitted to scans.

`stability` is a network that sees each position, then its neighbours along the chain and in space, then each
substitution. There are too few scans of function for that, so `function` is a weighted sum of a few scores.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from covarlab.models import local_structure
from covarlab.models.networks import Features, Network
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import identity_to
from covarlab.msa.profile import BACKGROUND, SCALES, smoothed_frequencies, substitution_scores

_CLOSENESS = (0, 5, 12)  # rows weigh exp(this × their identity to the reference)
_ALONG = (-4, -3, -2, -1, 1, 2, 3, 4)


@dataclass(frozen=True)
class Evidence:
    """What is known of one chain's L positions.

    Attributes:
        own: The reference's codes.
        places: Each position's number along the chain.
        positions: Features from the alignment: L × channels.
        substitutions: The same for each residue in its place: L × 20 × channels.
        structure: Features from a structure, NaN where it lacks a residue; or none.
        near: How near each two side chains are, from 0 to 1: L × L.
    """

    own: np.ndarray
    places: np.ndarray
    positions: Features
    substitutions: Features
    structure: Features | None = None
    near: np.ndarray | None = None

    def without_structure(self) -> "Evidence":
        return replace(self, structure=None, near=None)


def from_alignment(
    codes: np.ndarray, weights: np.ndarray, places: np.ndarray, potts: np.ndarray, local: Network
) -> Evidence:
    """From one chain's rows, the reference first, and the Potts model's change for each substitution: L × 20."""
    own = codes[0]
    gap = PROTEIN.gap
    is_own = np.eye(gap + 1)[own, :gap]
    identity = identity_to(codes, 0, gap)
    profiles = []
    for closeness in _CLOSENESS:
        tilted = weights * np.exp(closeness * np.minimum(identity, 0.8))
        profiles.append(smoothed_frequencies(codes, tilted * tilted.sum() / np.sum(tilted**2 / weights), PROTEIN))
    odds = np.log(np.stack(profiles, axis=2) / BACKGROUND[:, None])
    own_odds = np.einsum("ia,iat->it", is_own, odds)
    nearest = _nearest_row(codes, identity)
    potts = np.nan_to_num(potts)
    standard = (potts - potts.mean()) / (potts.std() or 1)

    described = local_structure.features(codes, local)
    positions = {name: described[name] for name in ("gaps", "mean_entropy", *local.architecture["heads"])}
    entropy = np.transpose([scipy.special.entr(profile).sum(1) for profile in profiles])
    ends = np.minimum([places - places[0], places[-1] - places], 6).T
    positions |= {
        "own": is_own,
        "own_kind": is_own @ SCALES,
        "own_odds": own_odds / 2,
        "profile": odds[:, :, 1] / 2,
        "profile_kind": profiles[1] @ SCALES,
        "entropy": entropy - 2,
        "relative_entropy": entropy[:, 1:2] - entropy[:, 1].mean(),
        "depth": np.full((len(own), 1), np.log(weights.sum()) / 3 - 2),
        "mean_potts": standard.mean(1, keepdims=True),
        "mean_nearest": 3 * nearest.mean(1, keepdims=True) - 1,
        "from_ends": 1 - ends / 6,
    }
    difference = SCALES - (is_own @ SCALES)[:, None]
    substitutions = {
        "odds": odds / 2,
        "change_in_odds": (odds - own_odds[:, None]) / 3 + 1,
        "potts": np.stack([standard, standard - standard.mean(1, keepdims=True)], axis=2),
        "nearest": np.stack([3 * nearest - 1, nearest == 0], axis=2),
        "blosum": (is_own @ substitution_scores())[..., None] / 2,
        "residue": np.broadcast_to(np.eye(gap), (len(own), gap, gap)),
        "kind": np.broadcast_to(SCALES, difference.shape),
        "change_in_kind": np.concatenate([difference.clip(0), (-difference).clip(0)], axis=2),
    }
    return Evidence(own, places, positions, substitutions)


def _nearest_row(codes: np.ndarray, identity: np.ndarray) -> np.ndarray:
    """For each residue at each position, the greatest identity to the reference of a row that has it (GEMME's idea)."""
    nearest = np.zeros((codes.shape[1], PROTEIN.gap + 1))
    for column, symbols in enumerate(codes.T):
        np.maximum.at(nearest[column], symbols, identity)
    return nearest[:, : PROTEIN.gap]


def network_inputs(evidence: Evidence, network: Network) -> dict[str, np.ndarray]:
    """The arrays that `forward` takes."""
    size = len(evidence.own)
    width = sum(network.architecture["inputs"]["structure"].values())
    structure = (
        network.inputs("structure", evidence.structure) if evidence.structure else np.full((size, width), np.nan)
    )
    is_known = ~np.isnan(structure).any(1, keepdims=True)
    near = np.zeros((size, size)) if evidence.near is None else evidence.near
    along = np.subtract.outer(evidence.places, evidence.places) == np.reshape(_ALONG, (-1, 1, 1))
    arrays = {
        "positions": np.hstack([network.inputs("positions", evidence.positions), np.nan_to_num(structure), is_known]),
        "neighbours": np.concatenate([along, near[None] / 3]),
        "substitutions": network.inputs("substitutions", evidence.substitutions),
    }
    return {name: values.astype(np.float32) for name, values in arrays.items()}


def forward(inputs: Mapping[str, Any], weights: Mapping[str, Any], drop: Callable[[Any], Any] = lambda x: x) -> Any:
    """Each substitution's expected rank in a scan of stability, about −1 to 1: L × 20. Fitting passes torch's arrays."""

    def layer(values: Any, name: str) -> Any:
        return values @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    hidden = drop(layer(inputs["positions"], "position").clip(0))
    heard = (inputs["neighbours"] @ layer(hidden, "message")).swapaxes(0, 1).reshape(len(hidden), -1)
    hidden = hidden + drop((layer(hidden, "own") + heard @ weights["heard.weight"]).clip(0))
    each = (layer(hidden, "context")[:, None] + inputs["substitutions"] @ weights["substitution.weight"]).clip(0)
    each = layer(drop(each), "mixing").clip(0)
    return layer(each, "last")[..., 0] + (inputs["substitutions"] @ weights["direct.weight"])[..., 0]


def function_features(evidence: Evidence, stability: np.ndarray) -> Features:
    """The scores that `function` adds up, each standardised over the chain: L × 20 × 1."""
    each, positions = evidence.substitutions, evidence.positions
    burial = evidence.structure["neighbours"][:, -1:] if evidence.structure else np.full((len(stability), 1), np.nan)
    scores = {
        "stability": stability,
        "mean_stability": stability.mean(1, keepdims=True),
        "potts": each["potts"][..., 0],
        "mean_potts": positions["mean_potts"],
        "change_in_odds": each["change_in_odds"][..., 1],
        "odds_among_close_rows": each["odds"][..., 2],
        "nearest": each["nearest"][..., 0],
        "mean_nearest": positions["mean_nearest"],
        "entropy_among_close_rows": positions["entropy"][:, 2:],
        "blosum": each["blosum"][..., 0],
        "proline": each["residue"][..., PROTEIN.residues.index("P")],
        "burial": burial,
    }
    return {name: _standardised(np.broadcast_to(own, stability.shape))[..., None] for name, own in scores.items()}


def _standardised(values: np.ndarray) -> np.ndarray:
    """What is not known counts as average."""
    known = values[~np.isnan(values)]
    return np.nan_to_num((values - known.mean()) / max(known.std(), 1e-6)) if len(known) else np.zeros(values.shape)


def predict(evidence: Evidence, network: Network) -> dict[str, np.ndarray]:
    """The effect of each residue in each position's place: L × 20, and 0 for the reference's own.

    "stability" is roughly in kcal/mol. "function" runs from −1, among the worst in this protein, to 0.
    """
    inputs = network_inputs(evidence, network)
    stability, function = [], []
    for member in network.members:
        ranks = forward(inputs, member)
        stability.append(np.interp(ranks, *member["energies"]))
        function.append(network.inputs("function", function_features(evidence, ranks)) @ member["function"])
    effects = {
        "function": scipy.special.expit(3 * np.mean(function, axis=0)) - 1,
        "stability": np.mean(stability, axis=0),
    }
    return {name: np.where(evidence.positions["own"] > 0, 0, own) for name, own in effects.items()}
