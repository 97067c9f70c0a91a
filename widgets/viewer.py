"""An nglview widget that shows a scene, and gives the present one to each new view."""

import base64
import json
from collections.abc import Callable
from typing import Any

import traitlets
from IPython.utils.capture import capture_output

from covarlab.widgets.markup import web_file

with capture_output():  # importing nglview displays a widget, whose front end is not found
    import nglview

nglview.color.ColormakerRegistry.close()

_SCRIPT = "".join(map(web_file, ("picture.js", "scene.js", "viewer.js")))


class Viewer(nglview.NGLWidget):
    """`model` holds a scene's atoms, and `show` changes what is drawn on them."""

    # nglview 4.0.1 asks for its front end at 4.0, but ships 3.1.5.
    _model_module_version = traitlets.Unicode(">=3.1.5").tag(sync=True)
    _view_module_version = traitlets.Unicode(">=3.1.5").tag(sync=True)

    def __init__(self, model: dict[str, Any], on_pick: Callable[[dict[str, Any]], None], height: int) -> None:
        self._model = model
        self._on_pick = on_pick
        self.scene: dict[str, Any] = {}
        self.picture: bytes | None = None  # as the browser last drew it
        self.on_picture: Callable[[], None] = lambda: None
        super().__init__(height=f"{height}px", width="400px", layout={"height": f"{height}px", "overflow": "hidden"})
        self.add_class("covarlab-viewer")

    def show(self, **parts: Any) -> None:
        """Redraw the parts that differ. The camera stays where it is."""
        if changed := {name: part for name, part in parts.items() if part != self.scene.get(name, ...)}:
            self.scene |= changed
            self._remote_call("executeCode", args=[f"this.el.scene?.show({json.dumps(changed)})"])

    def switch(self, model: dict[str, Any], **parts: Any) -> None:
        """Show another structure in this one's place, with these parts. The camera stays where it is."""
        self._model = model
        self.scene |= parts
        self._remote_call("executeCode", args=[f"this.el.scene?.load({json.dumps(model)}, {json.dumps(self.scene)})"])

    def _initialize_threads(self) -> None:
        """nglview starts a polling thread for each widget, and never stops it. Messages need none."""
        self.on_msg(self._receive)

    def _remote_call(self, method_name: str, *args: Any, **options: Any) -> None:
        """nglview archives each call, to replay for new views, so that the widget's state grows without end."""
        self.send(self._get_remote_call_msg(method_name, *args, **options))

    def _receive(self, widget: Any, message: dict[str, Any], buffers: Any) -> None:
        if message.get("type") == "request_loaded":
            start = f"attach(this, NGL, {json.dumps(self._model)}); this.el.scene?.show({json.dumps(self.scene)})"
            self._remote_call("executeCode", args=[f"{_SCRIPT}\n{start}"])
        elif message.get("type") == "pick":
            self._on_pick(message["pick"])
        elif message.get("type") == "picture":
            self.picture = base64.b64decode(message["data"])
            self.on_picture()
        else:
            self._handle_nglview_custom_msg(widget, message, buffers)
