"""The line plots of Clark et al. 2014. Given several results, each shows means with their standard errors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import GridPlot, HoverTool, NumeralTickFormatter
from bokeh.plotting import figure

from covarlab.analysis.contacts import contacts_found, precision_by_range
from covarlab.analysis.curves import average
from covarlab.analysis.graphs import transitivity, transitivity_by_separation
from covarlab.analysis.paths import indirect_paths
from covarlab.analysis.periodicity import PERIODS, periodicity
from covarlab.widgets.plots.grids import grid
from covarlab.widgets.style import GREY, MARKERS, method_colours, new_figure

Results = xr.Dataset | Sequence[xr.Dataset]

_X_LABELS = {
    "pairs": "Top pairs (count)",
    "per_position": "Top pairs (multiples of L)",
    "separation": "Separation (residues)",
    "top": "Top pairs",
}


class Curves:
    """An analysis of one result or the average of several, ready to be drawn a slice at a time."""

    def __init__(self, results: Results, analysis: Callable[..., xr.DataArray], **options: Any) -> None:
        if isinstance(results, xr.Dataset):
            self.data, self.note, results = analysis(results, **options).to_dataset(name="mean"), "", [results]
        else:
            self.data, self.note = average(results, analysis, **options), f", mean of {len(results)}"
        self.colours = {name: colour for result in results for name, colour in method_colours(result).items()}

    def plot(self, title: str, y_label: str, where: dict[str, str] | None = None, **options: Any) -> figure:
        """One line for each method."""
        data = self.data.sel(where or {})
        (axis,) = set(map(str, data["mean"].dims)) - {"algorithm"}
        x = data[axis].values.tolist()
        options |= {"x_range": x} if isinstance(x[0], str) else {}
        title += f"{self.note} ± SE" if "error" in data else ""
        plot = new_figure(title, _X_LABELS[axis], y_label, **options)
        for k, method in enumerate(data.algorithm.values.tolist()):
            own, colour = data.sel(algorithm=method), self.colours[method]
            y, label = own["mean"].values, {"legend_label": method} if plot.legend else {}
            if "error" in own:
                known = np.isfinite(y + own["error"].values)
                band = (y + [[-1], [1]] * own["error"].values)[:, known]
                plot.varea([x[k] for k in np.flatnonzero(known)], *band, color=colour, alpha=0.12, **label)
            plot.line(x, y, color=colour, line_width=1.8, name=method, **label)
            if len(x) <= 25:
                plot.scatter(x, y, color=colour, marker=MARKERS[k % len(MARKERS)], size=5, name=method, **label)
        lines = [renderer for renderer in plot.renderers if renderer.name]
        plot.add_tools(
            HoverTool(renderers=lines, tooltips=[("method", "$name"), ("x", "@x"), ("y", "@y")], visible=False)
        )
        if plot.legend:
            plot.legend.click_policy = "hide"
        return plot


def plot_contacts_found(results: Results, n: int | None = None, *, min_separation: int = 1, **options: Any) -> figure:
    """How quickly each method finds the structure's contacts, going down its ranking (Clark et al., Figure 2).

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.
        options: `measure` and `cutoff`, which say what a contact is, as in `top_pairs`.

    Returns:
        A Bokeh figure.
    """
    curves = Curves(results, contacts_found, n=n, min_separation=min_separation, **options)
    return _in_percent(curves.plot(f"Contacts found, separation ≥ {min_separation}", "Share of all contacts (%)"))


def plot_precision(results: Results, **options: Any) -> GridPlot:
    """How precise each method is for residues at short, medium and long range along the chain.

    Args:
        options: `measure` and `cutoff`, which say what a contact is, as in `top_pairs`.

    Returns:
        A grid of Bokeh figures.
    """
    curves = Curves(results, precision_by_range, **options)
    titles = {"short": "Separation 6–11", "medium": "Separation 12–23", "long": "Separation ≥ 24"}
    size = {"frame_width": 190, "frame_height": 220, "y_range": (0, 1.03)}
    plots = [curves.plot(title, "Precision (%)", {"range": name}, **size) for name, title in titles.items()]
    return grid([_in_percent(plot) for plot in plots], 3)


def plot_periodicity(results: Results, **options: Any) -> GridPlot:
    """Each method's score against separation, inside helices and strands (Clark et al., Figure 3).

    Dashed lines mark the separations at which side chains point the same way.

    Args:
        options: Those of `periodicity`.

    Returns:
        A grid of Bokeh figures.
    """
    curves, plots = Curves(results, periodicity, **options), []
    for element, period in PERIODS.items():
        plot = curves.plot(f"Within a {element}", "Mean score (standard deviations)", {"element": element})
        plot.xaxis.ticker.min_interval = 1
        means = curves.data["mean"].sel(element=element).dropna("separation", how="all")
        if means.size:
            x, ends = np.arange(period, means.separation.max() + 0.5, period), (means.min().item(), means.max().item())
            plot.segment(x, ends[0], x, ends[1], color=GREY, line_dash="dashed", legend_label="period")
        plots.append(plot)
    return grid(plots)


def plot_paths(results: Results, **options: Any) -> GridPlot:
    """How long the chains of other pairs are that could explain each method's top pairs (Clark et al., Figure 4A).

    Args:
        options: Those of `indirect_paths`.

    Returns:
        A grid of Bokeh figures.
    """
    curves = Curves(results, indirect_paths, **options)
    labels = {
        "step length": ("Steps of indirect paths", "Mean step length (Å)"),
        "path length": ("Indirect paths", "Mean path length (Å)"),
        "step correlation": ("Score against step length", "Correlation (r)"),
        "path correlation": ("Score against path length", "Correlation (r)"),
    }
    return grid([curves.plot(*text, {"quantity": name}, frame_height=180) for name, text in labels.items()])


def plot_transitivity(
    results: Results, n: int | None = None, *, min_separation: int = 7, formula: str = "paper"
) -> GridPlot:
    """How often each method's top pairs close triangles, by their number and by separation (Clark et al., Figure 4B).

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.
        formula: "paper" or "textbook", as in `transitivity`.

    Returns:
        A grid of Bokeh figures.
    """
    label = "Transitivity, " + ("T / (P − 2T)" if formula == "paper" else "3T / P")
    by_size = Curves(results, transitivity, min_separation=min_separation, formula=formula)
    by_separation = Curves(results, transitivity_by_separation, n=n, formula=formula)
    plots = by_size.plot(f"At separation ≥ {min_separation}", label), by_separation.plot(f"Top {n or 'L'} pairs", label)
    plots[1].xaxis.axis_label = "Least separation (residues)"
    return grid(plots)


def _in_percent(plot: figure) -> figure:
    plot.yaxis.formatter = NumeralTickFormatter(format="0[.]0%")
    return plot
