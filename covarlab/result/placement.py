"""Putting a structure into a result: its numbering, its distances and its secondary structure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.io.files import Source
from covarlab.msa.alignment import Alignment
from covarlab.msa.reference import chains_of
from covarlab.result import layout
from covarlab.result.settings import settings_of
from covarlab.result.structure_record import ChainRecord, StructureRecord, UnmappedMatch
from covarlab.structure.assembly import Assembly, Subunit, assemble, members
from covarlab.structure.chains import Chain
from covarlab.structure.distances import MEASURES, Points, distances, points_of
from covarlab.structure.fetching import read_structure
from covarlab.structure.mapping import Match, further_matches, join_pieces, match_structure
from covarlab.structure.pairing import corresponding
from covarlab.structure.reading import Structure
from covarlab.structure.secondary import secondary_structure

ChainChoice = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Placement:
    """A chain of the structure for each chain of the alignment, and the other chains that match what those left."""

    structure: Structure
    matches: list[Match]
    assembly: Assembly
    further: list[Match]
    columns: np.ndarray  # the alignment's column at each position

    def residues(self, match: Match) -> np.ndarray:
        """For each position, an index into the matched chain's residues, or −1."""
        return match.residues[self.columns]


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
    made = settings_of(result)
    columns = layout.column_index(result, alignment)
    structure = read_structure(structure)
    placement = find_placement(alignment, structure, chain, assembly, made.reference_index, made.lengths, columns)
    return place(result, alignment, placement)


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
    return Placement(structure, matches, assemble(structure, chains, assembly), further, columns)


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
    structure = placement.structure
    size = result.sizes["i"]
    labels = np.full(size, "", object)
    states = np.full(size, "")
    plddt = np.full(size, np.nan)
    for match in placement.matches:
        residues = placement.residues(match)
        mapped = residues >= 0
        index = residues[mapped]
        labels[mapped] = [match.chain.label(k) for k in index]
        states[mapped] = secondary_structure(structure, match.chain)[index]
        plddt[mapped] = match.chain.plddt[index] if structure.is_predicted else np.nan
    distance = _distances(placement, size, settings_of(result).preset.all_locations)
    record = _record(result, alignment, placement)
    result = layout.with_distances(result, structure.text, record, *distance)
    return layout.with_labels(result, pdb_residue=labels.astype(str), secondary_structure=states, plddt=plddt)


def mapped_chains(result: xr.Dataset) -> tuple[Structure, list[Chain], str | None]:
    """The structure with its cleaved molecules joined, the chains that were mapped, and their assembly's name."""
    source, record = layout.structure_of(result)
    by_name = {chain.name: chain for chain in source.chains if chain.alphabet is settings_of(result).alphabet}
    source = source.joined([[by_name[name] for name in pieces] for pieces in record.cleaved or ()])
    by_name |= {chain.name: chain for chain in source.chains if chain.joined_from}
    return source, [by_name[own.chain] for own in record.chains], record.assembly


def _record(result: xr.Dataset, alignment: Alignment, placement: Placement) -> StructureRecord:
    structure = placement.structure
    reference = settings_of(result).reference_index
    further = [
        UnmappedMatch(match.chain.name, positions[0], positions[-1])
        for match in placement.further
        if len(positions := result.i.values[placement.residues(match) >= 0])
    ]
    return StructureRecord(
        source=structure.source,
        chains=[_chain_record(placement, match, alignment, reference) for match in placement.matches],
        assembly=placement.assembly.name,
        copies=sum(unit.copy_of is not None for unit in placement.assembly.others),
        cleaved=[[piece.name for piece in chain.pieces] for chain in structure.chains if chain.joined_from],
        models=structure.models,
        models_are_copies=structure.models_are_copies,
        unmapped_matches=further,
    )


def _chain_record(placement: Placement, match: Match, alignment: Alignment, reference: int) -> ChainRecord:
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
    positions = int(np.count_nonzero(placement.residues(match) >= 0))
    return ChainRecord(chain.name, alignment.names[match.row], match.identity, positions, float(identity), differences)


def _distances(placement: Placement, size: int, all_locations: bool) -> np.ndarray:
    """Those among the mapped chains, and the least between them and their other copies."""

    def located(unit: Subunit) -> tuple[np.ndarray, Points] | None:
        if unit.copy_of is None or unit.index is None:
            return None
        own = placement.residues(placement.matches[unit.copy_of])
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
