"""What the default analysis does to stay quick, and that it says so."""

import numpy as np
import pytest

import covarlab as cl
from covarlab.methods import DEFAULTS, defaults, resolve
from covarlab.msa import selection
from covarlab.msa.alphabet import PROTEIN
from covarlab.work import cost
from tests.helpers import ROWS, fasta, pair_set


def plan(rows, columns, limit=3600):
    return defaults.default_plan(resolve(DEFAULTS, "default"), [(rows, columns)], PROTEIN, limit)


@pytest.fixture
def memory(monkeypatch):
    return lambda gigabytes: monkeypatch.setattr(cost, "free_memory", lambda: gigabytes * 1e9)


@pytest.mark.parametrize(
    ("shape", "approximated"),
    [((300, 249), []), ((1470, 223), []), ((300, 700), ["mi3d"]), ((5000, 1500), ["mi3d", "gremlin"])],
)
def test_only_slow_methods_approximate(memory, shape, approximated):
    memory(6)
    found = plan(*shape)
    assert list(found.shortcuts) == approximated
    assert [method.label for method in found.methods] == [*DEFAULTS, "mi"]


def test_what_does_not_fit_is_left_out_with_what_needs_it(memory):
    memory(4)
    assert [method.label for method in plan(5000, 1500).methods] == ["consensus", "mi3d", "mfdca", "mi"]
    of_a_complex = resolve([method.for_complex() for method in resolve(DEFAULTS, "default")], "default")
    found = defaults.default_plan(of_a_complex, [(5000, 1500)], PROTEIN, 3600)
    assert [label for label, how in found.shortcuts.items() if "left out" in how] == ["gremlin", "consensus"]
    memory(0.01)
    with pytest.raises(cl.TooLargeError, match="GB of memory"):
        plan(5000, 1500)


def test_a_result_says_what_was_left_out(monkeypatch):
    monkeypatch.setattr(cl.Gremlin, "cost", lambda *_: cost.Cost(1, 1e15))
    result = cl.analyze(fasta(ROWS))
    assert result.algorithm.values.tolist() == ["consensus", "mi3d", "mfdca", "mi"]
    assert "gremlin was left out" in cl.summary(result)
    with pytest.raises(cl.TooLargeError):
        cl.analyze(fasta(ROWS), methods=["mi", "gremlin"])


def test_the_time_limit_counts_thinning(monkeypatch):
    monkeypatch.setattr(selection, "thinning_seconds", lambda *_: 7200)
    cl.analyze(fasta(ROWS))
    monkeypatch.setattr(selection, "_MOST_THINNED", len(ROWS) - 1)
    with pytest.raises(cl.TooLargeError, match=r"would take about \d\.\d hours"):
        cl.analyze(fasta(ROWS))


def test_approximations_are_recorded_and_keep_the_top_pairs(monkeypatch, tmp_path):
    monkeypatch.setattr(defaults, "_PATIENCE", 0)
    alignment = cl.read_alignment(cl.example("trypsin")[0])
    quick, exact = cl.analyze(alignment), cl.analyze(alignment, methods=["mi3d", "gremlin"])
    assert cl.settings(exact)["shortcuts"] == {} and "For speed" not in cl.summary(exact)

    cl.save(quick, tmp_path / "quick.nc")
    quick = cl.load(tmp_path / "quick.nc")
    assert cl.settings(quick)["methods"]["mi3d"]["thirds"] == 19
    assert "mi3d was estimated from 19 third positions" in cl.summary(quick)
    assert "gremlin was stopped within 1% of its optimum" in cl.summary(quick)
    for method in ("mi3d", "gremlin"):
        assert not quick.raw.sel(algorithm=method).equals(exact.raw.sel(algorithm=method))
        for separation in (1, 6, 24):
            ours, theirs = (
                pair_set(cl.top_pairs(own, method, 223, min_separation=separation)) for own in (quick, exact)
            )
            assert len(ours & theirs) >= 0.95 * 223

    best = cl.top_pairs(quick, "mi3d", 100)
    at = {"algorithm": "mi3d", "i": best.i.to_xarray(), "j": best.j.to_xarray()}
    np.testing.assert_allclose(quick.raw.sel(at), exact.raw.sel(at), atol=1e-9)


def test_a_clade_takes_only_the_shortcuts_that_it_needs(monkeypatch):
    alignment = cl.read_alignment(cl.example("rhomboid")[0]).subsample(400)
    with monkeypatch.context() as impatient:
        impatient.setattr(defaults, "_PATIENCE", 0)
        result = cl.analyze(alignment, positions=(1, 60))
    assert "gremlin" in cl.settings(result)["shortcuts"]
    clade = cl.analyze_rows(result.sel(algorithm=["gremlin"]), range(50))
    assert clade.score.equals(cl.analyze(alignment[:50], methods="gremlin", positions=(1, 60)).score)
    assert "For speed" not in cl.summary(clade)


def test_thirds_that_would_save_nothing_give_the_exact_scores():
    result = cl.analyze(fasta(ROWS), methods=["mi3d", cl.MI3D(thirds=20, label="sampled")])
    np.testing.assert_array_equal(*result.raw.values)
    for thirds in (2, 7.5):
        with pytest.raises(cl.InputError, match="a whole number from 3"):
            cl.MI3D(thirds=thirds)
