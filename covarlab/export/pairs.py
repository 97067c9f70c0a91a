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
from covarlab.io.files import FilePath, write_text
from covarlab.result.layout import check_result, reference_sequence
from covarlab.result.score_files import OUR_METHOD, OUR_PROBABILITY
from covarlab.result.settings import settings_of

SUFFIXES = (".csv", ".rr", ".pml", ".cxc")
# From Okabe and Ito's palette for colour-blind readers.
KINDS = {"touching": "#0072B2", "between_copies": "#009E73", "apart": "#E69F00"}

_PYMOL = """\
# Open this in PyMOL. Blue pairs touch, green ones touch between copies, and orange ones don't touch.
python
def covarlab_draw(structure, colours, links):
    # Every object takes a name that is still free, and nothing else in the session is changed.
    model = cmd.get_unused_name('structure', 0)
    cmd.load_raw(structure, 'cif', model)
    cmd.color('gray80', model + ' and polymer')
    names = dict((kind, cmd.get_unused_name(model + '_' + kind, 0)) for kind, a, b in links)
    for kind, a, b in links:
        cmd.distance(names[kind], model + ' and ' + a, model + ' and ' + b)
    for kind, name in names.items():
        cmd.color(colours[kind], name)
        cmd.hide('labels', name)
        cmd.set('dash_gap', 0, name)
        cmd.set('dash_radius', 0.2, name)
    cmd.orient(model)

covarlab_draw({structure!a}, {colours}, [
{links}
])
python end
"""


def write_pairs(result: xr.Dataset, pairs: pd.DataFrame, path: FilePath) -> list[Path]:
    """Write pairs for a spreadsheet, for another program, or to be drawn on the structure.

    Args:
        result: What `analyze` returned.
        pairs: A table from `top_pairs`.
        path: Its ending picks the kind: .csv, .rr (CASP), .pml (PyMOL) or .cxc (ChimeraX). A PyMOL script holds its
            structure. A ChimeraX script opens one that is written beside it.

    Returns:
        The files written.
    """
    check_result(result)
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


def _links(drawing: Drawing, pairs: pd.DataFrame) -> Iterator[tuple[str, tuple[End, End]]]:
    pairs = pairs.drop_duplicates(["i", "j"])
    for i, j, kind in zip(pairs["i"], pairs["j"], kinds(pairs).tolist(), strict=True):
        ends = drawing.ends(i, j, kind == "between_copies")
        if ends and all(re.fullmatch(r"-?\d+[A-Za-z]?", end.number) for end in ends):
            yield kind, ends


def _pymol(result: xr.Dataset, pairs: pd.DataFrame) -> str:
    drawing = Drawing(result)
    lines = []
    for kind, ends in _links(drawing, pairs):
        atoms = [f'chain {end.chain} and resi {end.number} and name "{end.atom}"'.replace("-", "\\-") for end in ends]
        lines.append(f"    {(kind, *atoms)!a},")
    colours = {kind: colour.replace("#", "0x") for kind, colour in KINDS.items()}
    return _PYMOL.format(structure=mmcif(drawing.structure), links="\n".join(lines), colours=colours)


def _chimerax(drawing: Drawing, pairs: pd.DataFrame, model: str) -> str:
    """The model is called `last-opened`, because any number or name may be taken already."""
    lines = ["# Open this in ChimeraX. Keep the .cif file beside it.", f"open {model}", "color last-opened lightgray"]
    for kind, ends in _links(drawing, pairs):
        atoms = "".join(f"/{end.chain}:{end.number}@{end.atom}" for end in ends)
        lines.append(f"pbond last-opened & {atoms} color {KINDS[kind]} radius 0.2 dashes 0 reveal true name {kind}")
    return "\n".join([*lines, "view last-opened\n"])
