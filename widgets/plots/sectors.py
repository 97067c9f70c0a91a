"""Sectors: how their members are coupled, and where the rows lie along them."""

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import ColorBar, ColumnDataSource, HoverTool, LegendItem, LinearColorMapper, Range1d
from bokeh.palettes import Viridis256
from bokeh.plotting import figure

from covarlab.analysis.numbering import residue_names
from covarlab.analysis.sectors import all_names
from covarlab.errors import InputError, check_choice
from covarlab.io.groups import GroupSource, read_groups
from covarlab.result import kinds
from covarlab.widgets.style import BAR_LOOK, BLUE, GREY, SECTOR_COLOURS, group_colours, new_figure, shortened

_FRAME = 280
_MOST_MEMBERS = 140  # so that a cell is two pixels wide
_NO_SECTORS = "No sectors stand out from chance"


def sector_colour(sector: int) -> str:
    """The colour of a sector, by its number from 1."""
    return SECTOR_COLOURS[(sector - 1) % len(SECTOR_COLOURS)]


def plot_sector_matrix(found: xr.Dataset) -> figure:
    """How strongly the sectors' members are coupled, ordered by sector and then by loading.

    A bright square on the diagonal is a sector. If what lies between two is as bright, they are really one.

    Args:
        found: What `sectors` returned.

    Returns:
        A Bokeh figure.
    """
    members = _members(found)
    size = len(members)
    margin = max(size, 1) / 22  # for the sectors' bars
    plot = new_figure(
        "The sectors' members" if size else _NO_SECTORS,
        "Members, by sector" if size == found.member.sum() else f"The {size} leading members, by sector",
        "",
        legend=None,
        frame_width=_FRAME,
        frame_height=_FRAME,
        x_range=Range1d(-margin, max(size, 1), bounds="auto"),
        y_range=Range1d(max(size, 1) + margin, 0, bounds="auto"),
        name="sector matrix",
    )
    plot.grid.visible = False
    plot.axis.major_tick_line_color = None
    blocks = members.reset_index().groupby("sector")["index"].agg(start="min", size="size").reset_index()
    blocks["middle"] = blocks["start"] + blocks["size"] / 2
    plot.axis.ticker = blocks["middle"].tolist()
    plot.axis.major_label_overrides = dict(zip(blocks["middle"], blocks["sector"].astype(str), strict=True))
    if not size:
        return _left_empty(plot)

    matrix = found.matrix.sel(i=members["i"].to_numpy(), j=members["i"].to_numpy()).values
    off_diagonal = matrix[~np.eye(size, dtype=bool)] if size > 1 else matrix
    colours = LinearColorMapper(Viridis256, low=0, high=np.quantile(off_diagonal, 0.98))
    row, column = np.indices(matrix.shape).reshape(2, -1)
    names = members["name"].to_numpy(object)
    cells = {
        "x": (column + 0.5).tolist(),
        "y": (row + 0.5).tolist(),
        "coupling": matrix.ravel().round(3).tolist(),
        "pair": (names[row] + " – " + names[column]).tolist(),
    }
    colour = {"field": "coupling", "transform": colours}
    squares = plot.rect("x", "y", 1, 1, source=ColumnDataSource(cells, name="couplings"), color=colour, line_width=0.5)
    plot.add_tools(
        HoverTool(renderers=[squares], tooltips=[("pair", "@pair"), ("coupling", "@coupling{0.00}")], visible=False)
    )
    plot.add_layout(ColorBar(color_mapper=colours, title="Coupling", **BAR_LOOK), "right")

    blocks["colour"] = blocks["sector"].map(sector_colour)
    blocks["excess"] = found.excess.sel(sector=blocks["sector"].to_numpy()).values
    source = ColumnDataSource(blocks.to_dict("list"), name="sectors")
    bars = [
        plot.rect("middle", size + 0.6 * margin, "size", 0.8 * margin, source=source, color="colour"),
        plot.rect(-0.6 * margin, "middle", 0.8 * margin, "size", source=source, color="colour"),
    ]
    plot.rect("middle", "middle", "size", "size", source=source, fill_color=None, line_color="white")
    tips = [("sector", "@sector"), ("members", "@size"), ("coupling", "@excess{0.0} × chance")]
    plot.add_tools(HoverTool(renderers=bars, tooltips=tips, visible=False))
    return plot


def _members(found: xr.Dataset) -> pd.DataFrame:
    """Each member's `sector`, position `i` and `name`, by sector and then from the highest loading.

    If there are too many to draw, the largest sectors lose their last.
    """
    _check(found)
    sector, at = np.nonzero(found.member.values)
    members = pd.DataFrame(
        {"sector": found.sector.values[sector], "i": found.i.values[at], "name": residue_names(found)[at]}
    )
    members = members.iloc[np.lexsort((-found.loading.values[sector, at], sector))]
    rank = members.groupby("sector").cumcount()
    return members[rank.rank(method="first") <= _MOST_MEMBERS].reset_index(drop=True)


def plot_projections(
    found: xr.Dataset, groups: GroupSource | None = None, *, axes: tuple[int, int] = (1, 2), column: str | None = None
) -> figure:
    """What each sector tells apart: the rows along two of them, coloured by group.

    The eight largest groups have colours, and all other rows are grey. A lone sector is drawn against the rows' order.

    Args:
        found: What `sectors` returned.
        axes: The numbers of the sectors across and up.
        column: The title of the table's labels; by default, its first column of them.

    Returns:
        A Bokeh figure.
    """
    _check(found)
    known = found.sector.values.tolist()
    size = {"frame_width": _FRAME, "frame_height": _FRAME, "name": "projections"}
    if not known:
        return _left_empty(new_figure(_NO_SECTORS, "", "", legend=None, x_range=(0, 1), y_range=(0, 1), **size))
    across, up = axes if len(known) > 1 else known * 2
    for sector in (across, up):
        check_choice("sector", sector, known)
    points = pd.DataFrame({"name": found["name"].values, "row": found.row.values})
    points["x"] = found.projection.sel(sector=across).values.round(4)
    points["y"] = points["row"] if up == across else found.projection.sel(sector=up).values.round(4)
    y_label = "Row of the alignment" if up == across else f"Along sector {up}"
    legend = None if groups is None else "right"
    plot = new_figure("The rows, along the sectors", f"Along sector {across}", y_label, legend=legend, **size)

    names = all_names(found)
    labels = {} if groups is None else read_groups(groups, names, column)
    points["group"] = [labels.get(name, "") for name in points["name"]]
    colours = {"": BLUE} if groups is None else group_colours(labels.get(name, "") for name in names)
    points["colour"] = points["group"].map(colours)
    points = points.dropna()
    look = {"size": 4.5 if len(points) < 3000 else 3, "line_color": None}
    layers = {}
    for colour in dict.fromkeys([GREY, *colours.values()]):  # the smallest groups on top
        own = points[points["colour"] == colour]
        if len(own):
            source = ColumnDataSource(own.drop(columns="colour").to_dict("list"), name="rows")
            dots = plot.scatter("x", "y", source=source, color=colour, alpha=0.35 if colour == GREY else 0.75, **look)
            layers[colour] = LegendItem(label={"value": _key(own, colour)}, renderers=[dots])
    if legend:
        plot.legend.items = [layers[colour] for colour in dict.fromkeys(colours.values()) if colour in layers]
        plot.legend.click_policy = "hide"
    tips = [("row", "@name"), ("group", "@group")] if legend else [("row", "@name")]
    plot.add_tools(HoverTool(renderers=plot.renderers, tooltips=tips, limit=3, visible=False))
    return plot


def _key(points: pd.DataFrame, colour: str) -> str:
    """What the legend calls the rows of one colour."""
    if colour != GREY:
        return shortened(points["group"].iloc[0])
    return "the rest" if (points["group"] != "").any() else "no label"


def _left_empty(plot: figure) -> figure:
    plot.axis.visible = plot.grid.visible = False
    plot.scatter([], [])  # Bokeh warns of a plot with no glyph
    return plot


def _check(found: xr.Dataset) -> None:
    kinds.check_kind(found, kinds.SECTORS)
    if "sector" not in found.dims:
        raise InputError("These sectors have lost a dimension. To keep one, give a list: sel(sector=[2]).")
