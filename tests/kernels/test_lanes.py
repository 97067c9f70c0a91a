"""The vector logarithm and exponential, against NumPy's and the accuracy that they state."""

import numba
import numpy as np

from covarlab.kernels import lanes

WIDTH = 16


def in_lanes(function, values):
    @numba.njit
    def apply(array):
        for at in range(0, len(array), WIDTH):
            lanes.store(array, at, function(lanes.load(array, at, WIDTH)))

    padded = lanes.padded(values, WIDTH, values[0])
    apply(padded)
    return padded[: len(values)]


def test_log2_is_right_to_1e_minus_12():
    seams = np.array([np.sqrt(0.5), 1, np.sqrt(2)])  # where the mantissa's range ends
    x = np.r_[np.linspace(0.5, 2, 10**5), np.logspace(-300, 300, 10**5), seams, np.nextafter(seams, 0)]
    np.testing.assert_allclose(in_lanes(lanes.log2, x), np.log2(x), rtol=0, atol=1e-12)


def test_log2_of_a_power_of_two_is_exact():
    powers = np.arange(-1022.0, 1024)
    np.testing.assert_array_equal(in_lanes(lanes.log2, 2**powers), powers)


def test_exp_is_as_accurate_as_it_says():
    x = -np.r_[0, np.linspace(0, 40, 10**6), np.logspace(-30, 0, 10**4)].astype(np.float32)
    error = np.abs(in_lanes(lanes.exp, x) / np.exp(x.astype(float)) - 1)
    assert (error < (3 + np.abs(x)) * 1e-7).all()


def test_exp_stays_level_below_minus_40():
    x = np.array([-40, -40.1, -100, -1e30, -np.inf], np.float32)
    np.testing.assert_allclose(in_lanes(lanes.exp, x), np.exp(-40), rtol=5e-6)
