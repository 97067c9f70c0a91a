"""Sentences on how a result's pairs were scored: each method with its settings, the corrections, and any shortcuts."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from covarlab.analysis.columns import by_column
from covarlab.methods.presets import PAPER
from covarlab.methods.records import IMPORTED, MethodRecord
from covarlab.methods.scoring import MAX_GAPS, fitted_columns
from covarlab.report.references import cite, in_text
from covarlab.report.words import counted, listed, percent
from covarlab.result.layout import methods_of, selection_of
from covarlab.result.settings import Settings

_NETWORK = "covarlab's neural network, which was fitted to known structures"
# What each method is, then its papers. One that is not here is given by its name.
DESCRIPTIONS = {
    "mi": ("mutual information",),
    "mi3d": ("three-dimensional mutual information", "clark2014"),
    "mi4d": ("four-dimensional mutual information", "clark2014"),
    "mi4d_sampled": ("a sampled estimate of four-dimensional mutual information", "clark2014"),
    "gremlin": ("GREMLIN's pseudolikelihood Potts model", "kamisetty2013"),
    "plmdca": ("pseudolikelihood direct coupling analysis", "ekeberg2013"),
    "mfdca": ("mean-field direct coupling analysis", "morcos2011"),
    "hppca": ("Hopfield–Potts patterns", "cocco2013"),
    "psicov": ("PSICOV's sparse inverse covariance", "jones2012"),
    "slpsicov": ("a variant of PSICOV with one variable to a position", "jones2012", "clark2014"),
    "merged": ("a mean of rescaled scores", "clark2014"),
    "esm2": ("the ESM-2 language model, from the reference alone", "lin2023"),
    "consensus": (_NETWORK,),
    "consensus_esm2": (_NETWORK,),
}
_UNITS = {
    ("gremlin", "coupling_penalty"): " × (L − 1) for L positions",
    ("plmdca", "field_penalty"): " per effective sequence",
    ("plmdca", "coupling_penalty"): " per effective sequence",
}
_NOT_LISTED = ("label", "apc", "zpx", "gap_power", "max_iterations")  # told elsewhere; the last changes no score


def score_sentences(result: xr.Dataset, made: Settings) -> Iterator[str]:
    """Of the result's methods, and those that they read."""
    used = _with_inputs(made, methods_of(result))
    ours = {label: record for label, record in used.items() if record.name != IMPORTED}
    if plain := {label: record for label, record in ours.items() if not record.predicts_contacts}:
        yield f"Covariation was scored by {listed(map(_method, plain, plain.values()))}."
        yield from _corrections(made, plain)
    if fitted := [_method(label, record) for label, record in ours.items() if record.predicts_contacts]:
        yield f"Contacts were predicted by {listed(fitted)}; such predictions are no evidence of covariation."
    for label, how in made.shortcuts.items():
        if label in used:
            yield f"To save time, {label} {how}."
        elif label not in made.methods:
            yield f"The method {label} {how}."
    if ours and made.preset is PAPER:
        yield f"The defaults were those of the preset “paper” {cite('clark2014')}."
    if ours and made.preset.demotes_columns:
        yield _ranked_last(result)
    for label, record in used.items():
        if record.name == IMPORTED:
            yield f"The scores “{label}” came from another program, in {record.settings['source']}."


def _ranked_last(result: xr.Dataset) -> str:
    if not (count := np.count_nonzero(by_column(selection_of(result), fitted_columns) == 0)):
        return "Pairs with an invariant position were ranked last."
    return (
        f"Positions with over {percent(MAX_GAPS)} gaps (n = {count:,}) were left out of the fits; their pairs, and "
        "those with an invariant position, were ranked last."
    )


def _with_inputs(made: Settings, labels: list[str]) -> dict[str, MethodRecord]:
    used: dict[str, MethodRecord] = {}
    for label in labels:
        record = made.methods.get(label, MethodRecord(label, {}))  # if it was renamed since
        used |= _with_inputs(made, list(record.settings.get("inputs", ()))) | {label: record}
    return used


def _method(label: str, record: MethodRecord) -> str:
    """Such as "mutual information (mi; sequences weighted at 90% identity)"."""
    text, *papers = DESCRIPTIONS.get(record.name, (f"the method {record.name}",))
    if record.users_class:
        text, papers = f"a custom method, {record.users_class.rpartition('.')[2]}", []
    details = [label, *map(in_text, papers), ", ".join(_settings(record))]
    return f"{text} ({'; '.join(filter(None, details))})"


def _settings(record: MethodRecord) -> Iterator[str]:
    for name, value in record.settings.items():
        if name == "identity":
            yield f"sequences weighted at {percent(value)} identity" if value else "no sequence weights"
        elif name in _NOT_LISTED or value is None:
            continue
        elif name == "inputs":
            yield f"reading the scores of {listed(value)}"
        elif name == "thirds":
            yield f"{value} sampled third positions, where that is quicker than all"
        else:
            shown = np.format_float_positional(value, trim="-") if isinstance(value, float) else value
            yield f"{name.replace('_', ' ')} {shown}{_UNITS.get((record.name, name), '')}"


def _corrections(made: Settings, methods: Mapping[str, MethodRecord]) -> Iterator[str]:
    def of_those_with(setting: str, value: Any = True) -> str | None:
        """Which methods have it: None for none, and nothing to add for all."""
        having = [label for label, record in methods.items() if record.settings.get(setting) == value]
        return None if not having else "" if len(having) == len(methods) else f" for {listed(having)}"

    steps = []
    if (some := of_those_with("apc")) is not None:
        by_blocks = " of each block of chains" if made.has_several_chains else ""
        steps.append(f"the average product correction {cite('dunn2008')}{by_blocks}{some}")
    if (some := of_those_with("zpx")) is not None:
        steps.append(f"the product of z-scores {cite('little2009', 'gloor2010')}{some}")
    powers = sorted({record.settings.get("gap_power", 0) for record in methods.values()} - {0})
    if powers:
        each = listed(f"{power:g}{of_those_with('gap_power', power)}" for power in powers)
        steps.append(f"the share of sequences that have both residues, to the power {each}")
    if steps:
        yield f"Raw scores were corrected by {'; then by '.join(steps)}."
    if len(made.blocks) > 1:
        yield "Each region's scores were levelled to the median and spread of the deepest region's."


def ranking_sentence(made: Settings, separation: float) -> str:
    if math.isinf(separation):
        return "Only pairs between chains were ranked."
    if separation <= 1:
        return "All pairs were ranked."
    between = ", as were all pairs between chains" if made.has_several_chains else ""
    return f"Pairs at least {separation:g} positions apart along the chain were ranked{between}."


def threshold_sentences(view: Mapping[str, Any]) -> Iterator[str]:
    """Which pairs are reported, by the controls of a saved view."""
    if "n" not in view:
        return
    shown = view.get("methods") or ["each method"]
    levels = {
        "max_fdr": "a false discovery rate, against shared ancestry, of at most",
        "min_probability": "a probability of at least",
        "min_score": "a score of at least",
    }
    level = next((name for name in levels if name in view), None)
    top = f"top {counted(view['n'], 'pair')}"
    if view.get("held_by") or view.get("agreement"):
        holders = listed(view["held_by"]) if view.get("held_by") else f"at least {view['agreement']} methods"
        others = ", and of no other method" if view.get("exclusive") else ""
        yield f"The pairs reported are those among the {top} of {holders}{others}."
    elif level:
        more = f", and as many of {listed(shown[1:])}" if shown[1:] else ""
        yield f"The pairs reported are the {view['n']:,} of {shown[0]} with {levels[level]} {view[level]:.3g}{more}."
    else:
        yield f"The pairs reported are the {top} of {listed(shown)}."
