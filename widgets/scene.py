"""What the 3D view draws, as plain data for scene.js."""

from collections.abc import Mapping, Set
from itertools import pairwise
from typing import Any

import gemmi
import numpy as np
import pandas as pd
from bokeh.palettes import Viridis256

from covarlab.analysis.columns import conservation, covariation
from covarlab.export.drawing import Drawing, mmcif
from covarlab.export.pairs import KINDS, kinds
from covarlab.structure.reading import LOW_PLDDT
from covarlab.widgets.style import PICKED, UNSURE
from covarlab.widgets.view import View

PLAIN, PATH = "#BBBBBB", "#56B4E9"
SCALE = Viridis256


class Scene:
    """`model` is fixed. The methods describe the parts that follow the view."""

    def __init__(self, view: View) -> None:
        self.view, self.drawing = view, Drawing(view.result)
        self.model = viewer_model(self.drawing.structure, self.drawing.positions, self.drawing.polymer)

    def links(self) -> list[dict[str, Any]]:
        """A rod for each shown pair that the structure has. The picked pair, or residue's pairs, are thicker."""
        view = self.view
        rods = {tuple(rod["pair"]): rod for rod in self.rods(view.pairs.drop_duplicates(["i", "j"]))}
        for pair, rod in rods.items():
            rod["radius"] *= 2 if view.residue in pair else 1
        marked = {(min(step), max(step)): PATH for step in pairwise(view.picked_path)}
        for pair, colour in (marked | ({view.pair: PICKED} if view.pair else {})).items():
            if found := rods.get(pair) or self._rod(pair[0], pair[1], False):
                rods[pair] = found | {"colour": colour, "radius": 0.5}
        return list(rods.values())

    def rods(self, pairs: pd.DataFrame) -> list[dict[str, Any]]:
        """Plain rods for a table's pairs."""
        view, rods = self.view, []
        for i, j, method, rank, kind in zip(
            *(pairs[k].tolist() for k in ("i", "j", "method", "rank")), kinds(pairs), strict=True
        ):
            if rod := self._rod(i, j, kind == "between_copies"):
                colour = KINDS[kind] if view.pair_colour == "contact" else view.colours[method]
                rods.append(rod | {"colour": colour, "radius": 0.22, "rank": rank})
        return rods

    def _rod(self, i: int, j: int, between_copies: bool) -> dict[str, Any] | None:
        ends, name = self.drawing.ends(i, j, between_copies), f"{self.view.names[i]} – {self.view.names[j]}"
        return ends and {"from": ends[0].point, "to": ends[1].point, "pair": [i, j], "name": name}

    def picked(self) -> list[int]:
        """The positions whose side chains are drawn."""
        return [position for position in (*(self.view.pair or ()), self.view.residue) if position is not None]

    def colours(self) -> dict[int, str]:
        """The cartoon's colour at each position; those left out are plain."""
        view = self.view
        if view.structure_colour == "plain":
            return dict.fromkeys(view.result.i.values[view.result.plddt_i.values < LOW_PLDDT].tolist(), UNSURE)
        if view.structure_colour == "conservation":
            values = conservation(view.result).values
        else:
            values = covariation(view.result, view.pairs).values
        shades = np.round(255 * values / (values.max() or 1)).clip(0).astype(int)
        return {position: SCALE[shade] for position, shade in zip(view.names, shades, strict=True)}


def viewer_model(shown: gemmi.Structure, positions: Mapping[str, int], polymer: Set[str]) -> dict[str, Any]:
    """The fixed part of a scene. Residues are named as in "A:52B"; those outside `polymer` are ligands."""
    shown.remove_alternative_conformations()
    own_chains = {label.rpartition(":")[0] for label in positions}
    atoms = [(site.chain.name in own_chains, f"{site.chain.name}:{site.residue.seqid}") for site in shown[0].all()]
    return {
        "cif": mmcif(shown),
        "positions": [positions.get(label) for _, label in atoms],
        "own": [k for k, (own, label) in enumerate(atoms) if own and label in polymer],
        "others": [k for k, (own, label) in enumerate(atoms) if not own and label in polymer],
        "ligands": [k for k, (_, label) in enumerate(atoms) if label not in polymer],
        "plain": PLAIN,
        "picked": PICKED,
    }
