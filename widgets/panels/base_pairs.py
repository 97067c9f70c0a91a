"""An RNA's shown pairs, in dot-bracket."""

from collections.abc import Set
from html import escape

import ipywidgets

from covarlab.errors import InputError
from covarlab.export.dot_bracket import dot_bracket
from covarlab.widgets.controls import SHOWN
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel

_LINE = 50  # bases


class BasePairs(Panel):
    """The reference, with a bracket under each base of the shown pairs."""

    watches = SHOWN

    def build(self) -> list[ipywidgets.Widget]:
        self.text = ipywidgets.HTML()
        return [self.text]

    def redraw(self, changed: Set[str]) -> None:
        try:
            title, sequence, marks = dot_bracket(self.view.result, self.view.pairs).splitlines()
        except InputError as error:
            self.text.value = note(str(error), "error")
            return
        blocks = [
            f"{k + 1:>5} {sequence[k : k + _LINE]}\n      {marks[k : k + _LINE]}" for k in range(0, len(marks), _LINE)
        ]
        lines = escape("\n\n".join(blocks))
        self.text.value = f"<b>In dot-bracket</b><br>{note(title[1:])}<pre>{lines}</pre>"
