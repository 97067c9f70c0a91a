"""What an alignment implies about structure: a Cα model of the query, and its MaxSub."""

import gemmi
import numpy as np
import xarray as xr

from covarlab.io.files import FilePath, Source, write_text
from covarlab.msa.alignment import from_parsed
from covarlab.msa.formats import Parsed
from covarlab.structure.fetching import read_structure
from covarlab.structure.mapping import Match, match_structure
from covarlab.structure.reading import Structure
from covarlab.structure.superposition import superpose


def match_seed(name: str, sequence: str, structure: Source | Structure) -> Match:
    """The chain that holds a seed sequence."""
    seed = from_parsed(f"the sequence {name}", Parsed([name], [sequence]), "protein")
    return match_structure(seed, read_structure(structure))


def seed_trace(name: str, sequence: str, structure: Source | Structure) -> np.ndarray:
    """The Cα of each of a seed's residues, NaN where the structure lacks it: residues × 3."""
    return trace_of(match_seed(name, sequence, structure))


def trace_of(match: Match) -> np.ndarray:
    return np.where(match.residues[:, None] >= 0, match.chain.trace[match.residues], np.nan)


def offsets(pair: xr.Dataset) -> np.ndarray:
    """The aligned pairs' offsets into the two sequences: pairs × 2."""
    return np.c_[pair.query_position.values, pair.template_position.values] - 1


def maxsub(pair: xr.Dataset, query_structure: Source | Structure, template_structure: Source | Structure) -> float:
    """From 0 to 1: how well the template's Cα atoms, copied by the alignment, model the query's structure."""
    query = seed_trace(pair.attrs["query"], pair.attrs["query_sequence"], query_structure)
    template = seed_trace(pair.attrs["template"], pair.attrs["template_sequence"], template_structure)
    return float(superpose(query, template, offsets(pair)).score)


def write_model(pair: xr.Dataset, template_structure: Source | Structure, path: FilePath) -> None:
    """Write, as PDB, each aligned query residue at its template residue's Cα. The B-factor is 100 × confidence."""
    trace = seed_trace(pair.attrs["template"], pair.attrs["template_sequence"], template_structure)
    lines = []
    for (own, other), confidence in zip(offsets(pair), pair.confidence.values, strict=True):
        if not np.isnan(trace[other]).any():
            name = gemmi.expand_one_letter(pair.attrs["query_sequence"][own], gemmi.ResidueKind.AA) or "UNK"
            place = "".join(f"{coordinate:8.3f}" for coordinate in trace[other])
            lines.append(
                f"ATOM  {own + 1:5}  CA  {name} A{own + 1:4}    {place}  1.00{100 * confidence:6.2f}{'C':>12}\n"
            )
    write_text(path, "".join(lines) + "END\n")
