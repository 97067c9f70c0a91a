"""Small inputs, made in memory."""

import io
from pathlib import Path

import gemmi
import numpy as np

FIXTURES = Path(__file__).parent / "fixtures"
INPUTS = FIXTURES / "inputs"
REPORTED = FIXTURES / "reported"
ROWS = (INPUTS / "bare_rows.aln").read_text().split()
PAPER_METHODS = ["mi", "mi3d", "mi4d", "slpsicov", "psicov", "plmdca", "gremlin", "hppca", "mfdca", "merged"]
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def fasta(rows, names=None):
    names = names or [f"seq{k:02}" for k in range(len(rows))]
    return io.StringIO("".join(f">{name}\n{row}\n" for name, row in zip(names, rows, strict=True)))


def random_rows(rows, columns, seed=0, letters=AMINO_ACIDS):
    return ["".join(row) for row in np.random.default_rng(seed).choice(list(letters), (rows, columns))]


def trace_lines(sequence, chain="A", missing=(), first=1, y=0.0):
    """Cα atoms on a straight line, 3.8 Å apart, so that a distance tells which residues were mapped."""
    return "".join(
        f"ATOM  {k + 1:5}  CA  {gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)} {chain}{k + first:4}    "
        f"{3.8 * k:8.3f}{y:8.3f}{0:8.3f}  1.00 20.00           C\n"
        for k, letter in enumerate(sequence)
        if k not in missing
    )


def trace(*args, **options):
    return io.StringIO(trace_lines(*args, **options))


def links(explorer):
    """The rods that the 3D view is told to draw at its threshold."""
    scene = explorer.structure.viewer.scene
    return [rod for rod in scene["rods"] if rod["since"] <= scene["n"] < rod["until"]]


def pair_set(table):
    return set(zip(table["i"], table["j"], strict=True))
