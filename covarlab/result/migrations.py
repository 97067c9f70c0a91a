"""Bringing results that earlier releases saved up to the present format. A step only ever adds."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import xarray as xr

from covarlab.msa.reference import chains_of
from covarlab.msa.selection import Block, Selection, reference_first
from covarlab.result import layout


def migrated(result: xr.Dataset) -> xr.Dataset:
    """A saved result of any earlier format, in the present one."""
    if result.attrs["format_version"] == 1:
        result = _from_1(result)
    return result


def _from_1(result: xr.Dataset) -> xr.Dataset:
    """Format 1 scored every pair from the same rows, and did not record parts or blocks."""
    result = result.assign_attrs(format_version=2)
    if not {"alignment", "row_used"} <= set(result.data_vars):
        return result
    alignment, made = layout.alignment_of(result), layout.settings(result)
    reference, rows = made["reference_index"], result.row_used.values
    columns = layout.stored_columns(result, alignment)
    if made["filters"]["max_column_gaps"] < 1:  # which columns passed is known only from those that the result holds
        columns = columns[np.isin(columns.position, result.i.values)]
    columns = replace(columns, chain=chains_of(alignment, reference, made["lengths"])[columns.index])
    chains, part = np.unique(columns.chain, return_inverse=True)
    pairs = tuple(combinations_with_replacement(range(len(chains)), 2))
    block = Block(pairs, reference_first(rows, reference), made.get("thinned_from"))
    fragments = result.attrs["fragments_dropped"]
    filtered = len(alignment) - fragments - (made.get("thinned_from") or len(block.rows))
    selection = Selection(alignment, reference, columns, part, [block], fragments, filtered)
    return layout.with_selection(result, selection, {}).assign_attrs(effective_rows=result.attrs["effective_rows"])
