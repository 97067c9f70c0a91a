"""Bokeh figures redrawn by Matplotlib, so that a plot is written once and saving it needs no browser.

The `figure_*` modules beside this one do the drawing. They are imported on first use, for Matplotlib is slow to load.
"""

import io
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from bokeh import models
from PIL import Image, ImageDraw

from covarlab.errors import InputError, check_choice
from covarlab.io.files import FilePath, replacing

SUFFIXES = (".svg", ".pdf", ".png")
_EDITABLE_TEXT: Any = {"svg.fonttype": "none", "pdf.fonttype": 42}
_LONGEST_SIDE = 3000  # pixels, of a picture kept in a notebook
_EXACT_COLOURS = 160
_DRAWING = threading.Lock()  # Matplotlib's fonts and settings are shared by all threads


def save_figure(plot: models.LayoutDOM, path: FilePath, dpi: int = 300) -> None:
    """Write a plot, with any edits that you made, as a figure for a paper. Its text stays editable.

    Args:
        plot: A figure or a grid from `covarlab.widgets.plots`, or your own Bokeh figure, row or column.
        path: A .svg, .pdf or .png file.
        dpi: A .png file's dots per inch.
    """
    from matplotlib import rc_context

    from covarlab.widgets.files.figure_layout import has_plot, redraw

    check_choice("file type", suffix := Path(path).suffix.lower(), SUFFIXES)
    if not has_plot(plot):
        raise InputError(
            f"This {type(plot).__name__} is not a plot, or a layout of plots. "
            "Give what a function of covarlab.widgets.plots returned, or a Figure's model."
        )
    if not dpi > 0:
        raise InputError(f"dpi={dpi!r} must be above 0.")
    with _DRAWING:
        sheet = redraw(plot)
        if sheet.left_out:
            raise InputError(
                f"save_figure can't draw this plot's {', '.join(dict.fromkeys(sheet.left_out))}. "
                "Take that out, or use the save tool in the plot's toolbar."
            )
        figure = sheet.finish()
        with rc_context(_EDITABLE_TEXT | {"savefig.bbox": None}), replacing(path) as scratch:
            figure.savefig(scratch, format=suffix[1:], dpi=dpi, facecolor="white", transparent=False)


def as_png(plot: models.LayoutDOM) -> bytes:
    """A small picture of any plot, at the size that it has on screen. It never raises, but says what it lacks."""
    try:
        with _DRAWING, warnings.catch_warnings(action="ignore"):
            picture = _picture(plot)
    except Exception:
        picture = _notice("No picture could be made of this figure. Run the cell to see it.")
    picture.save(file := io.BytesIO(), "png")
    return file.getvalue()


def _picture(plot: models.LayoutDOM) -> Image.Image:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from covarlab.widgets.files.figure_layout import has_plot, redraw

    if not has_plot(plot):
        return _notice("There is no plot here to keep a picture of.")
    figure = redraw(plot).finish()
    figure.set_dpi(min(figure.dpi, _LONGEST_SIDE / max(figure.get_size_inches())))
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return _with_palette(Image.frombytes("RGBA", size, pixels).convert("RGB"))


def _with_palette(picture: Image.Image) -> Image.Image:
    """The picture in 256 colours. Its commonest stay exact, for a quick quantizer alone merges pale ones with white."""
    rough = picture.quantize(256 - _EXACT_COLOURS, Image.Quantize.FASTOCTREE)
    codes = np.asarray(picture.convert("RGBA")).view(np.uint32)[..., 0]
    colours, counts = np.unique(codes, return_counts=True)
    exact = np.sort(colours[np.argsort(counts)[-_EXACT_COLOURS:]])
    nearest = np.searchsorted(exact, codes).clip(max=len(exact) - 1)
    indices = np.where(exact[nearest] == codes, nearest, len(exact) + np.asarray(rough, int))

    small = Image.fromarray(indices.astype(np.uint8))
    small.putpalette(exact.view(np.uint8).reshape(-1, 4)[:, :3].tobytes() + bytes(rough.getpalette() or ()))
    return small


def _notice(text: str) -> Image.Image:
    picture = Image.new("L", (6 * len(text) + 16, 28), "white")
    ImageDraw.Draw(picture).text((8, 8), text, "dimgrey")
    return picture
