"""Distances between residues, in Å, by three measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import gemmi
import numpy as np
import scipy

from covarlab.structure.chains import best_atoms

MEASURES = ("cb", "centroid", "closest")
_STAND_INS = ("CB", "CA", "C1'", "C1*", "C4'", "C4*", "P")  # Cα for glycine, C1' for a nucleotide


@dataclass(frozen=True, eq=False)
class Points:
    """The coordinates of some residues. `atoms` holds them all, each residue's from its entry in `starts`."""

    cb: np.ndarray
    centroid: np.ndarray
    atoms: np.ndarray
    starts: np.ndarray


def anchor_atom(residue: gemmi.Residue) -> gemmi.Atom:
    """Cβ, or what stands in for it."""
    best = best_atoms(residue)
    return next(best[name] for name in _STAND_INS if name in best)


def points_of(residues: Sequence[gemmi.Residue], all_locations: bool = False) -> Points:
    """With `all_locations`, a centroid averages over every alternate location, as in Clark et al. 2014."""
    cb, centroid, atoms = [], [], []
    for residue in residues:
        best = best_atoms(residue)
        cb.append(anchor_atom(residue).pos.tolist())
        atoms.append([atom.pos.tolist() for atom in best.values()])
        centroid.append(np.mean([atom.pos.tolist() for atom in residue] if all_locations else atoms[-1], axis=0))
    starts = np.cumsum([0, *map(len, atoms[:-1])])
    return Points(np.array(cb), np.array(centroid), np.concatenate(atoms), starts)


def distances(a: Points, b: Points) -> np.ndarray:
    """measures × a's residues × b's residues."""
    cdist = scipy.spatial.distance.cdist
    closest = [np.minimum.reduceat(cdist(atoms, b.atoms).min(0), b.starts) for atoms in np.split(a.atoms, a.starts[1:])]
    return np.array([cdist(a.cb, b.cb), cdist(a.centroid, b.centroid), closest])
