"""A plot put together from its parts, and plots put together in rows, columns and grids."""

from typing import Any

import numpy as np
from bokeh import models
from matplotlib.transforms import Bbox

from covarlab.widgets.files import figure_guides as guides
from covarlab.widgets.files.figure_glyphs import marks_of
from covarlab.widgets.files.figure_marks import Marks
from covarlab.widgets.files.figure_rows import Font, Rows, UndrawableError
from covarlab.widgets.files.figure_scales import Frame, scale_of
from covarlab.widgets.files.figure_sheet import Sheet

_GAP = 14  # pixels between plots
_AXES_ROOM = 55  # about what Bokeh takes for them from a plot's width and height
_SMALL_PRINT = Font(10, (0.4, 0.4, 0.4, 1))

Cell = tuple[Any, int, int]  # a model, its row and its column


def has_plot(model: Any) -> bool:
    """Is this a plot, or a layout with one in sight?"""
    return isinstance(model, models.Plot) or any(has_plot(child) for child, _, _ in _cells(model) or ())


def redraw(model: models.LayoutDOM) -> Sheet:
    """A plot or a layout on a sheet, which says in small print what is missing from it."""
    sheet = Sheet()
    _draw(sheet, model)
    if sheet.left_out:
        note = f"Not in this picture: {', '.join(dict.fromkeys(sheet.left_out))}"
        sheet.write(note, sheet.box.x0, sheet.box.y1 + 6, _SMALL_PRINT, "left top")
    return sheet


def _draw(sheet: Sheet, model: Any) -> None:
    with sheet.trying(model):
        if isinstance(model, models.Plot):
            _draw_plot(sheet, model)
        elif (cells := _cells(model)) is not None:
            _draw_cells(sheet, cells)
        elif not isinstance(model, models.Spacer):
            raise UndrawableError(type(model).__name__)


def _cells(model: Any) -> list[Cell] | None:
    """What is in sight in a layout, or None for anything else."""
    match model:
        case models.GridPlot() | models.GridBox():
            cells = [child[:3] for child in model.children]
        case models.Row():
            cells = [(child, 0, k) for k, child in enumerate(model.children)]
        case models.Column():
            cells = [(child, k, 0) for k, child in enumerate(model.children)]
        case models.Tabs():
            cells = [(tab.child, 0, 0) for tab in model.tabs[model.active : model.active + 1]]
        case _:
            return None
    return [cell for cell in cells if cell[0].visible]


def _draw_cells(sheet: Sheet, cells: list[Cell]) -> None:
    """Each plot has its frame's corner at its origin, so the frames of a row or a column line up."""
    if not cells:
        return
    children, rows, columns = zip(*cells, strict=True)
    parts = [sheet.new() for _ in children]
    for part, child in zip(parts, children, strict=True):
        _draw(part, child)
    xs = _origins(np.array(columns), np.array([part.box.intervalx for part in parts]))
    ys = _origins(np.array(rows), np.array([part.box.intervaly for part in parts]))
    for part, x, y in zip(parts, xs, ys, strict=True):
        sheet.place(part, x, y)


def _origins(tracks: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Where each part goes, given its row or column and how far it reaches before and after its origin."""
    origins = np.zeros(len(tracks))
    edge = intervals[tracks == tracks.min(), 0].min()
    for track in np.unique(tracks):
        own = tracks == track
        origins[own] = origin = edge - intervals[own, 0].min()
        edge = origin + intervals[own, 1].max() + _GAP
    return origins


def _draw_plot(sheet: Sheet, plot: models.Plot) -> None:
    inside = [model for model in (*plot.renderers, *plot.center) if model.visible]
    drawn: dict[Any, Marks | None] = {}
    for model in inside:
        if not isinstance(model, models.Grid | models.Legend):
            with sheet.trying(model):
                drawn[model] = marks_of(model, plot)
    frame = _frame_of(plot, drawn)

    sheet.rectangle(frame.box, Rows(plot).paint("background_fill", "outline_line"), "frame")
    sheet.place(data := sheet.new(frame.box))
    for grid in (model for model in inside if isinstance(model, models.Grid)):
        with sheet.trying(grid):
            guides.draw_grid_lines(data, grid, frame)
    for model, marks in drawn.items():
        if marks:
            with sheet.trying(model):
                marks.draw(data, frame, _name_of(model))

    for side in ("left", "right", "below", "above"):
        _draw_side(sheet, plot, side, frame, drawn)
    for legend in (model for model in inside if isinstance(model, models.Legend)):
        with sheet.trying(legend):
            guides.draw_legend(part := sheet.new(), legend, drawn)
            sheet.place(part, *guides.legend_corner(legend, part.box, frame))


def _frame_of(plot: models.Plot, drawn: dict[Any, Marks | None]) -> Frame:
    width = plot.frame_width or max((plot.width or 600) - _AXES_ROOM, _AXES_ROOM)
    height = plot.frame_height or max((plot.height or 600) - _AXES_ROOM, _AXES_ROOM)
    extents = [marks.extent for model, marks in drawn.items() if marks and isinstance(model, models.GlyphRenderer)]
    x, y = np.vstack([np.empty((0, 2)), *extents]).T
    return Frame(
        scale_of(plot.x_range, x, (0, width), isinstance(plot.x_scale, models.LogScale)),
        scale_of(plot.y_range, y, (height, 0), isinstance(plot.y_scale, models.LogScale)),
    )


def _name_of(model: Any) -> str:
    if isinstance(model, models.GlyphRenderer):
        return model.data_source.name or model.name or type(model.glyph).__name__
    return model.name or type(model).__name__


def _draw_side(sheet: Sheet, plot: models.Plot, side: str, frame: Frame, drawn: dict[Any, Marks | None]) -> None:
    """Stack what stands on one side of the frame, from the inside out."""
    title = [plot.title] if plot.title and plot.title_location == side else []
    scale = frame.y if side in guides.UPRIGHT else frame.x
    taken = frame.box
    for model in (own for own in (*getattr(plot, side), *title) if own.visible):
        part = sheet.new()
        along = np.zeros(2)
        with sheet.trying(model):
            match model:
                case models.Axis():
                    guides.draw_axis(part, model, scale, side)
                case models.Title():
                    guides.draw_title(part, model, scale, side)
                case models.ColorBar():
                    guides.draw_colour_bar(part, model, plot, scale, side)
                case models.Legend():
                    guides.draw_legend(part, model, drawn)
                    along = guides.legend_corner(model, part.box, frame)
                    part.cover(part.box.padded(model.margin + 2))
                case _:
                    raise UndrawableError(type(model).__name__)
            x, y = _next_to(taken, part.box, side, *along)
            sheet.place(part, x, y)
            taken = Bbox.union([taken, part.box.translated(x, y)])


def _next_to(taken: Bbox, box: Bbox, side: str, x: float, y: float) -> tuple[float, float]:
    """Move a box from x and y, straight out to one side, until it just clears the room that is taken."""
    return {
        "left": (taken.x0 - box.x1, y),
        "right": (taken.x1 - box.x0, y),
        "above": (x, taken.y0 - box.y1),
        "below": (x, taken.y1 - box.y0),
    }[side]
