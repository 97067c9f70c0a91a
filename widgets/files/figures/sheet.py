"""Plots in rows and columns, on one sheet."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh import models
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from covarlab.widgets.files.figures.plot import draw_plot, frame_of
from covarlab.widgets.files.figures.refusals import LeftOut, UndrawableError
from covarlab.widgets.files.figures.size import SCREEN_DPI, Scale

_MARGIN = 7  # pixels around each plot

Cell = tuple[Any, int, int]  # a model, its row and its column


def cells_of(model: Any) -> list[Cell]:
    """All that is in sight, on one grid, in which a nested layout takes as many rows and columns as it needs."""
    match model:
        case models.GridPlot() | models.GridBox():
            children = [child[:3] for child in model.children]
        case models.Row():
            children = [(child, 0, k) for k, child in enumerate(model.children)]
        case models.Column():
            children = [(child, k, 0) for k, child in enumerate(model.children)]
        case _:
            return [(model, 0, 0)]
    children = [child for child in children if child[0].visible]
    cells = [(own, (row, r), (column, c)) for child, row, column in children for own, r, c in cells_of(child)]
    rows, columns = sorted({cell[1] for cell in cells}), sorted({cell[2] for cell in cells})
    return [(own, rows.index(row), columns.index(column)) for own, row, column in cells]


class Sheet:
    """The plots drawn at one scale. Its size grows around their frames; Matplotlib's layouts would shrink those unevenly.

    Attributes:
        size: The width and the height that it takes, in pixels.
        frames, frames_on_screen: How much of each is the frames'; and would be at a scale of 1.
    """

    def __init__(self, cells: Sequence[Cell], scale: Scale) -> None:
        self.figure, self.left_out = Figure(dpi=SCREEN_DPI), LeftOut()
        FigureCanvasAgg(self.figure)
        self.axes: list[Axes] = []
        places, on_screen = [], []
        for model, row, column in cells:
            with self.left_out.trying(model):
                if isinstance(model, models.Plot):
                    self.axes.append(draw_plot(self.figure, model, scale, self.left_out))
                    places.append((column, row))
                    on_screen.append(frame_of(model))
                elif not isinstance(model, models.Spacer):
                    raise UndrawableError(type(model).__name__)
        self._places = np.reshape(places, (-1, 2))
        self._frames = np.reshape([ax.bbox.size for ax in self.axes], (-1, 2))
        self.frames = self._added_up(self._frames)
        self.frames_on_screen = self._added_up(np.reshape(on_screen, (-1, 2)))

        reach = np.reshape([ax.get_tightbbox().padded(_MARGIN).extents for ax in self.axes], (-1, 4))  # type: ignore[union-attr]
        heights = self._frames[:, 1]
        self._lefts, width = _line_up(self._places[:, 0], -reach[:, 0], reach[:, 2])
        self._tops, height = _line_up(self._places[:, 1], reach[:, 3] - heights, heights - reach[:, 1])
        self.size = np.array([width, height])

    def arrange(self, size: np.ndarray, foot: float = 0) -> None:
        """Put the plots in the middle of a figure of this size, with room for a note under that."""
        left, top = (size - self.size) / 2
        whole = np.maximum(size + (0, foot), 1)  # noqa: RUF005
        self.figure.set_size_inches(*whole / SCREEN_DPI)
        for ax, x, y, frame in zip(self.axes, left + self._lefts, top + self._tops, self._frames, strict=True):
            ax.set_position((*(x, whole[1] - y - frame[1]) / whole, *frame / whole))

    def _added_up(self, frames: np.ndarray) -> np.ndarray:
        """The widest frame of each column, and the highest of each row."""
        sides = zip(self._places.T, frames.T, strict=True)
        return np.array([sum(own[tracks == track].max() for track in set(tracks)) for tracks, own in sides], float)


def _line_up(tracks: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """Where each frame starts, given its row or column and its plot's reach either way from there; and the end."""
    starts, end = np.zeros(len(tracks)), 0.0
    for track in np.unique(tracks):
        own = tracks == track
        starts[own] = start = end + np.ceil(before[own].max())
        end = start + np.ceil(after[own].max())
    return starts, end
