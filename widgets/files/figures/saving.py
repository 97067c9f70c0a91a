"""A plot as a file for a paper."""

from pathlib import Path

from bokeh import models

from covarlab.errors import InputError, check_choice
from covarlab.io.files import FilePath, replacing

SUFFIXES = (".svg", ".pdf", ".png")


def save_figure(plot: models.LayoutDOM, path: FilePath, dpi: int = 300) -> None:
    """Write a plot, with any edits that you made, as a figure for a paper. Its text stays editable.

    Args:
        plot: A figure or a grid from `covarlab.widgets.plots`, or your own Bokeh figure, row or column.
        path: A .svg, .pdf or .png file.
        dpi: A .png file's dots per inch.
    """
    from covarlab.widgets.files.figures.layout import has_plot, redrawn

    check_choice("file type", suffix := Path(path).suffix.lower(), SUFFIXES)
    if not has_plot(plot):
        raise InputError(
            f"This {type(plot).__name__} is not a plot, or a layout of plots. "
            "Give what a function of covarlab.widgets.plots returned, or a Figure's model."
        )
    if not dpi > 0:
        raise InputError(f"dpi={dpi!r} must be above 0.")
    with redrawn(plot) as (figure, left_out):
        if left_out:
            raise InputError(
                f"save_figure can't draw this plot's {left_out}. Take that out, or use the save tool in the plot's toolbar."
            )
        with replacing(path) as scratch:
            figure.savefig(scratch, format=suffix[1:], dpi=dpi)
