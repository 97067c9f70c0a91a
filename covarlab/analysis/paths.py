"""Chains of other top pairs through which a pair could covary (Clark et al., Figure 4A)."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.analysis.curves import by_method
from covarlab.analysis.graphs import graph_sizes
from covarlab.analysis.ranking import distances, ranked
from covarlab.result.layout import index_of, need_structure
from covarlab.work import Workers, kernel

QUANTITIES = ("step length", "path length", "step correlation", "path correlation")


def indirect_paths(
    result: xr.Dataset, sizes: Sequence[int] | None = None, *, min_separation: int = 1, measure: str = "centroid"
) -> xr.DataArray:
    """Could the top pairs covary through chains of other pairs (Clark et al., Figure 4A)?

    For each pair in a graph of top pairs, this finds the shortest other way between its residues, edges being as long
    as their distances. Pairs with no other way are skipped.

    Args:
        sizes: The numbers of top pairs that make each graph; by default the paper's, from L/5 to 3L.
        min_separation: The least |i − j| of a pair that counts; by default, as in the paper.
        measure: Between what an edge's length is taken: "centroid", "cb" or "closest".

    Returns:
        By `algorithm`, `quantity` and number of `pairs`: the mean length, in Å, of a step or of a whole path, or its
        correlation with the pair's score.
    """
    need_structure(result)
    distance = distances(result, measure)
    counts = graph_sizes(result) if sizes is None else sizes

    def curves(method: str) -> np.ndarray:
        pairs = ranked(result, method, min_separation, most=max(counts, default=0))
        scores = result.score.sel(algorithm=method).values
        return np.transpose([workers.call(_path_summary, pairs[:, :n], distance, scores) for n in counts])

    with Workers("paths", len(counts) * result.sizes["algorithm"]) as workers:
        return by_method(result, "indirect paths", curves, quantity=list(QUANTITIES), pairs=counts)


def indirect_path(result: xr.Dataset, pairs: pd.DataFrame, i: int, j: int, measure: str = "centroid") -> list[int]:
    """The shortest chain of other pairs that could explain why positions i and j covary.

    Args:
        measure: Between what a step's length is taken: "centroid", "cb" or "closest".

    Returns:
        The positions along it, from i to j; empty if there is none.
    """
    need_structure(result)
    edges = index_of(result, pairs[["i", "j"]].drop_duplicates().to_numpy().T)
    wanted = index_of(result, [[i], [j]])
    return result.i.values[next(_detours(edges, wanted, distances(result, measure)))[1]].tolist()


def _detours(edges: np.ndarray, wanted: np.ndarray, distance: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """The length and the nodes of the shortest path for each wanted pair, without that pair's own edge."""
    edges = edges[:, ~np.isnan(distance[tuple(edges)])]
    both_ways = tuple(np.hstack([edges, edges[::-1]]).astype(np.int32))
    graph = scipy.sparse.csr_array((distance[both_ways], both_ways), distance.shape)
    lists = graph.indptr.astype(int), graph.indices.astype(int), graph.data
    for a, b in wanted.T:
        yield _detour(*lists, a, b)


@kernel
def _detour(starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray, a: int, b: int) -> tuple[float, np.ndarray]:
    """Dijkstra's search, which stops at b: most detours are a few steps, and SciPy's would go on to every node."""
    reach = np.full(len(starts) - 1, np.inf)
    previous = np.empty(len(reach), np.int64)
    reach[a] = 0
    waiting = [(0.0, a)]
    while waiting and waiting[0][1] != b:
        so_far, node = heapq.heappop(waiting)
        for edge in range(starts[node], starts[node + 1]):
            other = ends[edge]
            if so_far + lengths[edge] < reach[other] and (node, other) != (a, b):
                reach[other] = so_far + lengths[edge]
                previous[other] = node
                heapq.heappush(waiting, (reach[other], other))
    if not waiting:  # there is no way
        return np.inf, np.empty(0, np.int64)
    nodes = [b]
    while nodes[-1] != a:
        nodes.append(previous[nodes[-1]])
    return reach[b], np.array(nodes[::-1])


def _path_summary(pairs: np.ndarray, distance: np.ndarray, scores: np.ndarray) -> list[float]:
    found = zip(_detours(pairs, pairs, distance), scores[tuple(pairs)], strict=True)
    rows = [(length / (len(nodes) - 1), length, score) for (length, nodes), score in found if len(nodes)]
    table = pd.DataFrame(rows, columns=["step", "path", "score"], dtype=float)
    return [*table.mean()[["step", "path"]], *table.corr(min_periods=3)["score"][["step", "path"]]]
