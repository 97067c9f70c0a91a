"""A table of pairs as CSV, as CASP RR, and as scripts for PyMOL and ChimeraX. Names in them stay text."""

import re
import textwrap
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.export.drawing import Drawing, End, mmcif
from covarlab.files import FilePath, write_text
from covarlab.result import reference_sequence, settings

SUFFIXES = (".csv", ".rr", ".pml", ".cxc")
# From Okabe and Ito's palette for colour-blind readers.
KINDS = {"touching": "#0072B2", "between_copies": "#009E73", "apart": "#E69F00"}


def write_pairs(result: xr.Dataset, pairs: pd.DataFrame, path: FilePath) -> list[Path]:
    """Write a table from `top_pairs` as .csv, .rr (CASP), .pml (PyMOL) or .cxc (ChimeraX). Returns the files written.

    A PyMOL script holds its structure. A ChimeraX script opens one that is written beside it.
    """
    path = Path(path)
    check_choice("file type", suffix := path.suffix.lower(), SUFFIXES)
    if suffix == ".cxc":
        drawing = Drawing(result)
        text = mmcif(drawing.structure)
        model = path.with_name(f"covarlab-{zlib.crc32(text.encode()):08x}.cif")
        files = {path: _chimerax(drawing, pairs, model.name), model: text}
    else:
        files = {path: _csv(pairs) if suffix == ".csv" else (_casp if suffix == ".rr" else _pymol)(result, pairs)}
    for target, text in files.items():
        write_text(target, text)
    return list(files)


def kinds(pairs: pd.DataFrame) -> np.ndarray:
    """For each pair, which of `KINDS` it is."""
    flags = [pairs[name].to_numpy(bool, na_value=False) for name in ("between_copies", "contact")]
    return np.select(flags, ["between_copies", "touching"], "apart")


def _csv(pairs: pd.DataFrame) -> str:
    def inert(cell: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell

    table = pairs.reset_index() if pairs.index.name == "rank" else pairs
    text = {name: table[name].map(inert) for name in table.select_dtypes(exclude=["number", "bool"])}
    return table.assign(**text).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def _casp(result: xr.Dataset, pairs: pd.DataFrame) -> str:
    """Residues count from 1 along the sequence. Without a probability, scores are scaled to end at 1."""
    if "method" in pairs and pairs["method"].nunique() > 1:
        raise InputError("A CASP RR file holds one method's pairs. Show or choose just one.")
    sequence, start = reference_sequence(result)
    scores = pairs["score"] - min(pairs["score"].min(), 0)
    confidence = pairs["probability"].fillna(scores / (scores.max() or 1))
    lines = [
        f"{i - start + 1} {j - start + 1} 0 8 {p:.6f}"
        for i, j, p in zip(pairs["i"], pairs["j"], confidence, strict=True)
    ]
    target = re.sub(r"[^\w.|/-]", "_", settings(result)["reference"])
    head = ["PFRMAT RR", f"TARGET {target}", "METHOD covarlab", "MODEL 1", *textwrap.wrap(sequence, 50)]
    return "\n".join([*head, *lines, "END\n"])


def _links(drawing: Drawing, pairs: pd.DataFrame) -> Iterator[tuple[str, tuple[End, End]]]:
    pairs = pairs.drop_duplicates(["i", "j"])
    for i, j, kind in zip(pairs["i"], pairs["j"], kinds(pairs).tolist(), strict=True):
        ends = drawing.ends(i, j, kind == "between_copies")
        if ends and all(re.fullmatch(r"-?\d+[A-Za-z]?", end.number) for end in ends):
            yield kind, ends


def _pymol(result: xr.Dataset, pairs: pd.DataFrame) -> str:
    drawing = Drawing(result)
    lines = [
        "# Open this in PyMOL. Blue pairs touch, green ones touch between copies, and orange ones don't touch.",
        "python",
        f"cmd.load_raw({mmcif(drawing.structure)!a}, 'cif', 'structure')",
        "cmd.color('gray80', 'structure and polymer')",
    ]
    links = list(_links(drawing, pairs))
    for kind, ends in links:
        a, b = (
            f'structure and chain {e.chain} and resi {e.number} and name "{e.atom}"'.replace("-", "\\-") for e in ends
        )
        lines.append(f"cmd.distance({kind!r}, {a!r}, {b!r})")
    lines += [f"cmd.color('0x{KINDS[kind][1:]}', {kind!r})" for kind in dict(links)]
    return "\n".join([*lines, "python end", "hide labels", "set dash_gap, 0", "set dash_radius, 0.2", "orient\n"])


def _chimerax(drawing: Drawing, pairs: pd.DataFrame, model: str) -> str:
    lines = ["# Open this in ChimeraX. Keep the .cif file beside it.", f"open {model} id 99", "color #99 lightgray"]
    for kind, ends in _links(drawing, pairs):
        atoms = " ".join(f"#99/{end.chain}:{end.number}@{end.atom}" for end in ends)
        lines.append(f"pbond {atoms} color {KINDS[kind]} radius 0.2 dashes 0 reveal true name {kind}")
    return "\n".join(lines) + "\n"
