"""Sparse inverse covariance (Friedman et al. 2008): the solver under both PSICOVs."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from covarlab.errors import ConvergenceError
from covarlab.work import Workers, kernel, spans


@dataclass(frozen=True)
class Solution:
    """The estimated covariance W, and in each row the regression of that variable on the others."""

    covariance: np.ndarray
    regressions: np.ndarray
    penalty: float

    @property
    def precision(self) -> np.ndarray:
        """Θ = W⁻¹, with its exact zeros."""
        diagonal = 1 / (np.diag(self.covariance) - np.einsum("ij,ij->i", self.covariance, self.regressions))
        theta = (np.eye(len(diagonal)) - self.regressions) * diagonal[:, None]
        return (theta + theta.T) / 2


def shrink(covariance: np.ndarray, workers: Workers) -> float:
    """Make a matrix positive definite in place: (1 − t) C + t mean(diag C) I, with the least t in steps of 1e-4."""
    size = len(covariance)
    mean = np.diag(covariance).mean()
    if size <= 1000:
        least = np.linalg.eigvalsh(covariance)[0]
    else:
        start = np.random.default_rng(0).normal(size=size)
        least = workers.call(scipy.sparse.linalg.eigsh, covariance, 1, which="SA", v0=start, tol=1e-7)[0][0]
    t = 0.0 if least > 1e-12 * mean else (math.floor(1e4 * max(-least, 0) / (mean - least)) + 1) / 1e4
    covariance *= 1 - t
    covariance[np.diag_indices(size)] += t * mean
    return t


def graphical_lasso(
    observed: np.ndarray,
    penalty: float,
    groups: np.ndarray,
    tolerance: float,
    max_iterations: int,
    workers: Workers,
    start: Solution | None = None,
) -> Solution:
    """Minimise −ln det Θ + tr(SΘ) + penalty Σ|Θ|, with Θ held at 0 between variables of one group.

    S is the `observed` covariance, in whose precision the work is done. It has converged when a sweep moves no entry
    of W by `tolerance` × penalty. `start` is the solution at a larger penalty.
    """
    if start is None:
        covariance = observed + np.eye(len(observed), dtype=observed.dtype) * penalty
        regressions = np.zeros_like(observed)
    else:
        covariance = observed + penalty / start.penalty * (start.covariance - observed)
        regressions = start.regressions.copy()
    moved = penalty
    for _ in range(max_iterations):
        accuracy = 0.1 * max(min(moved, penalty) / 10, tolerance * penalty)  # no finer than the sweeps need
        problem = observed, covariance, regressions, groups, penalty, accuracy
        moved = max(workers.call(_sweep, *problem, *part) for part in spans(len(observed), 20 * len(observed)))
        if moved < tolerance * penalty:
            return Solution(covariance, regressions, penalty)
    raise ConvergenceError(
        f"The graphical lasso did not converge in {max_iterations} sweeps. Raise the method's max_iterations."
    )


@kernel
def _sweep(
    observed: np.ndarray,
    covariance: np.ndarray,
    regressions: np.ndarray,
    groups: np.ndarray,
    penalty: float,
    accuracy: float,
    first: int,
    end: int,
) -> float:
    """Solve each variable's lasso on those that are active, until no other wants to be. Returns W's largest change."""
    size = len(observed)
    fitted = np.empty(size, covariance.dtype)
    active = np.empty(size, np.int64)
    moved = 0.0
    for j in range(first, end):
        beta = regressions[j]
        fitted[:] = observed[j]
        solved = False
        for _ in range(100):
            count = 0
            newcomers = False
            for k in range(size):
                wants_in = groups[k] != groups[j] and abs(observed[j, k] - fitted[k]) > penalty + accuracy
                if beta[k] != 0 or wants_in:
                    active[count] = k
                    count += 1
                    newcomers |= beta[k] == 0
            if solved and not newcomers:
                break
            solved = _lasso(covariance, observed[j], beta, active[:count], penalty, accuracy)
            fitted[:] = 0
            for k in active[:count]:
                if beta[k] != 0:
                    _add_row(fitted, covariance[k], beta[k])
        else:
            moved = np.inf
        for k in range(size):
            if k != j:
                moved = max(moved, abs(fitted[k] - covariance[j, k]))
                covariance[j, k] = covariance[k, j] = fitted[k]
    return moved


@kernel
def _lasso(
    covariance: np.ndarray,
    target: np.ndarray,
    beta: np.ndarray,
    active: np.ndarray,
    penalty: float,
    accuracy: float,
) -> bool:
    """Coordinate descent on a compact copy of the active variables. Returns whether it settled."""
    gram = np.empty((len(active), len(active)), beta.dtype)
    slack = np.empty(len(active))
    for a, k in enumerate(active):
        slack[a] = target[k]
    for a, k in enumerate(active):
        for b, other in enumerate(active):
            gram[a, b] = covariance[k, other]
        _add_row(slack, gram[a], -beta[k])
    for _ in range(1000):
        largest = 0.0
        for a, k in enumerate(active):
            pull = slack[a] + gram[a, a] * beta[k]
            # Rounded as it will be stored: otherwise the slack drifts, and tied variables never settle.
            best = beta.dtype.type(math.copysign(max(abs(pull) - penalty, 0), pull) / gram[a, a])
            if best != beta[k]:
                _add_row(slack, gram[a], float(beta[k]) - float(best))
                largest = max(largest, abs(best - beta[k]) * gram[a, a])
                beta[k] = best
        if largest < accuracy:
            return True
    return False


@kernel
def _add_row(target: np.ndarray, row: np.ndarray, scale: float) -> None:
    factor = target.dtype.type(scale)
    for k in range(len(target)):
        target[k] += factor * row[k]
