"""Where methods agree (Table 1)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.curves import by_method
from covarlab.analysis.ranking import CUTOFF, how_many, nearest, ranked
from covarlab.result.layout import methods_of


def agreement(result: xr.Dataset, n: int | None = None, *, min_separation: int = 1) -> pd.DataFrame:
    """For each pair (i, j) in some method's top `n` (by default L), whether it is in each method's."""
    n = how_many(result, n)
    return membership(result, {method: ranked(result, method, min_separation)[:, :n] for method in methods_of(result)})


def membership(result: xr.Dataset, tops: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """`agreement`, from each method's array offsets."""
    size = result.sizes["i"]
    keys = {method: a * size + b for method, (a, b) in tops.items()}
    union = np.unique(np.concatenate(list(keys.values())))
    index = pd.MultiIndex.from_arrays(result.i.values[np.array(divmod(union, size))], names=["i", "j"])
    return pd.DataFrame({method: np.isin(union, own) for method, own in keys.items()}, index)


def overlap(result: xr.Dataset, n: int | None = None, *, min_separation: int = 1) -> xr.DataArray:
    """The share of the top `n` pairs (by default L) that each method has in common with each `other`."""
    held = agreement(result, n, min_separation=min_separation)
    return by_method(result, "overlap", lambda method: held[held[method]].mean(), other=methods_of(result))


def intersections(
    result: xr.Dataset,
    n: int | None = None,
    *,
    min_separation: int = 1,
    measure: str | None = None,
    cutoff: float = CUTOFF,
) -> pd.DataFrame:
    """For each set of `methods`, the number of `pairs` that they and no others hold, and their `precision`."""
    held = agreement(result, n, min_separation=min_separation)
    offsets = tuple(np.searchsorted(result.i.values, held.index.get_level_values(axis)) for axis in "ij")
    distance = nearest(result, measure)[offsets]
    sets = pd.Series([tuple(held.columns[row]) for row in held.to_numpy()], dtype=object, name="methods")
    touching = pd.Series(np.where(np.isnan(distance), np.nan, distance < cutoff)).groupby(sets)
    table = touching.agg(pairs="size", precision="mean").reset_index()
    return table.sort_values("pairs", ascending=False, kind="stable", ignore_index=True)
