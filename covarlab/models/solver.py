"""Fitting a symmetric Potts model by pseudolikelihood: the solver under plmDCA and GREMLIN.

It minimises Σ_n w_n Σ_i −ln P(x_ni | the rest of row n) + λ_h Σ ‖h_i‖² + λ_J Σ_{i<j} ‖J_ij‖² by conjugate gradients.
The logits are linear in the parameters, so a line search needs no further pass over the couplings. The couplings act
on centred rows, which keeps them from competing with the fields and cuts the iterations severalfold. SciPy's
optimisers would hold dozens of double-precision copies of the 441 L² couplings.

Arrays of logits are rows × symbols × columns, float32, with the columns padded for vector lanes.
"""

import math
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from covarlab.errors import ConvergenceError
from covarlab.kernels import lanes
from covarlab.kernels.onehot import PADDING, WIDTH
from covarlab.models.couplings import CouplingSpace, RowSpace, in_row_space
from covarlab.models.potts import PottsModel
from covarlab.msa.alphabet import Alphabet
from covarlab.work import Workers, kernel, spans


class Objective:
    """The objective at a point that moves along lines. It starts with no couplings."""

    def __init__(
        self, codes: np.ndarray, weights: np.ndarray, q: int, field_penalty: float, penalty: float, workers: Workers
    ) -> None:
        self.codes = lanes.padded(codes, WIDTH, PADDING)
        self.weights = weights.astype(np.float32)
        self.field_penalty = field_penalty
        self.penalty = penalty
        self.workers = workers
        self.share = (weights / weights.sum()).astype(np.float32)
        counts = np.array([weights @ (self.codes == symbol) for symbol in range(q)])
        space = RowSpace if in_row_space(*codes.shape) else CouplingSpace
        self.space = space(self.codes, q, penalty, workers)
        self.fields = _independent_fields(counts, field_penalty)
        self.couplings = self.space.zeros()
        self.squared_norm = 0.0
        self.logits = np.tile(self.fields.astype(np.float32), (len(codes), 1, 1))
        self.residuals = np.empty_like(self.logits)
        # A step of no length finds the value and the gradient at the start.
        self._step(self.couplings, self.logits, np.zeros_like(self.fields), overlap=0.0, squared_norm=0.0, size=0.0)

    def _sweep(self, change: np.ndarray, field_change: np.ndarray, step: float | None) -> list[Any]:
        """The kernel's results, summed over all rows. With no step, it only measures the curvature."""
        arrays = self.logits, change, field_change.astype(np.float32), self.codes, self.weights, self.residuals
        parts = self.workers.map(
            lambda rows: _sweep(*arrays, step or 0.0, step is None, *rows), spans(len(change), change[0].size)
        )
        return [sum(part) for part in zip(*parts, strict=True)]

    def _curvature(self, change: np.ndarray, field_change: np.ndarray, squared_norm: float) -> float:
        """The second derivative along a direction, given by its logits, its fields and its couplings' norm."""
        penalties = self.field_penalty * np.sum(field_change**2) + self.penalty * squared_norm
        return self._sweep(change, field_change, None)[0] + 2 * penalties

    def _step(
        self,
        direction: np.ndarray,
        change: np.ndarray,
        field_change: np.ndarray,
        overlap: float,
        squared_norm: float,
        size: float,
    ) -> None:
        """Move along a direction. `overlap` is its dot product with the couplings."""
        loss, (residual, self.field_curvature) = self._sweep(change, field_change, size)
        self.space.add(self.couplings, direction, size)
        self.fields += size * field_change
        self.squared_norm += 2 * size * overlap + size**2 * squared_norm
        self.value = loss + self.field_penalty * np.sum(self.fields**2) + self.penalty * self.squared_norm
        self.field_gradient = residual + 2 * self.field_penalty * self.fields

    def coupling_gradient(self, out: np.ndarray) -> np.ndarray:
        """The gradient with the centred fields held still. It uses up the residuals: call it once after a step."""
        _centre(self.residuals, self.share, self.field_gradient.astype(np.float32))
        return self.space.gradient(self.residuals, self.couplings, out)

    def descend(
        self, direction: np.ndarray, field_direction: np.ndarray, slope: float, overlap: float, squared_norm: float
    ) -> float:
        """Take Newton's step along a line, and go back by halves while that is too far. Returns the step's size."""
        change = self.space.logits(direction)
        field_change = field_direction - np.tensordot(self.share, change, 1)
        field_change -= field_change.mean(0)  # shifting a whole column changes only the penalty, which is least at 0
        start = self.value
        size = -slope / self._curvature(change, field_change, squared_norm)
        self._step(direction, change, field_change, overlap, squared_norm, size)
        while self.value > start * (1 + 1e-7) + 0.1 * size * slope and -size * slope > 1e-9 * start:
            self._step(direction, change, field_change, overlap + size * squared_norm, squared_norm, -size / 2)
            size /= 2
        return size


def fit_potts(
    codes: np.ndarray,
    weights: np.ndarray,
    alphabet: Alphabet,
    field_penalty: float,
    penalty: float,
    tolerance: float,
    max_iterations: int,
    label: str,
) -> PottsModel:
    """Stop once the gradient puts the objective within `tolerance`, relatively, of its minimum."""
    columns = codes.shape[1]
    # The workers already use every core, and BLAS's own threads would spin against them.
    with Workers(label) as workers, threadpool_limits(1, "blas"):
        point = Objective(codes, weights, len(alphabet.symbols), field_penalty, penalty, workers)
        space = point.space
        scale = 1 / (2 * penalty + columns * (1 + 0.3 * field_penalty))  # one over the couplings' usual curvature
        direction, gradient, previous = (space.zeros() for _ in range(3))
        field_direction = np.zeros_like(point.fields)
        previous_fields = np.zeros_like(point.fields)
        previous_size = math.inf
        squared_norm = overlap = 0.0  # the direction's dot products with itself and with the couplings
        for iteration in range(max_iterations + 1):
            gradient, previous = point.coupling_gradient(out=previous), gradient  # two arrays take turns
            squared_gradient, along_previous, along_direction, along_couplings = space.dots(
                gradient, (gradient, previous, direction, point.couplings)
            )
            field_gradient = point.field_gradient
            scaled_fields = field_gradient / (point.field_curvature + 2 * field_penalty)
            field_size = np.sum(field_gradient * scaled_fields)
            # The penalty alone curves the objective by 2 λ_J, which bounds what the couplings can still gain.
            if squared_gradient / (4 * penalty) + field_size / 2 < tolerance * point.value:
                return _as_model(point, columns, alphabet, iteration)

            # How much of the last direction to keep, by Polak and Ribière's rule; none, if that would lead uphill.
            size = scale * squared_gradient + field_size
            repeated = scale * along_previous + np.sum(field_gradient * previous_fields)
            momentum = max(0.0, (size - repeated) / previous_size)
            slope = momentum * (along_direction + np.sum(field_gradient * field_direction)) - size
            if slope >= 0:
                momentum = 0.0
                slope = -size
            previous_fields = scaled_fields
            previous_size = size

            # The new direction. Its dot products follow from the old one's, with no pass over the couplings.
            space.add(direction, gradient, -scale, keep=momentum)
            field_direction = momentum * field_direction - scaled_fields
            squared_norm = (
                momentum**2 * squared_norm - 2 * momentum * scale * along_direction + scale**2 * squared_gradient
            )
            overlap = momentum * overlap - scale * along_couplings

            step = point.descend(direction, field_direction, slope, overlap, squared_norm)
            overlap += step * squared_norm
    raise ConvergenceError(
        f"{label} did not converge in {max_iterations} iterations. Raise its max_iterations, or its penalties."
    )


def _as_model(point: Objective, columns: int, alphabet: Alphabet, iterations: int) -> PottsModel:
    """The point without its padding, positions first. The couplings are a view of the solver's own."""
    couplings = point.space.couplings(point.couplings)
    return PottsModel(
        point.fields.T[:columns],
        couplings.transpose(1, 0, 3, 2)[:columns, :, :columns],
        letters=alphabet.symbols,
        alphabet=alphabet,
        minimum=float(point.value),
        iterations=iterations,
    )


def _independent_fields(counts: np.ndarray, penalty: float) -> np.ndarray:
    """Nearly the best fields of a model without couplings."""
    total = counts.sum(0)
    fields = np.log(counts + 0.1 + penalty)
    for _ in range(20):
        fields -= fields.mean(0)
        expected = total * np.exp(fields) / np.exp(fields).sum(0)
        fields -= np.clip((expected - counts + 2 * penalty * fields) / (expected + 2 * penalty), -1, 1)
    return fields - fields.mean(0)


@kernel
def _sweep(
    logits: np.ndarray,
    change: np.ndarray,
    field_change: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    step: float,
    curvature_only: bool,
    first: int,
    end: int,
) -> tuple[float, np.ndarray]:
    """For some rows, either the loss's curvature along `change`; or take a step, write w (P − x) to `residuals`,
    and return the loss with the sums over the rows of w (P − x) and of w P (1 − P).
    """
    q, columns = logits.shape[1:]
    sums = np.zeros((2, q, columns), np.float32)
    odds = np.empty(q * WIDTH, np.float32)
    zero = lanes.repeat(np.float32(0), WIDTH)
    result = lanes.repeat(0.0, WIDTH)
    for row in range(first, end):
        for column in range(0, columns, WIDTH):
            base = row * q * columns + column
            symbols = lanes.load(codes, row * columns + column, WIDTH)
            weight = lanes.where(symbols == PADDING, zero, weights[row])

            top = zero - np.inf  # the largest logit
            own = zero  # that of the row's own symbol
            for a in range(q):
                logit = lanes.load(logits, base + a * columns, WIDTH)
                if not curvature_only:
                    move = lanes.load(change, base + a * columns, WIDTH)
                    logit = logit + (move + lanes.load(field_change, a * columns + column, WIDTH)) * step
                    lanes.store(logits, base + a * columns, logit)
                top = lanes.where(logit > top, logit, top)
                own = lanes.where(symbols == a, logit, own)

            norm = zero
            for a in range(q):
                odd = lanes.exp(lanes.load(logits, base + a * columns, WIDTH) - top)
                lanes.store(odds, a * WIDTH, odd)
                norm = norm + odd

            if curvature_only:  # the variance of the move under P
                mean = square = zero
                for a in range(q):
                    move = lanes.load(change, base + a * columns, WIDTH)
                    move = move + lanes.load(field_change, a * columns + column, WIDTH)
                    part = lanes.load(odds, a * WIDTH, WIDTH) * move
                    mean = mean + part
                    square = square + part * move
                result = result + lanes.widen(weight * (square - mean * mean / norm) / norm)
                continue

            surprise = lanes.widen(top - own) + lanes.log2(lanes.widen(norm)) * math.log(2)
            result = result + lanes.widen(weight) * surprise
            scale = 1.0 / norm
            for a in range(q):
                at = a * columns + column
                p = lanes.load(odds, a * WIDTH, WIDTH) * scale
                expected = weight * p
                residual = lanes.where(symbols == a, expected - weight, expected)
                lanes.store(residuals, base + a * columns, residual)
                lanes.store(sums, at, lanes.load(sums, at, WIDTH) + residual)
                lanes.store(sums, q * columns + at, lanes.load(sums, q * columns + at, WIDTH) + expected * (1.0 - p))
    return lanes.total(result), sums


@kernel
def _centre(residuals: np.ndarray, share: np.ndarray, total: np.ndarray) -> None:
    """Take from each row its share of the total."""
    for row in range(len(share)):
        for at in range(0, total.size, WIDTH):
            own = lanes.load(residuals, row * total.size + at, WIDTH)
            lanes.store(residuals, row * total.size + at, own - lanes.load(total, at, WIDTH) * share[row])
