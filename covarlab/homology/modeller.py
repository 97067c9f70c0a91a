"""A template's entry in a PIR file: the residues that MODELLER will find in its coordinate file."""

import re
from dataclasses import dataclass

import gemmi
import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.homology.pairs import offsets, seeds
from covarlab.io.files import Source
from covarlab.structure.chains import Chain
from covarlab.structure.fetching import read_structure
from covarlab.structure.reading import Structure, parse_structure


@dataclass(frozen=True, eq=False)
class Template:
    """An entry's second line and sequence, and how the query is aligned to it."""

    description: str
    sequence: str  # with / between chains
    matched: np.ndarray  # pairs × 2: offsets into the query, and into `sequence`


def read_template(pair: xr.Dataset, source: Source | Structure) -> Template:
    """The entry for the chain that holds the template's seed. The seed's residues that it lacks are left out."""
    structure = read_structure(source)
    if structure.source == "the open file" or re.search(r"[:\r\n]", structure.source):
        raise InputError(f"A PIR file can't name {structure.source!r}. Save it under a plain name, and give its path.")
    _, template = seeds(pair)
    match = template.match(structure)
    stretch = _stretch(structure, match.chain)

    sequence = ""
    places = np.full(len(match.chain.residues), -1)  # of the chain's residues, in `sequence`
    previous_chain = stretch[0][0]
    for chain, residue, index in stretch:
        if chain != previous_chain:
            sequence += "/"
        previous_chain = chain
        if index is None:
            sequence += gemmi.one_letter_code([residue.name]).upper()
        else:
            places[index] = len(sequence)
            sequence += match.chain.sequence[index]

    in_query, in_seed = offsets(pair).T
    in_chain = match.residues[in_seed]
    matched = np.c_[in_query, places[in_chain]][(in_chain >= 0) & (places[in_chain] >= 0)]
    if (np.diff(matched[:, 1]) < 0).any():
        raise InputError(f"{structure.source} lists the template's pieces out of order. Reorder its chains.")
    kind = "structureM" if structure.is_predicted else "structureX"
    first, last = (f"{residue.seqid}:{chain}" for chain, residue, _ in (stretch[0], stretch[-1]))
    return Template(f"{kind}:{structure.source}:{first}:{last}::::", sequence, matched)


def _stretch(structure: Structure, molecule: Chain) -> list[tuple[str, gemmi.Residue, int | None]]:
    """What MODELLER reads from a molecule's first residue to its last: the chain, residue and index in `molecule`.

    It knows chains by their names in the file, and by default skips HETATM residues other than selenomethionine.
    """
    index_at = {tuple(point): k for k, point in enumerate(molecule.trace.tolist())}
    model = parse_structure(structure.source, structure.text, as_written=True).model[0]
    read = []
    for chain in model:
        for residue in chain.first_conformer():
            if residue.het_flag != "H" or residue.name == "MSE":
                points = (tuple(atom.pos.tolist()) for atom in residue)
                read.append((chain.name, residue, next((index_at[at] for at in points if at in index_at), None)))
    own = [k for k, (_, _, index) in enumerate(read) if index is not None]
    if not own:
        raise InputError(
            f"{structure.source} has the template as HETATM records, which MODELLER skips. Make them ATOM."
        )
    return read[own[0] : own[-1] + 1]
