"""Products of an alignment's one-hot matrix X with dense float32 matrices, and transposes to go with them."""

import numpy as np
import scipy

from covarlab.kernels import lanes
from covarlab.work import Workers, kernel

WIDTH = 16  # columns in a vector
STRIP = 64  # columns of a product that one task computes
_BAND = 1024  # rows of a strip that are summed from at a time, so that they stay in cache
PADDING = 255  # the code in the columns that fill up the last vector


class OneHot:
    """Variables are numbered symbol × columns + column.

    A column's variables sum to one, so its commonest symbol follows from the others. Leaving it out saves about
    two fifths of the work.
    """

    def __init__(self, codes: np.ndarray, q: int, workers: Workers) -> None:
        rows, columns = codes.shape
        usual = np.array([np.bincount(column).argmax() for column in codes.T])
        row, column = np.nonzero(codes != usual)
        variable = codes[row, column].astype(int) * columns + column
        rare = scipy.sparse.coo_array((np.ones(len(row), np.int8), (row, variable)), (rows, q * columns))
        self._by_row = _lists(rare)
        self._by_variable = _lists(rare.T)
        self._usual = np.where(usual == PADDING, -1, usual * columns + np.arange(columns))
        self._workers = workers

    def times(self, dense: np.ndarray, out: np.ndarray) -> np.ndarray:
        """X × dense."""
        return self._strips(dense, out, self._by_row, turned=False)

    def transposed_times(self, dense: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Xᵀ × dense."""
        return self._strips(dense, out, self._by_variable, turned=True)

    def _strips(self, dense: np.ndarray, out: np.ndarray, lists: tuple[np.ndarray, ...], turned: bool) -> np.ndarray:
        starts = range(0, dense.shape[1], STRIP)
        self._workers.run(lambda start: _strip(*lists, self._usual, turned, dense, out, start), starts)
        return out


def _lists(matrix: "scipy.sparse.coo_array") -> tuple[np.ndarray, np.ndarray]:
    """For each band of columns and each row, where its list of entries starts; and those lists, end to end."""
    band, within = np.divmod(matrix.col, _BAND)
    shape = -(-matrix.shape[1] // _BAND) * matrix.shape[0], _BAND
    stacked = scipy.sparse.csr_array((matrix.data, (band * matrix.shape[0] + matrix.row, within)), shape)
    return stacked.indptr.astype(int), stacked.indices.astype(np.uint16)


@kernel
def _strip(
    starts: np.ndarray,
    members: np.ndarray,
    usual: np.ndarray,
    turned: bool,
    dense: np.ndarray,
    out: np.ndarray,
    start: int,
) -> None:
    """One strip of a product, summed from a copy that stays in cache. The last strip reaches back to be whole."""
    width = dense.shape[1]
    columns = len(usual)
    at = min(start, width - STRIP)
    result = np.empty((len(out), STRIP), np.float32)
    band = np.empty((_BAND + 1) * STRIP, np.float32)
    band = band[(-band.ctypes.data % 64) // 4 :]  # to start on a cache line

    # For X × dense, each variable is taken relative to its column's usual one, which all rows get.
    everything = common = lanes.repeat(np.float32(0), STRIP)
    bases = np.zeros((columns, STRIP), np.float32)
    for column in range(columns):
        if not turned and usual[column] >= 0:
            value = lanes.load(dense, usual[column] * width + at, STRIP)
            lanes.store(bases, column * STRIP, value)
            common = common + value

    for top in range(0, len(dense), _BAND):
        for row in range(top, min(top + _BAND, len(dense))):
            value = lanes.load(dense, row * width + at, STRIP)
            if turned:
                everything = everything + value
            else:
                value = value - lanes.load(bases, row % columns * STRIP, STRIP)
            lanes.store(band, (row - top) * STRIP, value)

        # Sum over the rare symbols.
        own_starts = starts[top // _BAND * len(out) :]
        for row in range(len(out)):
            total = lanes.load(result, row * STRIP, STRIP) if top else common
            for k in range(own_starts[row], own_starts[row + 1]):
                total = total + lanes.load(band, members[np.uint64(k)] * STRIP, STRIP)
            lanes.store(result, row * STRIP, total)

    # For Xᵀ × dense, a column's usual variable gets what its others leave.
    for column in range(columns):
        if turned and usual[column] >= 0:
            rest = everything
            for variable in range(column, len(out), columns):
                rest = rest - lanes.load(result, variable * STRIP, STRIP)
            lanes.store(result, usual[column] * STRIP, rest)

    for row in range(len(out)):
        for k in range(start - at, STRIP, WIDTH):
            lanes.store(out, row * width + at + k, lanes.load(result, row * STRIP + k, WIDTH))


@kernel
def add_transpose(source: np.ndarray, target: np.ndarray, first: int, end: int) -> None:
    """target += sourceᵀ, in some of the target's rows and as far as both reach, tile by tile."""
    rows = min(end, source.shape[1])
    columns = min(len(source), target.shape[1])
    for top in range(first, rows, WIDTH):
        for left in range(0, columns, WIDTH):
            for a in range(np.uint64(top), np.uint64(min(top + WIDTH, rows))):
                for b in range(np.uint64(left), np.uint64(min(left + WIDTH, columns))):
                    target[a, b] += source[b, a]


@kernel
def symmetrise(matrix: np.ndarray, other: np.ndarray, scale: float, first: int, end: int) -> None:
    """matrix ← matrix + matrixᵀ + scale × other, for some rows of tiles and their mirror images."""
    size = len(matrix)
    tile = np.empty((2, WIDTH, WIDTH), np.float32)  # a tile, and its transpose
    for top in range(first * WIDTH, end * WIDTH, WIDTH):
        for left in range(0, top + 1, WIDTH):
            for k in range(WIDTH):
                lanes.store(tile, k * WIDTH, lanes.load(matrix, (left + k) * size + top, WIDTH))
            for a in range(WIDTH):
                for b in range(WIDTH):
                    tile[1, a, b] = tile[0, b, a]
            for k in range(WIDTH):
                at = (top + k) * size + left
                value = lanes.load(matrix, at, WIDTH) + lanes.load(tile, (WIDTH + k) * WIDTH, WIDTH)
                lanes.store(tile, k * WIDTH, value + lanes.load(other, at, WIDTH) * scale)
                lanes.store(matrix, at, lanes.load(tile, k * WIDTH, WIDTH))
            if left == top:  # its own mirror image
                continue
            for a in range(WIDTH):
                for b in range(WIDTH):
                    tile[1, a, b] = tile[0, b, a]
                lanes.store(matrix, (left + a) * size + top, lanes.load(tile, (WIDTH + a) * WIDTH, WIDTH))
