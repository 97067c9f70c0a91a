"""What the columns hold: conservation, and the residue combinations behind a pair's score."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.msa.sample import Sample
from covarlab.msa.selection import Selection
from covarlab.result.layout import index_of, offsets_in, selection_of


def conservation(result: xr.Dataset, selection: Selection | None = None) -> xr.DataArray:
    """For each position, 1 − the entropy of its weighted residues over the greatest possible: 1 if invariant.

    Pass `selection_of(result)` as `selection` to spare reading and weighting the alignment at each call.
    """
    selection = selection or selection_of(result)
    values = by_column(selection, column_conservation)[offsets_in(selection, result)]
    return xr.DataArray(values, result.i.coords, name="conservation")


def by_column(selection: Selection, measure: Callable[[Sample], np.ndarray]) -> np.ndarray:
    """A measure of each column, taken on the rows that cover its part."""
    return np.concatenate([[], *(measure(selection.sample(block)) for block in selection.own_blocks)])


def column_conservation(sample: Sample) -> np.ndarray:
    counts = sample.counts(sample.usual_weights)[:, :-1]
    entropy = scipy.special.entr(counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)).sum(1)
    return 1 - entropy / np.log(sample.q - 1)


def combinations(result: xr.Dataset, i: int, j: int, selection: Selection | None = None) -> xr.Dataset:
    """The weighted rows `observed` with each two symbols at positions i and j, and those `expected` by chance."""
    selection = selection or selection_of(result)
    a, b = offsets_in(selection, result)[[index_of(result, i), index_of(result, j)]]
    block = selection.block_of(a, b)
    sample = selection.sample(block)
    first, second = sample.codes[:, np.searchsorted(selection.inside(block), [a, b])].T.astype(int)
    observed = np.bincount(first * sample.q + second, sample.usual_weights, sample.q**2).reshape(sample.q, -1)
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    dims, symbols = ("symbol_i", "symbol_j"), list(sample.alphabet.symbols)
    table = xr.Dataset({"observed": (dims, observed), "expected": (dims, expected)}, dict.fromkeys(dims, symbols))
    return table.isel(symbol_i=observed.sum(1) > 0, symbol_j=observed.sum(0) > 0)


def covariation(result: xr.Dataset, pairs: pd.DataFrame) -> xr.DataArray:
    """For each position, the number of pairs in a table from `top_pairs` that it takes part in."""
    ends = np.searchsorted(result.i.values, pairs[["i", "j"]].drop_duplicates().to_numpy().ravel())
    return xr.DataArray(np.bincount(ends, minlength=result.sizes["i"]), result.i.coords, name="covariation")
