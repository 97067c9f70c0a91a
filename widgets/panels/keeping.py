"""A picture of each panel that stays in the saved notebook, for a reader who has no kernel.

A widget's state is not saved with the notebook. So a panel is displayed as two outputs: the live widget, and a still
that is brought up to date whenever the panel has been left alone for a moment. While the widget lives, the style sheet
hides the still; when it does not, the still hides JupyterLab's error.
"""

import asyncio
import base64
import io
from collections.abc import Iterator
from html import escape
from typing import Any

import ipywidgets
from bokeh.models import DataTable, LayoutDOM
from IPython import get_ipython
from IPython.display import display

from covarlab.widgets.bridge import Canvas
from covarlab.widgets.files.figures import as_png
from covarlab.widgets.viewer import Viewer

_QUIET = 0.8  # seconds
_MOST_BYTES = 200_000  # of pictures in one still, which base64 makes a third larger
_STYLE = """<style>
.jp-OutputArea-child:has(+ .jp-OutputArea-child .covarlab-still):not(:has(.covarlab)) { display: none }
.covarlab-still .covarlab-note { color: gray; font-size: 12px; margin-left: 6px }
.covarlab-still .covarlab-key { margin-right: 12px }
.covarlab-still img { max-width: 100%; vertical-align: top; background: white }
</style>"""


class Kept(ipywidgets.VBox):
    """A box that leaves a still of itself in the notebook."""

    def __init__(self, children: Any = (), **options: Any) -> None:
        super().__init__(children, **options)
        self.add_class("covarlab")
        self._handles: list[Any] = []
        self._timer: asyncio.TimerHandle | None = None
        self._last_still = ""
        self._pictures: dict[Canvas, tuple[int, bytes]] = {}

    def recipe(self) -> str:
        """The lines of Python that recreate what is shown, if the cell above does not."""
        return ""

    def keep_soon(self, *_: object) -> None:
        """Renew the still, once nothing has changed for a moment."""
        if not self._handles:
            return
        if self._timer:
            self._timer.cancel()
        try:
            self._timer = asyncio.get_running_loop().call_later(_QUIET, self._keep)
        except RuntimeError:  # a thread of the user's own; the next cell's end will do
            self._timer = None

    def _ipython_display_(self) -> None:
        display(self._repr_mimebundle_() | {"text/plain": ""}, raw=True)
        shell = get_ipython()
        if shell and not self._handles:
            shell.events.register("post_run_cell", self._keep)
        self._last_still = self._still()
        self._handles.append(display(self._bundle(), raw=True, display_id=True))

    def _keep(self, *_: object) -> None:
        still = self._still()
        if still != self._last_still:
            self._last_still = still
            for handle in filter(None, self._handles):
                handle.update(self._bundle(), raw=True)

    def _bundle(self) -> dict[str, str]:
        return {"text/html": self._last_still, "text/plain": f"<{type(self).__name__}>"}

    def _still(self) -> str:
        parts = list(self._parts(self))
        pictures = [part for part in parts if isinstance(part, bytes)]
        scale = min(1, _MOST_BYTES / (sum(map(len, pictures)) or 1))
        html = [part if isinstance(part, str) else _image(part, scale) for part in parts]
        code = f"<pre>{escape(self.recipe())}</pre>" if self.recipe() else ""
        return f'{_STYLE}<div class="covarlab-still">{"".join(html)}{code}</div>'

    def _parts(self, widget: ipywidgets.Widget) -> Iterator[str | bytes]:
        """The pictures and the text that are in sight, in order."""
        if widget.layout.display == "none" or "covarlab-live" in widget._dom_classes:
            return
        if isinstance(widget, Canvas):
            if widget.model is not None and not isinstance(widget.model, DataTable):
                if self._pictures.get(widget, (None,))[0] != widget.revision:
                    self._pictures[widget] = widget.revision, as_png(widget.model)
                yield self._pictures[widget][1]
        elif isinstance(widget, Viewer):
            yield from filter(None, [widget.picture])
        elif isinstance(widget, ipywidgets.HTML):
            yield f"<div>{widget.value}</div>"
        elif isinstance(widget, ipywidgets.Tab):
            yield from self._parts(widget.children[widget.selected_index])
        else:
            for child in getattr(widget, "children", ()):
                yield from self._parts(child)


def _image(picture: bytes, scale: float) -> str:
    """A picture as HTML, made to take about `scale` of its bytes."""
    from PIL import Image

    image: Image.Image = Image.open(io.BytesIO(picture))
    width, kind = image.width, str(image.format).lower()
    budget = scale * len(picture)
    while len(picture) > budget:
        image = image.convert("RGB").resize((int(0.85 * image.width), int(0.85 * image.height)))
        image.save(smaller := io.BytesIO(), kind := "jpeg", quality=80)
        picture = smaller.getvalue()
    return f'<img width="{width}" alt="A picture of the figure" src="data:image/{kind};base64,{base64.b64encode(picture).decode()}">'


class Figure(Kept):
    """Show a plot in a notebook, with no network. The saved notebook keeps a picture of it.

    Args:
        plot: A Bokeh figure or layout, such as those of `covarlab.widgets.plots`. Attach any callbacks first.
        options: Those of any ipywidgets box, such as `layout`.
    """

    def __init__(self, plot: LayoutDOM | None = None, **options: Any) -> None:
        self._canvas = Canvas()
        super().__init__([self._canvas], **options)
        self.show(plot)

    @property
    def model(self) -> LayoutDOM | None:
        """The plot that is shown."""
        return self._canvas.model

    def show(self, plot: LayoutDOM | None) -> None:
        """Show another plot in its place."""
        self._canvas.show(plot)
        if plot is not None:
            plot.document.on_change(self._plot_changed)
        self.keep_soon()

    def _plot_changed(self, _event: Any) -> None:
        self.keep_soon()
