import math

import numpy as np
import pytest
from bokeh.models import ColumnDataSource
from hypothesis import given
from hypothesis import strategies as st

import covarlab as cl
from covarlab import widgets
from covarlab.widgets import Explorer
from covarlab.widgets.bridge import Canvas
from covarlab.widgets.panels.base import Panel
from covarlab.widgets.scene import PATH
from covarlab.widgets.tracks import TRACKS, Track
from covarlab.widgets.viewer import Viewer
from tests.helpers import INPUTS, ROWS, fasta, links, pair_set, trace

THREE = ["mi3d", "mi", "mfdca"]


@pytest.fixture(scope="module")
def three():
    return cl.analyze(INPUTS / "clean.fasta", methods=THREE)


def spots(explorer, method=None):
    data = explorer.map.plot.spots.data
    return {(y, x) for x, y, name in zip(data["x"], data["y"], data["method"], strict=True) if method in (None, name)}


def test_every_panel_follows_the_slider(trypsin):
    explorer = Explorer(trypsin)
    assert (explorer.view.min_separation, explorer.view.cutoff, explorer.view.measure) == (6, 8, "cb")
    explorer.controls.count.value = 20
    top = cl.top_pairs(trypsin, "mi3d", 20, min_separation=6)
    assert spots(explorer) == pair_set(top) | {(j, i) for i, j in pair_set(top)}
    assert {tuple(link["pair"]) for link in links(explorer)} == pair_set(top)
    assert pair_set(explorer.open_tab("Pairs")[0].source.data) == pair_set(top)
    assert f"precision {(top.distance < 8).mean():.0%}" in explorer.controls.status.value


def test_a_threshold_by_score(trypsin):
    explorer = Explorer(trypsin, n=20)
    explorer.controls.by.value = "min_score"
    assert explorer.view.n == 20
    explorer.controls.level.value = "50"
    assert len(explorer.view.pairs) == (cl.top_pairs(trypsin, min_separation=6).score >= 50).sum() > 0
    explorer.view.n = 7
    assert (explorer.view.min_score, explorer.controls.by.value, explorer.controls.count.value) == (None, "n", 7)


def test_one_method_in_each_triangle(trypsin):
    explorer = Explorer(trypsin, layout="triangles")
    explorer.controls.toggles["mi"].value = True
    assert {i < j for i, j in spots(explorer, "mi3d")} == {True}
    assert {i < j for i, j in spots(explorer, "mi")} == {False}


def test_pairs_that_the_structure_lacks_are_unknown(clean):
    explorer = Explorer(cl.with_structure(clean, INPUTS / "missing_loop.pdb"), n=435, min_separation=1)
    known = np.delete(np.delete(clean.distance.sel(measure="cb").values, range(13, 17), 0), range(13, 17), 1)
    share = np.mean(known[np.triu_indices(26, 1)] < 8)
    assert f"precision {share:.0%} (110 unknown)" in explorer.controls.status.value
    assert f"chance {share:.1%}" in explorer.controls.status.value


def test_typing_a_residue_lists_its_partners(trypsin):
    explorer = Explorer(trypsin)
    panel = explorer.open_tab("Partners")[0]
    panel.typed.value = "195"
    assert explorer.structure.viewer.scene["picked"] == [177]
    assert panel.source.data["name_j"][0] == "H57"
    panel.typed.value = "999"
    assert "not among" in panel.message.value


def test_the_printed_code_recreates_the_view(trypsin):
    explorer = Explorer(trypsin, methods=["mi", "mi3d"], min_score=12.5, pair=("E:201", "E:136"), measure="closest")
    assert eval(explorer.view.code().split("\n")[-1], {"Explorer": Explorer, "result": trypsin}).view.state() == (
        explorer.view.state()
    )


@pytest.mark.parametrize("bad", [{"methods": "nope"}, {"pair": (1, 99)}, {"cutof": 5}, {"layout": "x"}, {"n": -1}])
def test_a_refused_control_changes_nothing(bad, clean):
    view = widgets.View(clean)
    before = view.state()
    with pytest.raises(ValueError):
        view.update(min_separation=9, **bad)
    assert view.state() == before


def contents(widget):
    """All that a panel holds: its text, its widgets' values, and the data of its plots and its 3D view."""
    found = [getattr(widget, "value", None), widget.scene if isinstance(widget, Viewer) else None]
    if isinstance(widget, Canvas) and widget.model:
        sources = widget.model.select({"type": ColumnDataSource})
        return sorted(repr({name: list(column) for name, column in source.data.items()}) for source in sources)
    return [repr(found), *map(contents, getattr(widget, "children", ()))]


PANELS = [name for name in widgets.__all__ if Panel in getattr(getattr(widgets, name), "__mro__", ())]
NEEDING_A_STRUCTURE = {"StructureView", "Precision", "Periodicity", "Paths", "Support"}


@pytest.mark.parametrize("name", PANELS)
@pytest.mark.parametrize("structure", [None, INPUTS / "missing_loop.pdb"])
def test_a_panel_that_followed_changes_shows_what_a_new_one_would(name, structure):
    kind, result = (
        getattr(widgets, name),
        cl.analyze(INPUTS / "clean.fasta", structure, methods=["mi", "mi3d", "mfdca"]),
    )
    if structure:  # the second has other numbers, as well as other distances
        result = cl.with_structures(result, {"a": structure, "b": trace(ROWS[0], first=101)})
    if name == "Interface":
        result = cl.analyze(INPUTS / "clean.fasta", methods=["mi", "mi3d"], lengths=[10, 20])
        structure = None
    panel = kind(result)
    at_first = contents(panel)
    for controls in (
        {"n": 0},
        {"min_separation": 99},
        {"min_score": 1, "min_separation": 3, "structure_colour": "covariation"},
        {"sectors": 2, "groups": {f"seq{k:02}": "ab"[k % 2] for k in range(40)}, "structure": "b" if structure else ""},
        {"n": 9, "methods": ["mi3d", "mi"], "pair": (3, 15), "residue": 15},
    ):
        panel.view.update(**controls)
    assert contents(panel) == contents(kind(panel.view.copy()))
    if structure is None and name in NEEDING_A_STRUCTURE:
        assert "structure" in repr(at_first)
    else:
        assert contents(panel) != at_first


def test_a_new_track_reaches_the_structure_the_map_and_every_export(clean, tmp_path, monkeypatch):
    halves = Track("halves", lambda shown, n: 1.0 * (shown.result.i > 15), ["#111111", "#EE0000"], "half {}")
    monkeypatch.setitem(TRACKS, "halves", halves)
    explorer = Explorer(clean, structure_colour="halves")
    assert explorer.structure.viewer.scene["colours"] == {i: "#EE0000" if i > 15 else "#111111" for i in range(1, 31)}
    assert explorer.map.plot.track.data["colour"].count("#EE0000") == 2 * 15
    for suffix, mark in {
        "pml": "0xEE0000",
        "cxc": "#EE0000",
        "svg": "#ee0000",
        "html": "#EE0000",
        "csv": "halves_j",
    }.items():
        assert mark in widgets.export(explorer.view, tmp_path / f"a.{suffix}")[0].read_text()


def test_a_picked_pair_keeps_its_rod_and_its_distance_between_copies():
    result = cl.analyze(*cl.example("rhomboid"), methods="consensus")
    _, i, j = next(cl.top_pairs(result, n=1000)[300:].query("between_copies")[["i", "j"]].itertuples())
    explorer = Explorer(result, n=1000, pair=(i, j))
    data, scene = explorer.open_tab("Pairs")[0].source.data, explorer.structure.viewer.scene
    row = data["picked"].index(True)
    assert data["distance_between"][row] < 8 < data["distance"][row]
    for n in (300, 5):
        explorer.view.n = n
        (rod,) = scene["marked"]
        assert math.dist(rod["from"], rod["to"]) == pytest.approx(data["distance_between"][row], abs=0.02)


@given(st.integers(0, 120), st.integers(1, 3), st.lists(st.sampled_from(THREE), max_size=3, unique=True), st.booleans())
def test_the_shown_pairs_are_those_of_the_plain_sets(three, n, agreement, held_by, exclusive):
    tops = {method: pair_set(cl.top_pairs(three, method, n)) for method in THREE}
    holders = {pair: {method for method in THREE if pair in tops[method]} for pair in set().union(*tops.values())}
    if held_by:
        view = widgets.View(three, n=n, held_by=held_by, exclusive=exclusive)
        expected = [
            pair for pair, own in holders.items() if own == set(held_by) or (own > set(held_by) and not exclusive)
        ]
    else:
        view = widgets.View(three, n=n, agreement=agreement)
        expected = [pair for pair, own in holders.items() if len(own) >= agreement] if agreement > 1 else tops["mi3d"]
    assert sorted(zip(view.pairs.i, view.pairs.j, strict=True)) == sorted(expected)


def test_names_stay_text():
    result = cl.analyze(fasta(ROWS, ["<b>x"] * 40), methods=cl.MI(label="<i>y"))
    explorer = Explorer(result)
    assert "&lt;b&gt;x" in explorer.about.value
    assert "&lt;i&gt;y" in explorer.controls.status.value


def test_observed_and_expected_combinations():
    rows = [a + row for a, row in zip(["DK"] * 30 + ["KD"] * 10, ROWS, strict=True)]
    table = cl.combinations(cl.analyze(fasta(rows), methods="mi"), 1, 2).sel(symbol_i="D", symbol_j="K")
    assert (table.observed, table.expected) == (30, 22.5)


def test_pairs_that_methods_agree_on(trypsin):
    first, second = (pair_set(cl.top_pairs(trypsin, method, 60, min_separation=6)) for method in ("mi3d", "mi"))
    explorer = Explorer(trypsin, n=60, agreement=2)
    assert pair_set(explorer.view.pairs) == first & second
    explorer.view.update(held_by="mi", exclusive=True)
    assert {tuple(link["pair"]) for link in links(explorer)} == second - first
    assert f"just mi: {len(second - first)} pairs" in explorer.controls.status.value


def test_a_picked_pair_shows_its_path(trypsin):
    explorer = Explorer(trypsin, n=300, pair=("H57", "S195"))
    explorer.open_tab("Paths")
    path = explorer.view.shown.picked_path
    drawn = [link["pair"] for link in explorer.structure.viewer.scene["marked"] if link["colour"] == PATH]
    assert (path[0], path[-1]) == explorer.view.pair and len(drawn) == len(path) - 1 >= 2
    explorer.open_tab("Pairs")
    assert not explorer.view.path and len(explorer.structure.viewer.scene["marked"]) == 1
