"""The tree and the alignment, in which a clade or a group can be chosen and analyzed by itself."""

from collections.abc import Set
from contextlib import suppress
from typing import Any

import ipywidgets
import numpy as np
import xarray as xr

from covarlab.analysis.subfamilies import labels_of
from covarlab.errors import ConvergenceError, InputError
from covarlab.pipeline import analyze_rows
from covarlab.result.layout import selection_of
from covarlab.widgets.bridge import Canvas, on_tap
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, dropdown, row
from covarlab.widgets.plots.history import HistoryPlot

_TELL_POINT = """const {x_range: x, y_range: y} = plot;
const pixel = [(x.end - x.start) / plot.frame_width, (y.end - y.start) / plot.frame_height];
covarlabPicks.tell(plot, {x: cb_obj.x, y: cb_obj.y, pixel})"""
_REDRAWN_WHOLE = frozenset({"tree", "groups", "structure"})


class History(Panel):
    """The alignment beside its tree, with the branches on which the picked pair changed together.

    Click a branch or choose a group, and one button scores just those rows, and shows them below.

    Attributes:
        rows: The chosen rows, as indices into the alignment, for `analyze_rows`.
        result: Their analysis, once the button has been pressed.
    """

    watches = _REDRAWN_WHOLE | {"pair", "residue"}
    plot: HistoryPlot

    def build(self) -> list[ipywidgets.Widget]:
        self.rows = np.array([], int)
        self.result: xr.Dataset | None = None
        self.figure = Canvas()
        self.group = dropdown("or the group", [])
        self.group.layout.width = "230px"
        self.group.observe(self._group_chosen, "value")
        self.button = ipywidgets.Button(button_style="primary", layout={"width": "auto"})
        self.button.on_click(self._analyze)
        self.message = ipywidgets.HTML()
        self.below = ipywidgets.VBox()
        hint = ipywidgets.HTML(note("To analyze a clade by itself, click its branch"))
        return [row(hint, self.group, self.button).add_class("covarlab-live"), self.figure, self.message, self.below]

    def redraw(self, changed: Set[str]) -> None:
        if not changed & _REDRAWN_WHOLE:
            self.plot.draw_selection()
            return
        self.plot = HistoryPlot(self.view)
        on_tap(self.plot.tree, self._branch_clicked, _TELL_POINT)
        on_tap(self.plot.alignment, self._column_clicked, _TELL_POINT)
        self.figure.show(self.plot.grid)
        if "groups" in changed:
            self._labels = labels_of(self.view.result, self.view.groups) if self.view.groups else np.array([""])
            self.group.options = [("…", ""), *((label, label) for label in sorted(set(self._labels) - {""}))]
            self.group.layout.display = None if self.view.groups else "none"
        self.choose(self.rows)

    def choose(self, rows: Any) -> None:
        """Mark rows of the alignment, by their indices from 0, as those to analyze."""
        self.rows = np.intersect1d(rows, self.plot.row_tree.rows)
        self.plot.draw_chosen(self.rows)
        self.button.description = f"Analyze these {len(self.rows):,} rows"
        self.button.layout.visibility = None if len(self.rows) else "hidden"

    def _branch_clicked(self, tap: dict[str, Any]) -> None:
        self.group.value = ""
        self.choose(self.plot.shape.clade_near(**tap))

    def _group_chosen(self, change: Any) -> None:
        self.choose(np.flatnonzero(self._labels == change.new) if change.new else [])

    def _column_clicked(self, tap: dict[str, Any]) -> None:
        if (position := round(tap["x"])) in self.shown.names:
            self.pick({"residue": position})

    def _analyze(self, _button: Any) -> None:
        self.message.value = note("Scoring those rows…")
        try:
            self.result = analyze_rows(self.view.result, self.rows)
        except (InputError, ConvergenceError) as error:
            self.message.value = note(str(error), "error")
            return
        self.below.children = [self._explorer(self.result)]
        self.message.value = f"<b>{len(self.rows):,} rows by themselves</b>, with the reference for its numbers:"

    def _explorer(self, result: xr.Dataset) -> Panel:
        """On the same methods, pair and groups, as far as the result has them."""
        from covarlab.widgets.panels.explorer import Explorer  # which holds this panel

        view, names = self.view, set(selection_of(result).alignment.names)
        explorer = Explorer(result)
        groups = {name: label for name, label in (view.groups or {}).items() if name in names}
        for name, value in {"methods": view.methods, "pair": view.pair, "groups": groups or None}.items():
            with suppress(InputError):
                explorer.view.update(**{name: value})
        return explorer
