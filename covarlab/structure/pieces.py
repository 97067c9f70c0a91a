"""Cleaved molecules, whose pieces have chain names of their own, as chymotrypsin's three do."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
import scipy

from covarlab.msa.alphabet import Alphabet
from covarlab.structure.assembly import holds
from covarlab.structure.chains import LONGEST_STEP, Chain
from covarlab.structure.correspondence import MAX_EVALUE, evalue, local_score, pair_residues
from covarlab.structure.reading import Structure

_MAX_EVALUE_IF_WHOLE = 0.1  # a short piece can't match significantly, but must also continue another
_OVERLAP = 3  # residues by which an alignment may run past a piece's end
_NUMBER_SLACK = 10  # residues by which a structure's numbering may differ from the sequence's, across a cut
_NEAR = 3  # bonded steps between trace atoms


@dataclass(frozen=True, eq=False)
class _Piece:
    """A chain, with its first and last pair: (sequence residue, chain residue)."""

    chain: Chain
    first: np.ndarray
    last: np.ndarray

    def precedes(self, other: "_Piece") -> bool:
        return self.first[0] < other.first[0] and self.last[0] < min(other.first[0] + _OVERLAP, other.last[0])


def cleaved_molecules(structure: Structure, sequence: str, alphabet: Alphabet) -> list[list[Chain]]:
    """The groups of chains that each hold different parts of `sequence` in one molecule, in the sequence's order."""
    found = (_piece(chain, sequence) for chain in structure.chains if chain.alphabet is alphabet)
    pieces = [piece for piece in found if piece]
    links = {
        (a, b): strength
        for a, b in permutations(pieces, 2)
        if a.precedes(b) and _in_the_same_assemblies(structure, a.chain, b.chain) and (strength := _link(a, b))
    }
    molecules: dict[_Piece, tuple[_Piece, ...]] = {piece: (piece,) for piece in pieces}
    for a, b in sorted(links, key=links.__getitem__, reverse=True):
        if all(x.precedes(y) or y.precedes(x) for x, y in product(molecules[a], molecules[b])):
            merged = tuple(sorted(molecules[a] + molecules[b], key=lambda piece: piece.first[0]))
            molecules |= dict.fromkeys(merged, merged)
    return [[piece.chain for piece in molecule] for molecule in dict.fromkeys(molecules.values()) if len(molecule) > 1]


def _piece(chain: Chain, sequence: str) -> _Piece | None:
    score = local_score(sequence, chain.standard_sequence, chain.alphabet)
    by_chance = evalue(score, len(sequence) * len(chain.sequence), chain.alphabet)
    if not score or by_chance > _MAX_EVALUE_IF_WHOLE:
        return None
    pairs = pair_residues(sequence, chain)
    if by_chance > MAX_EVALUE and 2 * len(pairs) < len(chain.sequence):
        return None
    return _Piece(chain, pairs[0], pairs[-1])


def _link(a: _Piece, b: _Piece) -> float:
    """How surely `b` continues `a`: the more the two touch, and the closer the ends of the cut. 0 if it does not.

    The chains of a complex touch too, but neither do their ends meet, nor do their numbers run on.
    """
    step = LONGEST_STEP[a.chain.alphabet]
    steps = max(b.first[0] - a.last[0], 1)
    apart = float(np.linalg.norm(a.chain.trace[a.last[1]] - b.chain.trace[b.first[1]]))
    ends_meet = apart <= step * min(steps, _NEAR)
    numbered_steps = b.chain.numbers[b.first[1]] - a.chain.numbers[a.last[1]]
    numbers_run_on = numbered_steps > 0 and abs(numbered_steps - steps) <= _NUMBER_SLACK
    if not (ends_meet or numbers_run_on):
        return 0.0
    trees = [scipy.spatial.KDTree(piece.chain.trace) for piece in (a, b)]
    touching = int(trees[0].count_neighbors(trees[1], _NEAR * step))
    if steps == 1 and ends_meet:
        return np.inf
    return touching / max(apart, step * np.sqrt(steps))  # ends closer than a loose loop's say no more


def _in_the_same_assemblies(structure: Structure, a: Chain, b: Chain) -> bool:
    generators = [generator for assembly in structure.model.assemblies for generator in assembly.generators]
    return all(holds(generator, a) == holds(generator, b) for generator in generators)
