"""Aligning two families, and writing the alignment out."""

import json
import re
import textwrap
from dataclasses import asdict
from pathlib import Path

import numpy as np
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.homology import crf
from covarlab.homology.family import Family, read_family
from covarlab.homology.modeller import Template, read_template
from covarlab.homology.models import offsets
from covarlab.homology.modes import MODES, Comparison, Scoring, scoring_for
from covarlab.io.files import FilePath, Source, write_text
from covarlab.msa.alignment import Alignment
from covarlab.result.layout import FORMAT_VERSION
from covarlab.structure.reading import Structure
from covarlab.work import Cost

_ROLES = ("query", "template")


def align(
    query: Source | Alignment | Family,
    template: Source | Alignment | Family,
    *,
    mode: str | Scoring | None = None,
    preset: str = "default",
) -> xr.Dataset:
    """Which positions of two families' seeds, their first rows, correspond. No structure is used.

    Args:
        query, template: Paths, open files, or what `read_alignment` or `read_family` returned.
        mode: None for the fitted aligner, which is the best. Or one of the paper's: "ppa", "ppa_ss", "cmpa",
            "cmpa_ppa" or "cmpa_ppa_ss". Or a `Scoring` of your own.
        preset: For the paper's modes, "default" for tuned settings, or "paper" for its Table 1.

    Returns:
        For each aligned `pair`, its `query_position` and `template_position`, from 1, its score terms, and a
        `confidence` that the two residues are structurally equivalent.
    """
    if not isinstance(mode, Scoring):
        check_choice("mode", mode, [None, *MODES])
    if mode is None and preset != "default":
        raise InputError(f"preset={preset!r} applies to the paper's modes. Give one of: {', '.join(MODES)}.")
    comparison = Comparison(read_family(query), read_family(template))
    cells = len(comparison.query.positions) * len(comparison.template.positions)
    Cost(2e-6 * cells, 250 * cells).check("This alignment", "Align one domain at a time.", 3600)
    if isinstance(mode, str):
        mode = usable_mode(comparison, mode)
        return aligned(comparison, scoring_for(mode, preset), mode)
    return aligned(comparison, mode, "fitted" if mode is None else "custom")


def usable_mode(comparison: Comparison, mode: str) -> str:
    """A family with one distinct sequence has no covariation, so it is aligned by its profile."""
    if "cmpa" in mode and min(len(comparison.query.thinned), len(comparison.template.thinned)) < 2:
        return "ppa_ss" if mode.endswith("_ss") else "ppa"
    return mode


def aligned(
    comparison: Comparison, scoring: Scoring | None, mode: str, probability: np.ndarray | None = None
) -> xr.Dataset:
    """The alignment under some settings or, with None, by the fitted aligner."""
    probability = crf.posterior(comparison) if probability is None else probability
    path = tuple((crf.decode(probability) if scoring is None else comparison.path(scoring)).T)
    pair = xr.Dataset(attrs={"mode": mode, "format_version": FORMAT_VERSION})
    for role, family, own in zip(_ROLES, (comparison.query, comparison.template), path, strict=True):
        pair[f"{role}_position"] = "pair", family.positions[own]
        pair[f"{role}_residue"] = "pair", np.array(list(family.sequence))[family.positions[own] - 1]
        pair.attrs |= {role: family.name, f"{role}_sequence": family.sequence}
    for term in scoring.weights if scoring else ("profile_score", "secondary_score"):
        pair[term] = "pair", comparison.term(term, scoring.d0 if scoring else None)[path]
    pair["score"] = "pair", (comparison.scores(scoring) if scoring else probability)[path]
    pair["confidence"] = "pair", crf.confidence(probability[path], comparison.query.member)
    return pair.assign_attrs(settings=json.dumps({"mode": mode, "scoring": scoring and asdict(scoring)}))


def format_pair(pair: xr.Dataset, form: str = "text", template_structure: Source | Structure | None = None) -> str:
    """Lay out an alignment of two families' seeds, to read or for another program.

    Args:
        pair: What `align` returned.
        form: "text", with confidences from 0 to 9 under it, or "fasta" or "pir".
        template_structure: For "pir", the coordinates that MODELLER is to build on. The template's entry then names
            that file and holds its residues. Without it, the template is only a sequence.

    Returns:
        The text.
    """
    check_choice("form", form, ("text", "fasta", "pir"))
    if form == "pir":
        return _pir(pair, template_structure)
    names = [pair.attrs[role] for role in _ROLES]
    rows = _gapped(pair.attrs["query_sequence"], pair.attrs["template_sequence"], offsets(pair))
    return _records(names, rows) if form == "fasta" else _readable(names, rows, pair.confidence.values)


def write_pair(pair: xr.Dataset, path: FilePath, template_structure: Source | Structure | None = None) -> None:
    """Write an alignment of two families' seeds for another program.

    Args:
        pair: What `align` returned.
        path: PIR if the name ends in .pir or .ali, and otherwise FASTA.
        template_structure: For PIR, the coordinates that MODELLER is to build on.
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
    query_code, template_code = (re.sub(r"[\s:/]", "_", pair.attrs[role]) for role in _ROLES)
    if template_code == query_code:
        template_code += "_template"
    if template_structure is None:
        template = Template(f"sequence:{template_code}::::::::", pair.attrs["template_sequence"], offsets(pair))
    else:
        template = read_template(pair, template_structure)
    headers = [f"P1;{query_code}\nsequence:{query_code}::::::::", f"P1;{template_code}\n{template.description}"]
    rows = _gapped(pair.attrs["query_sequence"], template.sequence, template.matched)
    return _records(headers, [f"{row}*" for row in rows])


def _records(headers: list[str], rows: list[str]) -> str:
    wrapped = (textwrap.fill(row, 60, break_on_hyphens=False) for row in rows)
    return "".join(f">{header}\n{row}\n" for header, row in zip(headers, wrapped, strict=True))
