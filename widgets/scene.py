"""What the 3D view draws, as plain data for scene.js."""

from collections.abc import Mapping, Set
from itertools import pairwise
from typing import Any

import gemmi
import numpy as np
from bokeh.palettes import Viridis256

from covarlab.analysis.columns import conservation, covariation
from covarlab.result import structure_of
from covarlab.structure.distances import points_of
from covarlab.widgets.style import BLUE, ORANGE, PICKED
from covarlab.widgets.view import View

PLAIN, PATH = "#BBBBBB", "#009E73"
SCALE = Viridis256
_MOST_ATOMS = 30_000  # in a larger structure, only the mapped chains are drawn


class Scene:
    """`model` is fixed. The methods describe the parts that follow the view."""

    def __init__(self, view: View) -> None:
        self.view, result = view, view.result
        structure = structure_of(result)
        position_of = dict(zip(result.pdb_residue_i.values, result.i.values.tolist(), strict=True))
        polymer = {chain.label(k): residue for chain in structure.chains for k, residue in enumerate(chain.residues)}
        mapped = [label for label in position_of if label]
        own_chains = {label.rpartition(":")[0] for label in mapped}
        points = points_of([polymer[label] for label in mapped])
        self.points = dict(zip(map(position_of.get, mapped), points.cb.round(2).tolist(), strict=True))

        shown = structure.model.clone()
        if shown[0].count_atom_sites() > _MOST_ATOMS:
            for name in {chain.name for chain in shown[0]} - own_chains:
                shown[0].remove_chain(name)
        self.model = viewer_model(shown, {label: position_of[label] for label in mapped}, polymer.keys())

    def links(self) -> list[dict[str, Any]]:
        """A rod for each shown pair that the structure has. The picked pair, or residue's pairs, are thicker."""
        view, pairs = self.view, self.view.pairs
        pairs = pairs[pairs["contact"].notna()].drop_duplicates(["i", "j"])
        by_contact = np.where(pairs["contact"].to_numpy(bool), BLUE, ORANGE)
        colours = by_contact if view.pair_colour == "contact" else pairs["method"].map(view.colours)
        rods = {
            (i, j): (colour, 0.45 if view.residue in (i, j) else 0.22)
            for i, j, colour in zip(pairs["i"].tolist(), pairs["j"].tolist(), colours.tolist(), strict=True)
        }
        rods |= {(min(step), max(step)): (PATH, 0.5) for step in pairwise(view.picked_path)}
        if view.pair and self.points.keys() >= set(view.pair):
            rods[view.pair] = PICKED, 0.5
        return [self._link(*pair, *look) for pair, look in rods.items()]

    def _link(self, i: int, j: int, colour: str, radius: float) -> dict[str, Any]:
        ends = {"from": self.points[i], "to": self.points[j]}
        name = f"{self.view.names[i]} – {self.view.names[j]}"
        return ends | {"pair": [i, j], "name": name, "colour": colour, "radius": radius}

    def picked(self) -> list[int]:
        """The positions whose side chains are drawn."""
        return [position for position in (*(self.view.pair or ()), self.view.residue) if position is not None]

    def colours(self) -> dict[int, str]:
        """The cartoon's colour at each position; those left out are plain."""
        view = self.view
        if view.structure_colour == "plain":
            return {}
        if view.structure_colour == "conservation":
            values = conservation(view.result, view.sample).values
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
        "cif": _mmcif(shown),
        "positions": [positions.get(label) for _, label in atoms],
        "own": [k for k, (own, label) in enumerate(atoms) if own and label in polymer],
        "others": [k for k, (own, label) in enumerate(atoms) if not own and label in polymer],
        "ligands": [k for k, (_, label) in enumerate(atoms) if label not in polymer],
        "plain": PLAIN,
        "picked": PICKED,
    }


def _mmcif(model: gemmi.Structure) -> str:
    """NGL reads gemmi's mmCIF whatever the chains are called, so long as they have a name."""
    if model[0].find_chain(""):
        model.rename_chain("", "_x")
    model.setup_entities()
    model.assign_label_seq_id(force=True)
    groups = gemmi.MmcifOutputGroups(True, auth_all=True, assembly=False, conn=False)
    return model.make_mmcif_document(groups).as_string()
