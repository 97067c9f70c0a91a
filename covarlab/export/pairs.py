"""A table of pairs as CSV, as CASP RR, in dot-bracket, or as a script for a viewer. Names in them stay text."""

import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.export.dot_bracket import dot_bracket
from covarlab.export.drawing import KINDS, Drawing, Sketch, kinds
from covarlab.export.scripts import chimerax, pymol
from covarlab.io.files import FilePath, write_text
from covarlab.result.layout import check_result, reference_sequence
from covarlab.result.score_files import OUR_METHOD, OUR_PROBABILITY
from covarlab.result.settings import settings_of

SCRIPTS = {".pml": pymol, ".cxc": chimerax}
SUFFIXES = (".csv", ".rr", ".dbn", *SCRIPTS)


def write_pairs(result: xr.Dataset, pairs: pd.DataFrame, path: FilePath) -> list[Path]:
    """Write pairs for a spreadsheet, for another program, or to be drawn on the structure.

    Args:
        path: Its ending picks the kind: .csv, .rr (CASP), .dbn (an RNA's dot-bracket), .pml (PyMOL) or .cxc
            (ChimeraX). A PyMOL script holds its structure. A ChimeraX script opens one that is written beside it. In
            both, blue pairs touch, green ones touch between copies, and orange ones don't touch.

    Returns:
        The files written.
    """
    check_result(result)
    check_choice("file type", suffix := Path(path).suffix.lower(), SUFFIXES)
    if suffix in SCRIPTS:
        drawing = Drawing(result)
        pairs = pairs.drop_duplicates(["i", "j"])
        return write_sketch(Sketch(drawing, list(filter(None, drawing.rods(pairs, kinds(pairs), KINDS)))), path)
    write_text(path, as_csv(pairs) if suffix == ".csv" else {".rr": _casp, ".dbn": dot_bracket}[suffix](result, pairs))
    return [Path(path)]


def write_sketch(sketch: Sketch, path: FilePath) -> list[Path]:
    """Write a script for the viewer that the path's ending names. Returns the files."""
    files = SCRIPTS[Path(path).suffix.lower()](sketch, Path(path))
    for target, text in files.items():
        write_text(target, text)
    return list(files)


def as_csv(pairs: pd.DataFrame) -> str:
    """A table's text, which a spreadsheet will not run."""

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
    if pairs["probability"].notna().all():
        confidence = pairs["probability"]
        remark = OUR_PROBABILITY
    else:
        scores = pairs["score"] - min(pairs["score"].min(), 0)
        confidence = scores / (scores.max() or 1)
        remark = "REMARK The last field is a score, scaled to end at 1"
    sequence, start = reference_sequence(result)
    numbers = np.sort(pairs[["i", "j"]].to_numpy()) - start + 1
    lines = [f"{i} {j} 0 8 {p:.6f}" for (i, j), p in zip(numbers, confidence, strict=True)]
    target = re.sub(r"[^\w.|/-]", "_", settings_of(result).reference)
    head = ["PFRMAT RR", f"TARGET {target}", "AUTHOR covarlab", OUR_METHOD, remark, "MODEL 1"]
    return "\n".join([*head, *textwrap.wrap(sequence, 50), *lines, "END\n"])
