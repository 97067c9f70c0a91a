"""What an alignment offers, along the sequence and across its rows."""

from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import GridPlot

from covarlab.result import kinds
from covarlab.widgets.plots.grids import grid
from covarlab.widgets.style import BLUE, GREY, ORANGE, new_figure


def plot_quality(quality: xr.Dataset) -> GridPlot:
    """What an alignment offers: its depth, gaps and conservation along the sequence, and its rows' coverage and identity.

    Args:
        quality: What `assess` returned.

    Returns:
        A grid of Bokeh figures.
    """
    kinds.check_kind(quality, kinds.QUALITY)
    size: dict[str, Any] = {"frame_width": 310, "frame_height": 130}
    x, along = quality.i.values, "Position in the reference"
    depth = new_figure("Depth along the sequence", along, "Effective rows", legend=None, **size)
    depth.quad(left=x - 0.5, right=x + 0.5, top=quality.effective_rows.values, bottom=0, color=BLUE, line_color=None)
    columns = new_figure("Gaps and conservation", along, "Share", y_range=(0, 1.03), **size)
    for name, colour in (("conservation", BLUE), ("gaps", ORANGE)):
        columns.line(x, quality[name].values, color=colour, line_width=1.5, legend_label=name)
    plots, edges = [depth, columns], np.linspace(0, 100, 41)
    for name, title in (("coverage", "Coverage of the reference"), ("identity", "Identity to the reference")):
        plots.append(plot := new_figure(title, f"{name.capitalize()} (%)", "Rows", **size))
        for label, rows, colour in (("dropped", slice(None), GREY), ("kept", quality.kept.values, BLUE)):
            counts = np.histogram(100 * quality[name].values[rows], edges)[0]
            plot.quad(left=edges[:-1], right=edges[1:], top=counts, bottom=0, color=colour, legend_label=label)
    return grid(plots)
