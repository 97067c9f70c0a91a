"""Plots side by side."""

import string
from collections.abc import Sequence

from bokeh.layouts import gridplot
from bokeh.models import GridPlot
from bokeh.plotting import figure


def grid(plots: Sequence[figure], columns: int = 2, *, letters: bool = False) -> GridPlot:
    """Put plots side by side in rows. A legend that a later plot of its row repeats is hidden.

    Args:
        plots: Bokeh figures, or grids of them.
        columns: How many to a row.
        letters: Whether to start their titles with A, B, C and so on, as a paper's panels do.

    Returns:
        A grid of Bokeh figures.
    """
    for k, plot in enumerate(plots):
        later = plots[k + 1 : k - k % columns + columns]
        if (own := _legend_entries(plot)) and any(own <= _legend_entries(other) for other in later):
            plot.legend.visible = False
        if letters:
            first = plot
            while not isinstance(first, figure):
                first = first.children[0][0]
            first.title.text = f"{string.ascii_uppercase[k]}  {getattr(first.title.text, 'text', first.title.text)}"
    return gridplot(list(plots), ncols=columns, toolbar_location="right", toolbar_options={"logo": None})


def _legend_entries(plot: figure) -> set[str]:
    """Their labels. One that is read from the data is like no other plot's."""
    items = [item for legend in getattr(plot, "legend", ()) for item in legend.items]
    return {getattr(item.label, "value", item.id) for item in items}
