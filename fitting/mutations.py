"""Fit `stability` and `function` to the mutational scans, by cluster. Run `fitting.local_structure` first."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np
import scipy
import torch

from benchmarks.families import index
from benchmarks.folds import GROUPS
from benchmarks.running import in_parallel
from benchmarks.scans import DEPTHS, Scan, scan
from covarlab.models import tolerance
from covarlab.models.networks import Network, channels_of
from fitting.training import arrays, save, train

Example = tuple[dict[str, torch.Tensor], torch.Tensor]
_WIDTH, _MESSAGE, _MIXING = 64, 8, 32
_STEPS = 1500
_NOISE = 0.2
_DROPOUT = 0.15
_RIDGE = 0.5
_DRAWN_DEPTHS = (None, None, None, 300, 30)  # so that shallow families are known too
_WITH_STRUCTURE = 0.55


def ranks(measured: np.ndarray) -> np.ndarray:
    """From −1 to 1, and NaN where nothing was measured."""
    known = ~np.isnan(measured)
    found = np.full(measured.shape, np.nan)
    found[known] = 2 * scipy.stats.rankdata(measured[known]) / known.sum() - 1
    return found


def fit_stability(scans: Mapping[tuple[str, int | None], Scan], network: Network, seed: int) -> dict[str, np.ndarray]:
    """One step is one scan, at some depth, with or without its structure."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    versions: defaultdict[str, dict[tuple[int | None, bool], Example]] = defaultdict(dict)
    for (name, depth), own in scans.items():
        for evidence in (own.evidence, own.evidence.without_structure()):
            inputs = {
                key: torch.from_numpy(value) for key, value in tolerance.network_inputs(evidence, network).items()
            }
            versions[name][depth, evidence.structure is not None] = inputs, torch.tensor(ranks(own.measured)).float()
    weights = _first_weights(
        inputs["positions"].shape[-1], inputs["substitutions"].shape[-1], len(inputs["neighbours"])
    )

    def drop(values: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.dropout(values, _DROPOUT)

    def loss(own: dict[tuple[int | None, bool], Example]) -> torch.Tensor:
        inputs, wanted = own[_DRAWN_DEPTHS[rng.integers(len(_DRAWN_DEPTHS))], rng.random() < _WITH_STRUCTURE]
        noisy = inputs | {"positions": inputs["positions"] + _NOISE * torch.randn_like(inputs["positions"])}
        errors = (tolerance.forward(noisy, weights, drop) - wanted)[~wanted.isnan()]
        return errors.var() + 0.1 * errors.mean() ** 2  # the order within a scan is what matters

    train([value.requires_grad_() for value in weights.values()], loss, list(versions.values()), _STEPS, 4e-3, 1.0)
    return arrays(weights)


def _first_weights(positions: int, substitutions: int, neighbours: int) -> dict[str, torch.Tensor]:
    layers = {
        "position": (positions, _WIDTH),
        "message": (_WIDTH, _MESSAGE),
        "own": (_WIDTH, _WIDTH),
        "context": (_WIDTH, _WIDTH),
        "mixing": (_WIDTH, _MIXING),
        "last": (_MIXING, 1),
    }
    weights = {f"{name}.weight": torch.randn(shape) / shape[0] ** 0.5 for name, shape in layers.items()}
    weights |= {f"{name}.bias": torch.zeros(shape[1]) for name, shape in layers.items()}
    return weights | {
        "substitution.weight": torch.randn(substitutions, _WIDTH) / substitutions**0.5,
        "heard.weight": 0.005 * torch.randn(neighbours * _MESSAGE, _WIDTH),
        "direct.weight": 0.005 * torch.randn(substitutions, 1),
    }


def energies(predicted: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """A rising curve from a predicted rank to the mean measured ΔΔG, as points. Its ends run on straight."""
    eighths = np.array_split(np.argsort(predicted), 8)
    x, y = (np.array([values[own].mean() for own in eighths]) for values in (predicted, measured))
    slopes = np.diff(y) / np.diff(x)
    return np.array([np.r_[x[0] - 3, x, x[-1] + 3], np.r_[y[0] - 3 * slopes[0], y, y[-1] + 3 * slopes[-1]]])


def fit_member(scans: Mapping[tuple[str, int | None], Scan], network: Network, group: int) -> dict[str, np.ndarray]:
    seen = {key: own for key, own in scans.items() if own.group != group}
    member = fit_stability({key: own for key, own in seen.items() if own.measures == "stability"}, network, group)
    points, squares, products = [], [], []
    for own in (own for (_, depth), own in seen.items() if depth is None):
        known = ~np.isnan(own.measured)
        predicted = tolerance.forward(tolerance.network_inputs(own.evidence, network), member)
        if own.measures == "stability":
            points.append([predicted[known], own.measured[known]])
        else:  # ridge regression, in which each scan counts alike
            scores = network.inputs("function", tolerance.function_features(own.evidence, predicted))[known]
            scores -= scores.mean(0)
            squares.append(scores.T @ scores / len(scores))
            products.append(scores.T @ ranks(own.measured)[known] / len(scores))
    function = np.linalg.solve(np.mean(squares, axis=0) + _RIDGE * np.eye(len(squares[0])), np.mean(products, axis=0))
    return member | {"energies": energies(*np.hstack(points)), "function": function}


def main() -> None:
    jobs = [(name, depth) for depth in DEPTHS for name in index("scans").index]
    scans = dict(zip(jobs, in_parallel(scan, jobs, "scans"), strict=True))
    first = scans[jobs[0]]
    features = {
        "positions": first.evidence.positions,
        "substitutions": first.evidence.substitutions,
        "structure": first.evidence.structure or {},
        "function": tolerance.function_features(first.evidence, np.nan_to_num(first.measured)),
    }
    architecture = {"inputs": {name: channels_of(own) for name, own in features.items()}}
    members = in_parallel(partial(fit_member, scans, Network("mutations", architecture, [])), range(GROUPS), "members")
    save("mutations", architecture, members)


if __name__ == "__main__":
    main()
