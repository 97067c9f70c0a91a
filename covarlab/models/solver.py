"""Fitting a symmetric Potts model by pseudolikelihood: the solver under plmDCA and GREMLIN.

It minimises Σ_n w_n Σ_i −ln P(x_ni | the rest of row n) + λ_h Σ ‖h_i‖² + λ_J Σ_{i<j} ‖J_ij‖² by conjugate gradients.
The logits are linear in the parameters, so a line search needs no further pass over the couplings. The couplings act
on centred rows, which keeps them from competing with the fields and cuts the iterations severalfold. SciPy's
optimisers would hold dozens of double-precision copies of the 441 L² couplings.

Arrays of logits are rows × symbols × columns, float32, with the columns padded for vector lanes.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from covarlab.errors import ConvergenceError
from covarlab.kernels import lanes
from covarlab.kernels.onehot import WIDTH
from covarlab.models.couplings import CouplingSpace, RowSpace, in_row_space
from covarlab.work import Workers, kernel, spans


@dataclass(frozen=True)
class Potts:
    """`fields[a, i]` and `couplings[a, i, b, j]`, and the value of the objective there."""

    fields: np.ndarray
    couplings: np.ndarray
    minimum: float
    iterations: int


class Objective:
    """The objective at a point that moves along lines. It starts with no couplings."""

    def __init__(
        self, codes: np.ndarray, weights: np.ndarray, q: int, field_penalty: float, penalty: float, workers: Workers
    ) -> None:
        self.codes, self.weights = lanes.padded(codes, WIDTH, 255), weights.astype(np.float32)
        self.field_penalty, self.penalty, self.workers = field_penalty, penalty, workers
        self.share = (weights / weights.sum()).astype(np.float32)
        counts = np.array([weights @ (self.codes == symbol) for symbol in range(q)])
        space = RowSpace if in_row_space(*codes.shape) else CouplingSpace
        self.space = space(self.codes, q, penalty, workers)
        self.fields = _independent_fields(counts, field_penalty)
        self.couplings, self.squared_norm = self.space.zeros(), 0.0
        self.logits = np.tile(self.fields.astype(np.float32), (len(codes), 1, 1))
        self.residuals = np.empty_like(self.logits)
        self._step(self.couplings, self.logits, 0 * self.fields, 0.0, 0.0, 0.0)

    def _sweep(self, change: np.ndarray, field_change: np.ndarray, step: float | None) -> list[Any]:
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
        start, size = self.value, -slope / self._curvature(change, field_change, squared_norm)
        self._step(direction, change, field_change, overlap, squared_norm, size)
        while self.value > start * (1 + 1e-7) + 0.1 * size * slope and -size * slope > 1e-9 * start:
            self._step(direction, change, field_change, overlap + size * squared_norm, squared_norm, -size / 2)
            size /= 2
        return size


def fit_potts(
    codes: np.ndarray,
    weights: np.ndarray,
    q: int,
    field_penalty: float,
    penalty: float,
    tolerance: float,
    max_iterations: int,
    label: str,
) -> Potts:
    """Stop once the gradient puts the objective within `tolerance`, relatively, of its minimum."""
    # The workers already use every core, and BLAS's own threads would spin against them.
    with Workers(label) as workers, threadpool_limits(1, "blas"):
        point = Objective(codes, weights, q, field_penalty, penalty, workers)
        space = point.space
        direction, gradient, previous = space.zeros(), space.zeros(), space.zeros()
        scale = 1 / (2 * penalty + codes.shape[1] * (1 + 0.3 * field_penalty))  # the couplings' usual curvature
        field_direction, previous_fields, previous_size = 0 * point.fields, 0 * point.fields, math.inf
        squared_norm = overlap = 0.0  # the direction's dot products with itself and with the couplings
        for iteration in range(max_iterations + 1):
            gradient, previous, field_gradient = point.coupling_gradient(previous), gradient, point.field_gradient
            squared_gradient, *along = space.dots(gradient, (gradient, previous, direction, point.couplings))
            scaled_fields = field_gradient / (point.field_curvature + 2 * field_penalty)
            field_size = np.sum(field_gradient * scaled_fields)
            # The penalty alone curves the objective by 2 λ_J, which bounds what the couplings can still gain.
            if squared_gradient / (4 * penalty) + field_size / 2 < tolerance * point.value:
                columns = codes.shape[1]
                couplings = space.couplings(point.couplings)[:, :columns, :, :columns]
                return Potts(point.fields[:, :columns], couplings, float(point.value), iteration)

            size = scale * squared_gradient + field_size
            repeated = scale * along[0] + np.sum(field_gradient * previous_fields)
            momentum = max(0.0, (size - repeated) / previous_size)  # Polak and Ribière
            slope = momentum * (along[1] + np.sum(field_gradient * field_direction)) - size
            if slope >= 0:
                momentum, slope = 0.0, -size
            space.add(direction, gradient, -scale, keep=momentum)
            field_direction = momentum * field_direction - scaled_fields
            previous_fields, previous_size = scaled_fields, size
            squared_norm = momentum**2 * squared_norm - 2 * momentum * scale * along[1] + scale**2 * squared_gradient
            overlap = momentum * overlap - scale * along[2]
            overlap += point.descend(direction, field_direction, slope, overlap, squared_norm) * squared_norm
    raise ConvergenceError(
        f"{label} did not converge in {max_iterations} iterations. Raise its max_iterations, or its penalties."
    )


def _independent_fields(counts: np.ndarray, penalty: float) -> np.ndarray:
    """Nearly the best fields of a model without couplings."""
    total, fields = counts.sum(0), np.log(counts + 0.1 + penalty)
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
    sums, odds = np.zeros((2, q, columns), np.float32), np.empty(q * WIDTH, np.float32)
    zero, result = lanes.repeat(np.float32(0), WIDTH), lanes.repeat(0.0, WIDTH)
    for row in range(first, end):
        for column in range(0, columns, WIDTH):
            symbols, base = lanes.load(codes, row * columns + column, WIDTH), row * q * columns + column
            weight = lanes.where(symbols == 255, zero, weights[row])
            top, own = zero - np.inf, zero
            for a in range(q):
                logit = lanes.load(logits, base + a * columns, WIDTH)
                if not curvature_only:
                    move = lanes.load(change, base + a * columns, WIDTH)
                    logit = logit + (move + lanes.load(field_change, a * columns + column, WIDTH)) * step
                    lanes.store(logits, base + a * columns, logit)
                top, own = lanes.where(logit > top, logit, top), lanes.where(symbols == a, logit, own)
            norm = zero
            for a in range(q):
                odd = lanes.exp(lanes.load(logits, base + a * columns, WIDTH) - top)
                lanes.store(odds, a * WIDTH, odd)
                norm = norm + odd
            if curvature_only:
                mean, square = zero, zero
                for a in range(q):
                    move = lanes.load(change, base + a * columns, WIDTH)
                    move = move + lanes.load(field_change, a * columns + column, WIDTH)
                    part = lanes.load(odds, a * WIDTH, WIDTH) * move
                    mean, square = mean + part, square + part * move
                result = result + lanes.widen(weight * (square - mean * mean / norm) / norm)
                continue
            surprise = lanes.widen(top - own) + lanes.log2(lanes.widen(norm)) * math.log(2)
            result, scale = result + lanes.widen(weight) * surprise, 1.0 / norm
            for a in range(q):
                p, at = lanes.load(odds, a * WIDTH, WIDTH) * scale, a * columns + column
                expected = weight * p
                residual = lanes.where(symbols == a, expected - weight, expected)
                lanes.store(residuals, base + a * columns, residual)
                lanes.store(sums, at, lanes.load(sums, at, WIDTH) + residual)
                lanes.store(sums, q * columns + at, lanes.load(sums, q * columns + at, WIDTH) + expected * (1.0 - p))
    return lanes.total(result), sums


@kernel
def _centre(residuals: np.ndarray, share: np.ndarray, total: np.ndarray) -> None:
    for row in range(len(share)):
        for at in range(0, total.size, WIDTH):
            own = lanes.load(residuals, row * total.size + at, WIDTH)
            lanes.store(residuals, row * total.size + at, own - lanes.load(total, at, WIDTH) * share[row])
