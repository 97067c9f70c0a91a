"""Aligning two families."""

import json
from dataclasses import asdict

import numpy as np
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.homology import crf
from covarlab.homology.family import Family, read_family
from covarlab.homology.modes import MODES, TUNED, Comparison, Scoring, scoring_for
from covarlab.methods.scoring import TIME_LIMIT
from covarlab.models.networks import digests
from covarlab.msa.alignment import AlignmentSource
from covarlab.result.kinds import PAIR, marked
from covarlab.version import __version__
from covarlab.work import Cost


def align(
    query: AlignmentSource | Family,
    template: AlignmentSource | Family,
    *,
    mode: str | Scoring | None = None,
    preset: str = "default",
) -> xr.Dataset:
    """Find which positions of two remotely related protein families correspond, as to model one on the other.

    Each alignment's first row is its seed, and positions count along it. No structure is used.

    Args:
        query, template: Each family's alignment: a path, an open file, an `Alignment`, or what `read_family` returned.
        mode: None for the fitted aligner, which is the best. Or one of the paper's: "ppa", "ppa_ss", "cmpa",
            "cmpa_ppa" or "cmpa_ppa_ss". Or a `Scoring` of your own.
        preset: For the paper's modes, "default" for tuned settings, or "paper" for its Table 1.

    Returns:
        A Dataset over each aligned `pair`: its `query_position` and `template_position`, from 1; the two residues;
        its score terms; and a `confidence`, from 0 to 1, that the two lie within 5 Å once the structures are
        superposed. That assumes that the families are related, and is no test of it.

    Example:
        >>> import covarlab as cl
        >>> pair = cl.align(cl.example("venom_protease")[0], cl.example("collagenase")[0])
        >>> table = pair.to_pandas().set_index("query_position")
        >>> table.loc[41, ["query_residue", "template_residue"]].tolist()  # the catalytic histidines
        ['H', 'H']
    """
    if not isinstance(mode, Scoring):
        check_choice("mode", mode, [None, *MODES])
    if mode is None and preset != "default":
        raise InputError(f"preset={preset!r} applies to the paper's modes. Give one of: {', '.join(MODES)}.")
    comparison = Comparison(read_family(query), read_family(template))
    with_cm = bool(mode.w_cor) if isinstance(mode, Scoring) else "cmpa" in (mode or "")
    cost(comparison, with_cm).check("This alignment", "Align one domain at a time.", TIME_LIMIT)
    if isinstance(mode, str):
        mode = usable_mode(comparison, mode)
        return aligned(comparison, scoring_for(mode, preset), mode, is_tuned=preset == "default")
    return aligned(comparison, mode, "fitted" if mode is None else "custom")


def cost(comparison: Comparison, with_cm: bool) -> Cost:
    """What aligning takes, with or without CM profiles. Every mode predicts both families' contacts, for its confidence."""
    families = comparison.query, comparison.template
    a, b = (len(family.positions) for family in families)
    predicting = [family.contacts_cost() for family in families]
    seconds = sum(own.seconds for own in predicting) + a * b * (5e-7 + 2e-10 * (a + b))
    if with_cm:
        of_profiles = (len(own.positions) ** 2 * (1e-6 + 1e-9 * len(own.codes)) for own in families)
        seconds += sum(of_profiles) + 1e-6 * a * b
    return Cost(seconds, max(250 * a * b, *(own.bytes for own in predicting)))


def usable_mode(comparison: Comparison, mode: str) -> str:
    """A family with one distinct sequence has no covariation, so it is aligned by its profile."""
    if "cmpa" in mode and min(len(comparison.query.thinned), len(comparison.template.thinned)) < 2:
        return "ppa_ss" if mode.endswith("_ss") else "ppa"
    return mode


def aligned(
    comparison: Comparison,
    scoring: Scoring | None,
    mode: str,
    probability: np.ndarray | None = None,
    is_tuned: bool = False,
) -> xr.Dataset:
    """The alignment under some settings or, with None, by the fitted aligner, which gives every mode its confidence.

    `probability` is that aligner's posterior, if it is at hand. `is_tuned` says that the settings are our stored ones.
    """
    probability = crf.posterior(comparison) if probability is None else probability
    path = tuple((crf.decode(probability) if scoring is None else comparison.path(scoring)).T)
    families = {"query": comparison.query, "template": comparison.template}
    pair = xr.Dataset(attrs={"mode": mode})
    for (role, family), columns in zip(families.items(), path, strict=True):
        positions = family.positions[columns]
        pair[f"{role}_position"] = "pair", positions
        pair[f"{role}_residue"] = "pair", np.array(list(family.sequence))[positions - 1]
        pair.attrs |= {role: family.name, f"{role}_sequence": family.sequence}
    for term in scoring.weights if scoring else ("profile_score", "secondary_score"):
        pair[term] = "pair", comparison.term(term, scoring.d0 if scoring else None)[path]
    pair["score"] = "pair", (comparison.scores(scoring) if scoring else probability)[path]
    pair["confidence"] = "pair", crf.confidence(probability[path], comparison.query.member)

    parameters = digests(["aligner", TUNED] if is_tuned else ["aligner"]) | comparison.query.parameters
    settings = {"covarlab": __version__, "mode": mode, "scoring": scoring and asdict(scoring), "parameters": parameters}
    return marked(pair.assign_attrs(settings=json.dumps(settings)), PAIR)
