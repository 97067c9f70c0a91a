"""Running the small fitted networks. `fitting/` trains them.

Each is an ensemble of five members, and each member was fitted without one fifth of the SCOP folds. Users get the
mean of all five. Benchmarks use the one that never saw a family's fold.
"""

import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from covarlab.data import FOLDER
from covarlab.kernels import lanes
from covarlab.work import Workers, kernel, spans

Member = Mapping[str, np.ndarray]
FITTED = FOLDER / "fitted"
_WIDTH = 32  # the networks' channels come in multiples of this


def path_of(name: str) -> Path:
    """A file of fitted parameters. A name without an ending means a .npz file."""
    path = FITTED / name
    return path if path.suffix else path.with_suffix(".npz")


def digests(names: Iterable[str]) -> dict[str, str]:
    """A short hash of what each file of fitted parameters now holds, by name."""
    return {name: hashlib.sha256(path_of(name).read_bytes()).hexdigest()[:12] for name in names}


@lru_cache(8)  # by content, so a file that is fitted again is read again
def _stored(content: bytes) -> list[Member]:
    with np.load(io.BytesIO(content)) as file:
        stacked = {key: file[key].astype(np.float32) for key in file.files}
    count = len(next(iter(stacked.values())))
    return [{key: array[k] for key, array in stacked.items()} for k in range(count)]


def members(name: str, only: int | None = None) -> list[Member]:
    """The parameters of every member, or of just one."""
    every = _stored(path_of(name).read_bytes())
    return every if only is None else [every[only]]


def residual_network(values: np.ndarray, member: Member, dilations: Sequence[int], workers: Workers) -> np.ndarray:
    """An input layer, a residual convolution for each dilation, and an output layer.

    `values` is positions × channels, or positions × positions × channels.
    """
    hidden = workers.call(_dense, values, member, "first")
    grid = hidden.reshape(-1, *hidden.shape[-2:])
    for k, dilation in enumerate(dilations):
        grid = _residual(grid, member, f"blocks.{k}", dilation, workers)
    return _dense(np.maximum(grid, 0, out=grid).reshape(hidden.shape), member, "last")


def _dense(values: np.ndarray, member: Member, layer: str) -> np.ndarray:
    out = values.astype(np.float32, copy=False) @ member[f"{layer}.weight"].reshape(-1, values.shape[-1]).T
    return np.add(out, member[f"{layer}.bias"], out=out)


def _residual(grid: np.ndarray, member: Member, layer: str, dilation: int, workers: Workers) -> np.ndarray:
    weight, channels, out = member[f"{layer}.weight"], grid.shape[2], np.empty_like(grid)
    taps = np.ascontiguousarray(weight.reshape(channels, channels, -1, 3).transpose(2, 3, 1, 0))
    rows = spans(len(grid), 3 * grid[0].size)
    workers.run(lambda span: _convolve(grid, taps, member[f"{layer}.bias"], dilation, out, *span), rows)
    return out


@kernel
def _convolve(
    grid: np.ndarray, taps: np.ndarray, bias: np.ndarray, dilation: int, out: np.ndarray, first: int, end: int
) -> None:
    """For some rows, out = grid + bias + the convolution of max(grid, 0), padded with zeros.

    `taps` is down × across × channels in × channels out. Three cells' sums at a time fill the vector registers.
    """
    (height, width, channels), down = grid.shape, len(taps)
    padded = np.zeros((down, (width + 2 * dilation + 2) * channels), np.float32)
    sums, flat = np.empty((width + 2) * channels, np.float32), grid.reshape(height, -1)
    for row in range(first, end):
        for tap in range(down):
            source, inside = row + (tap - down // 2) * dilation, padded[tap, dilation * channels :]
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
                    lanes.store(sums, at + k * channels + part, own)
        for k in range(0, width * channels, _WIDTH):
            at = row * width * channels + k
            lanes.store(out, at, lanes.load(grid, at, _WIDTH) + lanes.load(sums, k, _WIDTH))
