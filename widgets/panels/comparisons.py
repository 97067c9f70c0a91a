"""The paper's analyses as panels that follow the Explorer's controls."""

from collections.abc import Set
from typing import ClassVar

import ipywidgets
from bokeh.models import ColumnDataSource, LayoutDOM

from covarlab.docstrings import sections
from covarlab.widgets.bridge import Canvas, on_click
from covarlab.widgets.controls import CONTACTS, RANKING, SEPARATION, SHOWN
from covarlab.widgets.markup import key, note
from covarlab.widgets.panels.base import NO_STRUCTURE, Panel, checkbox, dropdown, row
from covarlab.widgets.plots.of_view import PLOTS
from covarlab.widgets.status import status_lines
from covarlab.widgets.style import PICKED


class PlotPanel(Panel):
    """Figures that are drawn anew when a watched control changes."""

    needs_structure: ClassVar[bool] = False

    def build(self) -> list[ipywidgets.Widget]:
        self.figures = row(align="flex-start")
        self.caption = ipywidgets.HTML(note(sections(type(self))[""]))
        return [self.caption, self.figures]

    def draw(self) -> list[LayoutDOM]:
        return []

    def redraw(self, changed: Set[str]) -> None:
        if self.needs_structure and not self.shown.has_structure:
            self.caption.value = note(NO_STRUCTURE)
            return
        drawn = self.draw()
        self.figures.children = self.figures.children or [Canvas() for _ in drawn]
        for holder, plot in zip(self.figures.children, drawn, strict=True):
            holder.show(plot)


class Precision(PlotPanel):
    """How many of the structure's contacts each method finds, and how precise it is at each range."""

    watches, needs_structure = RANKING, True

    def draw(self) -> list[LayoutDOM]:
        return [PLOTS["contacts_found"](self.view), PLOTS["precision"](self.view)]


class Overlap(PlotPanel):
    """Click a cell or a bar to show just its pairs, in the map and in 3D."""

    watches = CONTACTS | SEPARATION | {"n", "held_by", "exclusive", "agreement"}

    def build(self) -> list[ipywidgets.Widget]:
        self.everything = ipywidgets.Button(description="Show all pairs again", layout={"width": "auto"})
        self.everything.on_click(lambda _: self.ask(agreement=1))
        self.outcome = ipywidgets.HTML().add_class("covarlab-outcome")
        caption, figures = super().build()
        return [row(caption, self.outcome, self.everything), figures]

    def draw(self) -> list[LayoutDOM]:
        matrix = PLOTS["overlap"](self.view)
        upset = PLOTS["upset"](self.view)
        look = {"fill_color": None, "line_color": PICKED, "line_width": 3}
        self.marked_cells = ColumnDataSource({"x": [], "y": []}, name="marked cells")
        self.marked_bar = ColumnDataSource({"x": []}, name="marked bar")
        matrix.rect("x", "y", 0.95, 0.95, source=self.marked_cells, **look)
        bars = upset.select_one({"name": "targets"})
        upset.vbar("x", 1, bars.glyph.top, bars.glyph.bottom, source=self.marked_bar, **look)
        self._sets = [set(methods) for methods in bars.data_source.data["methods"]]
        return [
            on_click(matrix, lambda cell: self.ask(held_by=[cell["algorithm"], cell["other"]], exclusive=False)),
            on_click(upset, lambda bar: self.ask(held_by=bar["methods"], exclusive=True)),
        ]

    def redraw(self, changed: Set[str]) -> None:
        if changed - {"held_by", "exclusive", "agreement"}:
            super().redraw(changed)
        view, held_by = self.view, self.view.held_by
        is_a_cell = 0 < len(held_by) <= 2 and not view.exclusive
        cell = [held_by[0], held_by[-1]] if is_a_cell else []
        self.marked_cells.data = {"x": cell, "y": cell[::-1]}
        self.marked_bar.data = {"x": [k for k, own in enumerate(self._sets) if view.exclusive and own == set(held_by)]}
        self.outcome.value = key(PICKED, status_lines(self.shown, view.n)[0][1]) if self.shown.rule else ""
        self.everything.layout.visibility = None if self.shown.rule else "hidden"
        self.caption.layout.display = "none" if self.shown.rule else None  # one line, so that the plots stay put


class Periodicity(PlotPanel):
    """Neighbours along a helix or a strand covary most where their side chains point the same way."""

    watches, needs_structure = frozenset({"methods", "structure"}), True

    def draw(self) -> list[LayoutDOM]:
        return [PLOTS["periodicity"](self.view)]


class Paths(PlotPanel):
    """Could a pair covary through a chain of others? Pick one to see its shortest other path on the structure."""

    watches, needs_structure = SEPARATION | {"methods", "structure"}, True

    def build(self) -> list[ipywidgets.Widget]:
        self._path_before = self.view.path
        self.view.path = True
        caption, figures = super().build()
        return [row(caption, self.bind(checkbox("Show it"), "path")), figures]

    def pause(self, paused: bool) -> None:
        """The path is drawn for as long as this tab is in front."""
        if self._paused and not paused:
            self._path_before, self.view.path = self.view.path, True
        elif paused and not self._paused:
            self.view.path = self._path_before
        super().pause(paused)

    def draw(self) -> list[LayoutDOM]:
        return [PLOTS["paths"](self.view)]


class Network(PlotPanel):
    """The leading method's pairs as a graph; click a residue to pick it. Indirect coupling closes triangles (T) of paths (P)."""

    watches = RANKING | {"n"}

    def build(self) -> list[ipywidgets.Widget]:
        self.formula = dropdown("Transitivity", [("as in the paper", "paper"), ("textbook", "textbook")])
        self.formula.observe(lambda _: self.redraw(SHOWN), "value")
        return [*super().build(), self.formula]

    def draw(self) -> list[LayoutDOM]:
        network = on_click(PLOTS["network"](self.view), lambda node: self.pick({"residue": node["i"]}))
        return [network, PLOTS["transitivity"](self.view, self.formula.value)]
