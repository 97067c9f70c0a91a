import itertools

import numpy as np
import pandas as pd
import pytest

import covarlab as cl
from covarlab.io import download
from covarlab.structure.secondary import from_backbone, from_trace, secondary_structure
from tests.browser.lab import free_port
from tests.helpers import ROWS, fasta, trace


def made_up(scores):
    """Thirty residues on a line, 3.8 Å apart, with these scores; all other pairs score less."""
    result = cl.analyze(fasta(ROWS), trace(ROWS[0]), methods="mi")
    result["score"] = result.score * 0
    for (i, j), score in scores.items():
        result.score.loc["mi", i, j] = result.score.loc["mi", j, i] = score
    return result


@pytest.mark.parametrize(("separation", "total"), [(1, 655), (7, 237), (13, 188), (21, 155)])
def test_figure_2(separation, total, arsc, shared):
    found = cl.contacts_found(arsc, min_separation=separation, measure="centroid")
    assert found.attrs["contacts"] == total
    theirs = pd.read_csv(shared / "arsc/figure2_contacts.csv").query("min_separation == @separation")
    for method in ("mi3d", "mi4d"):
        np.testing.assert_allclose(
            found.sel(algorithm=method) * total, theirs.query("method == @method").contacts_found
        )


@pytest.mark.parametrize("method", ["mi", "mi3d", "mi4d"])
def test_figure_4b(method, arsc, shared):
    theirs = pd.read_csv(shared / "arsc/figure4b_transitivity.csv").query("method == @method")
    by_size, by_separation = theirs.query("top_pairs != 138"), theirs.query("top_pairs == 138")
    ours = cl.transitivity(arsc).sel(algorithm=method)
    assert ours.pairs.values.tolist() == by_size.top_pairs.tolist()
    np.testing.assert_allclose(ours, by_size.transitivity, atol=1e-7)
    ours = cl.transitivity_by_separation(arsc).sel(algorithm=method, separation=by_separation.min_separation.tolist())
    np.testing.assert_allclose(ours, by_separation.transitivity, atol=1e-7)


def test_a_triangle_with_a_tail():
    result = made_up({(1, 3): 9, (3, 7): 7, (1, 7): 4, (7, 20): 2})
    assert cl.transitivity(result, [4], min_separation=1).item() == 1 / 3  # one triangle, five paths of two edges
    assert cl.transitivity(result, [4], min_separation=1, formula="textbook").item() == 3 / 5
    assert cl.hubs(result, n=4, min_separation=1).pairs.to_dict() == {7: 3, 1: 2, 3: 2, 20: 1}
    pairs = cl.top_pairs(result, n=4, min_separation=1)
    assert (cl.indirect_path(result, pairs, 1, 3), cl.indirect_path(result, pairs, 7, 20)) == ([1, 7, 3], [])
    paths = 3.8 * np.array([6 + 4, 2 + 6, 2 + 4])  # the tail has no other way
    r = np.corrcoef(paths, [9, 7, 4])[0, 1]
    np.testing.assert_allclose(cl.indirect_paths(result, [4]).squeeze(), [paths.mean() / 2, paths.mean(), r, r])


def test_periodicity_stays_inside_each_element():
    result = made_up({(1, 2): 8, (1, 4): 3, (6, 8): 6, (4, 6): 99, (11, 13): 5})
    result = result.assign_coords(secondary_structure_i=("i", list("HHHHCHHHCCEEE".ljust(30, "C"))))
    curves = cl.periodicity(result, 4).squeeze()
    helix = np.array([8 / 5, 6 / 3, 3 / 1])
    np.testing.assert_allclose(curves.sel(element="helix"), [*(helix - helix.mean()) / helix.std(ddof=1), np.nan])
    np.testing.assert_allclose(curves.sel(element="strand"), [-(0.5**0.5), 0.5**0.5, np.nan, np.nan])


def test_precision_by_range(trypsin):
    pairs = cl.top_pairs(trypsin, "mi", 99_999).query("12 <= separation <= 23")[: 223 // 5]
    assert cl.precision_by_range(trypsin).sel(algorithm="mi", range="medium", top="L/5") == (pairs.distance < 8).mean()


def test_table_1_from_the_authors_own_pairs(arsc, shared):
    theirs = pd.read_csv(shared / "arsc/figure1_top_pairs.csv").set_index(["residue_i", "residue_j"])
    for a, b in itertools.combinations(["mi", "mi3d", "mi4d"], 2):
        common = set(theirs.query("method == @a").index) & set(theirs.query("method == @b").index)
        assert cl.overlap(arsc).sel(algorithm=a, other=b) == len(common) / 138
    sets = cl.intersections(arsc)
    assert sets.pairs[["hppca" in methods for methods in sets.methods]].sum() == 138


def test_averages_over_families_of_different_lengths(clean, trypsin):
    averaged = cl.average([clean, trypsin], cl.contacts_found).sel(algorithm="mi", per_position=1)
    each = [cl.contacts_found(result).sel(algorithm="mi")[-1].item() for result in (clean, trypsin)]
    assert (averaged["mean"], averaged["error"]) == pytest.approx((np.mean(each), abs(each[0] - each[1]) / 2))


def test_claims_follow_the_numbers(arsc):
    verdicts = cl.paper_claims([arsc, arsc]).droplevel("claim")
    assert verdicts.loc["precision, mi3d − plmdca", "mean"] == pytest.approx((35 - 32) / 138, abs=0.01)
    assert verdicts.verdict["precision, mi3d − plmdca"] == "holds"
    worse = arsc.assign(score=arsc.score.where(arsc.algorithm != "mi3d", -arsc.score))
    assert cl.paper_claims([worse, worse]).verdict.iloc[0] == "does not hold"


@pytest.mark.parametrize("name", cl.data.EXAMPLES)
def test_the_backbone_gives_what_the_files_records_say(name):
    structure = cl.read_structure(cl.example(name)[1])
    chain = structure.chains[0]
    recorded = secondary_structure(structure, chain)
    assert np.mean(from_backbone(chain) == recorded) > 0.8
    assert np.mean(from_trace(chain.trace) == recorded) > 0.65
    assert not any({a, b} == {"H", "E"} for a, b in zip(from_backbone(chain), recorded, strict=True))


def test_a_helix_without_records_is_found(clean):
    assert "".join(clean.secondary_structure_i.values).count("H") >= 26


def test_arsc_is_found_or_the_user_is_told_what_to_fetch(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("COVARLAB_DATA", str(shared))
    assert cl.fetch_arsc() == (shared / "arsc/ARSC_95.faln", shared / "arsc/1JZW.pdb")
    monkeypatch.setenv("COVARLAB_DATA", str(tmp_path))
    monkeypatch.setenv("COVARLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(download, "ARSC_URL", f"http://127.0.0.1:{free_port()}/")
    with pytest.raises(OSError, match=r"(?s)ARSC_95\.faln.*1JZW\.pdb.*put them in .*cache"):
        cl.fetch_arsc()
    (tmp_path / "ARSC_95.faln").write_text("something else")
    with pytest.raises(ValueError, match="checksum"):
        cl.fetch_arsc()
