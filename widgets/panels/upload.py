"""From two upload buttons to an Explorer, for those who don't want to see code."""

import io
from typing import Any

import ipywidgets

import covarlab as cl
from covarlab.widgets.bridge import Canvas
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import row
from covarlab.widgets.panels.explorer import Explorer
from covarlab.widgets.panels.keeping import Kept


class Upload(Kept):
    """Upload an alignment and perhaps a structure, and explore them, with no code to write.

    Attributes:
        result, explorer: The last analysis, and its panel.
    """

    def __init__(self) -> None:
        self.result: Any = None
        self.explorer: Any = None
        wide = {"width": "auto"}
        self.files = [
            ipywidgets.FileUpload(description=label, layout=wide) for label in ("Alignment", "Structure (optional)")
        ]
        self.button = ipywidgets.Button(description="Analyze", button_style="primary", disabled=True)
        example = ipywidgets.Button(description="Or try an example", layout=wide)
        self.message, self._progress, self._holder = ipywidgets.HTML(), ipywidgets.Output(), ipywidgets.VBox()
        super().__init__([row(*self.files, self.button, example), self.message, self._progress, self._holder, Canvas()])
        for upload in self.files:
            upload.observe(self._chosen, "value")
        self.button.on_click(lambda _: self._analyze(*map(_opened, self.files)))
        example.on_click(lambda _: self._analyze(*cl.example("rhomboid")))
        self._chosen()

    def _chosen(self, _change: Any = None) -> None:
        names = [upload.value[0]["name"] for upload in self.files if upload.value]
        self.button.disabled = not self.files[0].value
        self.message.value = note(
            " and ".join(names) or "FASTA, A3M, Stockholm or Clustal; PDB or mmCIF; gzipped or not."
        )

    def _analyze(self, alignment: Any, structure: Any) -> None:
        self.message.value = note("Working…")
        with self._progress:
            try:
                result = cl.analyze(alignment, structure)
            except (ValueError, OSError, cl.ConvergenceError) as error:  # what was shown stays
                self.message.value = note(str(error), "error")
            else:
                self.result, self.explorer = result, Explorer(result)
                self._holder.children, self.message.value = [self.explorer], ""
        self._progress.clear_output(wait=self.message.value != "")


def _opened(upload: ipywidgets.FileUpload) -> io.BytesIO | None:
    if not upload.value:
        return None
    file = io.BytesIO(upload.value[0]["content"])
    file.name = upload.value[0]["name"]
    return file
