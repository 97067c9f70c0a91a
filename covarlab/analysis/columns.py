"""What the columns hold: conservation, and the residue combinations behind a pair's score."""

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.msa.sample import Sample
from covarlab.result import index_of, sample_of


def conservation(result: xr.Dataset, sample: Sample | None = None) -> xr.DataArray:
    """For each position, 1 − the entropy of its weighted residues over the greatest possible: 1 if invariant.

    Pass `sample_of(result)` as `sample` to spare reading and weighting the alignment at each call.
    """
    return xr.DataArray(column_conservation(sample or sample_of(result)), result.i.coords, name="conservation")


def column_conservation(sample: Sample) -> np.ndarray:
    counts = sample.counts(sample.usual_weights)[:, :-1]
    entropy = scipy.special.entr(counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)).sum(1)
    return 1 - entropy / np.log(sample.q - 1)


def combinations(result: xr.Dataset, i: int, j: int, sample: Sample | None = None) -> xr.Dataset:
    """The weighted rows `observed` with each two symbols at positions i and j, and those `expected` by chance."""
    sample = sample or sample_of(result)
    first, second = sample.codes[:, [index_of(result, i), index_of(result, j)]].T.astype(int)
    observed = np.bincount(first * sample.q + second, sample.usual_weights, sample.q**2).reshape(sample.q, -1)
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    dims, symbols = ("symbol_i", "symbol_j"), list(sample.alphabet.symbols)
    table = xr.Dataset({"observed": (dims, observed), "expected": (dims, expected)}, dict.fromkeys(dims, symbols))
    return table.isel(symbol_i=observed.sum(1) > 0, symbol_j=observed.sum(0) > 0)


def covariation(result: xr.Dataset, pairs: pd.DataFrame) -> xr.DataArray:
    """For each position, the number of pairs in a table from `top_pairs` that it takes part in."""
    ends = np.searchsorted(result.i.values, pairs[["i", "j"]].drop_duplicates().to_numpy().ravel())
    return xr.DataArray(np.bincount(ends, minlength=result.sizes["i"]), result.i.coords, name="covariation")
