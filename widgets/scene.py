"""What the 3D view draws, as plain data: for web/scene.js, and for the scripts of other viewers."""

from collections.abc import Mapping, Set
from itertools import pairwise
from typing import Any

import gemmi
import pandas as pd

from covarlab.export.drawing import KINDS, PLAIN, Drawing, Rod, Sketch, kinds, mmcif
from covarlab.widgets.comparison import UNKNOWN
from covarlab.widgets.controls import CANDIDATES
from covarlab.widgets.style import PICKED
from covarlab.widgets.view import View

PATH = "#56B4E9"
_KEYS = {"touching": "touch", "apart": "don't touch", "between_copies": "touch between copies"}


class Scene:
    """`model` is the shown structure. The methods describe the parts that are drawn on it."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.shown = view.shown

    @property
    def drawing(self) -> Drawing:
        return self.shown.memo("drawing", {"structure"}, lambda: Drawing(self.view.result))

    @property
    def model(self) -> dict[str, Any]:
        def model() -> dict[str, Any]:
            atoms = viewer_model(self.drawing.structure, self.drawing.positions, self.drawing.polymer)
            return atoms | {"names": self.shown.names, "view": self.shown.mark}

        return self.shown.memo("model", {"structure"}, model)

    def candidates(self) -> list[tuple[int, int, Rod]]:
        """Every rod that some threshold shows, with the first n that does and the first that no longer does.

        Coloured by method, a pair has a rod for each method that holds it, and is drawn in stripes.
        """

        def rods() -> list[tuple[int, int, Rod]]:
            table = self.shown.candidates
            if self.view.pair_colour == "method":
                groups, colours, until = table["method"].tolist(), self.shown.colours, table["until"]
            elif comparison := self.shown.comparison:
                groups, colours, until = table["touches"].tolist(), comparison.colours, table["leads_until"]
            else:
                groups, colours, until = kinds(table).tolist(), KINDS, table["leads_until"]
            found = self.drawing.rods(table, groups, colours)
            spans = zip(table["since"].tolist(), until.tolist(), found, strict=True)
            return [(since, until, rod) for since, until, rod in spans if rod]

        return self.shown.memo("rods", CANDIDATES | {"pair_colour"}, rods, self.shown.most)

    def rods(self) -> list[Rod]:
        return [rod for since, until, rod in self.candidates() if since <= self.view.n < until]

    def marked(self) -> list[Rod]:
        """The thick rods: the picked pair, whether or not it is among those shown, and its path."""
        steps = [(min(step), max(step)) for step in pairwise(self.shown.picked_path)]
        groups = dict.fromkeys(steps, "path") | ({self.view.pair: "picked"} if self.view.pair else {})
        if not groups:
            return []
        table: pd.DataFrame = self.shown.table_of(list(groups))
        return list(filter(None, self.drawing.rods(table, list(groups.values()), {"path": PATH, "picked": PICKED})))

    def picked(self) -> list[int]:
        """The positions whose side chains are drawn."""
        return [position for position in (*(self.view.pair or ()), self.view.residue) if position is not None]

    def colours(self) -> dict[int, str]:
        """The cartoon's colour at each position; those left out are plain."""
        return self.shown.track.colours(self.shown.track_values(self.view.n))

    def keys(self, n: int) -> list[tuple[str, str]]:
        """The colours in use at a threshold, and what they stand for."""
        shown = self.shown
        if self.view.pair_colour == "method":
            keys = [(shown.colours[method], method) for method in shown.drawn_methods]
        elif shown.comparison:
            present = shown.memo("kinds", CANDIDATES, lambda: set(shown.candidates["touches"]))
            keys = [(own, kind) for kind, own in shown.comparison.colours.items() if kind != UNKNOWN or kind in present]
        else:
            is_oligomer = shown.memo("oligomer", CANDIDATES, lambda: shown.candidates["between_copies"].any())
            keys = [(KINDS[kind], text) for kind, text in _KEYS.items() if is_oligomer or kind != "between_copies"]
        return keys + shown.track.keys(shown.track_values(n))

    def parts(self) -> dict[str, Any]:
        """The scene as web/scene.js takes it. It has the rods of every threshold, and picks those of `n`."""

        def links() -> list[dict[str, Any]]:
            return [{"since": since, "until": until, **as_link(rod)} for since, until, rod in self.candidates()]

        return {
            "rods": self.shown.memo("links", CANDIDATES | {"pair_colour"}, links, self.shown.most),
            "n": self.view.n,
            "marked": list(map(as_link, self.marked())),
            "residue": self.view.residue,
            "picked": self.picked(),
            "colours": self.colours(),
            "ligands": self.view.ligands,
        }

    def sketch(self) -> Sketch:
        """The scene as the scripts for PyMOL and ChimeraX take it."""
        picked = dict.fromkeys(self.picked(), PICKED)
        return Sketch(self.drawing, self.rods(), self.marked(), self.colours(), picked, self.view.ligands)


def as_link(rod: Rod) -> dict[str, Any]:
    return {"from": rod.ends[0].point, "to": rod.ends[1].point, "pair": list(rod.pair), "colour": rod.colour}


def viewer_model(shown: gemmi.Structure, positions: Mapping[str, int], polymer: Set[str]) -> dict[str, Any]:
    """The fixed part of a scene. Residues are named as in "A:52B"; those outside `polymer` are ligands."""
    shown.remove_alternative_conformations()
    own_chains = {label.rpartition(":")[0] for label in positions}
    atoms = [(site.chain.name in own_chains, f"{site.chain.name}:{site.residue.seqid}") for site in shown[0].all()]
    return {
        "cif": mmcif(shown),
        "positions": [positions.get(label) for _, label in atoms],
        "names": {},
        "own": [k for k, (own, label) in enumerate(atoms) if own and label in polymer],
        "others": [k for k, (own, label) in enumerate(atoms) if not own and label in polymer],
        "ligands": [k for k, (_, label) in enumerate(atoms) if label not in polymer],
        "plain": PLAIN,
        "picked": PICKED,
    }
