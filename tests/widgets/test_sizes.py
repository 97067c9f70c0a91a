"""Figures at a journal's size."""

import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

import covarlab as cl
from covarlab.cli import main
from covarlab.widgets import Export, View, export, plots, save_figure
from covarlab.widgets.files.figures.layout import redrawn
from covarlab.widgets.files.figures.size import Size
from covarlab.widgets.panels.export import _PLOTS
from covarlab.widgets.plots.of_view import PLOTS
from tests.helpers import INPUTS, ROWS, fasta
from tests.widgets.drawing import SVG, Drawing

POINTS = 72 / 25.4  # to a millimetre


@pytest.fixture(scope="module")
def view():
    result = cl.analyze(fasta(ROWS), INPUTS / "clean.pdb", methods=["mi3d", "mi", "mfdca", "gremlin"])
    groups = {f"seq{k:02}": ["trypsin", "chymotrypsin"][k % 2] for k in range(40)}
    return View(result, methods=["mi3d", "mfdca"], pair=(3, 15), groups=groups, sectors=2)


def words_drawn(figure):
    """Each text that is painted, with its box."""
    boxes = []
    paint = Text.draw

    def note(text, renderer):
        paint(text, renderer)
        if text.get_visible() and text.get_text():
            boxes.append((text, Text.get_window_extent(text, renderer)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", note)
        figure.canvas.draw()
    return boxes


OF_NO_RESULT = {
    "matrix": lambda view: plots.plot_matrix(view.result.score[0], "Scores"),
    "maxsub_by_identity": lambda view: plots.plot_maxsub_by_identity(cl.data.homolog_benchmark()),
    "scan": lambda view: plots.plot_scan(
        view.shown.effects, {f"M1{new}": k for k, new in enumerate("ACDEFGHIKLNPQRSTVWY")}
    ),
}


@pytest.mark.parametrize("name", PLOTS | OF_NO_RESULT)
def test_every_plot_fills_a_column_with_all_its_words_inside_and_apart(name, view):
    if name == "interface":
        view = View(cl.analyze(fasta(ROWS), methods="mi", lengths=[10, 20]))
    with redrawn((PLOTS | OF_NO_RESULT)[name](view), Size(89, font_size=7)) as (figure, left_out):
        words = words_drawn(figure)
        assert not left_out and figure.get_figwidth() == pytest.approx(89 / 25.4) and figure.get_figheight() < 10
        assert figure.get_tightbbox().width > 0.9 * figure.get_figwidth()
    assert {text.get_fontsize() for text, _ in words} == {7}
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for _, box in words)
    upright = [(text.get_text(), box.padded(-1)) for text, box in words if text.get_rotation() % 90 == 0]
    assert [(a, b) for (a, first), (b, second) in combinations(upright, 2) if first.overlaps(second)] == []


def test_the_export_tab_offers_every_plot_of_a_result():
    assert set(_PLOTS.values()) == set(PLOTS)
    assert {f"plot_{name}" for name in (*PLOTS, *OF_NO_RESULT)} == {name for name in plots.__all__ if "plot_" in name}


def test_each_kind_of_file_has_the_size_and_keeps_its_text(view, tmp_path):
    size = {"width_mm": 120, "height_mm": 70, "font_size": 6.5}
    drawing = Drawing(*export(view, tmp_path / "a.svg", **size))
    sides = [float(drawing.root.get(side).removesuffix("pt")) for side in ("width", "height")]
    assert sides == pytest.approx([120 * POINTS, 70 * POINTS]) and "Residue number in the structure" in drawing.words
    assert all("6.5px" in text.get("style") for text in drawing.root.iter(f"{SVG}text"))

    pdf = export(view, tmp_path / "a.pdf", plot="upset", **size)[0].read_bytes()
    assert list(map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", pdf).groups())) == pytest.approx(sides)
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf

    save_figure(plots.plot_network(view.result), tmp_path / "a.png", 600, **size)
    picture = Image.open(tmp_path / "a.png")
    assert picture.size == (2834, 1653) and picture.info["dpi"] == pytest.approx((600, 600), abs=0.01)


def frames(plot, **size):
    with redrawn(plot, Size(**size)) as (figure, _):
        return np.array([ax.bbox.bounds for ax in figure.axes]) * 25.4 / 96


def test_a_map_stays_square_and_a_grid_takes_the_columns_that_fit(view):
    for size in ({"width_mm": 183, "height_mm": 80}, {"width_mm": 60, "height_mm": 150}, {"height_mm": 100}):
        ((_, _, width, height),) = frames(plots.plot_contact_map(view), **size)
        assert width == pytest.approx(height) and width > 35
    precision = plots.plot_precision(view.result)
    assert [len(set(frames(precision, width_mm=mm, font_size=7)[:, 0].round())) for mm in (183, 120, 70)] == [3, 2, 1]


def test_discs_shrink_with_their_frame(view, tmp_path):
    plot = PLOTS["combinations"](view)
    shares = []
    for width in (60, 180):
        save_figure(plot, tmp_path / "a.svg", width_mm=width, font_size=6)
        shares.append(Drawing(tmp_path / "a.svg").heights("Scatter").max())
    assert shares[0] == pytest.approx(shares[1], rel=0.02)


def test_a_grid_of_unlike_plots_keeps_each_legend(view, tmp_path):
    unlike = [plots.plot_contact_map(view), plots.plot_network(view.result), plots.plot_periodicity(view.result)]
    save_figure(
        plots.grid([*unlike, PLOTS["upset"](view), PLOTS["mutations"](view)], letters=True),
        tmp_path / "a.svg",
        width_mm=250,
    )
    assert {"contact", "residue", "period", "that touch", "the reference's own"} <= set(
        Drawing(tmp_path / "a.svg").words
    )
    assert [word[0] for word in Drawing(tmp_path / "a.svg").words if word[1:3] == "  "] == list("ABCDE")


@pytest.mark.parametrize(
    "name, options, message",
    [
        ("a.pdf", {"width_mm": 3.5}, "width can't be 3.5. Give 20 to 1200 millimetres"),
        ("a.pdf", {"width_mm": "89mm"}, "width can't be '89mm'"),
        ("a.pdf", {"font_size": float("nan")}, "font size can't be nan"),
        ("a.pdf", {"width_mm": 25, "font_size": 14}, "At 25 mm wide, this figure has too little room"),
        (
            "a.pdf",
            {"plot": "mutations", "width_mm": 183, "height_mm": 40},
            "and 40 mm high, this figure has too little",
        ),
        ("a.pdf", {"plot": "combinations", "pair": None}, "Pick a pair first"),
        ("a.pdf", {"plot": "netwrok"}, "network"),
        ("a.csv", {"plot": "network"}, "are for a figure"),
    ],
)
def test_what_can_not_be_drawn_is_refused_and_leaves_no_file(name, options, message, view, tmp_path):
    with pytest.raises(cl.InputError, match=message):
        export(view, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


def test_the_tab_and_the_command_write_the_same_figure(clean, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = Export(clean)
    panel.kind.value, panel.plot.value, panel.width.value = "figure", "network", 100
    panel.button.click()
    cl.save(clean, "a.nc")
    assert main(["export", "a.nc", "-o", "a.svg", "--plot", "network", "--width-mm", "100", "--font-size", "7"]) == 0
    first, second = Drawing("covariation-network.svg"), Drawing("a.svg")
    assert first.words == second.words and first.root.get("viewBox") == second.root.get("viewBox")
    assert float(first.root.get("width").removesuffix("pt")) == pytest.approx(100 * POINTS)
