"""Why a pair scores: its residue combinations, observed against expected."""

import numpy as np
import xarray as xr
from bokeh.models import HoverTool
from bokeh.plotting import figure

from covarlab.analysis.columns import combinations
from covarlab.analysis.numbering import residue_names
from covarlab.result.layout import index_of
from covarlab.widgets.style import BLUE, GREY, ORANGE, new_figure

_MOST_SYMBOLS = 9
_FRAME = 225


def plot_combinations(result: xr.Dataset, i: int, j: int) -> figure:
    """Why a pair scores: the commonest residues at positions i and j, and how often each two occur together.

    A disc's area is the weighted rows that have both, and a ring's what chance would give.

    Returns:
        A Bokeh figure.
    """
    table = combinations(result, i, j)
    for own, other in (("symbol_i", "symbol_j"), ("symbol_j", "symbol_i")):
        table = table.sortby(-table.observed.sum(other)).isel({own: slice(_MOST_SYMBOLS)})
    cells = table.to_dataframe().reset_index()
    counts = cells[["observed", "expected"]].to_numpy()
    pitch = _FRAME / max(table.sizes.values())
    cells[["disc", "ring"]] = pitch * np.sqrt(counts / counts.max())
    first, second = residue_names(result)[index_of(result, [i, j])]
    plot = new_figure(
        f"Why {first} – {second} scores",
        f"Residue at {second}",
        f"Residue at {first}",
        frame_width=_FRAME,
        frame_height=_FRAME,
        x_range=table.symbol_j.values.tolist(),
        y_range=table.symbol_i.values.tolist()[::-1],
        tools="save",
        toolbar_location="above",
        name="combinations",
    )
    more = cells["observed"] >= cells["expected"]
    for part, colour, label in ((cells[more], BLUE, "more"), (cells[~more], ORANGE, "fewer")):
        plot.scatter(
            "symbol_j",
            "symbol_i",
            "disc",
            source=part.to_dict("list"),
            color=colour,
            line_color=None,
            legend_label=label,
        )
    look = {"fill_color": None, "line_color": GREY, "line_width": 1.5, "legend_label": "expected"}
    plot.scatter("symbol_j", "symbol_i", "ring", source=cells.to_dict("list"), **look)
    squares = plot.rect("symbol_j", "symbol_i", 1, 1, source=cells.to_dict("list"), alpha=0)
    tips = [("residues", "@symbol_i – @symbol_j"), ("observed", "@observed{0.0}"), ("expected", "@expected{0.0}")]
    plot.add_tools(HoverTool(renderers=[squares], tooltips=tips, visible=False))
    plot.legend.update(title="Weighted rows", title_text_font_size="11px", title_text_font_style="normal")
    return plot
