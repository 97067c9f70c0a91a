"""What panels share: following a view, and binding controls to it."""

from collections.abc import Iterable, Set
from html import escape
from typing import Any, ClassVar

import ipywidgets
import xarray as xr

from covarlab.widgets.bridge import Figure
from covarlab.widgets.view import View


class Panel(ipywidgets.VBox):
    """Give a panel a result and any of `View`'s controls; or another panel's `view`, to link the two."""

    watches: ClassVar[Set[str]] = frozenset()

    def __init__(self, source: xr.Dataset | View, **controls: Any) -> None:
        super().__init__()
        self.view = source if isinstance(source, View) else View(source)
        self.view.update(**controls)
        self._paused, self._missed, self._redrawing = False, set[str](), False
        self._bound: list[tuple[ipywidgets.ValueWidget, str]] = []
        self.add_class("covarlab")
        self.children = [*self.build(), Figure()]  # even an empty Figure brings the style sheet
        self._follow(set(self.watches))
        self.view.listen(self._follow)

    def build(self) -> list[ipywidgets.Widget]:
        """Make the widgets, once."""
        return []

    def redraw(self, changed: Set[str]) -> None:
        """Bring the widgets up to date. `changed` holds the watched controls that changed; at first, all."""

    def pause(self, paused: bool) -> None:
        """A paused panel, as in a hidden tab, does no work, and catches up when it is resumed."""
        self._paused = paused
        self._follow(set())

    def bind(self, widget: Any, control: str) -> Any:
        """Keep a widget's value and one of the view's controls equal."""
        self._bound.append((widget, control))
        widget.observe(lambda change: self.ask(**{control: change.new}), "value")
        return widget

    def ask(self, **controls: Any) -> None:
        """Pass on what the user did, but not the echo of a redraw."""
        if not self._redrawing:
            self.view.update(**controls)

    def _follow(self, changed: set[str]) -> None:
        self._missed |= changed & self.watches
        if self._paused:
            return
        self._redrawing, missed, self._missed = True, self._missed, set()
        try:
            for widget, control in self._bound:
                value = getattr(self.view, control)
                if hasattr(widget, "max") and value > widget.max:
                    widget.max = value
                widget.value = value
            if missed:
                self.redraw(missed)
        finally:
            self._redrawing = False


def row(*children: ipywidgets.Widget, align: str = "center") -> ipywidgets.Box:
    """Widgets side by side, wrapping on a narrow screen."""
    return ipywidgets.HBox(children, layout={"align_items": align}).add_class("covarlab-row")


def dropdown(label: str, options: Iterable[Any]) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(options=list(options), description=label, layout={"width": "max-content"})


def note(text: str, kind: str = "note") -> str:
    """Small print as HTML. The text stays text."""
    return f'<span class="covarlab-{kind}">{escape(text)}</span>'


def key(colour: str, text: str) -> str:
    """A colour and what it stands for, as HTML. The text stays text."""
    return f'<span class="covarlab-key"><span style="color:{colour}">●</span> {escape(text)}</span>'
