"""A chain name for each molecule, in files that give several the same one, or that put copies in further models."""

import string
from collections.abc import Iterator, Sequence
from itertools import chain as one_after_another
from itertools import combinations, count

import gemmi
import numpy as np
import scipy

from covarlab.structure.chains import LONGEST_STEP, Chain, polymers

_WORD = 6  # residues in a row that two unrelated molecules seldom share
_CLASH = 2.5  # Å between atoms
_NEARBY = 10.0
_MOST_CLASHING = 0.05  # of the atoms of a copy; those of another conformation lie among the first's
_NEAREST_MODELS = 24


def separate(model: gemmi.Model) -> None:
    """Merge the parts of each chain, except those that are another molecule, which get an unused name."""
    spare = _spare_names(model)
    parts: dict[str, list[gemmi.Chain]] = {}
    for part in model:
        parts.setdefault(part.name, []).append(part)
    for name, own in parts.items():
        if len(own) > 1:
            for part, starts in zip(own, _starts_molecule(own), strict=True):
                name = next(spare) if starts else name
                part.name = name


def _starts_molecule(parts: Sequence[gemmi.Chain]) -> Iterator[bool]:
    """For each part of a chain. TER may also stand at a missing loop, and numbers may jump back after a fusion."""
    found = [next(iter(polymers(part)), None) for part in parts]
    pairs = combinations(filter(None, found), 2)
    holds_several = not parts[0].name or any(_repeats(*pair) for pair in pairs)
    molecule: list[Chain] = []
    for part in found:
        starts = False
        if part and molecule and np.linalg.norm(part.trace[0] - molecule[-1].trace[-1]) > LONGEST_STEP[part.alphabet]:
            skips_nothing = part.numbers[0] == molecule[-1].numbers[-1] + 1
            starts = (holds_several and skips_nothing) or any(_repeats(earlier, part) for earlier in molecule)
        if part:
            molecule = [part] if starts else [*molecule, part]
        yield starts


def _repeats(earlier: Chain, later: Chain) -> bool:
    """Whether two parts share a residue number, or most of the shorter one's sequence."""
    numbers = [{str(residue.seqid) for residue in part.residues} for part in (earlier, later)]
    if numbers[0] & numbers[1]:
        return True
    short, long = sorted((earlier.sequence, later.sequence), key=len)
    words = [short[k : k + _WORD] for k in range(len(short) - _WORD + 1)]
    return len(words) >= _WORD and sum(word in long for word in words) > 0.8 * len(words)


def adopt_copies(structure: gemmi.Structure) -> bool:
    """If the further models lie beside the first, as an assembly's copies do, add their chains to it."""
    first = scipy.spatial.KDTree(_coordinates(structure[0]))
    previous = first
    gaps = {}
    for k in range(1, len(structure)):
        points = _coordinates(structure[k])
        to_first, to_previous = first.query(points)[0], previous.query(points)[0]
        if not len(points) or np.mean(np.minimum(to_first, to_previous) < _CLASH) > _MOST_CLASHING:
            return False
        gaps[k] = to_first.min()
        previous = scipy.spatial.KDTree(points)
    if min(gaps.values()) > _NEARBY:
        return False

    spare = _spare_names(structure[0])
    for k in sorted(sorted(gaps, key=gaps.__getitem__)[:_NEAREST_MODELS]):
        separate(structure[k])
        names = {name: next(spare) for name in dict.fromkeys(part.name for part in structure[k])}
        for part in structure[k]:
            part.name = names[part.name]
            for residue in part:
                residue.subchain = ""  # assembly records speak of the first model's chains
            structure[0].add_chain(part)
    return True


def _coordinates(model: gemmi.Model) -> np.ndarray:
    return np.array([site.atom.pos.tolist() for site in model.all()]).reshape(-1, 3)


def _spare_names(model: gemmi.Model) -> Iterator[str]:
    """From B on, since the first molecule keeps the name that it has, or none."""
    taken = {chain.name for chain in model}
    names = one_after_another(string.ascii_uppercase[1:], (f"Z{k}" for k in count(1)))
    return (name for name in names if name not in taken)
