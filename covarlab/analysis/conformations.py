"""Holding a family's pairs against its structures: in which each touches, and where a structure disagrees."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.analysis.numbering import residue_numbers
from covarlab.analysis.ranking import CUTOFF, far_enough, how_many, nearest, pair_table, ranked
from covarlab.result import kinds
from covarlab.result.layout import POTTS, check_method, methods_of, need_structure, with_probability
from covarlab.result.structures import each_structure

_PROBABILITY = 0.4  # from which a pair among the top L is confident
_SPREADS = 5  # or, if the method gives none, so far above its noise
_REACH = 4  # positions: the standard deviation of the bell that weighs the pairs around a position
_FEWEST_AROUND = 2  # pairs


# What it takes for a stretch to disagree with the family.
_LOW_SUPPORT = 0.4  # its positions' support is below this
_BRIDGED = 5  # but for runs of up to so many
_SHORTEST = 20  # positions
_FEWEST_PAIRS = 12
_FEWEST_ELSEWHERE = 5  # pairs, to stand against
_POOR = 0.3  # the greatest share of its pairs that touch
_GOOD = 0.6  # the least share of the other pairs that do


def compare_structures(
    result: xr.Dataset,
    method: str | None = None,
    n: float | None = None,
    *,
    min_separation: float | None = None,
    measure: str | None = None,
    cutoff: float = CUTOFF,
) -> pd.DataFrame:
    """Why does a strong pair not touch? It may in another conformation: see the top pairs in each of the structures.

    Returns:
        A table like that of `top_pairs`, with a column `distance_<name>` for each structure, in Å, and `touches_in`:
        the names of those in which the pair touches, joined by ",". A distance is the least within or between an
        oligomer's copies. It is NaN where a structure lacks a residue, which is not to say that the pair is apart.
        `contact` and the residues' numbers are those of the active structure.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(cl.example("kaib")[0], methods="mfdca")
        >>> states = cl.with_structures(result, cl.example_structures("kaib"))
        >>> found = cl.compare_structures(states).touches_in.value_counts()
        >>> bool(found["switched"] > 3 * found["ground"])
        True
    """
    need_structure(result)
    method = check_method(result, method)
    a, b = pairs = ranked(result, method, min_separation, how_many(result, n))
    apart = pd.DataFrame({name: nearest(own, measure)[a, b] for name, own in each_structure(result)})
    touches_in = [",".join(compress(apart.columns, touching)) for touching in apart.to_numpy() < cutoff]
    table = pair_table(result, method, pairs, measure, cutoff)
    labels = table.drop(columns=["i", "j", "score", "distance", "distance_between"])
    compared = apart.add_prefix("distance_").assign(touches_in=pd.array(touches_in, "str")).set_axis(table.index)
    return pd.concat([table[["i", "j", "score"]], compared, labels], axis="columns")


def support(
    result: xr.Dataset, method: str | None = None, *, measure: str | None = None, cutoff: float = CUTOFF
) -> xr.Dataset:
    """Where does a structure disagree with the family? One overall precision can hide a domain that is wholly wrong.

    The confident pairs are those of the top L with a probability of 0.4 or more or, for a method that gives none, a
    score 5 spreads above the median. Each counts at a position by how near along the chain it ends, within some 4
    residues. Low support may mean a wrong model, another conformation, or wrong pairs.

    Args:
        method: The name of one of the result's methods. By default one that gives probabilities, or else gremlin, or
            else the first.

    Returns:
        By `structure` and position `i`: `support`, the share of the confident pairs around it that touch, from 0 to 1,
        and NaN with fewer than two; the weighted number of those `pairs`; and a model's `plddt`. By `structure`: the
        `overall` share. The attribute `disagreements` names the stretches that stand out, one to a line.

    Example:
        >>> import covarlab as cl
        >>> found = cl.support(cl.analyze(*cl.example("rfah"), methods="consensus")).support.squeeze()
        >>> round(found.sel(i=slice(1, 100)).mean().item(), 1), round(found.sel(i=slice(110, 162)).mean().item(), 1)
        (0.8, 0.0)
    """
    need_structure(result)
    method = check_method(result, method) if method else _most_trusted(result)
    a, b = _confident_pairs(result, method)
    around = _weights_around(result, a, b)
    by_structure = {}
    lines = []
    for name, own in each_structure(result):
        distance = nearest(own, measure)[a, b]
        known = ~np.isnan(distance)
        tally = _Tally(a[known], b[known], distance[known] < cutoff)
        pairs = around[:, known].sum(1)
        is_judged = (pairs >= _FEWEST_AROUND) & (own.pdb_residue_i.values != "")
        shares = around[:, known] @ tally.touches / np.where(is_judged, pairs, np.nan)
        variables = {"support": shares.clip(0, 1), "pairs": pairs, "plddt": own.plddt_i.values}
        by_structure[name] = xr.Dataset({key: ("i", values) for key, values in variables.items()})
        by_structure[name]["overall"] = _share(tally.touches)
        lines += [f"{name} {words}" for words in _disagreements(own, method, shares, tally)]
    found = xr.concat(by_structure.values(), "structure").assign_coords(structure=list(by_structure))
    found = found.assign_coords(result.i.drop_vars("plddt_i").coords)
    return kinds.marked(found.assign_attrs(method=method, disagreements="\n".join(lines)), kinds.SUPPORT)


@dataclass(frozen=True)
class _Tally:
    """The confident pairs that a structure has, as array offsets, and whether each touches there."""

    a: np.ndarray
    b: np.ndarray
    touches: np.ndarray


def _most_trusted(result: xr.Dataset) -> str:
    methods = methods_of(result)
    return next(iter(with_probability(result)), POTTS if POTTS in methods else methods[0])


def _confident_pairs(result: xr.Dataset, method: str) -> np.ndarray:
    top = ranked(result, method, most=result.sizes["i"])
    if method in with_probability(result) or not top.size:
        return top[:, result.probability.sel(algorithm=method).values[tuple(top)] >= _PROBABILITY]
    scores = result.score.sel(algorithm=method).values
    median, one_spread_up = np.nanquantile(scores[np.triu(far_enough(result, None))], [0.5, 0.84])
    return top[:, scores[tuple(top)] > median + _SPREADS * (one_spread_up - median)]


def _weights_around(result: xr.Dataset, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How much each pair counts at each position, by its nearer end in the same chain: positions × pairs."""
    positions, chains = result.i.values[:, None], result.chain_i.values[:, None]
    away = [np.where(chains == chains[end].T, np.abs(positions - positions[end].T), np.inf) for end in (a, b)]
    return np.exp(-0.5 * (np.minimum(*away) / _REACH) ** 2)


def _disagreements(result: xr.Dataset, method: str, shares: np.ndarray, tally: _Tally) -> Iterator[str]:
    """Only a contrast with the rest, or calibrated probabilities, tell a wrong structure from a method's noise."""
    touches = tally.touches
    if method in with_probability(result) and len(touches) >= 2 * _FEWEST_PAIRS and _share(touches) <= _POOR:
        yield f"disagrees with the family throughout: {_share(touches):.0%} of {method}'s {len(touches)} confident pairs touch"
        return
    is_low = shares < _LOW_SUPPORT
    is_low |= scipy.ndimage.binary_closing(is_low, np.ones(_BRIDGED + 1))
    for (stretch,) in scipy.ndimage.find_objects(scipy.ndimage.label(is_low)[0]):
        offsets = np.arange(len(shares))[stretch]
        inside = np.isin(tally.a, offsets) | np.isin(tally.b, offsets)
        there, elsewhere = _share(touches[inside]), _share(touches[~inside])
        has_enough = (
            len(offsets) >= _SHORTEST and inside.sum() >= _FEWEST_PAIRS and (~inside).sum() >= _FEWEST_ELSEWHERE
        )
        if has_enough and there <= _POOR and elsewhere >= _GOOD:
            yield (
                f"disagrees with the family at {_span(result, offsets)}: {there:.0%} of {method}'s {inside.sum()} "
                f"confident pairs there touch, against {elsewhere:.0%} elsewhere"
            )


def _span(result: xr.Dataset, offsets: np.ndarray) -> str:
    """A stretch's positions and, if they differ, the structure's numbers, which the panels show."""
    positions, numbers = (
        "–".join(map(str, own[offsets[[0, -1]]])) for own in (result.i.values, residue_numbers(result))
    )
    return f"positions {positions}" + (f" ({numbers} in the structure)" if numbers != positions else "")


def _share(touches: np.ndarray) -> float:
    return float(touches.mean()) if len(touches) else np.nan
