"""Where methods agree (Clark et al., Table 1)."""

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.curves import by_method
from covarlab.analysis.ranking import CUTOFF, how_many, nearest, ranked
from covarlab.result.layout import index_of, methods_of


def agreement(result: xr.Dataset, n: int | None = None, *, min_separation: int = 1) -> pd.DataFrame:
    """Which methods have each pair among their best. Pairs that different methods agree on are likelier to be real.

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.

    Returns:
        A row for each pair (i, j) in some method's top `n`, and a column of True or False for each method.
    """
    n = how_many(result, n)
    size = result.sizes["i"]
    tops = {method: ranked(result, method, min_separation, n) for method in methods_of(result)}
    keys = {method: a * size + b for method, (a, b) in tops.items()}
    union = np.unique(np.concatenate(list(keys.values())))
    index = pd.MultiIndex.from_arrays(result.i.values[np.array(divmod(union, size))], names=["i", "j"])
    return pd.DataFrame({method: np.isin(union, own) for method, own in keys.items()}, index)


def overlap(result: xr.Dataset, n: int | None = None, *, min_separation: int = 1) -> xr.DataArray:
    """How far each two methods agree on their best pairs (Clark et al., Table 1).

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.

    Returns:
        By `algorithm` and `other`, the share of the top `n` pairs that they have in common.
    """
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
    """Which sets of methods find which of the best pairs, and whether pairs that more methods share touch more often.

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.

    Returns:
        For each set of `methods`, the number of top `pairs` that they and no others hold, and their `precision`.
    """
    held = agreement(result, n, min_separation=min_separation)
    offsets = tuple(index_of(result, held.index.get_level_values(axis)) for axis in "ij")
    distance = nearest(result, measure)[offsets]
    sets = pd.Series([tuple(held.columns[row]) for row in held.to_numpy()], dtype=object, name="methods")
    touching = pd.Series(np.where(np.isnan(distance), np.nan, distance < cutoff)).groupby(sets)
    table = touching.agg(pairs="size", precision="mean").reset_index()
    return table.sort_values("pairs", ascending=False, kind="stable", ignore_index=True)
