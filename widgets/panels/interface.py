"""Whether a complex's chains covary, and the block between them."""

from collections.abc import Set
from html import escape
from itertools import combinations

import ipywidgets
from bokeh.models import ColumnDataSource

from covarlab.errors import InputError
from covarlab.widgets.bridge import Canvas, on_click
from covarlab.widgets.controls import CONTACTS
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, checkbox, dropdown, row
from covarlab.widgets.plots.of_view import PLOTS
from covarlab.widgets.style import PICKED


class Interface(Panel):
    """Whether a complex's chains covary, with the block between them enlarged. Click a spot to pick its pair."""

    watches = CONTACTS | {"pair"}

    def build(self) -> list[ipywidgets.Widget]:
        names = dict.fromkeys(self.view.result.chain_i.values.tolist())
        self.chains = dropdown("Chains", [(f"{a} and {b}", (a, b)) for a, b in combinations(names, 2)])
        self.chains.layout.display = None if len(names) > 2 else "none"
        self.chains.observe(lambda _: self.redraw(CONTACTS), "value")
        self.verdict = ipywidgets.HTML(layout={"max_width": "490px"})
        self.figure = Canvas()
        self._ring = ColumnDataSource({"x": [], "y": []}, name="picked interface pair")
        only = self.bind(checkbox("In the map and in 3D, show only pairs between chains"), "between_chains")
        return [self.verdict, self.figure, row(self.chains, only)]

    def redraw(self, changed: Set[str]) -> None:
        view = self.view
        if changed & CONTACTS:
            try:
                pairs = self.shown.interface
            except InputError as error:
                self.verdict.value = note(str(error), "error")
                return
            self.verdict.value = escape(pairs.attrs["verdict"])
            plot = PLOTS["interface"](view, self.chains.value)
            self._ring = ColumnDataSource({"x": [], "y": []}, name=self._ring.name)
            plot.scatter("x", "y", source=self._ring, size=18, fill_color=None, line_color=PICKED, line_width=2.5)
            self.figure.show(on_click(plot, lambda spot: self.pick({"pair": (spot["i"], spot["j"])})))
        self._ring.data = {axis: [position] for axis, position in zip("xy", view.pair or [-1, -1], strict=True)}
