"""What was done, for a paper: a paragraph of methods, and the references that it cites."""

import math

import xarray as xr

from covarlab.analysis.ranking import CUTOFF, default_measure, default_separation, how_many
from covarlab.errors import check_choice
from covarlab.report.analyses import analysis_sentence, pair_sentence
from covarlab.report.inputs import alignment_sentences, structure_sentences
from covarlab.report.references import bibtex
from covarlab.report.scores import ranking_sentence, score_sentences, threshold_sentences
from covarlab.result import kinds
from covarlab.result.layout import check_result, has_structure, methods_of
from covarlab.result.settings import settings, settings_of
from covarlab.structure.distances import MEASURES


def methods_text(
    result: xr.Dataset,
    *analyses: xr.Dataset,
    n: int | None = None,
    min_separation: float | None = None,
    measure: str | None = None,
    cutoff: float | None = None,
) -> str:
    """A paragraph for your paper's methods, which says what was really done. `citations` gives its references.

    It names the version, the alignment and its filters, any thinning or approximation, each method with its settings,
    the structure, and what counts as a contact. To describe fewer methods, cut the result: `sel(algorithm=[...])`.

    Args:
        result: What `analyze`, `align` or `load` returned.
        n: How many of each method's top pairs you report. By default that is not said, unless the result was saved
            from the Explorer, whose threshold it then has.
        min_separation, measure, cutoff: How you ranked pairs and counted contacts, as in `top_pairs`. By default as
            that does or, if the result was saved from the Explorer, as it was set there.

    Returns:
        One paragraph of plain text.

    Example:
        >>> import covarlab as cl
        >>> text = cl.methods_text(cl.analyze(*cl.example("trypsin"), methods="mi"), cutoff=10)
        >>> text.split(". ")[-1]
        'Two residues counted as a contact if their Cβ atoms (Cα in glycine) lay less than 10 Å apart.'
    """
    sentences = [f"The analysis was done with covarlab {_version(result)}."]
    if result.attrs["kind"] == kinds.PAIR:
        sentences.append(pair_sentence(result))
    else:
        check_result(result)
        made = settings_of(result)
        saved = made.view
        if min_separation is None:
            usual = saved.get("min_separation", default_separation(result))
            min_separation = math.inf if saved.get("between_chains") else usual
        sentences += [*alignment_sentences(result, made), *score_sentences(result, made)]
        sentences.append(ranking_sentence(made, min_separation))
        if n is not None:
            sentences += threshold_sentences({"n": how_many(result, n)})
        elif set(saved.get("methods", ())) <= set(methods_of(result)):  # or it was cut since
            sentences += threshold_sentences(saved)
        if has_structure(result):
            measure = measure or saved.get("measure", default_measure(result))
            check_choice("measure", measure, MEASURES)
            cutoff = saved.get("cutoff", CUTOFF) if cutoff is None else cutoff
            sentences += structure_sentences(result, made, measure, cutoff)
    return " ".join([*sentences, *map(analysis_sentence, analyses)])


def citations(result: xr.Dataset, *analyses: xr.Dataset) -> str:
    """The references of `methods_text`, as BibTeX: covarlab's version, and just the methods that were used.

    Args:
        result: What `analyze`, `align` or `load` returned.

    Returns:
        The text of a .bib file.

    Example:
        >>> import covarlab as cl
        >>> entries = cl.citations(cl.analyze(cl.example("rhomboid")[0], methods="mfdca"))
        >>> [line for line in entries.splitlines() if line.startswith("@")]
        ['@misc{covarlab,', '@article{morcos2011,', '@article{dunn2008,']
    """
    return bibtex(methods_text(result, *analyses), _version(result))


def _version(result: xr.Dataset) -> str:
    """That which made the result. The first release did not record it in an aligned pair."""
    if getattr(result, "attrs", {}).get("kind") != kinds.PAIR:
        kinds.check_kind(result, kinds.RESULT)
    return settings(result).get("covarlab", "0.1.0")
