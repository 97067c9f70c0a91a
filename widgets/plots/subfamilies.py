"""The positions that tell groups apart, and each group's residues at one of them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import ColumnDataSource, HoverTool, NumeralTickFormatter, PlainText, Range1d
from bokeh.plotting import figure

from covarlab.analysis.numbering import residue_names
from covarlab.analysis.subfamilies import group_residues
from covarlab.io.groups import GroupSource
from covarlab.result import kinds
from covarlab.result.layout import index_of
from covarlab.result.settings import settings_of
from covarlab.widgets.controls import USUAL_FDR
from covarlab.widgets.plots.names import name_points
from covarlab.widgets.plots.residue_axis import label_by_residue, numbering_of
from covarlab.widgets.style import BLUE, GREY, RESIDUE_COLOURS, new_figure, shortened

_MOST_NAMED = 5
_MOST_GROUPS = 20
_INK: dict[str, Any] = {
    "text_color": "#808080",
    "text_font_style": "bold",
}  # inside the frame, it can't follow the theme


def plot_specificity(found: xr.Dataset) -> figure:
    """How well each position tells the groups apart, along the sequence, with the best few named.

    Args:
        found: What `specificity` returned.

    Returns:
        A Bokeh figure.
    """
    kinds.check_kind(found, kinds.SPECIFICITY)
    groups = found.group.values.tolist()
    compared = " against ".join(map(shortened, groups)) if len(groups) == 2 else f"{len(groups)} groups"
    first, last = found.i.values[[0, -1]].tolist()
    plot = new_figure(
        f"Specificity: {compared}",
        numbering_of(found),
        "Score (1 gives the group away)",
        legend="below",
        frame_width=360,
        x_range=Range1d(first - 0.5, last + 0.5, bounds="auto"),
        y_range=Range1d(0, 1.1 * max(found.score.max().item(), 0.5)),
        tools="xpan,xbox_zoom,xwheel_zoom,reset,save",
        name="specificity",
    )
    plot.title.text = PlainText(plot.title.text)  # or Bokeh would typeset a label that looks like TeX
    label_by_residue(plot.xaxis, found)
    plot.xgrid.visible = False

    bars = pd.DataFrame({name: found[name].values for name in ("i", "score", "chance", "fdr")})
    is_called = bars["fdr"] <= USUAL_FDR
    bars["name"] = residue_names(found)
    bars["colour"] = np.where(is_called, BLUE, GREY)
    bars["verdict"] = np.where(is_called, f"FDR ≤ {USUAL_FDR}", "not significant")
    source = ColumnDataSource(bars.to_dict("list"), name="positions")
    look = {"color": "colour", "line_width": 0.4, "legend_field": "verdict"}
    targets = plot.vbar("i", 0.9, "score", source=source, name="targets", **look)
    tips = [("residue", "@name"), ("score", "@score{0.00}"), ("by chance", "@chance{0.00}"), ("FDR", "@fdr{0.000}")]
    plot.add_tools(HoverTool(renderers=[targets], tooltips=tips, mode="vline", limit=1, visible=False))

    best = bars[is_called] if is_called.any() else bars[bars["score"] > 0]
    best = best.nlargest(_MOST_NAMED, "score")
    named = best.iloc[name_points(plot, best["i"], best["score"], best["name"].tolist(), are_bars=True, **_INK)]
    plot.scatter("i", "score", source=named.to_dict("list"), size=4, color="colour")
    plot.legend.orientation = "horizontal"
    return plot


def plot_group_residues(
    result: xr.Dataset, groups: GroupSource, i: int, *, column: str | None = None, labels: Iterable[str] | None = None
) -> figure:
    """Why a position tells groups apart: a bar for each group, divided among the residues that it has there.

    Like residues have one colour, and each group's number of rows is in brackets. At most 20 groups are shown.

    Args:
        column, labels: As in `group_residues`.

    Returns:
        A Bokeh figure.
    """
    shares = group_residues(result, groups, i, column=column, labels=labels)
    shown = shares[:_MOST_GROUPS]
    note = f" ({len(shown)} of {len(shares)} groups)" if len(shown) < len(shares) else ""
    plot = new_figure(
        f"Residues at {residue_names(result)[index_of(result, i)]}{note}",
        "Share of the group's weighted rows",
        "",
        legend=None,
        frame_width=260,
        frame_height=min(50 * len(shown), 300),
        x_range=Range1d(0, 1),
        y_range=Range1d(len(shown) - 0.5, -0.5),
        tools="save",
        toolbar_location="above",
        name="group residues",
    )
    plot.yaxis.ticker = list(range(len(shown)))
    plot.yaxis.major_label_overrides = {
        k: PlainText(f"{shortened(group)} ({shares.attrs['rows'][group]:,})") for k, group in enumerate(shown.index)
    }
    plot.xaxis.formatter = NumeralTickFormatter(format="0%")
    plot.grid.visible = False

    pieces = shown.stack().rename("share").reset_index()
    pieces = pieces[pieces["share"] > 0].sort_values("share", ascending=False, kind="stable")
    pieces["y"] = shown.index.get_indexer(pieces["group"])
    pieces["right"] = pieces.groupby("group")["share"].cumsum()
    pieces["left"] = pieces["right"] - pieces["share"]
    pieces["middle"] = pieces["right"] - pieces["share"] / 2
    pieces["letter"] = pieces["residue"].where(pieces["share"] > 0.04, "")
    palette = RESIDUE_COLOURS[settings_of(result).alphabet] | {"-": "#CCCCCC"}
    pieces["colour"] = pieces["residue"].map({letter: palette[kind] for kind in palette for letter in kind})
    source = ColumnDataSource(pieces.to_dict("list"), name="shares")
    boxes = plot.hbar("y", 0.85, "right", "left", source=source, fill_color="colour", line_color="white")
    look = {"text_font_size": "11px", "text_color": "#222222", "text_align": "center", "text_baseline": "middle"}
    plot.text("middle", "y", "letter", source=source, **look)
    tips = [("group", "@group"), ("residue", "@residue"), ("share", "@share{0.0%}")]
    plot.add_tools(HoverTool(renderers=[boxes], tooltips=tips, visible=False))
    return plot
