"""What a Bokeh model's properties come to for each row of its data: places, colours, lines and fonts."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from bokeh import models
from bokeh.core.property.vectorization import Expr, Field, Unspecified, Value
from bokeh.util.serialization import convert_datetime_type, is_datetime_type, is_timedelta_type
from matplotlib.colors import to_rgba

CLEAR = (0.0, 0.0, 0.0, 0.0)
_DASHES = {"solid": (), "dashed": (6,), "dotted": (2, 4), "dotdash": (2, 4, 6, 4), "dashdot": (6, 4, 2, 4)}
_PIXELS_IN = {"px": 1, "pt": 4 / 3, "em": 13, "rem": 16, "%": 0.13}


class UndrawableError(Exception):
    """A part of a figure has no counterpart here. The message names it."""


@dataclass(frozen=True)
class Paint:
    """How shapes are filled and outlined. Each array has a row for each shape."""

    fill: np.ndarray
    line: np.ndarray
    width: np.ndarray
    dash: tuple[float, ...] = ()
    hatch: str | None = None
    hatch_colour: tuple[float, ...] = CLEAR

    def __getitem__(self, rows: Any) -> "Paint":
        return Paint(self.fill[rows], self.line[rows], self.width[rows], self.dash, self.hatch, self.hatch_colour)

    @property
    def shows(self) -> np.ndarray:
        """Which shapes leave any ink."""
        return (self.fill[:, 3] > 0) | (self.line[:, 3] > 0) | bool(self.hatch)


@dataclass(frozen=True)
class Font:
    """How text is set. Its size is in pixels."""

    size: float
    colour: tuple[float, ...]
    style: str = "normal"


class Rows:
    """A model's properties, row by row. A model without columns, such as an axis, has one row."""

    def __init__(self, model: Any, data: dict[str, Any] | None = None, plot: models.Plot | None = None) -> None:
        self.model = model
        self._data = data or {}
        self._plot = plot
        self.size = max(map(len, self._data.values()), default=1)

    def __getitem__(self, name: str) -> np.ndarray:
        spec = self._spec(name)
        values = self._untransformed(spec)
        if spec.transform is Unspecified:
            return values
        if isinstance(spec.transform, models.ColorMapper):
            return mapped_colours(spec.transform, values)
        raise UndrawableError(type(spec.transform).__name__)

    def places(self, name: str) -> np.ndarray:
        """Coordinates as numbers."""
        spec = self._spec(name)
        places = as_numbers(self._untransformed(spec), self.range_of(name))
        if isinstance(spec.transform, models.Dodge):
            return places + spec.transform.value
        if spec.transform is not Unspecified:
            raise UndrawableError(type(spec.transform).__name__)
        return places

    def lengths(self, name: str) -> np.ndarray:
        """Widths or heights in the data's units."""
        if getattr(self.model, f"{name}_units", "data") != "data":
            raise UndrawableError(f"{type(self.model).__name__} in screen units")
        return as_numbers(self[name])

    def angles(self) -> np.ndarray:
        """In degrees, anticlockwise."""
        degrees = {"rad": 180 / np.pi, "deg": 1, "grad": 0.9, "turn": 360}[self.model.angle_units]
        return degrees * as_numbers(self["angle"])

    def range_of(self, name: str) -> models.Range | None:
        """The plot's range along which a coordinate runs."""
        is_x = name.startswith("x") or name in ("left", "right")
        return getattr(self._plot, "x_range" if is_x else "y_range", None)

    def colours(self, prefix: str) -> np.ndarray:
        """Red, green, blue and alpha, from a pair of properties such as `fill_color` and `fill_alpha`."""
        if not hasattr(type(self.model), f"{prefix}_color"):
            return np.zeros((self.size, 4))
        spec = self._spec(f"{prefix}_color")
        if isinstance(spec, Value) and spec.transform is Unspecified:
            colours = np.tile(as_rgba(spec.value), (self.size, 1))
        else:
            colours = np.array([as_rgba(colour) for colour in self[f"{prefix}_color"].tolist()]).reshape(-1, 4)
        colours[:, 3] *= np.nan_to_num(as_numbers(self[f"{prefix}_alpha"])).clip(0, 1)
        return colours

    def paint(self, fill: str = "fill", line: str = "line") -> Paint:
        """The paint that the properties with these prefixes describe. Dashes and hatching are the first row's."""
        has_line = hasattr(type(self.model), f"{line}_width")
        width = as_numbers(self[f"{line}_width"]) if has_line else np.zeros(self.size)
        dash = self._first(f"{line}_dash", ())
        hatch = self._first("hatch_pattern", None)
        return Paint(
            self.colours(fill),
            self.colours(line),
            np.nan_to_num(width),
            _DASHES[dash] if isinstance(dash, str) else tuple(dash),
            None if hatch in (" ", "blank") else hatch,
            tuple(self.colours("hatch")[0]) if hatch else CLEAR,
        )

    def fonts(self, prefix: str = "text") -> list[Font]:
        looks = zip(self[f"{prefix}_font_size"], self.colours(prefix), self[f"{prefix}_font_style"], strict=True)
        return [Font(_in_pixels(size), tuple(colour), style) for size, colour, style in looks]

    def _first(self, name: str, default: Any) -> Any:
        return self[name][0] if self.size and hasattr(type(self.model), name) else default

    def _spec(self, name: str) -> Value | Field | Expr:
        spec = self.model.lookup(name).get_value(self.model)
        return spec if isinstance(spec, Value | Field | Expr) else Value(spec)

    def _untransformed(self, spec: Value | Field | Expr) -> np.ndarray:
        if isinstance(spec, Value):
            return _as_column([spec.value]).repeat(self.size)
        if isinstance(spec, Field):
            return _as_column(self._data[spec.field])
        if isinstance(spec.expr, models.Stack):
            return sum((as_numbers(_as_column(self._data[field])) for field in spec.expr.fields), np.zeros(self.size))
        raise UndrawableError(type(spec.expr).__name__)


def font_of(model: Any, prefix: str = "text") -> Font:
    """The font of a model that has no data."""
    return Rows(model).fonts(prefix)[0]


def as_numbers(values: Any, span: models.Range | None = None) -> np.ndarray:
    """Values as Bokeh places them: a factor in the middle of its step, and a date in milliseconds."""
    values = _as_column(values)
    if values.dtype.kind in "biuf":
        return values.astype(float)
    factors = span.factors if isinstance(span, models.FactorRange) else ()
    middles = {factor: k + 0.5 for k, factor in enumerate(factors)}
    return np.array([_as_number(value, middles) for value in values], float)


def _as_number(value: Any, middles: dict[Any, float]) -> float:
    if isinstance(value, tuple | list):
        if isinstance(value[-1], str):
            return middles.get(tuple(value), np.nan)
        *factor, offset = value
        return _as_number(factor if len(factor) > 1 else factor[0], middles) + offset
    if isinstance(value, str):
        return middles.get(value, np.nan)
    if pd.isna(value):
        return np.nan
    return convert_datetime_type(value) if is_datetime_type(value) or is_timedelta_type(value) else value


def _as_column(values: Any) -> np.ndarray:
    """One item to a row, even where the items are themselves lists or images."""
    if isinstance(values, np.ndarray | pd.Series | pd.Index):
        return np.asarray(values)
    are_numbers = all(isinstance(value, int | float) for value in values)
    return np.array(values) if are_numbers else np.fromiter(values, object)


def as_rgba(colour: Any) -> tuple[float, ...]:
    """Any of Bokeh's ways to give a colour, with each channel from 0 to 1."""
    if isinstance(colour, str):
        return _from_css(colour)
    if isinstance(colour, int):
        return tuple(channel / 255 for channel in colour.to_bytes(4))
    if isinstance(colour, tuple | list):
        red, green, blue, *alpha = colour
        return red / 255, green / 255, blue / 255, *(alpha or [1.0])
    return _from_css(colour.to_css()) if hasattr(colour, "to_css") else CLEAR


@lru_cache(4096)
def _from_css(colour: str) -> tuple[float, ...]:
    if colour.startswith("rgb"):
        return as_rgba([float(number) for number in re.findall(r"[\d.]+", colour)])
    return CLEAR if colour in ("", "transparent") else to_rgba(colour)


def _in_pixels(size: str) -> float:
    found = re.fullmatch(r"([\d.]+)(px|pt|r?em|%)", size)
    return float(found[1]) * _PIXELS_IN[found[2]] if found else 13


def mapped_colours(mapper: models.ColorMapper, values: np.ndarray) -> np.ndarray:
    """A colour for each value: red, green and blue up to 255, and alpha up to 1."""
    if isinstance(mapper, models.CategoricalColorMapper):
        colours = dict(zip(mapper.factors, mapper.palette, strict=False))
        return _channels([colours.get(value, mapper.nan_color) for value in values])
    if not isinstance(mapper, models.LinearColorMapper | models.LogColorMapper):
        raise UndrawableError(type(mapper).__name__)
    values = values.astype(float)
    low, high = limits_of(mapper, values)
    if isinstance(mapper, models.LogColorMapper):
        values = np.log(values.clip(1e-300))
        low, high = np.log(np.clip([low, high], 1e-300, None))
    palette = list(mapper.palette)
    shares = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1)
    steps = np.minimum(shares * len(palette), len(palette) - 1).astype(int)
    beyond = [mapper.low_color or palette[0], mapper.high_color or palette[-1], mapper.nan_color]
    steps = np.select([values < low, values > high, np.isnan(values)], [-3, -2, -1], steps)
    return _channels(palette + beyond)[steps]


def limits_of(mapper: models.ContinuousColorMapper, values: np.ndarray) -> tuple[float, float]:
    """The values at a palette's two ends, which are the data's own unless the mapper names them."""
    finite = values[np.isfinite(values)]
    least, most = (finite.min(), finite.max()) if finite.size else (0, 1)
    return least if mapper.low is None else mapper.low, most if mapper.high is None else mapper.high


def _channels(colours: list[Any]) -> np.ndarray:
    return np.array([as_rgba(colour) for colour in colours]).reshape(-1, 4) * (255, 255, 255, 1)
