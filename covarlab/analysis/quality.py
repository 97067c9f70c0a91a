"""Is an alignment good enough?"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from covarlab.analysis.columns import column_conservation
from covarlab.files import Source
from covarlab.msa.alignment import Alignment, read_alignment
from covarlab.msa.selection import FilterChoice, resolve_filters, select

# By effective rows per position. The shares are the quartiles in docs/benchmarks.md.
_EXPECT = "{}. Expect about {} of GREMLIN's top L/5 long-range pairs to be contacts."
VERDICTS = (
    (5, _EXPECT.format("Deep", "65–85%")),
    (1.5, _EXPECT.format("Moderate", "40–65%")),
    (0.5, _EXPECT.format("Shallow", "20–40%") + " consensus does better."),
    (0, _EXPECT.format("Very shallow", "10–25%") + " Search a larger database for more distant homologs."),
)


def assess(
    alignment: Source | Alignment,
    *,
    reference: str | int = 0,
    filters: FilterChoice = None,
    positions: Sequence[int] | None = None,
    lengths: Sequence[int] | None = None,
) -> xr.Dataset:
    """What an alignment offers, after the filters.

    By position `i`: `effective_rows`, the share of `gaps`, and `conservation`. By `row` of the file: `coverage`,
    `identity` to the reference, and whether it is `kept`. The attributes hold the totals and a `verdict`.
    """
    alignment = read_alignment(alignment)
    chosen = select(
        alignment, alignment.find(reference), resolve_filters(filters), positions, lengths or alignment.lengths
    )
    kept, size = np.isin(np.arange(len(alignment)), chosen.rows), len(chosen.columns)
    by_position, effective = np.empty((3, 0)), 0.0
    if size:
        sample = chosen.sample()
        effective, residues = float(sample.usual_weights.sum()), sample.counts(sample.usual_weights)[:, :-1].sum(1)
        by_position = np.array([residues, sample.counts()[:, -1] / kept.sum(), column_conservation(sample)])
    verdict = next(text for least, text in VERDICTS if effective / max(size, 1) >= least)
    if alignment.alphabet.name != "protein":
        verdict = (
            "Nucleotides. Base pairs that vary often show with some tens of effective rows; conserved ones never do."
        )
    variables = {
        name: ("i", own) for name, own in zip(("effective_rows", "gaps", "conservation"), by_position, strict=True)
    }
    variables |= {"coverage": ("row", chosen.coverage), "identity": ("row", chosen.identity), "kept": ("row", kept)}
    totals = {"rows": int(kept.sum()), "effective_depth": effective, "verdict": verdict}
    return xr.Dataset(variables, {"i": chosen.columns.position}, totals)
