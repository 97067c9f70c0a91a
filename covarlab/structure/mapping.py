"""Which residue of a structure belongs to which column, found by aligning sequences and never by numbers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from covarlab.errors import InputError
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.pairwise import best_path
from covarlab.structure.reading import Chain, Structure
from covarlab.work import kernel

MIN_IDENTITY = 0.3
_MAX_EXPECTED = 1e-3  # matches this good by chance
_SHORTLIST = 12
_GAP_OPEN, _GAP_EXTEND = 12, 1
_BREAK_OPEN, _BREAK_EXTEND = 4, 0.1  # where the chain is broken, residues are expected to be missing
_END_MUTATIONS = 3
_TAGS = re.compile(r".{0,4}H{6,}.{0,3}|LVPRGSH?|ENLYFQ|LEVLFQGP|DYKDDDDK|WSHPQFEK")  # no evidence of kinship


@dataclass(frozen=True, eq=False)
class Match:
    """A chain, the row that carries it onto the columns, and how well the two agree."""

    chain: Chain
    row: int
    identity: float
    residues: np.ndarray  # for each of the alignment's columns, an index into `chain.residues`, or −1


def match_structure(
    alignment: Alignment,
    structure: Structure,
    chain: str | None = None,
    reference: int | None = None,
    within: np.ndarray | None = None,
    offered: Sequence[Chain] | None = None,
) -> Match:
    """The best matching chain and row; on a tie the reference, or else the earliest.

    `within` marks the columns of one chain of a paired alignment, and `offered` limits the chains to choose from.
    """
    within = np.ones(alignment.codes.shape[1], bool) if within is None else within
    chains = _candidates(alignment, structure, chain, offered or structure.chains)
    first = 0 if reference is None else reference
    codes = alignment.codes if within.all() else alignment.codes[:, within]
    present = codes != alignment.alphabet.gap
    # A fragment never carries the mapping, so that adding fragments to a file changes nothing.
    size = present.sum(1) if reference is None else present[:, present[first]].sum(1)
    whole = np.flatnonzero(2 * size >= size[first])

    best_score, best = 0.0, None
    for candidate in chains:
        shared = _shared_words(codes, candidate.alphabet.encode(candidate.sequence), candidate.alphabet.gap)
        untagged = _TAGS.sub(lambda tag: "X" * len(tag[0]), _plain(candidate))
        shortlist = whole[np.argsort(-shared[whole], kind="stable")[:_SHORTLIST]]
        for row in [first, *sorted(shortlist)]:
            sequence, columns = _part(alignment, row, within)
            score = _aligner(alignment.alphabet).score(sequence, untagged) if sequence else 0
            if score > best_score:
                best_score, best = score, (candidate, int(row), sequence, columns)

    found = "no row resembles it"
    if best:
        candidate, row, sequence, columns = best
        pairs = _pair_residues(sequence, candidate)
        own = _plain(candidate)
        identity = float(np.mean([sequence[a] == own[b] for a, b in pairs]))
        searched = sum(len(other.sequence) for other in chains) * len(sequence) * len(whole)
        enough = min(50, len(sequence) / 2, len(candidate.sequence) / 2)
        significant = _expected(best_score, searched, alignment.alphabet) < _MAX_EXPECTED
        if identity >= MIN_IDENTITY and len(pairs) >= enough and (significant or sequence == own):
            pairs = pairs[columns[pairs[:, 0]] >= 0]
            residues = np.full(len(within), -1)
            residues[columns[pairs[:, 0]]] = pairs[:, 1]
            return Match(candidate, row, identity, residues)
        found = (
            f"at best, {len(pairs)} residues of chain {candidate.name!r} are {identity:.0%} identical to "
            f"row {alignment.names[row]!r}, which is too weak a match"
        )
    raise InputError(
        f"{structure.source}{'' if chain is None else f', chain {chain},'} does not match {alignment.source}: "
        f"{found}. It looks like another protein. Give a structure of a member of this family."
    )


def corresponding(chain: Chain, other: Chain) -> np.ndarray | None:
    """If the two are copies of one molecule: for each residue of `chain`, its index in `other`, or −1."""
    if chain.alphabet is not other.alphabet:
        return None
    own, its, index = _plain(chain), _plain(other), np.full(len(chain.residues), -1)
    if own == its:
        return np.arange(len(own))
    if _aligner(chain.alphabet).score(own, its) < min(len(own), len(its)):
        return None
    pairs = _pair_residues(own, other)
    index[pairs[:, 0]] = pairs[:, 1]
    same = sum(own[a] == its[b] for a, b in pairs)
    return index if same >= 0.95 * len(pairs) and 2 * same >= max(len(own), len(its)) else None


def _candidates(alignment: Alignment, structure: Structure, name: str | None, offered: Sequence[Chain]) -> list[Chain]:
    """The chains to try: of identical ones, the first."""
    chains = [chain for chain in structure.chains if chain.alphabet is alignment.alphabet]
    if not chains:
        raise InputError(
            f"{structure.source} has no {alignment.alphabet.name} chain, so it does not match {alignment.source}. "
            "Give a structure of a member of this family."
        )
    if name is not None and name not in (names := [chain.name for chain in chains]):
        raise InputError(f"{structure.source} has no chain {name!r}. Choose from: {', '.join(map(repr, names))}.")
    distinct: dict[str, Chain] = {}
    for chain in chains:
        if chain.name == name or (name is None and chain in offered):
            distinct.setdefault(chain.sequence, chain)
    return list(distinct.values())


def _part(alignment: Alignment, row: int, within: np.ndarray) -> tuple[str, np.ndarray]:
    """A row's residues inside the marked columns, in the alphabet's own letters, and their columns."""
    sequence, columns = alignment.sequence(row)
    first_column = columns[columns >= 0][:1].sum()
    inside = within[np.maximum(np.maximum.accumulate(columns), first_column)]
    return _letters(alignment.alphabet.encode(sequence)[inside], alignment.alphabet), columns[inside]


def _plain(chain: Chain) -> str:
    return _letters(chain.alphabet.encode(chain.sequence), chain.alphabet)


def _letters(codes: np.ndarray, alphabet: Alphabet) -> str:
    return alphabet.decode(codes).replace("-", "X")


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


def _expected(score: float, searched: float, alphabet: Alphabet) -> float:
    """Karlin and Altschul's number of chance matches, with BLAST's constants or, for nucleotides, cautious ones."""
    k, decay = (0.041, 0.267) if alphabet is PROTEIN else (0.1, 0.14)
    return k * searched * math.exp(-decay * score)


def _pair_residues(sequence: str, chain: Chain) -> np.ndarray:
    """(row residue, chain residue) pairs. Unlike a plain aligner, this puts gaps where the chain is broken."""
    alphabet = chain.alphabet
    scores = _substitution(alphabet)[np.ix_(alphabet.encode(sequence), alphabet.encode(chain.sequence))]
    gaps = np.where(chain.breaks, _BREAK_OPEN, float(_GAP_OPEN)), np.where(chain.breaks, _BREAK_EXTEND, _GAP_EXTEND)
    pairs, _ = best_path(scores, _GAP_OPEN, _GAP_EXTEND, local=True, row_gaps=gaps)
    # A local path stops short of a mutation at the very end. Unlike a tag, that leaves both with as much over.
    before, after = pairs[0], np.array(scores.shape) - 1 - pairs[-1]
    head, tail = (left[0] if left[0] == left[1] <= _END_MUTATIONS else 0 for left in (before, after))
    return np.vstack([pairs[0] + np.arange(-head, 0)[:, None], pairs, pairs[-1] + np.arange(1, tail + 1)[:, None]])


@kernel
def _shared_words(codes: np.ndarray, sequence: np.ndarray, gap: int) -> np.ndarray:
    """For each row, how many of its words (4 amino acids, or 8 nucleotides) occur in the sequence."""
    bits, mask = (5, (1 << 20) - 1) if gap > 4 else (2, (1 << 16) - 1)
    occurs, word = np.zeros(mask + 1, np.uint8), 0
    for code in sequence:
        word = (word << bits | code) & mask
        occurs[word] = 1
    shared = np.zeros(len(codes), np.int64)
    for row in range(len(codes)):
        word = 0
        for code in codes[row]:
            if code != gap:
                word = (word << bits | code) & mask
                shared[row] += occurs[word]
    return shared
