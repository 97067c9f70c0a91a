"""A chain's residues, paired with those of one sequence."""

import math
from functools import cache
from typing import Any

import numpy as np

from covarlab.kernels.pairwise import best_path
from covarlab.msa.alphabet import NUCLEOTIDE, PROTEIN, Alphabet
from covarlab.structure.chains import Chain

MAX_EVALUE = 1e-3  # matches this good by chance
_GAP_OPEN, _GAP_EXTEND = 12, 1
_BREAK_OPEN, _BREAK_EXTEND = 4, 0.1  # where the chain is broken, residues are expected to be missing
_END_MUTATIONS = 3
_SHORTEST_ANCHOR = {PROTEIN: 5, NUCLEOTIDE: 7}  # a shorter stretch between breaks may fit in several places


def local_score(a: str, b: str, alphabet: Alphabet) -> float:
    return _aligner(alphabet).score(a, b) if a and b else 0.0


def evalue(score: float, searched: float, alphabet: Alphabet) -> float:
    """Karlin and Altschul's number of chance matches, with BLAST's constants or, for nucleotides, cautious ones."""
    k, decay = (0.041, 0.267) if alphabet is PROTEIN else (0.1, 0.14)
    return k * searched * math.exp(-decay * score)


def corresponding(chain: Chain, other: Chain) -> np.ndarray | None:
    """If the two are copies of one molecule: for each residue of `chain`, its index in `other`, or −1."""
    if chain.alphabet is not other.alphabet:
        return None
    own, its = chain.standard_sequence, other.standard_sequence
    if own == its:
        return np.arange(len(own))
    if local_score(own, its, chain.alphabet) < min(len(own), len(its)):
        return None
    pairs = pair_residues(own, other)
    index = np.full(len(own), -1)
    index[pairs[:, 0]] = pairs[:, 1]
    same = sum(own[a] == its[b] for a, b in pairs)
    return index if same >= 0.95 * len(pairs) and 2 * same >= max(len(own), len(its)) else None


def pair_residues(sequence: str, chain: Chain) -> np.ndarray:
    """(sequence residue, chain residue) pairs. Unlike a plain aligner, this puts gaps where the chain is broken."""
    alphabet = chain.alphabet
    scores = _substitution(alphabet)[np.ix_(alphabet.encode(sequence), alphabet.encode(chain.sequence))]
    opening = np.where(chain.breaks, _BREAK_OPEN, float(_GAP_OPEN))
    extension = np.where(chain.breaks, _BREAK_EXTEND, _GAP_EXTEND)
    pairs, _ = best_path(scores, _GAP_OPEN, _GAP_EXTEND, local=True, row_gaps=(opening, extension))
    places = np.full(len(chain.residues), -1)
    places[pairs[:, 1]] = pairs[:, 0]

    # A local path stops short of a mutation at the very end. Unlike a tag, that leaves both with as much over.
    before = pairs[0]
    after = np.array(scores.shape) - 1 - pairs[-1]
    if before[0] == before[1] <= _END_MUTATIONS:
        places[: before[0]] = np.arange(before[0])
    if after[0] == after[1] <= _END_MUTATIONS:
        places[len(places) - after[0] :] = np.arange(len(sequence) - after[0], len(sequence))

    places = _place_islands(places, sequence, chain)
    paired = np.flatnonzero(places >= 0)
    return np.c_[places[paired], paired]


def _place_islands(places: np.ndarray, sequence: str, chain: Chain) -> np.ndarray:
    """Place the short stretches between breaks anew, among the long ones. An aligner puts them where gaps are few."""
    stretches = np.split(np.arange(len(places)), np.flatnonzero(chain.breaks[:-1]) + 1)
    islands = [stretch for stretch in stretches if len(stretch) < _SHORTEST_ANCHOR[chain.alphabet]]
    settled = places.copy()
    for island in islands:
        settled[island] = -1
    if 2 * np.count_nonzero(settled >= 0) < np.count_nonzero(places >= 0):
        return places  # a trace so coarse that its breaks mean little
    for island in islands:
        if (start := _island_start(island, settled, sequence, chain)) is not None:
            settled[island] = np.arange(start, start + len(island))
    return settled


def _island_start(island: np.ndarray, places: np.ndarray, sequence: str, chain: Chain) -> int | None:
    """Where its numbers put it, counting from the placed residues on either side; or else the one place that fits."""
    first = island[0]
    size = len(island)
    placed = np.flatnonzero(places >= 0)
    before, after = placed[placed < first][-1:], placed[placed > first][:1]
    room = range(places[before].max(initial=-1) + 1, places[after].min(initial=len(sequence)) - size + 1)
    own = chain.standard_sequence[first : first + size]
    fits = [start for start in room if sequence.startswith(own, start)]

    neighbours = np.r_[before, after]
    steps = chain.numbers[first] - chain.numbers[neighbours]
    by_number = places[neighbours] + steps
    if len(neighbours) == 2 and by_number[0] == by_number[1] and int(by_number[0]) in room:
        return int(by_number[0])
    skips_numbers = steps != first - neighbours  # a file that was renumbered says nothing of what is missing
    if confirmed := set(by_number[skips_numbers].tolist()).intersection(fits):
        fits = list(confirmed)
    return fits[0] if len(fits) == 1 else None


@cache
def _substitution(alphabet: Alphabet) -> np.ndarray:
    """Scores between codes, the last being an unknown residue."""
    from Bio.Align import substitution_matrices

    if alphabet is not PROTEIN:
        return np.pad(np.where(np.eye(alphabet.gap), 5.0, -4.0), (0, 1), constant_values=-1)
    return np.array(substitution_matrices.load("BLOSUM62").select(alphabet.residues + "X"))


@cache
def _aligner(alphabet: Alphabet) -> Any:
    from Bio.Align import PairwiseAligner, substitution_matrices

    matrix = substitution_matrices.Array(alphabet.residues + "X", 2, _substitution(alphabet))
    extend = _GAP_EXTEND if alphabet is PROTEIN else 4
    return PairwiseAligner(
        mode="local", substitution_matrix=matrix, open_gap_score=-_GAP_OPEN, extend_gap_score=-extend
    )
