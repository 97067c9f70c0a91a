"""What the columns hold: conservation, and the residue combinations behind a pair's score."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.methods.scoring import fitted_columns
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Selection
from covarlab.result import kinds
from covarlab.result.layout import check_result, index_of, offsets_in, selection_of


def conservation(result: xr.Dataset) -> xr.DataArray:
    """How little each position varies across the family. A position that never varies can't be seen to covary.

    Returns:
        By position `i`, 1 − the entropy of its weighted residues over the greatest possible: from 0 to 1, if invariant.
        NaN where over 90% of the rows have a gap: so few residues would look conserved by chance.
    """
    selection = selection_of(result)
    values = by_column(selection, column_conservation)[offsets_in(selection, result)]
    return xr.DataArray(values, result.i.coords, name="conservation")


def by_column(selection: Selection, measure: Callable[[Sample], np.ndarray]) -> np.ndarray:
    """A measure of each column, taken on the rows that cover its part."""
    return np.concatenate([[], *(measure(selection.sample(block)) for block in selection.own_blocks)])


def column_conservation(sample: Sample) -> np.ndarray:
    counts = sample.counts(sample.usual_weights)[:, :-1]
    entropy = scipy.special.entr(counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)).sum(1)
    return np.where(fitted_columns(sample), 1 - entropy / np.log(sample.q - 1), np.nan)


def combinations(result: xr.Dataset, i: int, j: int) -> xr.Dataset:
    """Why a pair scores: which residues occur together at its two positions more often than chance would have it.

    Returns:
        By `symbol_i` and `symbol_j`, the weighted rows `observed` with both, and those `expected` by chance.
    """
    selection = selection_of(result)
    a, b = offsets_in(selection, result)[index_of(result, [i, j])]
    block = selection.block_of(a, b)
    sample = selection.sample(block)
    first, second = sample.codes[:, np.searchsorted(selection.inside(block), [a, b])].T.astype(int)
    observed = np.bincount(first * sample.q + second, sample.usual_weights, sample.q**2).reshape(sample.q, -1)
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    dims = ("symbol_i", "symbol_j")
    symbols = list(sample.alphabet.symbols)
    table = xr.Dataset({"observed": (dims, observed), "expected": (dims, expected)}, dict.fromkeys(dims, symbols))
    return kinds.marked(table.isel(symbol_i=observed.sum(1) > 0, symbol_j=observed.sum(0) > 0), kinds.COMBINATIONS)


def covariation(result: xr.Dataset, pairs: pd.DataFrame) -> xr.DataArray:
    """How many of some pairs each position takes part in, to find the residues at the centre of the signal.

    Returns:
        The count, by position `i`.
    """
    check_result(result)
    ends = index_of(result, pairs[["i", "j"]].drop_duplicates().to_numpy().ravel())
    return xr.DataArray(np.bincount(ends, minlength=result.sizes["i"]), result.i.coords, name="covariation")
