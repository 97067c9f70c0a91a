"""What surrounds each residue of a protein chain: how buried it is, by what, and its backbone's shape.

Only the backbone is used, with an ideal Cβ. So a model, a mutant and a homolog's structure all serve alike.
"""

import numpy as np
import scipy

from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.profile import SCALES
from covarlab.structure.chains import Chain
from covarlab.structure.secondary import backbone, from_backbone, hydrogen_bond_energies

_RADII = (5, 6.5, 8, 10, 13)  # Å
_PROBES = (1.5, 3.0, 4.5)  # Å beyond Cβ, where a small, a medium and a long side chain would end
_SEPARATIONS = ((1, 2), (3, 4), (5, 11), (12, np.inf))  # along the chain


def surroundings(chain: Chain) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Features of each residue, residues × channels on a scale of about 1, and how near each two side chains are.

    A residue that lacks a backbone atom has NaN.
    """
    cdist = scipy.spatial.distance.cdist
    n, ca, c, _ = atoms = backbone(chain)
    cb = _ideal_cb(n, ca, c)
    outward = (cb - ca) / np.linalg.norm(cb - ca, axis=1, keepdims=True)
    properties = np.vstack([SCALES, np.zeros(SCALES.shape[1])])[PROTEIN.encode(chain.sequence)]
    _, charge, size, _ = properties.T
    volume = 1 + 0.3 * size
    centre = cb + outward * (size[:, None] * 0.7 + 1)
    apart = chain.separations

    def within(distance: np.ndarray, radius: float, softness: float = 1) -> np.ndarray:
        return np.where(apart > 0, np.nan_to_num(scipy.special.expit((radius - distance) / softness)), 0)

    distance = cdist(cb, cb)
    ahead = np.nan_to_num((outward @ cb.T - np.sum(outward * cb, 1, keepdims=True)) / distance.clip(1e-6))
    near = within(cdist(centre, centre), 6.5)
    probes = [cb + reach * outward for reach in _PROBES]
    bonds = np.nan_to_num(hydrogen_bond_energies(chain)).clip(-3, 0)
    ends = np.minimum([np.arange(len(ca)), np.arange(len(ca))[::-1]], 6).T
    neighbours = [within(distance, radius).sum(1) * 30 / radius**2.4 - 1 for radius in _RADII]
    in_cone = [(within(distance, radius) * ahead.clip(0) ** 2).sum(1) * 30 / radius**2 - 0.5 for radius in _RADII[1:]]
    crowding = [
        within(cdist(probe, centre), radius, 0.6) @ volume * 20 / radius**2.4 for probe in probes for radius in (4, 7)
    ]
    backbone_nearby = [sum(within(cdist(probe, own), 4, 0.4).sum(1) for own in atoms) / 3 for probe in (cb, *probes)]
    by_separation = [np.where((low <= apart) & (apart <= high), near, 0).sum(1) / 1.5 for low, high in _SEPARATIONS]
    features = {
        "neighbours": np.transpose(neighbours),
        "in_cone": np.transpose(in_cone),
        "crowding": np.transpose(crowding),
        "backbone_nearby": np.transpose(backbone_nearby),
        "neighbours_kind": near @ properties / 3,
        "neighbours_by_separation": np.transpose(by_separation),
        "charges_around": (within(distance, 11, 2) @ charge[:, None]) / 4,
        "hydrogen_bonds": -np.transpose([bonds.min(0), bonds.min(1)]) / 2,
        "torsions": _torsions(n, ca, c, chain.breaks),
        "secondary_structure": (from_backbone(chain)[:, None] == list("HEC")).astype(float),
        "from_ends": 1 - ends / 6,
    }
    is_whole = ~np.isnan(atoms[:3]).any((0, 2))
    return {name: np.where(is_whole[:, None], values, np.nan) for name, values in features.items()}, near


def _ideal_cb(n: np.ndarray, ca: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Where tetrahedral geometry puts Cβ, in glycine too (the constants of Yang et al. 2020)."""
    first, second = ca - n, c - ca
    return ca - 0.58273431 * np.cross(first, second) + 0.56802827 * first - 0.54067466 * second


def _torsions(n: np.ndarray, ca: np.ndarray, c: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """The cosines and sines of φ and ψ, and their doubles; 0 beside a break."""
    phi = np.where(np.roll(breaks, 1), np.nan, _dihedral(np.roll(c, 1, 0), n, ca, c))
    psi = np.where(breaks, np.nan, _dihedral(n, ca, c, np.roll(n, -1, 0)))
    return np.nan_to_num([wave(k * angle) for angle in (phi, psi) for k in (1, 2) for wave in (np.cos, np.sin)]).T


def _dihedral(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    first, second = np.cross(b - a, c - b), np.cross(c - b, d - c)
    return np.arctan2(np.linalg.norm(c - b, axis=1) * np.sum((b - a) * second, 1), np.sum(first * second, 1))
