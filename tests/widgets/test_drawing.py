"""How `save_figure` and `as_png` draw any Bokeh figure, and what they refuse."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
import xarray as xr
from bokeh import models
from bokeh.layouts import column, row
from bokeh.plotting import figure
from bokeh.transform import dodge, factor_cmap, linear_cmap
from matplotlib.text import Text
from PIL import Image

import covarlab as cl
from covarlab.widgets import plots, save_figure
from covarlab.widgets.files.figures import as_png
from covarlab.widgets.files.figures.layout import redrawn
from covarlab.widgets.style import GREY
from tests.widgets.drawing import SVG, own_plot, pixels_of, where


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
