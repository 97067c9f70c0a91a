import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from covarlab.msa.weights import matches_needed, sequence_weights


@given(st.integers(1, 300), st.integers(1, 200), st.integers(1, 10), st.booleans())
def test_weights_equal_the_direct_count(rows, columns, tenths, above):
    rng = np.random.default_rng(rows)
    codes = (rng.random((rows, columns)) < rng.random((rows, 1)) / 2).astype(np.uint8) * 20
    matches = (codes[:, None] == codes).sum(2) * 10
    neighbours = (matches > tenths * columns if above else matches >= tenths * columns) | np.eye(rows, dtype=bool)
    found = sequence_weights(codes, matches_needed(tenths / 10, columns, above))
    np.testing.assert_array_equal(found, 1 / neighbours.sum(1))


def test_arsc(maps, shared):
    from benchmarks.families import arsc_codes

    np.testing.assert_allclose(sequence_weights(arsc_codes(), matches_needed(0.9, 138)), maps["weights"].ravel())
