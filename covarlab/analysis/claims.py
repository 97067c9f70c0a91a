"""The claims that Clark et al. 2014 make about many families, put to any set of results."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.contacts import precision
from covarlab.analysis.graphs import transitivity
from covarlab.analysis.overlap import overlap
from covarlab.analysis.ranking import top_pairs
from covarlab.methods.corrections import apc, zpx
from covarlab.result.layout import check_method, need_structure

_MI = ["mi", "mi3d"]
_POTTS = ["plmdca", "gremlin"]
PRINCIPLES = (_MI, ["slpsicov"], _POTTS, ["hppca"])
_COMPARED = [method for group in PRINCIPLES for method in group]


def paper_claims(results: Iterable[xr.Dataset]) -> pd.DataFrame:
    """Do the claims of Clark et al. 2014 hold on these families?

    Precision is that of the top L pairs at separation ≥ 7, by centroids.

    Args:
        results: Several results with structures, each with mi, slpsicov, hppca, and merged with its inputs.

    Returns:
        By `claim` and `measure`, the `mean` over the families, its standard `error`, and a `verdict` at two errors.
    """
    measured = pd.DataFrame([_measures(result) for result in results])
    measured.columns = pd.MultiIndex.from_tuples(measured.columns, names=["claim", "measure"])
    table = pd.DataFrame({"mean": measured.mean(), "error": measured.sem()})
    above, below = table["mean"] > 2 * table["error"], table["mean"] < -2 * table["error"]
    is_match = table.index.get_level_values("claim").str.contains("matches")
    verdicts = ["does not hold", "holds", "holds within the error"]
    return table.assign(verdict=np.select([below, above, is_match & table["error"].notna()], verdicts, "unclear"))


def _measures(result: xr.Dataset) -> dict[tuple[str, str], float]:
    """Numbers that are positive where a claim holds."""
    need_structure(result)
    result = result.sel(algorithm=[check_method(result, method) for method in (*_COMPARED, "merged")])
    own = _precisions(result)
    plain = result.raw.copy(data=[apc(raw) for raw in result.raw.values])
    without = _precisions(result.assign(score=plain))
    with_zpx = _precisions(result.assign(score=plain.copy(data=[zpx(score) for score in plain.values])))
    shared = overlap(result).to_pandas()
    across = [shared.loc[a, b] for one, other in combinations(PRINCIPLES, 2) for a in one for b in other]
    closed = transitivity(result.sel(algorithm=_COMPARED), [result.sizes["i"]]).isel(pairs=0, drop=True).to_series()

    measures = {}
    for rival in _POTTS:
        measures["3D MI matches plmDCA and GREMLIN", f"precision, mi3d − {rival}"] = own["mi3d"] - own[rival]
    measures["principles overlap by under 65%", "0.65 − the mean overlap"] = 0.65 - np.mean(across)
    measures["principles overlap by under 65%", "0.65 − the greatest overlap"] = 0.65 - max(across)
    measures["MI has higher transitivity", "MI − the others"] = closed[_MI].mean() - closed.drop(_MI).mean()
    for method in _COMPARED:
        measures["ZPX helps every method", f"precision of {method}, with − without"] = (
            with_zpx[method] - without[method]
        )
    for method in ("mi3d", *_POTTS):
        measures["merging helps", f"precision, merged − {method}"] = own["merged"] - own[method]
    return measures


def _precisions(result: xr.Dataset) -> dict[str, float]:
    methods = result.algorithm.values
    return {method: precision(top_pairs(result, method, min_separation=7, measure="centroid")) for method in methods}
