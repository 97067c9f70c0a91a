"""Where structures agree with the family, beside where their maker was confident."""

import numpy as np
import xarray as xr
from bokeh.models import ColorBar, ColumnDataSource, FixedTicker, GridPlot, HoverTool, LinearColorMapper, Range1d
from bokeh.plotting import figure

from covarlab.analysis.numbering import residue_names
from covarlab.result import kinds
from covarlab.widgets.plots.grids import grid
from covarlab.widgets.plots.residue_axis import label_by_residue, numbering_of
from covarlab.widgets.style import AGREEMENT, BAR_LOOK, new_figure, told_apart

_MOST_NAMED = 25


def plot_support(found: xr.Dataset) -> GridPlot:
    """Where each structure agrees with the family, as a strip along its chain; and under that, a model's own pLDDT.

    Red is poor. A strip is blank where too few confident pairs lie, or the structure has no residue.

    Args:
        found: What `support` returned.

    Returns:
        A grid of Bokeh figures.
    """
    kinds.check_kind(found, kinds.SUPPORT)
    first, last = found.i.values[[0, -1]].tolist()
    along = Range1d(first - 0.5, last + 0.5, bounds="auto")
    title = f"Support: the share of {found.attrs['method']}'s confident pairs that touch"
    plots = [_strips(found, "support", title, 1, along)]
    if found.plddt.notnull().any():
        plots.append(_strips(found, "plddt", "pLDDT: the model's own confidence", 100, along))
    plots[-1].xaxis.axis_label = numbering_of(found)
    return grid(plots, columns=1)


def _strips(found: xr.Dataset, variable: str, title: str, most: float, along: Range1d) -> figure:
    names = told_apart(found.structure.values.tolist())
    plot = new_figure(
        title,
        "",
        "",
        legend=None,
        frame_width=620,
        frame_height=int(np.clip(18 * len(names), 60, 330)),
        x_range=along,
        y_range=Range1d(len(names) - 0.5, -0.5),
        tools="xpan,xbox_zoom,reset,save",
        name=variable,
    )
    label_by_residue(plot.xaxis, found)
    named = list(range(0, len(names), len(names) // _MOST_NAMED + 1))
    plot.yaxis.ticker = named
    plot.yaxis.major_label_overrides = {row: names[row] for row in named}
    plot.grid.visible = False

    rows, at = np.nonzero(np.isfinite(found[variable].values))
    cells = {
        "i": found.i.values[at].tolist(),
        "y": rows.tolist(),
        "value": found[variable].values[rows, at].round(2).tolist(),
        "structure": found.structure.values[rows].tolist(),
        "residue": residue_names(found)[at].tolist(),
    }
    colours = LinearColorMapper(AGREEMENT, low=0, high=most)
    look = {"color": {"field": "value", "transform": colours}, "line_width": 0.5}
    strips = plot.rect("i", "y", 1, 0.85, source=ColumnDataSource(cells), name="targets", **look)
    tips = [("structure", "@structure"), ("residue", "@residue"), (variable, "@value")]
    plot.add_tools(HoverTool(renderers=[strips], tooltips=tips, visible=False))
    plot.add_layout(ColorBar(color_mapper=colours, ticker=FixedTicker(ticks=[0, most / 2, most]), **BAR_LOOK), "right")
    return plot
