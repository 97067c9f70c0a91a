import itertools
import math
from collections import Counter

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import covarlab as cl
from covarlab.methods import corrections
from covarlab.msa.sample import Sample


def direct(codes, order):
    """The paper's formula, one count table at a time."""
    weights = 1 / ((codes[:, None] == codes).sum(2) * 10 >= 9 * codes.shape[1]).sum(1)
    effective = round(weights.sum())
    total = effective + effective / len(codes)

    def entropy(*columns):
        cells = Counter()
        for row, weight in zip(codes[:, columns].tolist(), weights, strict=True):
            cells[tuple(row)] += weight
        v = np.array(list(cells.values())) + effective / len(codes) / (21 * max(len(columns), 1) * total)
        return math.log2(total) - (v * np.log2(v)).sum() / total if columns else 0

    def information(i, j):
        others = itertools.combinations(set(range(codes.shape[1])) - {i, j}, order - 2)
        return np.mean([entropy(i, *k) + entropy(j, *k) - entropy(*k) - entropy(i, j, *k) for k in others])

    return information


@given(st.integers(2, 90), st.integers(4, 20), st.sampled_from([2, 4, 21]), st.sampled_from([cl.MI, cl.MI3D, cl.MI4D]))
def test_the_kernel_equals_the_formula(rows, columns, symbols, method):
    rng = np.random.default_rng(rows * columns)
    codes = rng.integers(symbols, size=(rows, columns)) * (rng.random((rows, columns)) < rng.random(columns))
    i, j = rng.choice(columns, 2, replace=False)
    assert method().fit(Sample(codes)).raw[i, j] == pytest.approx(direct(codes, method.dimensions)(i, j), abs=1e-9)


@pytest.mark.parametrize("method", ["mi", "mi3d", "mi4d"])
def test_arsc_equals_the_reference(method, arsc, maps):
    np.testing.assert_allclose(arsc.raw.sel(algorithm=method), maps[f"raw_{method}"], atol=1e-9, rtol=0)
    np.testing.assert_allclose(arsc.score.sel(algorithm=method), maps[f"score_{method}"], atol=1e-6, rtol=0)


def test_the_number_of_threads_changes_nothing():
    codes = np.random.default_rng(0).integers(6, size=(400, 100))
    threaded, threads = cl.MI3D().fit(Sample(codes)).score, numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        np.testing.assert_array_equal(cl.MI3D().fit(Sample(codes)).score, threaded)
    finally:
        numba.set_num_threads(threads)


def test_corrections_on_a_case_worked_out():
    scores = np.array([[np.nan, 1, 2], [1, np.nan, 6], [2, 6, np.nan]])
    assert corrections.apc(scores)[0, 1] == pytest.approx(1 - 1.5 * 3.5 / 3)
    # With two entries to a row, each z is ±1/√2.
    np.testing.assert_allclose(corrections.zpx(scores)[[0, 0, 1], [1, 2, 2]], [-0.5, -0.5, 0.5])
    assert corrections.gap_weight(scores, np.full((3, 3), 0.5), 3)[1, 2] == 5 / 8


@pytest.mark.parametrize("columns", [4, 7, 20])
def test_sampling_every_pair_is_exact(columns):
    sample = Sample(np.random.default_rng(0).integers(4, size=(50, columns)))
    np.testing.assert_allclose(cl.MI4DSampled(matchings=columns).fit(sample).raw, cl.MI4D().fit(sample).raw, atol=1e-9)
