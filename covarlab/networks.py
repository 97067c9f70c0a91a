"""Running the small fitted networks in NumPy. `fitting/` trains them.

Each is an ensemble of five members, and each member was fitted without one fifth of the SCOP folds. Users get the
mean of all five. Benchmarks use the one that never saw a family's fold.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np
import scipy

from covarlab.data import FOLDER

Member = Mapping[str, np.ndarray]


@cache
def _stored(name: str) -> list[Member]:
    with np.load(FOLDER / "fitted" / f"{name}.npz") as file:
        stacked = {key: file[key].astype(np.float32) for key in file.files}
    count = len(next(iter(stacked.values())))
    return [{key: array[k] for key, array in stacked.items()} for k in range(count)]


def members(name: str, only: int | None = None) -> list[Member]:
    """The parameters of every member, or of just one."""
    return _stored(name) if only is None else [_stored(name)[only]]


def convolve(values: np.ndarray, member: Member, layer: str, dilation: int = 1) -> np.ndarray:
    """A layer's convolution, padded with zeros, of positions × channels or positions × positions × channels."""
    weight, shape = member[f"{layer}.weight"], values.shape[:-1]
    reach = [dilation * (width // 2) for width in weight.shape[2:]]
    padded = np.pad(np.ascontiguousarray(values, np.float32), [(r, r) for r in reach] + [(0, 0)])
    # Flattened, each tap is one product with a shifted run of rows. What wraps round lands in the padding.
    flat, steps = padded.reshape(-1, padded.shape[-1]), np.array(padded.strides[:-1]) // padded.strides[-2] * dilation
    out, used = np.tile(member[f"{layer}.bias"], (len(flat), 1)), len(flat) - steps @ (np.array(weight.shape[2:]) - 1)
    for tap in product(*map(range, weight.shape[2:])):
        scipy.linalg.blas.sgemm(
            1, weight.T[tap[::-1]].T, flat[steps @ tap :][:used].T, 1, out[:used].T, overwrite_c=True
        )
    return out.reshape(*padded.shape[:-1], -1)[tuple(map(slice, shape))]


def residual_network(values: np.ndarray, member: Member, dilations: Sequence[int]) -> np.ndarray:
    """An input layer, a residual layer for each dilation, and an output layer."""
    hidden = convolve(values, member, "first")
    for k, dilation in enumerate(dilations):
        hidden += convolve(np.maximum(hidden, 0), member, f"blocks.{k}", dilation)
    return convolve(np.maximum(hidden, 0), member, "last")
