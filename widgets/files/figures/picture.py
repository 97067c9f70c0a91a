"""A plot as the small picture that a saved notebook keeps."""

import io

import numpy as np
from bokeh import models
from PIL import Image, ImageDraw

_LONGEST_SIDE = 3000  # pixels
_EXACT_COLOURS = 160


def as_png(plot: models.LayoutDOM) -> bytes:
    """A small picture of any plot, at the size that it has on screen. It never raises, but says what it lacks."""
    try:
        picture = _picture(plot)
    except Exception:
        picture = _notice("No picture could be made of this figure. Run the cell to see it.")
    picture.save(file := io.BytesIO(), "png")
    return file.getvalue()


def _picture(plot: models.LayoutDOM) -> Image.Image:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from covarlab.widgets.files.figures.layout import has_plot, redrawn

    if not has_plot(plot):
        return _notice("There is no plot here to keep a picture of.")
    with redrawn(plot, quietly=True) as (figure, _):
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
