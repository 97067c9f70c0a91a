"""Putting a structure into a result: its numbering, its distances and its secondary structure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.io.files import Source
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import Alphabet
from covarlab.msa.reference import chains_of
from covarlab.result import layout
from covarlab.result.settings import settings_of
from covarlab.result.structure_record import ChainRecord, StructureRecord, UnmappedMatch
from covarlab.structure.assembly import Assembly, Subunit, alone, assemble, members
from covarlab.structure.chains import Chain
from covarlab.structure.correspondence import corresponding
from covarlab.structure.distances import MEASURES, Points, distances, points_of
from covarlab.structure.fetching import read_structure
from covarlab.structure.mapping import Match, further_matches, join_pieces, match_structure
from covarlab.structure.reading import Structure
from covarlab.structure.secondary import secondary_structure

ChainChoice = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Placement:
    """A chain of the structure for each chain of the alignment, and where each position lies in it.

    Attributes:
        residues: Chains × positions: an index into the chain's residues, or −1.
        matches, further: How the chains were found, and the other chains that match what they left, with their
            residues. A placement that was restored from a result has neither.
    """

    structure: Structure
    assembly: Assembly
    residues: np.ndarray
    matches: Sequence[Match] = ()
    further: Sequence[tuple[Match, np.ndarray]] = ()

    @property
    def chains(self) -> list[Chain]:
        return [unit.chain for unit in self.assembly.own]

    def labels(self) -> list[list[str]]:
        """Chains × positions: the residue's name in the structure, or ""."""
        return [
            [chain.label(k) if k >= 0 else "" for k in residues]
            for chain, residues in zip(self.chains, self.residues, strict=True)
        ]

    def trace(self) -> np.ndarray:
        """Each position's Cα, or NaN."""
        trace = np.full((self.residues.shape[1], 3), np.nan)
        for unit, residues in zip(self.assembly.own, self.residues, strict=True):
            trace[residues >= 0] = unit.move(unit.chain.trace[residues[residues >= 0]])
        return trace


def with_structure(
    result: xr.Dataset, structure: Source | Structure, *, chain: ChainChoice = None, assembly: str | int | None = None
) -> xr.Dataset:
    """See the same scores on another structure, or add one to a result that has none. Nothing is scored again.

    Returns:
        A new result, with this structure's numbering and distances in place of any other's.

    Example:
        >>> import covarlab as cl
        >>> alignment, structure = cl.example("trypsin")
        >>> cl.position(cl.with_structure(cl.analyze(alignment, methods="mi"), structure), "S195")
        177
    """
    layout.check_result(result)
    alignment = layout.alignment_of(result)
    placement = placement_for(result, alignment, read_structure(structure), chain, assembly)
    return place(layout.without_several(result), alignment, placement)


def placement_for(
    result: xr.Dataset, alignment: Alignment, structure: Structure, chain: ChainChoice, assembly: str | int | None
) -> Placement:
    """`find_placement`, at a result's positions."""
    made = settings_of(result)
    columns = layout.column_index(result, alignment)
    return find_placement(alignment, structure, chain, assembly, made.reference_index, made.lengths, columns)


def find_placement(
    alignment: Alignment,
    structure: Structure,
    chain: ChainChoice,
    assembly: str | int | None,
    reference: int,
    lengths: Sequence[int] | None,
    columns: np.ndarray,
) -> Placement:
    """Match each chain of the alignment. Of several copies of a later chain, take the one next to the first chain."""
    chain_of_column = chains_of(alignment, reference, lengths)
    names = _wanted_chains(alignment, chain, chain_of_column.max() + 1)
    assembly = None if assembly is None else str(assembly)
    scored_chains = [(names[k], chain_of_column == k) for k in np.unique(chain_of_column[columns])]
    for _, within in scored_chains:
        structure = join_pieces(alignment, structure, reference, within)

    matches: list[Match] = []
    for name, within in scored_chains:
        offered = _offered(structure, assembly, [match.chain for match in matches])
        match = match_structure(alignment, structure, name, reference, within, offered)
        if matches and name is None:
            nearest_copy = next(own for own in offered if corresponding(match.chain, own) is not None)
            match = match_structure(alignment, structure, nearest_copy.name, reference, within, offered)
        matches.append(match)

    mapped = np.any([match.residues >= 0 for match in matches], axis=0)
    if not mapped[columns].any():
        raise InputError(
            f"{structure.source} covers another part of {alignment.source} than the positions that are scored. "
            "Choose other positions, or another structure."
        )
    chains = [match.chain for match in matches]
    unmapped = np.isin(np.arange(len(mapped)), columns) & ~mapped
    further = further_matches(alignment, structure, reference, unmapped, chains)
    residues = np.array([match.residues[columns] for match in matches])
    others = [(match, match.residues[columns]) for match in further]
    return Placement(structure, assemble(structure, chains, assembly), residues, matches, others)


def _wanted_chains(alignment: Alignment, chain: ChainChoice, count: int) -> list[str | None]:
    """For each chain of the alignment, the structure's chain that the user named, or None."""
    if chain is None:
        return [None] * count
    names: list[str | None] = [chain] if isinstance(chain, str) else list(chain)
    if len(names) != count:
        raise InputError(f"{alignment.source} has {count} chain(s), so chain={chain!r} must name as many.")
    return names


def _offered(structure: Structure, assembly: str | None, taken: Sequence[Chain]) -> list[Chain]:
    """The chains that the alignment's next chain may be: those not yet taken, the nearest to the first one first."""
    if not taken:
        chains = [unit.chain for unit in members(structure, assembly)] if assembly else structure.chains
    elif (around := assemble(structure, taken[:1], assembly)).name:
        chains = [unit.chain for unit in (*around.others, *around.own)]
    else:
        centre = taken[0].trace.mean(0)
        chains = sorted(structure.chains, key=lambda chain: np.linalg.norm(chain.trace.mean(0) - centre))
    chains = list(dict.fromkeys(chains))
    return [chain for chain in chains if chain not in taken] or chains


def place(result: xr.Dataset, alignment: Alignment, placement: Placement) -> xr.Dataset:
    """Write matched chains into a result."""
    return write_structure(result, placement, record_of(result, alignment, placement))


def write_structure(result: xr.Dataset, placement: Placement, record: StructureRecord) -> xr.Dataset:
    """Make a structure the result's active one."""
    structure = placement.structure
    size = result.sizes["i"]
    labels = np.full(size, "", object)
    states = np.full(size, "")
    plddt = np.full(size, np.nan)
    for chain, residues in zip(placement.chains, placement.residues, strict=True):
        mapped = residues >= 0
        index = residues[mapped]
        labels[mapped] = [chain.label(k) for k in index]
        states[mapped] = secondary_structure(structure, chain)[index]
        plddt[mapped] = chain.plddt[index] if structure.is_predicted else np.nan
    distance = _distances(placement, size, settings_of(result).preset.all_locations)
    result = layout.with_distances(result, structure.text, record, *distance)
    return layout.with_labels(result, pdb_residue=labels.astype(str), secondary_structure=states, plddt=plddt)


def mapped_chains(result: xr.Dataset) -> tuple[Structure, list[Chain], StructureRecord]:
    """The active structure with its cleaved molecules joined, the chains that were mapped, and its record."""
    structure, record = layout.structure_of(result)
    return *_recorded_chains(structure, record, settings_of(result).alphabet), record


def restored(structure: Structure, record: StructureRecord, labels: np.ndarray, alphabet: Alphabet) -> Placement:
    """A placement as it was recorded, with the `labels` that it had. Nothing is matched again."""
    structure, chains = _recorded_chains(structure, record, alphabet)
    residues = np.array([chain.find(own) for chain, own in zip(chains, labels, strict=True)])
    return Placement(structure, recorded_assembly(structure, chains, record), residues)


def recorded_assembly(structure: Structure, chains: Sequence[Chain], record: StructureRecord) -> Assembly:
    return alone(chains) if record.assembly is None else assemble(structure, chains, record.assembly)


def _recorded_chains(source: Structure, record: StructureRecord, alphabet: Alphabet) -> tuple[Structure, list[Chain]]:
    by_name = {chain.name: chain for chain in source.chains if chain.alphabet is alphabet}
    source = source.joined([[by_name[name] for name in pieces] for pieces in record.cleaved or ()])
    by_name |= {chain.name: chain for chain in source.chains if chain.joined_from}
    return source, [by_name[own.chain] for own in record.chains]


def record_of(result: xr.Dataset, alignment: Alignment, placement: Placement) -> StructureRecord:
    structure = placement.structure
    reference = settings_of(result).reference_index
    further = [
        UnmappedMatch(match.chain.name, positions[0], positions[-1])
        for match, residues in placement.further
        if len(positions := result.i.values[residues >= 0])
    ]
    matched = zip(placement.matches, np.count_nonzero(placement.residues >= 0, axis=1).tolist(), strict=True)
    return StructureRecord(
        source=structure.source,
        chains=[_chain_record(match, positions, alignment, reference) for match, positions in matched],
        assembly=placement.assembly.name,
        copies=sum(unit.copy_of is not None for unit in placement.assembly.others),
        cleaved=[[piece.name for piece in chain.pieces] for chain in structure.chains if chain.joined_from],
        models=structure.models,
        models_are_copies=structure.models_are_copies,
        unmapped_matches=further,
        model=structure.number,
    )


def _chain_record(match: Match, positions: int, alignment: Alignment, reference: int) -> ChainRecord:
    """A chain against the whole reference, scored or not. Differences read as in "S195A", by the structure's numbers."""
    chain = match.chain
    alphabet = alignment.alphabet
    sequence, columns = alignment.sequence(reference)
    offsets = np.flatnonzero((columns >= 0) & (match.residues[columns] >= 0))
    residues = match.residues[columns[offsets]]
    expected, found = alphabet.encode(sequence)[offsets], alphabet.encode(chain.sequence)[residues]
    differs = (expected != found) & (expected != alphabet.gap) & (found != alphabet.gap)
    differences = []
    for offset, k in zip(offsets[differs], residues[differs], strict=True):
        piece = f"{chain.piece_names[k]}:" if chain.joined_from else ""
        number = str(chain.residues[k].seqid)
        number = f"({number})" if number[-1].isalpha() else number  # an insertion code would read as a residue
        differences.append(f"{piece}{sequence[offset]}{number}{chain.sequence[k]}")
    identity = match.identity if match.row == reference else np.count_nonzero(expected == found) / max(len(found), 1)
    return ChainRecord(chain.name, alignment.names[match.row], match.identity, positions, float(identity), differences)


def _distances(placement: Placement, size: int, all_locations: bool) -> np.ndarray:
    """Those among the mapped chains, and the least between them and their other copies."""

    def located(unit: Subunit) -> tuple[np.ndarray, Points] | None:
        if unit.copy_of is None or unit.index is None:
            return None
        own = placement.residues[unit.copy_of]
        index = np.where(own >= 0, unit.index[own], -1)
        if not len(mapped := np.flatnonzero(index >= 0)):
            return None
        points = points_of([unit.chain.residues[k] for k in index[mapped]], all_locations)
        return mapped, Points(unit.move(points.cb), unit.move(points.centroid), unit.move(points.atoms), points.starts)

    found = np.full((2, len(MEASURES), size, size), np.nan)
    own = [*filter(None, map(located, placement.assembly.own))]
    others = [*filter(None, map(located, placement.assembly.others))]
    for matrix, units in zip(found, (own, others), strict=True):
        for rows, first in own:
            for columns, second in units:
                block = np.s_[:, rows[:, None], columns]
                matrix[block] = np.fmin(matrix[block], distances(first, second))
    return np.fmin(found, found.swapaxes(2, 3))
