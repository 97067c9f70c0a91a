"""Is an alignment good enough?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from covarlab.analysis.columns import by_column, column_conservation
from covarlab.msa.alignment import Alignment, AlignmentSource, read_alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import FilterChoice, coverage, identity_to, resolve_filters
from covarlab.msa.outside import with_reference
from covarlab.msa.parts import with_whole_query
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Block, Selection, select
from covarlab.msa.signal import independence_p
from covarlab.msa.two_chains import each_two_chains
from covarlab.result import kinds
from covarlab.result.layout import alignment_of
from covarlab.result.settings import settings_of

# By effective rows per position. The shares are the quartiles in docs/benchmarks.md.
_EXPECT = "{}. Expect about {} of GREMLIN's top L/5 long-range pairs to be contacts."
VERDICTS = (
    (5, _EXPECT.format("Deep", "65–85%")),
    (1.5, _EXPECT.format("Moderate", "40–65%")),
    (0.5, _EXPECT.format("Shallow", "20–40%") + " consensus does better."),
    (0, _EXPECT.format("Very shallow", "10–25%") + " Search a larger database for more distant homologs."),
)
NUCLEOTIDES = "Nucleotides. Base pairs that vary often show with some tens of effective rows; conserved ones never do."
NO_SIGNAL = (
    "No covariation. The columns vary as independently as if each had been shuffled, so do not expect contacts at any "
    "depth. Check that the rows are real homologs, and not drawn from a profile."
)
NOT_BETWEEN = "This says nothing about contacts between the chains."
ANOTHER_TEST = (
    "Whether the chains covary at all is another test, that of the interface: wrongly paired rows are as deep."
)
MOST_EXACT = 15_000  # rows
_WEIGHED = 4000  # about so many rows are weighed in an alignment that is deeper
SIGNAL_P = 0.001  # real families lie far below it
FEWEST_FOR_SIGNAL = 20  # effective rows; with fewer, a real family may show none either


def assess(
    alignment: AlignmentSource | xr.Dataset,
    *,
    reference: str | int | None = None,
    filters: FilterChoice = None,
    positions: Sequence[int] | None = None,
    lengths: Sequence[int] | None = None,
) -> xr.Dataset:
    """Is this alignment good enough? Its depth, gaps and coverage after the filters, with a verdict. Nothing is scored.

    The verdict rests on the depth, and on a quick test of whether the columns covary at all, for whatever reason. For a
    complex it speaks of each chain by itself, and gives the paired depth. `interface` tests whether the chains covary.
    Past 15,000 rows the effective depth is an estimate, good to a few percent, and `depth_is_estimated` is 1.

    Args:
        alignment: A path, an open file, an `Alignment`, or one of Biopython's alignments. Or a result, whose settings
            then stand for those that you leave out.
        reference: The row whose residues are the positions: its name, a part of its name, or its index from 0. By
            default, the first.

    Returns:
        By position `i`: `effective_rows`, the share of `gaps`, and `conservation`. By `row` of the file: `coverage` of the
        chain or domain that it covers best, `identity` to the reference, and whether it is `kept`. The attributes hold the
        totals, the `verdict`, and `signal_p`: how likely so much covariation is between shuffled columns. Of several
        chains or domains, it is that of the one with the most.

    Example:
        >>> import covarlab as cl
        >>> cl.assess(cl.example("rhomboid")[0]).attrs["verdict"].split(".")[0]
        'Deep'
    """
    if isinstance(alignment, xr.Dataset):
        given: dict[str, Any] = {"reference": reference, "filters": filters, "positions": positions, "lengths": lengths}
        own, used = as_analyzed(alignment)
        return assess(own, **used | {name: value for name, value in given.items() if value is not None})
    alignment = read_alignment(alignment)
    lengths = lengths or alignment.lengths
    alignment = with_whole_query(alignment, lengths)
    alignment, row = with_reference(alignment, 0 if reference is None else reference)
    selection = select(alignment, row, resolve_filters(filters), positions, lengths)
    deep = [block for block in selection.blocks if len(block.rows) > MOST_EXACT]
    for block in deep:
        selection.sample(block).estimate_usual_weights(min(len(own.rows) for own in deep) // _WEIGHED)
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
    signal_p = {block: independence_p(selection.sample(block)) for block in selection.own_blocks}
    totals = {
        "rows": len(selection.rows),
        "effective_depth": selection.effective_rows,
        "depth_is_estimated": int(bool(deep)),
        "signal_p": min(signal_p.values(), default=1.0),
        "verdict": _verdict(selection, signal_p) + _between_chains(selection),
    }
    return kinds.marked(xr.Dataset(variables, {"i": selection.columns.position}, totals), kinds.QUALITY)


def as_analyzed(result: xr.Dataset) -> tuple[Alignment, dict[str, Any]]:
    """A result's alignment, and the keywords with which `assess` sees it as `analyze` did."""
    made = settings_of(result)
    used = {
        "reference": made.reference_index,
        "filters": made.filters,
        "positions": made.positions,
        "lengths": made.lengths,
    }
    return alignment_of(result), used


def _depth(sample: Sample) -> np.ndarray:
    return sample.counts(sample.usual_weights)[:, :-1].sum(1)


def _verdict(selection: Selection, signal_p: Mapping[Block, float]) -> str:
    silent = [
        block
        for block, p in signal_p.items()
        if p > SIGNAL_P and selection.sample(block).usual_weights.sum() >= FEWEST_FOR_SIGNAL
    ]
    if selection.alignment.alphabet is not PROTEIN:
        return NO_SIGNAL if silent and silent == selection.own_blocks else NUCLEOTIDES
    verdicts = []
    for block in selection.own_blocks:
        positions = selection.columns.position[selection.inside(block)]
        depth = selection.sample(block).usual_weights.sum() / len(positions)
        if block in selection.too_shallow:
            verdict = "Too few rows cover them to be scored."
        elif block in silent:
            verdict = NO_SIGNAL
        else:
            verdict = next(text for least, text in VERDICTS if depth >= least)
            if len(set(selection.columns.chain)) > 1:
                verdict = verdict.replace(". Expect", ". Within each chain, expect")
        where = f"Positions {positions[0]}–{positions[-1]}: " if len(selection.blocks) > 1 else ""
        verdicts.append(where + verdict)
    return " ".join(verdicts) or "No position passes the filters."


def _between_chains(selection: Selection) -> str:
    """What to add for a complex: its paired depth, and what that can't tell."""
    depths = [f"Chains {two.name} have {two.depth}." for two in each_two_chains(selection)]
    return " ".join(["", NOT_BETWEEN, *depths, ANOTHER_TEST]) if depths else ""
