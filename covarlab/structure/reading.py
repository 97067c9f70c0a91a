"""PDB and mmCIF files, through gemmi, as chains of residues."""

import re
from dataclasses import dataclass
from functools import cached_property

import gemmi
import numpy as np

from covarlab.errors import InputError
from covarlab.files import Source, read_text
from covarlab.msa.alphabet import NUCLEOTIDE, PROTEIN, Alphabet

MAX_BYTES = 500_000_000
LOW_PLDDT = 70

# The names that simulation programs give to protonation states and bridges.
_FORCE_FIELD_NAMES = dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP"], "HIS") | {
    "CYX": "CYS",
    "CYM": "CYS",
    "ASH": "ASP",
    "GLH": "GLU",
    "LYN": "LYS",
}
_TRACE_ATOMS = {PROTEIN: ("CA",), NUCLEOTIDE: ("C4'", "C4*", "P")}
_LONGEST_STEP = {PROTEIN: 4.3, NUCLEOTIDE: 8.0}  # Å between the trace atoms of bonded residues


@dataclass(frozen=True, eq=False)
class Chain:
    """The polymer residues of one chain that have coordinates, in the file's order."""

    name: str
    alphabet: Alphabet
    residues: list[gemmi.Residue]
    sequence: str
    trace: np.ndarray  # residues × 3: Cα, or C4'

    @property
    def breaks(self) -> np.ndarray:
        """For each residue, whether the next one is too far away to be bonded to it."""
        return np.r_[np.linalg.norm(np.diff(self.trace, axis=0), axis=1) > _LONGEST_STEP[self.alphabet], True]

    @property
    def plddt(self) -> np.ndarray:
        """In a predicted model, each residue's confidence from 0 to 100. Some programs write it from 0 to 1."""
        values = np.array([np.mean([atom.b_iso for atom in residue]) for residue in self.residues])
        return values * (100 if values.max() <= 1 else 1)

    def label(self, index: int) -> str:
        """A residue's name in the structure, such as "A:52B"."""
        return f"{self.name}:{self.residues[index].seqid}"


@dataclass(frozen=True, eq=False)
class Structure:
    """A file's text, and its first model without hydrogens or water."""

    source: str
    text: str
    model: gemmi.Structure

    def __repr__(self) -> str:
        chains = ", ".join(f"{chain.name or 'unnamed'} ({len(chain.residues)})" for chain in self.chains)
        return f"<Structure {self.source}: chains {chains}>"

    def __reduce__(self) -> tuple[object, ...]:
        return parse_structure, (self.source, self.text)

    @cached_property
    def chains(self) -> list[Chain]:
        parents = _FORCE_FIELD_NAMES | {mod.res_id.name: mod.parent_comp_id for mod in self.model.mod_residues}
        found = (_polymer(chain, alphabet, parents) for chain in self.model[0] for alphabet in _TRACE_ATOMS)
        return [chain for chain in found if chain.residues]

    @cached_property
    def is_predicted(self) -> bool:
        """Whether B-factors hold pLDDT: the header says so or, in a bare file, whole residues each have one value."""
        if self.model.cell.is_crystal() or self.model.resolution:
            return False
        if re.search(r"_ma_qa_metric|(?i:^(TITLE|REMARK|HEADER).*(alphafold|esmfold|plddt))", self.text, re.MULTILINE):
            return True
        chain = self.chains[0]
        uniform = all(len({atom.b_iso for atom in residue}) == 1 < len(residue) for residue in chain.residues)
        bare = not re.search(r"(?m)^(EXPDTA|_exptl\.)", self.text)
        return bare and uniform and len(set(chain.plddt)) > 1 and 50 < float(chain.plddt.max()) <= 100


def read_file(source: "Source | Structure") -> Structure:
    """Read a PDB or mmCIF file, plain or gzipped."""
    if isinstance(source, Structure):
        return source
    return parse_structure(*read_text(source, MAX_BYTES))


def parse_structure(source: str, text: str) -> Structure:
    """A structure from a file's text."""
    if re.match(r"\s*(>|# ?STOCKHOLM|CLUSTAL|#A3M|#\d)", text):
        raise InputError(f"{source} is an alignment, not a structure. The alignment comes first.")
    try:
        if re.match(r"(\s*#.*\n)*\s*data_", text, re.IGNORECASE):
            model = gemmi.read_structure_string(text, format=gemmi.CoorFormat.Mmcif)
        elif _ends_inside_an_atom(text):
            raise ValueError("its last line is cut short")
        else:
            model = gemmi.read_pdb_string(text + "\n", max_line_length=78)  # old files number their lines after that
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{source} is truncated or damaged ({error}). Download it again.") from None
    structure = Structure(source, text, model)
    if len(model):
        del model[1:]
        model.merge_chain_parts()
        model.remove_hydrogens()
        model.remove_waters()
    if not len(model) or not structure.chains:
        raise InputError(f"{source} holds no protein or nucleic acid atoms. Give a PDB or mmCIF file.")
    return structure


def _ends_inside_an_atom(text: str) -> bool:
    """Whether a PDB file stops, with no line break, in an atom's line that is shorter than any of those before it."""
    *before, last = text[-2000:].split("\n")
    lengths = [len(line.rstrip()) for line in before[1:] if line.startswith(("ATOM", "HETATM"))]
    return bool(last) and last[:4] in ("ATOM"[: len(last)], "HETA"[: len(last)]) and len(last) < min(lengths, default=0)


def best_atoms(residue: gemmi.Residue) -> dict[str, gemmi.Atom]:
    """A residue's atoms by name. Of alternate locations, the better occupied counts; on a tie, the first."""
    atoms: dict[str, gemmi.Atom] = {}
    for atom in residue:
        if atom.occ > atoms.setdefault(atom.name, atom).occ:
            atoms[atom.name] = atom
    return atoms


def _polymer(chain: gemmi.Chain, alphabet: Alphabet, parents: dict[str, str]) -> Chain:
    residues: list[gemmi.Residue] = []
    letters: list[str] = []
    trace: list[gemmi.Atom] = []
    for residue in chain:
        atoms = best_atoms(residue)
        atom = next((atoms[name] for name in _TRACE_ATOMS[alphabet] if name in atoms), None)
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
    bonded = np.linalg.norm(np.diff(points, axis=0), axis=1) <= _LONGEST_STEP[alphabet]
    linked = np.r_[False, bonded] | np.r_[bonded, False]
    # A HETATM residue that is bonded to no neighbour is a ligand, such as a free amino acid.
    kept = [k for k, residue in enumerate(residues) if residue.het_flag != "H" or linked[k]]
    sequence = "".join(letters[k] or "X" for k in kept)
    return Chain(chain.name, alphabet, [residues[k] for k in kept], sequence, points[kept])
