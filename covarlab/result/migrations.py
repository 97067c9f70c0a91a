"""Bringing results that earlier releases saved up to the present format. A step only ever adds."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import xarray as xr

from covarlab.msa.reference import chains_of
from covarlab.msa.selection import Block, Selection, reference_first
from covarlab.result import kinds, layout
from covarlab.result.settings import settings_of


def migrated(result: xr.Dataset) -> xr.Dataset:
    """A saved result of any earlier format, in the present one."""
    if result.attrs["format_version"] == 1:
        result = _from_1(result)
    return result


def _from_1(saved: xr.Dataset) -> xr.Dataset:
    """Format 1 did not say what a Dataset is. It scored every pair from the same rows, so a result has one block."""
    kind = kinds.PAIR if "query_sequence" in saved.attrs else kinds.RESULT
    result = saved.assign_attrs(kind=kind, format_version=2)
    if not {"alignment", "row_used", "column_i"} <= set(result.variables) or "i" not in result.dims:
        return result  # an aligned pair, or a piece of a result
    made = settings_of(result)
    alignment = layout.alignment_of(result)
    columns = layout.stored_columns(result, alignment)
    if made.filters.max_column_gaps < 1:  # which columns passed is known only from those that the result holds
        columns = columns[np.isin(columns.position, result.i.values)]
    columns = replace(columns, chain=chains_of(alignment, made.reference_index, made.lengths)[columns.index])
    chains, part = np.unique(columns.chain, return_inverse=True)
    pairs = tuple((a, b) for a, b in combinations_with_replacement(range(len(chains)), 2))
    block = Block(pairs, reference_first(result.row_used.values, made.reference_index), made.thinned_from)
    selection = Selection(alignment, made.reference_index, columns, part, [block], *layout.rows_dropped(result))
    return layout.with_selection(result, selection, {}).assign_attrs(effective_rows=saved.attrs["effective_rows"])
