"""Two ways to hold a Potts model's couplings while they are fitted.

With X the one-hot rows, a deep alignment's couplings are held as the matrix J itself. The best J is always
XᵀA + AᵀX, less its diagonal blocks, for some A of X's shape; for a shallow alignment that A is far smaller.
Variables are numbered symbol × padded columns + column.
"""

from collections.abc import Sequence

import numpy as np

from covarlab.kernels import lanes
from covarlab.kernels.onehot import PADDING, STRIP, WIDTH, OneHot, add_transpose, symmetrise
from covarlab.work import Workers, kernel, spans

_LARGE = 1e9  # bytes of J, past which memory counts for more than time


def in_row_space(rows: int, columns: int, q: int) -> bool:
    """Whether that is the quicker way or, for a long protein, the smaller."""
    is_smaller = RowSpace.memory(rows, columns, q) < CouplingSpace.memory(rows, columns, q)
    return rows < 3 * columns or (is_smaller and 4 * (q * columns) ** 2 > _LARGE)


class CouplingSpace:
    """A vector is the symmetric matrix J. `residuals` is where the solver leaves the loss's gradient in the logits."""

    def __init__(self, codes: np.ndarray, q: int, penalty: float, workers: Workers) -> None:
        self.codes = codes
        self.q = q
        self.columns = codes.shape[1]
        self.penalty = penalty
        self.workers = workers
        self.onehot = OneHot(codes, q, workers)
        self._gradient = self.direction()
        self.residuals = np.empty((len(codes), q, self.columns), np.float32)

    @staticmethod
    def memory(rows: int, columns: int, q: int) -> float:
        """The bytes that a fit takes."""
        return 4 * q * columns * (3 * q * columns + 2.3 * rows)

    def origin(self) -> np.ndarray:
        """No couplings."""
        return np.zeros((self.q * self.columns,) * 2, np.float32)

    def direction(self) -> np.ndarray:
        """A direction of no length."""
        return self.origin()

    def dots(self, vector: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
        """The dot products, as sums over i < j, of a direction with two vectors."""
        return self._dots(vector, others) / 2

    def _dots(self, vector: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
        parts = self.workers.map(lambda span: _dots(vector, *others, *span), spans(vector.size // WIDTH, WIDTH))
        return np.sum(list(parts), axis=0)

    def add(self, target: np.ndarray, other: np.ndarray, scale: float, keep: float = 1.0) -> None:
        """target ← keep × target + scale × other, as far as the target reaches."""
        a, b = target.ravel(), other.ravel()
        self.workers.run(lambda span: _add(a[slice(*span)], b[slice(*span)], scale, keep), spans(a.size, 1))

    def logits(self, direction: np.ndarray) -> np.ndarray:
        """What a direction adds to each row's logits. They take the residuals' place."""
        self.onehot.times(direction, self.residuals.reshape(len(self.codes), -1))
        return self.residuals

    def gradient(self, couplings: np.ndarray) -> np.ndarray:
        """Of the penalised loss, from the residuals. The next call overwrites it."""
        return self._symmetric(self.residuals, couplings, 2 * self.penalty)

    def tables(self, vector: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """J[a, i, b, j], for the symbols a and b in some of the columns i and j."""
        whole = vector.reshape(self.q, self.columns, self.q, self.columns)
        if columns[-1] == len(columns) - 1:
            return whole[:, : len(columns), :, : len(columns)]
        return whole.take(columns, axis=1).take(columns, axis=3)

    def _symmetric(self, coefficients: np.ndarray, added: np.ndarray, scale: float) -> np.ndarray:
        """XᵀA + AᵀX without its diagonal blocks, plus scale × added."""
        out = self.onehot.transposed_times(coefficients.reshape(len(coefficients), -1), self._gradient)
        self.workers.run(lambda span: symmetrise(out, added, scale, *span), spans(len(out) // WIDTH, WIDTH * len(out)))
        diagonal = np.arange(self.columns)
        self.tables(out, diagonal)[:, diagonal, :, diagonal] = 0
        return out


class RowSpace(CouplingSpace):
    """A vector is A. A direction is stacked on the logits that its J gives: dot products of J's need only those."""

    def __init__(self, codes: np.ndarray, q: int, penalty: float, workers: Workers) -> None:
        super().__init__(codes, q, penalty, workers)
        rows, size = len(codes), q * self.columns
        self.residuals = self._gradient[0]
        dense = self._gradient[1]
        np.equal(codes[:, None], np.arange(q, dtype=np.uint8)[:, None], out=dense)
        self._matches = self.workers.call(np.matmul, dense.reshape(rows, size), dense.reshape(rows, size).T)  # XXᵀ
        wide = rows + -rows % STRIP  # rounded up to whole strips
        self._turned = np.zeros((size, wide), np.float32)
        self._square = np.zeros((rows, wide), np.float32)

    @staticmethod
    def memory(rows: int, columns: int, q: int) -> float:
        return 4 * rows * (7.3 * q * columns + 3 * rows)

    def origin(self) -> np.ndarray:
        return np.zeros((1, len(self.codes), self.q, self.columns), np.float32)

    def direction(self) -> np.ndarray:
        return np.zeros((2, len(self.codes), self.q, self.columns), np.float32)

    def dots(self, vector: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
        return self._dots(vector[1], [other[0] for other in others])

    def logits(self, direction: np.ndarray) -> np.ndarray:
        return direction[1]

    def gradient(self, couplings: np.ndarray) -> np.ndarray:
        """The logits of A are XXᵀA + XAᵀX, less what each column would say about itself."""
        out = self._gradient
        self.add(self.residuals, couplings, 2 * self.penalty)
        rows = len(self.codes)
        a, logits = out.reshape(2, rows, -1)
        parts = spans(rows, a.size // 2000)
        self.workers.run(lambda span: np.matmul(self._matches[slice(*span)], a, out=logits[slice(*span)]), parts)

        # XAᵀX is the transpose of Xᵀ(XAᵀ)ᵀ, which needs only products with X on the left.
        self._turned[:] = 0
        self._add_transpose(a, self._turned)
        self._square[:, :rows] = self.onehot.times(self._turned, self._square)[:, :rows].T.copy()
        self._add_transpose(self.onehot.transposed_times(self._square, self._turned), logits)

        self.workers.run(lambda span: _remove_diagonal(self.codes, *out, *span), spans(self.columns // WIDTH, 1))
        return out

    def _add_transpose(self, source: np.ndarray, target: np.ndarray) -> None:
        self.workers.run(lambda span: add_transpose(source, target, *span), spans(len(target), target.shape[1]))

    def tables(self, vector: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """They depend on those columns alone, so the whole of J need never be held."""
        codes = lanes.padded(self.codes[:, columns], WIDTH, PADDING)
        own = CouplingSpace(codes, self.q, self.penalty, self.workers)
        matrix = own._symmetric(lanes.padded(vector[0].take(columns, axis=2), WIDTH), own._gradient, 0.0)
        return own.tables(matrix, np.arange(len(columns)))


@kernel
def _dots(x: np.ndarray, a: np.ndarray, b: np.ndarray, first: int, end: int) -> tuple[float, float]:
    xa = xb = lanes.repeat(0.0, WIDTH)
    for at in range(first * WIDTH, end * WIDTH, WIDTH):
        own = lanes.load(x, at, WIDTH)
        xa = xa + lanes.widen(own * lanes.load(a, at, WIDTH))
        xb = xb + lanes.widen(own * lanes.load(b, at, WIDTH))
    return lanes.total(xa), lanes.total(xb)


@kernel
def _add(target: np.ndarray, other: np.ndarray, scale: float, keep: float) -> None:
    for k in range(len(target)):
        target[k] = np.float32(keep) * target[k] + np.float32(scale) * other[k]


@kernel
def _remove_diagonal(codes: np.ndarray, coefficients: np.ndarray, logits: np.ndarray, first: int, end: int) -> None:
    """Take from the logits what each column's block with itself gave them. Padding holds no symbol."""
    rows, q, _ = logits.shape
    for start in range(first * WIDTH, end * WIDTH, WIDTH):
        own = np.zeros((WIDTH, q, q), np.float32)
        for row in range(rows):
            for k in range(WIDTH):
                symbol = codes[row, start + k]
                if symbol < q:
                    for a in range(q):
                        own[k, symbol, a] += coefficients[row, a, start + k]
        for row in range(rows):
            for k in range(WIDTH):
                symbol = codes[row, start + k]
                if symbol < q:
                    for a in range(q):
                        logits[row, a, start + k] -= own[k, symbol, a] + own[k, a, symbol]
