"""Sectors, subfamilies and structures: which positions act together, what sets groups apart, and where a model fails."""

import json
from collections.abc import Set
from typing import Any

import ipywidgets
import numpy as np
from bokeh.models import LayoutDOM

from covarlab.analysis.sectors import MOST_SECTORS
from covarlab.errors import InputError, some
from covarlab.widgets.bridge import Canvas, on_click
from covarlab.widgets.controls import CONTACTS, GROUPS
from covarlab.widgets.markup import key, note
from covarlab.widgets.panels.base import NO_STRUCTURE, Panel, dropdown, row
from covarlab.widgets.panels.groups import GroupsUpload
from covarlab.widgets.plots.of_view import PLOTS
from covarlab.widgets.plots.sectors import sector_colour

_MOST_LINES = 6


class Sectors(Panel):
    """Sets of positions that vary together: their matrix, and where each row lies along them, coloured by its group."""

    watches = frozenset({"sectors", "groups", "structure"})

    def build(self) -> list[ipywidgets.Widget]:
        counts = [(str(count), count) for count in range(1, max(MOST_SECTORS, self.view.sectors or 0) + 1)]
        self.count = dropdown("Sectors", [("as many as are significant", 0), *counts])
        self.count.observe(lambda change: self.ask(sectors=change.new or None), "value")
        self.axes = [dropdown("Rows along", []), dropdown("and", [])]
        for axis in self.axes:
            axis.observe(self._axis_chosen, "value")
        self.matrix, self.projections = Canvas(), Canvas()
        self.message, self.members = ipywidgets.HTML(), ipywidgets.HTML()
        controls = row(self.count, *self.axes, self.painter("sectors"))
        figures = row(self.matrix, self.projections, align="flex-start")
        return [controls, self.message, figures, self.members, GroupsUpload(self.view)]

    def redraw(self, changed: Set[str]) -> None:
        self.count.value = self.view.sectors if self.view.sectors in dict(self.count.options).values() else 0
        self.matrix.show(None)
        self.projections.show(None)
        self.members.value = ""
        try:
            found = self.shown.sectors
        except InputError as error:
            self.message.value = note(str(error), "error")
            return
        numbers = found.sector.values.tolist()
        self.message.value = note(_about_sectors(found.member.sum("i").values.tolist()))
        names = np.array(list(self.shown.names.values()))
        self.members.value = "<br>".join(
            f"{key(sector_colour(number), f'Sector {number}')}{note(', '.join(names[own]))}"
            for number, own in zip(numbers, found.member.values, strict=True)
        )
        for axis, usual in zip(self.axes, (1, 2), strict=True):
            kept = axis.value if axis.value in numbers else min(usual, len(numbers))
            axis.options = [(f"sector {number}", number) for number in numbers]
            axis.value = kept or None
            axis.layout.display = None if len(numbers) > 2 else "none"
        if numbers:
            self.matrix.show(PLOTS["sector_matrix"](self.view))
            self._draw_rows()

    def _axis_chosen(self, _change: Any) -> None:
        if not self._redrawing:
            self._draw_rows()

    def _draw_rows(self) -> None:
        self.projections.show(PLOTS["projections"](self.view, tuple(axis.value for axis in self.axes)))


def _about_sectors(sizes: list[int]) -> str:
    if not sizes:
        return "No set of positions varies together more than independent columns would."
    return f"Positions in each: {', '.join(map(str, sizes))}. A sector may reflect shared ancestry as well as function."


class Subfamilies(Panel):
    """Which positions tell your groups of rows apart. Click one to see each group's residues there."""

    watches = GROUPS | {"structure", "residue"}

    def build(self) -> list[ipywidgets.Widget]:
        self.labels = ipywidgets.TagsInput(allow_duplicates=False, placeholder="all; or pick two or more")
        self.labels.observe(lambda change: self.ask(labels=change.new), "value")
        self._options = row(ipywidgets.Label("Compare"), self.labels, self.painter("specificity"))
        self.scores, self.residues = Canvas(), Canvas()
        self.message = ipywidgets.HTML()
        figures = row(self.scores, self.residues, align="flex-start")
        return [GroupsUpload(self.view), self._options, self.message, figures]

    def redraw(self, changed: Set[str]) -> None:
        view = self.view
        if changed - {"residue"}:
            self._options.layout.display = None if view.groups else "none"
            self.labels.value = []
            self.labels.allowed_tags = sorted(set((view.groups or {}).values()))
            self.labels.value = list(view.labels)
            self.scores.show(self._scores())
        self.residues.show(None if self.scores.model is None else PLOTS["group_residues"](view))

    def _scores(self) -> LayoutDOM | None:
        try:
            found = self.shown.specificity
        except InputError as error:
            self.message.value = note(str(error), "error" if self.view.groups else "note")
            return None
        text = "Groups that are old branches of the family differ at many positions by descent alone: go by the score."
        if left_out := json.loads(found.attrs["left_out"]):
            text += f" Left out, as too small or no group: {some(left_out)}."
        self.message.value = note(text)
        return on_click(PLOTS["specificity"](self.view), lambda bar: self.pick({"residue": bar["i"]}))


class Support(Panel):
    """Where each structure agrees with the family, beside a model's own pLDDT. Click a strip to see that place in 3D."""

    watches = CONTACTS - {"compared"}

    def build(self) -> list[ipywidgets.Widget]:
        if not self.shown.has_structure:
            return [ipywidgets.HTML(note(NO_STRUCTURE))]
        self.figure = Canvas()
        self.message = ipywidgets.HTML()
        return [self.figure, self.message, row(self.painter("support"))]

    def redraw(self, changed: Set[str]) -> None:
        if not self.shown.has_structure:
            return
        found = self.shown.support
        plots = PLOTS["support"](self.view)
        for plot, *_ in plots.children:
            on_click(plot, self._clicked)
        self.figure.show(plots)
        lines = found.attrs["disagreements"].splitlines()[:_MOST_LINES] or ["No stretch stands out as disagreeing."]
        lines.append("Red may mean a wrong model, another conformation, or wrong pairs. Blank is too few pairs to say.")
        self.message.value = "<br>".join(map(note, lines))

    def _clicked(self, cell: dict[str, Any]) -> None:
        self.pick({"structure": cell["structure"], "residue": cell["i"]})
