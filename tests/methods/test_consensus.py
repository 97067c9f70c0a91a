from importlib.util import find_spec

import numpy as np
import pytest

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.folds import group_of
from covarlab.methods import esm
from covarlab.widgets import Explorer
from tests.helpers import INPUTS, ROWS, fasta, pair_set, random_rows
from tests.methods.test_awkward import CASES

SMALL = "facebook/esm2_t6_8M_UR50D"


@pytest.fixture(scope="module")
def shallow():
    alignment, structure = cl.example("dhfr")
    return cl.analyze(cl.read_alignment(alignment).subsample(158), structure)


def long_range(result, method):
    return cl.precision(cl.top_pairs(result, method, min_separation=24))


def test_consensus_leads_by_default_and_beats_the_others(shallow):
    first, *others = shallow.algorithm.values
    assert first == "consensus" and "mi3d" in others
    assert long_range(shallow, first) > max(long_range(shallow, method) for method in others)
    assert shallow.probability.sel(algorithm=others).isnull().all()


def test_probabilities_are_calibrated_on_folds_that_were_held_out(shared):
    results = [
        cl.analyze(*family(name, 120), methods=cl.Consensus(member=group_of(name)))
        for name in index("contacts").index[::8]
    ]
    pairs = [cl.top_pairs(result, n=5000, min_separation=6).query("probability >= 0.1") for result in results]
    given, true = (
        np.concatenate([table[name].to_numpy(float) for table in pairs]) for name in ("probability", "contact")
    )
    for part in (given < 0.3, given >= 0.3):
        assert true[part].mean() == pytest.approx(given[part].mean(), abs=0.08)


@pytest.mark.parametrize("case", CASES)
def test_awkward_alignments_give_probabilities(case):
    probability = cl.analyze(fasta(CASES[case]), methods="consensus").probability.values[0]
    np.testing.assert_array_equal((probability >= 0) & (probability <= 1), ~np.eye(len(probability), dtype=bool))


def test_it_is_never_applied_to_what_it_was_not_fitted_on():
    rna = random_rows(30, 20, letters="ACGU")
    assert "consensus" not in cl.analyze(fasta(rna)).algorithm
    assert "consensus" not in cl.analyze(fasta(rna), lengths=[10, 10]).algorithm
    with pytest.raises(ValueError, match="fitted on proteins"):
        cl.analyze(fasta(rna), methods="consensus")
    with pytest.raises(ValueError, match="the usual mfdca"):
        cl.analyze(fasta(ROWS), methods=["consensus", cl.MfDCA(pseudocount=0.9)])


def test_the_slider_runs_on_probability_with_no_structure():
    explorer = Explorer(
        result := cl.analyze(cl.read_alignment(cl.example("rhomboid")[0]).subsample(150), methods="consensus")
    )
    explorer.controls.by.value = "min_probability"
    explorer.controls.level.value = "40%"
    likely = cl.top_pairs(result, n=9999, min_separation=6).query("probability >= 0.4")
    likely = likely[(likely.i != 68) & (likely.j != 68)]  # it is invariant here, so its pairs rank last
    assert pair_set(explorer.view.pairs) == pair_set(likely) and len(likely)
    assert f"about {likely.probability.sum():.0f} true" in explorer.controls.status.value
    assert "contact prediction" in explorer.controls.status.value
    explorer.view.pair = likely.i[1], likely.j[1]
    assert f"rank 1, probability {likely.probability[1]:.2f}" in explorer.open_tab("Pairs")[1].text.value


def planted():
    """Independent columns, but that 3 follows 12."""
    return [row[:2] + row[11] + row[3:] for row in random_rows(150, 25, letters="DEFHIK")]


@pytest.mark.parametrize("method", ["mi3d", "mfdca"])
def test_shuffling_finds_the_planted_pair_and_no_other(method):
    found = cl.significance(cl.analyze(fasta(planted()), methods=method), method, null="shuffle", shuffles=40)
    assert found.fdr.sel(i=3, j=12) < 0.05 and (found.fdr < 0.05).sum() == 2
    independent = cl.significance(cl.analyze(fasta(random_rows(150, 25, 1)), methods=method), method, null="shuffle")
    assert np.nanquantile(independent.p, [0.1, 0.5]) == pytest.approx([0.1, 0.5], abs=0.07)


def test_stability_and_what_is_refused(shallow):
    found = cl.stability(cl.analyze(fasta(planted()), methods="mi3d"), n=5)
    assert found.sel(i=3, j=12) == 1 and found.sum() == pytest.approx(10) and found.median() == 0
    with pytest.raises(ValueError, match="Test a plain method"):
        cl.significance(shallow, "consensus")


def test_without_the_extra_the_install_command_is_given(monkeypatch):
    monkeypatch.setattr(esm, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r'pip install "\.\[esm\]"'):
        cl.analyze(INPUTS / "clean.fasta", methods="consensus_esm2")


def test_esm2_and_its_consensus(need):
    need(find_spec("transformers"), "the esm extra is not installed")
    alignment, structure = cl.example("trypsin")
    alignment = cl.read_alignment(alignment).subsample(158)
    result = cl.analyze(alignment, structure, methods=[cl.ESM2(model=SMALL), "consensus_esm2"])
    assert long_range(result, "consensus_esm2") > long_range(result, "esm2")
    assert cl.precision(cl.top_pairs(result, "esm2", 30, min_separation=6)) > 5 * cl.chance(result, min_separation=6)
    part = cl.analyze(alignment, methods=cl.ESM2(model=SMALL), positions=(20, 90))
    np.testing.assert_allclose(part.raw[0], result.raw[0].sel(i=part.i, j=part.j), atol=1e-5)
