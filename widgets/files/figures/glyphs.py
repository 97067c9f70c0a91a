"""Each of Bokeh's glyphs as Matplotlib's artists. To draw another kind, add a case to `draw_glyph`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh import models
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch

from covarlab.widgets.files.figures.axes import limits_of
from covarlab.widgets.files.figures.colours import mapped_colours
from covarlab.widgets.files.figures.refusals import UndrawableError
from covarlab.widgets.files.figures.rows import Rows
from covarlab.widgets.files.figures.size import POINTS

_MARKERS = {
    "circle": MarkerStyle("o"),
    "square": MarkerStyle("s"),
    "triangle": MarkerStyle("^"),
    "inverted_triangle": MarkerStyle("v"),
    "diamond": MarkerStyle("d").scaled(0.75),
    "hex": MarkerStyle("H"),
    "plus": MarkerStyle("P"),
    "star": MarkerStyle("*"),
    "cross": MarkerStyle("+"),
    "x": MarkerStyle("+").rotated(deg=45),
}
_BASELINES = {"top": "top", "hanging": "top", "middle": "center", "alphabetic": "baseline"}


def draw_glyph(ax: Axes, rows: Rows) -> Sequence[Artist]:
    match glyph := rows.glyph:
        case models.Scatter():
            return _markers(ax, rows)
        case models.Line():
            return ax.plot(*rows.points().T, **_stroke(rows, 0))
        case models.Segment():
            ends = np.stack([rows.points("x0", "y0"), rows.points("x1", "y1")], axis=1)
            return [ax.add_collection(LineCollection(list(ends), **rows.paint(slice(None))))]
        case models.HSpan():
            return [ax.axhline(y, **_stroke(rows, k)) for k, y in enumerate(rows.places("y"))]
        case models.VSpan():
            return [ax.axvline(x, **_stroke(rows, k)) for k, x in enumerate(rows.places("x"))]
        case models.Span():
            return [(ax.axvline if glyph.dimension == "height" else ax.axhline)(glyph.location, **_stroke(rows, 0))]
        case models.Quad():
            return _boxes(ax, rows, *map(rows.places, ("left", "right", "top", "bottom")))
        case models.Rect() if not glyph.angle:
            return _boxes(ax, rows, *_edges(rows, "x", "width"), *_edges(rows, "y", "height"))
        case models.VBar():
            return _boxes(ax, rows, *_edges(rows, "x", "width"), rows.places("top"), rows.places("bottom"))
        case models.HBar():
            return _boxes(ax, rows, rows.places("left"), rows.places("right"), *_edges(rows, "y", "height"))
        case models.VArea():
            return [ax.fill_between(rows.places("x"), rows.places("y1"), rows.places("y2"), **rows.paint(0))]
        case models.Text() | models.Label():
            return _words(ax, rows)
        case models.Image() if glyph.anchor == glyph.origin == "bottom_left":
            return _images(ax, rows)
    raise UndrawableError(rows.kind)


def sample_of(rows: Rows, row: int) -> Artist:
    """What stands for a row in a legend."""
    if isinstance(rows.glyph, models.Scatter):
        paint = rows.paint(row)
        look = {"mfc": paint["facecolor"], "mec": paint["edgecolor"], "mew": paint["linewidth"]}
        look["markersize"] = 0.7 * rcParams["font.size"]
        return Line2D([], [], linestyle="", marker=_MARKERS[rows["marker"][row]], **look)
    return Patch(**rows.paint(row)) if hasattr(rows.glyph, "fill_color") else Line2D([], [], **_stroke(rows, row))


def _stroke(rows: Rows, row: int) -> dict[str, Any]:
    paint = rows.paint(row)
    return {"color": paint["edgecolor"], "linewidth": paint["linewidth"], "linestyle": paint["linestyle"]}


def _in_sight(ax: Axes, rows: Rows, shapes: np.ndarray) -> np.ndarray:
    """Which shapes, each a few points, reach into the plot's ranges. An automatic range grows to hold them."""
    known = np.isfinite(shapes).all(axis=(1, 2))
    ax.update_datalim(shapes[known].reshape(-1, 2))
    starts, ends = np.transpose([limits_of(rows.plot.x_range), limits_of(rows.plot.y_range)])
    beyond = (shapes.max(1) < np.minimum(starts, ends)) | (shapes.min(1) > np.maximum(starts, ends))
    return known & ~beyond.any(axis=1)


def _markers(ax: Axes, rows: Rows) -> list[Artist]:
    if unknown := set(rows["marker"]) - set(_MARKERS):
        raise UndrawableError(f"marker {min(unknown)}")
    points, sizes = rows.points(), rows.marker_sizes()
    seen = _in_sight(ax, rows, points[:, None]) & (sizes > 0)
    if not seen.any():
        return []
    outlines = {name: marker.get_path().transformed(marker.get_transform()) for name, marker in _MARKERS.items()}
    dots = ax.scatter(points[seen, 0], points[seen, 1], sizes[seen] ** 2, **rows.paint(seen))
    dots.set_paths([outlines[name] for name in rows["marker"][seen]])
    return [dots]


def _edges(rows: Rows, middle: str, length: str) -> tuple[np.ndarray, np.ndarray]:
    centres, half = rows.places(middle), rows.numbers(length) / 2
    return centres - half, centres + half


def _boxes(ax: Axes, rows: Rows, left: Any, right: Any, top: Any, bottom: Any) -> list[Artist]:
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]).transpose(2, 0, 1)
    seen = _in_sight(ax, rows, corners)
    paint = rows.paint(seen)
    opacity = paint["facecolor"][:, 3]
    if not paint["edgecolor"][:, 3].any():
        if not opacity.any():
            return []
        if rows.kind == "Rect" and (opacity == 1).all():  # or viewers show seams in a heat map
            paint |= {"edgecolor": "face", "linewidth": 0.2}
    return [ax.add_collection(PolyCollection(corners[seen], **paint), autolim=False)]


def _words(ax: Axes, rows: Rows) -> list[Artist]:
    points, offsets = rows.points(), POINTS * np.c_[rows.numbers("x_offset"), rows.numbers("y_offset")]
    if isinstance(rows.glyph, models.Text):  # a glyph's offset runs down, but an annotation's up
        offsets *= (1, -1)
    on_screen = [float(size[:-2]) * {"px": POINTS, "pt": 1}[size[-2:]] for size in rows["text_font_size"]]
    looks = {
        "text": ["" if text is None else str(text) for text in rows["text"]],
        "color": rows.colours("text"),
        "size": [rows.scale.font_size or size for size in on_screen],
        "weight": ["bold" if "bold" in style else "normal" for style in rows["text_font_style"]],
        "ha": rows["text_align"],
        "va": [_BASELINES.get(baseline, "bottom") for baseline in rows["text_baseline"]],
        "rotation": rows.numbers("angle") * {"rad": 180 / np.pi, "deg": 1}[rows.glyph.angle_units],
        "bbox": [{"facecolor": own, "lw": 0, "pad": 1} if own[3] else None for own in rows.colours("background_fill")],
    }
    words: list[Artist] = []
    for k in np.flatnonzero(_in_sight(ax, rows, points[:, None])):
        look = {name: column[k] for name, column in looks.items()}
        words.append(ax.annotate(xy=points[k], xytext=offsets[k], textcoords="offset points", **look))
    return words


def _images(ax: Axes, rows: Rows) -> list[Artist]:
    images: list[Artist] = []
    for k, (x, y) in enumerate(rows.points()):
        pixels = mapped_colours(rows.glyph.color_mapper, rows["image"][k], rows.plot)
        pixels[..., 3] *= rows["global_alpha"][k]
        extent = x, x + rows["dw"][k], y, y + rows["dh"][k]
        images.append(ax.imshow(pixels, extent=extent, origin="lower", aspect="auto", interpolation="none"))
    return images
