"""Training one member of a contact network, in torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from covarlab.models.contact_network import GATES, Layers, forward
from fitting.contact_examples import UNIT, Example

WITHIN = (8, 6, 10, 13, 17)  # Å. The first is a contact; the others are further targets, which teach it geometry
_TARGET_WEIGHTS = (1, 0.5, 0.5, 0.35, 0.25)
_WIDTH = 32
_FACTORS = 16
_CROP, _LATE_CROP = 224, 416  # positions that one step sees; late in training, longer chains are seen whole
_LATE = 0.85
_MULTIPLE = 16  # crops come in few sizes, since torch compiles a convolution for each
_RATE, _BIAS_RATE = 0.008, 0.003

Weights = dict[str, torch.Tensor]


class TorchLayers(Layers):
    xp = torch

    def dense(self, values: Any, name: str) -> Any:
        return torch.nn.functional.linear(values, self.member[f"{name}.weight"], self.member[f"{name}.bias"])

    def relu(self, values: Any) -> Any:
        return values.relu()

    def sigmoid(self, values: Any) -> Any:
        return values.sigmoid()

    def convolve(self, grid: Any, rows: slice, name: str, dilation: int) -> Any:
        taps = self.member[f"{name}.weight"].reshape(_WIDTH, 3, 3, _WIDTH).permute(0, 3, 1, 2)
        image = grid.relu()[None].permute(0, 3, 1, 2)
        out = torch.nn.functional.conv2d(image, taps, self.member[f"{name}.bias"], padding=dilation, dilation=dilation)
        return out.permute(0, 2, 3, 1).squeeze(0)

    def by_rows(self, function: Callable[[slice], Any], count: int) -> Any:
        return function(slice(None))


def new_weights(steps: Sequence[int | str], pair_channels: int, position_channels: int) -> Weights:
    weights = {}

    def add(name: str, inputs: int, outputs: int, gain: float, bias: Any = 0.0) -> None:
        weights[f"{name}.weight"] = torch.randn(outputs, inputs) * gain / inputs**0.5
        weights[f"{name}.bias"] = torch.zeros(outputs) + torch.tensor(bias)

    add("first", pair_channels, _WIDTH, 1)
    add("own", position_channels, _WIDTH, 0.5)
    add("factors", position_channels, _FACTORS, 0.5)
    weights["product.weight"] = torch.randn(_WIDTH, _FACTORS) * 0.5 / _FACTORS**0.5
    for number, step in enumerate(steps):
        name = f"steps.{number}"
        if step == "down":
            add(name, 4 * _WIDTH, _WIDTH, 1)
        elif step == "up":
            add(name, _WIDTH, 4 * _WIDTH, 0.3)
        elif step == "triangle":
            add(f"{name}.gates", _WIDTH, 3 * GATES, 1, bias=-3.0)
            for part in ("paths", "rows", "columns"):
                add(f"{name}.{part}", GATES, _WIDTH, 0.12)
        else:
            add(name, 9 * _WIDTH, _WIDTH, 1)
            add(f"{name}.out", _WIDTH, _WIDTH, 0.4)
    add("last", _WIDTH, len(WITHIN), 0.3, bias=[-3, -4, -2.5, -1.5, -0.5])
    return weights


@dataclass(frozen=True)
class Trainer:
    """A network's `steps`; the `centre` of the positions' features; and whether it reads the language model."""

    steps: Sequence[int | str]
    centre: np.ndarray
    with_language: bool

    def train(self, weights: Weights, examples: Sequence[Example], count: int, rng: np.random.Generator) -> None:
        """Muon for the matrices and AdamW for the rest, at a rate that holds and then falls to nothing."""
        torch.set_flush_denormal(True)  # an idle unit's momentum fades to numbers that are very slow
        matrices: list[torch.Tensor] = []
        others: list[torch.Tensor] = []
        for name, value in weights.items():
            (matrices if value.ndim == 2 and name != "last.weight" else others).append(value.requires_grad_())
        optimisers = [
            torch.optim.Muon(matrices, _RATE, weight_decay=0.1, ns_steps=4),
            torch.optim.AdamW(others, _BIAS_RATE, (0.9, 0.98), weight_decay=0.02, fused=True),
        ]

        def share(step: int) -> float:
            return min(step / (0.03 * count) + 0.01, 1, (1 - step / count) / 0.7)

        schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, share) for optimiser in optimisers]
        often = np.array([len(own.columns) ** 0.5 * (1 if own.rows > 30 else 0.5) for own in examples])
        for step, drawn in enumerate(rng.choice(len(examples), count, p=often / often.sum())):
            stretches = _crop(len(examples[drawn].columns), _CROP if step < _LATE * count else _LATE_CROP, rng)
            logits = self.logits(weights, examples[drawn], stretches, rng)
            logits.backward(_gradient(logits.detach(), examples[drawn], stretches))
            torch.nn.utils.clip_grad_norm_(weights.values(), 3.0)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()

    def logits(
        self,
        weights: Mapping[str, torch.Tensor],
        example: Example,
        stretches: list[slice],
        rng: np.random.Generator | None = None,
    ) -> torch.Tensor:
        """For the pairs among some stretches. With `rng`, they are shifted within the padding, and given noise."""
        positions = example.positions[np.r_[tuple(stretches)]] - self.centre
        size = len(positions)
        extra = -size % _MULTIPLE
        before = int(rng.integers(extra + 1)) if rng else 0
        padding = before, extra - before
        pairs = np.pad(example.pairs(stretches, self.with_language), [padding, padding, (0, 0)])
        along = torch.from_numpy(np.pad(positions, [padding, (0, 0)]))
        if rng:
            along = torch.nn.functional.dropout(along + 0.05 * torch.randn_like(along), 0.1)
        found = forward(TorchLayers(weights), self.steps, torch.from_numpy(pairs).float() / UNIT, along.float())
        return found[before : before + size, before : before + size]


def _crop(length: int, size: int, rng: np.random.Generator) -> list[slice]:
    """One stretch of a chain or, as often, two; the ends are drawn more than their share, to make up for the edge."""
    if length <= size:
        return [slice(0, length)]
    first, second = np.sort(rng.integers(-size // 5, length - size + size // 5 + 1, 2).clip(0, length - size))
    if rng.random() < 0.5:
        first = second = rng.choice([first, second])
    return [slice(first, first + size // 2), slice(second + size // 2, second + size)]


def _gradient(logits: torch.Tensor, example: Example, stretches: list[slice]) -> torch.Tensor:
    """Of the cross-entropy. Pairs that are near along the chain are easy, and count for less."""
    distance = torch.from_numpy(example.distances(stretches)).float()
    places = torch.from_numpy(example.columns[np.r_[tuple(stretches)]])
    separation = (places[:, None] - places).abs()
    by_separation = torch.where(separation >= 24, 1, torch.where(separation >= 6, 0.6, 0.2))
    counts = torch.where(distance > 0, by_separation, 0) / 1000  # an unknown distance is NaN
    is_within = distance[..., None] < torch.tensor(WITHIN)
    return (logits.sigmoid() - is_within.float()) * counts[..., None] * torch.tensor(_TARGET_WEIGHTS)
