"""The model that viewers are given, and the atoms between which a pair is drawn."""

import re
from dataclasses import dataclass
from itertools import count

import gemmi
import numpy as np
import xarray as xr

from covarlab.result import settings, structure_of
from covarlab.structure.assembly import assemble
from covarlab.structure.distances import anchor_atom

_MOST_ATOMS = 40_000  # past this, no more subunits are added


@dataclass(frozen=True)
class End:
    """An atom of the drawn model."""

    chain: str
    number: str
    atom: str
    point: list[float]


class Drawing:
    """The mapped chains inside their assembly, under names that are safe in any viewer's selections.

    `positions` and `polymer` name the model's residues as in "A:52B".
    """

    def __init__(self, result: xr.Dataset) -> None:
        source, made = structure_of(result), settings(result)
        by_name = {chain.name: chain for chain in source.chains if chain.alphabet.name == made["alphabet"]}
        chains = [by_name[own["chain"]] for own in made["structure"]["chains"]]
        assembly = assemble(source, chains, made["structure"]["assembly"])
        position_of = dict(zip(result.pdb_residue_i.values, result.i.values.tolist(), strict=True))
        self.positions: dict[str, int] = {}
        self.polymer: set[str] = set()
        self._ends: dict[int, list[End]] = {}  # a position's own atom first, then those in the other copies

        self.structure = source.model.clone()
        self.structure.name, model, names = "structure", gemmi.Model(1), set()
        spare = (f"X{k}" for k in count(1) if f"X{k}" not in [chain.name for chain in source.model[0]])
        for unit in (*assembly.own, *assembly.others):
            if unit not in assembly.own and model.count_atom_sites() > _MOST_ATOMS:
                break
            name = unit.chain.name
            name = name if re.fullmatch(r"[A-Za-z0-9]+", name) and name not in names else next(spare)
            names.add(name)
            copy = model.add_chain(source.model[0][unit.chain.name])
            copy.name = name
            motion = gemmi.Transform(gemmi.Mat33(unit.motion[:3, :3].tolist()), gemmi.Vec3(*unit.motion[:3, 3]))
            copy.whole().transform_pos_and_adp(motion)
            self.polymer |= {f"{name}:{residue.seqid}" for residue in unit.chain.residues}
            if unit.copy_of is None or unit.index is None:
                continue
            for own, k in enumerate(unit.index):
                if k >= 0 and (position := position_of.get(chains[unit.copy_of].label(own))) is not None:
                    residue = unit.chain.residues[k]
                    atom = anchor_atom(residue)
                    point = unit.move(np.array(atom.pos.tolist())).round(2).tolist()
                    self._ends.setdefault(position, []).append(End(name, str(residue.seqid), atom.name, point))
                    if unit in assembly.own:
                        self.positions[f"{name}:{residue.seqid}"] = position
        for chain in source.model[0]:  # ligands that the file keeps in chains of their own
            if chain.name not in [own.name for own in source.chains] and chain.name not in names:
                model.add_chain(chain)
        del self.structure[:]
        self.structure.add_model(model)
        self.structure.remove_alternative_conformations()

    def ends(self, i: int, j: int, between_copies: bool = False) -> tuple[End, End] | None:
        """Where to draw a pair: within the mapped chains, or the shortest way to another copy."""
        if i not in self._ends or j not in self._ends:
            return None
        (a, *other_a), (b, *other_b) = self._ends[i], self._ends[j]
        across = [(a, end) for end in other_b] + [(end, b) for end in other_a] if between_copies else []
        return min(across, key=lambda ends: np.linalg.norm(np.subtract(ends[0].point, ends[1].point)), default=(a, b))


def mmcif(model: gemmi.Structure) -> str:
    """A model's text, without the records that a viewer would use to add or join copies."""
    model.add_entity_types()
    model.assign_subchains(force=True)
    model.entities.clear()  # they list the subchains by their old names
    model.setup_entities()
    model.assign_label_seq_id(force=True)
    groups = gemmi.MmcifOutputGroups(True, auth_all=True, assembly=False, conn=False)
    return model.make_mmcif_document(groups).as_string()
