"""A plot's ranges, and the ticks and labels along them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import models
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from covarlab.widgets.files.figures.crowding import OVERHANG, turn_if_crowded, wrap
from covarlab.widgets.files.figures.refusals import UndrawableError
from covarlab.widgets.plots.residue_axis import ticks_between

_EDGES: dict[str, Any] = {"left": "left", "right": "right", "above": "top", "below": "bottom"}


def limits_of(span: models.Range) -> np.ndarray:
    """A range's start and end as they now stand, or NaN for one that is left to the data."""
    if isinstance(span, models.FactorRange) and span.start == span.end:
        return np.array([0, len(span.factors) or 1])
    return np.array([span.start, span.end], float)


def set_ranges(ax: Axes, plot: models.Plot) -> None:
    """Once the data are drawn, so that Matplotlib can fit the ends that no one has set."""
    ax.autoscale()
    for name, span, scale in (("x", plot.x_range, plot.x_scale), ("y", plot.y_range, plot.y_scale)):
        if isinstance(scale, models.LogScale):
            getattr(ax, f"set_{name}scale")("log", nonpositive="mask")
        fitted = sorted(getattr(ax, f"get_{name}lim")(), reverse=getattr(span, "flipped", False))
        limits = limits_of(span)
        ax.set(**{f"{name}lim": np.where(np.isnan(limits), fitted, limits)})


def draw_axis(ax: Axes, model: models.Axis, plot: models.Plot, side: str) -> None:
    if not model.x_range_name == model.y_range_name == "default":
        raise UndrawableError("second axis")
    is_upright = side in ("left", "right")
    axis: Any = ax.yaxis if is_upright else ax.xaxis
    axis.set_visible(True)
    axis.set_ticks_position(_EDGES[side])
    axis.set_label_position(_EDGES[side])
    length = ax.bbox.height if is_upright else ax.bbox.width
    wrap(axis.set_label_text(words_of(model.axis_label)), length + 2 * OVERHANG)
    set_ticks(axis, model, getattr(plot.y_range if is_upright else plot.x_range, "factors", []))

    turn = model.major_label_orientation
    if angle := 90 * (turn == "vertical") if isinstance(turn, str) else np.degrees(turn):
        axis.set_tick_params(labelrotation=angle)
        if side == "below" and 0 < angle < 80:  # a slanted label ends at its tick
            for label in axis.get_ticklabels():
                label.set(ha="right", rotation_mode="anchor")
    if not is_upright:
        turn_if_crowded(axis)
    grids = (grid for grid in plot.center if isinstance(grid, models.Grid) and grid.dimension == is_upright)
    axis.grid(any(grid.visible and grid.grid_line_color for grid in grids))


def set_ticks(axis: Axis, model: models.Axis | models.ColorBar, factors: list[str]) -> None:
    names = {k + 0.5: factor for k, factor in enumerate(factors)}
    if not all(isinstance(factor, str) for factor in factors):
        raise UndrawableError("nested categories")
    spell = (lambda tick: names.get(tick, "")) if names else _speller(model.formatter)
    overrides = model.major_label_overrides
    axis.set_major_locator(ticker.FixedLocator([*names]) if names else _locator(model.ticker, axis))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda tick, _: words_of(overrides.get(names.get(tick, tick), spell(tick))))


def words_of(text: Any) -> str:
    """The characters of a label, which Bokeh may hold in a model of its own."""
    return getattr(text, "text", text) or ""


def _locator(model: Any, axis: Axis) -> ticker.Locator:
    low, high = sorted(axis.get_view_interval())
    match model:
        case models.FixedTicker():
            return ticker.FixedLocator(model.ticks)
        case models.CustomJSTicker(args={"levels": _}):
            return ticker.FixedLocator(ticks_between(model, low, high, axis.get_tick_space()))
        case models.SingleIntervalTicker():
            return ticker.MultipleLocator(model.interval)
        case models.LogTicker() | "auto" if axis.get_scale() == "log" and high >= 100 * low:
            return ticker.LogLocator()
        case models.AdaptiveTicker() | models.CategoricalTicker() | "auto":
            return ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=getattr(model, "min_interval", 0) >= 1)
    raise UndrawableError(type(model).__name__)


def _speller(model: Any) -> Callable[[float], str]:
    """JavaScript can't be run here, but covarlab's own formatters only look a tick up in their arguments."""
    match model:
        case models.CustomJSTickFormatter(args={"numbers": numbers}):
            return lambda tick: numbers.get(_plain(tick), "")
        case models.CustomJSTickFormatter(args={"labels": labels}):
            names: dict[float, str] = dict(enumerate(labels, 1))
            return lambda tick: names.get(tick, "")
        case models.NumeralTickFormatter() if model.format.endswith("%"):
            return lambda tick: f"{_plain(100 * tick)}%"
        case models.BasicTickFormatter() | models.LogTickFormatter() | models.CategoricalTickFormatter() | "auto":
            return _plain
    raise UndrawableError(type(model).__name__)


def _plain(tick: float) -> str:
    return f"{tick:z.10g}".replace("-", "−")
