"""The biological assembly around the mapped chains. Crystal neighbours are never part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import gemmi
import numpy as np
import scipy

from covarlab.errors import InputError
from covarlab.structure.mapping import corresponding
from covarlab.structure.reading import Chain, Structure

AS_IN_FILE = "file"
_NEAREST = 24  # of a larger assembly's subunits, the nearest are enough


@dataclass(frozen=True, eq=False)
class Subunit:
    """A chain in one place. If it is a copy of mapped chain number `copy_of`, `index` gives, for each of that chain's
    residues, the same residue here, or −1.
    """

    chain: Chain
    motion: np.ndarray  # 4 × 4
    copy_of: int | None = None
    index: np.ndarray | None = None

    def move(self, points: np.ndarray) -> np.ndarray:
        return points @ self.motion[:3, :3].T + self.motion[:3, 3]


@dataclass(frozen=True, eq=False)
class Assembly:
    """`own` holds the mapped chains, the first of them where the file has it. `name` is None if the file gives none."""

    name: str | None
    own: list[Subunit]
    others: list[Subunit]


def members(structure: Structure, name: str) -> list[Subunit]:
    """Every chain of a named assembly."""
    if name == AS_IN_FILE:
        return [Subunit(chain, np.eye(4)) for chain in structure.chains]
    known = {assembly.name: assembly for assembly in structure.model.assemblies}
    if name not in known:
        raise InputError(
            f"{structure.source} has no assembly {name!r}. Choose from: {', '.join([*known, AS_IN_FILE])}."
        )
    return [
        Subunit(chain, _matrix(operator.transform))
        for generator in known[name].generators
        for operator in generator.operators
        for chain in structure.chains
        if chain.name in generator.chains or chain.residues[0].subchain in generator.subchains
    ]


def assemble(structure: Structure, chains: Sequence[Chain], name: str | None = None) -> Assembly:
    """The named assembly, or else the first that holds the first chain. A predicted model is its own assembly."""
    names = [assembly.name for assembly in structure.model.assemblies] or [AS_IN_FILE] * structure.is_predicted
    for found in names if name is None else [name]:
        units = members(structure, found)
        if anchor := next((unit for unit in units if unit.chain is chains[0]), None):
            break
    else:
        if name is not None:
            raise InputError(f"{structure.source}: assembly {name} lacks chain {chains[0].name!r}. Choose another.")
        own = [Subunit(chain, np.eye(4), k, np.arange(len(chain.residues))) for k, chain in enumerate(chains)]
        return Assembly(None, own, [])

    back, kinds = np.linalg.inv(anchor.motion), {unit.chain: _kind(unit.chain, chains) for unit in units}
    units = [Subunit(unit.chain, back @ unit.motion, *kinds[unit.chain]) for unit in units]
    tree = scipy.spatial.KDTree(chains[0].trace)
    units.sort(key=lambda unit: np.sort(tree.query(unit.move(unit.chain.trace))[0])[:20].mean())
    own = []
    for k, chain in enumerate(chains):
        unit = next((unit for unit in units if unit.chain is chain), None)
        if unit is None:
            raise InputError(
                f"{structure.source}: chains {chains[0].name!r} and {chain.name!r} are not in assembly {found} together, "
                f"so they may touch only in the crystal. Choose other chains, or assembly={AS_IN_FILE!r}."
            )
        units.remove(unit)
        own.append(replace(unit, copy_of=k, index=np.arange(len(chain.residues))))
    # A subunit that lies on a symmetry axis is listed once for each operator.
    centres = [unit.move(unit.chain.trace[:1]).round(1).tolist() for unit in (*own, *units)]
    distinct = [unit for k, unit in enumerate(units, len(own)) if centres[k] not in centres[:k]]
    return Assembly(found, own, distinct[:_NEAREST])


def _kind(chain: Chain, mapped: Sequence[Chain]) -> tuple[int | None, np.ndarray | None]:
    for k, other in enumerate(mapped):
        if (index := corresponding(other, chain)) is not None:
            return k, index
    return None, None


def _matrix(transform: gemmi.Transform) -> np.ndarray:
    return np.vstack([np.c_[transform.mat.tolist(), transform.vec.tolist()], [0, 0, 0, 1]])
