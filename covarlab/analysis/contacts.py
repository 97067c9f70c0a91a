"""How many of the top pairs touch in the structure."""

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.curves import by_method
from covarlab.analysis.ranking import CUTOFF, distances, far_enough, how_many, nearest, ranked, separations
from covarlab.result.layout import need_structure

RANGES = {"short": (6, 11), "medium": (12, 23), "long": (24, np.inf)}
TOPS = {"L/10": 10, "L/5": 5, "L/2": 2, "L": 1}


def precision(pairs: pd.DataFrame, between_copies: bool = True) -> float:
    """The share of contacts in a table from `top_pairs`, with or without those between an oligomer's copies.

    Pairs that the structure lacks are left out.
    """
    known = (pairs["contact"] if between_copies else pairs["contact"] ^ pairs["between_copies"]).dropna()
    return float(known.mean()) if len(known) else np.nan


def chance(
    result: xr.Dataset, *, min_separation: float | None = None, measure: str | None = None, cutoff: float = CUTOFF
) -> float:
    """The precision of pairs drawn at random from those that were scored."""
    eligible = far_enough(result, min_separation) & result.score.notnull().any("algorithm").values
    return _share(nearest(result, measure)[eligible], cutoff)


def contacts_found(
    result: xr.Dataset,
    n: int | None = None,
    *,
    min_separation: int = 1,
    measure: str | None = None,
    cutoff: float = CUTOFF,
) -> xr.DataArray:
    """The share of the contacts at or above a separation that each method's top 1 to `n` pairs hold (Figure 2).

    The attribute `contacts` is their number. As in the paper, they are those within one copy of the chain.
    """
    need_structure(result)
    touching = (distances(result, measure) < cutoff) & far_enough(result, min_separation)
    total, pairs = int(touching.sum()) // 2, np.arange(1, how_many(result, n) + 1)

    def found(method: str) -> np.ndarray:
        hits = np.cumsum(np.r_[0, touching[tuple(ranked(result, method, min_separation)[:, : len(pairs)])]])
        return hits[np.minimum(pairs, len(hits) - 1)] / (total or np.nan)

    return by_method(result, "contacts found", found, pairs=pairs).assign_attrs(contacts=total)


def precision_by_range(result: xr.Dataset, *, measure: str | None = None, cutoff: float = CUTOFF) -> xr.DataArray:
    """Precision of the top L/10, L/5, L/2 and L pairs at short (6–11), medium (12–23) and long (24 or more) range."""
    need_structure(result)
    distance, separation = nearest(result, measure), separations(result)

    def table(method: str) -> list[list[float]]:
        pairs = tuple(ranked(result, method, 1))
        apart, away = separation[pairs], distance[pairs]
        in_range = [away[(low <= apart) & (apart <= high)] for low, high in RANGES.values()]
        return [[_share(part[: result.sizes["i"] // k], cutoff) for k in TOPS.values()] for part in in_range]

    return by_method(result, "precision", table, range=list(RANGES), top=list(TOPS))


def _share(distance: np.ndarray, cutoff: float) -> float:
    known = distance[~np.isnan(distance)]
    return float(np.mean(known < cutoff)) if len(known) else np.nan
