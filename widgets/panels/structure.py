"""The shown pairs on the structure."""

from collections.abc import Set
from typing import Any

import ipywidgets

from covarlab.export.pairs import KINDS
from covarlab.structure.reading import LOW_PLDDT
from covarlab.widgets.panels.base import Panel, dropdown, key, note, row
from covarlab.widgets.scene import PATH, SCALE, Scene
from covarlab.widgets.style import UNSURE
from covarlab.widgets.view import SELECTION, SHOWN
from covarlab.widgets.viewer import Viewer


class StructureView(Panel):
    """The 3D view. A click picks a residue or a pair."""

    watches = SHOWN | SELECTION | {"pair_colour", "structure_colour", "ligands", "path"}

    def build(self) -> list[ipywidgets.Widget]:
        if not self.view.has_structure:
            return [ipywidgets.HTML(note("There is no structure to show. Add one with with_structure(result, path)."))]
        self.scene = Scene(self.view)
        self.viewer = Viewer(self.scene.model, self._picked, height=375)
        self.legend = ipywidgets.HTML()
        ligands = ipywidgets.Checkbox(description="Ligands", indent=False, layout={"width": "auto"})
        controls = row(
            self.bind(dropdown("Pairs by", ["contact", "method"]), "pair_colour"),
            self.bind(dropdown("Chain", ["plain", "covariation", "conservation"]), "structure_colour"),
            self.bind(ligands, "ligands"),
        )
        return [controls, self.viewer, self.legend]

    def _picked(self, pick: dict[str, Any]) -> None:
        self.ask(**{"pair": None, "residue": None} | pick)

    def redraw(self, changed: Set[str]) -> None:
        view = self.view
        if not view.has_structure:
            return
        scene = self.scene
        self.viewer.show(links=scene.links(), picked=scene.picked(), colours=scene.colours(), ligands=view.ligands)
        if view.pair_colour == "contact":
            keys = [key(KINDS["touching"], "touch"), key(KINDS["apart"], "don't touch")]
            keys += [key(KINDS["between_copies"], "touch between copies")] * bool(view.pairs["between_copies"].any())
        else:
            keys = [key(view.colours[method], method) for method in view.drawn_methods]
        if view.path and view.pair:
            keys.append(key(PATH, " → ".join(view.names[step] for step in view.picked_path) or "no other path"))
        if view.structure_colour != "plain":
            what = "shown pairs" if view.structure_colour == "covariation" else "conserved"
            keys += [key(SCALE[0], f"least {what}"), key(SCALE[-1], f"most {what}")]
        elif scene.colours():
            keys.append(key(UNSURE, f"pLDDT under {LOW_PLDDT}"))
        self.legend.value = " ".join(keys)
