"""Sentences on what other functions than `analyze` did, from the Datasets that they returned."""

import xarray as xr

from covarlab.analysis.mutations import FITTED
from covarlab.errors import InputError
from covarlab.report.references import cite
from covarlab.report.words import counted, listed
from covarlab.result import kinds
from covarlab.result.settings import settings

_TERMS = {"w_mut": "sequence profiles", "w_cor": "correlated-mutation profiles", "w_sec": "secondary structure"}


def analysis_sentence(found: xr.Dataset) -> str:
    """Of what `significance`, `sectors`, `specificity` or `mutations` returned."""
    writers = {
        kinds.SIGNIFICANCE: _significance,
        kinds.SECTORS: _sectors,
        kinds.SPECIFICITY: _specificity,
        kinds.MUTATIONS: _mutations,
    }
    if not isinstance(found, xr.Dataset) or found.attrs.get("kind") not in writers:
        raise InputError(f"After the result, give only what these returned: {listed(writers)}.")
    return writers[found.attrs["kind"]](found)


def _significance(found: xr.Dataset) -> str:
    facts = found.attrs
    if facts.get("null", "shuffle") == "shuffle":
        null = "each column was shuffled by itself, which ignores ancestry"
    else:
        tree = "a given tree" if facts["tree"] == "given" else "a neighbour-joining tree of the sequences"
        null = f"each position evolved independently along {tree}, under the F81 model {cite('felsenstein1981')}"
    thinned = f", after thinning to {counted(facts['rows'], 'sequence')}" if "thinned_from" in facts else ""
    return (
        f"The {facts['method']} scores were tested against {counted(facts['shuffles'], 'alignment')} in which "
        f"{null}{thinned}, and false discovery rates were computed from the P values {cite('benjamini1995')}."
    )


def _sectors(found: xr.Dataset) -> str:
    return (
        f"Statistical coupling analysis {cite('rivoire2016')} of {counted(found.attrs['rows'], 'sequence')}, with no "
        f"weight on gaps, found {counted(found.attrs['significant_modes'], 'significant mode')}; "
        f"independent components gave {counted(found.sizes['sector'], 'sector')}."
    )


def _specificity(found: xr.Dataset) -> str:
    groups = [f"{group} (n = {rows:,})" for group, rows in zip(found.group.values, found["rows"].values, strict=True)]
    return (
        f"The groups {listed(groups)} were compared at each position by the share of the uncertainty about a "
        f"sequence's group that its residue removes, with false discovery rates {cite('benjamini1995')} from "
        f"{counted(found.attrs['shuffles'], 'shuffle')} of the labels among clusters of similar sequences."
    )


def _mutations(effects: xr.Dataset) -> str:
    used = effects.predictor.values.ravel().tolist()
    ways = []
    if fitted := [name for name in used if name in FITTED]:
        inputs = "the alignment and the structure" if settings(effects)["structure"] else "the alignment alone"
        ways.append(f"covarlab's model of {listed(fitted)} (fitted to mutational scans; from {inputs})")
    if "potts" in used:
        ways.append(f"the change in score under a Potts model {cite('kamisetty2013')}")
    if "independent" in used:
        ways.append("each position's weighted frequencies")
    return f"The effects of substitutions were predicted by {listed(ways)}."


def pair_sentence(pair: xr.Dataset) -> str:
    """Of what `align` returned."""
    start = f"The families of {pair.attrs['query']} and {pair.attrs['template']} were aligned"
    if not (scoring := settings(pair)["scoring"]):
        return (
            f"{start} by a pair conditional random field over their profiles, predicted local structure and predicted "
            "contacts, which was fitted to structural alignments of remote homologs."
        )
    terms = [f"{term} (weight {scoring[name]:.3g})" for name, term in _TERMS.items() if scoring[name]]
    offsets = [f"{name} {scoring[name]:.3g}" for name in ("base", "d0") if scoring[name] is not None]
    return (
        f"{start} by global profile–profile alignment {cite('jeong2010')} of {listed(terms or ['no profile'])}, with "
        f"{listed(offsets)}, gap costs of {scoring['gap_open']:.3g} to open and {scoring['gap_extend']:.3g} to extend, "
        "and free end gaps."
    )
