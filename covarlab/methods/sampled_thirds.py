"""An estimate of 3D mutual information from a sample of the third columns, in L² steps where the whole takes L³.

The sample's error is mostly one term for each column. Those are fitted to the exact values of some random pairs, and
then the pairs that lead the ranking are worked out exactly.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
import scipy

from covarlab.kernels.entropy import Entropies
from covarlab.methods.corrections import apc, zpx
from covarlab.work import Workers

_RANDOM_PARTNERS = 3  # for each column
_LEADING = 1.4  # pairs for each column, at each separation
_SEPARATIONS = (1, 6, 24)
EXACT_PAIRS = _RANDOM_PARTNERS + 2 * _LEADING  # about so many for each column
_PAIRS_PER_TASK = 32


def estimate(
    entropies: Entropies, places: np.ndarray, thirds: int, scores_of: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """In the order of `entropies`, whose columns lie at `places` along the chain. `scores_of` turns that into scores."""
    size = entropies.columns
    singles, pairs = entropies.singles(), entropies.pair_sums(2, "mi3d")
    chosen = np.argsort(singles, kind="stable")[((np.arange(thirds) + 0.5) * size / thirds).astype(int)]
    known = pairs.sum(1) + singles

    def exact(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """The mean over every other column k of H_ik + H_jk − H_k − H_ijk."""

        def triples(prefixes: np.ndarray) -> np.ndarray:
            each = entropies.extend(prefixes, np.zeros(len(prefixes), np.int64))
            return each.sum(1) - np.take_along_axis(each, prefixes, axis=1).sum(1)

        tasks = np.array_split(np.c_[i, j], math.ceil(len(i) / _PAIRS_PER_TASK))
        with Workers("mi3d", len(tasks)) as workers:
            summed = np.concatenate(list(workers.map(triples, tasks)))
        return (known[i] + known[j] - 2 * pairs[i, j] - singles.sum() - summed) / (size - 2)

    raw = _mean_given(entropies, singles, pairs, chosen)
    ring = np.random.default_rng(0).permutation(size)
    i = np.tile(ring, _RANDOM_PARTNERS)
    j = np.concatenate([np.roll(ring, step + 1) for step in range(_RANDOM_PARTNERS)])
    raw = _adjusted(raw, singles, pairs, i, j, exact(i, j))

    np.fill_diagonal(raw, np.nan)
    i, j = _leading(scores_of(raw), zpx(apc(raw)), places)
    raw[i, j] = raw[j, i] = exact(i, j)
    return raw


def _mean_given(entropies: Entropies, singles: np.ndarray, pairs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each pair's information given a third column, averaged over those chosen that are not in the pair."""
    size = len(singles)
    others = np.arange(size)

    def triples(k: int) -> np.ndarray:
        each = entropies.extend(np.c_[np.full(size, k), others])
        each[k] = each[:, k] = 0
        return each

    with Workers("mi3d", len(chosen)) as workers:
        summed = sum(workers.map(triples, chosen), np.zeros((size, size)))
    is_other = np.not_equal.outer(others, chosen).astype(float)
    half = (is_other * (pairs[:, chosen] - singles[chosen] / 2)) @ is_other.T - summed
    return (half + half.T) / (is_other @ is_other.T)


def _adjusted(
    raw: np.ndarray, singles: np.ndarray, pairs: np.ndarray, i: np.ndarray, j: np.ndarray, exact: np.ndarray
) -> np.ndarray:
    """Brought close to some pairs' exact values: by a regression, and then by a term for each column."""
    terms = [raw, pairs, np.add.outer(singles, singles), np.outer(singles, singles), np.broadcast_to(1.0, raw.shape)]
    weights = np.linalg.lstsq(np.transpose([term[i, j] for term in terms]), exact)[0]
    raw = sum((weight * term for weight, term in zip(weights, terms, strict=True)), np.zeros_like(raw))

    spread = singles / singles.mean()  # a column's error grows with its partner's entropy
    both = np.tile(np.arange(len(i)), 2), np.r_[i, j]
    design = scipy.sparse.csr_array((np.r_[spread[j], spread[i]], both), (len(i), len(raw)))
    errors = np.outer(scipy.sparse.linalg.lsqr(design, exact - raw[i, j], damp=0.5)[0], spread)
    return raw + errors + errors.T


def _leading(scores: np.ndarray, unweighted: np.ndarray, places: np.ndarray) -> Iterable[np.ndarray]:
    """The best pairs at each usual separation; and the worst, since the gap weight measures from the lowest score."""
    size = len(scores)
    separation = np.subtract.outer(places, places)
    count = int(_LEADING * size)
    rankings = [(np.where(separation >= least, -scores, np.inf), count) for least in _SEPARATIONS]
    rankings.append((np.where(separation > 0, unweighted, np.inf), size // 5))
    found = [np.argpartition(keys, most, axis=None)[:most] for keys, most in rankings]
    flat = np.unique(np.concatenate(found))
    return np.divmod(flat[separation.flat[flat] > 0], size)
