"""The model that viewers are given, and the atoms between which a pair is drawn."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import gemmi
import numpy as np
import pandas as pd
import xarray as xr

from covarlab.result.placement import mapped_chains, recorded_assembly
from covarlab.structure.chains import FORCE_FIELD_NAMES, Chain
from covarlab.structure.distances import anchor_atom
from covarlab.structure.motion import Motion
from covarlab.structure.reading import Structure

_MOST_ATOMS = 40_000  # past this, no more subunits are added

PLAIN = "#BBBBBB"
# From Okabe and Ito's palette for colour-blind readers.
KINDS = {"touching": "#0072B2", "between_copies": "#009E73", "apart": "#E69F00"}


def kinds(pairs: pd.DataFrame) -> np.ndarray:
    """For each pair, which of `KINDS` it is."""
    flags = [pairs[name].to_numpy(bool, na_value=False) for name in ("between_copies", "contact")]
    return np.select(flags, ["between_copies", "touching"], "apart")


@dataclass(frozen=True)
class End:
    """An atom of the drawn model."""

    chain: str
    number: str
    atom: str
    point: list[float]


@dataclass(frozen=True)
class Rod:
    """A pair of positions as it is drawn. `group` is its kind, or its method."""

    pair: tuple[int, int]
    ends: tuple[End, End]
    group: str
    colour: str


class Drawing:
    """The mapped chains inside their assembly, under names that are safe in any viewer's selections.

    One of several structures is laid on the first of them.

    `positions` and `polymer` name the model's residues as in "A:52B".
    """

    def __init__(self, result: xr.Dataset) -> None:
        source, chains, record = mapped_chains(result)
        assembly = recorded_assembly(source, chains, record)
        onto_first = Motion() if record.motion is None else Motion.from_rows(np.array(record.motion))
        position_of = dict(zip(result.pdb_residue_i.values, result.i.values.tolist(), strict=True))
        self.positions: dict[str, int] = {}
        self.polymer: set[str] = set()
        self._ends: dict[int, list[End]] = {}  # a position's own atom first, then those in the other copies

        model = gemmi.Model(1)
        for unit in (*assembly.own, *assembly.others):
            if unit not in assembly.own and model.count_atom_sites() > _MOST_ATOMS:
                break
            motion = unit.motion.then(onto_first)
            drawn_as = {piece.name: _add_chain(model, source, piece, motion) for piece in unit.chain.pieces}
            names = [drawn_as[name] for name in unit.chain.piece_names]
            labels = [f"{name}:{residue.seqid}" for name, residue in zip(names, unit.chain.residues, strict=True)]
            self.polymer.update(labels)
            if unit.copy_of is None or unit.index is None:
                continue
            for own, k in enumerate(unit.index):
                if k >= 0 and (position := position_of.get(chains[unit.copy_of].label(own))) is not None:
                    self._ends.setdefault(position, []).append(_end(unit.chain.residues[k], motion, names[k]))
                    if unit in assembly.own:
                        self.positions[labels[k]] = position

        taken = {piece.name for chain in source.chains for piece in chain.pieces} | {chain.name for chain in model}
        for chain in source.model[0]:  # ligands that the file keeps in chains of their own
            if chain.name not in taken:
                model.add_chain(chain).whole().transform_pos_and_adp(onto_first.to_gemmi())
        self.structure = source.model.clone()
        self.structure.name = "structure"
        del self.structure[:]
        self.structure.add_model(model)
        self.structure.remove_alternative_conformations()

    def end(self, position: int) -> End | None:
        """A position's atom in the mapped chains, if the structure has it."""
        return self._ends[position][0] if position in self._ends else None

    def rods(self, pairs: pd.DataFrame, groups: Iterable[str], colours: Mapping[str, str]) -> list[Rod | None]:
        """A rod for each row of a table from `top_pairs`, in its group's colour; None where the structure lacks it."""
        rods = []
        for i, j, across, group in zip(
            *(pairs[name].tolist() for name in ("i", "j", "between_copies")), groups, strict=True
        ):
            ends = self._shortest(i, j, across)
            rods.append(ends and Rod((i, j), ends, str(group), colours[group]))
        return rods

    def _shortest(self, i: int, j: int, between_copies: bool) -> tuple[End, End] | None:
        """Where to draw a pair: within the mapped chains, or the shortest way to another copy."""
        if i not in self._ends or j not in self._ends:
            return None
        (a, *other_a), (b, *other_b) = self._ends[i], self._ends[j]
        across = [(a, end) for end in other_b] + [(end, b) for end in other_a] if between_copies else []
        return min(across, key=lambda ends: np.linalg.norm(np.subtract(ends[0].point, ends[1].point)), default=(a, b))


@dataclass(frozen=True)
class Sketch:
    """All that a viewer is to show: thin `rods` and thick `marked` ones, and by position the chain's `colours` and
    those of the `picked` residues, whose side chains are drawn.
    """

    drawing: Drawing
    rods: Sequence[Rod]
    marked: Sequence[Rod] = ()
    colours: Mapping[int, str] = field(default_factory=dict)
    picked: Mapping[int, str] = field(default_factory=dict)
    ligands: bool = True


def _add_chain(model: gemmi.Model, source: Structure, chain: Chain, motion: Motion) -> str:
    """Add a moved copy with its ligands, under residue names that viewers know. Returns the name that it got."""
    name = chain.name
    drawn = {other.name for other in model}
    if name in drawn or not re.fullmatch(r"[A-Za-z0-9]+", name):
        taken = drawn | {other.name for other in source.model[0]}
        name = next(f"X{k}" for k in count(1) if f"X{k}" not in taken)
    copy = model.add_chain(source.model[0][chain.name])
    copy.name = name
    copy.whole().transform_pos_and_adp(motion.to_gemmi())
    polymer = {(residue.name, str(residue.seqid)) for residue in chain.residues}
    for residue in copy:
        if (residue.name, str(residue.seqid)) in polymer:
            residue.name = FORCE_FIELD_NAMES.get(residue.name, residue.name)
            residue.entity_type = gemmi.EntityType.Polymer
    return name


def _end(residue: gemmi.Residue, motion: Motion, chain_name: str) -> End:
    atom = anchor_atom(residue)
    point = motion.move(np.array(atom.pos.tolist())).round(2).tolist()
    return End(chain_name, str(residue.seqid), atom.name, point)


def mmcif(model: gemmi.Structure) -> str:
    """A model's text, without the records that a viewer would use to add or join copies."""
    model.add_entity_types()
    model.assign_subchains(force=True)
    model.entities.clear()  # they list the subchains by their old names
    model.setup_entities()
    model.assign_label_seq_id(force=True)
    groups = gemmi.MmcifOutputGroups(True, auth_all=True, assembly=False, conn=False)
    return model.make_mmcif_document(groups).as_string()
