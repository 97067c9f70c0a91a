"""Bokeh figures as ipywidgets that work offline, and survive a reload of the page."""

from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets
from bokeh.models import LayoutDOM
from bokeh.resources import Resources
from jupyter_bokeh.widgets import BokehModel


class Figure(ipywidgets.Box):
    """Shows one Bokeh figure or table. Attach its callbacks first."""

    def __init__(self, model: LayoutDOM | None = None, **options: Any) -> None:
        # Views are made level by level. So the loader has run before the figure, one level deeper, needs it.
        self._slot = ipywidgets.Box(layout={"width": "100%", "overflow": "visible"})
        super().__init__([_loader(), self._slot], **options)
        self.add_class("covarlab-figure")
        self.show(model)

    def show(self, model: LayoutDOM | None) -> None:
        """Replace what is shown."""
        old, self.model = self._slot.children, model
        self._slot.children = [] if model is None else [_Current(model)]
        for widget in old:
            widget.close()


class _Current(BokehModel):
    """BokehModel gives each new view the data that it had when it was made. This one gives today's."""

    def __init__(self, model: LayoutDOM) -> None:
        self._changed = False
        super().__init__(model, _view_count=0, layout={"width": "100%"})
        self.observe(self._catch_up, "_view_count")

    def _document_patched(self, event: Any) -> None:
        self._changed |= event.setter is not self
        super()._document_patched(event)

    def _catch_up(self, change: Any) -> None:
        if self._changed and change.new > change.old:
            self.render_bundle = self._model_to_traits(self._model)

    def close(self) -> None:
        ipywidgets.DOMWidget.close(self)  # BokehModel's own fails when it is called twice


@cache
def _loader() -> ipywidgets.Output:
    """BokehJS and our style sheet, as the state of one widget that every figure shares.

    Put in a cell's output instead, they would swell the saved notebook, and be lost when that cell is run again.
    """
    library = "\n".join(Resources(mode="inline", components=["bokeh", "bokeh-widgets", "bokeh-tables"]).js_raw)
    mends, rules = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("bridge.js", "panels.css"))
    script = f"if (!window.Bokeh?.Tables) {{ (function (define, exports) {{\n{library}\n}}).call(window) }}\n{mends}"
    outputs = [
        {"output_type": "display_data", "data": {kind: text}, "metadata": {}}
        for kind, text in (("application/javascript", script), ("text/html", f"<style>{rules}</style>"))
    ]
    return ipywidgets.Output(outputs=outputs, layout={"display": "none"})
