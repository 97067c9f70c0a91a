"""Bokeh figures as ipywidgets that work offline, survive a reload of the page, and say what a user picked."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import ipywidgets
from bokeh.core.serialization import UnknownReferenceError
from bokeh.model import Model
from bokeh.models import Column, CustomJS, LayoutDOM, TapTool
from bokeh.plotting import figure
from bokeh.protocol import Protocol
from bokeh.resources import Resources
from jupyter_bokeh.widgets import BokehModel

from covarlab.widgets.markup import web_file

_SCRIPTS = ("picks.js", "threshold.js", "bridge.js", "save.js", "download.js")


class Canvas(ipywidgets.Box):
    """Shows one Bokeh figure or table at a time. Attach its callbacks first."""

    def __init__(self, model: LayoutDOM | None = None, **options: Any) -> None:
        # Views are made level by level. So the loader has run before the figure, one level deeper, needs it.
        self._slot = ipywidgets.Box(layout={"width": "100%", "overflow": "visible"})
        self._current: _Current | None = None
        super().__init__([_loader(), self._slot], **options)
        self.add_class("covarlab-figure")
        self.show(model)

    def show(self, model: LayoutDOM | None) -> None:
        """Replace what is shown. The widget stays, for the browser goes on writing to one that was closed."""
        self.model = model
        children = [] if model is None else [model]
        if self._current:
            self._current.root.children = children
        elif children:
            self._current = _Current(Column(children=children))
            self._slot.children = [self._current]

    def set_here(self, model: Model, name: str, value: Any) -> None:
        """Set a property that the browser works out for itself, without sending it."""
        assert self._current is not None
        model.lookup(name).__set__(model, value, setter=self._current)
        self._current.changes += 1

    @property
    def revision(self) -> int:
        """A number that grows whenever what is shown changes."""
        return self._current.changes + 1 if self._current else 0


class _Current(BokehModel):
    """BokehModel gives each new view the data that it had when it was made. This one gives today's."""

    def __init__(self, root: Column) -> None:
        self.root = root
        self.changes = 0
        super().__init__(root, _view_count=0, layout={"width": "100%"})
        self.observe(self._catch_up, "_view_count")

    def _document_patched(self, event: Any) -> None:
        if event.setter is not self or getattr(event, "attr", "") in ("start", "end", "visible"):
            self.changes += 1
        if event.setter is not self:
            patch = Protocol().create("PATCH-DOC", [event])
            self.send({"msg": "patch", "payload": [patch.header_json, patch.metadata_json, patch.content_json]})
            for buffer in patch.buffers:
                self.send({"msg": "patch", "payload": json.dumps(buffer.ref)})
                self.send({"msg": "patch"}, [buffer.to_bytes()])

    def _sync_model(self, *message: Any) -> None:
        with suppress(UnknownReferenceError):  # news of a figure that has been replaced since
            super()._sync_model(*message)

    def _catch_up(self, change: Any) -> None:
        if self.changes and change.new > change.old:
            self.render_bundle = self._model_to_traits(self._model)

    def close(self) -> None:
        ipywidgets.DOMWidget.close(self)  # BokehModel's own fails when it is called twice


def on_pick(model: LayoutDOM, act: Callable[[dict[str, Any]], None]) -> None:
    """Call `act` with whatever web/picks.js says that a user picked in this model."""
    model.on_change("tags", lambda _name, _old, tags: act(json.loads(tags[0])))


def on_tap(plot: figure, act: Callable[[dict[str, Any]], None], code: str, **models: Model) -> None:
    """Call `act` with what some JavaScript tells of a tap on a plot. The code knows `plot`, and these models."""
    plot.js_on_event("tap", CustomJS(args={"plot": plot, **models}, code=code))
    on_pick(plot, act)


def on_click(plot: figure, act: Callable[[dict[str, Any]], None]) -> figure:
    """Call `act` with the row behind whichever of the plot's "targets" is clicked."""
    targets = plot.select_one({"name": "targets"})
    source = targets.data_source
    targets.nonselection_glyph = None
    tell = """const row = Math.max(...source.selected.indices); // of several under the pointer, the one on top
    source.selected.indices = [];
    if (row >= 0) covarlabPicks.tell(plot, {row});"""
    callback = CustomJS(args={"plot": plot, "source": source}, code=tell)
    plot.add_tools(TapTool(renderers=[targets], mode="replace", callback=callback, visible=False))
    on_pick(plot, lambda pick: act({name: column[pick["row"]] for name, column in source.data.items()}))
    return plot


@cache
def _loader() -> ipywidgets.Output:
    """BokehJS and our style sheet, as the state of one widget that every figure shares.

    Put in a cell's output instead, they would swell the saved notebook, and be lost when that cell is run again.
    """
    library = "\n".join(Resources(mode="inline", components=["bokeh", "bokeh-widgets", "bokeh-tables"]).js_raw)
    script = f"if (!window.Bokeh?.Tables) {{ (function (define, exports) {{\n{library}\n}}).call(window) }}\n"
    parts = {
        "application/javascript": script + "".join(map(web_file, _SCRIPTS)),
        "text/html": f"<style>{web_file('panels.css')}</style>",
    }
    outputs = [{"output_type": "display_data", "data": {kind: text}, "metadata": {}} for kind, text in parts.items()]
    return ipywidgets.Output(outputs=outputs, layout={"display": "none"})
