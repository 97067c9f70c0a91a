"""A button that writes what is shown to a file, and the paragraph that says what was done."""

import os
from collections.abc import Set
from html import escape
from itertools import chain, count
from pathlib import Path
from typing import Any

import ipywidgets

from covarlab.export.mutations import write_mutations
from covarlab.io.files import write_text
from covarlab.msa.alphabet import PROTEIN
from covarlab.report import citations, methods_text
from covarlab.result.layout import is_complex
from covarlab.result.settings import settings_of
from covarlab.widgets.controls import COLOURING, CONTACTS, ORDER
from covarlab.widgets.files import export, figures
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, dropdown, row
from covarlab.widgets.panels.download import Downloads

_FIGURE, _MUTATIONS, _METHODS, _REFERENCES = "figure", "-mutations.csv", "-methods.txt", ".bib"
_KINDS = {
    "Pairs, as CSV": ".csv",
    "Pairs, as CASP RR": ".rr",
    "Pairs, in dot-bracket": ".dbn",
    "A figure": _FIGURE,
    "PyMOL script": ".pml",
    "ChimeraX script": ".cxc",
    "Web page with map and 3D": ".html",
    "Mutations, as CSV": _MUTATIONS,
    "The methods paragraph": _METHODS,
    "Its references, as BibTeX": _REFERENCES,
    "The whole result": ".nc",
}
_PLOTS = {
    "the contact map": "contact_map",
    "the picked pair's residues": "combinations",
    "the interface": "interface",
    "the tree and the alignment": "history",
    "the sectors' matrix": "sector_matrix",
    "the rows along the sectors": "projections",
    "what tells groups apart": "specificity",
    "the groups' residues": "group_residues",
    "the structures' support": "support",
    "the mutations' heat map": "mutations",
    "the alignment's quality": "quality",
    "contacts found": "contacts_found",
    "precision by range": "precision",
    "the methods' overlap": "overlap",
    "the UpSet plot": "upset",
    "periodicity": "periodicity",
    "indirect paths": "paths",
    "the network": "network",
    "transitivity": "transitivity",
}
_USUAL_NAME = "covariation"


class Export(Panel):
    """A button that writes what is shown to a file, never over one that is there; and the methods, for your paper."""

    watches = CONTACTS | ORDER | COLOURING

    def build(self) -> list[ipywidgets.Widget]:
        self.kind = dropdown("Write", self._suitable(_KINDS))
        self.name = ipywidgets.Text(_USUAL_NAME, description="named")
        self.button = ipywidgets.Button(description="Export", button_style="primary")
        self.plot = dropdown("of", self._suitable(_PLOTS))
        self.format = dropdown("as", [(suffix[1:].upper(), suffix) for suffix in figures.SUFFIXES])
        self.width = ipywidgets.FloatText(89, description="Width (mm)", step=1, layout={"width": "150px"})
        self.width.tooltip = "A journal's column is about 89 mm wide, and its page 183 mm"
        self.font = ipywidgets.FloatText(7, description="Font (pt)", step=0.5, layout={"width": "130px"})
        self._of_figure = row(self.plot, self.format, self.width, self.font)
        self.message = ipywidgets.HTML().add_class("covarlab-live")
        self.downloads = Downloads()
        self.paragraph = ipywidgets.HTML().add_class("covarlab-methods")
        self.kind.observe(self._kind_chosen, "value")
        self._kind_chosen()
        self.button.on_click(self._export)
        return [row(self.kind, self.name, self.button), self._of_figure, self.message, self.downloads, self.paragraph]

    def redraw(self, changed: Set[str]) -> None:
        heading = f"<b>Methods</b> {note('What was done, for your paper. Click it to select it.')}"
        self.paragraph.value = f"{heading}<p>{escape(self._methods_text())}</p>"

    def _suitable(self, options: dict[str, str]) -> list[tuple[str, str]]:
        result = self.view.result
        applies = {".dbn": settings_of(result).alphabet is not PROTEIN, "interface": is_complex(result)}
        return [(label, value) for label, value in options.items() if applies.get(value, True)]

    def _kind_chosen(self, _change: Any = None) -> None:
        self._of_figure.layout.display = None if self.kind.value == _FIGURE else "none"

    def _methods_text(self) -> str:
        return methods_text(self.view.result, *self.shown.analyses, **self.shown.contact_options)

    def _export(self, _button: Any) -> None:
        self.message.value = note("Writing…")
        try:
            written = self._write(self.name.value.strip(), self.kind.value)
        except (ValueError, OSError) as error:
            self.message.value = note(str(error), "error")
        else:
            links = ", ".join(map(self.downloads.link, written))
            self.message.value = f"Download {links} {note(f'Also saved in {written[0].resolve().parent}')}"

    def _write(self, name: str, kind: str) -> list[Path]:
        if kind == _FIGURE:
            path = _unused(name.removesuffix(self.format.value), f"-{self.plot.value}{self.format.value}")
            return export(self.view, path, plot=self.plot.value, width_mm=self.width.value, font_size=self.font.value)
        path = _unused(name, kind)
        if kind == _MUTATIONS:
            write_mutations(self.shown.effects, path)
        elif kind == _METHODS:
            write_text(path, f"{self._methods_text()}\n")
        elif kind == _REFERENCES:
            write_text(path, citations(self.view.result, *self.shown.analyses))
        else:
            return export(self.view, path)
        return [path]


def _unused(name: str, suffix: str) -> Path:
    """The file that a name means, in whichever folder it says, numbered if it is taken."""
    stem = Path(name.removesuffix(suffix)).expanduser()
    if not name or name.endswith(("/", os.sep)):
        stem /= _USUAL_NAME
    numbered = (stem.with_name(f"{stem.name}-{number}{suffix}") for number in count(2))
    return next(path for path in chain([stem.with_name(stem.name + suffix)], numbered) if not path.exists())
