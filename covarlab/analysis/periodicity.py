"""Score against separation inside helices and strands (Clark et al., Figure 3)."""

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.curves import by_method
from covarlab.analysis.ranking import separations
from covarlab.result.layout import need_structure

ELEMENTS = {"helix": "H", "strand": "E"}
PERIODS = {"helix": 3.6, "strand": 2.0}


def periodicity(result: xr.Dataset, max_separation: int = 16) -> xr.DataArray:
    """Whether neighbours in a helix or a strand covary most where their side chains align (Clark et al., Figure 3).

    Args:
        max_separation: The greatest |i − j| to look at.

    Returns:
        By `algorithm`, `element` and `separation`: the mean score of the pairs inside one helix, or one strand, in
        standard deviations across the separations.
    """
    need_structure(result)
    states = result.secondary_structure_i.values
    separation = separations(result)
    run = np.cumsum(np.r_[True, states[1:] != states[:-1]])
    a, b = np.nonzero(np.triu((run[:, None] == run) & (separation <= max_separation), 1))
    steps = np.arange(1, max_separation + 1)

    def curves(method: str) -> list[pd.Series]:
        scores = pd.Series(result.score.sel(algorithm=method).values[a, b])
        means = [scores.where(states[a] == state).groupby(separation[a, b]).mean() for state in ELEMENTS.values()]
        return [((curve - curve.mean()) / curve.std()).reindex(steps) for curve in means]

    return by_method(result, "standardised score", curves, element=list(ELEMENTS), separation=steps)
