"""What panels share: following a view, and binding controls to it."""

from collections.abc import Iterable, Set
from typing import Any, ClassVar

import ipywidgets
import xarray as xr

from covarlab.widgets.bridge import Canvas
from covarlab.widgets.panels.keeping import Kept
from covarlab.widgets.view import View

NO_STRUCTURE = "This panel needs a structure. Add one with with_structure(result, path)."


class Panel(Kept):
    """Give a panel a result and any of `View`'s controls; or another panel's `view`, to link the two."""

    watches: ClassVar[Set[str]] = frozenset()

    def __init__(self, source: xr.Dataset | View, **controls: Any) -> None:
        super().__init__()
        self.view = source if isinstance(source, View) else View(source)
        self._is_linked = self.view is source
        self.view.update(**controls)
        self.shown = self.view.shown
        self._paused = False
        self._redrawing = False
        self._missed: set[str] = set()
        self._bound: list[tuple[ipywidgets.ValueWidget, str]] = []
        clear = ipywidgets.Button(layout={"display": "none"}).add_class("covarlab-clear")  # Esc presses it
        clear.on_click(lambda _: self.pick({}))
        self.children = [*self.build(), clear, Canvas()]  # even an empty Canvas brings the style sheet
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

    def pick(self, picked: dict[str, Any]) -> None:
        """Let a `pair` or a `residue`, or nothing, take the selection's place."""
        self.ask(**{"pair": None, "residue": None} | picked)

    def painter(self, track: str) -> ipywidgets.Button:
        """A button that colours the chain by a track. Only a panel that follows another's view has a chain to colour."""
        layout = {"width": "auto", "display": None if self._is_linked else "none"}
        button = ipywidgets.Button(description=f"Colour the chain by {track}", layout=layout)
        button.on_click(lambda _: self.ask(structure_colour=track))
        return button

    def recipe(self) -> str:
        return self.view.code(type(self).__name__)

    def _follow(self, changed: set[str]) -> None:
        self._missed |= changed & self.watches
        if self._paused:
            return
        missed, self._missed = self._missed, set()
        self._redrawing = True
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
        self.keep_soon()


def row(*children: ipywidgets.Widget, align: str = "center") -> ipywidgets.Box:
    """Widgets side by side, wrapping on a narrow screen."""
    return ipywidgets.HBox(children, layout={"align_items": align}).add_class("covarlab-row")


def dropdown(label: str, options: Iterable[Any]) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(options=list(options), description=label, layout={"width": "max-content"})


def checkbox(label: str) -> ipywidgets.Checkbox:
    return ipywidgets.Checkbox(description=label, indent=False, layout={"width": "auto"})
