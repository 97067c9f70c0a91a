"""Two ways to hold a Potts model's couplings while they are fitted.

With X the one-hot rows, a deep alignment's couplings are held as the matrix J itself. The best J is always
XᵀA + AᵀX, less its diagonal blocks, for some A of X's shape; for a shallow alignment that A is far smaller.
Variables are numbered symbol × padded columns + column.
"""

from collections.abc import Sequence

import numpy as np

from covarlab.kernels import lanes
from covarlab.kernels.onehot import STRIP, WIDTH, OneHot, add_transpose, symmetrise
from covarlab.work import Workers, kernel, spans


def in_row_space(rows: int, columns: int) -> bool:
    return rows < 3 * columns


class CouplingSpace:
    """A vector is the symmetric matrix J."""

    def __init__(self, codes: np.ndarray, q: int, penalty: float, workers: Workers) -> None:
        self.codes = codes
        self.q = q
        self.columns = codes.shape[1]
        self.penalty = penalty
        self.workers = workers
        self.onehot = OneHot(codes, q, workers)
        self._logits = np.empty((len(codes), q * self.columns), np.float32)

    def zeros(self) -> np.ndarray:
        return np.zeros((self.q * self.columns,) * 2, np.float32)

    def dots(self, vector: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
        """The dot products, as sums over i < j, of one vector with four."""
        return self._dots(vector, others) / 2

    def _dots(self, vector: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
        parts = self.workers.map(lambda span: _dots(vector, *others, *span), spans(vector.size // WIDTH, WIDTH))
        return np.sum(list(parts), axis=0)

    def add(self, target: np.ndarray, other: np.ndarray, scale: float, keep: float = 1.0) -> None:
        """target ← keep × target + scale × other."""
        a, b = target.ravel(), other.ravel()
        self.workers.run(lambda span: _add(a[slice(*span)], b[slice(*span)], scale, keep), spans(a.size, 1))

    def logits(self, vector: np.ndarray) -> np.ndarray:
        """What the couplings add to each row's logits."""
        return self.onehot.times(vector, self._logits).reshape(-1, self.q, self.columns)

    def gradient(self, residuals: np.ndarray, couplings: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Of the penalised loss, from its gradient in the logits."""
        return self._symmetric(residuals, couplings, 2 * self.penalty, out)

    def couplings(self, vector: np.ndarray) -> np.ndarray:
        """J[a, i, b, j], for the symbols a and b in the columns i and j."""
        return vector.reshape(self.q, self.columns, self.q, self.columns)

    def _symmetric(self, coefficients: np.ndarray, added: np.ndarray, scale: float, out: np.ndarray) -> np.ndarray:
        """XᵀA + AᵀX without its diagonal blocks, plus scale × added."""
        self.onehot.transposed_times(coefficients.reshape(len(coefficients), -1), out)
        self.workers.run(lambda span: symmetrise(out, added, scale, *span), spans(len(out) // WIDTH, WIDTH * len(out)))
        diagonal = np.arange(self.columns)
        CouplingSpace.couplings(self, out)[:, diagonal, :, diagonal] = 0
        return out


class RowSpace(CouplingSpace):
    """A vector is A, stacked on the logits that its J gives. Dot products of J's need only those."""

    def __init__(self, codes: np.ndarray, q: int, penalty: float, workers: Workers) -> None:
        super().__init__(codes, q, penalty, workers)
        rows, size = self._logits.shape
        dense = (codes[:, None] == np.arange(q)[:, None]).reshape(rows, size).astype(np.float32)
        self._matches = dense @ dense.T  # XXᵀ
        wide = rows + -rows % STRIP  # rounded up to whole strips
        self._turned = np.zeros((size, wide), np.float32)
        self._square = np.zeros((rows, wide), np.float32)

    def zeros(self) -> np.ndarray:
        return np.zeros((2, len(self.codes), self.q, self.columns), np.float32)

    def dots(self, vector: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
        return self._dots(vector[1], [other[0] for other in others])

    def logits(self, vector: np.ndarray) -> np.ndarray:
        return vector[1]

    def gradient(self, residuals: np.ndarray, couplings: np.ndarray, out: np.ndarray) -> np.ndarray:
        """The logits of A are XXᵀA + XAᵀX, less what each column would say about itself."""
        out[0] = residuals
        self.add(out[0], couplings[0], 2 * self.penalty)
        rows = len(residuals)
        a, logits = out.reshape(2, rows, -1)
        halves = spans(rows, 1)
        self.workers.run(lambda span: np.matmul(self._matches[slice(*span)], a, out=logits[slice(*span)]), halves)

        # XAᵀX is the transpose of Xᵀ(XAᵀ)ᵀ, which needs only products with X on the left.
        self._turned[:] = 0
        add_transpose(a, self._turned)
        self._square[:, :rows] = self.onehot.times(self._turned, self._square)[:, :rows].T.copy()
        add_transpose(self.onehot.transposed_times(self._square, self._turned), logits)

        self.workers.run(lambda span: _remove_diagonal(self.codes, *out, *span), spans(self.columns // WIDTH, 1))
        return out

    def couplings(self, vector: np.ndarray) -> np.ndarray:
        out = super().zeros()
        return super().couplings(self._symmetric(vector[0], out, 0.0, out))


@kernel
def _dots(
    x: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, first: int, end: int
) -> tuple[float, float, float, float]:
    xa = xb = xc = xd = lanes.repeat(0.0, WIDTH)
    for at in range(first * WIDTH, end * WIDTH, WIDTH):
        own = lanes.load(x, at, WIDTH)
        xa = xa + lanes.widen(own * lanes.load(a, at, WIDTH))
        xb = xb + lanes.widen(own * lanes.load(b, at, WIDTH))
        xc = xc + lanes.widen(own * lanes.load(c, at, WIDTH))
        xd = xd + lanes.widen(own * lanes.load(d, at, WIDTH))
    return lanes.total(xa), lanes.total(xb), lanes.total(xc), lanes.total(xd)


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
