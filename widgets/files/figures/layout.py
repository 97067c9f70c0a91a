"""A whole figure: its style, and the scale at which it has the size that was asked for."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bokeh import models
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from covarlab.widgets.files.figures.crowding import crowding
from covarlab.widgets.files.figures.refusals import LeftOut
from covarlab.widgets.files.figures.sheet import Cell, Sheet, cells_of
from covarlab.widgets.files.figures.size import AS_ON_SCREEN, PIXELS, Scale, Size

_DRAWING = threading.Lock()  # Matplotlib's fonts and settings are shared by all threads
_TEXT_SIZES = {"font.size": 8.5, "axes.titlesize": 10, "axes.labelsize": 9.5}
_STYLE = {
    "font.family": [name for name in ("Arial", "Liberation Sans", "DejaVu Sans") if name in get_font_names()],
    "text.parse_math": False,
    "svg.fonttype": "none",  # with the next, keeps text editable
    "pdf.fonttype": 42,
    "axes.titleweight": "bold",
    "axes.edgecolor": "#BBBBBB",
    "axes.axisbelow": True,
    "grid.color": "#F0F0F0",
    "legend.frameon": False,
    "legend.edgecolor": "none",
    "legend.handlelength": 1.5,
    "legend.columnspacing": 1.2,
}
_FREE_TRIES, _MOST_TRIES = 3, 8  # after the first few, the frames may only shrink
_LEAST_FRAME, _COMFORTABLE_FRAME = 10 * PIXELS, 26 * PIXELS
_MOST_CROWDED = 1.3  # capital letters then touch


def has_plot(model: Any) -> bool:
    """Is this a plot, or a layout with one in sight?"""
    return any(isinstance(own, models.Plot) for own, _, _ in cells_of(model))


@contextmanager
def redrawn(
    model: models.LayoutDOM, size: Size = AS_ON_SCREEN, quietly: bool = False
) -> Iterator[tuple[Figure, LeftOut]]:
    """A figure to save within the block, and what is missing from it, which it also says in small print."""
    hush = warnings.catch_warnings(action="ignore" if quietly else None)
    text_sizes = dict.fromkeys(_TEXT_SIZES, size.font_size) if size.font_size else _TEXT_SIZES
    with _DRAWING, hush, style.context(["default", _STYLE, text_sizes]):
        sheet = _sheet_of(cells_of(model), size)
        figure, left_out = sheet.figure, sheet.left_out
        sheet.arrange(np.fmax(size.pixels, sheet.size), foot=14 if left_out else 0)
        if left_out:
            figure.text(0.01, 0, f"Not in this picture: {left_out}", size=7.5, color="dimgrey", va="bottom")
        _name_layers(figure)
        yield figure, left_out


def _sheet_of(cells: list[Cell], size: Size) -> Sheet:
    """Plots that would be too narrow side by side take fewer columns, unless they share their rows."""
    sheet = Sheet(cells, Scale(font_size=size.font_size))
    if np.isnan(size.pixels).all() or sheet.left_out:
        return sheet
    plots = [own for own, _, _ in sorted(cells, key=lambda cell: cell[1:]) if isinstance(own, models.Plot)]
    can_move = len({plot.y_range for plot in plots}) == len(plots)
    columns = len({column for _, _, column in cells})
    fitted = _fitted(cells, sheet, size)
    while can_move and columns > 1 and not (fitted and _largest_frame(fitted)[0] >= _COMFORTABLE_FRAME):
        columns -= 1
        cells = [(plot, *divmod(k, columns)) for k, plot in enumerate(plots)]
        fitted = _fitted(cells, Sheet(cells, Scale(font_size=size.font_size)), size) or fitted
    if not fitted:
        raise size.too_small()
    return fitted


def _fitted(cells: list[Cell], sheet: Sheet, size: Size) -> Sheet | None:
    """The frames get what room the words leave. But words wrap to the frames, so that takes a few tries."""
    room = size.pixels
    factors = np.ones(2)
    for tries in range(_MOST_TRIES):
        spare = 2 ** max(tries - _FREE_TRIES + 1, 0)  # a legend that overhangs its frame does not shrink with it
        filling = (room - spare - (sheet.size - sheet.frames)) / sheet.frames_on_screen
        if (filling * sheet.frames_on_screen < _LEAST_FRAME).any():
            if tries:
                return None
            filling = np.maximum(filling, _LEAST_FRAME / sheet.frames_on_screen)
        crowded = max(map(crowding, sheet.axes))
        across, down = filling if tries < _FREE_TRIES else np.minimum(filling, factors)
        if np.isnan(across):
            across = down
        elif np.isnan(down):  # a narrow plot keeps more of its height, and a line for each name beside it
            down = max(across, np.sqrt(across), crowded * sheet.frames[1] / sheet.frames_on_screen[1])
        is_settled = np.allclose([across, down], factors, rtol=0.01) or tries >= _FREE_TRIES
        if is_settled and not (sheet.size > room).any():
            return sheet if crowded <= _MOST_CROWDED else None
        factors = np.array([across, down])
        sheet = Sheet(cells, Scale(across, down, size.font_size))
    return None


def _largest_frame(sheet: Sheet) -> np.ndarray:
    return np.max([ax.bbox.size for ax in sheet.axes], axis=0)


def _name_layers(figure: Figure) -> None:
    """A drawing program lists an SVG file's layers by these names."""
    layers = (layer for ax in figure.axes for layer in (ax.patch, *ax.collections, *ax.lines, *ax.images))
    for k, layer in enumerate(layers):
        layer.set_gid(re.sub(r"\W", "_", str(layer.get_label()), flags=re.ASCII) + f"-{k}")
