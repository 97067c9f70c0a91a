"""A whole figure: its style, and its plots in rows and columns."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bokeh import models
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from covarlab.widgets.files.figures.plot import draw_plot
from covarlab.widgets.files.figures.refusals import LeftOut, UndrawableError

_SCREEN_DPI = 96
_MARGIN = 7  # pixels around each plot
_DRAWING = threading.Lock()  # Matplotlib's fonts and settings are shared by all threads
_STYLE = {
    "font.family": [name for name in ("Arial", "Liberation Sans", "DejaVu Sans") if name in get_font_names()],
    "font.size": 8.5,
    "text.parse_math": False,
    "svg.fonttype": "none",  # with the next, keeps text editable
    "pdf.fonttype": 42,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.labelsize": 9.5,
    "axes.edgecolor": "#BBBBBB",
    "axes.axisbelow": True,
    "grid.color": "#F0F0F0",
    "legend.frameon": False,
    "legend.edgecolor": "none",
    "legend.handlelength": 1.5,
}

Cell = tuple[Any, int, int]  # a model, its row and its column


def has_plot(model: Any) -> bool:
    """Is this a plot, or a layout with one in sight?"""
    return any(isinstance(own, models.Plot) for own, _, _ in _cells(model))


@contextmanager
def redrawn(model: models.LayoutDOM, quietly: bool = False) -> Iterator[tuple[Figure, LeftOut]]:
    """A figure to save within the block, and what is missing from it, which it also says in small print."""
    hush = warnings.catch_warnings(action="ignore" if quietly else None)
    with _DRAWING, hush, style.context(["default", _STYLE]):
        figure, left_out, cells = Figure(dpi=_SCREEN_DPI), LeftOut(), []
        FigureCanvasAgg(figure)
        for own, row, column in _cells(model):
            with left_out.trying(own):
                if isinstance(own, models.Plot):
                    cells.append((draw_plot(figure, own, left_out), row, column))
                elif not isinstance(own, models.Spacer):
                    raise UndrawableError(type(own).__name__)
        if cells:
            _arrange(figure, cells, foot=14 if left_out else 0)
        if left_out:
            figure.text(0.01, 0, f"Not in this picture: {left_out}", size=7.5, color="dimgrey", va="bottom")
        _name_layers(figure)
        yield figure, left_out


def _cells(model: Any) -> list[Cell]:
    """All that is in sight, on one grid, in which a nested layout takes as many rows and columns as it needs."""
    match model:
        case models.GridPlot() | models.GridBox():
            children = [child[:3] for child in model.children]
        case models.Row():
            children = [(child, 0, k) for k, child in enumerate(model.children)]
        case models.Column():
            children = [(child, k, 0) for k, child in enumerate(model.children)]
        case _:
            return [(model, 0, 0)]
    children = [child for child in children if child[0].visible]
    cells = [(own, (row, r), (column, c)) for child, row, column in children for own, r, c in _cells(child)]
    rows, columns = sorted({cell[1] for cell in cells}), sorted({cell[2] for cell in cells})
    return [(own, rows.index(row), columns.index(column)) for own, row, column in cells]


def _arrange(figure: Figure, cells: list[tuple[Axes, int, int]], foot: int) -> None:
    """Grow the figure around its frames. Matplotlib's layout engines would shrink the frames to fit the figure."""
    axes, rows, columns = zip(*cells, strict=True)
    frames = np.array([ax.bbox.size for ax in axes])
    boxes = np.array([ax.get_tightbbox().padded(_MARGIN).extents for ax in axes])
    lefts, width = _line_up(np.array(columns), -boxes[:, 0], boxes[:, 2])
    tops, height = _line_up(np.array(rows), boxes[:, 3] - frames[:, 1], frames[:, 1] - boxes[:, 1])
    size = np.array([width, height + foot])
    figure.set_size_inches(*size / figure.dpi)
    for ax, left, top, frame in zip(axes, lefts, tops, frames, strict=True):
        ax.set_position([*(left, size[1] - top - frame[1]) / size, *frame / size])


def _line_up(tracks: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """Where each frame starts, given its row or column and its plot's reach either way from there; and the end."""
    starts, end = np.zeros(len(tracks)), 0.0
    for track in np.unique(tracks):
        own = tracks == track
        starts[own] = start = end + np.ceil(before[own].max())
        end = start + np.ceil(after[own].max())
    return starts, end


def _name_layers(figure: Figure) -> None:
    """A drawing program lists an SVG file's layers by these names."""
    layers = (layer for ax in figure.axes for layer in (ax.patch, *ax.collections, *ax.lines, *ax.images))
    for k, layer in enumerate(layers):
        layer.set_gid(re.sub(r"\W", "_", str(layer.get_label()), flags=re.ASCII) + f"-{k}")
