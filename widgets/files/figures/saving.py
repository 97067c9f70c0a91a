"""A plot as a file for a paper."""

from pathlib import Path

from bokeh import models

from covarlab.errors import InputError, TooLargeError, check_choice
from covarlab.io.files import FilePath, replacing
from covarlab.widgets.files.figures.size import Size

SUFFIXES = (".svg", ".pdf", ".png")
_MOST_PIXELS = 250_000_000


def save_figure(
    plot: models.LayoutDOM,
    path: FilePath,
    dpi: int = 300,
    *,
    width_mm: float | None = None,
    height_mm: float | None = None,
    font_size: float | None = None,
) -> None:
    """Write a plot, with any edits that you made, as a figure for a paper. Its text stays editable.

    At a given size, the plots take the room that their words leave. Titles and legends wrap, a grid takes fewer columns
    if it must, and a square plot stays square.

    Args:
        plot: A figure or a grid from `covarlab.widgets.plots`, or your own Bokeh figure, row or column.
        path: A .svg, .pdf or .png file.
        dpi: A .png file's dots per inch.

    Example:
        >>> import tempfile
        >>> import covarlab as cl
        >>> from covarlab.widgets import plots
        >>> plot = plots.plot_contact_map(cl.analyze(*cl.example("trypsin"), methods="mi"))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     save_figure(plot, f"{folder}/map.pdf", width_mm=89, font_size=7)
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
    with redrawn(plot, Size(width_mm, height_mm, font_size)) as (figure, left_out):
        if left_out:
            raise InputError(
                f"save_figure can't draw this plot's {left_out}. Take that out, or use the save tool in the plot's toolbar."
            )
        if suffix == ".png" and (figure.get_size_inches() * dpi).prod() > _MOST_PIXELS:
            raise TooLargeError(f"At {dpi:g} dpi, this figure has over {_MOST_PIXELS:,} pixels. Save it as PDF or SVG.")
        with replacing(path) as scratch:
            figure.savefig(scratch, format=suffix[1:], dpi=dpi)
