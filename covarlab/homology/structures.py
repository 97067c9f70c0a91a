"""What an alignment implies about structure: a Cα model of the query, and its MaxSub."""

import gemmi
import numpy as np
import xarray as xr

from covarlab.homology.pairs import offsets, seeds
from covarlab.io.files import FilePath, Source, write_text
from covarlab.structure.reading import Structure
from covarlab.structure.superposition import superpose


def maxsub(pair: xr.Dataset, query_structure: Source | Structure, template_structure: Source | Structure) -> float:
    """Judge an alignment of two families by their structures: how much of the query does the template model well?

    Each aligned query residue is put at its template residue's Cα. The largest part of that model which lies within
    3.5 Å of the query's own structure is found, and its residues count for more the closer they lie (Siew et al. 2000).

    Args:
        pair: What `align` returned.
        query_structure, template_structure: The structures of the two seeds: each a PDB or mmCIF file, a PDB id, or
            what `read_structure` returned.

    Returns:
        MaxSub, from 0 for nothing right to 1 for the whole query exactly in place.

    Example:
        >>> import covarlab as cl
        >>> query, query_structure = cl.example("venom_protease")
        >>> template, template_structure = cl.example("collagenase")
        >>> round(cl.maxsub(cl.align(query, template), query_structure, template_structure), 1)
        0.7
    """
    query, template = seeds(pair)
    return float(superpose(query.trace(query_structure), template.trace(template_structure), offsets(pair)).score)


def write_model(pair: xr.Dataset, template_structure: Source | Structure, path: FilePath) -> None:
    """Write a rough model of the query as a PDB file, with each aligned residue at its template residue's Cα.

    Residues are numbered by their positions in the query, in chain A. The B-factor is 100 × the confidence.

    Args:
        pair: What `align` returned.
        template_structure: The structure of the template's seed: a PDB or mmCIF file, a PDB id, or what
            `read_structure` returned.
        path: The file to write.
    """
    query, template = seeds(pair)
    trace = template.trace(template_structure)
    chain = gemmi.Chain("A")
    for (own, other), confidence in zip(offsets(pair).tolist(), pair.confidence.values, strict=True):
        if not np.isnan(trace[other]).any():
            chain.add_residue(_alpha_carbon(query.sequence[own], own + 1, trace[other], 100 * confidence))
    structure = gemmi.Structure()
    structure.add_model(gemmi.Model(1)).add_chain(chain)
    write_text(path, structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False)))


def _alpha_carbon(letter: str, number: int, point: np.ndarray, b_factor: float) -> gemmi.Residue:
    """A residue with only its Cα."""
    atom = gemmi.Atom()
    atom.name = "CA"
    atom.element = gemmi.Element("C")
    atom.pos = gemmi.Position(*point)
    atom.b_iso = b_factor
    residue = gemmi.Residue()
    residue.name = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK"
    residue.seqid = gemmi.SeqId(number, " ")
    residue.het_flag = "A"  # an ATOM record, even for a rare residue
    residue.add_atom(atom)
    return residue
