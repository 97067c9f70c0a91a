"""One plot, put together from its glyphs, axes and keys."""

from typing import Any

from bokeh import models
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covarlab.widgets.files.figures.axes import draw_axis, set_ranges, words_of
from covarlab.widgets.files.figures.colours import as_rgba
from covarlab.widgets.files.figures.crowding import OVERHANG, wrap
from covarlab.widgets.files.figures.glyphs import draw_glyph
from covarlab.widgets.files.figures.keys import draw_colour_bar, draw_legend, taken
from covarlab.widgets.files.figures.refusals import LeftOut, UndrawableError
from covarlab.widgets.files.figures.rows import Rows
from covarlab.widgets.files.figures.size import Scale

_AXES_ROOM = 55  # pixels: about what Bokeh takes for them from a plot's width and height
_SIDES = ("center", "left", "right", "below", "above")


def frame_of(plot: models.Plot) -> tuple[float, float]:
    """The width and the height of a plot's frame on screen, in pixels."""
    width = plot.frame_width or max((plot.width or 600) - _AXES_ROOM, _AXES_ROOM)
    height = plot.frame_height or max((plot.height or 600) - _AXES_ROOM, _AXES_ROOM)
    return width, height


def draw_plot(figure: Figure, plot: models.Plot, scale: Scale, left_out: LeftOut) -> Axes:
    """The plot, with its frame at the figure's bottom left corner."""
    width, height = scale.frame(*frame_of(plot))
    ax = figure.add_axes((0, 0, width / figure.bbox.width, height / figure.bbox.height))
    ax.set_facecolor(as_rgba(plot.background_fill_color))
    ax.xaxis.set_visible(False)
    ax.yaxis.set_visible(False)
    ax.patch.set_label("frame")

    drawn = _draw_data(ax, plot, scale, left_out)
    set_ranges(ax, plot)
    guides = [(model, side) for side in _SIDES for model in getattr(plot, side) if model.visible]
    for model, side in sorted(guides, key=lambda guide: not isinstance(guide[0], models.Axis)):
        with left_out.trying(model):
            if isinstance(model, models.Axis):
                draw_axis(ax, model, plot, side)
            elif isinstance(model, models.Legend):
                draw_legend(ax, model, drawn, side)
            elif isinstance(model, models.ColorBar):
                draw_colour_bar(ax, model, plot, side)
            elif side != "center":
                raise UndrawableError(type(model).__name__)
    if plot.title and plot.title.visible:
        has_room = not any(isinstance(model, models.Axis) for model in plot.above)  # which spares measuring
        room = taken(ax).x1 * width if plot.title.align == "left" else width
        wrap(ax.set_title(words_of(plot.title.text), loc=plot.title.align, y=1 if has_room else None), room + OVERHANG)
    return ax


def _draw_data(ax: Axes, plot: models.Plot, scale: Scale, left_out: LeftOut) -> dict[Any, Rows]:
    """Each glyph and annotation, on top of those before it."""
    drawn = {}
    for model in (*plot.renderers, *plot.center):
        if model.visible and not isinstance(model, models.Grid | models.Legend | models.ColorBar):
            with left_out.trying(model):
                rows = Rows(model, plot, scale)
                for artist in draw_glyph(ax, rows) if rows.size else ():
                    artist.set(zorder=1, label=rows.name or rows.kind)
                drawn[model] = rows
    return drawn
