"""The graph of the top pairs: indirect paths (Figure 4A), transitivity (Figure 4B) and hubs."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.analysis.columns import covariation
from covarlab.analysis.curves import by_method
from covarlab.analysis.numbering import residue_names
from covarlab.analysis.ranking import distances, how_many, ranked, top_pairs
from covarlab.errors import check_choice
from covarlab.result.layout import index_of, need_structure
from covarlab.work import Workers

QUANTITIES = ("step length", "path length", "step correlation", "path correlation")


def graph_sizes(result: xr.Dataset) -> np.ndarray:
    """The paper's numbers of top pairs: 1 + k ⌊L/5⌋, up to 3L."""
    size = result.sizes["i"]
    return np.arange(1 + size // 5, 3 * size + 2, max(size // 5, 1))


def indirect_paths(
    result: xr.Dataset, sizes: Sequence[int] | None = None, *, min_separation: int = 1, measure: str = "centroid"
) -> xr.DataArray:
    """For each pair in a graph of top pairs, the shortest other way between its residues, edges being distances.

    The `quantity` is the mean length (Å) of a step or of a whole path, or its correlation with the pair's score.
    Pairs with no other way are skipped.
    """
    need_structure(result)
    distance, counts = distances(result, measure), graph_sizes(result) if sizes is None else sizes

    def curves(method: str) -> np.ndarray:
        pairs, scores = ranked(result, method, min_separation), result.score.sel(algorithm=method).values
        return np.transpose([workers.call(_path_summary, pairs[:, :n], distance, scores) for n in counts])

    with Workers("paths", len(counts) * result.sizes["algorithm"]) as workers:
        return by_method(result, "indirect paths", curves, quantity=list(QUANTITIES), pairs=counts)


def indirect_path(result: xr.Dataset, pairs: pd.DataFrame, i: int, j: int, measure: str = "centroid") -> list[int]:
    """The positions along the shortest way from i to j through a table's other pairs; empty if there is none."""
    need_structure(result)
    edges = np.searchsorted(result.i.values, pairs[["i", "j"]].drop_duplicates().to_numpy().T)
    wanted = np.array([[index_of(result, i)], [index_of(result, j)]])
    return result.i.values[next(_detours(edges, wanted, distances(result, measure)))[1]].tolist()


def _detours(edges: np.ndarray, wanted: np.ndarray, distance: np.ndarray) -> Iterator[tuple[float, list[int]]]:
    """The length and the nodes of the shortest path for each wanted pair, without that pair's own edge."""
    edges = edges[:, ~np.isnan(distance[tuple(edges)])]
    both_ways = tuple(np.hstack([edges, edges[::-1]]).astype(np.int32))
    graph = scipy.sparse.csr_array((distance[both_ways], both_ways), distance.shape)
    lengths = graph.data.copy()
    for a, b in wanted.T:
        graph.data[:] = lengths
        leaving = slice(graph.indptr[a], graph.indptr[a + 1])
        graph.data[leaving][graph.indices[leaving] == b] = np.inf
        reach, previous = scipy.sparse.csgraph.dijkstra(graph, indices=a, return_predecessors=True)
        nodes = [b] if np.isfinite(reach[b]) else []
        while nodes and nodes[-1] != a:
            nodes.append(previous[nodes[-1]])
        yield reach[b], nodes[::-1]


def _path_summary(pairs: np.ndarray, distance: np.ndarray, scores: np.ndarray) -> list[float]:
    found = zip(_detours(pairs, pairs, distance), scores[tuple(pairs)], strict=True)
    rows = [(length / (len(nodes) - 1), length, score) for (length, nodes), score in found if nodes]
    table = pd.DataFrame(rows, columns=["step", "path", "score"], dtype=float)
    return [*table.mean()[["step", "path"]], *table.corr(min_periods=3)["score"][["step", "path"]]]


def transitivity(
    result: xr.Dataset, sizes: Sequence[int] | None = None, *, min_separation: int = 7, formula: str = "paper"
) -> xr.DataArray:
    """How often top pairs close triangles, against the number of pairs.

    For T triangles and P paths of two edges, `formula` is the authors' T / (P − 2T), or the "textbook" 3T / P.
    """
    counts = graph_sizes(result) if sizes is None else sizes

    def curve(method: str) -> list[float]:
        return _transitivities(result, method, counts, min_separation, formula)

    return by_method(result, "transitivity", curve, pairs=counts)


def transitivity_by_separation(
    result: xr.Dataset, n: int | None = None, *, separations: Sequence[int] = range(2, 22), formula: str = "paper"
) -> xr.DataArray:
    """The transitivity of the top `n` pairs (by default L), against the least separation."""

    def curve(method: str) -> list[float]:
        return [_transitivities(result, method, [how_many(result, n)], least, formula)[0] for least in separations]

    return by_method(result, "transitivity", curve, separation=list(separations))


def _transitivities(
    result: xr.Dataset, method: str, counts: Iterable[int], min_separation: int, formula: str
) -> list[float]:
    """As in the paper, a graph is cut at the score of its last pair, so pairs that tie with that one are in."""
    pairs = ranked(result, method, min_separation)
    scores = result.score.sel(algorithm=method).values[tuple(pairs)]
    cuts = [scores[:n].min(initial=np.inf) - 1e-8 * np.abs(scores).max(initial=0) for n in counts]
    return [_transitivity(pairs[:, scores >= cut], result.sizes["i"], formula) for cut in cuts]


def _transitivity(pairs: np.ndarray, size: int, formula: str) -> float:
    check_choice("formula", formula, ("paper", "textbook"))
    graph = scipy.sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), (size, size))
    degree = np.bincount(pairs.ravel())
    triangles, paths = ((graph @ graph) * graph).sum(), np.sum(degree * (degree - 1)) / 2
    if not paths:
        return 0.0
    return triangles / (paths - 2 * triangles) if formula == "paper" else 3 * triangles / paths


def hubs(
    result: xr.Dataset, method: str | None = None, n: int | None = None, *, min_separation: int = 7
) -> pd.DataFrame:
    """The positions in a method's top `n` pairs, by how many of those `pairs` each is in."""
    degree = covariation(result, top_pairs(result, method, n, min_separation=min_separation))
    table = pd.DataFrame({"residue": residue_names(result), "pairs": degree.values}, result.i.to_index())
    return table[table["pairs"] > 0].sort_values("pairs", ascending=False, kind="stable")
