"""MaxSub (Siew et al. 2000): how much of a model lies on the true structure."""

from dataclasses import dataclass

import numpy as np

from covarlab.structure.motion import Motion
from covarlab.work import kernel

THRESHOLD = 3.5  # Å
_SEED = 4


@dataclass(frozen=True)
class Superposition:
    """`motion` puts the template on the query. `close` marks the aligned pairs in the largest set found."""

    score: float
    motion: Motion
    close: np.ndarray


def superpose(query: np.ndarray, template: np.ndarray, path: np.ndarray) -> Superposition:
    """From each sequence's Cα positions, NaN where they are missing, and the aligned pairs' offsets into them."""
    fixed, moving = query[path[:, 0]], template[path[:, 1]]
    known = ~np.isnan(fixed + moving).any(1)
    total, motion, chosen = _largest_set(fixed[known], moving[known])
    close = np.zeros(len(path), bool)
    close[known] = chosen
    return Superposition(total / len(query), Motion.from_rows(motion), close)


@kernel
def _largest_set(fixed: np.ndarray, moving: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Grow a set from every run of four pairs. The largest's summed closeness, its motion (3 × 4) and its members."""
    size = len(fixed)
    x, y = fixed.T.copy(), moving.T.copy()
    best_count, best_total = 0, 0.0
    best_motion = np.eye(3, 4)
    best = np.zeros(size, np.bool_)
    member = np.empty(size, np.bool_)
    squares = np.empty(size)  # each pair's squared distance, under `motion`
    motion = np.empty((3, 4))
    sums = np.empty((4, 4))
    work = np.empty((2, 4, 4))
    for first in range(size - _SEED + 1):
        member[:] = False
        sums[:] = 0
        squares[:] = np.inf
        squares[first : first + _SEED] = 0
        for step in range(5):
            reach = (THRESHOLD * step / 4) ** 2
            grown = False
            for k in range(size):
                if squares[k] <= reach and not member[k]:
                    member[k] = grown = True
                    for a in range(4):
                        for b in range(4):
                            sums[a, b] += (y[a, k] if a < 3 else 1.0) * (x[b, k] if b < 3 else 1.0)
            if grown:
                _fit(sums, work, motion)
                squares[:] = 0
                for a in range(3):
                    p, q, r, shift = motion[a]
                    for k in range(size):
                        squares[k] += (p * y[0, k] + q * y[1, k] + r * y[2, k] + shift - x[a, k]) ** 2
        count, total = 0, 0.0
        for k in range(size):
            member[k] &= squares[k] <= THRESHOLD**2
            if member[k]:
                count += 1
                total += 1 / (1 + squares[k] / THRESHOLD**2)
        if count > best_count:
            best_count, best_total = count, total
            best_motion = motion.copy()
            best = member.copy()
    return best_total, best_motion, best


@kernel
def _fit(sums: np.ndarray, work: np.ndarray, motion: np.ndarray) -> None:
    """The least-squares motion, by Horn's quaternion, from Σ (moving, 1)(fixed, 1)ᵀ.

    Tuning needs millions of these, so the leading eigenvector is found by squaring, with no call to LAPACK.
    """
    count = sums[3, 3]
    key = work[0]  # the matrix whose leading eigenvector is the quaternion
    s = work[1]  # the covariance of the two sets of points
    norm = 1e-12
    for a in range(3):
        for b in range(3):
            s[a, b] = sums[a, b] - sums[a, 3] * sums[3, b] / count
            norm += s[a, b] ** 2
    trace = s[0, 0] + s[1, 1] + s[2, 2]
    shift = np.sqrt(3 * norm)  # makes every eigenvalue positive
    key[0, 0] = trace + shift
    for a in range(3):
        key[0, a + 1] = key[a + 1, 0] = s[(a + 1) % 3, (a + 2) % 3] - s[(a + 2) % 3, (a + 1) % 3]
        for b in range(3):
            key[a + 1, b + 1] = s[a, b] + s[b, a]
        key[a + 1, a + 1] += shift - trace
    for step in range(16):
        old, new = work[step % 2], work[1 - step % 2]
        scale = 1 / (old[0, 0] + old[1, 1] + old[2, 2] + old[3, 3]) ** 2
        for a in range(4):
            for b in range(4):
                new[a, b] = scale * (
                    old[a, 0] * old[0, b] + old[a, 1] * old[1, b] + old[a, 2] * old[2, b] + old[a, 3] * old[3, b]
                )
    row = 0
    for a in range(1, 4):
        row = a if key[a, a] > key[row, row] else row
    w, v = key[row, 0], key[row, 1:]
    length = w**2 + v[0] ** 2 + v[1] ** 2 + v[2] ** 2
    for a in range(3):
        b, c = (a + 1) % 3, (a + 2) % 3
        motion[a, a] = 2 * (w**2 + v[a] ** 2) / length - 1
        motion[a, b] = 2 * (v[a] * v[b] - w * v[c]) / length
        motion[a, c] = 2 * (v[a] * v[c] + w * v[b]) / length
        moved = motion[a, 0] * sums[0, 3] + motion[a, 1] * sums[1, 3] + motion[a, 2] * sums[2, 3]
        motion[a, 3] = (sums[3, a] - moved) / count
