"""Fitting a symmetric Potts model by pseudolikelihood: the solver under plmDCA and GREMLIN.

It minimises Σ_n w_n Σ_i −ln P(x_ni | the rest of row n) + λ_h Σ ‖h_i‖² + λ_J Σ_{i<j} ‖J_ij‖² by conjugate gradients.
The logits are linear in the parameters, so a line search needs no further pass over the couplings. The couplings act
on centred rows, which keeps them from competing with the fields and cuts the iterations severalfold. SciPy's
optimisers would hold dozens of double-precision copies of the 441 L² couplings.

Arrays of logits are rows × symbols × columns, float32, with the columns padded for vector lanes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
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

_PART = 200  # columns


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
        rows, columns = codes.shape
        space = RowSpace if in_row_space(rows, columns, q) else CouplingSpace
        self.space = space(self.codes, q, penalty, workers)
        self.fields = _independent_fields(counts, field_penalty)
        self.couplings = self.space.origin()
        self.squared_norm = 0.0
        self.logits = np.tile(self.fields.astype(np.float32), (rows, 1, 1))
        # A step of no length finds the value and the gradient at the start.
        self._step(self.couplings, self.logits, np.zeros_like(self.fields), overlap=0.0, squared_norm=0.0, size=0.0)

    def _sweep(self, change: np.ndarray, field_change: np.ndarray, step: float | None) -> list[Any]:
        """The kernel's results, summed over all rows. With no step, it only measures the curvature."""
        arrays = self.logits, change, field_change.astype(np.float32), self.codes, self.weights, self.space.residuals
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

    def coupling_gradient(self) -> np.ndarray:
        """The gradient with the centred fields held still. It uses up the residuals: call it once after a step."""
        _centre(self.space.residuals, self.share, self.field_gradient.astype(np.float32))
        return self.space.gradient(self.couplings)

    def descend(
        self, direction: np.ndarray, field_direction: np.ndarray, slope: float, overlap: float, squared_norm: float
    ) -> None:
        """Take Newton's step along a line, and go back by halves while that is too far."""
        change = self.space.logits(direction)
        field_change = field_direction - np.tensordot(self.share, change, 1)
        field_change -= field_change.mean(0)  # shifting a whole column changes only the penalty, which is least at 0
        start = self.value
        size = -slope / self._curvature(change, field_change, squared_norm)
        self._step(direction, change, field_change, overlap, squared_norm, size)
        while self.value > start * (1 + 1e-7) + 0.1 * size * slope and -size * slope > 1e-9 * start:
            change = self.space.logits(direction)  # the step may have left its residuals there
            self._step(direction, change, field_change, overlap + size * squared_norm, squared_norm, -size / 2)
            size /= 2


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted model, whose couplings are still held as the solver held them."""

    point: Objective
    columns: int
    iterations: int

    def tables(self, columns: np.ndarray) -> np.ndarray:
        """J[a, i, b, j] among some columns."""
        return self.point.space.tables(self.point.couplings, columns)

    def pair_values(self, of_tables: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What a function makes of each pair's table: columns × columns. It is given a part of a long J at a time."""
        values = np.empty((self.columns,) * 2)
        is_held_whole = not isinstance(self.point.space, RowSpace)
        count = 2 if is_held_whole else max(2, math.ceil(self.columns / _PART))
        parts = np.array_split(np.arange(self.columns), count)
        for own in map(np.concatenate, combinations(parts, 2)):
            values[np.ix_(own, own)] = of_tables(self.tables(own))
        return values

    def substitutions(self) -> np.ndarray:
        """What each symbol in each column would add to the first row's score: columns × symbols."""
        logits = self.point.logits[0].T[: self.columns].astype(float)
        return logits - np.take_along_axis(logits, self.point.codes[0, : self.columns, None], axis=1)

    def model(self, alphabet: Alphabet) -> PottsModel:
        """Positions first, and without padding. The couplings may be a view of the solver's own."""
        return PottsModel(
            self.point.fields.T[: self.columns],
            self.tables(np.arange(self.columns)).transpose(1, 0, 3, 2),
            letters=alphabet.symbols,
            alphabet=alphabet,
            minimum=float(self.point.value),
            iterations=self.iterations,
        )


def fit_potts(
    codes: np.ndarray,
    weights: np.ndarray,
    q: int,
    field_penalty: float,
    penalty: float,
    tolerance: float,
    max_iterations: int,
    workers: Workers,
) -> Solution:
    """Stop once the gradient puts the objective within `tolerance`, relatively, of its minimum."""
    columns = codes.shape[1]
    # The workers already use every core, and BLAS's own threads would spin against them.
    with threadpool_limits(1, "blas"):
        point = Objective(codes, weights, q, field_penalty, penalty, workers)
        space = point.space
        scale = 1 / (2 * penalty + columns * (1 + 0.3 * field_penalty))  # one over the couplings' usual curvature
        direction = space.direction()
        field_direction = np.zeros_like(point.fields)
        slope = -math.inf
        for iteration in range(max_iterations + 1):
            gradient = point.coupling_gradient()
            squared_gradient, along_direction = space.dots(gradient, (gradient, direction))
            field_gradient = point.field_gradient
            scaled_fields = field_gradient / (point.field_curvature + 2 * field_penalty)
            field_size = np.sum(field_gradient * scaled_fields)
            # The penalty alone curves the objective by 2 λ_J, which bounds what the couplings can still gain.
            if squared_gradient / (4 * penalty) + field_size / 2 < tolerance * point.value:
                return Solution(point, columns, iteration)

            # How much of the last direction to keep, by Dai and Yuan's rule, which needs no earlier gradient.
            size = scale * squared_gradient + field_size
            slope_left = along_direction + np.sum(field_gradient * field_direction)
            momentum = size / (slope_left - slope) if slope_left > slope else 0.0
            slope = momentum * slope_left - size

            space.add(direction, gradient, -scale, keep=momentum)
            field_direction = momentum * field_direction - scaled_fields
            point.descend(direction, field_direction, slope, *space.dots(direction, (point.couplings, direction)))
    raise ConvergenceError(
        f"{workers.label} did not converge in {max_iterations} iterations. Raise its max_iterations, or its penalties."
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
