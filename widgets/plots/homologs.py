"""The pictures of Jeong and Kim 2010."""

import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import ColorBar, CustomJSTickFormatter, GridPlot, LinearColorMapper
from bokeh.palettes import RdBu11, interp_palette
from bokeh.plotting import figure

from covarlab.widgets.plots.grids import grid
from covarlab.widgets.style import BAR_LOOK, MARKERS, new_figure

MODE_COLOURS = {
    "HHalign": "#999999",
    "ppa": "#56B4E9",
    "ppa_ss": "#0072B2",
    "cmpa_ppa": "#E69F00",
    "cmpa_ppa_ss": "#D55E00",
    "fitted": "#009E73",
}


def plot_matrix(matrix: xr.DataArray, title: str, **options: Any) -> figure:
    """Any labelled matrix as a picture, blue below zero and red above, such as a method's scores.

    Args:
        matrix: A DataArray of two dimensions. Its name labels the colours, and its coordinates the axes.
        title: The plot's.
        options: Those of Bokeh's `figure`, such as `frame_width`.

    Returns:
        A Bokeh figure.
    """
    y_label, x_label = (str(dim).replace("_", " ").capitalize() for dim in matrix.dims)
    rows, columns = matrix.shape
    ranges = {"x_range": (0.5, max(columns, 1) + 0.5), "y_range": (max(rows, 1) + 0.5, 0.5)}
    plot = new_figure(title, x_label, y_label, legend=None, **ranges, **options)
    colours = _colour_scale(matrix.values[np.isfinite(matrix.values)])
    if matrix.size:  # the browser can't draw an empty image
        plot.image([matrix.values.astype(np.float32)], 0.5, 0.5, columns, rows, color_mapper=colours, name="matrix")
    plot.add_layout(ColorBar(color_mapper=colours, title=str(matrix.name), **BAR_LOOK), "right")
    for axis, dim in zip((plot.yaxis, plot.xaxis), matrix.dims, strict=True):
        if dim in matrix.coords:
            labels = matrix[dim].values.astype(str).tolist()
            axis.formatter = CustomJSTickFormatter(args={"labels": labels}, code="return labels[tick - 1] ?? ''")
            if matrix[dim].dtype.kind in "OU":  # letters can't be read off between the ticks
                axis.ticker = list(range(1, len(labels) + 1, math.ceil(len(labels) / 20)))
    plot.grid.visible = False
    return plot


def _colour_scale(values: np.ndarray) -> LinearColorMapper:
    """White at zero. The blue half is left out unless some value is far enough below zero to need it."""
    limit = (np.quantile(np.abs(values), 0.999) if len(values) else 0) or 1
    palette, low = interp_palette(RdBu11, 101), -limit
    if (values > -limit / 100).all():
        palette, low = palette[50:], 0
    return LinearColorMapper(palette, low=low, high=limit, nan_color="#99999933")


def plot_maxsub_by_identity(table: pd.DataFrame) -> GridPlot:
    """How well each aligner does as two proteins grow more remote (Jeong and Kim, Figures 1 and 2).

    Args:
        table: What `covarlab.data.homolog_benchmark()` returned.

    Returns:
        A grid of Bokeh figures.
    """
    plots, table = [], table.query("rows == 'all' and identity != 'all'")
    for level in ("family", "superfamily"):
        own = table[table["level"] == level]
        ticks = own["identity"] + " (" + own["pairs"].astype(str) + ")"
        labels = f"Pairs in one SCOP {level}", "Sequence identity, % (pairs)", "Mean MaxSub"
        plots.append(plot := new_figure(*labels, x_range=ticks.unique().tolist(), frame_width=320))
        for marker, (mode, colour) in zip(MARKERS, MODE_COLOURS.items(), strict=False):
            points = ticks[own["mode"] == mode].tolist(), own["maxsub"][own["mode"] == mode].tolist()
            plot.line(*points, color=colour, line_width=1.8, legend_label=mode)
            plot.scatter(*points, color=colour, marker=marker, size=7, legend_label=mode)
    return grid(plots)
