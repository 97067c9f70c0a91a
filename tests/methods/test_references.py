"""Every method on ArsC, against its authors' results and other programs'."""

import numpy as np
import pandas as pd
import pytest

import covarlab as cl
from benchmarks.families import arsc_codes, family
from covarlab.methods.corrections import apc
from covarlab.models.graphical_lasso import graphical_lasso, shrink
from covarlab.msa.sample import Sample
from covarlab.work import Workers
from tests.helpers import pair_set

SHARED_WITH_AUTHORS = {"mi3d": 138, "mi4d": 138, "slpsicov": 136, "plmdca": 138, "gremlin": 130, "hppca": 118}


def correlation(a, b):
    pairs = np.triu_indices(138, 1)
    return np.corrcoef(np.asarray(a)[pairs], np.asarray(b)[pairs])[0, 1]


@pytest.mark.parametrize(("method", "count"), (SHARED_WITH_AUTHORS | {"mi": 138, "merged": 135}).items())
def test_the_top_pairs_are_the_authors(method, count, arsc, shared):
    theirs = pd.read_csv(shared / "arsc/figure1_top_pairs.csv").query("method == @method")
    common = pair_set(cl.top_pairs(arsc, method, min_separation=1)) & set(
        zip(theirs.residue_i, theirs.residue_j, strict=True)
    )
    assert len(common) >= count - (0 if method.startswith("mi") else 3)


@pytest.mark.parametrize("method", SHARED_WITH_AUTHORS)
def test_the_maps_are_the_references(method, arsc, maps):
    assert correlation(arsc.score.sel(algorithm=method), maps[f"score_{method}"]) > 0.999
    if f"raw_{method}" in maps:
        expected = maps[f"raw_{method}"]
        np.testing.assert_allclose(arsc.raw.sel(algorithm=method), expected, atol=0.01 * np.nanmax(expected))


def test_other_programs(arsc, shared):
    peers = np.load(shared / "arsc/peers.npz")
    assert correlation(apc(arsc.raw.sel(algorithm="mfdca").values), peers["freecontact_apc"]) > 0.9999
    assert correlation(arsc.raw.sel(algorithm="psicov"), peers["psicov_raw"]) > 0.9999


def test_the_stated_values(arsc):
    fits = cl.settings(arsc)["fits"]
    assert fits["plmdca"]["minimum"] == pytest.approx(7038.599, rel=5e-5)
    assert fits["gremlin"]["minimum"] == pytest.approx(21039.405, rel=5e-5)
    assert cl.Gremlin().under("default").model(Sample(arsc_codes())).minimum == pytest.approx(12670.578, rel=5e-5)
    assert (fits["hppca"]["patterns"], fits["slpsicov"]["shrinkage"], fits["psicov"]["shrinkage"]) == (
        741,
        0.1147,
        0.8076,
    )
    assert fits["slpsicov"]["density"] == pytest.approx(0.35, abs=0.015)


def test_slpsicov_step_by_step(maps):
    with Workers("test") as workers:
        covariance = cl.SlPsicov().covariance(Sample(arsc_codes()), workers)
        np.testing.assert_allclose(covariance, maps["slpsicov_covariance"], atol=1e-10)
        shrink(covariance, workers)
        theta = graphical_lasso(covariance, 3.3594e-5, np.arange(138), 1e-4, 500, workers).precision
    assert correlation(theta, maps["slpsicov_precision"]) > 0.9999


def test_psicov_settles_where_a_thousand_variables_tie(shared):
    result = cl.analyze(*family("1abaA", 87), methods=cl.Psicov(max_iterations=12))
    assert cl.precision(cl.top_pairs(result, n=17, min_separation=6)) > 3 * cl.chance(result, min_separation=6)


def test_sampling_keeps_mi4ds_top_pairs(arsc, shared):
    sampled = cl.analyze(
        shared / "arsc/ARSC_95.faln", reference="P08692", methods="mi4d_sampled", positions=(3, 140), preset="paper"
    )
    assert len(pair_set(cl.top_pairs(sampled)) & pair_set(cl.top_pairs(arsc, "mi4d"))) >= 0.95 * 138
