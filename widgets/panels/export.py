"""A button that writes what is shown to a file."""

import os
from itertools import chain, count
from pathlib import Path
from typing import Any

import ipywidgets

from covarlab.widgets.files import export, export_mutations
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, dropdown, row
from covarlab.widgets.panels.download import Downloads

_KINDS = {
    "Pairs, as CSV": ".csv",
    "Pairs, as CASP RR": ".rr",
    "PyMOL script": ".pml",
    "ChimeraX script": ".cxc",
    "Map, as SVG": ".svg",
    "Map, as PDF": ".pdf",
    "Map, as PNG": ".png",
    "Web page with map and 3D": ".html",
    "Mutations, as CSV": "-mutations.csv",
    "Mutations' heat map, as SVG": "-mutations.svg",
    "Mutations' heat map, as PDF": "-mutations.pdf",
    "The whole result": ".nc",
}
_USUAL_NAME = "covariation"


class Export(Panel):
    """A button that writes what is shown to a file, never over one that is there, and offers it for download."""

    def build(self) -> list[ipywidgets.Widget]:
        self.kind = dropdown("Write", _KINDS.items())
        self.name = ipywidgets.Text(_USUAL_NAME, description="named")
        self.button = ipywidgets.Button(description="Export", button_style="primary")
        self.message = ipywidgets.HTML().add_class("covarlab-live")
        self.downloads = Downloads()
        self.button.on_click(self._export)
        return [row(self.kind, self.name, self.button), self.message, self.downloads]

    def _export(self, _button: Any) -> None:
        self.message.value = note("Writing…")
        try:
            write = export_mutations if self.kind.value.startswith("-mutations") else export
            written = write(self.view, _unused(self.name.value.strip(), self.kind.value))
        except (ValueError, OSError) as error:
            self.message.value = note(str(error), "error")
        else:
            links = ", ".join(map(self.downloads.link, written))
            self.message.value = f"Download {links} {note(f'Also saved in {written[0].resolve().parent}')}"


def _unused(name: str, suffix: str) -> Path:
    """The file that a name means, in whichever folder it says, numbered if it is taken."""
    stem = Path(name.removesuffix(suffix)).expanduser()
    if not name or name.endswith(("/", os.sep)):
        stem /= _USUAL_NAME
    numbered = (stem.with_name(f"{stem.name}-{number}{suffix}") for number in count(2))
    return next(path for path in chain([stem.with_name(stem.name + suffix)], numbered) if not path.exists())
