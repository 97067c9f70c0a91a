"""A place to upload the table of the rows' groups."""

import warnings
from typing import Any

import ipywidgets

from covarlab.errors import InputError, some
from covarlab.io.groups import match_groups
from covarlab.result.layout import selection_of
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import row
from covarlab.widgets.panels.file_slot import FileSlot, TextFile
from covarlab.widgets.view import View


class GroupsUpload(ipywidgets.VBox):
    """A table that can be read sets the view's `groups`, and removing it clears them."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.slot = FileSlot("Your groups", "a table of rows' names and labels", TextFile.read, self._report)
        self.column = ipywidgets.Text(description="Column", placeholder="the first of labels", continuous_update=False)
        self.column.layout = {"width": "220px", "display": "none"}
        self.message = ipywidgets.HTML()
        super().__init__([row(self.slot, self.column), self.message])
        self.add_class("covarlab-live")
        self.slot.observe(self._read, "content")
        self.column.observe(self._read, "value")

    def _report(self, error: Exception) -> None:
        self.message.value = note(str(error), "error")

    def _read(self, _change: Any) -> None:
        table = self.slot.content
        self.column.layout.display = "none" if table is None else None
        self.message.value = ""
        if table is None:
            self._view.groups = None
            return
        names = selection_of(self._view.result).alignment.names
        try:
            with warnings.catch_warnings(action="ignore"):  # the message below says the same
                groups = match_groups(table.opened(), names, self.column.value.strip() or None)
        except InputError as error:
            self._report(error)
            return
        self._view.groups = groups.labels
        if groups.unmatched:
            self.message.value = note(f"{len(groups.unmatched):,} name(s) match no row: {some(groups.unmatched)}.")
