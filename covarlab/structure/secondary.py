"""Secondary structure: H for helix, E for strand, C for the rest."""

from typing import Any

import numpy as np

from covarlab.structure.reading import Chain, Structure


def secondary_structure(structure: Structure, chain: Chain) -> np.ndarray:
    """One letter for each residue of the chain, from the file's helix and sheet records."""
    index = {str(residue.seqid): k for k, residue in enumerate(chain.residues)}
    elements: list[tuple[str, Any]] = [("H", helix) for helix in structure.model.helices]
    elements += [("E", strand) for sheet in structure.model.sheets for strand in sheet.strands]
    states = np.full(len(chain.residues), "C")
    for state, element in elements:
        first, last = (index.get(str(end.res_id.seqid)) for end in (element.start, element.end))
        if element.start.chain_name == chain.name and first is not None and last is not None:
            states[first : last + 1] = state
    return states
