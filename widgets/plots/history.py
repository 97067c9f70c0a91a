"""The alignment in the order of its tree, with a pair's two columns beside the tree."""

import math
from typing import Any

import numpy as np
import scipy
import xarray as xr
from bokeh.models import ColumnDataSource, CustomJSHover, GridPlot, HoverTool, LinearColorMapper, Range1d
from bokeh.plotting import figure, gridplot

from covarlab.analysis.history import branch_changes, joint_changes_on, tree_of
from covarlab.analysis.subfamilies import labels_of
from covarlab.msa.trees import RowTree
from covarlab.result.layout import index_of, offsets_in, selection_of
from covarlab.widgets.plots.residue_axis import label_by_residue, numbering_of
from covarlab.widgets.style import GREY, PICKED, RESIDUE_COLOURS, group_colours, new_figure, shortened
from covarlab.widgets.view import View, view_of

_HEIGHT, _TREE_WIDTH = 380, 230
_MOST_DRAWN, _MOST_CELLS = 12_000, 6e6  # past these, evenly spaced rows stand for the rest
_TOGETHER = "#EE3377"
_BLANK = "#99999911"
_BY_RANK = ("#BBCCDD", "#0072B2", "#E69F00", "#009E73", "#D55E00", "#AA4499", "#F0E442")  # a column's commonest first
_RARE = "#555555"


def plot_history(result: xr.Dataset | View, **controls: Any) -> GridPlot:
    """The family's tree, and its alignment in the tree's order. Between them stand the columns of a `pair`.

    A dot marks each branch on which both of the pair's residues changed. One dot is one event, however many rows
    inherited it; many dots, well beyond chance, are what a coupling leaves.

    Args:
        result: What `analyze` or `load` returned, or a panel's `view`.
        controls: Those of `View`, such as `pair`, `groups` and `tree`.

    Returns:
        A grid of Bokeh figures.

    Example:
        >>> import covarlab as cl
        >>> family = cl.simulate(cl.plant([(5, 15)]), 100, ancestry=0.6)
        >>> plots = plot_history(cl.analyze(family, methods="mi"), pair=(5, 15))
    """
    return HistoryPlot(view_of(result, **controls)).grid


class TreeShape:
    """Where a tree's nodes are drawn: at `x` from the root, and at `y` among the leaves `first` to `last` below them."""

    def __init__(self, tree: RowTree) -> None:
        self.tree = tree
        leaves, parents = len(tree.rows), tree.parent.tolist()
        self.x = np.zeros(len(parents))
        for node in reversed(range(len(parents) - 1)):
            self.x[node] = self.x[parents[node]] + tree.length[node]
        self.first = np.r_[np.arange(leaves), np.full(len(parents) - leaves, leaves)]
        self.last = np.r_[np.arange(leaves), np.zeros(len(parents) - leaves, int)]
        for node, parent in enumerate(parents[:-1]):
            self.first[parent] = min(self.first[parent], self.first[node])
            self.last[parent] = max(self.last[parent], self.last[node])
        self.y = (self.first + self.last) / 2

    def outline(self, fewest_leaves: int) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of one broken line, which is far quicker to draw than many: from each parent, up and across."""
        nodes = np.flatnonzero((self.last - self.first + 1 >= fewest_leaves)[:-1])
        parents = self.tree.parent[nodes]
        gaps = np.full(len(nodes), np.nan)
        x = np.c_[self.x[parents], self.x[parents], self.x[nodes], gaps]
        y = np.c_[self.y[parents], self.y[nodes], self.y[nodes], gaps]
        return x.ravel().astype(np.float32), y.ravel().astype(np.float32)

    def clade_near(self, x: float, y: float, pixel: tuple[float, float]) -> np.ndarray:
        """The rows below the branch that is nearest to a point, given a pixel's width and height."""
        nodes = np.arange(len(self.tree.rows), len(self.x) - 1)
        if not len(nodes):
            return self.tree.rows
        across = np.maximum(self.x[self.tree.parent[nodes]] - x, x - self.x[nodes]).clip(0)
        away = np.hypot(across / pixel[0], (self.y[nodes] - y) / pixel[1])
        close = nodes[away <= away.min() + 1]
        node = close[np.argmax(self.last[close] - self.first[close])]  # of those that can't be told apart
        return self.tree.rows[self.first[node] : self.last[node] + 1]


class HistoryPlot:
    """The three figures, and the parts of them that can be redrawn."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.row_tree = tree_of(view.result, view.tree)
        self.shape = TreeShape(self.row_tree)
        selection = selection_of(view.result)
        self._alignment = selection.alignment
        columns = selection.columns.index[offsets_in(selection, view.result)]
        self._codes = self._alignment.codes[self.row_tree.rows][:, columns]
        self._step = math.ceil(max(len(self._codes) / _MOST_DRAWN, self._codes.size / _MOST_CELLS))
        self._rows = Range1d(-0.5, len(self._codes) - 0.5, bounds="auto")
        self.events, self.strips, self.strip_keys, self.chosen = (
            ColumnDataSource(name=name) for name in ("events", "strips", "strip keys", "chosen rows")
        )
        self.tree = self._tree_figure()
        self.columns = self._columns_figure()
        self.alignment = self._alignment_figure()
        self.draw_selection()
        self.draw_chosen(self.row_tree.rows[:0])
        figures = [self.tree, self.columns, self.alignment]
        self.grid = gridplot([figures], toolbar_location="right", toolbar_options={"logo": None})

    def _figure(self, title: str, x_label: str, width: int, **options: Any) -> figure:
        look: dict[str, Any] = {
            "frame_width": width,
            "frame_height": _HEIGHT,
            "tools": "ypan,ybox_zoom,ywheel_zoom,reset",
        }
        plot = new_figure(title, x_label, "", y_range=self._rows, **look | options)
        plot.yaxis.visible = plot.grid.visible = False
        return plot

    def _tree_figure(self) -> figure:
        deepest = self.shape.x.max() or 1
        span = Range1d(-0.02 * deepest, 1.02 * deepest)
        plot = self._figure("", "Changes per position", _TREE_WIDTH, legend="below", x_range=span, name="tree")
        plot.xaxis.ticker.desired_num_ticks = 4
        plot.quad(span.start, span.end, "top", "bottom", source=self.chosen, color=PICKED, alpha=0.3, line_color=None)
        width = np.clip(2 * _HEIGHT / len(self._codes), 0.3, 1)  # or a deep tree is a solid mass
        plot.line(*self.shape.outline(self._step), color="#888888", line_width=width)
        look = {"color": _TOGETHER, "line_color": "white", "line_width": 0.5, "legend_label": "both changed"}
        self._dots = plot.scatter("x", "y", source=self.events, **look).glyph
        if self.view.groups:
            self._draw_groups(plot)
        plot.legend.update(ncols=2, orientation="horizontal")
        return plot

    def _draw_groups(self, plot: figure) -> None:
        """A strip at the tips."""
        labels = labels_of(self.view.result, self.view.groups)[self.row_tree.rows]
        colours = group_colours(labels)
        left = plot.x_range.end
        plot.x_range.end = right = 1.08 * left
        for label, colour in colours.items():
            bottom, top = _runs(labels == label)
            if colour != GREY:
                plot.quad(left, right, top, bottom, color=colour, line_color=None, legend_label=shortened(label))

    def _columns_figure(self) -> figure:
        plot = self._figure("", "Residues", 90, legend="right", x_range=Range1d(-0.5, 1.5), name="columns")
        colours = _colour_for_each([*_BY_RANK, _RARE, _BLANK])
        plot.image("image", "x", -0.5, 0.9, "height", source=self.strips, color_mapper=colours)
        plot.scatter(-9, 0, source=self.strip_keys, marker="square", size=10, color="colour", legend_field="label")
        plot.xaxis.ticker = []
        return plot

    def _alignment_figure(self) -> figure:
        result, alphabet = self.view.result, self._alignment.alphabet
        first, last = result.i.values[[0, -1]].tolist()
        label = numbering_of(result)
        plot = self._figure(
            f"{len(self._codes):,} rows, in the tree's order",
            label,
            400,
            legend="below",
            x_range=Range1d(first - 0.5, last + 0.5, bounds="auto"),
            tools="pan,box_zoom,ywheel_zoom,reset",
            name="alignment",
        )
        label_by_residue(plot.xaxis, result)
        classes = RESIDUE_COLOURS[alphabet]
        by_letter = {letter: colour for letters, colour in classes.items() for letter in letters}
        palette = [by_letter.get(symbol, _BLANK) for symbol in alphabet.symbols]
        cells = np.full((len(self._codes[:: self._step]), last - first + 1), alphabet.gap, np.uint8)
        cells[:, result.i.values - first] = self._codes[:: self._step]
        colours = _colour_for_each(palette)
        size = cells.shape[1], self._step * len(cells)
        image = plot.image([cells], first - 0.5, -0.5, *size, color_mapper=colours)
        for letters, colour in classes.items():
            plot.scatter(first - 1e4, 0, marker="square", size=10, color=colour, legend_label=letters)
        plot.legend.update(orientation="horizontal", label_standoff=0)

        rows = [self._alignment.names[row] for row in self.row_tree.rows[:: self._step]]
        names = {str(position): name for position, name in self.view.shown.names.items()}
        formatters = {
            "$y": CustomJSHover(
                args={"rows": rows, "step": self._step}, code="return rows[Math.floor((value + 0.5) / step)] ?? ''"
            ),
            "$x": CustomJSHover(args={"names": names}, code="return names[Math.round(value)] ?? ''"),
            "@image": CustomJSHover(args={"symbols": alphabet.symbols}, code="return symbols[value]"),
        }
        tips = [("row", "$y{name}"), ("at", "$x{name}"), ("has", "@image{name}")]
        plot.add_tools(HoverTool(renderers=[image], tooltips=tips, formatters=formatters, visible=False))
        return plot

    def draw_selection(self) -> None:
        """The picked pair's columns and its joint changes; or the picked residue's column."""
        view = self.view
        positions = view.pair or ([] if view.residue is None else [view.residue])
        self._draw_columns(list(positions))
        nodes = np.array([], int)
        self.tree.title.text = "The family's tree"
        if view.pair:
            nodes = np.flatnonzero(
                np.logical_and(*(branch_changes(view.result, own, self.row_tree) for own in view.pair))
            )
            i, j = view.pair
            expected = joint_changes_on(view.result, i, j, self.row_tree)["expected"]
            often = f"{len(nodes):,} times (by chance, {expected:,.{1 if expected < 10 else 0}f})"
            self.tree.title.text = "Changed together\n" + ("once: a single event" if len(nodes) == 1 else often)
        self.events.data = {
            "x": (self.shape.x[nodes] - self.row_tree.length[nodes] / 2).tolist(),
            "y": self.shape.y[nodes].tolist(),
        }
        self._dots.size = 11 if len(nodes) < 5 else 7 if len(nodes) < 100 else 5

    def _draw_columns(self, positions: list[int]) -> None:
        """Like residues would look alike in the alignment's colours, so here each column's commonest have their own."""
        alphabet = self._alignment.alphabet
        rare = len(_BY_RANK)
        images: list[np.ndarray] = []
        keys: dict[str, str] = {}
        for position in positions:
            column = self._codes[:, index_of(self.view.result, position)]
            counts = np.bincount(column, minlength=alphabet.gap + 1)[:-1]
            commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), rare)]
            shades = _matching(column == commonest[:, None], images[0]) if images else np.arange(len(commonest))
            by_code = np.array([rare] * alphabet.gap + [rare + 1], np.uint8)
            by_code[commonest] = shades
            images.append(by_code[column])
            number = self.view.shown.names[position][1:]
            keys |= {
                f"{letter} at {number}": _BY_RANK[k]
                for letter, k in zip(alphabet.decode(commonest), shades, strict=True)
            }
        images = [image[:: self._step, None] for image in images]
        heights = [self._step * len(image) for image in images]
        self.strips.data = {"image": images, "x": [-0.45, 0.55][: len(images)], "height": heights}
        keys |= {"others": _RARE} if any(rare in image for image in images) else {}
        self.strip_keys.data = {"label": list(keys), "colour": list(keys.values())}
        names = [self.view.shown.names[position] for position in positions]
        self.columns.title.text = " | ".join(names) or "Pick a pair"

    def draw_chosen(self, rows: np.ndarray) -> None:
        bottom, top = _runs(np.isin(self.row_tree.rows, rows))
        self.chosen.data = {"bottom": bottom, "top": top}


def _matching(has_residue: np.ndarray, first_shades: np.ndarray) -> np.ndarray:
    """For each residue of a second column, the shade of the one that it goes with, so that coupled columns look alike."""
    together = has_residue.astype(int) @ (first_shades[:, None] == np.arange(len(_BY_RANK)))
    return scipy.optimize.linear_sum_assignment(together, maximize=True)[1]


def _colour_for_each(palette: list[str]) -> LinearColorMapper:
    """Of the whole numbers from 0."""
    return LinearColorMapper(palette, low=-0.5, high=len(palette) - 0.5)


def _runs(is_in: np.ndarray) -> tuple[list[float], list[float]]:
    """The lower and upper edges of each run of marked leaves."""
    edges = np.flatnonzero(np.diff(np.r_[False, is_in, False])) - 0.5
    return edges[::2].tolist(), edges[1::2].tolist()
