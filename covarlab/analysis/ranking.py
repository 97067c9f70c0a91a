"""Pairs in order of score."""

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.base_pairs import known_pairs, labels_against
from covarlab.errors import InputError, check_choice
from covarlab.msa.alphabet import NUCLEOTIDE, PROTEIN
from covarlab.result.layout import check_method, check_result, has_structure, index_of
from covarlab.result.settings import settings_of

CUTOFF = 8.0
SEPARATIONS = {PROTEIN: 6, NUCLEOTIDE: 4}  # closer pairs touch whatever the fold


def default_separation(result: xr.Dataset) -> int:
    """The least separation at which pairs are ranked, unless another is asked for."""
    return SEPARATIONS[settings_of(result).alphabet]


def default_measure(result: xr.Dataset) -> str:
    """Cβ for proteins; for nucleic acids, the closest atoms."""
    return "cb" if settings_of(result).alphabet is PROTEIN else "closest"


def how_many(result: xr.Dataset, n: float | None) -> int:
    """A number of top pairs: L by default, and rounded down, so that L / 5 will do."""
    check_result(result)
    if n is not None and not n >= 0:
        raise InputError(f"n={n} must be zero or more.")
    return result.sizes["i"] if n is None else int(min(n, result.sizes["i"] ** 2))


def separations(result: xr.Dataset) -> np.ndarray:
    """|i − j| within a chain, and infinite between chains: positions × positions."""
    check_result(result)
    positions = result.i.values
    chains = result.chain_i.values
    return np.where(chains[:, None] == chains, np.abs(positions[:, None] - positions), np.inf)


def far_enough(result: xr.Dataset, min_separation: float | None) -> np.ndarray:
    """Which pairs are at or above a separation: positions × positions."""
    apart = separations(result)
    return apart >= (default_separation(result) if min_separation is None else max(min_separation, 1))


def distances(result: xr.Dataset, measure: str | None = None, variable: str = "distance") -> np.ndarray:
    """Å, positions × positions; all NaN without a structure."""
    if not has_structure(result):
        return np.broadcast_to(np.nan, (result.sizes["i"],) * 2)
    measure = measure or default_measure(result)
    check_choice("measure", measure, result.measure.values)
    return result[variable].sel(measure=measure).values


def nearest(result: xr.Dataset, measure: str | None = None) -> np.ndarray:
    """The lesser of each pair's distances within one copy and between copies."""
    return np.fmin(distances(result, measure), distances(result, measure, "distance_between"))


def ranked(
    result: xr.Dataset, method: str | None = None, min_separation: float | None = None, most: int | None = None
) -> np.ndarray:
    """The array offsets (a, b), a < b, of the pairs at or above a separation, best first: 2 × pairs, or the `most` best."""
    method = check_method(result, method)
    scores = result.score.sel(algorithm=method).values
    cells = np.flatnonzero(np.triu(far_enough(result, min_separation) & ~np.isnan(scores), 1))
    values = scores.ravel()[cells]
    if most and most < len(cells):  # sorting millions of pairs takes far longer than finding the best few
        is_among_best = values >= np.partition(values, -most)[-most]
        cells, values = cells[is_among_best], values[is_among_best]
    return np.array(np.unravel_index(cells[np.argsort(-values, kind="stable")[:most]], scores.shape))


def top_pairs(
    result: xr.Dataset,
    method: str | None = None,
    n: float | None = None,
    *,
    min_separation: float | None = None,
    measure: str | None = None,
    cutoff: float = CUTOFF,
) -> pd.DataFrame:
    """The pairs of positions that covary most, best first, with whether each touches in the structure.

    Returns:
        A table indexed by rank. `i` and `j` are positions in the reference, and `pdb_residue_i` and `pdb_residue_j` their
        numbers in the structure. `distance` is in Å; it is NaN, and `contact` is missing, where the structure lacks a
        residue. A pair that touches only `between_copies` of an oligomer is a contact too. If an RNA alignment has
        an `SS_cons` line, `ss_cons` says whether each pair is "in SS_cons", "crossing" one that is, or "new".

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> cl.top_pairs(result, n=1)[["pdb_residue_i", "pdb_residue_j", "contact"]].values.tolist()
        [['E:136', 'E:201', True]]
    """
    pairs = ranked(result, method, min_separation, how_many(result, n))
    return pair_table(result, check_method(result, method), pairs, measure, cutoff)


def partners(
    result: xr.Dataset,
    i: int,
    method: str | None = None,
    *,
    min_separation: float | None = None,
    measure: str | None = None,
    cutoff: float = CUTOFF,
) -> pd.DataFrame:
    """What one residue covaries with: every other position, best first.

    Returns:
        A table like that of `top_pairs`, with the partners in `j`. It is indexed by each pair's rank among all pairs.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> cl.partners(result, cl.position(result, "C136")).pdb_residue_j.iloc[0]
        'E:201'
    """
    pairs = ranked(result, method, min_separation)
    a = index_of(result, i)
    ranks = np.flatnonzero((pairs == a).any(0))
    first, second = pairs[:, ranks]
    pairs = np.array([np.full(len(ranks), a), np.where(first == a, second, first)])
    table = pair_table(result, check_method(result, method), pairs, measure, cutoff)
    return table.set_axis(pd.Index(ranks + 1, name="rank"))


def pair_table(result: xr.Dataset, method: str, pairs: np.ndarray, measure: str | None, cutoff: float) -> pd.DataFrame:
    """One row for each pair of array offsets."""
    a, b = pairs
    table = {"i": result.i.values[a], "j": result.j.values[b], "score": result.score.sel(algorithm=method).values[a, b]}
    distance, between = (distances(result, measure, name)[a, b] for name in ("distance", "distance_between"))
    across_chains = result.chain_i.values[a] != result.chain_i.values[b]

    def labels(*names: str) -> dict[str, np.ndarray]:
        return {f"{name}_{end}": result[f"{name}_i"].values[at] for name in names for end, at in (("i", a), ("j", b))}

    table |= {
        "distance": distance,
        "contact": pd.arrays.BooleanArray(np.fmin(distance, between) < cutoff, np.isnan(distance)),
        **labels("residue", "pdb_residue"),
        "probability": result.probability.sel(algorithm=method).values[a, b],
        "separation": pd.arrays.IntegerArray(np.abs(table["j"] - table["i"]), across_chains),
        "distance_between": between,
        "between_copies": (between < cutoff) & (distance >= cutoff),
        **labels("chain", "number"),
    }
    if (known := known_pairs(result)).size:
        table["ss_cons"] = labels_against(np.array([table["i"], table["j"]]), known)
    return pd.DataFrame(table, index=pd.RangeIndex(1, len(a) + 1, name="rank"))
