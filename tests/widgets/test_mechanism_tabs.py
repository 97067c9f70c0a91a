"""The Explorer's answers about mechanism: several structures, the threshold by FDR, the history, sectors and groups."""

import io

import numpy as np
import pandas as pd
import pytest

import covarlab as cl
from covarlab.widgets import Explorer, History, Sectors, Subfamilies, Support, View, export
from covarlab.widgets.plots import plot_contact_map, plot_history
from tests.helpers import INPUTS, links, pair_set


def data(plot, name):
    return pd.DataFrame(plot.select_one({"name": name}).data)


@pytest.fixture(scope="module")
def planted():
    return cl.analyze(cl.simulate(cl.plant([(5, 15), (9, 25)]), 200, ancestry=0.4), methods=["consensus", "mi"])


def test_the_map_and_the_rods_say_where_each_pair_touches(kaib):
    explorer = Explorer(kaib, n=90)
    table = cl.compare_structures(kaib, n=90)
    colours = explorer.shown.comparison.colours
    for touches_in, kind in {"switched": "only in switched", "ground": "only in ground", "": "in neither"}.items():
        expected = pair_set(table[table.touches_in == touches_in])
        spots = data(explorer.map.plot.figure, "spots").query("colour == @colours[@kind] and y < x")
        assert set(zip(spots.y, spots.x, strict=True)) == expected
        assert {tuple(rod["pair"]) for rod in links(explorer) if rod["colour"] == colours[kind]} == expected
    assert "23 in both, 3 only in ground, 19 only in switched, 45 in neither" in explorer.controls.status.value
    ground, switched = (cl.use_structure(kaib, name).distance.sel(measure="cb") < 8 for name in ("ground", "switched"))
    assert len(data(explorer.map.plot.figure, "only in the second")) == (switched & ~ground).sum()
    assert len(data(explorer.map.plot.figure, "contacts")) == (switched & ground).sum()


def test_a_residue_that_one_file_lacks_is_no_difference(clean):
    both = cl.with_structures(clean, {"whole": INPUTS / "clean.pdb", "loopless": INPUTS / "missing_loop.pdb"})
    assert data(plot_contact_map(both), "only in the first").empty
    assert set(View(both, n=999, min_separation=1).pairs.query("i == 14").touches) == {"not in one file"}


def test_switching_shows_what_the_other_structure_would_and_keeps_the_selection(kaib, tmp_path):
    explorer = Explorer(kaib, pair=(9, 53), zoom=(1, 60, 1, 60))
    (table, detail) = explorer.open_tab("Pairs")
    explorer.view.structure = "switched"
    fresh = Explorer(cl.use_structure(kaib, "switched"), pair=(9, 53))
    assert (explorer.view.compared, explorer.view.pair) == ("ground", (9, 53))
    assert explorer.structure.viewer.scene == fresh.structure.viewer.scene
    assert explorer.structure.scene.model["cif"] == fresh.structure.scene.model["cif"]
    assert table.source.data["distance"] == fresh.open_tab("Pairs")[0].source.data["distance"]
    assert explorer.about.value == fresh.about.value and explorer.map.plot.figure.x_range.end == 60
    assert "7.5 Å apart" in detail.text.value and "8.9 Å in ground" in detail.text.value
    export(explorer.view, tmp_path / "a.nc")
    assert View(cl.load(tmp_path / "a.nc")).state() == explorer.view.state()

    explorer.structure.other.value = ""
    assert explorer.view.compared is None and "only in" not in explorer.controls.status.value
    with pytest.raises(cl.InputError, match="compared with itself"):
        explorer.view.compared = "switched"


def test_the_threshold_by_fdr_shows_just_the_pairs_that_are_called(planted):
    explorer = Explorer(planted)
    controls, fdr = explorer.controls, cl.significance(planted, "mi").fdr
    controls.by.value = "max_fdr"
    assert explorer.view.methods == ("mi",) and {(5, 15), (9, 25)} <= pair_set(explorer.view.pairs)
    for level in (0.05, 0.9):
        controls.level.value = str(level)
        called = fdr.where((fdr <= level) & (fdr.i < fdr.j)).to_series().dropna()
        assert explorer.view.pairs.set_index(["i", "j"]).fdr.to_dict() == called.to_dict()
    assert "against ancestry" in controls.status.value
    while (before := explorer.view.n) > 0:  # pairs that share a rate must not hold the slider back
        controls.count.value = before - 1
        assert explorer.view.n < before
    controls.by.value = "n"
    controls.count.value = 10
    assert explorer.view.pairs.score.tolist() == cl.top_pairs(planted, "mi", 10).score.tolist()


def test_a_predictor_cannot_be_tested_and_the_view_stays_as_it_was(planted):
    view = View(planted)
    before = view.state()
    with pytest.raises(cl.InputError, match="predicts contacts"):
        view.update(methods="consensus", max_fdr=0.05)
    assert view.state() == before


def test_one_joint_change_looks_different_from_many():
    leaves = [f"s{k}" for k in range(16)]
    nested = leaves
    while len(nested) > 1:
        nested = [f"({left}:1,{right}:1)" for left, right in zip(nested[::2], nested[1::2], strict=True)]
    rows = {name: ("KE" if k < 8 else "DR") + ("FL" if k % 4 else "WA") for k, name in enumerate(leaves)}
    result = cl.analyze(cl.Alignment.from_rows(rows), methods="mi")
    for pair, times, words in (((1, 2), 1, "together\nonce"), ((3, 4), 4, "together\n4 times")):
        plots = plot_history(result, pair=pair, tree=nested[0] + ";")
        assert len(data(plots, "events")) == times and words in plots.select_one({"name": "tree"}).title.text
        alike = set(data(plots, "strip keys").groupby("colour").label.agg(", ".join))
        assert alike in ({"K at 1, E at 2", "D at 1, R at 2"}, {"F at 3, L at 4", "W at 3, A at 4"})
    panel = History(result, tree=nested[0] + ";")
    order = panel.plot.row_tree.rows
    image = panel.plot.alignment.renderers[0].data_source.data["image"][0]
    assert np.array_equal(image, cl.Alignment.from_rows(rows).codes[order])
    assert panel.plot.shape.clade_near(1.5, 5.5, (0.01, 0.01)).tolist() == order[4:8].tolist()


def test_a_group_is_analyzed_by_one_button(planted):
    groups = {f"row{k + 1}": "<b>early" if k < 80 else "late" for k in range(200)}
    (panel,) = Explorer(planted, groups=groups, pair=(5, 15)).open_tab("History")
    panel.group.value = "late"
    panel.button.click()
    assert panel.result.score.equals(cl.analyze_rows(planted, range(80, 200)).score)
    assert panel.below.children[0].view.pair == (5, 15)


def test_sectors_and_groups_colour_the_chain_and_are_exported(trypsin, tmp_path):
    explorer = Explorer(trypsin, sectors=3, structure_colour="sectors")
    members = cl.sectors(trypsin, 3).member
    colours = explorer.structure.viewer.scene["colours"]
    assert set(colours) == set(trypsin.i.values[members.any("sector")]) and len(set(colours.values())) == 3
    assert explorer.open_tab("Sectors")[0].matrix.model.name == "sector matrix"

    (panel,) = explorer.open_tab("Subfamilies")
    upload = panel.children[0]
    table = pd.read_csv(cl.example_groups("trypsin")).to_csv(index=False) + "nobody,trypsin,none\n"
    upload.slot.load(io.StringIO(table))
    assert "1 name(s) match no row: &#x27;nobody" in upload.message.value
    panel.labels.value = ["trypsin", "chymotrypsin"]
    assert panel.residues.model.title.text == "Residues at D189"
    explorer.view.update(residue="G226", structure_colour="specificity")
    assert panel.residues.model.title.text == "Residues at G226"
    assert "groups=groups, labels=('trypsin', 'chymotrypsin')" in explorer.view.code()
    for name in ("a.nc", "a.csv"):
        export(explorer.view, tmp_path / name)
    assert View(cl.load(tmp_path / "a.nc")).state() == explorer.view.state()
    assert pd.read_csv(tmp_path / "a.csv").specificity_i.between(0, 1).all()


def test_the_panels_say_what_they_lack(planted):
    assert "needs a structure" in Support(planted).children[0].value
    assert "Give a table" in Subfamilies(planted).message.value
    assert (
        "2 or more groups" in Subfamilies(planted, groups={"row1": "a"}, structure_colour="specificity").message.value
    )
    for track in ("sectors", "specificity", "support", "plddt"):
        shown = View(planted, sectors=99, structure_colour=track).shown
        assert shown.track.keys(shown.track_values(0))[0][1] == f"{track}: nothing to show"
    assert "from 1 to" in Sectors(planted, sectors=99).message.value


def test_a_doubtful_model_opens_coloured_by_support(trypsin):
    alignment, model = cl.example("rfah")
    explorer = Explorer(cl.analyze(cl.read_alignment(alignment).subsample(400), model, methods="consensus"))
    assert (explorer.view.structure_colour, View(trypsin).structure_colour) == ("support", "plain")
    colours = explorer.structure.viewer.scene["colours"]
    is_red = {position: colour[1:3] > colour[5:7] for position, colour in colours.items()}
    assert is_red[130] and not is_red[20]
    assert [plot.name for plot, *_ in explorer.open_tab("Support")[0].figure.model.children] == ["support", "plddt"]
