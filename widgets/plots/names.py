"""Naming a few points of a plot, so that no name hides another."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from bokeh.models import ColumnDataSource
from bokeh.plotting import figure

_LETTER, _LINE = 9, 15  # pixels, with some to spare for a figure that is saved smaller


class _Box(NamedTuple):
    """Where a name would stand, in pixels, and which of its corners is at its point."""

    left: float
    right: float
    bottom: float
    align: str
    baseline: str

    def overlaps(self, other: "_Box") -> bool:
        return self.left <= other.right and other.left <= self.right and abs(self.bottom - other.bottom) <= _LINE


def name_points(plot: figure, x: Any, y: Any, names: Sequence[str], are_bars: bool = False, **look: Any) -> list[int]:
    """Name the first points, each at the free corner where it hides the fewest others. Returns those that had one.

    The plot's ranges must be set. If the points are the tops of bars, the names stand above them.
    """
    x, y = np.asarray(x), np.asarray(y)
    across = (x - plot.x_range.start) / (plot.x_range.end - plot.x_range.start) * plot.frame_width
    up = (y - plot.y_range.start) / (plot.y_range.end - plot.y_range.start) * plot.frame_height

    def hidden_by(box: _Box) -> int:
        top = np.inf if are_bars else box.bottom + _LINE
        return int(np.sum((box.left < across) & (across < box.right) & (box.bottom < up) & (up < top)))

    placed: dict[int, _Box] = {}
    for k, name in enumerate(names):
        width = _LETTER * len(name)
        lefts = {"left": across[k], "right": across[k] - width}
        bottoms = {"bottom": up[k]} if are_bars else {"bottom": up[k], "top": up[k] - _LINE}
        boxes = [_Box(lefts[a], lefts[a] + width, bottoms[b], a, b) for b, a in product(bottoms, lefts)]
        inside = [box for box in boxes if box.left >= 0 and box.right <= plot.frame_width]
        if free := [box for box in inside if not any(map(box.overlaps, placed.values()))]:
            placed[k] = min(free, key=hidden_by)
    data = {
        "x": x[list(placed)].tolist(),
        "y": y[list(placed)].tolist(),
        "name": [names[k] for k in placed],
        "align": [box.align for box in placed.values()],
        "baseline": [box.baseline for box in placed.values()],
        "offset": [3 if box.align == "left" else -3 for box in placed.values()],
    }
    corner = {"text_align": {"field": "align"}, "text_baseline": {"field": "baseline"}, "x_offset": "offset"}
    plot.text("x", "y", "name", source=ColumnDataSource(data, name="named"), text_font_size="11px", **corner, **look)
    return list(placed)
