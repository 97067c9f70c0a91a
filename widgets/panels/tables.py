"""Sortable tables of pairs: those that are shown, and one residue's partners."""

from collections.abc import Set
from typing import Any

import ipywidgets
import pandas as pd
from bokeh.models import ColumnDataSource, DataTable, HTMLTemplateFormatter, NumberFormatter, TableColumn

from covarlab.analysis.ranking import partners
from covarlab.errors import InputError
from covarlab.export.pairs import kinds
from covarlab.widgets.bridge import Figure
from covarlab.widgets.panels.base import Panel, note, row
from covarlab.widgets.style import TEXT
from covarlab.widgets.view import RANKING, SELECTION, SHOWN

_CONTACT = {"touching": "yes", "between_copies": "copies", "apart": "no"}
_THEMED = f"""
:host {{ color: {TEXT}; }}
.slick-row, .slick-row.odd, .slick-row.even, [class*="slick-header"], .slick-pane {{ background: none !important; color: {TEXT}; }}
.slick-cell.selected {{ background: #CC79A755 !important; }}
.slick-row:hover {{ background: #99999933 !important; cursor: pointer; }}
.slick-cell {{ border-color: transparent !important; }}
"""


class PairTable(Panel):
    """The shown pairs. A click on a heading sorts them, and a click on a row picks its pair."""

    watches = SHOWN | SELECTION

    def build(self) -> list[ipywidgets.Widget]:
        self.source = ColumnDataSource(self._columns(self._pairs()), name=type(self).__name__)
        self.source.selected.on_change("indices", self._clicked)
        # A residue's column sorts by position and shows its name. `<%-` escapes it.
        named = {axis: HTMLTemplateFormatter(template=f"<%- name_{axis} %>") for axis in "ij"}
        columns = [
            TableColumn(field="rank", title="Rank", width=45),
            TableColumn(field="method", title="Method", width=105),
            TableColumn(field="i", title="Residue", formatter=named["i"], width=60),
            TableColumn(field="j", title="Partner", formatter=named["j"], width=60),
            TableColumn(field="score", title="Score", formatter=NumberFormatter(format="0.000"), width=60),
        ]
        if self.view.has_structure:
            in_angstroms = NumberFormatter(format="0.0", nan_format="–")
            columns.append(TableColumn(field="distance", title="Å", formatter=in_angstroms, width=40))
            columns.append(TableColumn(field="contact", title="Contact", width=60))
        size = {"width": 450, "height": 280, "row_height": 22, "autosize_mode": "none"}
        return [
            Figure(DataTable(source=self.source, columns=columns, index_position=None, stylesheets=[_THEMED], **size))
        ]

    def _pairs(self) -> pd.DataFrame:
        return self.view.pairs.sort_values("rank", kind="stable")

    def _columns(self, pairs: pd.DataFrame) -> dict[str, list[Any]]:
        table = pairs[["rank", "method", "i", "j", "score", "distance"]].assign(
            name_i=pairs["i"].map(self.view.names),
            name_j=pairs["j"].map(self.view.names),
            contact=pd.Series(kinds(pairs), pairs.index).map(_CONTACT).mask(pairs["contact"].isna(), "unknown"),
        )
        return table.to_dict("list")

    def _clicked(self, _name: str, _old: list[int], indices: list[int]) -> None:
        data = self.source.data
        if len(indices) == 1 and indices[0] < len(data["i"]):
            self._pick((data["i"][indices[0]], data["j"][indices[0]]))

    def _pick(self, pair: tuple[int, int]) -> None:
        self.ask(pair=pair, residue=None)

    def _is_picked(self, i: int, j: int) -> bool:
        view = self.view
        return {i, j} == set(view.pair) if view.pair else view.residue in (i, j)

    def redraw(self, changed: Set[str]) -> None:
        if changed - SELECTION:
            self.source.data = self._columns(self._pairs())
        self._mark()

    def _mark(self) -> None:
        pairs = zip(self.source.data["i"], self.source.data["j"], strict=True)
        self.source.selected.indices = [k for k, pair in enumerate(pairs) if self._is_picked(*pair)]


class Partners(PairTable):
    """Type a residue, or pick one in 3D, to list its partners in the leading method's order."""

    watches = RANKING | SELECTION

    def build(self) -> list[ipywidgets.Widget]:
        example = list(self.view.names.values())[self.view.size // 2]
        self.typed = ipywidgets.Text(
            description="Residue", placeholder=f"such as {example}", continuous_update=False, layout={"width": "200px"}
        )
        self.typed.observe(self._entered, "value")
        self.message = ipywidgets.HTML(layout={"max_width": "440px"})
        return [row(self.typed), self.message, *super().build()]

    def _entered(self, change: Any) -> None:
        try:
            self.ask(residue=change.new.strip() or None, pair=None)
            self.message.value = ""
        except InputError as error:
            self.message.value = note(str(error), "error")

    def _pairs(self) -> pd.DataFrame:
        view = self.view
        if view.residue is None:
            return view.pairs[:0]
        found = partners(view.result, view.residue, view.methods[0], **view.contact_options)
        return found.reset_index().assign(method=view.methods[0])

    def _pick(self, pair: tuple[int, int]) -> None:
        self.ask(pair=pair)

    def _is_picked(self, i: int, j: int) -> bool:
        return {i, j} == set(self.view.pair or ())

    def redraw(self, changed: Set[str]) -> None:
        if changed - {"pair"}:
            self.typed.value, self.message.value = self.view.names.get(self.view.residue, ""), ""
            self.source.data = self._columns(self._pairs())
        self._mark()
