"""Why the picked pair scores."""

from collections.abc import Set

import ipywidgets
import numpy as np

from covarlab.analysis.ranking import distances
from covarlab.result.layout import index_of, methods_of
from covarlab.widgets.bridge import Figure
from covarlab.widgets.panels.base import Panel, key, note
from covarlab.widgets.plots.combinations import plot_combinations
from covarlab.widgets.view import SEPARATION


class PairDetail(Panel):
    """The picked pair's rank under each method, and its residue combinations."""

    watches = SEPARATION | {"pair", "measure"}

    def build(self) -> list[ipywidgets.Widget]:
        self.text, self.figure = ipywidgets.HTML(layout={"max_width": "420px"}), Figure()
        return [self.figure, self.text]

    def redraw(self, changed: Set[str]) -> None:
        view = self.view
        if "pair" in changed:
            self.figure.show(view.pair and plot_combinations(view.result, view.pair[0], view.pair[1]))
        if not view.pair:
            self.text.value = note("Pick a pair in the map, the table or the structure to see why it scores.")
            return
        a, b = (index_of(view.result, position) for position in view.pair)
        parts = []
        for method in methods_of(view.result):
            first, second = view.ranked(method)
            rank = np.flatnonzero((first == a) & (second == b)) + 1
            text = f"{view.title(method)}: " + (f"rank {rank[0]:,}" if len(rank) else "not ranked")
            if not np.isnan(probability := view.result.probability.sel(algorithm=method).values[a, b]):
                text += f", probability {probability:.2f}"
            parts.append(key(view.colours[method], text))
        if view.has_structure:
            distance = distances(view.result, view.measure)[a, b]
            parts.append(note("distance unknown" if np.isnan(distance) else f"{distance:.1f} Å apart"))
            if not np.isnan(between := distances(view.result, view.measure, "distance_between")[a, b]):
                parts.append(note(f"({between:.1f} Å between copies)"))
        self.text.value = " ".join(parts)
