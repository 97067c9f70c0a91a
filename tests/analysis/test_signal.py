"""`assess` promises no contacts where the columns don't covary at all."""

import numpy as np
import pytest

import covarlab as cl
from covarlab.analysis import quality
from covarlab.msa.sample import Sample
from covarlab.msa.signal import independence_p
from tests.helpers import ROWS, fasta


@pytest.fixture(scope="module")
def rhomboid():
    return cl.read_alignment(cl.example("rhomboid")[0])


def shuffled(alignment, keep_gaps, seed=0):
    rng = np.random.default_rng(seed)
    codes = alignment.codes.copy()
    for column in codes[1:].T:
        moves = (column != alignment.alphabet.gap) | (not keep_gaps)
        column[moves] = rng.permutation(column[moves])
    return cl.Alignment.from_rows(map(alignment.alphabet.decode, codes))


@pytest.mark.parametrize(("rows", "depth"), [(50, "Very shallow"), (400, "Moderate"), (2767, "Deep")])
def test_a_family_keeps_its_verdict_and_loses_it_when_shuffled(rhomboid, rows, depth):
    family = rhomboid.subsample(rows)
    real = cl.assess(family).attrs
    assert real["verdict"].startswith(depth) and real["signal_p"] < 1e-10
    for keep_gaps in (False, True):
        told = cl.assess(shuffled(family, keep_gaps)).attrs
        assert told["verdict"].startswith("No covariation") and "%" not in told["verdict"]
        assert told["signal_p"] > 0.001


@pytest.mark.parametrize("rows", [10, 80])
def test_shuffled_columns_seldom_get_a_small_p(rhomboid, rows):
    codes = rhomboid.subsample(rows).codes[:, 40:100]
    rng = np.random.default_rng(0)
    p = np.array([independence_p(Sample(rng.permuted(codes, axis=0))) for _ in range(100)])
    assert (p < 0.05).sum() <= 8 and p.min() < 0.5


def test_a_nearly_empty_column_is_not_called_conserved():
    rows = ["WC" + ROWS[0], *("-C" + row for row in ROWS[1:])]
    for values in (cl.assess(fasta(rows)).conservation, cl.conservation(cl.analyze(fasta(rows), methods="mi"))):
        assert np.isnan(values[0]) and values[1] == 1 and values[1:].notnull().all()


def test_a_result_is_assessed_as_it_was_analyzed():
    options = {"reference": 3, "positions": (5, 25), "filters": {"min_identity": 0.4}}
    result = cl.analyze(fasta(ROWS), methods="mi", **options)
    assert cl.assess(result).identical(cl.assess(fasta(ROWS), **options))
    assert cl.assess(result, filters={}).attrs["rows"] == 40 > result.attrs["rows"]


def test_one_coupled_pair_is_signal_enough():
    verdicts = [cl.assess(cl.simulate(cl.plant(pairs, 100), 200)).attrs["verdict"] for pairs in ([(5, 15)], [])]
    assert [verdict.split(".")[0] for verdict in verdicts] == ["Moderate", "No covariation"]


def test_nucleotides_and_invariant_rows():
    letters = np.random.default_rng(0).choice(list("ACGU"), (100, 30))
    assert cl.assess(cl.Alignment.from_rows(map("".join, letters))).attrs["verdict"].startswith("No covariation")
    letters[:, 20] = letters[:, 2]
    assert cl.assess(cl.Alignment.from_rows(map("".join, letters))).attrs["verdict"].startswith("Nucleotides")
    assert cl.assess(cl.Alignment.from_rows(["KEALMW"] * 30)).attrs["signal_p"] == 1


def test_a_very_deep_alignments_depth_is_estimated_and_says_so(monkeypatch):
    alignment = cl.read_alignment(cl.example("dhfr")[0])
    exact = cl.assess(alignment)
    monkeypatch.setattr(quality, "MOST_EXACT", 2000)
    monkeypatch.setattr(quality, "_WEIGHED", 1000)
    rough = cl.assess(alignment)
    assert (exact.attrs["depth_is_estimated"], rough.attrs["depth_is_estimated"]) == (0, 1)
    assert rough.attrs["effective_depth"] == pytest.approx(exact.attrs["effective_depth"], rel=0.04)
    np.testing.assert_allclose(rough.conservation, exact.conservation, atol=0.05)
    assert rough.kept.equals(exact.kept) and rough.attrs["verdict"] == exact.attrs["verdict"]
