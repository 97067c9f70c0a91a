"""The graph of the top pairs: its transitivity (Clark et al., Figure 4B), and its hubs."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.analysis import ranking
from covarlab.analysis.columns import covariation
from covarlab.analysis.curves import by_method
from covarlab.analysis.numbering import residue_names
from covarlab.analysis.ranking import how_many, ranked, top_pairs
from covarlab.errors import check_choice
from covarlab.result.layout import check_result


def graph_sizes(result: xr.Dataset) -> np.ndarray:
    """The paper's numbers of top pairs: 1 + k ⌊L/5⌋, up to 3L."""
    check_result(result)
    size = result.sizes["i"]
    return np.arange(1 + size // 5, 3 * size + 2, max(size // 5, 1))


def transitivity(
    result: xr.Dataset, sizes: Sequence[int] | None = None, *, min_separation: int = 7, formula: str = "paper"
) -> xr.DataArray:
    """How often a method's top pairs close triangles, as indirect coupling makes them do (Clark et al., Figure 4B).

    Args:
        sizes: The numbers of top pairs that make each graph; by default the paper's, from L/5 to 3L.
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.
        formula: For T triangles and P paths of two edges, "paper" is the authors' T / (P − 2T), and "textbook" is 3T / P.

    Returns:
        The transitivity, by `algorithm` and number of `pairs`.
    """
    counts = graph_sizes(result) if sizes is None else sizes

    def curve(method: str) -> list[float]:
        return _transitivities(result, method, ranked(result, method, min_separation), counts, formula)

    return by_method(result, "transitivity", curve, pairs=counts)


def transitivity_by_separation(
    result: xr.Dataset, n: int | None = None, *, separations: Sequence[int] = range(2, 22), formula: str = "paper"
) -> xr.DataArray:
    """How much of a method's transitivity comes from neighbours along the chain (Clark et al., Figure 4B).

    Args:
        separations: The least separations to try.
        formula: For T triangles and P paths of two edges, "paper" is the authors' T / (P − 2T), and "textbook" is 3T / P.

    Returns:
        The transitivity of the top `n` pairs, by `algorithm` and least `separation`.
    """

    def curve(method: str) -> list[float]:
        pairs = ranked(result, method, 1)
        apart = ranking.separations(result)[tuple(pairs)]
        count = [how_many(result, n)]
        return [_transitivities(result, method, pairs[:, apart >= least], count, formula)[0] for least in separations]

    return by_method(result, "transitivity", curve, separation=list(separations))


def _transitivities(
    result: xr.Dataset, method: str, pairs: np.ndarray, counts: Iterable[int], formula: str
) -> list[float]:
    """As in the paper, a graph is cut at the score of its last pair, so pairs that tie with that one are in."""
    scores = result.score.sel(algorithm=method).values[tuple(pairs)]
    cuts = [scores[:n].min(initial=np.inf) - 1e-8 * np.abs(scores).max(initial=0) for n in counts]
    return [_transitivity(pairs[:, scores >= cut], result.sizes["i"], formula) for cut in cuts]


def _transitivity(pairs: np.ndarray, size: int, formula: str) -> float:
    check_choice("formula", formula, ("paper", "textbook"))
    graph = scipy.sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), (size, size))
    degree = np.bincount(pairs.ravel())
    triangles = ((graph @ graph) * graph).sum()
    paths = np.sum(degree * (degree - 1)) / 2
    if not paths:
        return 0.0
    return triangles / (paths - 2 * triangles) if formula == "paper" else 3 * triangles / paths


def hubs(
    result: xr.Dataset, method: str | None = None, n: int | None = None, *, min_separation: int = 7
) -> pd.DataFrame:
    """The residues that covary with many others, which may be the centre of a mechanism, or just very variable.

    Args:
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.

    Returns:
        By position `i`, most connected first: the `residue`'s name, and how many of the top `pairs` it is in.
    """
    degree = covariation(result, top_pairs(result, method, n, min_separation=min_separation))
    table = pd.DataFrame({"residue": residue_names(result), "pairs": degree.values}, result.i.to_index())
    return table[table["pairs"] > 0].sort_values("pairs", ascending=False, kind="stable")
