"""What a glyph's properties come to for each row of its data."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.core.property.vectorization import Expr, Field, Unspecified, Value

from covarlab.widgets.files.figures.colours import as_rgba, mapped_colours
from covarlab.widgets.files.figures.refusals import UndrawableError
from covarlab.widgets.files.figures.size import POINTS, Scale


class Rows:
    """The properties of a renderer's glyph, as arrays. An annotation has one row."""

    def __init__(self, model: Any, plot: models.Plot, scale: Scale) -> None:
        self.plot, self.glyph, self.data = plot, model, {}
        self.scale = scale
        self.name = model.name
        if isinstance(model, models.GlyphRenderer):
            if not isinstance(model.view.filter, models.AllIndices):
                raise UndrawableError(type(model.view.filter).__name__)
            self.glyph, self.data = model.glyph, model.data_source.data
            self.name = model.data_source.name or model.name
        self.kind = type(self.glyph).__name__
        units = {getattr(self.glyph, f"{name}_units", "data") for name in ("x", "y", "width", "height", "location")}
        if units != {"data"}:
            raise UndrawableError(f"{self.kind} in screen units")
        if not model.x_range_name == model.y_range_name == "default":
            raise UndrawableError(f"{self.kind} on a second axis")
        names_columns = any(isinstance(self._spec(name), Field) for name in self.glyph.dataspecs())
        self.size = max(map(len, self.data.values()), default=0 if names_columns else 1)

    def __getitem__(self, name: str) -> np.ndarray:
        spec = self._spec(name)
        if isinstance(spec, Expr):
            raise UndrawableError(type(spec.expr).__name__)
        if isinstance(spec, Field):
            values = np.fromiter(self.data[spec.field], object)
        else:
            values = np.fromiter([spec.value], object).repeat(self.size)
        if isinstance(spec.transform, models.ColorMapper):
            return mapped_colours(spec.transform, values, self.plot)
        if spec.transform is not Unspecified:
            raise UndrawableError(type(spec.transform).__name__)
        return values

    def numbers(self, name: str) -> np.ndarray:
        return self[name].astype(float)

    def marker_sizes(self) -> np.ndarray:
        """In points."""
        is_data = isinstance(self._spec("size"), Field)
        return POINTS * (self.scale.of_marks if is_data else self.scale.of_strokes) * self.numbers("size")

    def places(self, name: str) -> np.ndarray:
        """Coordinates as numbers. A category lies in the middle of its step."""
        span = self.plot.x_range if name.startswith(("x", "left", "right")) else self.plot.y_range
        if not isinstance(span, models.FactorRange):
            return self.numbers(name)
        middles = {factor: k + 0.5 for k, factor in enumerate(span.factors)}
        return np.array([middles.get(own, np.nan) if isinstance(own, str) else own for own in self[name]], float)

    def points(self, x: str = "x", y: str = "y") -> np.ndarray:
        return np.c_[self.places(x), self.places(y)]

    def colours(self, part: str) -> np.ndarray:
        """Red, green, blue and alpha, from a pair of properties such as `fill_color` and `fill_alpha`."""
        if not hasattr(self.glyph, f"{part}_color"):
            return np.zeros((self.size, 4))
        colours = self[f"{part}_color"]
        if colours.ndim == 1:
            colours = np.array([as_rgba(colour) for colour in colours])
        colours[:, 3] *= np.nan_to_num(self.numbers(f"{part}_alpha")).clip(0, 1)
        return colours

    def paint(self, chosen: Any) -> dict[str, Any]:
        """How a row, or several, are filled and outlined. Dashes and hatching are the first row's."""
        edges = self.colours("line")
        look = {"facecolor": self.colours("fill")[chosen], "edgecolor": edges[chosen], "linewidth": 0, "linestyle": "-"}
        if edges[:, 3].any():
            look["linewidth"] = POINTS * self.scale.of_strokes * self.numbers("line_width")[chosen]
            if (dash := self["line_dash"][0]) and dash != "solid":
                look["linestyle"] = ":" if dash in ("dotted", [2, 4]) else "--"
        if hasattr(self.glyph, "hatch_pattern") and (hatch := self["hatch_pattern"][0]) not in (None, " ", "blank"):
            look |= {"hatch": 4 * (hatch if hatch in "/\\-|+." else "x"), "edgecolor": self.colours("hatch")[chosen]}
        return look

    def _spec(self, name: str) -> Any:
        spec = self.glyph.lookup(name).get_value(self.glyph)
        return spec if isinstance(spec, Value | Field | Expr) else Value(spec)
