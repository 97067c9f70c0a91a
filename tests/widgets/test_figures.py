"""What each of our plots shows when it is saved."""

import numpy as np
import pytest
import xarray as xr
from bokeh import models
from bokeh.transform import linear_cmap

import covarlab as cl
from covarlab.analysis.numbering import residue_numbers
from covarlab.widgets import Simulator, View, export, plots, save_figure
from covarlab.widgets.style import BLUE, ORANGE, method_colours
from tests.helpers import INPUTS, ROWS, fasta
from tests.widgets.drawing import NAMES, Drawing, own_plot, pixels_of, where


@pytest.fixture(scope="module")
def three():
    return cl.analyze(*cl.example("trypsin"), methods=["mi3d", "mi", "mfdca"])


def pairs_in(drawing, left, right, top, bottom):
    """The positions at which a map with these edges has its spots."""
    places = (left, bottom) + drawing.centres("spots") * (right - left, top - bottom)
    assert np.abs(places - places.round()).max() < 0.1
    return sorted(map(tuple, places.round().astype(int).tolist()))


def on_both_sides(pairs):
    ends = list(zip(pairs["i"], pairs["j"], strict=True))
    return sorted(ends + [pair[::-1] for pair in ends])


def test_figures_for_a_paper(trypsin, clean, drawn, tmp_path):
    for suffix, start in ((".png", b"\x89PNG"), (".pdf", b"%PDF")):
        assert export(trypsin, tmp_path / f"a{suffix}")[0].read_bytes().startswith(start)

    named = cl.analyze(fasta(ROWS), INPUTS / "clean.pdb", methods=[cl.MI(label=name) for name in NAMES])
    words = Drawing(*export(named, tmp_path / "a.svg", methods=NAMES)).words
    assert {*NAMES, "contact", "Residue number in the structure"} <= set(words)
    assert set(NAMES) <= set(drawn(plots.plot_overlap(named)).words)
    for draw in (plots.plot_contacts_found, plots.plot_precision, plots.plot_periodicity, plots.plot_transitivity):
        assert {"mi", "mi3d"} <= set(drawn(draw([trypsin, clean])).words)


def test_the_map_has_its_pairs_its_crosses_and_its_keys(trypsin, drawn):
    plot = plots.plot_contact_map(trypsin, n=80, pair=(116, 183), structure_colour="conservation")
    pairs = View(trypsin, n=80).pairs
    drawing = drawn(plot)
    edges = plot.x_range.start, plot.x_range.end, plot.y_range.end, plot.y_range.start
    assert pairs_in(drawing, *edges) == on_both_sides(pairs)
    crosses = [shape for shape in drawing.shapes("spots") if len(shape) == 4]
    assert len(crosses) == 2 * (~pairs["contact"]).sum() > 0
    assert drawing.styles("spots", "stroke-width").count("1.125") == len(crosses)
    assert len(drawing.shapes("rings")) == 2 and len(drawing.shapes("track")) == 2 * 223
    assert set(drawing.words[-8:-3]) == {"contact", "helix", "strand", "mi3d", "doesn't touch"}
    least, most = (f"edge: conservation {own:.2f}" for own in cl.conservation(trypsin).quantile([0, 1]).values)
    assert drawing.words[-3:] == [least, most, "C136 – C201"]
    assert drawing.layers("keys") == []


def test_an_exported_zoom_shows_just_that_region_with_round_ticks(trypsin, tmp_path):
    zoom = left, right, top, bottom = 100.5, 160.5, 150.5, 210.5
    drawing = Drawing(*export(trypsin, tmp_path / "a.svg", n=100, zoom=zoom))
    every = on_both_sides(View(trypsin, n=100).pairs)
    inside = {(x, y) for x, y in every if left < x < right and top < y < bottom}
    touching_the_edge = {(x, y) for x, y in every if left - 1 < x < right + 1 and top - 1 < y < bottom + 1}
    assert len(inside) > 5 and inside <= set(pairs_in(drawing, *zoom)) <= touching_the_edge
    assert np.abs(drawing.centres("contacts") - 0.5).max() < 0.51

    number_at = dict(zip(trypsin.i.values, residue_numbers(trypsin), strict=True))
    down = [bottom + share * (top - bottom) for share in drawing.ticks("y").values()]
    across = [left + share * (right - left) for share in drawing.ticks("x").values()]
    labels = [word for word in drawing.words if word.isdigit()]
    assert labels == [number_at[round(position)] for position in (*across, *down)]
    assert len(labels) >= 8 and all(int(label) % 10 == 0 for label in labels)


def test_an_export_under_agreement_holds_just_those_pairs_and_says_so(three, tmp_path):
    tops = [set(on_both_sides(cl.top_pairs(three, method, 60))) for method in three.algorithm.values]
    agreed = sorted(set.intersection(*tops))
    edges = (0.5, 223.5) * 2
    drawing = Drawing(*export(three, tmp_path / "a.svg", n=60, agreement=3, zoom=edges))
    assert pairs_in(drawing, *edges) == agreed and 0 < len(agreed) < 120
    assert any(
        word.startswith(f"held by 3 or more methods: {len(agreed) // 2} pairs, precision ") for word in drawing.words
    )


def test_contacts_found_has_a_line_in_each_methods_colour(trypsin, drawn):
    plot = plots.plot_contacts_found(trypsin, 100)
    plot.y_range = models.Range1d(0, 0.1)
    drawing = drawn(plot)
    for method, colour in method_colours(trypsin).items():
        assert drawing.styles(method, "stroke") == [colour.lower()]
        found = plot.select_one({"name": method}).data_source.data["y"][-1]
        assert drawing.shapes(method)[0][-1, 1] == pytest.approx(found / 0.1, abs=0.002)
    assert [*drawing.ticks("y")] == ["0%", "2%", "4%", "6%", "8%", "10%"]


def test_a_line_hidden_by_a_click_leaves_with_its_entry(trypsin, drawn):
    plot = plots.plot_contacts_found(trypsin)
    plot.select({"name": "mi"}).visible = False
    drawing = drawn(plot)
    assert "mi3d" in drawing.words and "mi" not in drawing.words and drawing.layers("mi") == []


def test_precision_has_three_frames_in_a_row_over_categories(trypsin, clean, drawn):
    drawing = drawn(plots.plot_precision([trypsin, clean]))
    corners = np.array([frame.min(0) for frame in drawing.shapes("frame")])
    assert corners[:, 1] == pytest.approx([0, 0, 0]) and (np.diff(corners[:, 0]) > 1).all()
    assert [*drawing.ticks("x").values()] == pytest.approx([1 / 8, 3 / 8, 5 / 8, 7 / 8], abs=0.005)
    assert [drawing.words.count(word) for word in ("L/10", "100%", "mi3d")] == [3, 3, 1]
    assert len(drawing.layers("VArea")) == 6


def test_periodicity_dashes_the_periods(trypsin, drawn):
    drawing = drawn(plots.plot_periodicity(trypsin))
    assert {"Within a helix", "Within a strand", "period"} <= set(drawing.words)
    assert len(drawing.layers("Segment")) == 2 and all(drawing.styles("Segment", "stroke-dasharray"))
    assert not any(drawing.styles("mi3d", "stroke-dasharray"))


def test_paths_and_transitivity_fill_their_grids(trypsin, drawn):
    drawing = drawn(plots.plot_paths(trypsin))
    corners = np.array([frame.min(0) for frame in drawing.shapes("frame")]).round(2)
    assert np.sign(corners).tolist() == [[0, 0], [1, 0], [0, -1], [1, -1]]
    assert drawing.words.count("Correlation (r)") == drawing.words.count("mi3d") == 2
    drawing = drawn(plots.plot_transitivity(trypsin))
    assert len(drawing.shapes("frame")) == 2 and "Least separation (residues)" in drawing.words


def test_overlap_writes_each_share_in_its_cell(three, drawn):
    plot = plots.plot_overlap(three, 50)
    cells = plot.select_one({"name": "cells"}).data
    drawing = drawn(plot)
    assert drawing.words[-10:-1] == cells["text"] and drawing.styles("cells", "fill") == cells["colour"]
    assert drawing.centres("cells")[:2] == pytest.approx(np.array([[1 / 6, 5 / 6], [1 / 2, 5 / 6]]), abs=0.005)
    left, top = where(pixels_of(plot), cells["colour"][0]).min(0)
    assert (pixels_of(plot)[top + 25 : top + 50, left + 25 : left + 50].min(axis=2) > 200).any()  # its white "100"


def test_upset_has_bars_to_scale_and_methods_for_ticks(three, drawn):
    plot = plots.plot_upset(three, 60)
    counts = np.array(plot.select_one({"name": "bars"}).data["pairs"])
    drawing = drawn(plot)
    heights = drawing.heights("VBar")[: len(counts)]
    assert heights / heights.max() == pytest.approx(counts / counts.max(), abs=0.01)
    assert [*drawing.ticks("y")] == ["mi3d", "mi", "mfdca", "0", str(counts.max() // 2), str(counts.max())]
    assert len(drawing.shapes("Scatter")) == 3 * len(counts)
    assert drawing.ticks("x") == {} and drawing.layers("bars") == []


def test_the_network_names_its_hubs_and_has_no_axes(trypsin, drawn):
    plot = plots.plot_network(trypsin, "mi3d", 60)
    nodes = plot.select_one({"name": "nodes"}).data
    drawing = drawn(plot)
    assert len(drawing.shapes("Segment")) == 60 and len(drawing.shapes("nodes")) == len(nodes["x"])
    assert drawing.words[:8] == nodes["residue"][:8] and drawing.ticks("y") == {}
    assert set(drawing.styles("Segment", "stroke")) == {BLUE.lower(), ORANGE.lower()}


def test_combinations_have_their_largest_disc_at_the_two_cysteines(trypsin, drawn):
    drawing = drawn(plots.plot_combinations(trypsin, 116, 183))
    largest = drawing.heights("Scatter").argmax()
    assert drawing.centres("Scatter")[largest] == pytest.approx([1 / 18, 17 / 18], abs=0.005)
    assert drawing.heights("Scatter")[largest] == pytest.approx(1 / 9, abs=0.005)
    assert {"C", "Weighted rows", "more", "fewer", "expected"} <= set(drawing.words)


def test_quality_has_a_bar_for_each_position(drawn):
    quality = cl.assess(INPUTS / "clean.fasta")
    drawing = drawn(plots.plot_quality(quality))
    assert len(drawing.layers("Quad")[0]) == quality.sizes["i"] and len(drawing.shapes("frame")) == 4
    assert {"conservation", "gaps", "dropped", "kept", "Identity (%)"} <= set(drawing.words)


def test_maxsub_has_a_line_and_a_marker_for_each_aligner(drawn):
    drawing = drawn(plots.plot_maxsub_by_identity(cl.data.homolog_benchmark()))
    assert len(drawing.shapes("Line")) == len(drawing.layers("Scatter")) == 12
    assert len(set(drawing.styles("Line", "stroke"))) == 6 and {"HHalign", "fitted"} <= set(drawing.words)


def test_a_matrix_and_its_colour_bar_are_the_right_way_up(drawn):
    matrix = xr.DataArray([[5, 0], [0, -5.0]], {"row": ["A", "C"], "column": ["D", "E"]}, name="bits")
    plot = plots.plot_matrix(matrix, "Title", frame_width=100, frame_height=100)
    assert {"A", "C", "D", "E", "bits", "−5", "5"} <= set(drawn(plot).words)
    palette = plot.select_one(models.LinearColorMapper).palette
    pixels = pixels_of(plot)
    high, low = where(pixels, palette[-1]), where(pixels, palette[0])
    assert len(high) == pytest.approx(2500, rel=0.08)
    assert np.median(low, axis=0) - np.median(high, axis=0) == pytest.approx([50, 50], abs=2)
    reddish = np.flatnonzero((pixels[..., 0].astype(int) - pixels[..., 2] > 50).any(axis=0))
    bar = pixels[high[:, 1].min() : low[:, 1].max(), reddish.max() - 2].astype(int)
    assert bar[5, 0] > bar[5, 2] and bar[-5, 0] < bar[-5, 2]


def test_the_simulators_keys_stay_even_without_bars(drawn):
    drawing = drawn(Simulator().figure.model)
    assert len(drawing.shapes("VBar")) == 4 * 12 and drawing.words.count("false: A–C") == 2


def test_a_heat_map_has_seamless_cells_round_residues_and_a_colour_bar(trypsin, drawn, tmp_path):
    letters = list("ACDEFGHIKLMNPQRSTVWY")
    cells = {"x": trypsin.i.values.repeat(20), "y": letters * 223, "effect": np.tile([-1, np.nan, *[1] * 18], 223)}
    plot = own_plot(x_range=(100.5, 160.5), y_range=letters[::-1], legend=None)
    residues = plots.plot_contact_map(trypsin).xaxis[0]
    plot.xaxis.update(ticker=residues.ticker, formatter=residues.formatter)
    colours = linear_cmap("effect", ["blue", "red"], -2, 2, nan_color="lime")
    plot.rect("x", "y", 1, 1, source=cells, fill_color=colours, line_color=None)
    plot.add_layout(models.ColorBar(color_mapper=colours.transform, title="$effect$"), "right")
    drawing = drawn(plot)
    fills = drawing.styles("Rect", "fill")
    assert fills[:3] == ["#0000ff", "#00ff00", "#ff0000"] and fills == drawing.styles("Rect", "stroke")
    assert len(fills) <= 62 * 20 and drawing.centres("Rect")[:2, 1] == pytest.approx([0.975, 0.925], abs=0.002)
    assert [*drawing.ticks("y")][:20] == letters[::-1] and {"−2", "2", "$effect$"} <= set(drawing.words)
    assert [*drawing.ticks("x")] == ["120", "130", "140", "150", "160", "170", "180"]
    save_figure(plot, tmp_path / "a.pdf")
    assert b"/FontFile2" in (tmp_path / "a.pdf").read_bytes()
