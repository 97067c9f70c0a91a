"""Plots: a result in, and out a Bokeh figure that you can go on editing."""

from covarlab.docstrings import add_shared_arguments
from covarlab.widgets.plots.combinations import plot_combinations
from covarlab.widgets.plots.contact_map import plot_contact_map
from covarlab.widgets.plots.curves import (
    plot_contacts_found,
    plot_paths,
    plot_periodicity,
    plot_precision,
    plot_transitivity,
)
from covarlab.widgets.plots.grids import grid
from covarlab.widgets.plots.history import plot_history
from covarlab.widgets.plots.homologs import plot_matrix, plot_maxsub_by_identity
from covarlab.widgets.plots.interface import plot_interface
from covarlab.widgets.plots.mutations import plot_mutations, plot_scan
from covarlab.widgets.plots.network import plot_network
from covarlab.widgets.plots.overlap import plot_overlap, plot_upset
from covarlab.widgets.plots.quality import plot_quality
from covarlab.widgets.plots.sectors import plot_projections, plot_sector_matrix
from covarlab.widgets.plots.subfamilies import plot_group_residues, plot_specificity
from covarlab.widgets.plots.support import plot_support
from covarlab.widgets.style import new_figure

__all__ = [
    "grid",
    "new_figure",
    "plot_combinations",
    "plot_contact_map",
    "plot_contacts_found",
    "plot_group_residues",
    "plot_history",
    "plot_interface",
    "plot_matrix",
    "plot_maxsub_by_identity",
    "plot_mutations",
    "plot_network",
    "plot_overlap",
    "plot_paths",
    "plot_periodicity",
    "plot_precision",
    "plot_projections",
    "plot_quality",
    "plot_scan",
    "plot_sector_matrix",
    "plot_specificity",
    "plot_support",
    "plot_transitivity",
    "plot_upset",
]

add_shared_arguments(globals()[name] for name in __all__)
