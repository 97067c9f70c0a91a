"""Mutual information in two, three and four dimensions (Clark et al. 2014, equations 1, 5 and 11)."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from covarlab.kernels.entropy import Entropies
from covarlab.methods import sampled_thirds
from covarlab.methods.base import Corrected, Fit
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers


@dataclass(frozen=True, kw_only=True)
class _Information(Corrected):
    dimensions: ClassVar[int]  # how many columns each table of counts has

    identity: float | None = 0.9
    gap_power: float = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share(identity=self.identity)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        return _cost(math.comb(columns, self.dimensions), rows, columns)

    def fit(self, sample: Sample) -> Fit:
        weights = sample.weights(self.identity)
        order = np.argsort(sample.counts().max(1), kind="stable")  # the most conserved last, for speed
        back = np.ix_(np.argsort(order), np.argsort(order))
        entropies = Entropies(sample.codes[:, order], weights, sample.q)

        def scores_of(information: np.ndarray) -> np.ndarray:
            return self.corrected(information[back], sample).score[np.ix_(order, order)]

        if thirds := self._thirds(len(order)):
            information = sampled_thirds.estimate(entropies, sample.places[order], thirds, scores_of)
        else:
            information = self._information(entropies)
        return self.corrected(information[back], sample, effective_rows=weights.sum())

    def _thirds(self, columns: int) -> int | None:
        """How many third columns to sample, if that is wanted and saves time."""
        return None

    @abstractmethod
    def _information(self, entropies: Entropies) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True)
class MI(_Information):
    """Mutual information: how much the residue at one position tells you about that at another, in bits.

    Choose it for a first look, or for a very long protein: it is the quickest method. It can't tell a direct link
    from one that runs through a third position. `raw` is H_i + H_j − H_ij, from the columns' entropies H.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(cl.example("rhomboid")[0], methods=cl.MI(identity=0.8), positions=(1, 40))
        >>> cl.top_pairs(result, n=1)[["i", "j"]].values.tolist()
        [[6, 30]]
    """

    name = "mi"
    colour = "#56B4E9"
    dimensions = 2

    def _information(self, entropies: Entropies) -> np.ndarray:
        return _both(entropies.singles()) - entropies.pair_sums(2, self.name)


@dataclass(frozen=True, kw_only=True)
class MI3D(_Information):
    """The information that two positions still share once a third is known, averaged over every third, in bits.

    This discounts links that run through another position, and fits no model. Choose it for shallow families, and to
    study mechanism. `raw` is the mean, over every other column k, of H_ik + H_jk − H_k − H_ijk (Clark et al. 2014).

    Args:
        thirds: For a long protein, estimate the mean from so many third positions, and then work out only the best
            pairs exactly. 40 are enough for a shallow family, and 12 for a deep one. None is exact.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(cl.example("rhomboid")[0], methods=cl.MI3D(), positions=(1, 40))
        >>> cl.top_pairs(result, n=1)[["i", "j"]].values.tolist()
        [[6, 30]]
    """

    name = "mi3d"
    colour = "#D55E00"
    dimensions = 3
    cheaper = "mi"

    thirds: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_whole(3, thirds=self.thirds)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        sets = self._sampled_sets(columns) if self._thirds(columns) else math.comb(columns, 3)
        return _cost(sets, rows, columns)

    def quickened(self, rows: int) -> tuple[Self, str]:
        thirds = int(np.clip(750 / rows**0.5, 8, 48))  # deeper families' estimates are steadier
        return replace(self, thirds=thirds), f"was estimated from {thirds} third positions, and its best pairs exactly"

    def _sampled_sets(self, columns: int) -> float:
        return ((self.thirds or columns) / 2 + sampled_thirds.EXACT_PAIRS) * columns**2

    def _thirds(self, columns: int) -> int | None:
        return self.thirds if self._sampled_sets(columns) < math.comb(columns, 3) else None

    def _information(self, entropies: Entropies) -> np.ndarray:
        singles = entropies.singles()
        pairs = entropies.pair_sums(2, self.name)
        ik_and_jk = _both(pairs.sum(1)) - 2 * pairs
        k = singles.sum() - _both(singles)
        return (ik_and_jk - k - entropies.pair_sums(3, self.name)) / (entropies.columns - 2)


@dataclass(frozen=True, kw_only=True)
class MI4D(_Information):
    """The information that two positions still share once two others are known, averaged over all such, in bits.

    Choose it to reproduce Clark et al. 2014. Its time grows as the fourth power of the length, so above some 200
    positions take `MI4DSampled`. `raw` is the mean, over the other columns k < l, of H_ikl + H_jkl − H_kl − H_ijkl.
    """

    name = "mi4d"
    colour = "#A6761D"
    dimensions = 4
    min_columns = 4
    cheaper = "mi4d_sampled"

    def _information(self, entropies: Entropies) -> np.ndarray:
        pairs = entropies.pair_sums(2, self.name)
        triples = entropies.pair_sums(3, self.name)
        ikl_and_jkl = _both(triples.sum(1) / 2) - 2 * triples
        kl = pairs.sum() / 2 - _both(pairs.sum(1)) + pairs
        return (ikl_and_jkl - kl - entropies.pair_sums(4, self.name)) / math.comb(entropies.columns - 2, 2)


@dataclass(frozen=True, kw_only=True)
class MI4DSampled(_Information):
    """A quick estimate of `MI4D`, from a random sample of the two other positions that are taken as known.

    Choose it in place of `MI4D` above some 200 positions: it finds nearly all of the same top pairs.

    Args:
        matchings: How many times the L positions are paired off at random, so that each is used equally often. Each
            time gives L / 2 pairs. None means 2,000 / L, but at least 4.
    """

    name = "mi4d_sampled"
    colour = "#DDAA33"
    dimensions = 4
    min_columns = 4

    matchings: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_whole(1, matchings=self.matchings)
        self.check_whole(0, seed=self.seed)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        return _cost(self._count(columns) * columns**3 / 4, rows, columns)

    def _count(self, columns: int) -> int:
        """By default, enough matchings for about a thousand pairs, and at least four."""
        return self.matchings or max(4, 2000 // columns)

    def _conditions(self, columns: int) -> np.ndarray:
        if (count := self._count(columns)) >= columns - 1:
            return np.transpose(np.triu_indices(columns, 1))
        rng = np.random.default_rng(self.seed)
        return np.concatenate([rng.permutation(columns)[columns % 2 :] for _ in range(count)]).reshape(-1, 2)

    def _information(self, entropies: Entropies) -> np.ndarray:
        size = entropies.columns
        pairs = entropies.pair_sums(2, self.name)

        def given(kl: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Each pair's information given the columns k and l, and whether the pair is clear of those two."""
            triples = entropies.extend(kl[None], np.zeros(1, np.int64))[0]
            quadruples = entropies.extend(np.c_[np.tile(kl, (size, 1)), np.arange(size)])
            information = _both(triples) - pairs[tuple(kl)] - quadruples - quadruples.T
            is_other = ~np.isin(np.arange(size), kl)
            free = np.outer(is_other, is_other)
            return np.where(free, information, 0), free

        conditions = np.ascontiguousarray(self._conditions(size))
        total, count = np.zeros((2, size, size))
        with Workers(self.name, len(conditions)) as workers:
            for information, free in workers.map(given, conditions):
                total += information
                count += free
        return total / np.maximum(count, 1)


def _both(values: np.ndarray) -> np.ndarray:
    """The matrix of v_i + v_j."""
    return np.add.outer(values, values)


def _cost(sets: float, rows: int, columns: int) -> Cost:
    return Cost(sets * (2e-8 + rows * 4.5e-10), 5e6 + 80 * columns**2 + 4 * rows * columns)
