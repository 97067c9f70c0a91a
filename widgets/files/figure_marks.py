"""The five kinds of mark that every glyph comes down to. Their points are in the data's units until they are drawn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from covarlab.widgets.files.figure_rows import Font, Paint, UndrawableError
from covarlab.widgets.files.figure_scales import Frame
from covarlab.widgets.files.figure_sheet import Sheet


def _polygon(*corners: Any) -> Path:
    return Path([*corners, corners[0]], closed=True)


def _around(radii: list[float], first_angle: float = 0) -> Path:
    """A polygon whose corners are evenly spread around its centre."""
    angles = np.radians(first_angle) + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return _polygon(*(np.c_[np.cos(angles), np.sin(angles)] * np.c_[radii]))


def _strokes(*angles: float) -> Path:
    """Lines through the centre."""
    stroke = Path([(-0.5, 0), (0.5, 0)], [Path.MOVETO, Path.LINETO])
    return Path.make_compound_path(*(stroke.transformed(Affine2D().rotate_deg(angle)) for angle in angles))


_ARM = np.array([0.5 - 0.1875j, 0.5 + 0.1875j, 0.1875 + 0.1875j])
_SHAPES = {
    "circle": Path.circle(radius=0.5),
    "dot": Path.circle(radius=0.125),
    "square": _around([0.5**0.5] * 4, 45),
    "triangle": _around([3**-0.5] * 3, 90),
    "inverted_triangle": _around([3**-0.5] * 3, -90),
    "diamond": _around([1 / 3, 0.5] * 2),
    "hex": _around([0.5] * 6),
    "star": _around([0.5, 0.19] * 5, 90),
    "plus": _polygon(*((corner.real, corner.imag) for turn in range(4) for corner in _ARM * 1j**turn)),
    "x": _strokes(45, 135),
    "y": _strokes(90, 30, 150),
    "cross": _strokes(0, 90),
    "asterisk": _strokes(0, 45, 90, 135),
    "dash": _strokes(0),
}


def _shape(marker: str) -> Path:
    """A marker's outline. One such as "circle_dot" is drawn without its ornament."""
    shape = _SHAPES.get(marker, _SHAPES.get(marker.partition("_")[0]))
    if shape is None:
        raise UndrawableError(f"the marker {marker}")
    return shape


@dataclass
class Marks:
    """What one renderer draws. `points` has an entry for each mark, and ends in a dimension of x and y."""

    points: Any

    @property
    def extent(self) -> np.ndarray:
        """The points that an automatic range must take in."""
        points = self.points.reshape(-1, 2) if isinstance(self.points, np.ndarray) else np.vstack(self.points)
        return points[~np.isnan(points).any(axis=1)]

    def draw(self, sheet: Sheet, frame: Frame, name: str) -> None:
        raise NotImplementedError

    def draw_key(self, sheet: Sheet, box: Bbox, row: int) -> None:
        """Draw a sample of one row, for the legend."""


@dataclass
class Areas(Marks):
    paint: Paint

    def draw(self, sheet: Sheet, frame: Frame, name: str) -> None:
        if isinstance(self.points, list):
            sheet.polygons([frame.pixels(corners) for corners in self.points], self.paint, name)
            return
        corners = frame.pixels(self.points)
        seen = _in_sight(corners.min(1), corners.max(1), frame) & self.paint.shows
        sheet.polygons(corners[seen], self.paint[seen], name)

    def draw_key(self, sheet: Sheet, box: Bbox, row: int) -> None:
        sheet.rectangle(box.padded(-0.1 * box.width, -0.1 * box.height), self.paint[[row]])


@dataclass
class Lines(Marks):
    paint: Paint

    def draw(self, sheet: Sheet, frame: Frame, name: str) -> None:
        sheet.lines([frame.pixels(line) for line in self.points], self.paint, name)

    def draw_key(self, sheet: Sheet, box: Bbox, row: int) -> None:
        middle = box.y0 + box.height / 2
        sheet.lines([[(box.x0, middle), (box.x1, middle)]], self.paint[[row]])


@dataclass
class Dots(Marks):
    paint: Paint
    markers: np.ndarray
    sizes: np.ndarray

    def draw(self, sheet: Sheet, frame: Frame, name: str) -> None:
        centres = frame.pixels(self.points)
        reach = self.sizes[:, None] / 2
        seen = _in_sight(centres - reach, centres + reach, frame) & (self.sizes > 0)
        shapes = [_shape(marker) for marker in self.markers[seen]]
        sheet.markers(centres[seen], shapes, self.sizes[seen], self.paint[seen], name)

    def draw_key(self, sheet: Sheet, box: Bbox, row: int) -> None:
        centre = box.get_points().mean(0, keepdims=True)
        sheet.markers(centre, [_shape(self.markers[row])], np.array([0.6 * min(box.size)]), self.paint[[row]])


@dataclass
class Words(Marks):
    texts: list[str]
    fonts: list[Font]
    aligns: list[str]
    offsets: np.ndarray
    angles: np.ndarray
    backgrounds: np.ndarray

    def draw(self, sheet: Sheet, frame: Frame, name: str) -> None:
        anchors = frame.pixels(self.points)
        for k in np.flatnonzero(_in_sight(anchors - 1, anchors + 1, frame)):
            x, y = anchors[k] + self.offsets[k]
            sheet.write(self.texts[k], x, y, self.fonts[k], self.aligns[k], self.angles[k], self.backgrounds[k])


@dataclass
class Pictures(Marks):
    """Each lies between two points, with its first pixel at the first."""

    pixels: list[np.ndarray]

    def draw(self, sheet: Sheet, frame: Frame, name: str) -> None:
        for corners, pixels in zip(frame.pixels(self.points), self.pixels, strict=True):
            if pixels.size:
                sheet.image(Bbox(corners), pixels, name)


def _in_sight(least: np.ndarray, most: np.ndarray, frame: Frame) -> np.ndarray:
    """Which boxes reach into the frame. One with an unknown corner does not."""
    reaches_in = (most > 0) & (least < frame.box.size)
    return reaches_in[:, 0] & reaches_in[:, 1]
