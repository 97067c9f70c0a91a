"""The graph of the top pairs: indirect paths (Figure 4A), transitivity (Figure 4B) and hubs."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.analysis import ranking
from covarlab.analysis.columns import covariation
from covarlab.analysis.curves import by_method
from covarlab.analysis.numbering import residue_names
from covarlab.analysis.ranking import distances, how_many, ranked, top_pairs
from covarlab.errors import check_choice
from covarlab.result.layout import check_result, index_of, need_structure
from covarlab.work import Workers, kernel

QUANTITIES = ("step length", "path length", "step correlation", "path correlation")


def graph_sizes(result: xr.Dataset) -> np.ndarray:
    """The paper's numbers of top pairs: 1 + k ⌊L/5⌋, up to 3L."""
    check_result(result)
    size = result.sizes["i"]
    return np.arange(1 + size // 5, 3 * size + 2, max(size // 5, 1))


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
                reach[other], previous[other] = so_far + lengths[edge], node
                heapq.heappush(waiting, (reach[other], other))
    nodes = [b]
    while waiting and nodes[-1] != a:
        nodes.append(previous[nodes[-1]])
    return reach[b], np.array(nodes[::-1] if waiting else nodes[:0])


def _path_summary(pairs: np.ndarray, distance: np.ndarray, scores: np.ndarray) -> list[float]:
    found = zip(_detours(pairs, pairs, distance), scores[tuple(pairs)], strict=True)
    rows = [(length / (len(nodes) - 1), length, score) for (length, nodes), score in found if len(nodes)]
    table = pd.DataFrame(rows, columns=["step", "path", "score"], dtype=float)
    return [*table.mean()[["step", "path"]], *table.corr(min_periods=3)["score"][["step", "path"]]]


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
