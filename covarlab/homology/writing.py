"""An alignment of two seeds as text: to read, as FASTA, or as PIR for MODELLER."""

import re
import textwrap
from pathlib import Path

import numpy as np
import xarray as xr

from covarlab.errors import check_choice
from covarlab.homology.modeller import Template, read_template
from covarlab.homology.pairs import offsets, seeds
from covarlab.io.files import FilePath, Source, write_text
from covarlab.structure.reading import Structure


def format_pair(pair: xr.Dataset, form: str = "text", template_structure: Source | Structure | None = None) -> str:
    """Lay out an alignment of two families' seeds, to read or for another program.

    Args:
        pair: What `align` returned.
        form: "text", with confidences from 0 to 9 under it, or "fasta" or "pir".
        template_structure: For "pir", the coordinates that MODELLER is to build on. The template's entry then names
            that file and holds its residues. Without it, the template is only a sequence.

    Returns:
        Both whole sequences, with gaps, in lines of 60 letters.

    Example:
        >>> import covarlab as cl
        >>> pair = cl.align(cl.example("venom_protease")[0], cl.example("collagenase")[0])
        >>> cl.format_pair(pair, "fasta").splitlines()[1][:20]
        'VFGGDECNINEHRSLVVLFN'
    """
    check_choice("form", form, ("text", "fasta", "pir"))
    if form == "pir":
        return _pir(pair, template_structure)
    query, template = seeds(pair)
    names = [query.name, template.name]
    rows = _gapped(query.sequence, template.sequence, offsets(pair))
    return _records(names, rows) if form == "fasta" else _readable(names, rows, pair.confidence.values)


def write_pair(pair: xr.Dataset, path: FilePath, template_structure: Source | Structure | None = None) -> None:
    """Write an alignment of two families' seeds to a file, for an alignment viewer or for MODELLER.

    Args:
        pair: What `align` returned.
        path: PIR if the name ends in .pir or .ali, and otherwise FASTA.
        template_structure: For PIR, the coordinates that MODELLER is to build on. Without them, the template is
            only a sequence.
    """
    form = "pir" if Path(path).suffix.lower() in (".pir", ".ali") else "fasta"
    write_text(path, format_pair(pair, form, template_structure))


def _gapped(query: str, template: str, matched: np.ndarray) -> list[str]:
    """Both whole sequences with gaps, given the offsets of the aligned pairs."""
    top = bottom = ""
    i = j = 0
    for a, b in [*matched, (len(query), len(template))]:
        top += query[i:a] + "-" * (b - j) + query[a : a + 1]
        bottom += "-" * (a - i) + template[j:b] + template[b : b + 1]
        i, j = a + 1, b + 1
    return [top, bottom]


def _readable(names: list[str], rows: list[str], confidence: np.ndarray) -> str:
    digits = (str(min(int(10 * value), 9)) for value in confidence)
    marks = "".join(" " if "-" in column else next(digits) for column in zip(*rows, strict=True))
    width = max(10, *map(len, names))
    lines = []
    for start in range(0, len(marks), 60):
        for name, row in zip(names, rows, strict=True):
            lines.append(f"{name:{width}} {start + 1 - row[:start].count('-'):5} {row[start : start + 60]}")
        lines.append(f"{'confidence':{width + 6}} {marks[start : start + 60]}\n")
    return "\n".join(lines)


def _pir(pair: xr.Dataset, template_structure: Source | Structure | None) -> str:
    query, template = seeds(pair)
    query_code, template_code = (re.sub(r"[\s:/]", "_", seed.name) for seed in (query, template))
    if template_code == query_code:
        template_code += "_template"
    if template_structure is None:
        entry = Template(f"sequence:{template_code}::::::::", template.sequence, offsets(pair))
    else:
        entry = read_template(pair, template_structure)
    headers = [f"P1;{query_code}\nsequence:{query_code}::::::::", f"P1;{template_code}\n{entry.description}"]
    rows = _gapped(query.sequence, entry.sequence, entry.matched)
    return _records(headers, [f"{row}*" for row in rows])


def _records(headers: list[str], rows: list[str]) -> str:
    wrapped = (textwrap.fill(row, 60, break_on_hyphens=False) for row in rows)
    return "".join(f">{header}\n{row}\n" for header, row in zip(headers, wrapped, strict=True))
