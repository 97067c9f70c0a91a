"""The block between two chains, enlarged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import ColorBar, ColumnDataSource, HoverTool, LinearColorMapper, Range1d
from bokeh.palettes import Viridis256
from bokeh.plotting import figure

from covarlab.analysis.numbering import residue_names
from covarlab.analysis.partnership import SIGNIFICANT
from covarlab.analysis.ranking import CUTOFF, nearest
from covarlab.errors import InputError, check_choice
from covarlab.result.layout import check_result, has_structure, index_of
from covarlab.widgets.plots.residue_axis import label_by_residue
from covarlab.widgets.style import BAR_LOOK, GREY, new_figure

_LEAST_SHOWN, _FEWEST_SHOWN = 0.1, 10  # a probability, and the pairs that are shown whatever theirs


def plot_interface(
    result: xr.Dataset,
    pairs: pd.DataFrame,
    chains: Sequence[str] | None = None,
    *,
    measure: str | None = None,
    cutoff: float = CUTOFF,
) -> figure:
    """Where two chains may touch: the pairs between them from a probability of 0.1, over the structure's contacts.

    The title gives the verdict. If there is no sign that the chains covary, the spots are grey.

    Args:
        pairs: What `interface` returned.
        chains: Two of the alignment's chains, such as ("A", "C"); by default, the first two.

    Returns:
        A Bokeh figure.
    """
    check_result(result)
    if "verdict" not in getattr(pairs, "attrs", {}):
        raise InputError("This needs the table that interface() returned.")
    known = list(dict.fromkeys(result.chain_i.values.tolist()))
    first, second = sorted(chains or known[:2])
    for chain in (first, second):
        check_choice("chain", chain, known)
    across, down = (result.i[result.chain_i == chain] for chain in (first, second))
    covaries = pairs.attrs["p"] < SIGNIFICANT
    plot = new_figure(
        "The chains covary" if covaries else "No sign that the chains covary: don't trust these",
        f"Chain {first}",
        f"Chain {second}",
        legend="below" if has_structure(result) else None,
        frame_width=360,
        frame_height=int(np.clip(360 * len(down) / len(across), 200, 360)),
        x_range=Range1d(across.values[0] - 1, across.values[-1] + 1, bounds="auto"),
        y_range=Range1d(down.values[-1] + 1, down.values[0] - 1, bounds="auto"),
        name="interface",
    )
    label_by_residue(plot.xaxis, result, across.values)
    label_by_residue(plot.yaxis, result, down.values)
    if has_structure(result):
        a, b = np.nonzero(nearest(result, measure)[np.ix_(index_of(result, across), index_of(result, down))] < cutoff)
        look = {"marker": "square", "size": 5, "color": GREY, "alpha": 0.5, "line_color": None}
        plot.scatter(across.values[a], down.values[b], legend_label="contact in the structure", **look)

    between = pairs[(pairs["chain_i"] == first) & (pairs["chain_j"] == second)]
    shown = between[: max(int((between["probability"] >= _LEAST_SHOWN).sum()), _FEWEST_SHOWN)][::-1]
    names = residue_names(result)
    spots = shown[["i", "j", "probability"]].assign(
        size=4 + 10 * shown["probability"],
        name=np.char.add(names[index_of(result, shown["i"])], " – ") + names[index_of(result, shown["j"])],
    )
    colours = LinearColorMapper(Viridis256[235::-5], low=0, high=1)
    colour = {"field": "probability", "transform": colours} if covaries else GREY
    source = ColumnDataSource(spots.to_dict("list"))
    drawn = plot.scatter("i", "j", "size", source=source, color=colour, line_color=None, name="targets")
    tips = [("pair", "@name"), ("probability", "@probability{0.00}")]
    plot.add_tools(HoverTool(renderers=[drawn], tooltips=tips, visible=False))
    if covaries:
        plot.add_layout(ColorBar(color_mapper=colours, title="Probability of a contact", **BAR_LOOK), "right")
    return plot
