"""Sortable tables of pairs: those that are shown, and one residue's partners."""

from collections.abc import Set
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, DataTable, HTMLTemplateFormatter, NumberFormatter, TableColumn

from covarlab.analysis.ranking import partners
from covarlab.errors import InputError
from covarlab.export.drawing import kinds
from covarlab.widgets.bridge import Canvas, on_pick
from covarlab.widgets.controls import CANDIDATES, RANKING, SELECTION, SHOWN
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, row
from covarlab.widgets.style import PICKED, TEXT

_HEADER, _ROW = 27, 22  # pixels
_CONTACT = {"touching": "yes", "between_copies": "copies", "apart": "no"}
_THEMED = f"""
:host {{ color: {TEXT}; }}
.slick-row, .slick-row.odd, .slick-row.even, [class*="slick-header"], .slick-pane {{ background: none !important; color: {TEXT}; }}
.slick-row:hover {{ background: #99999933 !important; cursor: pointer; }}
.slick-row:has([data-picked=true]) .slick-cell {{ background: {PICKED}44 !important; }}
.slick-cell {{ border-color: transparent !important; }}
"""
# A residue's column sorts by position and shows its name, which `<%-` escapes. The first says whose row it is.
_RESIDUE = '<span data-pair="<%= i %>,<%= j %>" data-picked="<%= picked %>"><%- name_i %></span>'
_PARTNER = "<%- name_j %>"


class PairTable(Panel):
    """The shown pairs as a table. A click on a heading sorts them, and a click on a row picks its pair."""

    watches = SHOWN | SELECTION

    def build(self) -> list[ipywidgets.Widget]:
        self.source = ColumnDataSource(self._data(), name=type(self).__name__)
        columns = [
            TableColumn(field="rank", title="Rank", width=45),
            TableColumn(field="method", title="Method", width=78),
            TableColumn(field="i", title="Residue", formatter=HTMLTemplateFormatter(template=_RESIDUE), width=62),
            TableColumn(field="j", title="Partner", formatter=HTMLTemplateFormatter(template=_PARTNER), width=62),
            TableColumn(field="score", title="Score", formatter=NumberFormatter(format="0.000"), width=60),
        ]
        self._fdr = TableColumn(field="fdr", title="FDR", formatter=NumberFormatter(format="0.000", nan_format="–"))
        self._fdr.update(width=50, visible=False)
        columns.append(self._fdr)
        if self.shown.has_structure:
            distances = {"distance": ("Å", 40)}
            if len(self.shown.structures) > 1:
                distances["distance_compared"] = ("Å, other", 58)
            if self.view.result.distance_between.notnull().any():
                distances["distance_between"] = ("Å, copies", 65)
            for field, (title, width) in distances.items():
                one_digit = NumberFormatter(format="0.0", nan_format="–")
                columns.append(TableColumn(field=field, title=title, formatter=one_digit, width=width))
            columns.append(TableColumn(field="contact", title="Contact", width=62))
        if "ss_cons" in self.shown.candidates:
            columns.append(TableColumn(field="ss_cons", title="Base pair", width=80))
        self._table = table = DataTable(
            source=self.source,
            columns=columns,
            width=sum(column.width for column in columns if column.visible) + 20,
            height=_HEADER + 12 * _ROW,
            row_height=_ROW,
            autosize_mode="none",
            index_position=None,
            selectable=False,
            stylesheets=[_THEMED],
        )
        on_pick(table, self.pick)
        return [Canvas(table)]

    def _rows(self) -> dict[str, np.ndarray]:
        shown = self.shown
        columns = shown.memo("table", CANDIDATES, lambda: self._columns(shown.candidates), shown.most)
        listed = np.flatnonzero(shown.listed(self.view.n))
        listed = listed[np.argsort(columns["rank"][listed], kind="stable")]
        return {name: column[listed] for name, column in columns.items()}

    def _columns(self, pairs: pd.DataFrame) -> dict[str, np.ndarray]:
        numbers = ["score", "fdr", "distance", "distance_between", "distance_compared"]
        table = pairs.reindex(columns=["rank", "method", "i", "j", "ss_cons", *numbers]).assign(
            name_i=pairs["i"].map(self.shown.names),
            name_j=pairs["j"].map(self.shown.names),
            contact=pd.Series(kinds(pairs), pairs.index).map(_CONTACT).mask(pairs["contact"].isna(), "unknown"),
        )
        return {str(name): column.to_numpy() for name, column in table.round(4).items()}

    def _is_picked(self, i: int, j: int) -> bool:
        view = self.view
        return {i, j} == set(view.pair) if view.pair else view.residue in (i, j)

    def _data(self) -> dict[str, list[Any]]:
        data = {name: column.tolist() for name, column in self._rows().items()}
        return data | {"picked": list(map(self._is_picked, data["i"], data["j"]))}

    def redraw(self, changed: Set[str]) -> None:
        self.source.data = self._data()
        if self._fdr.visible != bool(self.view.tested):
            self._fdr.visible = not self._fdr.visible
            self._table.width += self._fdr.width if self._fdr.visible else -self._fdr.width


class Partners(PairTable):
    """What one residue covaries with. Type it, or pick it in 3D, to list its partners in the leading method's order."""

    watches = RANKING | SELECTION

    def build(self) -> list[ipywidgets.Widget]:
        example = list(self.shown.names.values())[self.shown.size // 2]
        self.typed = ipywidgets.Text(
            description="Residue", placeholder=f"such as {example}", continuous_update=False, layout={"width": "200px"}
        )
        self.typed.observe(self._entered, "value")
        self.message = ipywidgets.HTML(layout={"max_width": "440px"})
        return [row(self.typed), self.message, *super().build()]

    def _entered(self, change: Any) -> None:
        try:
            self.ask(residue=change.new.strip() or None, pair=None)
            if self.view.residue is not None:
                self.message.value = ""
        except InputError as error:
            self.message.value = note(str(error), "error")

    def _rows(self) -> dict[str, np.ndarray]:
        view = self.view
        if view.residue is None:
            return self._columns(view.pairs[:0])
        found = partners(view.result, view.residue, view.methods[0], **self.shown.contact_options)
        return self._columns(self.shown.with_comparison(found).reset_index().assign(method=view.methods[0]))

    def pick(self, picked: dict[str, Any]) -> None:
        """A click on a partner keeps the residue whose partners are listed."""
        super().pick(picked and {"residue": self.view.residue, **picked})

    def _is_picked(self, i: int, j: int) -> bool:
        return {i, j} == set(self.view.pair or ())

    def redraw(self, changed: Set[str]) -> None:
        if changed & {"residue", "structure"}:
            self.typed.value = self.shown.names.get(self.view.residue, "")
            hint = note("Type a residue, or click one in 3D, to list what it covaries with.")
            self.message.value = hint if self.view.residue is None else ""
        super().redraw(changed)
