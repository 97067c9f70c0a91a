"""Columns that evolve alone along a tree: what shared ancestry gives without any coupling.

The model is Felsenstein's of 1981, with a rate and a profile for each column. Along a branch, a column is drawn anew
from its profile with chance 1 − exp(−rate × length). Rates, profiles and lengths are fitted together by maximum
likelihood (expectation–maximisation), so only the tree's shape is taken as given.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from covarlab.msa.counts import residue_counts
from covarlab.msa.trees import RowTree
from covarlab.work import Workers, kernel

_ROUNDS = 20
_TRIES = 8
_COLUMNS_PER_TASK = 16
_FIRST_LENGTH = 0.1
_TINY, _HUGE = 1e-6, 100


@dataclass(frozen=True, eq=False)
class LoneColumns:
    """A model of an alignment whose columns share nothing but a tree.

    Attributes:
        parent: Each node's, as in a `RowTree`.
        chances: That a column is drawn anew on the branch above a node: nodes × columns. At the root it is 1.
        profiles: What it is then drawn from: columns × residues.
        codes: The real alignment: leaves × columns.
    """

    parent: np.ndarray
    chances: np.ndarray
    profiles: np.ndarray
    codes: np.ndarray

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Another alignment of the leaves, with the real one's gaps.

        Scores depend much on how variable a column is. So each evolves several times, and the outcome is kept whose
        entropy is nearest the real column's.
        """
        gap = self.profiles.shape[1]
        tries = np.array([self._evolved(rng) for _ in range(_TRIES)])
        tries[:, self.codes == gap] = gap
        entropies = np.array([residue_entropy(codes, gap) for codes in tries])
        nearest = np.abs(entropies - residue_entropy(self.codes, gap)).argmin(0)
        return np.take_along_axis(tries, nearest[None, None], axis=0)[0]

    def _evolved(self, rng: np.random.Generator) -> np.ndarray:
        luck = rng.random(self.chances.shape)
        return _evolve(self.parent, self.chances, self.profiles.cumsum(1), luck)[: len(self.codes)]


def fit_lone_columns(tree: RowTree, codes: np.ndarray, gap: int) -> LoneColumns:
    """The model that best explains `codes`, which has a row for each leaf. Gaps are unknown residues."""
    columns = np.ascontiguousarray(codes.T)
    profiles = _shares(residue_counts(codes, gap))
    lengths = np.full(len(tree.parent), _FIRST_LENGTH)
    rates = np.ones(len(columns))
    tasks = [slice(start, start + _COLUMNS_PER_TASK) for start in range(0, len(columns), _COLUMNS_PER_TASK)]

    def expected(own: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _expected(tree.parent, columns[own], np.outer(rates[own], lengths), profiles[own])

    with Workers("fitting the tree", 2 * _ROUNDS * len(tasks)) as workers:
        for _ in range(_ROUNDS):
            drawn, after, before = map(np.concatenate, zip(*workers.map(expected, tasks), strict=True))
            profiles = _shares(drawn)
            rates = _rescaled(rates, after.sum(1), before.sum(1))
            _, after, before = map(np.concatenate, zip(*workers.map(expected, tasks), strict=True))
            lengths = _rescaled(lengths, after.sum(0), before.sum(0))
    chances = -np.expm1(-np.outer(lengths, rates))
    chances[-1] = 1
    return LoneColumns(tree.parent, chances, profiles, codes)


def residue_entropy(codes: np.ndarray, gap: int) -> np.ndarray:
    """The entropy of each column's residues, in nats, times the share of the rows that have one."""
    counts = residue_counts(codes, gap)
    present = counts.sum(1)
    return scipy.special.entr(counts / present.clip(1)[:, None]).sum(1) * present / len(codes)


def _shares(counts: np.ndarray) -> np.ndarray:
    counts = counts + _TINY
    return counts / counts.sum(1, keepdims=True)


def _rescaled(values: np.ndarray, after: np.ndarray, before: np.ndarray) -> np.ndarray:
    return (values * (after + _TINY) / (before + _TINY)).clip(_TINY, _HUGE)


@kernel
def _expected(
    parent: np.ndarray, columns: np.ndarray, events: np.ndarray, profiles: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What happened in each column, on average over its possible histories. `events` is rate × length, by node.

    Returns:
        How often each residue was drawn, and how many draws are expected on each branch after and before seeing the
        leaves. Branches that lead only to gaps say nothing, and have 0.
    """
    drawn = np.zeros(profiles.shape)
    after = np.zeros(events.shape)
    before = np.zeros(events.shape)
    residues = profiles.shape[1]
    for column in range(len(columns)):
        profile = profiles[column]
        redraw = -np.expm1(-events[column])
        below, if_redrawn = _likelihoods(parent, columns[column], redraw, profile)
        chances = np.empty(below.shape)  # of each residue at each node, given all the leaves
        chances[-1] = profile * below[-1] / (profile * below[-1]).sum()
        drawn[column] = chances[-1]
        for node in range(len(parent) - 2, -1, -1):
            if if_redrawn[node] == 0:
                continue
            above = parent[node]
            keep, change = 1 - redraw[node], redraw[node]
            redrawn = 0.0  # the chance that the column was drawn anew on this branch
            for residue in range(residues):
                kept = keep * below[node, residue]
                chances[node, residue] = chances[above, residue] * kept / (kept + change * if_redrawn[node])
                redrawn += chances[above, residue] - chances[node, residue]
            scale = max(redrawn, 0.0) / if_redrawn[node]
            for residue in range(residues):
                new = scale * profile[residue] * below[node, residue]
                chances[node, residue] += new
                drawn[column, residue] += new
            before[column, node] = events[column, node]
            after[column, node] = events[column, node] * max(redrawn, 0.0) / change
    return drawn, after, before


@kernel
def _likelihoods(
    parent: np.ndarray, column: np.ndarray, redraw: np.ndarray, profile: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Felsenstein's pruning: how likely the leaves below each node are, up to a factor for each node.

    Returns:
        That for each residue at the node; and for one drawn anew, or 0 where the leaves hold only gaps.
    """
    residues = len(profile)
    below = np.ones((len(parent), residues))
    if_redrawn = np.zeros(len(parent))
    is_known = np.zeros(len(parent), np.bool_)
    for leaf in range(len(column)):
        if column[leaf] < residues:
            below[leaf] = 0
            below[leaf, column[leaf]] = 1
            is_known[leaf] = True
    for node in range(len(parent) - 1):
        if not is_known[node]:
            continue
        above = parent[node]
        is_known[above] = True
        likelihood = 0.0
        for residue in range(residues):
            likelihood += profile[residue] * below[node, residue]
        if_redrawn[node] = likelihood
        total = 0.0
        for residue in range(residues):
            below[above, residue] *= (1 - redraw[node]) * below[node, residue] + redraw[node] * likelihood
            total += below[above, residue]
        scale = 1 / total  # or the products would underflow
        for residue in range(residues):
            below[above, residue] *= scale
    return below, if_redrawn


@kernel
def _evolve(parent: np.ndarray, chances: np.ndarray, cumulative: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """Each node's residues, from the root down. One random number says whether a residue is drawn anew, and as what."""
    codes = np.empty(luck.shape, np.uint8)
    for node in range(len(parent) - 1, -1, -1):
        for column in range(luck.shape[1]):
            share = luck[node, column] / chances[node, column]
            if share < 1:
                codes[node, column] = np.searchsorted(cumulative[column, :-1], share)
            else:
                codes[node, column] = codes[parent[node], column]
    return codes
