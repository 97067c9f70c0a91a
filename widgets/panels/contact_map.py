"""The contact map, on which a click picks a pair."""

from collections.abc import Set
from typing import Any

import ipywidgets
import numpy as np

from covarlab.widgets.bridge import Canvas, on_pick
from covarlab.widgets.controls import CANDIDATES, COLOURING, CONTACTS, SELECTION, SHOWN, STRUCTURES
from covarlab.widgets.panels.base import Panel
from covarlab.widgets.plots.contact_map import MapPlot


class ContactMap(Panel):
    """The shown pairs as spots over the structure's contacts. Click a spot to pick its pair, and beside one to clear."""

    watches = SHOWN | SELECTION | COLOURING | {"layout", "zoom"}

    def build(self) -> list[ipywidgets.Widget]:
        self._zoomed_by_hand = False
        self._canvas = Canvas()
        return [self._canvas]

    def _new_plot(self) -> None:
        self.plot = MapPlot(self.view, size=350)
        on_pick(self.plot.figure, self.pick)
        self.plot.figure.on_event("rangesupdate", self._zoomed)
        self._candidates = self.plot.follow_in_browser()
        self._sent = self.plot.candidates()
        self._canvas.show(self.plot.figure)

    def _zoomed(self, event: Any) -> None:
        edges = (*sorted((event.x0, event.x1)), *sorted((event.y0, event.y1)))
        self._zoomed_by_hand = True
        try:
            self.ask(zoom=None if np.allclose(edges, self.plot.whole, atol=0.3) else edges)
        finally:
            self._zoomed_by_hand = False

    def redraw(self, changed: Set[str]) -> None:
        if changed & STRUCTURES:  # as at first
            self._new_plot()
            return
        plot = self.plot
        if changed & (SHOWN | {"layout"}):
            self._canvas.set_here(plot.spots, "data", plot.spots_now())
            self._candidates.tags = [self.shown.mark, self.view.n]
            if plot.candidates() is not self._sent:
                self._sent = plot.candidates()
                self._candidates.data = plot.candidate_lists()
        if changed & CONTACTS:
            plot.draw_contacts()
        if changed & CANDIDATES:
            plot.draw_keys()
        if changed & {"structure_colour", *self.shown.track.follows}:
            plot.draw_track()
        if changed & SELECTION:
            plot.draw_selection()
        if "zoom" in changed and not self._zoomed_by_hand:  # the hand may have moved on since
            plot.draw_zoom()
