"""How many of the top pairs touch in the structure."""

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.ranking import CUTOFF, distances, separations


def precision(pairs: pd.DataFrame) -> float:
    """The share of contacts in a table from `top_pairs`. Pairs that the structure lacks are left out."""
    known = pairs["contact"].dropna()
    return float(known.mean()) if len(known) else np.nan


def chance(
    result: xr.Dataset, *, min_separation: float = 1, measure: str | None = None, cutoff: float = CUTOFF
) -> float:
    """The precision of pairs drawn at random."""
    distance = distances(result, measure)[separations(result) >= max(min_separation, 1)]
    known = distance[~np.isnan(distance)]
    return float(np.mean(known < cutoff)) if len(known) else np.nan
