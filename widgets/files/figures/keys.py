"""Legends and colour bars. One outside the frame stands beyond what is already there."""

from typing import Any

from bokeh import models
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox

from covarlab.widgets.files.figures.axes import set_ticks, words_of
from covarlab.widgets.files.figures.colours import colour_scale
from covarlab.widgets.files.figures.crowding import OVERHANG, wrap
from covarlab.widgets.files.figures.glyphs import sample_of
from covarlab.widgets.files.figures.rows import Rows

_GAP, _THICKNESS = 10, 10  # pixels, of a colour bar


def draw_legend(ax: Axes, legend: models.Legend, drawn: dict[Any, Rows], side: str) -> None:
    """What is hidden, empty or left out has no entry."""
    labels, samples = [], []
    for item in legend.items:
        shown = [drawn[renderer] for renderer in item.renderers if renderer in drawn and drawn[renderer].size]
        if item.visible and item.label is not None and shown:
            for label, row in _labels(item, shown[0]).items():
                labels.append(label)
                samples.append(tuple(sample_of(rows, row) for rows in shown))
    if not labels:
        return
    usual = len(labels) if legend.orientation == "horizontal" else 1
    place = _place(ax, legend, side)
    for columns in range(usual if legend.ncols == "auto" else legend.ncols, 0, -1):  # as many as fit
        key = Legend(ax, samples, labels, title=words_of(legend.title), ncols=columns, **place)
        if columns == 1 or side in ("left", "right") or key.get_window_extent().width <= ax.bbox.width + OVERHANG:
            break
    ax.add_artist(key).set_clip_on(False)


def _labels(item: models.LegendItem, rows: Rows) -> dict[str, int]:
    """An item's label, or each label in its column, with the row that serves as its sample."""
    if not hasattr(item.label, "field"):
        return {item.label.value: item.index or 0}
    labels = [str(label) for label in rows.data.get(item.label.field, ())]
    return {label: labels.index(label) for label in dict.fromkeys(labels)}


def _place(ax: Axes, legend: models.Legend, side: str) -> dict[str, Any]:
    if side == "center":
        corner = legend.location if isinstance(legend.location, str) else "best"
        corner = {"top": "top_center", "bottom": "bottom_center", "center_center": "center"}.get(corner, corner)
        corner = corner.replace("top", "upper").replace("bottom", "lower").replace("_", " ")
        return {"loc": "center left" if corner == "left" else corner, "frameon": True}
    used = taken(ax)
    corner, anchor = {
        "right": ("upper left", (used.x1, 1)),
        "left": ("upper right", (used.x0, 1)),
        "below": ("upper left", (0, used.y0)),
        "above": ("lower left", (0, used.y1)),
    }[side]
    return {"loc": corner, "bbox_to_anchor": anchor}


def draw_colour_bar(ax: Axes, bar: models.ColorBar, plot: models.Plot, side: str) -> None:
    """To the right of the frame, or else below it."""
    scale = colour_scale(bar.color_mapper, plot)
    used = taken(ax)
    width, height = ax.bbox.size
    if is_upright := side not in ("above", "below"):
        bounds = used.x1 + _GAP / width, 0.0, _THICKNESS / width, 1.0
    else:
        bounds = 0.0, used.y0 - (_GAP + _THICKNESS) / height, 1.0, _THICKNESS / height
    strip = ax.inset_axes(bounds)
    ax.figure.colorbar(scale, strip, orientation="vertical" if is_upright else "horizontal", label=words_of(bar.title))
    axis = strip.yaxis if is_upright else strip.xaxis
    set_ticks(axis, bar, [])
    wrap(axis.label, (height if is_upright else width) + 2 * OVERHANG)


def taken(ax: Axes) -> Bbox:
    """The room that a plot takes so far, in shares of its frame."""
    return (ax.get_tightbbox() or ax.bbox).transformed(ax.transAxes.inverted())
