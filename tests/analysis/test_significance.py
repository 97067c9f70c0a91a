"""The test against ancestry: its model, its calibration, and the families that it must cope with."""

import itertools

import numpy as np
import pytest
import scipy

import covarlab as cl
from covarlab.analysis.significance import _affordable
from covarlab.models.ancestry import LoneColumns, _expected, fit_lone_columns
from covarlab.models.excess import p_values
from covarlab.msa.trees import Node, RowTree
from covarlab.result.layout import selection_of


def calls(found, fdr=0.05):
    a, b = np.nonzero(np.triu(found.fdr.values <= fdr))
    return set(zip(found.i.values[a].tolist(), found.j.values[b].tolist(), strict=True))


@pytest.fixture(scope="module")
def planted():
    family = cl.simulate(cl.plant([(5, 25)], 40, strength=3.5), 300, ancestry=0.5, gaps=0.05)
    return cl.analyze(family, methods=["mi3d", "mfdca"])


def test_ancestry_alone_is_called_by_shuffling_but_not_by_the_tree():
    called = {"ancestry": 0, "shuffle": 0}
    for seed in range(200, 210):
        result = cl.analyze(cl.simulate(cl.plant([], 40, seed=seed), 200, ancestry=0.75, seed=seed), methods="mfdca")
        for null in called:
            called[null] += bool(calls(cl.significance(result, "mfdca", null=null)))
    assert called["ancestry"] <= 1 and called["shuffle"] >= 5


@pytest.mark.parametrize("method", ["mi3d", "mfdca"])
def test_a_lone_pair_is_found_under_ancestry_even_at_a_strict_rate(planted, method):
    found = cl.significance(planted, method)
    assert calls(found, fdr=0.01) == {(5, 25)}
    assert found.p.sel(i=5, j=8).isnull()


def test_the_seed_and_the_tree_decide_the_answer_and_are_saved(planted, tmp_path):
    found = cl.significance(planted, shuffles=3)
    given = cl.significance(planted, shuffles=3, tree=cl.tree(planted))
    star = cl.significance(planted, shuffles=3, tree="(" + ",".join(f"row{k + 1}" for k in range(300)) + ");")
    assert given.equals(found) and not star.equals(found)
    assert not cl.significance(planted, shuffles=3, seed=1).equals(found)
    assert [found.attrs[name] for name in ("null", "tree", "rows")] == ["ancestry", "built", 300]
    assert given.attrs["tree"] == "given" and "thinned_from" not in found.attrs
    cl.save(found, tmp_path / "found.nc")
    assert cl.load(tmp_path / "found.nc").identical(found)


def test_a_cut_result_is_tested_on_its_own_pairs(planted):
    part = slice(4, 30)
    found = cl.significance(planted.sel(i=part, j=part))
    assert calls(found) == {(5, 25)} and found.sizes["i"] == 27
    assert cl.significance(planted, min_separation=100, shuffles=1).p.isnull().all()


def test_a_deep_family_is_thinned_and_says_so():
    result = cl.analyze(cl.simulate(cl.plant([(3, 14)], 24), 2300, ancestry=0.3), methods="mi")
    found = cl.significance(result, "mi")
    assert (found.attrs["rows"], found.attrs["thinned_from"]) == (2000, 2300)
    assert (3, 14) in calls(found)
    assert cl.significance(result, "mi", null="shuffle", shuffles=1).attrs["rows"] == 2300


def test_a_slower_method_gets_fewer_rows():
    selection = selection_of(cl.analyze(cl.simulate(cl.plant([], 200), 400), methods="mi"))
    assert [len(_affordable(selection, [method]).rows) for method in (cl.MI(), cl.MI4D())] == [400, 300]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_rna_with_invariant_and_nearly_empty_columns(preset):
    rng = np.random.default_rng(0)
    letters = rng.choice(list("ACGU"), (150, 30))
    letters[:, 20] = [dict(zip("ACGU", "UGCA", strict=True))[base] for base in letters[:, 2]]
    letters[:, [5, 15]] = "G"
    letters[3:, 10] = "-"
    found = cl.significance(cl.analyze(cl.Alignment.from_rows(map("".join, letters)), methods="mi3d", preset=preset))
    assert calls(found) == {(3, 21)}
    assert found.p.sel(i=6).min() == 1 and found.p.sel(i=11).min() > 0.01


@pytest.mark.parametrize("rows", [["KEALMWKEAL", "DRALMWKEAV"], ["KEALMWKEAL", "KEALMWKEAL", "-EALMWKEA-"]])
def test_the_smallest_families_get_no_calls(rows):
    found = cl.significance(cl.analyze(cl.Alignment.from_rows(rows), methods="mi"), "mi")
    assert found.p.count() == 20 and not calls(found)


def test_what_is_refused(planted):
    with pytest.raises(cl.InputError, match="ancestry"):
        cl.significance(planted, null="tree")
    with pytest.raises(cl.InputError, match="ignores the tree"):
        cl.significance(planted, null="shuffle", tree="(a,b);")
    with pytest.raises(cl.InputError, match="at least one"):
        cl.significance(planted, shuffles=0)


def test_expected_draws_are_those_of_every_history_written_out():
    parent = np.array([4, 4, 5, 5, 5, -1])
    column = np.array([0, 1, 1, 2], np.uint8)  # the last is a gap
    events = np.array([0.3, 0.1, 0.7, 0.2, 0.5, 0.0])
    profile = np.array([0.3, 0.7])
    total, drawn, redrawn = 0, np.zeros(2), np.zeros(6)
    seen = [0, 1, 2, 4]
    for inner, root, *is_new in itertools.product(range(2), repeat=6):
        residues = np.array([*column, inner, root])
        is_kept = residues[seen] == residues[parent[seen]]
        stays = np.exp(-events[seen])
        chance = profile[root] * np.where(is_new, (1 - stays) * profile[residues[seen]], stays * is_kept).prod()
        total += chance
        drawn += chance * np.bincount([root, *residues[seen]], [1, *is_new], 2)
        redrawn[seen] += chance * np.array(is_new) * events[seen] / (1 - stays)
    found = _expected(parent, column[None], events[None], profile[None])
    np.testing.assert_allclose(found[0][0], drawn / total)
    np.testing.assert_allclose(found[1][0], redrawn / total)


def test_the_fit_recovers_fast_columns_and_long_branches():
    tree = RowTree.of(Node(children=[Node(children=[Node(row=3 * k + n) for n in range(3)]) for k in range(60)]))
    rng = np.random.default_rng(0)
    chances = -np.expm1(-np.outer(rng.choice([0.05, 0.5], len(tree.parent)), rng.choice([0.3, 2], 100)))
    chances[-1] = 1
    true = LoneColumns(tree.parent, chances, rng.dirichlet(np.ones(20), 100), np.zeros((180, 100), np.uint8))
    codes = true._evolved(rng)
    codes[:20, :10] = 20
    fitted = fit_lone_columns(tree, codes, 20)
    assert np.corrcoef(fitted.chances[:-1].ravel(), chances[:-1].ravel())[0, 1] > 0.9
    assert fitted.chances.mean() == pytest.approx(chances.mean(), rel=0.25)
    np.testing.assert_array_equal(fitted.draw(rng) == 20, codes == 20)


def test_p_values_count_the_null_and_then_fall_no_faster_than_its_tail():
    null = scipy.stats.norm.isf((np.arange(9999) + 0.5) / 9999)
    real = np.array([-np.inf, 0.001, 2.3264, 5, 8])
    p = p_values(real, null)
    np.testing.assert_allclose(p[:3], [1, 0.5, 0.01], rtol=0.02)
    assert 1e-4 > p[3] > p[4] and (p[3:] > scipy.stats.norm.sf(real[3:])).all()
