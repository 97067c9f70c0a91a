"""Predicted effects of substitutions: as a heat map, and against a scan."""

import numpy as np
import xarray as xr
from bokeh.models import ColorBar, ColumnDataSource, HoverTool, LinearColorMapper, Range1d
from bokeh.plotting import figure

from covarlab.analysis.mutations import UNITS
from covarlab.analysis.numbering import residue_names
from covarlab.analysis.scans import ScanSource, match_scan
from covarlab.errors import check_choice
from covarlab.result import kinds
from covarlab.result.layout import index_of
from covarlab.widgets.plots.residue_axis import label_by_residue, numbering_of
from covarlab.widgets.style import BAR_LOOK, BLUE, ELEMENTS, GREY, ORANGE, TOLERANCE, new_figure

_BY_KIND = "PGASTCNQDEHKRMILVFYWU"  # like residues lie together
_OUTLIERS = 10


def plot_mutations(effects: xr.Dataset, predictor: str | None = None) -> figure:
    """Every substitution's predicted effect, as a heat map of positions against residues. Dark is harmful.

    A dot marks the reference's own residue, and helices and strands run along the top.

    Returns:
        A Bokeh figure.
    """
    predictor = _checked(effects, predictor)
    letters = rows_of(effects)
    cells = effects.effect.sel(predictor=predictor, mutant=letters)
    first, last = effects.i.values[[0, -1]].tolist()
    plot = new_figure(
        f"Effect of each substitution, by the predictor “{predictor}”",
        numbering_of(effects),
        "Changed to",
        legend="below",
        frame_width=720,
        frame_height=max(12 * (len(letters) + 1), 120),
        x_range=Range1d(first - 0.5, last + 0.5, bounds="auto"),
        y_range=Range1d(len(letters) - 0.5, -1.5),
        tools="xpan,xbox_zoom,xwheel_zoom,reset,save",
        name="mutations",
    )
    label_by_residue(plot.xaxis, effects)
    plot.yaxis.ticker = list(range(len(letters)))
    plot.yaxis.major_label_overrides = dict(enumerate(letters))
    plot.grid.visible = False

    at, row = np.nonzero(np.isfinite(cells.values))
    values = cells.values[at, row]
    low, high = np.quantile(values, [0.01, 0.99]) if len(values) else (-1, 0)
    colours = LinearColorMapper(TOLERANCE, low=low, high=max(high, 0, low + 1e-6))
    names = residue_names(effects)[at] + np.array(letters)[row]
    source = ColumnDataSource(
        {
            "x": effects.i.values[at].tolist(),
            "y": row.tolist(),
            "effect": values.round(3).tolist(),
            "name": names.tolist(),
        },
        name="effects",
    )
    squares = plot.rect("x", "y", 1, 1, source=source, color={"field": "effect", "transform": colours}, line_width=0.5)
    plot.add_tools(
        HoverTool(
            renderers=[squares], tooltips=[("substitution", "@name"), (predictor, "@effect{0.00}")], visible=False
        )
    )
    plot.add_layout(ColorBar(color_mapper=colours, title=UNITS[predictor], **BAR_LOOK), "right")

    own = cells.mutant == effects.residue_i.where(effects.residue_i != "T", "U" if "U" in letters else "T")
    at, row = np.nonzero(own.transpose("i", "mutant").values)
    plot.scatter(
        effects.i.values[at],
        row,
        size=2.5,
        color="black",
        line_color=GREY,
        line_width=0.4,
        legend_label="the reference's own",
    )
    if len(unknown := effects.i.values[cells.isnull().all("mutant")]):
        middle = (len(letters) - 1) / 2
        plot.rect(
            unknown, middle, 1, len(letters), color=GREY, alpha=0.5, line_color=None, legend_label="no prediction"
        )
    for state, (name, colour, width) in ELEMENTS.items():
        if len(positions := effects.i.values[effects.secondary_structure_i == state]):
            plot.rect(positions, -1, 1, width, color=colour, legend_label=name)
    plot.legend.orientation = "horizontal"
    return plot


def plot_scan(
    effects: xr.Dataset,
    scan: ScanSource,
    predictor: str | None = None,
    *,
    column: str | None = None,
    offset: int | None = None,
) -> figure:
    """What you measured against what was predicted. The substitutions whose two ranks differ most are marked.

    Returns:
        A Bokeh figure.
    """
    predictor = _checked(effects, predictor)
    matched = match_scan(effects, scan, column=column, offset=offset)
    spearman = matched[predictor].corr(matched["measured"], "spearman")
    title = f"Spearman {spearman:.2f}, over {len(matched):,} substitutions"
    labels = f"Predicted by {predictor} ({UNITS[predictor]})", "Measured"
    plot = new_figure(title, *labels, legend="below", frame_width=300, frame_height=240, name="scan")
    points = matched[["i", "mutant"]].assign(
        x=matched[predictor].round(4),
        y=matched["measured"],
        name=residue_names(effects)[index_of(effects, matched["i"])] + matched["mutant"].to_numpy(str),
    )
    surprise = (points["x"].rank() - points["y"].rank(ascending=not spearman < 0)).abs()
    outliers = points.loc[surprise.nlargest(min(_OUTLIERS, len(points) // 10)).index]
    everything = ColumnDataSource(points.to_dict("list"), name="mutants")
    dots = plot.scatter("x", "y", source=everything, size=3.5, color=BLUE, alpha=0.4, line_color=None, name="targets")
    plot.scatter(
        "x",
        "y",
        source=ColumnDataSource(outliers.to_dict("list"), name="outliers"),
        size=7,
        color=ORANGE,
        legend_label="outliers",
    )
    tips = [("substitution", "@name"), ("predicted", "@x{0.00}"), ("measured", "@y")]
    plot.add_tools(HoverTool(renderers=[dots], tooltips=tips, limit=4, visible=False))
    return plot


def rows_of(effects: xr.Dataset) -> list[str]:
    """The heat map's letters, from the top."""
    return sorted(effects.mutant.values.tolist(), key=_BY_KIND.index)


def _checked(effects: xr.Dataset, predictor: str | None) -> str:
    kinds.check_kind(effects, kinds.MUTATIONS)
    known = effects.predictor.values.tolist()
    check_choice("predictor", predictor or known[0], known)
    return predictor or known[0]
