"""Each plot as a view shows it. The tabs and the exports both draw from this table."""

from collections.abc import Callable, Sequence

import xarray as xr
from bokeh.models import LayoutDOM

from covarlab.analysis.quality import assess
from covarlab.errors import InputError
from covarlab.widgets import plots
from covarlab.widgets.status import status_lines
from covarlab.widgets.view import View


def _chosen(view: View) -> xr.Dataset:
    """The methods to compare: those that are shown or, if that is just one, all."""
    return view.result.sel(algorithm=list(view.methods)) if len(view.methods) > 1 else view.result


def _map(view: View) -> LayoutDOM:
    plot = plots.plot_contact_map(view)
    plot.title.text = "\n".join(text for _, text in status_lines(view.shown, view.n))
    return plot


def _combinations(view: View) -> LayoutDOM:
    if not view.pair:
        raise InputError("Pick a pair first: its residue combinations are what this figure shows.")
    return plots.plot_combinations(view.result, view.pair[0], view.pair[1])


def _interface(view: View, chains: Sequence[str] | None = None) -> LayoutDOM:
    return plots.plot_interface(view.result, view.shown.interface, chains, measure=view.measure, cutoff=view.cutoff)


def _group_residues(view: View) -> LayoutDOM:
    best = int(view.shown.specificity.score.idxmax())
    position = best if view.residue is None else view.residue
    return plots.plot_group_residues(view.result, view.groups, position, labels=view.labels or None)


def _transitivity(view: View, formula: str = "paper") -> LayoutDOM:
    return plots.plot_transitivity(_chosen(view), view.n, min_separation=view.shown.separation, formula=formula)


PLOTS: dict[str, Callable[..., LayoutDOM]] = {  # each is named as its function is, without `plot_`
    "contact_map": _map,
    "combinations": _combinations,
    "interface": _interface,
    "history": plots.plot_history,
    "sector_matrix": lambda view: plots.plot_sector_matrix(view.shown.sectors),
    "projections": lambda view, axes=(1, 2): plots.plot_projections(view.shown.sectors, view.groups, axes=axes),
    "specificity": lambda view: plots.plot_specificity(view.shown.specificity),
    "group_residues": _group_residues,
    "support": lambda view: plots.plot_support(view.shown.support),
    "mutations": lambda view: plots.plot_mutations(view.shown.effects, view.predictor),
    "quality": lambda view: plots.plot_quality(assess(view.result)),
    "contacts_found": lambda view: plots.plot_contacts_found(_chosen(view), **view.shown.contact_options),
    "precision": lambda view: plots.plot_precision(_chosen(view), measure=view.measure, cutoff=view.cutoff),
    "overlap": lambda view: plots.plot_overlap(view.result, view.n, min_separation=view.shown.separation),
    "upset": lambda view: plots.plot_upset(view.result, view.n, **view.shown.contact_options),
    "periodicity": lambda view: plots.plot_periodicity(_chosen(view)),
    "paths": lambda view: plots.plot_paths(_chosen(view), min_separation=view.shown.separation),
    "network": lambda view: plots.plot_network(view.result, view.methods[0], view.n, **view.shown.contact_options),
    "transitivity": _transitivity,
}
