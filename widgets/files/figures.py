"""Bokeh figures redrawn by Matplotlib, so that a plot is written once and saving it needs no browser."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from bokeh import models

from covarlab.errors import InputError, check_choice
from covarlab.io.files import FilePath, replacing
from covarlab.widgets.plots.residue_axis import ticks_between

SUFFIXES = (".svg", ".pdf", ".png")
_POINTS = 0.6  # to a pixel
_MARKERS = dict(
    zip(
        ("circle", "square", "triangle", "diamond", "inverted_triangle", "hex", "plus", "star"), "os^dvhP*", strict=True
    )
)
_STYLE: Any = {
    "font.size": 8,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "axes.linewidth": 0.6,
}


def save_figure(plot: models.LayoutDOM, path: FilePath, dpi: int = 300) -> None:
    """Write a plot, with any edits that you made, as a figure for a paper. Its text stays editable.

    Args:
        plot: A figure or a grid from `covarlab.widgets.plots`.
        path: A .svg, .pdf or .png file.
        dpi: A .png file's dots per inch.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    check_choice("file type", suffix := Path(path).suffix.lower(), SUFFIXES)
    cells = plot.children if isinstance(plot, models.GridPlot) else [(plot, 0, 0)]
    rows, columns = np.max([cell[1:3] for cell in cells], axis=0) + 1
    width, height = (np.array([cells[0][0].frame_width, cells[0][0].frame_height]) + 60) * _POINTS / 72
    with rc_context(_STYLE), replacing(path) as scratch:
        figure = Figure((columns * width + 1.1, rows * height), layout="constrained")
        for own, row, column, *_ in cells:
            _redraw(own, figure.add_subplot(rows, columns, row * columns + column + 1))
        figure.savefig(scratch, format=suffix[1:], dpi=dpi, bbox_inches="tight")


def as_png(plot: models.LayoutDOM) -> bytes:
    """A small picture of any plot, at the size that it has on screen."""
    from PIL import Image, ImageDraw

    with TemporaryDirectory() as folder:
        path = Path(folder, "plot.png")
        try:
            save_figure(plot, path, dpi=110)
        except Exception:
            notice = Image.new("L", (260, 30), "white")
            ImageDraw.Draw(notice).text((8, 8), "Run the cell to see this figure.")
            notice.save(path)
        return path.read_bytes()


def _redraw(plot: models.Plot, axes: Any) -> None:
    from matplotlib.legend_handler import HandlerTuple
    from matplotlib.ticker import FuncFormatter, PercentFormatter

    artists = {renderer: _glyph(renderer, axes) for renderer in plot.renderers if renderer.visible}
    axes.set(title=plot.title.text, xlabel=plot.xaxis[0].axis_label, ylabel=plot.yaxis[0].axis_label)
    axes.autoscale_view()
    for axis, own, span, limit in (
        (axes.xaxis, plot.xaxis[0], plot.x_range, axes.set_xlim),
        (axes.yaxis, plot.yaxis[0], plot.y_range, axes.set_ylim),
    ):
        if isinstance(span, models.Range1d):
            limit(span.start, span.end)
        if isinstance(own.formatter, models.CustomJSTickFormatter):
            numbers = own.formatter.args["numbers"]
            axis.set_major_formatter(FuncFormatter(lambda tick, _, numbers=numbers: numbers.get(f"{tick:g}", "")))
            axis.set_ticks(ticks_between(own.ticker, span.start, span.end))
            axes.set_aspect("equal")
        elif isinstance(own.formatter, models.NumeralTickFormatter):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
    entries: dict[str, tuple[Any, ...]] = {}
    for item in plot.legend[0].items if plot.legend and plot.legend[0].visible else []:
        drawn = [pair for renderer in item.renderers for pair in artists.get(renderer, [])]
        if field := getattr(item.label, "field", None):
            entries |= {item.renderers[0].data_source.data[field][row]: (artist,) for row, artist in drawn}
        elif drawn:
            entries[item.label.value] = tuple(artist for _, artist in drawn)
    if entries:
        look = {
            "frameon": False,
            "loc": "upper left",
            "bbox_to_anchor": (1, 1),
            "handler_map": {tuple: HandlerTuple(1)},
        }
        axes.legend(list(entries.values()), list(entries), **look)


def _glyph(renderer: models.GlyphRenderer, axes: Any) -> list[tuple[int, Any]]:
    """Draw one renderer. Returns each artist for the legend, with the first row of data that it shows."""
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.colors import to_rgba

    glyph, data = renderer.glyph, renderer.data_source.data
    size = max(map(len, data.values()), default=0)

    def get(name: str) -> np.ndarray:
        spec = getattr(glyph, name)
        spec = getattr(spec, "field", spec)
        return (
            np.asarray(data[spec])
            if isinstance(spec, str) and spec in data
            else np.full(size, getattr(spec, "value", spec))
        )

    def colours(kind: str) -> np.ndarray:
        pairs = zip(get(f"{kind}_color").tolist(), get(f"{kind}_alpha").tolist(), strict=True)
        return np.array([to_rgba(colour, alpha) if colour else (0, 0, 0, 0) for colour, alpha in pairs])

    if not size:
        return []
    if isinstance(glyph, models.Scatter):
        x, y, area, fill, edge = get("x"), get("y"), (_POINTS * get("size")) ** 2, colours("fill"), colours("line")
        groups = {marker: np.flatnonzero(get("marker") == marker) for marker in dict.fromkeys(get("marker").tolist())}
        return [
            (
                k[0],
                axes.scatter(
                    x[k], y[k], area[k], fill[k], marker=_MARKERS.get(marker, "o"), edgecolors=edge[k], lw=0.6, zorder=3
                ),
            )
            for marker, k in groups.items()
        ]
    if isinstance(glyph, models.Line | models.Segment):
        look = {
            "color": colours("line")[0],
            "lw": _POINTS * get("line_width")[0],
            "ls": "--" if glyph.line_dash else "-",
        }
        if isinstance(glyph, models.Line):
            return [(0, axes.plot(get("x"), get("y"), **look)[0])]
        ends = np.array([get(name) for name in ("x0", "y0", "x1", "y1")]).T.reshape(-1, 2, 2)
        return [(0, axes.add_collection(LineCollection(list(ends), **look)))]
    if isinstance(glyph, models.VArea):
        return [(0, axes.fill_between(get("x"), get("y1"), get("y2"), color=colours("fill")[0], lw=0))]
    if isinstance(glyph, models.Quad):
        left, right, top, bottom = map(get, ("left", "right", "top", "bottom"))
    elif isinstance(glyph, models.Rect) and get("x").dtype.kind in "if":
        left, right, top, bottom = (
            get(at) + sign * get(side) / 2 for at, side in (("x", "width"), ("y", "height")) for sign in (-1, 1)
        )
    else:
        raise InputError(
            "Only the map and the line plots can be saved this way. Use the save tool in this plot's toolbar."
        )
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]).transpose(2, 0, 1)
    look = {"hatch": "///", "edgecolors": colours("hatch")} if glyph.hatch_pattern else {}
    return [(0, axes.add_collection(PolyCollection(list(corners), facecolors=colours("fill"), linewidths=0, **look)))]
