"""Which residue of a structure belongs to which column, found by aligning sequences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from covarlab.errors import InputError
from covarlab.msa.alignment import Alignment
from covarlab.structure.chains import Chain
from covarlab.structure.correspondence import MAX_EVALUE, corresponding, evalue, local_score, pair_residues
from covarlab.structure.pieces import cleaved_molecules
from covarlab.structure.reading import Structure
from covarlab.work import kernel

MIN_IDENTITY = 0.3
_SHORTLIST = 12
_FEWEST_UNMAPPED = 10  # columns that are worth looking for in other chains
_TAGS = re.compile(r".{0,4}H{6,}.{0,3}|LVPRGSH?|ENLYFQ|LEVLFQGP|DYKDDDDK|WSHPQFEK")  # no evidence of kinship


@dataclass(frozen=True, eq=False)
class Match:
    """A chain, the row that carries it onto the columns, and how well the two agree."""

    chain: Chain
    row: int
    identity: float
    residues: np.ndarray  # for each of the alignment's columns, an index into `chain.residues`, or −1

    @property
    def trace(self) -> np.ndarray:
        """Each column's Cα or C4', NaN where the structure lacks it: columns × 3."""
        return np.where(self.residues[:, None] >= 0, self.chain.trace[self.residues], np.nan)


@dataclass(frozen=True, eq=False)
class _Hit:
    """The chain and the row that are most alike."""

    score: float
    chain: Chain
    row: int
    rows_searched: int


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
    if offered is None:
        structure = join_pieces(alignment, structure, reference, within)
    chains = _candidates(alignment, structure, chain, offered or structure.chains)
    found = "no row resembles it"
    if hit := _best_hit(alignment, chains, reference, within):
        sequence, columns = _residues_within(alignment, hit.row, within)
        pairs = pair_residues(sequence, hit.chain)
        own = hit.chain.standard_sequence
        identity = float(np.mean([sequence[a] == own[b] for a, b in pairs]))
        searched = sum(len(other.sequence) for other in chains) * len(sequence) * hit.rows_searched
        enough = min(50, len(sequence) / 2, len(own) / 2)
        significant = evalue(hit.score, searched, alignment.alphabet) < MAX_EVALUE
        if identity >= MIN_IDENTITY and len(pairs) >= enough and (significant or sequence == own):
            pairs = pairs[columns[pairs[:, 0]] >= 0]
            residues = np.full(len(within), -1)
            residues[columns[pairs[:, 0]]] = pairs[:, 1]
            return Match(hit.chain, hit.row, identity, residues)
        found = (
            f"at best, {len(pairs)} residues of chain {hit.chain.name!r} are {identity:.0%} identical to "
            f"row {alignment.names[hit.row]!r}, which is too weak a match"
        )
    what = structure.source if chain is None else f"{structure.source}, chain {chain},"
    raise InputError(
        f"{what} does not match {alignment.source}: "
        f"{found}. It looks like another protein. Give a structure of a member of this family."
    )


def join_pieces(alignment: Alignment, structure: Structure, reference: int | None, within: np.ndarray) -> Structure:
    """The structure, with one chain for each cleaved molecule that matches the marked columns."""
    chains = _candidates(alignment, structure, None, structure.chains)
    if len(chains) < 2 or not (hit := _best_hit(alignment, chains, reference, within)):
        return structure
    return structure.joined(
        cleaved_molecules(structure, _residues_within(alignment, hit.row, within)[0], alignment.alphabet)
    )


def further_matches(
    alignment: Alignment, structure: Structure, reference: int, unmapped: np.ndarray, mapped: Sequence[Chain]
) -> list[Match]:
    """The other chains that match columns which the `mapped` ones left."""
    found = []
    offered = [chain for chain in structure.chains if chain.alphabet is alignment.alphabet and chain not in mapped]
    while offered and unmapped.sum() >= _FEWEST_UNMAPPED:
        try:
            match = match_structure(alignment, structure, None, reference, unmapped, offered)
        except InputError:
            break
        offered.remove(match.chain)
        matched = match.residues >= 0
        is_copy = any(corresponding(chain, match.chain) is not None for chain in mapped)
        if not is_copy or 2 * matched.sum() > len(match.chain.residues):  # a copy may only show one more loop
            found.append(match)
            unmapped = unmapped & ~matched
    return found


def _best_hit(alignment: Alignment, chains: Sequence[Chain], reference: int | None, within: np.ndarray) -> _Hit | None:
    alphabet = alignment.alphabet
    first = 0 if reference is None else reference
    codes = alignment.codes if within.all() else alignment.codes[:, within]
    present = codes != alphabet.gap
    # A fragment never carries the mapping, so that adding fragments to a file changes nothing.
    size = present.sum(1) if reference is None else present[:, present[first]].sum(1)
    whole = np.flatnonzero(2 * size >= size[first])

    best = None
    for chain in chains:
        shared = _shared_words(codes, alphabet.encode(chain.sequence), alphabet.gap)
        untagged = _TAGS.sub(lambda tag: "X" * len(tag[0]), chain.standard_sequence)
        shortlist = whole[np.argsort(-shared[whole], kind="stable")[:_SHORTLIST]]
        for row in [first, *sorted(shortlist)]:
            score = local_score(_residues_within(alignment, row, within)[0], untagged, alphabet)
            if score > (best.score if best else 0):
                best = _Hit(score, chain, int(row), len(whole))
    return best


def _candidates(alignment: Alignment, structure: Structure, name: str | None, offered: Sequence[Chain]) -> list[Chain]:
    """The chains to try: of identical ones, the first. A cleaved molecule answers to the name of any piece."""
    chains = [chain for chain in structure.chains if chain.alphabet is alignment.alphabet]
    if not chains:
        raise InputError(
            f"{structure.source} has no {alignment.alphabet.name} chain, so it does not match {alignment.source}. "
            "Give a structure of a member of this family."
        )
    if name is not None:
        if named := [chain for chain in chains if name == chain.name or name in chain.piece_names]:
            return named
        names = ", ".join(repr(chain.name) for chain in chains)
        raise InputError(f"{structure.source} has no chain {name!r}. Choose from: {names}.")
    distinct: dict[str, Chain] = {}
    for chain in chains:
        if chain in offered:
            distinct.setdefault(chain.sequence, chain)
    return list(distinct.values())


def _residues_within(alignment: Alignment, row: int, within: np.ndarray) -> tuple[str, np.ndarray]:
    """A row's residues inside the marked columns, in the alphabet's own letters, and their columns."""
    sequence, columns = alignment.sequence(row)
    # An insertion goes with the column before it or, at the row's start, with the first one after it.
    first_column = next((column for column in columns if column >= 0), 0)
    inside = within[np.maximum(np.maximum.accumulate(columns), first_column)]
    return alignment.alphabet.standardised("".join(compress(sequence, inside))), columns[inside]


@kernel
def _shared_words(codes: np.ndarray, sequence: np.ndarray, gap: int) -> np.ndarray:
    """For each row, how many of its words (4 amino acids, or 8 nucleotides) occur in the sequence."""
    bits, mask = (5, (1 << 20) - 1) if gap > 4 else (2, (1 << 16) - 1)
    occurs = np.zeros(mask + 1, np.uint8)
    word = 0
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
