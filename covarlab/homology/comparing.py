"""What an alignment preserves: its best positions (Figure 4), and covariation (Figure 3)."""

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.homology.family import Family
from covarlab.homology.modes import Comparison
from covarlab.methods.mutual_information import MI
from covarlab.msa.sample import Sample


def aligned_columns(pair: xr.Dataset, comparison: Comparison) -> tuple[np.ndarray, np.ndarray]:
    """The aligned pairs' offsets into the score matrices."""
    return (
        comparison.query.columns_at(pair.query_position.values),
        comparison.template.columns_at(pair.template_position.values),
    )


def top_positions(pair: xr.Dataset, comparison: Comparison, n: int = 10) -> pd.DataFrame:
    """The aligned pairs among the top `n` `by` the "profile" score, the "CM" score, or "both"."""
    path = aligned_columns(pair, comparison)
    table = pair[["query_position", "template_position"]].to_pandas()
    by_profile, by_cm = (
        pd.Series(scores[path]).rank(ascending=False, method="first").to_numpy() <= n
        for scores in (comparison.profile_score, comparison.cm_score)
    )
    by = np.select([by_profile & by_cm, by_profile], ["both", "profile"], "CM")
    return pd.DataFrame(table).assign(by=by)[by_profile | by_cm]


def mutual_information(family: Family) -> np.ndarray:
    """MI with APC, between the seed's positions."""
    return MI(zpx=False, gap_power=0).fit(Sample(family.thinned.values)).score


def aligned_maps(
    query: np.ndarray, template: np.ndarray, path: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, float]:
    """Two maps over the aligned pairs, standardised: the query's above the diagonal. And their correlation."""
    upper = np.triu_indices(len(path[0]), 1)
    over_pairs = {"query": query[np.ix_(path[0], path[0])], "template": template[np.ix_(path[1], path[1])]}
    halves = pd.DataFrame({role: matrix[upper] for role, matrix in over_pairs.items()})
    halves = (halves - halves.mean()) / halves.std()
    both = np.full((len(path[0]),) * 2, np.nan)
    both[upper], both.T[upper] = halves["query"], halves["template"]
    return both, float(halves.corr().to_numpy()[0, 1])
