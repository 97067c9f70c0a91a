"""The biological assembly around the mapped chains. Crystal neighbours are never part of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import gemmi
import numpy as np
import scipy

from covarlab.errors import InputError
from covarlab.structure.chains import Chain
from covarlab.structure.correspondence import corresponding
from covarlab.structure.motion import Motion
from covarlab.structure.reading import Structure

AS_IN_FILE = "file"
_NEAREST = 24  # of a larger assembly's subunits, the nearest are enough


@dataclass(frozen=True, eq=False)
class Subunit:
    """A chain in one place. If it is a copy of mapped chain number `copy_of`, `index` gives, for each of that chain's
    residues, the same residue here, or −1.
    """

    chain: Chain
    motion: Motion  # from where the file has the chain
    copy_of: int | None = None
    index: np.ndarray | None = None

    def move(self, points: np.ndarray) -> np.ndarray:
        """Where points of the file's chain lie in this subunit."""
        return self.motion.move(points)


@dataclass(frozen=True, eq=False)
class Assembly:
    """`own` holds the mapped chains, the first of them where the file has it. `name` is None if the file gives none."""

    name: str | None
    own: list[Subunit]
    others: list[Subunit]


def members(structure: Structure, name: str) -> list[Subunit]:
    """Every chain of a named assembly."""
    if name == AS_IN_FILE:
        return [Subunit(chain, Motion()) for chain in structure.chains]
    known = {assembly.name: assembly for assembly in structure.model.assemblies}
    if name not in known:
        raise InputError(
            f"{structure.source} has no assembly {name!r}. Choose from: {', '.join([*known, AS_IN_FILE])}."
        )
    return [
        Subunit(chain, Motion.from_gemmi(operator.transform))
        for generator in known[name].generators
        for operator in generator.operators
        for chain in structure.chains
        if holds(generator, chain)
    ]


def holds(generator: gemmi.Assembly.Gen, chain: Chain) -> bool:
    """PDB files list an assembly's chains, and mmCIF files its subchains."""
    return chain.pieces[0].name in generator.chains or chain.residues[0].subchain in generator.subchains


def alone(chains: Sequence[Chain]) -> Assembly:
    """The mapped chains where the file has them, with nothing around."""
    own = [Subunit(chain, Motion(), k, np.arange(len(chain.residues))) for k, chain in enumerate(chains)]
    return Assembly(None, own, [])


def assemble(structure: Structure, chains: Sequence[Chain], name: str | None = None) -> Assembly:
    """The named assembly, or else the first that holds the first chain. A predicted model is its own assembly."""
    names = [assembly.name for assembly in structure.model.assemblies]
    if not names and structure.is_predicted:
        names = [AS_IN_FILE]
    for found in names if name is None else [name]:
        units = members(structure, found)
        if anchor := next((unit for unit in units if unit.chain is chains[0]), None):
            break
    else:
        if name is not None:
            raise InputError(f"{structure.source}: assembly {name} lacks chain {chains[0].name!r}. Choose another.")
        return alone(chains)

    back = anchor.motion.inverse()
    kinds = {chain: _kind(chain, chains) for chain in {unit.chain for unit in units}}
    units = [Subunit(unit.chain, unit.motion.then(back), *kinds[unit.chain]) for unit in units]
    tree = scipy.spatial.KDTree(chains[0].trace)
    units.sort(key=lambda unit: np.sort(tree.query(unit.move(unit.chain.trace))[0])[:20].mean())
    own: list[Subunit] = []
    for k, chain in enumerate(chains):
        unit = next((unit for unit in units if unit.chain is chain), None)
        if unit is None:
            raise InputError(
                f"{structure.source}: chains {chains[0].name!r} and {chain.name!r} are not in assembly {found} together, "
                f"so they may touch only in the crystal. Choose other chains, or assembly={AS_IN_FILE!r}."
            )
        units.remove(unit)
        own.append(replace(unit, copy_of=k, index=np.arange(len(chain.residues))))
    return Assembly(found, own, list(islice(_elsewhere(units, own), _NEAREST)))


def _elsewhere(units: Sequence[Subunit], own: Sequence[Subunit]) -> Iterator[Subunit]:
    """Each unit that has a place of its own. One that lies on a symmetry axis is listed once for each operator."""

    def place(unit: Subunit) -> tuple[float, ...]:
        return tuple(unit.move(unit.chain.trace[0]).round(1))

    taken = set(map(place, own))
    for unit in units:
        if place(unit) not in taken:
            taken.add(place(unit))
            yield unit


def _kind(chain: Chain, mapped: Sequence[Chain]) -> tuple[int | None, np.ndarray | None]:
    for k, other in enumerate(mapped):
        if (index := corresponding(other, chain)) is not None:
            return k, index
    return None, None
