"""A button that writes what is shown to a file."""

import base64
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets

from covarlab.result.storage import save
from covarlab.widgets.files import export
from covarlab.widgets.panels.base import Panel, dropdown, note, row

_KINDS = {
    "Pairs, as CSV": ".csv",
    "Pairs, as CASP RR": ".rr",
    "PyMOL script": ".pml",
    "ChimeraX script": ".cxc",
    "Map, as SVG": ".svg",
    "Map, as PDF": ".pdf",
    "Map, as PNG": ".png",
    "Web page with map and 3D": ".html",
    "The whole result": ".nc",
}
_LARGEST_LINK = 20_000_000


class Export(Panel):
    """Writes into the kernel's folder, never over a file that is there, and offers the file for download."""

    def build(self) -> list[ipywidgets.Widget]:
        self.kind, self.name = dropdown("Write", _KINDS.items()), ipywidgets.Text("covariation", description="named")
        self.button, self.message = ipywidgets.Button(description="Export", button_style="primary"), ipywidgets.HTML()
        self.button.on_click(self._export)
        return [row(self.kind, self.name, self.button), self.message]

    def _export(self, _button: Any) -> None:
        stem = Path(self.name.value).name.removesuffix(self.kind.value) or "covariation"
        path, number = Path(stem + self.kind.value), 1
        try:
            while path.exists():
                path = Path(f"{stem}-{(number := number + 1)}{self.kind.value}")
            if path.suffix == ".nc":
                save(self.view.result, path)
            written = [path] if path.suffix == ".nc" else export(self.view, path)
        except (ValueError, OSError) as error:
            self.message.value = note(str(error), "error")
        else:
            self.message.value = f"Wrote {', '.join(map(_link, written))} {note(f'in {Path.cwd()}')}"


def _link(path: Path) -> str:
    name = escape(path.name)
    if path.stat().st_size > _LARGEST_LINK:
        return name
    data = base64.b64encode(path.read_bytes()).decode()
    return f'<a download="{name}" href="data:application/octet-stream;base64,{data}"><u>{name}</u></a>'
