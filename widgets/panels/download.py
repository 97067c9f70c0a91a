"""Links that download the kernel's files, however large, from any folder and under any server.

A link that held its file would hold it in the widget's state, and Voilà serves no files. So web/download.js asks for
one piece at a time through a hidden text box, and a hidden image, which is the stock widget for bytes, carries it.
"""

from html import escape
from pathlib import Path
from typing import Any

import ipywidgets

_PIECE = 4_000_000  # bytes


class Downloads(ipywidgets.Box):
    """Put it beside the HTML that holds its links. Only a file that was given a link can be asked for."""

    def __init__(self) -> None:
        self._paths: list[Path] = []
        self.request = ipywidgets.Text()
        self.reply = ipywidgets.Image()
        super().__init__([self.request, self.reply], layout={"display": "none"})
        self.add_class("covarlab-downloads")
        self.request.observe(self._answer, "value")

    def link(self, path: Path) -> str:
        """A file's name as a link, and its size."""
        self._paths.append(path.resolve())
        size = path.stat().st_size
        facts = f'data-file="{len(self._paths) - 1}" data-size="{size}"'
        amount = f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
        return f'<a href="#" title="Download" {facts}><u>{escape(path.name)}</u></a><span></span> ({amount})'

    def _answer(self, change: Any) -> None:
        """The reply starts with the request. The last one holds nothing more, so no piece is left behind."""
        number, start, _ = change.new.split()
        try:
            with self._paths[int(number)].open("rb") as file:
                file.seek(int(start))
                piece = file.read(_PIECE)
        except OSError:  # the browser finds the file short, and says so
            piece = b""
        self.reply.value = change.new.encode() + piece
