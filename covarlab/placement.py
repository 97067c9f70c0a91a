"""Putting a structure into a result: its numbering, its distances and its secondary structure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from covarlab import result as layout
from covarlab.download import read_structure
from covarlab.errors import InputError
from covarlab.files import Source
from covarlab.msa.alignment import Alignment
from covarlab.msa.reference import chains_of
from covarlab.structure.assembly import Assembly, Subunit, assemble, members
from covarlab.structure.distances import MEASURES, Points, distances, points_of
from covarlab.structure.mapping import Match, corresponding, match_structure
from covarlab.structure.reading import Structure
from covarlab.structure.secondary import secondary_structure

ChainChoice = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Placement:
    """A chain of the structure for each chain of the alignment, with its residue at each position."""

    structure: Structure
    matches: list[Match]
    assembly: Assembly


def with_structure(
    result: xr.Dataset, structure: Source | Structure, *, chain: ChainChoice = None, assembly: str | int | None = None
) -> xr.Dataset:
    """A new result with this structure in place of any other. Nothing is scored again."""
    layout.check_result(result)
    alignment, made = layout.alignment_of(result), layout.settings(result)
    where = made["reference_index"], made["lengths"], layout.column_index(result, alignment)
    return place(result, alignment, find_placement(alignment, read_structure(structure), chain, assembly, *where))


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
    part, assembly = chains_of(alignment, reference, lengths), None if assembly is None else str(assembly)
    count = part.max() + 1
    names = [None] * count if chain is None else [chain] if isinstance(chain, str) else list(chain)
    if len(names) != count:
        raise InputError(f"{alignment.source} has {count} chain(s), so chain={chain!r} must name as many.")
    matches: list[Match] = []
    for k in np.unique(part[columns]):
        units = members(structure, assembly) if assembly else None
        if matches and (around := assemble(structure, [matches[0].chain], assembly)).name:
            units = [*around.others, *around.own]
        offered = structure.chains if units is None else list(dict.fromkeys(unit.chain for unit in units))
        offered = [own for own in offered if own not in [match.chain for match in matches]] or offered
        match = match_structure(alignment, structure, names[k], reference, part == k, offered)
        if matches and names[k] is None:
            if units is None:
                offered.sort(key=lambda own: np.linalg.norm(own.trace.mean(0) - matches[0].chain.trace.mean(0)))
            nearest = next(own for own in offered if corresponding(match.chain, own) is not None)
            match = match_structure(alignment, structure, nearest.name, reference, part == k)
        matches.append(replace(match, residues=match.residues[columns]))
    if not any((match.residues >= 0).any() for match in matches):
        raise InputError(
            f"{structure.source} covers another part of {alignment.source} than the positions that are scored. "
            "Choose other positions, or another structure."
        )
    return Placement(structure, matches, assemble(structure, [match.chain for match in matches], assembly))


def place(result: xr.Dataset, alignment: Alignment, placement: Placement) -> xr.Dataset:
    """Write matched chains into a result."""
    structure, size = placement.structure, result.sizes["i"]
    labels, states, plddt = np.full(size, "", object), np.full(size, ""), np.full(size, np.nan)
    for match in placement.matches:
        mapped = match.residues >= 0
        index = match.residues[mapped]
        labels[mapped] = [match.chain.label(k) for k in index]
        states[mapped] = secondary_structure(structure, match.chain)[index]
        plddt[mapped] = match.chain.plddt[index] if structure.is_predicted else np.nan
    within, between = _distances(placement, size, all_locations=layout.settings(result)["preset"] == "paper")

    dims = ("measure", *layout.PAIR)
    result = result.drop_vars(["structure", "distance", "distance_between"], errors="ignore")
    result = result.assign_coords(measure=list(MEASURES)).assign(
        distance=(dims, within, {"units": "Å"}),
        distance_between=(dims, between, {"units": "Å"}),
        structure=("structure_byte", layout.pack(structure.text)),
    )
    result = layout.with_labels(result, pdb_residue=labels.astype(str), secondary_structure=states, plddt=plddt)
    chains: list[dict[str, Any]] = [
        {
            "chain": match.chain.name,
            "row": alignment.names[match.row],
            "identity": match.identity,
            "positions": np.count_nonzero(match.residues >= 0),
        }
        for match in placement.matches
    ]
    text = "chain {chain!r} through row {row}, {identity:.0%} identical, at {positions} positions"
    name, copies = placement.assembly.name, sum(unit.copy_of is not None for unit in placement.assembly.others)
    around = (
        "no assembly is given"
        if name is None
        else f"assembly {name}, with {copies or 'no'} other {'copy' if copies == 1 else 'copies'} nearby"
    )
    summary = f"{structure.source}: {'; '.join(text.format(**chain) for chain in chains)} of {size}; {around}"
    made = {"source": structure.source, "chains": chains, "assembly": name}
    return layout.with_settings(result.assign_attrs(structure_match=summary), structure=made)


def _distances(placement: Placement, size: int, all_locations: bool) -> np.ndarray:
    """Those among the mapped chains, and the least between them and their other copies."""

    def located(unit: Subunit) -> tuple[np.ndarray, Points] | None:
        if unit.copy_of is None or unit.index is None:
            return None
        own = placement.matches[unit.copy_of].residues
        index = np.where(own >= 0, unit.index[own], -1)
        if not len(mapped := np.flatnonzero(index >= 0)):
            return None
        points = points_of([unit.chain.residues[k] for k in index[mapped]], all_locations)
        return mapped, Points(unit.move(points.cb), unit.move(points.centroid), unit.move(points.atoms), points.starts)

    found = np.full((2, len(MEASURES), size, size), np.nan)
    own, others = (
        [*filter(None, map(located, units))] for units in (placement.assembly.own, placement.assembly.others)
    )
    for matrix, units in zip(found, (own, others), strict=True):
        for rows, first in own:
            for columns, second in units:
                block = np.s_[:, rows[:, None], columns]
                matrix[block] = np.fmin(matrix[block], distances(first, second))
    return np.fmin(found, found.swapaxes(2, 3))
