"""The network that turns what is known of each pair into the odds of a contact.

It is a U-Net. Most of its work is done on a map of half the size or less, where triangle updates let every pair see the
whole chain. It is written once, over `Layers`: users run it on NumPy, and `fitting` puts torch in its place.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from covarlab.models.networks import Features, Network, convolved
from covarlab.work import Workers, spans

GATES = 16  # channels of each of a triangle update's three maps
_MULTIPLE = 8  # up to which a map's side is padded, so that it can be halved
_FLOOR = 0.05  # under a logarithm


class Layers:
    """One member's weights, and the few operations that differ between NumPy and torch. Grids have channels last."""

    xp: Any = np

    def __init__(self, member: Mapping[str, Any], workers: Workers | None = None) -> None:
        self.member = member
        self._workers: Any = workers

    def dense(self, values: Any, name: str) -> Any:
        out = values @ self.member[f"{name}.weight"].T
        out += self.member[f"{name}.bias"]
        return out

    def relu(self, values: Any) -> Any:
        return np.maximum(values, 0)

    def sigmoid(self, values: Any) -> Any:
        return (np.tanh(values / 2) + 1) / 2  # ten times as fast as SciPy's

    def convolve(self, grid: Any, rows: slice, name: str, dilation: int) -> Any:
        """Some rows of the 3 × 3 convolution of the grid's positive part."""
        channels = grid.shape[2]
        taps = self.member[f"{name}.weight"].T.reshape(3, 3, channels, channels)
        return convolved(grid, taps, self.member[f"{name}.bias"], dilation, rows)

    def by_rows(self, function: Callable[[slice], Any], count: int) -> Any:
        """What a function gives for all of `count` rows. It is called on a few at a time, which stay in cache."""
        first = function(slice(0, 1))
        out = np.empty((count, *first.shape[1:]), np.float32)

        def fill(span: tuple[int, int]) -> None:
            out[slice(*span)] = function(slice(*span))

        self._workers.run(fill, spans(count, 8 * first.size))
        return out


def log_odds(network: Network, pairs: Features, positions: Features, depth: float, workers: Workers) -> np.ndarray:
    """That each pair touches: the mean of the members' calibrated opinions. `depth` is the effective rows."""
    along = network.inputs("positions", positions)
    size = len(along)
    padding = 0, -size % _MULTIPLE
    between = np.pad(network.inputs("pairs", pairs), [padding, padding, (0, 0)])
    total = np.zeros((size, size))
    # The workers already use every core, and BLAS's own threads would spin against them.
    with threadpool_limits(1, "blas"):
        for member in network.members:
            centred = np.pad(along - member["centre"], [padding, (0, 0)])
            one_way = forward(Layers(member, workers), network.architecture["steps"], between, centred)[:size, :size, 0]
            total += calibrated((one_way + one_way.T) / 2, size, depth, member["calibration"])
    return total / len(network.members)


def calibrated(logits: np.ndarray, length: Any, depth: Any, weights: np.ndarray) -> np.ndarray:
    """A line whose offset, slope and bend each depend on the chain's length and the family's depth."""
    longer = np.log(np.clip(length, 40, 1000) / 250)
    deeper = np.log(np.clip(depth, 1, 3000) / 100) / 2
    offset, slope, bend = (own[0] + own[1] * longer + own[2] * deeper + own[3] * deeper**2 for own in weights)
    return logits + offset + slope * logits + bend * np.sqrt(1 + logits**2)


def forward(layers: Layers, steps: Sequence[int | str], pairs: Any, positions: Any) -> Any:
    """The log-odds that each pair lies within each of several distances, of which the first is a contact's.

    A step is "down" or "up", to a map of half or twice the side; "triangle"; or a convolution's dilation.
    """
    grid = _first(layers, pairs, positions)
    larger = []
    for number, step in enumerate(steps):
        name = f"steps.{number}"
        if step == "down":
            larger.append(grid)
            grid = _down(layers, grid, name)
        elif step == "up":
            grid = _up(layers, grid, larger.pop(), name)
        elif step == "triangle":
            grid = _triangle(layers, grid, name)
        else:
            grid = _residual(layers, grid, name, int(step))
    return layers.by_rows(lambda rows: layers.dense(layers.relu(grid[rows]), "last"), len(grid))


def _first(layers: Layers, pairs: Any, positions: Any) -> Any:
    """Each pair's features, plus each of its positions', plus the product of the two's."""
    own, factors = layers.dense(positions, "own"), layers.dense(positions, "factors")

    def mixed(rows: slice) -> Any:
        weighted = factors[rows, :, None] * layers.member["product.weight"].T
        products = layers.xp.broadcast_to(factors, (len(weighted), *factors.shape)) @ weighted
        return layers.dense(pairs[rows], "first") + products + own[rows, None] + own

    return layers.by_rows(mixed, len(pairs))


def _residual(layers: Layers, grid: Any, name: str, dilation: int) -> Any:
    def updated(rows: slice) -> Any:
        return grid[rows] + layers.dense(layers.relu(layers.convolve(grid, rows, name, dilation)), f"{name}.out")

    return layers.by_rows(updated, len(grid))


def _down(layers: Layers, grid: Any, name: str) -> Any:
    """Each square of four cells becomes one."""
    side, _, channels = grid.shape
    squares = grid.reshape(side // 2, 2, side // 2, 2 * channels).swapaxes(1, 2)

    def merged(rows: slice) -> Any:
        return layers.dense(layers.relu(squares[rows].reshape(-1, side // 2, 4 * channels)), name)

    return layers.by_rows(merged, side // 2)


def _up(layers: Layers, grid: Any, larger: Any, name: str) -> Any:
    """Each cell adds to the four of the larger map that it came from."""
    side, _, channels = grid.shape
    squares = larger.reshape(side, 2, side, 2 * channels)

    def spread(rows: slice) -> Any:
        added = layers.dense(layers.relu(grid[rows]), name)
        return squares[rows] + added.reshape(-1, side, 2, 2 * channels).swapaxes(1, 2)

    return layers.by_rows(spread, side).reshape(larger.shape)


def _triangle(layers: Layers, grid: Any, name: str) -> Any:
    """Tell each pair i, j how many k lie near both, and how many partners i and j already have.

    The gates are nearly shut for a pair that is far apart, so the sums hardly grow with the chain's length.
    """
    xp = layers.xp

    def opened(rows: slice) -> Any:
        return layers.sigmoid(layers.dense(layers.relu(grid[rows]), f"{name}.gates")).swapaxes(1, 2)

    gates = layers.by_rows(opened, len(grid)).swapaxes(0, 1)  # channels × rows × columns
    there, onward, partners = gates.reshape(3, GATES, len(grid), len(grid))
    paths = layers.by_rows(lambda channels: xp.log(there[channels] @ onward[channels] + _FLOOR), GATES)
    of_rows = layers.dense(xp.log(partners.sum(2).T / 4 + _FLOOR), f"{name}.rows")
    of_columns = layers.dense(xp.log(partners.sum(1).T / 4 + _FLOOR), f"{name}.columns")

    def updated(rows: slice) -> Any:
        of_paths = layers.dense(xp.moveaxis(paths[:, rows], 0, 2), f"{name}.paths")
        return grid[rows] + of_paths + of_rows[rows, None] + of_columns

    return layers.by_rows(updated, len(grid))
