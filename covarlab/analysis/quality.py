"""Is an alignment good enough?"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from covarlab.analysis.columns import by_column, column_conservation
from covarlab.msa.alignment import AlignmentSource, read_alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import FilterChoice, coverage, identity_to, resolve_filters
from covarlab.msa.parts import with_whole_query
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Selection, select
from covarlab.result import kinds

# By effective rows per position. The shares are the quartiles in docs/benchmarks.md.
_EXPECT = "{}. Expect about {} of GREMLIN's top L/5 long-range pairs to be contacts."
VERDICTS = (
    (5, _EXPECT.format("Deep", "65–85%")),
    (1.5, _EXPECT.format("Moderate", "40–65%")),
    (0.5, _EXPECT.format("Shallow", "20–40%") + " consensus does better."),
    (0, _EXPECT.format("Very shallow", "10–25%") + " Search a larger database for more distant homologs."),
)


def assess(
    alignment: AlignmentSource,
    *,
    reference: str | int = 0,
    filters: FilterChoice = None,
    positions: Sequence[int] | None = None,
    lengths: Sequence[int] | None = None,
) -> xr.Dataset:
    """Is this alignment good enough? Its depth, gaps and coverage after the filters, with a verdict. Nothing is scored.

    Returns:
        By position `i`: `effective_rows`, the share of `gaps`, and `conservation`. By `row` of the file: `coverage` of the
        chain or domain that it covers best, `identity` to the reference, and whether it is `kept`. The attributes hold the
        totals and the `verdict`.

    Example:
        >>> import covarlab as cl
        >>> cl.assess(cl.example("rhomboid")[0]).attrs["verdict"].split(".")[0]
        'Deep'
    """
    alignment = read_alignment(alignment)
    lengths = lengths or alignment.lengths
    alignment = with_whole_query(alignment, lengths)
    selection = select(alignment, alignment.find(reference), resolve_filters(filters), positions, lengths)
    codes = alignment.codes.take(selection.columns.index, axis=1)
    gap = alignment.alphabet.gap
    variables = {
        "effective_rows": ("i", by_column(selection, _depth)),
        "gaps": ("i", by_column(selection, lambda sample: (sample.codes == gap).mean(0))),
        "conservation": ("i", by_column(selection, column_conservation)),
        "coverage": ("row", coverage(codes != gap, selection.part).max(0, initial=0)),
        "identity": ("row", identity_to(codes, selection.reference, gap)),
        "kept": ("row", np.isin(np.arange(len(alignment)), selection.rows)),
    }
    totals = {"rows": len(selection.rows), "effective_depth": selection.effective_rows, "verdict": _verdict(selection)}
    return kinds.marked(xr.Dataset(variables, {"i": selection.columns.position}, totals), kinds.QUALITY)


def _depth(sample: Sample) -> np.ndarray:
    return sample.counts(sample.usual_weights)[:, :-1].sum(1)


def _verdict(selection: Selection) -> str:
    if selection.alignment.alphabet is not PROTEIN:
        return "Nucleotides. Base pairs that vary often show with some tens of effective rows; conserved ones never do."
    verdicts = []
    for block in selection.own_blocks:
        positions = selection.columns.position[selection.inside(block)]
        depth = selection.sample(block).usual_weights.sum() / len(positions)
        verdict = next(text for least, text in VERDICTS if depth >= least)
        if block in selection.too_shallow:
            verdict = "Too few rows cover them to be scored."
        where = f"Positions {positions[0]}–{positions[-1]}: " if len(selection.blocks) > 1 else ""
        verdicts.append(where + verdict)
    return " ".join(verdicts) or "No position passes the filters."
