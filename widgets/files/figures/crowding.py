"""Keeping a small figure's words from running into each other."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from covarlab.widgets.files.figures.size import POINTS

OVERHANG = 8  # pixels by which words may reach past a frame


def wrap(text: Text, room: float) -> None:
    """Break a title or a label between words, so that its lines are at most so many pixels long."""

    def fits(line: str) -> bool:
        return text_to_path.get_text_width_height_descent(line, text.get_fontproperties(), False)[0] <= POINTS * room

    lines = []
    for given in text.get_text().splitlines():
        line, *words = given.split(" ")
        for word in words:
            if fits(f"{line} {word}"):
                line = f"{line} {word}"
            else:
                lines.append(line)
                line = word
        lines.append(line)
    text.set_text("\n".join(lines))


def turn_if_crowded(axis: Axis) -> None:
    """Stand the names under a plot on end, if they would touch."""
    labels, step = _labels(axis), _step(axis)
    if len(labels) > 1:
        height = _height(labels[0])
        is_slanted = labels[0].get_rotation() > 0
        needed = 1.3 * height if is_slanted else max(label.get_window_extent().width for label in labels) + height / 4
        if needed > step:
            axis.set_tick_params(labelrotation=90)
            for label in labels:
                label.set(ha="center", rotation_mode="default")


def crowding(ax: Axes) -> float:
    """How many times higher a frame must be for the names beside it to have a line each."""
    labels = _labels(ax.yaxis) if ax.yaxis.get_visible() else []
    return _height(labels[0]) / _step(ax.yaxis) if len(labels) > 1 else 0


def _labels(axis: Axis) -> list[Text]:
    return [label for label in axis.get_ticklabels() if label.get_text()]


def _height(label: Text) -> float:
    return float(label.get_fontsize()) / POINTS


def _step(axis: Axis) -> float:
    """The usual pixels from one tick to the next."""
    ticks = np.sort(axis.get_majorticklocs())
    places = np.asarray(axis.axes.transData.transform(np.c_[ticks, ticks])).T[int(isinstance(axis, YAxis))]
    return float(np.median(np.abs(np.diff(places)))) if len(ticks) > 1 else np.inf
