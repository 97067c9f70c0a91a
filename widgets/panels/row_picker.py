"""Choosing one row of an alignment that may have far more than a menu can hold."""

from collections.abc import Sequence
from typing import Any

import ipywidgets

from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import dropdown

_LISTED = 100


class RowPicker(ipywidgets.HBox):
    """A search narrows the menu, and never chooses: only the menu does."""

    def __init__(self, label: str) -> None:
        self._names: Sequence[str] = ()
        self._titles: list[str] = []
        self.menu = dropdown(label, [])
        self.menu.layout.width = "330px"
        self.search = ipywidgets.Text(placeholder="Find a name or row number", layout={"width": "200px"})
        self.found = ipywidgets.HTML()
        super().__init__([self.menu, self.search, self.found], layout={"align_items": "center"})
        self.search.observe(self._narrow, "value")

    def offer(self, names: Sequence[str], descriptions: Sequence[str]) -> None:
        """Start again, at the first of these rows."""
        self._names = names
        self._titles = [" ".join(title).lower() for title in zip(names, descriptions, strict=True)]
        self.menu.options = []
        self.search.value = ""
        self._narrow()

    def _narrow(self, _change: Any = None) -> None:
        wanted = self.search.value.strip().lower()
        rows = [k for k, title in enumerate(self._titles) if wanted in title]
        numbered = [int(wanted) - 1] if wanted.isdecimal() and 0 < int(wanted) <= len(self._names) else []
        chosen = self.menu.value or 0
        listed = dict.fromkeys([chosen, *numbered, *rows[:_LISTED]])
        self.menu.options = [(f"{self._names[k]} (row {k + 1:,})", k) for k in listed]
        self.menu.value = chosen
        self.found.value = note(_count(len({*numbered, *rows}), is_search=bool(wanted)))


def _count(rows: int, is_search: bool) -> str:
    if rows > _LISTED:
        return f"the menu lists {_LISTED} of {rows:,} rows"
    if not is_search:
        return ""
    return f"{rows} found: choose in the menu" if rows else "none found"
