"""Two ways to hold a Potts model's couplings while they are fitted.

With X the one-hot rows, a deep alignment's couplings are held as the matrix J itself. The best J is always
XᵀA + AᵀX, less its diagonal blocks, for some A of X's shape; for a shallow alignment that A is far smaller.
Variables are numbered symbol × padded columns + column.
"""

import numpy as np
import scipy

from covarlab import lanes
from covarlab.work import Workers, kernel, spans

WIDTH = 16
_STRIP = 64


def in_row_space(rows: int, columns: int) -> bool:
    return rows < 2 * columns


class CouplingSpace:
    """A vector is the symmetric matrix J."""

    def __init__(self, codes: np.ndarray, q: int, penalty: float, workers: Workers) -> None:
        self.codes, self.penalty, self.workers = codes, penalty, workers
        self.q, self.columns = q, codes.shape[1]
        rows, columns = np.nonzero(codes != 255)
        variables = codes[rows, columns].astype(int) * self.columns + columns
        ones, shape = np.ones(len(rows), np.float32), (len(codes), q * self.columns)
        self.onehot = scipy.sparse.csr_array((ones, (rows, variables)), shape)
        self.transposed = self.onehot.T.tocsr()
        self._logits = np.empty(shape, np.float32)

    def zeros(self) -> np.ndarray:
        return np.zeros((self.q * self.columns,) * 2, np.float32)

    def dot(self, a: np.ndarray, b: np.ndarray) -> float:
        """The sum over i < j."""
        return self._dot(a, b) / 2

    def _dot(self, a: np.ndarray, b: np.ndarray) -> float:
        a, b = a.ravel(), b.ravel()
        return sum(self.workers.map(lambda part: float(a[slice(*part)] @ b[slice(*part)]), spans(a.size, 1)))

    def add(self, target: np.ndarray, other: np.ndarray, scale: float, keep: float = 1.0) -> None:
        """target ← keep × target + scale × other."""
        a, b = target.ravel(), other.ravel()
        self.workers.run(lambda part: _add(a[slice(*part)], b[slice(*part)], scale, keep), spans(a.size, 1))

    def logits(self, vector: np.ndarray) -> np.ndarray:
        return self._product(self.onehot, vector, self._logits).reshape(-1, self.q, self.columns)

    def gradient(self, residuals: np.ndarray, couplings: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Of the penalised loss, from its gradient in the logits."""
        return self._symmetric(residuals, couplings, 2 * self.penalty, out)

    def couplings(self, vector: np.ndarray) -> np.ndarray:
        return vector.reshape(self.q, self.columns, self.q, self.columns)

    def _symmetric(self, coefficients: np.ndarray, added: np.ndarray, scale: float, out: np.ndarray) -> np.ndarray:
        """XᵀA + AᵀX without its diagonal blocks, plus scale × added."""
        matrix = self._product(self.transposed, coefficients.reshape(len(coefficients), -1), out)
        parts = spans(len(matrix) // WIDTH, WIDTH * len(matrix))
        self.workers.run(lambda part: _symmetrise(matrix, added, scale, *part), parts)
        diagonal = np.arange(self.columns)
        CouplingSpace.couplings(self, matrix)[:, diagonal, :, diagonal] = 0
        return matrix

    def _product(self, ones: "scipy.sparse.csr_array", dense: np.ndarray, out: np.ndarray) -> np.ndarray:
        starts = [min(start, dense.shape[1] - _STRIP) for start in range(0, dense.shape[1], _STRIP)]
        self.workers.run(lambda start: _sum_rows(ones.indptr, ones.indices, dense, out, start), starts)
        return out


class RowSpace(CouplingSpace):
    """A vector is A, stacked on the logits that its J gives. Dot products of J's need only those."""

    def __init__(self, codes: np.ndarray, q: int, penalty: float, workers: Workers) -> None:
        super().__init__(codes, q, penalty, workers)
        self._dense = self.onehot.toarray()
        self._matches = self._dense @ self._dense.T

    def zeros(self) -> np.ndarray:
        return np.zeros((2, len(self.codes), self.q, self.columns), np.float32)

    def dot(self, a: np.ndarray, b: np.ndarray) -> float:
        return self._dot(a[0], b[1])

    def logits(self, vector: np.ndarray) -> np.ndarray:
        return vector[1]

    def gradient(self, residuals: np.ndarray, couplings: np.ndarray, out: np.ndarray) -> np.ndarray:
        out[0] = residuals
        self.add(out[0], couplings[0], 2 * self.penalty)
        coefficients, logits = out.reshape(2, len(self.codes), -1)

        def fill(part: tuple[int, int]) -> None:
            rows = slice(*part)
            np.matmul(self._matches[rows], coefficients, out=logits[rows])
            logits[rows] += np.matmul(self._dense[rows] @ coefficients.T, self._dense, out=self._logits[rows])

        self.workers.run(fill, spans(len(logits), logits.shape[1]))
        _remove_diagonal(self.codes, out[0], out[1])
        return out

    def couplings(self, vector: np.ndarray) -> np.ndarray:
        out = super().zeros()
        return super().couplings(self._symmetric(vector[0], out, 0.0, out))


@kernel
def _add(target: np.ndarray, other: np.ndarray, scale: float, keep: float) -> None:
    for k in range(len(target)):
        target[k] = np.float32(keep) * target[k] + np.float32(scale) * other[k]


@kernel
def _sum_rows(starts: np.ndarray, members: np.ndarray, dense: np.ndarray, out: np.ndarray, column: int) -> None:
    """One strip of the product of a 0/1 matrix with a dense one. The strip is copied so that it stays in cache."""
    strip = np.empty(len(dense) * _STRIP + WIDTH, np.float32)
    strip = strip[(-strip.ctypes.data % 64) // 4 :]
    for row in range(len(dense)):
        lanes.store(strip, row * _STRIP, lanes.load(dense, row * dense.shape[1] + column, _STRIP))
    for row in range(len(out)):
        total = lanes.repeat(np.float32(0), _STRIP)
        for member in members[starts[row] : starts[row + 1]]:
            total = total + lanes.load(strip, member * _STRIP, _STRIP)
        lanes.store(out, row * out.shape[1] + column, total)


@kernel
def _symmetrise(matrix: np.ndarray, other: np.ndarray, scale: float, first: int, end: int) -> None:
    """matrix ← matrix + matrixᵀ + scale × other, for some rows of tiles and their mirror images."""
    size, tile = len(matrix), np.empty((2, WIDTH, WIDTH), np.float32)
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
            for a in range(WIDTH if left < top else 0):
                for b in range(WIDTH):
                    tile[1, a, b] = tile[0, b, a]
                lanes.store(matrix, (left + a) * size + top, lanes.load(tile, (WIDTH + a) * WIDTH, WIDTH))


@kernel
def _remove_diagonal(codes: np.ndarray, coefficients: np.ndarray, logits: np.ndarray) -> None:
    """Take from the logits what a column would say about itself."""
    rows, q, columns = logits.shape
    own = np.zeros((q, q, columns), np.float32)
    for row in range(rows):
        for a in range(q):
            for i in range(columns):
                if codes[row, i] < q:
                    own[codes[row, i], a, i] += coefficients[row, a, i]
    for row in range(rows):
        for a in range(q):
            for i in range(columns):
                if codes[row, i] < q:
                    logits[row, a, i] -= own[codes[row, i], a, i] + own[a, codes[row, i], i]
