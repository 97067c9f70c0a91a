"""The shown pairs on the structure."""

from collections.abc import Set

import ipywidgets

from covarlab.widgets.controls import SELECTION, SHOWN
from covarlab.widgets.markup import key, note
from covarlab.widgets.panels.base import Panel, checkbox, dropdown, row
from covarlab.widgets.scene import PATH, Scene
from covarlab.widgets.style import PICKED
from covarlab.widgets.tracks import TRACKS
from covarlab.widgets.viewer import Viewer


class StructureView(Panel):
    """The shown pairs as rods on the structure, in 3D. Click a residue or a rod to pick it, and beside them to clear."""

    watches = SHOWN | SELECTION | {"pair_colour", "structure_colour", "predictor", "ligands", "path"}

    def build(self) -> list[ipywidgets.Widget]:
        if not self.shown.has_structure:
            return [ipywidgets.HTML(note("There is no structure to show. Add one with with_structure(result, path)."))]
        self.scene = Scene(self.view)
        self.viewer = Viewer(self.scene.model, self.pick, height=395)
        self.legend = ipywidgets.HTML()
        controls = row(
            self.bind(dropdown("Pairs by", ["contact", "method"]), "pair_colour"),
            self.bind(dropdown("Chain", TRACKS), "structure_colour"),
            self.bind(checkbox("Ligands"), "ligands"),
        )
        return [controls, self.viewer, self.legend]

    def redraw(self, changed: Set[str]) -> None:
        view, shown = self.view, self.shown
        if not shown.has_structure:
            return
        self.viewer.show(**self.scene.parts())
        keys = self.scene.keys(view.n)
        if shown.picked:
            keys.append((PICKED, shown.picked))
        if view.path and view.pair:
            keys.append((PATH, " → ".join(shown.names[step] for step in shown.picked_path) or "no other path"))
        self.legend.value = " ".join(key(*own) for own in keys)
