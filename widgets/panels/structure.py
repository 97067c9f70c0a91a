"""The shown pairs on the structure."""

from collections.abc import Set
from typing import Any

import ipywidgets

from covarlab.widgets.controls import COLOURING, SELECTION, SHOWN
from covarlab.widgets.markup import key, note
from covarlab.widgets.panels.base import NO_STRUCTURE, Panel, checkbox, dropdown, row
from covarlab.widgets.scene import PATH, Scene
from covarlab.widgets.style import PICKED, told_apart
from covarlab.widgets.tracks import TRACKS
from covarlab.widgets.viewer import Viewer


class StructureView(Panel):
    """The shown pairs as rods on the structure, in 3D. Click a residue or a rod to pick it, and beside them to clear."""

    watches = SHOWN | SELECTION | COLOURING | {"pair_colour", "ligands", "path"}

    def build(self) -> list[ipywidgets.Widget]:
        if not self.shown.has_structure:
            return [ipywidgets.HTML(note(NO_STRUCTURE))]
        self.scene = Scene(self.view)
        self._drawn = self.view.structure
        self.viewer = Viewer(self.scene.model, self.pick, height=395)
        self.legend = ipywidgets.HTML()
        controls = row(
            self.bind(dropdown("Pairs by", ["contact", "method"]), "pair_colour"),
            self.bind(dropdown("Chain", TRACKS), "structure_colour"),
            self.bind(checkbox("Ligands"), "ligands"),
        )
        if len(self.shown.structures) == 1:
            return [controls, self.viewer, self.legend]
        options = list(zip(told_apart(self.shown.structures), self.shown.structures, strict=True))
        self.other = dropdown("compared with", [("nothing", ""), *options])
        self.other.observe(self._other_chosen, "value")
        which = row(self.bind(dropdown("Structure", options), "structure"), self.other)
        return [which, controls, self.viewer, self.legend]

    def _other_chosen(self, change: Any) -> None:
        if change.new != self.view.structure:
            self.ask(compared=change.new or None)
        elif self.view.compared:  # the two change places
            self.ask(structure=self.view.compared)
        else:
            self.other.value = ""

    def redraw(self, changed: Set[str]) -> None:
        view, shown = self.view, self.shown
        if not shown.has_structure:
            return
        if view.structure != self._drawn:
            self._drawn = view.structure
            self.viewer.switch(self.scene.model, **self.scene.parts())
        self.viewer.show(**self.scene.parts())
        if len(shown.structures) > 1:
            self.other.value = view.compared or ""
        keys = self.scene.keys(view.n)
        if shown.picked:
            keys.append((PICKED, shown.picked))
        if view.path and view.pair:
            keys.append((PATH, " → ".join(shown.names[step] for step in shown.picked_path) or "no other path"))
        self.legend.value = " ".join(key(*own) for own in keys)
