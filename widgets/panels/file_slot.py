"""A place for one uploaded file, which can be replaced or removed."""

import io
from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

import ipywidgets
import traitlets

from covarlab.io.files import Source, read_text
from covarlab.widgets.markup import note

_MAX_BYTES = 500_000_000


class TextFile(NamedTuple):
    """A table that was read once, and can be opened again whenever its options change."""

    source: str
    text: str

    @classmethod
    def read(cls, source: Source) -> "TextFile":
        return cls(*read_text(source, _MAX_BYTES))

    def opened(self) -> io.StringIO:
        file = io.StringIO(self.text)
        file.name = self.source
        return file


class FileSlot(ipywidgets.HBox):
    """`content` is what `read` made of the file, or None. A file that can't be read leaves it as it was."""

    content = traitlets.Any(None, allow_none=True)

    def __init__(self, label: str, hint: str, read: Callable[[Source], Any], on_error: Callable[[Exception], None]):
        self._hint = hint
        self._read = read
        self._on_error = on_error
        self.upload = ipywidgets.FileUpload(description=label, tooltip=label, layout={"width": "auto"})
        self.name = ipywidgets.HTML()
        self.remove = ipywidgets.Button(icon="times", tooltip=f"Remove the {label.lower()}", layout={"width": "auto"})
        super().__init__([self.upload, self.name, self.remove], layout={"align_items": "center"})
        self.add_class("covarlab-file")
        self.upload.observe(self._uploaded, "value")
        self.remove.on_click(lambda _: self.load(None))
        self.load(None)

    def load(self, source: Any) -> None:
        """Take whatever `read` takes, or None to empty the slot."""
        try:
            content = None if source is None else self._read(source)
        except (ValueError, OSError) as error:
            self._on_error(error)
            return
        self.name.value = note(self._hint) if content is None else f"<b>{escape(content.source)}</b>"
        self.remove.layout.display = "none" if content is None else None
        self.content = content

    def _uploaded(self, change: Any) -> None:
        for sent in change.new:
            file = io.BytesIO(sent["content"])
            file.name = sent["name"]
            self.upload.value = ()  # or choosing the same file again would be no change
            self.load(file)
