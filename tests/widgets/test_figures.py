"""What `save_figure` and `as_png` draw, read back from the SVG's shapes and the PNG's pixels."""

import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
import xarray as xr
from bokeh import models
from bokeh.layouts import column, row
from bokeh.plotting import figure
from bokeh.transform import dodge, factor_cmap, linear_cmap
from matplotlib.text import Text
from PIL import Image, ImageColor

import covarlab as cl
from covarlab.analysis.numbering import residue_numbers
from covarlab.widgets import Simulator, View, export, plots, save_figure
from covarlab.widgets.files.figures import as_png
from covarlab.widgets.files.figures.layout import redrawn
from covarlab.widgets.style import BLUE, GREY, ORANGE, method_colours
from tests.helpers import INPUTS, ROWS, fasta

NAMES = ["=1+1", "<b>x</script><img src=x onerror=window.ran=1>", "a; delete all", "$\\frac$"]
SVG = "{http://www.w3.org/2000/svg}"


class Drawing:
    """An SVG file's words and shapes. Its layers are named after their data source or their glyph."""

    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.words = [node.text for node in self.root.iter(f"{SVG}text")]
        self._defined = {f"#{node.get('id')}": node for node in self.root.iter(f"{SVG}path") if node.get("id")}

    def layers(self, name):
        """For each layer of this name, its shapes' nodes."""
        groups = [group for group in self.root.iter(f"{SVG}g") if re.fullmatch(rf"{name}-\d+", group.get("id", ""))]
        return [[*group.findall(f"{SVG}path"), *group.iter(f"{SVG}use")] for group in groups]

    def styles(self, name, key):
        return [re.search(rf"{key}: ([^;]+)|$", node.get("style"))[1] for own in self.layers(name) for node in own]

    def shapes(self, name, frame=0):
        """Each shape's points, as shares of a frame from its bottom left corner."""
        return [self._in_frame(node, frame) for layer in self.layers(name) for node in layer]

    def ticks(self, axis):
        """Each label along "x" or "y", with where it first stands, as a share of the first frame."""
        places = {}
        for group in self.root.iter(f"{SVG}g"):
            if group.get("id", "").startswith(f"{axis}tick"):
                place = self._in_frame(group.find(f".//{SVG}use"), 0)[0, "xy".index(axis)]
                places.setdefault(group.findtext(f".//{SVG}text"), place)
        return places

    def centres(self, name):
        return np.array([(shape.min(0) + shape.max(0)) / 2 for shape in self.shapes(name)]).reshape(-1, 2)

    def heights(self, name):
        return np.array([np.ptp(shape[:, 1]) for shape in self.shapes(name)])

    def _in_frame(self, node, frame):
        corners = self._points(self.layers("frame")[frame][0])
        left, top = corners.min(0)
        right, bottom = corners.max(0)
        return (self._points(node) - (left, bottom)) / (right - left, top - bottom)

    def _points(self, node):
        path = self._defined.get(node.get("{http://www.w3.org/1999/xlink}href"), node)
        points = np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2)
        return points + np.array([node.get("x", 0), node.get("y", 0)], float)


@pytest.fixture
def drawn(tmp_path):
    def draw(plot):
        save_figure(plot, tmp_path / "a.svg")
        return Drawing(tmp_path / "a.svg")

    return draw


@pytest.fixture(scope="module")
def three():
    return cl.analyze(*cl.example("trypsin"), methods=["mi3d", "mi", "mfdca"])


def pixels_of(plot):
    return np.asarray(Image.open(io.BytesIO(as_png(plot))).convert("RGB"))


def where(pixels, colour):
    """The x and y of each pixel of just this colour."""
    return np.argwhere((pixels == ImageColor.getrgb(colour)).all(axis=2))[:, ::-1]


def own_plot(**options):
    return plots.new_figure("Title", "Across", "Up", **options)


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
    assert set(drawing.words[-5:]) == {"contact", "helix", "strand", "mi3d", "doesn't touch"}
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
    assert drawing.heights("Scatter")[largest] == pytest.approx(1.1 / 9, abs=0.005)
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


def test_a_log_axis_spaces_its_decades_evenly(drawn):
    plot = own_plot(x_axis_type="log", x_range=(0.1, 1000), y_range=(0, 1))
    plot.scatter([1, 10, 100, -1], [0.5] * 4)
    drawing = drawn(plot)
    assert drawing.centres("Scatter")[:, 0] == pytest.approx([0.25, 0.5, 0.75], abs=0.005)
    assert [*drawing.ticks("x")] == ["0.1", "1", "10", "100", "1000"]


def test_a_range_fits_its_data_until_a_browser_has_set_it(drawn):
    plot = own_plot()
    plot.scatter([0, 10, 99], [0, 1, np.nan])
    assert drawn(plot).centres("Scatter")[:, 0] == pytest.approx([0.5 / 11, 10.5 / 11], abs=0.005)
    plot.x_range.update(start=5, end=15)
    assert drawn(plot).centres("Scatter")[:, 0] == pytest.approx([0.5], abs=0.005)


def test_titles_of_several_lines_hatching_and_annotations(drawn):
    plot = own_plot(x_range=(0, 10), y_range=(0, 10))
    plot.title.text = "$one$\n<two>"
    plot.quad([1], [3], [3], [1], color=None, hatch_pattern="/", hatch_color=GREY)
    plot.add_layout(models.Span(location=2.5, dimension="height"))
    plot.hspan(y=[7])
    plot.add_layout(models.Label(x=5, y=5, text="here"))
    drawing = drawn(plot)
    assert drawing.words[-2:] == ["$one$", "<two>"] and "here" in drawing.words
    assert drawing.root.find(f".//{SVG}pattern") is not None
    assert drawing.centres("Span") == pytest.approx(np.array([[0.25, 0.5]]), abs=0.005)
    assert drawing.centres("HSpan") == pytest.approx(np.array([[0.5, 0.7]]), abs=0.005)


def test_bars_over_categories_in_mapped_colours(drawn):
    source = models.ColumnDataSource({"kind": ["a", "b"], "u": [1, 2], "v": [3, 1]})
    plot = own_plot(x_range=["a", "b"], y_range=(0, 4))
    plot.vbar("kind", 0.2, "v", source=source, color=factor_cmap("kind", ["red", "blue"], ["a", "b"]))
    plot.hbar("u", 0.1, 1, source=source, color=linear_cmap("v", ["lime", "navy"], None, None))
    drawing = drawn(plot)
    assert drawing.centres("VBar") == pytest.approx(np.array([[0.25, 0.375], [0.75, 0.125]]), abs=0.005)
    assert drawing.styles("VBar", "fill") == ["#ff0000", "#0000ff"]
    assert drawing.styles("HBar", "fill") == ["#000080", "#00ff00"]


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


@pytest.mark.parametrize(
    ("name", "add"),
    [
        ("Step", lambda plot: plot.step([1, 2], [1, 3])),
        ("Stack", lambda plot: plot.vbar_stack(["u"], x="u", source={"u": [1]})),
        ("Dodge", lambda plot: plot.vbar(dodge("u", 0.25), 1, "u", source={"u": [1]})),
        ("IndexFilter", lambda plot: plot.scatter([1], [1], view=models.CDSView(filter=models.IndexFilter([0])))),
        ("marker asterisk", lambda plot: plot.scatter([1], [1], marker="asterisk")),
        ("BoxAnnotation", lambda plot: plot.add_layout(models.BoxAnnotation(left=6, right=8))),
        ("DatetimeTickFormatter", lambda plot: plot.add_layout(models.DatetimeAxis(), "above")),
    ],
)
def test_what_would_come_out_wrong_is_refused_by_name(name, add, drawn):
    add(plot := own_plot())
    with pytest.raises(cl.InputError, match=f"this plot's {name}"):
        drawn(plot)


def test_rows_and_columns_nest():
    def filled(colour):
        plot = own_plot(frame_width=60, frame_height=60)
        plot.quad(0, 1, 1, 0, color=colour)
        return plot

    hidden = filled("orange")
    hidden.visible = False
    pixels = pixels_of(column(row(filled("red"), hidden, filled("lime")), filled("blue")))
    red, lime, blue = (where(pixels, colour).mean(0) for colour in ("red", "lime", "blue"))
    assert np.sign(np.round([lime - red, blue - red], -1)).tolist() == [[1, 0], [0, 1]]
    assert not len(where(pixels, "orange"))


def test_what_cannot_be_drawn_is_named_in_a_picture_and_refused_in_a_file(tmp_path):
    plot = own_plot()
    plot.quad(0, 1, 1, 0, color="red")
    plot.wedge(0, 0, 1, 0, 1, color="blue", legend_label="pie")
    plot.line("x", "missing", source={"x": [1, 2]})
    plot.xaxis.formatter = models.CustomJSTickFormatter(code="return 'x'")
    layout = column(plot, models.Slider(start=0, end=1, value=0))
    pixels = pixels_of(layout)
    assert len(where(pixels, "red")) > 50_000 and not len(where(pixels, "blue"))
    with redrawn(layout) as (picture, _):
        words = [text.get_text() for text in picture.findobj(Text)]
    assert words[-1] == "Not in this picture: Wedge, Line, CustomJSTickFormatter, Slider" and "pie" not in words
    with pytest.raises(cl.InputError, match=r"Wedge, Line.*save tool"):
        save_figure(layout, tmp_path / "a.svg")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("thing", [None, "plot", models.Div(text="x"), models.Column(), row(models.Div())])
def test_what_is_no_plot_gives_a_notice_and_is_refused(thing, tmp_path):
    pixels = pixels_of(thing)
    assert pixels.shape[0] < 40 and pixels.min() < 150
    with pytest.raises(cl.InputError, match="is not a plot"):
        save_figure(thing, tmp_path / "a.svg")


@pytest.mark.filterwarnings("error")
def test_odd_plots_still_give_their_frame():
    empty = figure()
    empty.line([], [])
    empty.scatter("x", "y", source=models.ColumnDataSource(), legend_label="later")
    foreign = own_plot(x_range=(1, 1), y_axis_type="log")
    foreign.title.text = "蛋白質"
    foreign.scatter([1, np.inf], [0, np.nan])
    blank = plots.plot_matrix(xr.DataArray(np.empty((0, 0)), dims=("a", "b"), name="none"), "Nothing")
    for plot in (empty, foreign, blank, models.Plot(), own_plot(x_range=[])):
        assert pixels_of(plot).shape[0] > 250
    with redrawn(row(empty, blank)) as (_, left_out):
        assert left_out == []
    assert max(pixels_of(own_plot(frame_width=100_000)).shape) <= 3000


def test_a_picture_is_small_and_the_screens_size_and_keeps_pale_colours(trypsin):
    picture = as_png(plots.plot_contact_map(trypsin))
    image = Image.open(io.BytesIO(picture))
    assert image.mode == "P" and len(picture) < 40_000 and 520 < image.width < 580
    plot = own_plot()
    plot.quad(0, 1, 1, 0, color="#F8F8F8")
    pixels = pixels_of(plot)
    assert len(where(pixels, "#F8F8F8")) > 50_000 and pixels[0, 0].tolist() == [255, 255, 255]


def test_a_users_matplotlib_settings_neither_matter_nor_change(trypsin, tmp_path):
    plot = plots.plot_upset(trypsin)
    usual = as_png(plot)
    theirs = {"figure.facecolor": "black", "text.color": "red", "text.usetex": True, "font.size": 30, "figure.dpi": 50}
    with matplotlib.rc_context(theirs):
        before = repr(matplotlib.rcParams.copy())
        assert as_png(plot) == usual
        save_figure(plot, tmp_path / "a.svg")
        assert repr(matplotlib.rcParams.copy()) == before


def test_threads_get_the_same_picture(trypsin):
    plot = plots.plot_upset(trypsin)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(as_png, [plot] * 3)) == {as_png(plot)}


def test_pyplot_is_never_loaded():
    code = """
import sys
from covarlab.widgets.files.figures import as_png
from covarlab.widgets.plots import new_figure
assert len(as_png(new_figure("a", "b", "c"))) > 1000
assert "matplotlib.figure" in sys.modules and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
