"""Where methods agree: the overlap matrix, and an UpSet plot."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import ColumnDataSource, HoverTool
from bokeh.palettes import Blues256
from bokeh.plotting import figure

from covarlab.analysis.overlap import intersections, overlap
from covarlab.result.layout import methods_of
from covarlab.widgets.plots.curves import Curves, Results
from covarlab.widgets.style import BLUE, GREY, method_colours, new_figure

_MOST_BARS = 14


def plot_overlap(
    results: Results, n: int | None = None, *, min_separation: int = 1, lower_separation: int | None = None
) -> figure:
    """How far each two methods agree on their best pairs, as a matrix (Clark et al., Table 1).

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.
        lower_separation: If given, the cells below the diagonal are for this separation.

    Returns:
        A Bokeh figure.
    """
    curves = Curves(results, overlap, n=n, min_separation=min_separation)
    data, names = curves.data, curves.data.algorithm.values.tolist()
    x_label = f"Separation ≥ {min_separation}"
    if lower_separation:
        below = xr.DataArray(np.tri(len(names), dtype=bool), dims=("algorithm", "other"))
        data = Curves(results, overlap, n=n, min_separation=lower_separation).data.where(below, data)
        x_label += f" above the diagonal, ≥ {lower_separation} below"
    cells = data.to_dataframe().reset_index().dropna(subset="mean")
    cells["colour"] = [Blues256[round(255 - 230 * share)] for share in cells["mean"]]
    cells["ink"] = np.where(cells["mean"] > 0.6, "white", "black")
    cells["text"] = [f"{100 * share:.0f}" for share in cells["mean"]]
    side = max(240, 28 * len(names))
    size = {"frame_width": side, "frame_height": side, "x_range": names, "y_range": names[::-1]}
    title = f"Top {n or 'L'} pairs in common (%){curves.note}"
    plot = new_figure(title, x_label, "Method", legend=None, tools="save", name="overlap", **size)
    source = ColumnDataSource(cells.to_dict("list"), name="cells")
    squares = plot.rect("other", "algorithm", 0.95, 0.95, source=source, color="colour", name="targets")
    look = {"text_align": "center", "text_baseline": "middle", "text_font_size": "11px"}
    plot.text("other", "algorithm", "text", source=dict(source.data), text_color="ink", **look)
    tips = [("methods", "@algorithm, @other"), ("in common", "@mean{0%}" + " ± @error{0%}" * ("error" in data))]
    plot.add_tools(HoverTool(renderers=[squares], tooltips=tips, visible=False))
    plot.xaxis.major_label_orientation, plot.grid.visible = 0.8, False
    return plot


def plot_upset(result: xr.Dataset, n: int | None = None, **options: Any) -> figure:
    """Which sets of methods share their best pairs. Each bar counts those that the marked methods, and no others, hold.

    Args:
        options: Those of `intersections`.

    Returns:
        A Bokeh figure.
    """
    names, colours = methods_of(result), method_colours(result)
    bars = intersections(result, n, **options)[:_MOST_BARS]
    tallest = max(bars["pairs"], default=1)
    pitch = tallest / max(7, len(names))
    levels = {name: -pitch * (k + 0.7) for k, name in enumerate(names)}
    bars = bars.assign(x=range(len(bars)), touching=bars["pairs"] * bars["precision"].fillna(0))
    sets = [list(methods) for methods in bars.pop("methods")]
    bars["names"] = [", ".join(methods) for methods in sets]
    size: dict[str, Any] = {"frame_width": 330, "frame_height": 290, "x_range": (-0.6, max(len(bars), 4) - 0.4)}
    labels = "Pairs held by just these methods", "Set of methods", "Pairs (count)"
    plot = new_figure(*labels, tools="save", name="upset", legend="center", **size)
    plot.vbar(bars["x"], 0.75, bars["pairs"], color=GREY, legend_label="pairs")
    if bars["precision"].notna().any():
        plot.vbar(bars["x"], 0.75, bars["touching"], color=BLUE, legend_label="that touch")
    dots = pd.DataFrame(
        [(x, y, colours[name], name in own) for x, own in enumerate(sets) for name, y in levels.items()],
        columns=["x", "y", "colour", "held"],
    )
    plot.segment(bars["x"], [levels[own[0]] for own in sets], bars["x"], [levels[own[-1]] for own in sets], color=GREY)
    plot.scatter(
        dots["x"], dots["y"], size=9, color=dots["colour"].where(dots["held"].astype(bool), "#99999930").tolist()
    )
    source = ColumnDataSource(bars.to_dict("list") | {"methods": sets}, name="bars")
    targets = plot.vbar("x", 1, tallest, min(levels.values()) - pitch / 2, source=source, alpha=0, name="targets")
    tips = [("methods", "@names"), ("pairs", "@pairs"), ("precision", "@precision{0%}")]
    plot.add_tools(HoverTool(renderers=[targets], tooltips=tips, visible=False))
    plot.yaxis.ticker = [*levels.values(), 0, tallest // 2, tallest]
    plot.yaxis.major_label_overrides = {y: name for name, y in levels.items()}
    plot.xaxis.ticker, plot.grid.visible, plot.legend.location = [], False, "top_right"
    return plot
