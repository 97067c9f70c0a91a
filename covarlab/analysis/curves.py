"""The shape that the comparisons share, and their averages over families."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.result import kinds
from covarlab.result.layout import methods_of


def by_method(result: xr.Dataset, name: str, values: Callable[[str], Any], **coords: Any) -> xr.DataArray:
    """`values(method)` for each method, labelled. A count of `pairs` also gets `per_position`, the count over L."""
    labels: Mapping[str, Any] = {"algorithm": methods_of(result), **coords}
    data = xr.DataArray(np.array([values(method) for method in methods_of(result)], float), labels, list(labels), name)
    return data.assign_coords(per_position=data.pairs / result.sizes["i"]) if "pairs" in coords else data


def average(results: Iterable[xr.Dataset], analysis: Callable[..., xr.DataArray], **options: Any) -> xr.Dataset:
    """One analysis over several families, to see whether a difference between methods is more than noise.

    Counts of pairs are compared as multiples of each family's length.

    Args:
        results: Several results.
        analysis: A function such as `contacts_found`, `overlap` or `periodicity`.
        options: Its keywords.

    Returns:
        The `mean`, its standard `error`, and the number of `families` behind each value.
    """
    parts = [analysis(result, **options) for result in results]
    if not parts:
        raise InputError("There are no results to average.")
    if "pairs" in parts[0].dims:
        grid = parts[0].per_position.values
        parts = [part.swap_dims(pairs="per_position").drop_vars("pairs").interp(per_position=grid) for part in parts]
    stacked = xr.concat(parts, "family", join="outer", combine_attrs="drop")
    count = stacked.count("family")
    mean = stacked.sum("family") / count.where(count > 0)
    variance = ((stacked - mean) ** 2).sum("family") / (count - 1).where(count > 1)
    averaged = xr.Dataset({"mean": mean, "error": (variance / count) ** 0.5, "families": count})
    # An outer join sorts the methods by name.
    order = list(dict.fromkeys(np.concatenate([part.algorithm.values for part in parts])))
    averaged = averaged.sel({dim: order for dim in ("algorithm", "other") if dim in averaged.dims})
    return kinds.marked(averaged, kinds.AVERAGE)
