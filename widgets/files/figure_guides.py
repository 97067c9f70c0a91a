"""What stands around a plot's data: axes, grid lines, titles, colour bars and legends."""

import math
from typing import Any

import numpy as np
from bokeh import models
from matplotlib.transforms import Bbox

from covarlab.widgets.files.figure_glyphs import shown_data
from covarlab.widgets.files.figure_marks import Marks
from covarlab.widgets.files.figure_rows import Rows, UndrawableError, as_numbers, font_of, limits_of, mapped_colours
from covarlab.widgets.files.figure_scales import Frame, Scale, labels_of, ticks_of, words_of
from covarlab.widgets.files.figure_sheet import Sheet

UPRIGHT = ("left", "right")
_OUTWARD = {"above": -1, "below": 1, "left": -1, "right": 1}
_FACING_THE_FRAME = {"above": "center bottom", "below": "center top", "left": "right center", "right": "left center"}
_SHARES = {"left": 0, "top": 0, "center": 0.5, "right": 1, "bottom": 1}

Key = list[tuple[Marks, int]]  # the marks behind an entry of a legend, each with the row to show


def draw_axis(sheet: Sheet, axis: models.Axis, scale: Scale, side: str) -> None:
    """An axis that runs through the sheet's origin."""
    if not axis.x_range_name == axis.y_range_name == "default":
        raise UndrawableError("a second axis")
    sheet.lines([[_point(side, end, 0) for end in scale.ends]], Rows(axis).paint(line="axis_line"))
    with sheet.trying(axis):
        _draw_ticks(sheet, axis, axis.ticker, axis.formatter, scale, side)
    depth = sheet.box.width if side in UPRIGHT else sheet.box.height
    x, y = _point(side, sum(scale.ends) / 2, depth + axis.axis_label_standoff + 2)
    font = font_of(axis, "axis_label_text")
    sheet.write(words_of(axis.axis_label), x, y, font, _FACING_THE_FRAME[side], 90 * (side in UPRIGHT))


def _draw_ticks(sheet: Sheet, guide: Any, ticker: Any, formatter: Any, scale: Scale, side: str) -> None:
    """The ticks of an axis or a colour bar, with their labels."""
    ticks = ticks_of(ticker, scale)
    places = scale.pixels(ticks)
    strokes = [[_point(side, at, -guide.major_tick_in), _point(side, at, guide.major_tick_out)] for at in places]
    sheet.lines(strokes, Rows(guide).paint(line="major_tick_line"), f"ticks {side}")

    angle = _label_angle(guide, side)
    align = _FACING_THE_FRAME[side]
    if side == "below" and 0 < abs(angle) < 80:  # a slanted label ends at its tick
        align = "right top" if angle > 0 else "left top"
    font = font_of(guide, "major_label_text")
    for at, label in zip(places, labels_of(formatter, guide.major_label_overrides, ticks, scale), strict=True):
        sheet.write(label, *_point(side, at, guide.major_tick_out + 4), font, align, angle)


def _label_angle(guide: Any, side: str) -> float:
    orientation = getattr(guide, "major_label_orientation", "horizontal")
    if not isinstance(orientation, str):
        return math.degrees(orientation)
    return 90 * (orientation in ("vertical", "parallel" if side in UPRIGHT else "normal"))


def _point(side: str, along: float, outward: float) -> tuple[float, float]:
    across = _OUTWARD[side] * outward
    return (across, along) if side in UPRIGHT else (along, across)


def draw_grid_lines(sheet: Sheet, grid: models.Grid, frame: Frame) -> None:
    ticker = grid.ticker or getattr(grid.axis, "ticker", None)
    if ticker is None:
        return
    width, height = frame.box.size
    if grid.dimension == 0:
        lines = [[(x, 0), (x, height)] for x in frame.x.pixels(ticks_of(ticker, frame.x))]
    else:
        lines = [[(0, y), (width, y)] for y in frame.y.pixels(ticks_of(ticker, frame.y))]
    sheet.lines(lines, Rows(grid).paint(line="grid_line"), "grid")


def draw_title(sheet: Sheet, title: models.Title, scale: Scale, side: str) -> None:
    first, last = scale.ends
    x, y = _point(side, first + _SHARES[title.align] * (last - first), title.standoff - 2)
    across, down = _FACING_THE_FRAME[side].split()
    if side in UPRIGHT:
        down = {"left": "bottom", "center": "center", "right": "top"}[title.align]
    else:
        across = title.align
    sheet.write(words_of(title.text), x, y, font_of(title), f"{across} {down}", 90 * (side in UPRIGHT))


def draw_colour_bar(sheet: Sheet, bar: models.ColorBar, plot: models.Plot, beside: Scale, side: str) -> None:
    """A bar as long as the frame, with its title before it and its labels after."""
    mapper = bar.color_mapper
    is_log = isinstance(mapper, models.LogColorMapper)
    scale = Scale(*limits_of(mapper, _values_coloured_by(mapper, plot)), beside.ends, is_log)
    side = "right" if side in UPRIGHT else "below"
    thickness = bar.width if side == "right" else bar.height
    thickness = 25 if thickness == "auto" else thickness

    spread = np.geomspace if is_log else np.linspace
    middles = spread(scale.start, scale.end, 2 * len(mapper.palette) + 1)[1::2]
    colours = mapped_colours(mapper, middles[:, None] if side == "right" else middles[None])
    box = Bbox([_point(side, scale.ends[0], -thickness), _point(side, scale.ends[1], 0)])
    sheet.image(box, colours, "colour bar")
    sheet.cover(box)

    usual_ticker = models.LogTicker() if is_log else models.BasicTicker()
    ticker = usual_ticker if bar.ticker == "auto" else bar.ticker
    formatter = models.LogTickFormatter() if is_log and bar.formatter == "auto" else bar.formatter
    _draw_ticks(sheet, bar, ticker, formatter, scale, side)
    x, y = _point(side, scale.ends[0], -thickness - bar.title_standoff)
    align, angle = ("right bottom", 90) if side == "right" else ("left bottom", 0)
    sheet.write(words_of(bar.title), x, y, font_of(bar, "title_text"), align, angle)
    sheet.cover(sheet.box.padded(*np.abs(_point(side, 0, bar.padding + 2))))


def _values_coloured_by(mapper: models.ColorMapper, plot: models.Plot) -> np.ndarray:
    """The data from which a mapper takes any limit that it was not given."""
    columns = [np.empty(0)]
    for renderer in (own for own in plot.renderers if isinstance(own, models.GlyphRenderer)):
        glyph = renderer.glyph
        data = renderer.data_source.data
        if getattr(glyph, "color_mapper", None) is mapper:
            columns += map(np.ravel, Rows(glyph, data)["image"])
        specs: list[Any] = [getattr(glyph, name, None) for name in ("fill_color", "line_color")]
        for spec in specs:
            if getattr(spec, "transform", None) is mapper:
                columns.append(as_numbers(data[spec.field]))
    return np.concatenate(columns)


def draw_legend(sheet: Sheet, legend: models.Legend, drawn: dict[Any, Marks | None]) -> None:
    """A legend of what is drawn, with its top left corner at the sheet's origin."""
    entries = _entries(legend, drawn)
    if not entries:
        return
    contents = sheet.new()
    title = contents.write(words_of(legend.title), 0, 0, font_of(legend, "title_text"), "left top")
    top = title.height + legend.title_standoff * bool(legend.title)
    font = font_of(legend, "label_text")
    height = max(legend.glyph_height, font.size + 2)

    left = 0.0
    for column in _in_columns(entries, legend):
        for k, (label, key) in enumerate(column):
            box = Bbox.from_bounds(left, top + k * (height + legend.spacing), legend.glyph_width, height)
            for marks, row in key:
                marks.draw_key(contents, box, row)
            contents.cover(box)
            contents.write(label, box.x1 + legend.label_standoff, box.y0 + height / 2, font)
        left = contents.box.x1 + legend.spacing + 6

    padding = legend.padding if isinstance(legend.padding, int) else 10
    whole = Bbox.from_bounds(0, 0, contents.box.width + 2 * padding, contents.box.height + 2 * padding)
    sheet.rectangle(whole, Rows(legend).paint("background_fill", "border_line"))
    sheet.place(contents, padding, padding)
    sheet.cover(whole)


def _entries(legend: models.Legend, drawn: dict[Any, Marks | None]) -> list[tuple[str, Key]]:
    """Each label with its key. What a click has hidden, or what was left out, has no entry."""
    entries: list[tuple[str, Key]] = []
    for item in legend.items:
        renderers = [renderer for renderer in item.renderers if renderer in drawn]
        if not item.visible or item.label is None or (item.renderers and not renderers):
            continue
        marks = [own for renderer in renderers if (own := drawn[renderer])]
        entries += [(label, [(own, row) for own in marks]) for label, row in _labels(item).items()]
    return entries


def _labels(item: models.LegendItem) -> dict[str, int]:
    """An item's label, or each label in its column, with the row that serves as its sample."""
    if not hasattr(item.label, "field"):
        return {str(Rows(item)["label"][0]): item.index or 0}
    first_rows: dict[str, int] = {}
    for row, label in enumerate(shown_data(item.renderers[0]).get(item.label.field, ())):
        first_rows.setdefault(str(label), row)
    return first_rows


def _in_columns(entries: list[tuple[str, Key]], legend: models.Legend) -> list[list[tuple[str, Key]]]:
    is_horizontal = legend.orientation == "horizontal"
    if legend.ncols != "auto":
        count = legend.ncols
    elif legend.nrows != "auto":
        count = math.ceil(len(entries) / legend.nrows)
    else:
        count = len(entries) if is_horizontal else 1
    if is_horizontal:
        return [entries[first::count] for first in range(count)]
    length = math.ceil(len(entries) / count)
    return [entries[first : first + length] for first in range(0, len(entries), length)]


def legend_corner(legend: models.Legend, box: Bbox, frame: Frame) -> np.ndarray:
    """Where in the frame a legend that fills this box has its top left corner."""
    if not isinstance(legend.location, str):
        left, bottom = legend.location
        return np.array([left, frame.box.height - bottom - box.height])
    words = legend.location.split("_")
    across = next((word for word in words if word in ("left", "right")), "center")
    down = next((word for word in words if word in ("top", "bottom")), "center")
    room = np.maximum(np.subtract(frame.box.size, box.size) - 2 * legend.margin, 0)
    return legend.margin + room * (_SHARES[across], _SHARES[down])
