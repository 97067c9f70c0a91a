"""Bokeh figures redrawn by Matplotlib, so that a plot is written once and saving it needs no browser.

`saving` and `picture` import the other modules on first use, for Matplotlib is slow to load.
"""

from covarlab.widgets.files.figures.picture import as_png
from covarlab.widgets.files.figures.saving import SUFFIXES, save_figure

__all__ = ["SUFFIXES", "as_png", "save_figure"]
