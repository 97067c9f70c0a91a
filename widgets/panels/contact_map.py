"""The contact map, on which a click picks a pair."""

from collections.abc import Set

import ipywidgets
from bokeh.models import TapTool

from covarlab.widgets.bridge import Figure
from covarlab.widgets.panels.base import Panel
from covarlab.widgets.plots.contact_map import MapPlot
from covarlab.widgets.view import CONTACTS, SELECTION, SHOWN


class ContactMap(Panel):
    """The shown pairs as spots, over the structure's contacts."""

    watches = SHOWN | SELECTION | {"layout"}

    def build(self) -> list[ipywidgets.Widget]:
        self.plot = MapPlot(self.view, size=350)
        self.plot.figure.add_tools(TapTool(renderers=[self.plot.spot_renderer], mode="replace", visible=False))
        self.plot.spots.selected.on_change("indices", self._tapped)
        return [Figure(self.plot.figure)]

    def _tapped(self, _name: str, _old: list[int], indices: list[int]) -> None:
        spots = self.plot.spots
        if hits := [k for k in indices if k < len(spots.data["x"])]:
            best = min(hits, key=spots.data["rank"].__getitem__)
            spots.selected.indices = []  # or a second click on this spot would go unheard
            self.ask(pair=(spots.data["x"][best], spots.data["y"][best]), residue=None)

    def redraw(self, changed: Set[str]) -> None:
        if changed & CONTACTS:
            self.plot.draw_contacts()
        if changed - SELECTION:
            self.plot.draw_pairs()
        if changed & SELECTION:
            self.plot.draw_selection()
