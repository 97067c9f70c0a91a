"""A sheet to draw on, in screen pixels with y running down, that knows how much room its drawing takes.

Each part of a figure is drawn on a sheet of its own, which is then placed on a larger one. So one pass lays a figure
out as Bokeh does, around frames of a fixed size, with no use for Matplotlib's axes or its layout engines.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.image import BboxImage
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform, TransformedBbox

from covarlab.widgets.files.figure_rows import Font, Paint, UndrawableError

SCREEN_DPI = 96
_POINTS = 72 / SCREEN_DPI  # to a pixel
_MARGIN = 6
_HATCHES = {
    "/": "//",
    "\\": "\\\\",
    "-": "--",
    "|": "||",
    "+": "++",
    ".": "..",
    "o": "o",
    "right_diagonal_line": "//",
    "left_diagonal_line": "\\\\",
    "horizontal_line": "--",
    "vertical_line": "||",
    "cross": "++",
    "dot": "..",
    "ring": "o",
}


class Sheet:
    """What is drawn or placed on it later lies on top.

    Attributes:
        box: The room that it takes. Its `y0` is the top.
        left_out: The names of what could not be drawn, on any sheet of this figure.
    """

    def __init__(self, beside: "Sheet | None" = None, frame: Bbox | None = None) -> None:
        self.figure: Figure = beside.figure if beside else _blank_figure()
        self.left_out: list[str] = beside.left_out if beside else []
        self.box = frame if frame is not None else Bbox.from_bounds(0, 0, 0, 0)
        self._frame = frame
        self._layers: list[Artist | Sheet] = []
        self._offset = 0, 0
        self._shift = Affine2D()
        self._transform = self._shift + Affine2D().scale(1 / SCREEN_DPI, -1 / SCREEN_DPI) + self.figure.dpi_scale_trans

    def new(self, frame: Bbox | None = None) -> "Sheet":
        """Another sheet of the same figure. One with a frame cuts off whatever is drawn beyond it."""
        return Sheet(self, frame)

    def place(self, part: "Sheet", x: float = 0, y: float = 0) -> None:
        """Put another sheet's origin at this point."""
        part._offset = round(x), round(y)
        self._layers.append(part)
        self.cover(part.box.translated(x, y))

    def cover(self, box: Bbox) -> None:
        """Take up this room as well."""
        if self._frame is None:
            corners = np.vstack([self.box.get_points(), box.get_points()])
            self.box = Bbox([corners.min(0), corners.max(0)])

    def finish(self) -> Figure:
        """The figure, cut to the size of this sheet."""
        box = self.box.padded(_MARGIN)
        self._settle(round(-box.x0), round(-box.y1))
        self.figure.set_size_inches(*np.ceil(box.size) / SCREEN_DPI)
        return self.figure

    @contextmanager
    def trying(self, model: Any) -> Iterator[None]:
        """Go on without a model that can't be drawn, whatever the reason, and note its name."""
        try:
            yield
        except Exception as error:
            kind = type(getattr(model, "glyph", model)).__name__
            self.left_out.append(str(error) if isinstance(error, UndrawableError) else kind)

    def polygons(self, corners: Any, paint: Paint, name: str = "") -> None:
        if paint.shows.any():
            self._add(PolyCollection(corners, facecolors=paint.fill, **_outline(paint)), name)
        if paint.hatch and len(corners):
            hatch = _HATCHES.get(paint.hatch, "xx")
            self._add(PolyCollection(corners, facecolors="none", edgecolors=[paint.hatch_colour], lw=0, hatch=hatch))

    def rectangle(self, box: Bbox, paint: Paint, name: str = "") -> None:
        self.polygons([box.corners()[[0, 1, 3, 2]]], paint, name)

    def lines(self, points: Any, paint: Paint, name: str = "") -> None:
        if len(points) and paint.line[:, 3].any():
            self._add(LineCollection(points, capstyle="butt", **_outline(paint)), name)

    def markers(
        self, centres: np.ndarray, shapes: Sequence[Path], sizes: np.ndarray, paint: Paint, name: str = ""
    ) -> None:
        """Shapes that are one unit wide, each enlarged to its size."""
        if len(centres):
            areas = (_POINTS * sizes) ** 2
            look = {"facecolors": paint.fill, **_outline(paint)}
            markers = PathCollection(shapes, areas, offsets=centres, offset_transform=self._transform, **look)
            markers.set_transform(IdentityTransform())
            self._add(markers, name)

    def image(self, box: Bbox, pixels: np.ndarray, name: str = "") -> None:
        """Rows of colours as from `mapped_colours`, of which the first lies at the box's `x0` and `y0`."""
        pixels = pixels[:: 1 if box.height > 0 else -1, :: 1 if box.width > 0 else -1]
        image = BboxImage(self._on_figure(box), interpolation="nearest", origin="upper")
        image.set_data((pixels * (1, 1, 1, 255)).round().astype(np.uint8))
        self._add(image, name)

    def write(
        self,
        text: str,
        x: float,
        y: float,
        font: Font,
        align: str = "left center",
        angle: float = 0,
        behind: Any = None,
    ) -> Bbox:
        """Set text just as it is spelt, and return the room that it takes.

        Args:
            align: The point of its upright box that lies at x and y.
            behind: The colour of that box.
        """
        if not text:
            return Bbox.from_bounds(x, y, 0, 0)
        across, down = align.split()
        artist = Text(x, y, text, usetex=False, parse_math=False, fontproperties=_typeface(font.size, font.style))
        artist.set(color=font.colour, horizontalalignment=across, verticalalignment=down, rotation=angle)
        if behind is not None and behind[3]:
            artist.set_bbox({"facecolor": behind, "linewidth": 0, "pad": 1})
        self._add(artist)
        left, bottom, right, top = artist.get_window_extent().extents
        box = Bbox.from_extents(left, -top, right, -bottom)
        self.cover(box)
        return box

    def _add(self, artist: Artist, name: str = "") -> None:
        self._layers.append(artist)
        artist.set_figure(self.figure)
        artist.set_zorder(0)
        artist.set_path_effects([])
        artist.set_sketch_params(None)
        artist.set_label(name)
        if not artist.is_transform_set():
            artist.set_transform(self._transform)
        if self._frame is not None:
            artist.set_clip_box(self._on_figure(self._frame))

    def _on_figure(self, box: Bbox) -> TransformedBbox:
        return TransformedBbox(Bbox.from_extents(box.xmin, box.ymin, box.xmax, box.ymax), self._transform)

    def _settle(self, x: int, y: int) -> None:
        """Hand the layers to the figure, with this sheet's origin at x and y."""
        self._shift.translate(x, y)
        for layer in self._layers:
            if isinstance(layer, Sheet):
                layer._settle(x + layer._offset[0], y + layer._offset[1])
                continue
            self.figure.artists.append(layer)
            if name := re.sub(r"\W", "_", str(layer.get_label()), flags=re.ASCII):  # a drawing program lists it so
                layer.set_gid(f"{name}-{len(self.figure.artists)}")


def _blank_figure() -> Figure:
    figure = Figure((1, 1), SCREEN_DPI, facecolor="white", edgecolor="white", frameon=True)
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    return figure


def _outline(paint: Paint) -> dict[str, Any]:
    widths = _POINTS * paint.width * (paint.line[:, 3] > 0)
    look = {"edgecolors": paint.line, "linewidths": widths if np.ptp(widths) else widths[0], "antialiaseds": True}
    if paint.dash and widths.any():  # Matplotlib measures dashes in line widths, and wants them in pairs
        look["linestyles"] = [(0, [_POINTS * length / widths.max() for length in 2 * paint.dash])]
    return look


@cache
def _typeface(size: float, style: str) -> FontProperties:
    """The nearest to a browser's Helvetica, with Matplotlib's own font for any letters that it lacks."""
    installed = {font.name for font in fontManager.ttflist}
    families = [name for name in ("Arial", "Liberation Sans", "DejaVu Sans") if name in installed]
    weight = "bold" if "bold" in style else "normal"
    slant: Any = "italic" if "italic" in style else "normal"
    return FontProperties(family=families, style=slant, weight=weight, size=_POINTS * size)
