"""Putting a structure into a result: its numbering, its distances and its secondary structure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from covarlab import result as layout
from covarlab.errors import InputError
from covarlab.files import Source
from covarlab.msa.alignment import Alignment
from covarlab.msa.reference import chains_of
from covarlab.structure.distances import MEASURES, distances, points_of
from covarlab.structure.mapping import Match, match_structure, restricted
from covarlab.structure.reading import Structure, read_structure
from covarlab.structure.secondary import secondary_structure

ChainChoice = str | Sequence[str] | None


def with_structure(result: xr.Dataset, structure: Source | Structure, *, chain: ChainChoice = None) -> xr.Dataset:
    """A new result with this structure in place of any other. Nothing is scored again."""
    structure, alignment, made = read_structure(structure), layout.alignment_of(result), layout.settings(result)
    columns = layout.column_index(result, alignment)
    matches = match_chains(alignment, structure, chain, made["reference_index"], made["lengths"], columns)
    return place(result, alignment, structure, matches)


def match_chains(
    alignment: Alignment,
    structure: Structure,
    chain: ChainChoice,
    reference: int,
    lengths: Sequence[int] | None,
    columns: np.ndarray,
) -> list[Match]:
    """A chain of the structure for each chain of the alignment, with its residue in each of `columns`."""
    part = chains_of(alignment, reference, lengths)
    count = part.max() + 1
    names = [None] * count if chain is None else [chain] if isinstance(chain, str) else list(chain)
    if len(names) != count:
        raise InputError(f"{alignment.source} has {count} chains, so chain={chain!r} must name as many.")
    matches: list[Match] = []
    for k in np.unique(part[columns]):
        taken = [match.chain.name for match in matches]
        matches.append(
            restricted(match_structure(alignment, structure, names[k], reference, part == k, taken), columns)
        )
    if not any((match.residues >= 0).any() for match in matches):
        raise InputError(
            f"{structure.source} covers another part of {alignment.source} than the positions that are scored. "
            "Choose other positions, or another structure."
        )
    return matches


def place(result: xr.Dataset, alignment: Alignment, structure: Structure, matches: list[Match]) -> xr.Dataset:
    """Write matched chains into a result."""
    size = result.sizes["i"]
    labels, states, residues = np.full(size, "", object), np.full(size, ""), np.full(size, None)
    for match in matches:
        secondary = secondary_structure(structure, match.chain)
        for k in np.flatnonzero(match.residues >= 0):
            index = match.residues[k]
            labels[k], states[k], residues[k] = match.chain.label(index), secondary[index], match.chain.residues[index]
    mapped = np.flatnonzero(labels != "")
    points = points_of(list(residues[mapped]), all_locations=layout.settings(result)["preset"] == "paper")
    distance = np.full((len(MEASURES), size, size), np.nan)
    distance[:, mapped[:, None], mapped] = distances(points, points)

    result = result.drop_vars(["structure", "distance"], errors="ignore").assign_coords(measure=list(MEASURES))
    result = result.assign(
        distance=(("measure", *layout.PAIR), distance, {"units": "Å"}),
        structure=("structure_byte", layout.pack(structure.text)),
    )
    result = layout.with_labels(result, pdb_residue=labels.astype(str), secondary_structure=states)
    chains: list[dict[str, Any]] = [
        {
            "chain": match.chain.name,
            "row": alignment.names[match.row],
            "identity": match.identity,
            "positions": np.count_nonzero(match.residues >= 0),
        }
        for match in matches
    ]
    summary = "; ".join(
        "chain {chain!r} through row {row}, {identity:.0%} identical, at {positions} positions".format(**chain)
        for chain in chains
    )
    result = result.assign_attrs(structure_match=f"{structure.source}: {summary} of {size}")
    return layout.with_settings(result, structure={"source": structure.source, "chains": chains})
