"""Each of Bokeh's glyphs as marks. To redraw another kind, add a function to the table at the end."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import models
from bokeh.core.property.vectorization import Field

from covarlab.widgets.files.figure_marks import Areas, Dots, Lines, Marks, Pictures, Words
from covarlab.widgets.files.figure_rows import Rows, UndrawableError, as_numbers, mapped_colours

_BASELINES = {"top": "top", "hanging": "top", "middle": "center", "alphabetic": "baseline"}


def marks_of(model: Any, plot: models.Plot) -> Marks | None:
    """What a renderer or an annotation draws, or None if it has no data."""
    if not isinstance(model, models.GlyphRenderer):
        rows = Rows(model, plot=plot)
    else:
        rows = Rows(_present_glyph(model), shown_data(model), plot)
        if not rows.size or _awaits_data(model):
            return None
    kind = type(rows.model)
    if kind not in _MARKS:
        raise UndrawableError(kind.__name__)
    if not model.x_range_name == model.y_range_name == "default":
        raise UndrawableError(f"{kind.__name__} on a second axis")
    return _MARKS[kind](rows)


def _awaits_data(renderer: models.GlyphRenderer) -> bool:
    """Does the glyph name columns of a source that has none yet? If it names none, it is drawn once."""
    glyph = renderer.glyph
    specs = (glyph.lookup(name).get_value(glyph) for name in glyph.dataspecs())
    return not renderer.data_source.data and any(isinstance(spec, Field) for spec in specs)


def _present_glyph(renderer: models.GlyphRenderer) -> models.Glyph:
    is_muted = renderer.muted and isinstance(renderer.muted_glyph, models.Glyph)
    return renderer.muted_glyph if is_muted else renderer.glyph


def shown_data(renderer: models.GlyphRenderer) -> dict[str, Any]:
    """The rows that pass the renderer's filter."""
    data = dict(renderer.data_source.data)
    match rule := renderer.view.filter:
        case models.AllIndices():
            return data
        case models.IndexFilter():
            rows = sorted(rule.indices)
        case models.BooleanFilter():
            rows = np.flatnonzero(rule.booleans).tolist()
        case models.GroupFilter():
            rows = [row for row, group in enumerate(data[rule.column_name]) if group == rule.group]
        case _:
            raise UndrawableError(type(rule).__name__)
    return {name: np.fromiter(column, object)[rows] for name, column in data.items()}


def _points(rows: Rows, x: str = "x", y: str = "y") -> np.ndarray:
    return np.c_[rows.places(x), rows.places(y)]


def _boxes(rows: Rows, left: Any, right: Any, top: Any, bottom: Any) -> Areas:
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    return Areas(corners.transpose(2, 0, 1), rows.paint())


def _edges(rows: Rows, middle: str, length: str) -> tuple[np.ndarray, np.ndarray]:
    centres = rows.places(middle)
    half = rows.lengths(length) / 2
    return centres - half, centres + half


def _outlines(rows: Rows) -> list[np.ndarray]:
    """The points of each row, where a row holds lists of them."""
    pairs = zip(rows["xs"], rows["ys"], strict=True)
    return [np.c_[as_numbers(xs, rows.range_of("x")), as_numbers(ys, rows.range_of("y"))] for xs, ys in pairs]


def _band(rows: Rows, one_side: np.ndarray, other_side: np.ndarray) -> Areas:
    known = np.isfinite(one_side + other_side).all(axis=1)
    return Areas([np.vstack([one_side[known], other_side[known][::-1]])], rows.paint()[:1])


def _rules(rows: Rows, places: np.ndarray, is_upright: bool) -> Lines:
    """Lines from one edge of the frame to the other."""
    points = np.stack(np.broadcast_arrays(places[:, None], [-np.inf, np.inf]), axis=-1)
    return Lines(points if is_upright else points[..., ::-1], rows.paint())


def _require_data_units(rows: Rows, *names: str) -> None:
    if any(getattr(rows.model, f"{name}_units") != "data" for name in names):
        raise UndrawableError(f"{type(rows.model).__name__} in screen units")


def _scatter(rows: Rows) -> Marks:
    return Dots(_points(rows), rows.paint(), rows["marker"], as_numbers(rows["size"]))


def _line(rows: Rows) -> Marks:
    return Lines([_points(rows)], rows.paint()[:1])


def _step(rows: Rows) -> Marks:
    x, y = _points(rows).T
    risers = {"before": x[:-1], "after": x[1:], "center": (x[:-1] + x[1:]) / 2}[rows.model.mode]
    return Lines([np.c_[np.r_[x[0], risers.repeat(2), x[-1]], y.repeat(2)]], rows.paint()[:1])


def _multi_line(rows: Rows) -> Marks:
    return Lines(_outlines(rows), rows.paint())


def _segment(rows: Rows) -> Marks:
    return Lines(np.stack([_points(rows, "x0", "y0"), _points(rows, "x1", "y1")], axis=1), rows.paint())


def _hspan(rows: Rows) -> Marks:
    return _rules(rows, rows.places("y"), is_upright=False)


def _vspan(rows: Rows) -> Marks:
    return _rules(rows, rows.places("x"), is_upright=True)


def _quad(rows: Rows) -> Marks:
    return _boxes(rows, *map(rows.places, ("left", "right", "top", "bottom")))


def _rect(rows: Rows) -> Marks:
    if rows.angles().any():
        raise UndrawableError("Rect at an angle")
    return _boxes(rows, *_edges(rows, "x", "width"), *_edges(rows, "y", "height"))


def _vbar(rows: Rows) -> Marks:
    return _boxes(rows, *_edges(rows, "x", "width"), rows.places("top"), rows.places("bottom"))


def _hbar(rows: Rows) -> Marks:
    return _boxes(rows, rows.places("left"), rows.places("right"), *_edges(rows, "y", "height"))


def _varea(rows: Rows) -> Marks:
    return _band(rows, _points(rows, "x", "y1"), _points(rows, "x", "y2"))


def _harea(rows: Rows) -> Marks:
    return _band(rows, _points(rows, "x1", "y"), _points(rows, "x2", "y"))


def _patch(rows: Rows) -> Marks:
    return Areas([_points(rows)], rows.paint()[:1])


def _patches(rows: Rows) -> Marks:
    return Areas(_outlines(rows), rows.paint())


def _text(rows: Rows) -> Words:
    aligns = zip(rows["text_align"], rows["text_baseline"], strict=True)
    return Words(
        _points(rows),
        ["" if text is None else str(getattr(text, "text", text)) for text in rows["text"]],
        rows.fonts(),
        [f"{across} {_BASELINES.get(down, 'bottom')}" for across, down in aligns],
        np.c_[rows["x_offset"], rows["y_offset"]].astype(float),
        rows.angles(),
        rows.colours("background_fill"),
    )


def _image(rows: Rows) -> Marks:
    if not rows.model.anchor == rows.model.origin == "bottom_left":
        raise UndrawableError("Image from another corner")
    first = _points(rows)
    last = first + np.c_[rows.lengths("dw"), rows.lengths("dh")]
    pixels = [
        mapped_colours(rows.model.color_mapper, np.asarray(image)) * (1, 1, 1, alpha)
        for image, alpha in zip(rows["image"], rows["global_alpha"], strict=True)
    ]
    return Pictures(np.stack([first, last], axis=1), pixels)


def _span(rows: Rows) -> Marks:
    _require_data_units(rows, "location")
    return _rules(rows, as_numbers(rows["location"]), is_upright=rows.model.dimension == "height")


def _box_annotation(rows: Rows) -> Marks:
    open_ends = {"left": -np.inf, "right": np.inf, "top": np.inf, "bottom": -np.inf}
    _require_data_units(rows, *open_ends)
    edges = [[end] if isinstance(rows[side][0], models.Node) else rows.places(side) for side, end in open_ends.items()]
    return _boxes(rows, *edges)


def _label(rows: Rows) -> Marks:
    _require_data_units(rows, "x", "y")
    words = _text(rows)
    words.offsets *= (1, -1)  # a glyph's offset runs down, but an annotation's up
    return words


_MARKS: dict[type, Callable[[Rows], Marks]] = {
    models.Scatter: _scatter,
    models.Line: _line,
    models.Step: _step,
    models.MultiLine: _multi_line,
    models.Segment: _segment,
    models.HSpan: _hspan,
    models.VSpan: _vspan,
    models.Quad: _quad,
    models.Rect: _rect,
    models.VBar: _vbar,
    models.HBar: _hbar,
    models.VArea: _varea,
    models.HArea: _harea,
    models.Patch: _patch,
    models.Patches: _patches,
    models.Text: _text,
    models.Image: _image,
    models.Span: _span,
    models.BoxAnnotation: _box_annotation,
    models.Label: _label,
}
