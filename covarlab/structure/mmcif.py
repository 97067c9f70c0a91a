"""mmCIF text, with what gemmi needs filled in and what it leaves out added."""

import re
from functools import reduce
from itertools import product

import gemmi
import numpy as np

from covarlab.errors import InputError
from covarlab.structure.motion import Motion

# Of each group of `_atom_site` items, one is needed.
_NEEDED = (
    ("Cartn_x",),
    ("Cartn_y",),
    ("Cartn_z",),
    ("label_atom_id", "auth_atom_id"),
    ("label_comp_id", "auth_comp_id"),
    ("label_seq_id", "auth_seq_id"),
    ("label_asym_id", "auth_asym_id"),
)


def read_mmcif(source: str, text: str, as_written: bool) -> gemmi.Structure:
    """Every model of the first block, and its assemblies. `as_written` renames no chain."""
    block = gemmi.cif.read_string(text)[0]
    block.find_mmcif_category("_pdbx_sifts_xref_db.").erase()  # unused, and gemmi wants its residues in every model
    _complete_atoms(source, block)
    if not as_written:
        _rename_namesakes(block)
    structure = gemmi.make_structure_from_block(block)
    _multiply_operators(block, structure)
    return structure


def _complete_atoms(source: str, block: gemmi.cif.Block) -> None:
    """Add the items that say nothing new, but without which gemmi finds no atoms."""

    def column(item: str) -> gemmi.cif.Column:
        return block.find_values(f"_atom_site.{item}")

    loop = block.find_mmcif_category("_atom_site.").loop
    if loop is None or not loop.length():
        return
    for items in _NEEDED:
        if not any(map(column, items)):
            raise InputError(
                f"{source}: _atom_site lacks {' or '.join(items)}. Save the file again with it, or in PDB format."
            )
    lacking = [item for item in ("id", "label_alt_id", "label_asym_id", "type_symbol") if not column(item)]
    if lacking:
        loop.add_columns([f"_atom_site.{item}" for item in lacking], ".")
    if "label_asym_id" in lacking:
        chains = column("label_asym_id")
        for k, name in enumerate(column("auth_asym_id")):
            chains[k] = name
    if "type_symbol" in lacking:
        elements = column("type_symbol")
        for k, name in enumerate(column("label_atom_id") or column("auth_atom_id")):
            elements[k] = next(filter(str.isalpha, name), "X")


def _rename_namesakes(block: gemmi.cif.Block) -> None:
    """Where molecules share the author's chain name and numbers, add to each later one's name its own label."""
    atoms = block.find("_atom_site.", ["auth_asym_id", "label_asym_id", "auth_seq_id", "label_atom_id"])
    owners: dict[tuple[str, str], str] = {}
    later = set()
    for chain, label, number, atom in atoms:
        if atom in ("CA", "P") and owners.setdefault((chain, number), label) != label:
            later.add((chain, label))
    if not later:
        return
    for row in atoms:
        if (row[0], row[1]) in later:
            row[0] = gemmi.cif.quote(row.str(0).strip() + row.str(1))


def _multiply_operators(block: gemmi.cif.Block, structure: gemmi.Structure) -> None:
    """(1,2)(3,4) is each of 3 and 4 followed by each of 1 and 2. gemmi reads only the first group."""
    items = [f"matrix[{row}][{column}]" for row in "123" for column in "123"] + [f"vector[{row}]" for row in "123"]
    transforms = {}
    for row in block.find("_pdbx_struct_oper_list.", ["id", *items]):
        numbers = [gemmi.cif.as_number(value) for value in list(row)[1:]]
        transforms[row.str(0)] = Motion.from_rows(np.c_[np.reshape(numbers[:9], (3, 3)), numbers[9:]]).to_gemmi()

    rows = block.find("_pdbx_struct_assembly_gen.", ["assembly_id", "oper_expression", "asym_id_list"])
    for assembly in structure.assemblies:
        expressions = [row.str(1) for row in rows if row.str(0) == assembly.name]
        for generator, expression in zip(assembly.generators, expressions, strict=True):
            groups = re.findall(r"[^()]+", "".join(expression.split()))
            factors = [[transforms[name] for name in _operator_names(group) if name in transforms] for group in groups]
            generator.operators.clear()
            for combination in product(*factors):
                operator = gemmi.Assembly.Operator()
                operator.transform = reduce(gemmi.Transform.combine, combination, gemmi.Transform())
                generator.operators.append(operator)


def _operator_names(group: str) -> list[str]:
    """The operators that one group of an expression lists.

    >>> _operator_names("1-3,X0")
    ['1', '2', '3', 'X0']
    """
    names: list[str] = []
    for item in group.split(","):
        span = re.fullmatch(r"(\d+)-(\d+)", item)
        names += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [item]
    return names
