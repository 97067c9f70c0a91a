"""Plots: a result in, and out a Bokeh figure that you can go on editing."""

from covarlab.widgets.plots.combinations import plot_combinations
from covarlab.widgets.plots.contact_map import plot_contact_map

__all__ = ["plot_combinations", "plot_contact_map"]
