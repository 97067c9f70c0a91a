"""Reading and running the small fitted networks. `fitting/` trains them.

Each is an ensemble of five members, and each member was fitted without one fifth of the SCOP folds, or of the
clusters of relatives. Users get the mean of all five. Benchmarks use the one that never saw a family.
"""

import hashlib
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from covarlab.data import FOLDER
from covarlab.errors import InputError
from covarlab.kernels import lanes
from covarlab.work import kernel

Member = Mapping[str, np.ndarray]
Features = dict[str, np.ndarray]  # by name; each has its channels along the last axis
FITTED = FOLDER / "fitted"
_WIDTH = 32  # the networks' channels come in multiples of this


@dataclass(frozen=True, eq=False)
class Network:
    """A file of fitted parameters: what it says of its own architecture, and each member's weights.

    The architecture's "inputs" give, for "positions" and for "pairs", the name and the number of channels of each
    feature that the network was fitted on, in order.
    """

    name: str
    architecture: Mapping[str, Any]
    members: Sequence[Member]

    def inputs(self, of: str, features: Features) -> np.ndarray:
        """The features of "positions" or of "pairs" that this network expects, side by side in its own order."""
        expected, supplied = self.architecture["inputs"][of], channels_of(features)
        for name, count in expected.items():
            if supplied.get(name) != count:
                raise unusable(
                    self.name,
                    f"it expects the input {name!r} of {of} in {count} channel(s), and gets {supplied.get(name, 'none')}",
                )
        return side_by_side({name: features[name] for name in expected})


def channels_of(features: Features) -> dict[str, int]:
    """Each feature's number of channels, as an architecture lists them."""
    return {name: values.shape[-1] for name, values in features.items()}


def side_by_side(features: Features) -> np.ndarray:
    """All the features' channels in one array."""
    parts = list(features.values())
    shape = *parts[0].shape[:-1], sum(channels_of(features).values())
    return np.concatenate(parts, axis=-1, out=np.empty(shape, np.float32))


def path_of(name: str) -> Path:
    """A file of fitted parameters. A name without an ending means a .npz file."""
    path = FITTED / name
    return path if path.suffix else path.with_suffix(".npz")


def digests(names: Iterable[str]) -> dict[str, str]:
    """A short hash of what each file of fitted parameters now holds, by name."""
    return {name: hashlib.sha256(path_of(name).read_bytes()).hexdigest()[:12] for name in names}


def load(name: str, member: int | None = None) -> Network:
    """A network as its file now has it, with every member or just one."""
    network = _parsed(name, path_of(name).read_bytes())
    if member is None:
        return network
    if member >= len(network.members):
        raise InputError(f"{name} has no member {member}. Give one from 0 to {len(network.members) - 1}, or None.")
    return replace(network, members=[network.members[member]])


@lru_cache(8)  # by content, so a file that is fitted again is read again
def _parsed(name: str, content: bytes) -> Network:
    with np.load(io.BytesIO(content)) as file:
        if "architecture" not in file:
            raise unusable(name, "it does not describe its architecture")
        architecture = json.loads(file["architecture"].item())
        stacked = {key: file[key].astype(np.float32) for key in file if key != "architecture"}
    layers = {key.split(".")[1] for key in stacked if key.startswith(("blocks.", "steps."))}
    if len(layers) != len(architecture.get("dilations", architecture.get("steps", ()))):
        raise unusable(name, f"it does not list each of its {len(layers)} layers")
    if any(stacked[key].shape[1] % _WIDTH for key in stacked if re.fullmatch(r"\w+\.\d+\.bias", key)):
        raise unusable(name, f"its layers' channels are not a multiple of {_WIDTH}")
    members = [dict(zip(stacked, own, strict=True)) for own in zip(*stacked.values(), strict=True)]
    return Network(name, architecture, members)


def unusable(name: str, reason: str) -> InputError:
    """The error for a file of parameters that this code can't run."""
    return InputError(
        f"{path_of(name)} does not suit this version of covarlab: {reason}. Reinstall covarlab, or fit the file again."
    )


def residual_network(values: np.ndarray, member: Member, dilations: Sequence[int]) -> np.ndarray:
    """Along a chain: an input layer, a residual convolution for each dilation, and an output layer."""
    hidden = values @ member["first.weight"][..., 0].T + member["first.bias"]
    for k, dilation in enumerate(dilations):
        taps = member[f"blocks.{k}.weight"].T[None]
        hidden += convolved(hidden[None], taps, member[f"blocks.{k}.bias"], dilation, slice(0, 1))[0]
    return np.maximum(hidden, 0) @ member["last.weight"][..., 0].T + member["last.bias"]


def convolved(grid: np.ndarray, taps: np.ndarray, bias: np.ndarray, dilation: int, rows: slice) -> np.ndarray:
    """Some rows of bias + the convolution of max(grid, 0), padded with zeros. `taps` is down × 3 × in × out."""
    _, width, channels = grid.shape
    out = np.empty((rows.stop - rows.start, width + 2, channels), np.float32)  # the kernel writes three cells at a time
    _convolve(grid, np.ascontiguousarray(taps), bias, dilation, out, rows.start)
    return out[:, :width]


@kernel
def _convolve(grid: np.ndarray, taps: np.ndarray, bias: np.ndarray, dilation: int, out: np.ndarray, first: int) -> None:
    """Three cells' sums at a time fill the vector registers."""
    height, width, channels = grid.shape
    down = len(taps)
    padded = np.zeros((down, (width + 2 * dilation + 2) * channels), np.float32)
    flat = grid.reshape(height, -1)
    for row in range(len(out)):
        for tap in range(down):
            source = first + row + (tap - down // 2) * dilation
            inside = padded[tap, dilation * channels :]
            for k in range(width * channels):
                inside[k] = max(flat[source, k], np.float32(0)) if 0 <= source < height else np.float32(0)
        for at in range(0, width * channels, 3 * channels):
            for part in range(0, channels, _WIDTH):
                a = b = c = lanes.load(bias, part, _WIDTH)
                for tap in range(3 * down):
                    cells = padded[tap // 3, at + tap % 3 * dilation * channels :]
                    for k in range(channels):
                        weight = lanes.load(taps, (tap * channels + k) * channels + part, _WIDTH)
                        a = a + weight * cells[np.uint64(k)]
                        b = b + weight * cells[np.uint64(k + channels)]
                        c = c + weight * cells[np.uint64(k + 2 * channels)]
                for k, own in enumerate((a, b, c)):
                    lanes.store(out, row * out[0].size + at + k * channels + part, own)
