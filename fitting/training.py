"""What the fitting scripts share: a training loop, and saving."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from covarlab.io.files import replacing
from covarlab.models.networks import path_of

T = TypeVar("T")


def train(
    parameters: Iterable[torch.Tensor],
    loss: Callable[[T], torch.Tensor],
    examples: Sequence[T],
    steps: int,
    rate: float,
    decay: float,
) -> None:
    """AdamW, on the examples in a random order, with a rate that rises and then falls to nothing."""
    parameters = list(parameters)
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1, cycle_momentum=False)
    order = torch.cat([torch.randperm(len(examples)) for _ in range(steps // len(examples) + 1)])
    for k in order[:steps].tolist():
        optimiser.zero_grad()
        loss(examples[k]).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()


def arrays(parameters: Mapping[str, torch.Tensor]) -> dict[str, np.ndarray]:
    return {name: value.detach().numpy() for name, value in parameters.items()}


def save(name: str, architecture: Mapping[str, Any], members: Sequence[Mapping[str, np.ndarray]]) -> None:
    """Write what `networks.load` reads: the architecture as JSON, and the weights in half precision, which is plenty."""
    stacked = {key: np.array([member[key] for member in members], np.float16) for key in members[0]}
    with replacing(path_of(name)) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, architecture=json.dumps(architecture), **stacked)
