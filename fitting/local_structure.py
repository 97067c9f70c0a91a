"""Fit the predictor of secondary structure, burial and shape, and print its cross-validated accuracy."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import scipy
import torch

from benchmarks.families import index, structure_file
from benchmarks.folds import GROUPS, group_of, held_out
from benchmarks.running import in_parallel
from covarlab.models.local_structure import describe, predict
from covarlab.models.networks import Features, channels_of, load, side_by_side
from covarlab.structure.secondary import from_backbone
from fitting.training import arrays, save, train

Example = tuple[int, list[Features], np.ndarray]  # group, the family at several depths, its true classes
STATES = "HEC"
HEADS = {"secondary": 3, "neighbours": 5, "covered": 4, "torsion": 8, "partner": 7}  # classes of each prediction
DILATIONS = (1, 2, 4, 1, 8, 2)
_UNKNOWN = -100  # torch's loss skips it
_WIDTH = 64
_STEPS = 2600
_BATCH = 4


class ResidualNetwork(torch.nn.Module):
    """What `networks.residual_network` runs."""

    def __init__(self, sizes: tuple[int, int, int], dilations: Sequence[int], dropout: float) -> None:
        super().__init__()
        inputs, width, outputs = sizes
        self.dropout = dropout
        self.first = torch.nn.Conv1d(inputs, width, 1)
        self.last = torch.nn.Conv1d(width, outputs, 1)
        self.blocks = torch.nn.ModuleList(torch.nn.Conv1d(width, width, 3, padding=d, dilation=d) for d in dilations)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        hidden = self.first(values)
        for block in self.blocks:
            hidden = hidden + block(torch.nn.functional.dropout(hidden.relu(), self.dropout, self.training))
        return self.last(hidden.relu())


def classes(name: str) -> np.ndarray:
    """Each position's class under each of `HEADS`: heads × positions."""
    match = held_out(name).seed.match(structure_file(name))
    ca = match.chain.trace
    order = np.arange(len(ca))
    back, ahead, beyond = (np.roll(ca, -k - 1, 0) - np.roll(ca, -k, 0) for k in (-1, 0, 1))
    side = (back - ahead) / np.linalg.norm(back - ahead, axis=1, keepdims=True)
    side_chains = ca + 2 * side
    apart = scipy.spatial.distance.cdist(side_chains, side_chains)
    offset = order - order[:, None]
    around = ca - ca[:, None]
    covered = ((np.linalg.norm(around, axis=2) < 13) & (np.einsum("ijk,ik->ij", around, side) > 0)).sum(1)
    first, second = np.cross(back, ahead), np.cross(ahead, beyond)
    angle = np.degrees(np.arctan2((back * second).sum(1) * 3.8, (first * second).sum(1)))
    found = [
        [STATES.index(state) for state in from_backbone(match.chain)],
        np.digitize((apart < 10).sum(1), [10, 14, 18, 22]),
        np.digitize(covered, [7, 14, 21]),
        np.digitize(angle, [-150, -110, -50, 20, 42, 62, 130]),
        np.digitize(np.where(abs(offset) > 1, apart, np.inf).argmin(1) - order, [-12, -4, -2, 3, 5, 13]),
    ]
    return np.where(match.residues >= 0, np.array(found)[:, match.residues], _UNKNOWN)


def example(name: str) -> Example:
    """A family, whole and in random parts, so that the predictor also knows shallow ones."""
    codes = held_out(name).codes
    rng = np.random.default_rng(0)
    sizes = np.minimum([1000, 300, 100, 100, 30, 10, 3, 0], len(codes) - 1)
    parts = [codes[np.r_[0, 1 + rng.choice(len(codes) - 1, size, replace=False)]] for size in sizes]
    return group_of(name), [describe(part) for part in (codes, *parts)], classes(name)


def _inputs(examples: list[Example]) -> dict[str, int]:
    _, versions, _ = examples[0]
    return channels_of(versions[0])


def fit(examples: list[Example], group: int) -> dict[str, np.ndarray]:
    torch.manual_seed(group)
    rng = np.random.default_rng(group)
    own = [each for each in examples if each[0] != group]
    sizes = sum(_inputs(examples).values()), _WIDTH, sum(HEADS.values())
    network = ResidualNetwork(sizes, DILATIONS, 0.25)

    def loss(first: Example) -> torch.Tensor:
        batch = [first, *(own[k] for k in rng.integers(len(own), size=_BATCH - 1))]
        total = torch.zeros(())
        for _, versions, wanted in batch:
            values = side_by_side(versions[rng.integers(len(versions))])
            noisy = values + rng.normal(0, 0.15, values.shape).astype(np.float32)
            heads = network(torch.from_numpy(noisy.T)[None]).split(list(HEADS.values()), 1)
            for head, target in zip(heads, torch.from_numpy(wanted), strict=True):
                total = total + torch.nn.functional.cross_entropy(head, target[None], reduction="sum")
        return total / sum(wanted.size for _, _, wanted in batch)

    train(network.parameters(), loss, own, _STEPS, 4e-3, 0.15)
    return arrays(network.state_dict())


def main() -> None:
    examples = in_parallel(example, [*index("homologs").index, *index("contacts").index], "families")
    architecture = {
        "inputs": {"positions": _inputs(examples)},
        "dilations": DILATIONS,
        "heads": HEADS,
        "states": STATES,
    }
    save("local_structure", architecture, in_parallel(partial(fit, examples), range(GROUPS), "members"))
    for label, version in (("whole families", 0), ("single sequences", -1)):
        right = []
        for group, versions, (states, *_) in examples:
            predicted = predict(versions[version], load("local_structure", group))["secondary"].argmax(1)
            right.append((predicted == states)[states != _UNKNOWN])
        print(f"Cross-validated Q3, {label}: {np.concatenate(right).mean():.3f}")


if __name__ == "__main__":
    main()
