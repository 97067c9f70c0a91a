"""The positions that tell groups apart: the score, its calibration, and what must not pass for it."""

import json

import numpy as np
import pytest
import scipy
import xarray as xr

import covarlab as cl
from covarlab.analysis.subfamilies import labels_of
from covarlab.models.specificity import near_copies
from covarlab.msa.alphabet import PROTEIN

GROUPS = cl.example_groups("trypsin")


def family(rows=60, columns=30):
    """Unrelated rows in two groups, which position 5 gives away."""
    codes = np.random.default_rng(0).integers(0, 20, (rows, columns))
    labels = np.array(["a", "b"] * (rows // 2), object)
    codes[:, 4] = np.where(labels == "a", *PROTEIN.encode("DS"))
    return codes, labels


def analysed(codes, **options):
    return cl.analyze(cl.Alignment.from_rows(map(PROTEIN.decode, codes)), methods="mi", **options)


def named(labels):
    return {f"row{k}": label for k, label in enumerate(labels, 1)}


def called(found):
    return found.i[found.fdr <= 0.05].values.tolist()


def test_the_pocket_tells_trypsins_from_chymotrypsins(trypsin, tmp_path):
    found = cl.specificity(trypsin, GROUPS, labels=["trypsin", "chymotrypsin"])
    best = found.sortby(-found.score)
    assert "E:189" in best.pdb_residue_i[:3] and "E:226" in best.pdb_residue_i[:5] and best.fdr[0] < 0.01
    assert found.fdr.sel(i=cl.position(trypsin, "S195")) > 0.05
    cl.save(found, tmp_path / "found.nc")
    assert cl.load(tmp_path / "found.nc").identical(found)

    shares = cl.group_residues(trypsin, GROUPS, cl.position(trypsin, "D189"), labels=["chymotrypsin", "trypsin"])
    assert shares.index.tolist() == ["chymotrypsin", "trypsin"] and shares.loc["trypsin", "D"] > 0.9
    assert shares.loc["chymotrypsin", "D"] < 0.1 and np.allclose(shares.sum(axis="columns"), 1)
    assert labels_of(trypsin, GROUPS, "taxon")[0] == "vertebrate"


def test_the_score_is_the_share_of_the_groups_entropy_that_a_residue_removes():
    codes, labels = family()
    labels[1:30:2] = "c"
    codes[:, 9] = 3
    found = cl.specificity(analysed(codes), named(labels))
    entropy = scipy.stats.entropy([30, 15, 15])
    for column, score in zip(codes.T, found.score.values, strict=True):
        counts = scipy.stats.contingency.crosstab(column, labels.astype(str)).count
        left = np.average(scipy.stats.entropy(counts, axis=1), weights=counts.sum(1))
        assert score == pytest.approx(1 - left / entropy, abs=1e-9)
    assert called(found) == [5] and found.p.sel(i=10) == 1


def test_copies_order_and_cutting_change_no_score():
    codes, labels = family()
    result = analysed(codes)
    found = cl.specificity(result, named(labels))
    order = np.r_[0, 59:0:-1]
    xr.testing.assert_identical(cl.specificity(analysed(codes[order]), named(labels[order])), found)
    repeated = np.r_[0:60, [7] * 40]
    with_copies = cl.specificity(analysed(codes[repeated]), named(labels[repeated]), labels=["a", "b"])
    xr.testing.assert_allclose(with_copies.drop_vars("rows"), found.drop_vars("rows"))
    cut = cl.specificity(result.sel(i=slice(3, 9), j=slice(3, 9)), named(labels))
    xr.testing.assert_identical(cut.score, found.score.sel(i=slice(3, 9)))


def test_a_fragment_is_a_copy_and_a_chain_of_copies_is_one_cluster():
    rows = ["ACDEFGHIKL", "ACDEFGHIKW", "YCDEFGHIKW", "LKIHGFEDCA", "LKIHG-----"]
    weights, clusters = near_copies(np.array([PROTEIN.encode(row) for row in rows]), PROTEIN.gap)
    assert (1 / weights).tolist() == [2, 3, 2, 2, 2] and clusters.tolist() == [0, 0, 0, 1, 1]


def test_gaps_in_one_group_are_not_specificity():
    codes, labels = family()
    codes[labels == "b", 20:] = PROTEIN.gap
    codes[1:50:2, 17:] = PROTEIN.gap
    result = analysed(codes)
    found = cl.specificity(result, named(labels))
    assert called(found) == [5] and found.score.sel(i=slice(21, 30)).max() < 1e-9
    assert cl.group_residues(result, named(labels), 25).loc["b", "-"] == 1


def test_random_labels_that_near_copies_share_get_few_calls():
    rng = np.random.default_rng(0)
    ancestor = np.repeat(np.arange(24), rng.integers(1, 8, 24))
    codes = rng.integers(0, 20, (24, 30))[ancestor]
    codes[np.arange(len(codes)), rng.integers(0, 30, len(codes))] = 0
    result = analysed(codes)
    tries = (rng.permutation(["a", "b"] * 12)[ancestor] for _ in range(30))
    assert sum(bool(called(cl.specificity(result, named(labels)))) for labels in tries) <= 3


def test_tiny_groups_are_left_out_unless_asked_for_or_all_there_is():
    codes, labels = family()
    labels[:4] = "x", "y", "y", None
    result = analysed(codes)
    found = cl.specificity(result, named(labels))
    assert json.loads(found.attrs["left_out"]) == ["y", "x"] and found.score.sel(i=5) == pytest.approx(1)
    assert cl.specificity(result, named(labels), labels=["y", "a"]).rows.values.tolist() == [2, 28]

    twins = np.repeat([4, 5], 10)  # one change of residue, however many copies have it, proves nothing
    found = cl.specificity(analysed(codes[twins]), named(labels[twins]))
    assert found.score.sel(i=5) == pytest.approx(1) and called(found) == []


def test_unmatched_names_are_told_from_rows_that_were_dropped():
    codes, labels = family()
    codes[-2:, 5:] = PROTEIN.gap
    result = analysed(codes)
    with pytest.warns(UserWarning, match="1 name.*'stray'"):
        found = cl.specificity(result, named(labels) | {"stray": "a"})
    assert json.loads(found.attrs["unmatched"]) == ["stray"] and found.attrs["rows_not_scored"] == 2
    assert labels_of(result, {"row2": "x", "row60": "y"}).tolist() == ["", "x", *[""] * 57, "y"]
    with pytest.raises(cl.InputError, match="no row labelled 'y' was scored"):
        cl.specificity(result, {"row2": "x", "row60": "y"}, labels=["x", "y"])


def test_labels_may_be_numbers_and_wrong_ones_are_refused():
    result, groups = analysed(family()[0]), named([1, 2] * 30)
    assert called(cl.specificity(result, groups, labels=[1, 2])) == [5]
    with pytest.raises(cl.InputError, match=r"no row is labelled '3'\. Choose from: '1', '2'"):
        cl.specificity(result, groups, labels=[1, 3])
    with pytest.raises(cl.InputError, match="2 or more groups"):
        cl.specificity(result, groups, labels="1")


def test_a_label_for_the_rest_is_no_group(trypsin):
    assert "ELSE" not in cl.specificity(trypsin, cl.example_groups("trypsin")).group
