"""The paper's analyses as panels that follow the Explorer's controls."""

from collections.abc import Callable, Set
from typing import Any, ClassVar

import ipywidgets
import xarray as xr
from bokeh.models import LayoutDOM, TapTool
from bokeh.plotting import figure

import covarlab.widgets.plots as plots
from covarlab.widgets.bridge import Figure
from covarlab.widgets.panels.base import Panel, dropdown, note, row
from covarlab.widgets.view import CONTACTS, RANKING, SEPARATION, SHOWN


class PlotPanel(Panel):
    """Figures that are drawn anew when a watched control changes."""

    needs_structure: ClassVar[bool] = False

    def build(self) -> list[ipywidgets.Widget]:
        self.figures = row(align="flex-start")
        self.caption = ipywidgets.HTML(note((type(self).__doc__ or "").replace("`", "")))
        return [self.caption, self.figures]

    def draw(self) -> list[LayoutDOM]:
        return []

    def redraw(self, changed: Set[str]) -> None:
        if self.needs_structure and not self.view.has_structure:
            self.caption.value = note("This panel needs a structure. Add one with with_structure(result, path).")
            return
        drawn = self.draw()
        self.figures.children = self.figures.children or [Figure() for _ in drawn]
        for holder, plot in zip(self.figures.children, drawn, strict=True):
            holder.show(plot)

    @property
    def shown(self) -> xr.Dataset:
        """The result with only the shown methods."""
        return self.view.result.sel(algorithm=list(self.view.methods))


def on_click(plot: figure, act: Callable[[dict[str, Any]], None]) -> figure:
    """Call `act` with the row behind whichever of the plot's "targets" is clicked."""
    targets = plot.select_one({"name": "targets"})
    source, targets.nonselection_glyph = targets.data_source, None

    def clicked(_name: str, _old: list[int], indices: list[int]) -> None:
        if indices:
            source.selected.indices = []
            act({name: column[indices[0]] for name, column in source.data.items()})

    plot.add_tools(TapTool(renderers=[targets], mode="replace", visible=False))
    source.selected.on_change("indices", clicked)
    return plot


class Precision(PlotPanel):
    """How many of the structure's contacts the shown methods find, and how precise they are at each range."""

    watches, needs_structure = RANKING, True

    def draw(self) -> list[LayoutDOM]:
        view = self.view
        found = plots.plot_contacts_found(self.shown, **view.contact_options)
        return [found, plots.plot_precision(self.shown, measure=view.measure, cutoff=view.cutoff)]


class Overlap(PlotPanel):
    """Click a cell or a bar to show just its pairs, in the map and in 3D."""

    watches = CONTACTS | SEPARATION | {"n"}

    def build(self) -> list[ipywidgets.Widget]:
        everything = ipywidgets.Button(description="Show all pairs again", layout={"width": "auto"})
        everything.on_click(lambda _: self.ask(agreement=1))
        caption, figures = super().build()
        return [row(caption, everything), figures]

    def draw(self) -> list[LayoutDOM]:
        view = self.view
        matrix = plots.plot_overlap(view.result, view.n, min_separation=view.separation)
        upset = plots.plot_upset(view.result, view.n, **view.contact_options)
        return [
            on_click(matrix, lambda cell: self.ask(held_by=[cell["algorithm"], cell["other"]], exclusive=False)),
            on_click(upset, lambda bar: self.ask(held_by=bar["methods"], exclusive=True)),
        ]


class Periodicity(PlotPanel):
    """Neighbours along a helix or a strand covary most where their side chains point the same way."""

    watches, needs_structure = frozenset({"methods"}), True

    def draw(self) -> list[LayoutDOM]:
        return [plots.plot_periodicity(self.shown)]


class Paths(PlotPanel):
    """Could a pair covary through a chain of others? Pick one to see its shortest other path on the structure."""

    watches, needs_structure = SEPARATION | {"methods"}, True

    def build(self) -> list[ipywidgets.Widget]:
        self.view.path = True
        caption, figures = super().build()
        tick = ipywidgets.Checkbox(description="Show it", indent=False, layout={"width": "auto"})
        return [row(caption, self.bind(tick, "path")), figures]

    def draw(self) -> list[LayoutDOM]:
        return [plots.plot_paths(self.shown, min_separation=self.view.separation)]


class Network(PlotPanel):
    """The leading method's pairs as a graph; click a residue to pick it. Indirect coupling closes triangles."""

    watches = RANKING | {"n"}

    def build(self) -> list[ipywidgets.Widget]:
        self.formula = dropdown("Transitivity", [("as in the paper", "paper"), ("textbook", "textbook")])
        self.formula.observe(lambda _: self.redraw(SHOWN), "value")
        return [*super().build(), self.formula]

    def draw(self) -> list[LayoutDOM]:
        view = self.view
        network = plots.plot_network(view.result, view.methods[0], view.n, **view.contact_options)
        curves = plots.plot_transitivity(self.shown, view.n, min_separation=view.separation, formula=self.formula.value)
        return [on_click(network, lambda node: self.ask(residue=node["i"], pair=None)), curves]
