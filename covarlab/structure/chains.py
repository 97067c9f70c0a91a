"""The polymer in a chain: its residues, their letters and their trace."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import gemmi
import numpy as np

from covarlab.msa.alphabet import NUCLEOTIDE, PROTEIN, Alphabet

# Simulation programs name a residue for its protons and bridges, and a nucleotide for its sugar and its strand's end.
FORCE_FIELD_NAMES = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP"], "HIS"),
    **{"CYX": "CYS", "CYM": "CYS", "ASH": "ASP", "GLH": "GLU", "LYN": "LYS"},
    **{"ADE": "A", "CYT": "C", "GUA": "G", "URA": "U", "URI": "U", "THY": "DT"},
    **{sugar + base + end: base for sugar in ("", "R") for base in "ACGU" for end in ("", "5", "3", "N")},
    **{f"D{base}{end}": f"D{base}" for base in "ACGT" for end in "53N"},
}
TRACE_ATOMS = {PROTEIN: ("CA",), NUCLEOTIDE: ("C4'", "C4*", "P")}
LONGEST_STEP = {PROTEIN: 4.3, NUCLEOTIDE: 8.0}  # Å between the trace atoms of bonded residues


@dataclass(frozen=True, eq=False)
class Chain:
    """The polymer residues of one chain that have coordinates, in the file's order.

    A cleaved molecule is one chain too, named as in "B+C" after the file's chains that it was `joined_from`.
    """

    name: str
    alphabet: Alphabet
    residues: list[gemmi.Residue]
    sequence: str
    trace: np.ndarray  # residues × 3: Cα, or C4'
    joined_from: tuple["Chain", ...] = ()

    @property
    def pieces(self) -> tuple["Chain", ...]:
        """The file's own chains that make up this one."""
        return self.joined_from or (self,)

    @cached_property
    def piece_names(self) -> list[str]:
        """For each residue, its chain's name in the file."""
        return [piece.name for piece in self.pieces for _ in piece.residues]

    @cached_property
    def standard_sequence(self) -> str:
        return self.alphabet.standardised(self.sequence)

    @cached_property
    def numbers(self) -> np.ndarray:
        return np.array([residue.seqid.num or 0 for residue in self.residues])

    @property
    def breaks(self) -> np.ndarray:
        """For each residue, whether the next one is too far away to be bonded to it."""
        return np.r_[np.linalg.norm(np.diff(self.trace, axis=0), axis=1) > LONGEST_STEP[self.alphabet], True]

    @property
    def separations(self) -> np.ndarray:
        """How many places apart each two residues are in the chain: residues × residues."""
        places = np.arange(len(self.residues))
        return np.abs(places[:, None] - places)

    @property
    def b_factors(self) -> np.ndarray:
        """Each residue's mean."""
        return np.array([np.mean([atom.b_iso for atom in residue]) for residue in self.residues])

    @property
    def plddt(self) -> np.ndarray:
        """In a predicted model, each residue's confidence from 0 to 100. Some programs write it from 0 to 1."""
        values = self.b_factors
        return 100 * values if values.max() <= 1 else values

    def label(self, index: int) -> str:
        """A residue's name in the structure, such as "A:52B"."""
        return f"{self.piece_names[index]}:{self.residues[index].seqid}"

    def find(self, labels: Iterable[str]) -> np.ndarray:
        """The index of the residue that has each label, or −1."""
        index = {self.label(k): k for k in range(len(self.residues))}
        return np.array([index.get(label, -1) for label in labels])


def join(chains: Sequence[Chain]) -> Chain:
    """The chains end to end, as one."""
    return Chain(
        name="+".join(chain.name for chain in chains),
        alphabet=chains[0].alphabet,
        residues=[residue for chain in chains for residue in chain.residues],
        sequence="".join(chain.sequence for chain in chains),
        trace=np.concatenate([chain.trace for chain in chains]),
        joined_from=tuple(piece for chain in chains for piece in chain.pieces),
    )


def best_atoms(residue: gemmi.Residue) -> dict[str, gemmi.Atom]:
    """A residue's atoms by name. Of alternate locations, the better occupied counts; on a tie, the first."""
    atoms: dict[str, gemmi.Atom] = {}
    for atom in residue:
        if atom.occ > atoms.setdefault(atom.name, atom).occ:
            atoms[atom.name] = atom
    return atoms


def polymers(chain: gemmi.Chain, modified: Sequence[gemmi.ModRes] = ()) -> list[Chain]:
    """The protein and the nucleic acid in a chain, as far as it has them."""
    parents = FORCE_FIELD_NAMES | {mod.res_id.name: mod.parent_comp_id for mod in modified}
    found = (_polymer(chain, alphabet, parents) for alphabet in TRACE_ATOMS)
    return [polymer for polymer in found if polymer.residues]


def _polymer(chain: gemmi.Chain, alphabet: Alphabet, parents: dict[str, str]) -> Chain:
    residues: list[gemmi.Residue] = []
    letters: list[str] = []
    trace: list[gemmi.Atom] = []
    for residue in chain:
        atoms = best_atoms(residue)
        atom = next((atoms[name] for name in TRACE_ATOMS[alphabet] if name in atoms), None)
        info = gemmi.find_tabulated_residue(parents.get(residue.name, residue.name))
        known = info.is_amino_acid() if alphabet is PROTEIN else info.is_nucleic_acid()
        backbone = {"N", "C"} if alphabet is PROTEIN else {"P", "O3'"}
        if atom is None or not (known or backbone <= atoms.keys()):
            continue
        if residues and residue.seqid == residues[-1].seqid and atom.altloc != trace[-1].altloc:
            if atom.occ <= trace[-1].occ:  # two residue types share one place
                continue
            del residues[-1], letters[-1], trace[-1]
        residues.append(residue)
        letters.append(info.one_letter_code.upper().strip() if known else "")
        trace.append(atom)

    points = np.array([atom.pos.tolist() for atom in trace]).reshape(-1, 3)
    bonded = np.linalg.norm(np.diff(points, axis=0), axis=1) <= LONGEST_STEP[alphabet]
    linked = np.r_[False, bonded] | np.r_[bonded, False]
    # A HETATM residue that is bonded to no neighbour is a ligand, such as a free amino acid.
    kept = [k for k, residue in enumerate(residues) if residue.het_flag != "H" or linked[k]]
    sequence = "".join(letters[k] or "X" for k in kept)
    return Chain(chain.name, alphabet, [residues[k] for k in kept], sequence, points[kept])
