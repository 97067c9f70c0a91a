"""Linear predictive coding: a signal of any length as a few cepstral coefficients."""

import numpy as np

ORDER, COEFFICIENTS = 6, 9


def autocorrelation(signals: np.ndarray) -> np.ndarray:
    """r(0) to r(6) of signals that run along the first axis, with no mean removed."""
    size = len(signals)
    lags = range(ORDER + 1)
    return np.array([np.einsum("t...,t...->...", signals[lag:], signals[: max(size - lag, 0)]) for lag in lags])


def predictor(r: np.ndarray) -> np.ndarray:
    """a_1 to a_6, by the Levinson–Durbin recursion; zeros where the signal is."""
    a = np.zeros_like(r[1:])
    error = r[0]
    for n in range(ORDER):
        reflection = (r[n + 1] - (a[:n] * r[n:0:-1]).sum(0)) / np.where(error > 0, error, np.inf)
        a[:n] -= reflection * a[:n][::-1]
        a[n] = reflection
        error = error * (1 - reflection**2)
    return a


def cepstra(a: np.ndarray) -> np.ndarray:
    """c_1 to c_9, by c_n = a_n + Σ (k / n) c_k a_(n − k)."""
    c = np.zeros((COEFFICIENTS, *a.shape[1:]))
    c[:ORDER] = a
    for n in range(1, COEFFICIENTS + 1):
        for k in range(max(1, n - ORDER), n):
            c[n - 1] += k / n * c[k - 1] * a[n - k - 1]
    return c
