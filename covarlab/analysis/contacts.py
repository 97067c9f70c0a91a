"""How many of the top pairs touch in the structure."""

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.curves import by_method
from covarlab.analysis.ranking import CUTOFF, distances, far_enough, how_many, nearest, ranked, separations
from covarlab.result.layout import need_structure

RANGES = {"short": (6, 11), "medium": (12, 23), "long": (24, np.inf)}
_TOP_DIVISORS = {"L/10": 10, "L/5": 5, "L/2": 2, "L": 1}


def precision(pairs: pd.DataFrame, between_copies: bool = True) -> float:
    """How many of some pairs touch in the structure. Compare it with `chance`.

    Args:
        between_copies: Whether pairs that touch only between an oligomer's copies count as contacts.

    Returns:
        The share, from 0 to 1, of the pairs whose residues the structure has; NaN if there are none.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> cl.precision(cl.top_pairs(result, n=10)) > 10 * cl.chance(result)
        True
    """
    known = pairs.dropna(subset="contact")
    touching = known["contact"] if between_copies else known["contact"] & ~known["between_copies"]
    return float(touching.mean()) if len(known) else np.nan


def chance(
    result: xr.Dataset, *, min_separation: float | None = None, measure: str | None = None, cutoff: float = CUTOFF
) -> float:
    """The precision that pairs drawn at random would have: the floor against which to judge a method.

    Returns:
        The share of the scored pairs that touch, from 0 to 1; NaN without a structure.
    """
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
    """How quickly each method finds the structure's contacts, going down its ranking (Clark et al., Figure 2).

    As in the paper, the contacts are those within one copy of the chain.

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.

    Returns:
        By `algorithm` and number of `pairs`, the share of the contacts found. The attribute `contacts` is their number.
    """
    need_structure(result)
    touching = (distances(result, measure) < cutoff) & far_enough(result, min_separation)
    total = int(touching.sum()) // 2
    pairs = np.arange(1, how_many(result, n) + 1)

    def found(method: str) -> np.ndarray:
        hits = np.cumsum(np.r_[0, touching[tuple(ranked(result, method, min_separation, len(pairs)))]])
        return hits[np.minimum(pairs, len(hits) - 1)] / (total or np.nan)

    return by_method(result, "contacts found", found, pairs=pairs).assign_attrs(contacts=total)


def precision_by_range(result: xr.Dataset, *, measure: str | None = None, cutoff: float = CUTOFF) -> xr.DataArray:
    """How precise each method is for residues near and far along the chain. Far contacts say most about the fold.

    Returns:
        The share of contacts by `algorithm`, `range` and `top`. The ranges are short (separation 6–11), medium (12–23)
        and long (24 or more), and the tops are L/10, L/5, L/2 and L pairs.
    """
    need_structure(result)
    distance = nearest(result, measure)
    separation = separations(result)

    def table(method: str) -> list[list[float]]:
        pairs = tuple(ranked(result, method, 1))
        apart, away = separation[pairs], distance[pairs]
        in_range = [away[(low <= apart) & (apart <= high)] for low, high in RANGES.values()]
        return [[_share(part[: result.sizes["i"] // k], cutoff) for k in _TOP_DIVISORS.values()] for part in in_range]

    return by_method(result, "precision", table, range=list(RANGES), top=list(_TOP_DIVISORS))


def _share(distance: np.ndarray, cutoff: float) -> float:
    known = distance[~np.isnan(distance)]
    return float(np.mean(known < cutoff)) if len(known) else np.nan
