"""Secondary structure: H for helix, E for strand, C for the rest."""

from typing import Any

import numpy as np
import scipy

from covarlab.msa.alphabet import PROTEIN
from covarlab.structure.chains import Chain, best_atoms
from covarlab.structure.reading import Structure

# Distances from a Cα to the second, third and fourth after it, and how far they may be off (Zhang and Skolnick 2005).
_TRACE_SHAPES = {"E": ((6.1, 10.4, 13.0), 1.42), "H": ((5.45, 5.18, 6.37), 2.1)}


def secondary_structure(structure: Structure, chain: Chain) -> np.ndarray:
    """One letter for each residue: from the file's helix and sheet records or, if it has none, from the backbone."""
    elements: list[tuple[str, Any]] = [("H", helix) for helix in structure.model.helices]
    elements += [("E", strand) for sheet in structure.model.sheets for strand in sheet.strands]
    if not elements and chain.alphabet is PROTEIN:
        return from_backbone(chain)
    ends = chain.find(f"{end.chain_name}:{end.res_id.seqid}" for _, own in elements for end in (own.start, own.end))
    states = np.full(len(chain.residues), "C")
    for (state, _), (first, last) in zip(elements, ends.reshape(-1, 2), strict=True):
        if first >= 0 and last >= 0:
            states[first : last + 1] = state
    return states


def backbone(chain: Chain) -> np.ndarray:
    """N, Cα, C and O: 4 × residues × 3, NaN where an atom is missing."""
    residues = [best_atoms(residue) for residue in chain.residues]
    names = ("N", "CA", "C", "O")
    return np.array([[own[name].pos.tolist() if name in own else [np.nan] * 3 for own in residues] for name in names])


def hydrogen_bond_energies(chain: Chain) -> np.ndarray:
    """In kcal/mol, from each residue's C=O to each one's N–H; NaN for neighbours, and where there is no such group."""
    n, _, c, o = backbone(chain)
    carbonyl = np.roll(c - o, 1, axis=0)
    h = n + carbonyl / np.linalg.norm(carbonyl, axis=1, keepdims=True)
    h[np.roll(chain.breaks, 1) | (np.array(list(chain.sequence)) == "P")] = np.nan
    nearness = [1 / scipy.spatial.distance.cdist(*ends).clip(0.5) for ends in ((o, n), (c, h), (o, h), (c, n))]
    energy = 27.888 * (nearness[0] + nearness[1] - nearness[2] - nearness[3])
    return np.where(chain.separations > 1, energy, np.nan)


def from_backbone(chain: Chain) -> np.ndarray:
    """By hydrogen bonds, after Kabsch and Sander 1983; where only Cα atoms are given, by their distances."""
    *_, oxygen = backbone(chain)
    if np.isnan(oxygen).mean() > 0.5:
        return from_trace(chain.trace)
    size = len(chain.residues)
    bonds = np.pad(hydrogen_bond_energies(chain) < -0.5, 1)

    def bond(from_i: int, to_j: int) -> np.ndarray:
        """Whether the C=O of i + from_i holds the N–H of j + to_j."""
        return bonds[1 + from_i :, 1 + to_j :][:size, :size]

    parallel = bond(-1, 0) & bond(0, 1).T
    antiparallel = (bond(0, 0) & bond(0, 0).T) | (bond(-1, 1) & bond(-1, 1).T)
    bridged = ((parallel | parallel.T | antiparallel) & (chain.separations > 2)).any(1)
    strand = scipy.ndimage.binary_opening(scipy.ndimage.binary_closing(bridged, [1, 1]) | bridged, [1, 1])
    states = np.where(strand, "E", "C")
    for turn in (3, 4, 5):
        turns = np.diagonal(bond(0, 0), turn)
        for first in np.flatnonzero(turns[:-1] & turns[1:]) + 1:
            states[first : first + turn] = "H"
    return states


def from_trace(trace: np.ndarray) -> np.ndarray:
    """By the distances among each five Cα atoms."""
    states = np.full(len(trace), "C")
    for middle in range(2, len(trace) - 2):
        five = trace[middle - 2 : middle + 3]
        near = scipy.spatial.distance.cdist(five, five)
        for state, (shape, slack) in _TRACE_SHAPES.items():
            if all(np.abs(np.diagonal(near, k) - usual).max() < slack for k, usual in enumerate(shape, 2)):
                states[middle] = state
    return states
