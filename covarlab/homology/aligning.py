"""Aligning two families, and writing the alignment out."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path

import numpy as np
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.files import FilePath, Source, write_text
from covarlab.homology import crf
from covarlab.homology.family import Family, read_family
from covarlab.homology.models import offsets
from covarlab.homology.modes import MODES, Comparison, Scoring, scoring_for
from covarlab.msa.alignment import Alignment
from covarlab.result import FORMAT_VERSION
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


def _gapped(pair: xr.Dataset) -> tuple[str, str, str]:
    """Both whole sequences with gaps, and each pair's confidence as a digit."""
    query, template = pair.attrs["query_sequence"], pair.attrs["template_sequence"]
    digits = [str(min(int(10 * value), 9)) for value in pair.confidence.values]
    top, bottom, marks, i, j = "", "", "", 0, 0
    for (a, b), digit in zip([*offsets(pair), (len(query), len(template))], [*digits, ""], strict=True):
        top += query[i:a] + "-" * (b - j) + query[a : a + 1]
        bottom += "-" * (a - i) + template[j:b] + template[b : b + 1]
        marks += " " * (a - i + b - j) + digit
        i, j = a + 1, b + 1
    return top, bottom, marks


def format_pair(pair: xr.Dataset, form: str = "text") -> str:
    """An alignment as "text" to read, with confidences from 0 to 9 under it, or as "fasta" or "pir"."""
    check_choice("form", form, ("text", "fasta", "pir"))
    *rows, marks = _gapped(pair)
    names = [pair.attrs[role] for role in _ROLES]
    if form == "text":
        width, lines = max(10, *map(len, names)), []
        for start in range(0, len(marks), 60):
            for name, row in zip(names, rows, strict=True):
                lines.append(f"{name:{width}} {start + 1 - row[:start].count('-'):5} {row[start : start + 60]}")
            lines.append(f"{'confidence':{width + 6}} {marks[start : start + 60]}\n")
        return "\n".join(lines)
    if form == "pir":  # with the second lines that MODELLER wants
        codes = [name.replace(":", "_") for name in names]
        kinds = f"sequence:{codes[0]}::::::::", f"structureX:{codes[1]}:FIRST:@:LAST:@::::"
        names, rows = (
            [f"P1;{code}\n{kind}" for code, kind in zip(codes, kinds, strict=True)],
            [f"{row}*" for row in rows],
        )
    wrapped = (textwrap.fill(row, 60, break_on_hyphens=False) for row in rows)
    return "".join(f">{name}\n{row}\n" for name, row in zip(names, wrapped, strict=True))


def write_pair(pair: xr.Dataset, path: FilePath) -> None:
    """Write an alignment: as PIR if the name ends in .pir or .ali, and otherwise as FASTA."""
    write_text(path, format_pair(pair, "pir" if Path(path).suffix.lower() in (".pir", ".ali") else "fasta"))
