"""A button that writes what is shown to a file, and the paragraph that says what was done."""

import os
from collections.abc import Set
from contextlib import suppress
from html import escape
from itertools import chain, count
from pathlib import Path
from typing import Any

import ipywidgets
import xarray as xr

from covarlab.errors import InputError
from covarlab.export.mutations import write_mutations
from covarlab.io.files import write_text
from covarlab.msa.alphabet import PROTEIN
from covarlab.report import citations, methods_text
from covarlab.result.layout import is_complex
from covarlab.result.settings import settings_of
from covarlab.widgets.controls import COLOURING, SHOWN
from covarlab.widgets.files import export, figures
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, checkbox, dropdown, row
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
_WIDE = {"history", "support", "mutations", "quality", "precision", "periodicity", "paths", "transitivity"}
_COLUMN, _PAGE = 89, 183  # mm, in a journal
_ANALYSIS_BEHIND = {  # what a file shows, by its name in `Shown`
    "sector_matrix": "sectors",
    "projections": "sectors",
    "specificity": "specificity",
    "mutations": "effects",
    _MUTATIONS: "effects",
}
_USUAL_NAME = "covariation"


class Export(Panel):
    """A button that writes what is shown to a file, never over one that is there; and the methods, for your paper."""

    watches = SHOWN | COLOURING

    def build(self) -> list[ipywidgets.Widget]:
        self.kind = dropdown("Write", self._suitable(_KINDS))
        self.name = ipywidgets.Text(_USUAL_NAME, description="named")
        self.button = ipywidgets.Button(description="Export", button_style="primary")
        self.plot = dropdown("of", self._suitable(_PLOTS))
        self.format = dropdown("as", [(suffix[1:].upper(), suffix) for suffix in figures.SUFFIXES])
        self.width = ipywidgets.FloatText(_COLUMN, description="Width (mm)", step=1, layout={"width": "150px"})
        self.width.tooltip = f"A journal's column is about {_COLUMN} mm wide, and its page {_PAGE} mm"
        self.font = ipywidgets.FloatText(7, description="Font (pt)", step=0.5, layout={"width": "130px"})
        self.titled = checkbox("Title")
        self.titled.value = True
        self._of_figure = row(self.plot, self.format, self.width, self.font, self.titled)
        self.only_shown = checkbox("Describe only the methods that are shown")
        self._exported: set[str] = set()
        self.message = ipywidgets.HTML().add_class("covarlab-live")
        self.downloads = Downloads()
        self.paragraph = ipywidgets.HTML().add_class("covarlab-methods")
        self.kind.observe(self._kind_chosen, "value")
        self._kind_chosen()
        self.plot.observe(self._plot_chosen, "value")
        self.only_shown.observe(lambda _: self.redraw(SHOWN), "value")
        self.button.on_click(self._export)
        about = note("For your paper: this view, and the analyses whose files you export. Click the text to select it.")
        heading = row(ipywidgets.HTML(f"<b>Methods</b> {about}"), self.only_shown)
        controls = row(self.kind, self.name, self.button)
        return [controls, self._of_figure, self.message, self.downloads, heading, self.paragraph]

    def redraw(self, changed: Set[str]) -> None:
        self.paragraph.value = f"<p>{escape(methods_text(*self._reported()))}</p>"

    def _reported(self) -> list[xr.Dataset]:
        """The result with this view, then each analysis behind the threshold, the chain's colours or an exported file."""
        view, shown = self.view, self.shown
        result = view.kept_in_result()
        found = [result.sel(algorithm=shown.drawn_methods) if self.only_shown.value else result]
        for name in sorted({shown.track.analysis, *self._exported, "significance" if view.tested else ""} - {""}):
            with suppress(InputError):  # as when the groups have been taken away
                found.append(getattr(shown, name))
        return found

    def _suitable(self, options: dict[str, str]) -> list[tuple[str, str]]:
        result = self.view.result
        applies = {".dbn": settings_of(result).alphabet is not PROTEIN, "interface": is_complex(result)}
        return [(label, value) for label, value in options.items() if applies.get(value, True)]

    def _kind_chosen(self, _change: Any = None) -> None:
        self._of_figure.layout.display = None if self.kind.value == _FIGURE else "none"

    def _plot_chosen(self, change: Any) -> None:
        if self.width.value == (_PAGE if change.old in _WIDE else _COLUMN):  # unless it was typed
            self.width.value = _PAGE if change.new in _WIDE else _COLUMN

    def _export(self, _button: Any) -> None:
        self.message.value = note("Writing…")
        try:
            written = self._write(self.name.value.strip(), self.kind.value)
        except (ValueError, OSError) as error:
            self.message.value = note(str(error), "error")
        else:
            what = self.plot.value if self.kind.value == _FIGURE else self.kind.value
            self._exported.add(_ANALYSIS_BEHIND.get(what, ""))
            self.redraw(SHOWN)
            links = ", ".join(map(self.downloads.link, written))
            self.message.value = f"Download {links} {note(f'Also saved in {written[0].resolve().parent}')}"

    def _write(self, name: str, kind: str) -> list[Path]:
        if kind == _FIGURE:
            path = _unused(name.removesuffix(self.format.value), f"-{self.plot.value}{self.format.value}")
            size = {"width_mm": self.width.value, "font_size": self.font.value}
            return export(self.view, path, plot=self.plot.value, title=None if self.titled.value else "", **size)
        path = _unused(name, kind)
        if kind == _MUTATIONS:
            write_mutations(self.shown.effects, path)
        elif kind == _METHODS:
            write_text(path, f"{methods_text(*self._reported())}\n")
        elif kind == _REFERENCES:
            write_text(path, citations(*self._reported()))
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
