"""PDB text, made ready for gemmi, which would run together the molecules that share a chain name."""

from collections.abc import Iterator

import gemmi

_ATOMS = ("ATOM", "HETATM")
_COLUMNS = 78  # old files number their lines after that


def read_pdb(text: str, as_written: bool) -> gemmi.Structure:
    """Every model. Unless `as_written`, a chain comes in several parts wherever another molecule may start."""
    if _ends_inside_an_atom(text):
        raise ValueError("its last line is cut short")
    if as_written:
        return gemmi.read_pdb_string(text + "\n", max_line_length=_COLUMNS)
    marked = "\n".join(_mark_parts(_mark_models(text)))
    return gemmi.read_pdb_string(marked + "\n", max_line_length=_COLUMNS, split_chain_on_ter=True)


def _mark_models(text: str) -> Iterator[str]:
    """The lines, with ENDMDL between models. Trajectories may number all frames alike, or close each with END."""
    ended = False
    for line in text.split("\n"):
        if line.startswith(("MODEL", "END")):
            ended = ended or line[:6].rstrip() == "END"
            yield "ENDMDL"
        elif not ended or line.startswith((*_ATOMS, "TER")):
            yield line


def _mark_parts(lines: Iterator[str]) -> Iterator[str]:
    """The lines without segment ids, which only some atoms may have, and with TER where they or the numbers restart."""
    atoms: dict[str, set[str]] = {}  # of each residue since the last TER
    last_residue = last_segment = ""
    for line in lines:
        if not line.startswith(_ATOMS):
            if line.startswith(("TER", "ENDMDL")):
                atoms = {}
            yield line
            continue
        atom, residue, segment = line[12:17], line[17:27], line[72:76].strip()
        if residue != last_residue:
            # Atoms that were added later may follow the chain, under the numbers of their residues.
            restarts = atom in atoms[residue] if residue in atoms else _number(residue) < _number(last_residue)
            if restarts or (segment and last_segment and segment != last_segment):
                atoms = {}
                yield "TER"
        atoms.setdefault(residue, set()).add(atom)
        last_residue = residue
        last_segment = segment or last_segment
        yield f"{line[:72]}    {line[76:]}" if segment else line


def _number(residue: str) -> int:
    """Past 9999, numbers hold letters, and then count as equal."""
    digits = residue[5:9].strip()
    return int(digits) if digits.removeprefix("-").isdecimal() else 10_000


def _ends_inside_an_atom(text: str) -> bool:
    """Whether a PDB file stops, with no line break, in an atom's line that is shorter than any of those before it."""
    *before, last = text[-2000:].split("\n")
    lengths = [len(line.rstrip()) for line in before[1:] if line.startswith(_ATOMS)]
    return bool(last) and last[:4] in ("ATOM"[: len(last)], "HETA"[: len(last)]) and len(last) < min(lengths, default=0)
