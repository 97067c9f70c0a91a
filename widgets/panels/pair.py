"""Why the picked pair scores."""

from collections.abc import Set

import ipywidgets
import numpy as np

from covarlab.analysis.ranking import distances
from covarlab.result.layout import index_of
from covarlab.widgets.bridge import Canvas
from covarlab.widgets.controls import ORDER, STRUCTURES
from covarlab.widgets.markup import key, note
from covarlab.widgets.panels.base import Panel
from covarlab.widgets.plots.contact_map import in_angstroms
from covarlab.widgets.plots.of_view import PLOTS


class PairDetail(Panel):
    """Why the picked pair scores: its rank under each method, and which residues occur together there."""

    watches = ORDER | STRUCTURES | {"pair", "measure"}

    def build(self) -> list[ipywidgets.Widget]:
        self.text = ipywidgets.HTML(layout={"max_width": "380px"})
        self.figure = Canvas()
        return [self.figure, self.text]

    def redraw(self, changed: Set[str]) -> None:
        view = self.view
        if changed & {"pair", "structure"}:
            self.figure.show(view.pair and PLOTS["combinations"](view))
        if not view.pair:
            self.text.value = note("Pick a pair in the map, the table or the structure to see why it scores.")
            return
        a, b = index_of(view.result, view.pair)
        parts = []
        for method in self.shown.methods:
            first, second = self.shown.ranked(method)
            rank = np.flatnonzero((first == a) & (second == b)) + 1
            text = f"{self.shown.title(method)}: " + (f"rank {rank[0]:,}" if len(rank) else "not ranked")
            if not np.isnan(probability := view.result.probability.sel(algorithm=method).values[a, b]):
                text += f", probability {probability:.2f}"
            if method == view.tested and len(rank):
                text += f", FDR {self.shown.significance.fdr.values[a, b]:.2g}"
            parts.append(key(self.shown.colours[method], text))
        if self.shown.has_structure:
            distance = distances(view.result, view.measure)[a, b]
            parts.append(note("distance unknown" if np.isnan(distance) else f"{distance:.1f} Å apart"))
            if not np.isnan(between := distances(view.result, view.measure, "distance_between")[a, b]):
                parts.append(note(f"({between:.1f} Å between copies)"))
            if view.compared:
                other = self.shown.with_comparison(self.shown.table_of([view.pair]))["distance_compared"].item()
                parts.append(note(f"in {view.structure}, and {in_angstroms(other, np.nan)} in {view.compared}"))
        self.text.value = " ".join(parts)
