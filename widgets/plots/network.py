"""The graph of the top pairs, drawn."""

from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import ColumnDataSource, HoverTool
from bokeh.plotting import figure

from covarlab.analysis.graphs import hubs
from covarlab.analysis.ranking import top_pairs
from covarlab.result.layout import check_method
from covarlab.widgets.plots.names import name_points
from covarlab.widgets.style import BLUE, GREY, ORANGE, method_colours, new_figure

_HUBS = 8


def plot_network(
    result: xr.Dataset, method: str | None = None, n: int | None = None, *, min_separation: int = 7, **options: Any
) -> figure:
    """A method's top pairs as a graph: residues are nodes, sized by their pairs, and the hubs are named.

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.
        options: `measure` and `cutoff`, which say what a contact is, as in `top_pairs`.

    Returns:
        A Bokeh figure.
    """
    method = check_method(result, method)
    pairs = top_pairs(result, method, n, min_separation=min_separation, **options)
    nodes = hubs(result, method, n, min_separation=min_separation)
    a, b = (nodes.index.get_indexer(pairs[end]) for end in "ij")
    x, y = _spring_layout(len(nodes), a, b).T
    size: dict[str, Any] = {"frame_width": 480, "frame_height": 360, "name": "network"}
    size |= {"x_range": _around(x), "y_range": _around(y)}
    plot = new_figure(f"The network of {method}'s top {len(pairs)} pairs", "", "", **size)
    contact = pairs["contact"].to_numpy(float, na_value=-1)
    for value, colour, label in ((1, BLUE, "touch"), (0, ORANGE, "don't touch"), (-1, GREY, "distance unknown")):
        if (own := contact == value).any():
            plot.segment(x[a[own]], y[a[own]], x[b[own]], y[b[own]], color=colour, line_width=1.5, legend_label=label)
    table = nodes.reset_index().assign(x=x, y=y, size=4 * np.sqrt(nodes["pairs"].to_numpy()))
    source, colour = ColumnDataSource(table.to_dict("list"), name="nodes"), method_colours(result)[method]
    dots = plot.scatter("x", "y", "size", source=source, color=colour, legend_label="residue", name="targets")
    look: dict[str, Any] = {"background_fill_color": "white", "background_fill_alpha": 0.8, "padding": 1}
    name_points(plot, x, y, nodes["residue"].iloc[:_HUBS].tolist(), **look)
    plot.add_tools(HoverTool(renderers=[dots], tooltips=[("residue", "@residue"), ("pairs", "@pairs")], visible=False))
    plot.axis.visible = plot.grid.visible = False
    return plot


def _around(values: np.ndarray) -> tuple[float, float]:
    """A range that holds them, and the middle, with a margin."""
    low, high = values.min(initial=-1), values.max(initial=1)
    return low - 0.06 * (high - low), high + 0.06 * (high - low)


def _spring_layout(size: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Fruchterman and Reingold's forces, with a pull to the middle that keeps the pieces together."""
    points = np.random.default_rng(0).normal(size=(size, 2)) @ [1, 1j] * np.sqrt(size) / 2
    for reach in np.geomspace(np.sqrt(size + 1) / 2, 0.02, 120):
        apart = points[:, None] - points
        force = (apart / (np.abs(apart) ** 2 + 0.01)).sum(1) - 0.5 * points
        pull = 0.5 * apart[a, b] * np.abs(apart[a, b])
        np.add.at(force, np.r_[a, b], np.r_[-pull, pull])
        points += force * np.minimum(1, reach / (np.abs(force) + 1e-9))
    return np.c_[points.real, points.imag]
