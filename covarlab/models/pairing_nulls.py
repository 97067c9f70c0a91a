"""The strongest couplings between two chains, as their rows are paired and as they are when paired anew.

There are three ways to pair anew. Each keeps one thing that makes chains covary though they do not interact: their
common ancestry, their species, or the matching of their paralogs. `codes` always holds each chain's rows × columns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from covarlab.msa.matching import Candidates, Matcher, rows_of
from covarlab.msa.whitening import Variables, covariance_root
from covarlab.work import Workers

DRAWS = 24
MATCHED_DRAWS = 12
LEAST_P = 1e-4  # so few draws say nothing about the tail beyond it
_MARGIN = 1.25  # widens the null: the strongest of many has a long tail, and the tree is only an estimate
_STRONGEST = 5  # pairs of columns
_MOST_VARIABLES = 1800
_VARIABLES_PER_COLUMN = 10
_RIDGE = 10  # times the mean variance
_LEAST_CHANGE = 0.1  # of the mean; added to a contrast's squared length, so that a single substitution weighs little
_LEAST_NOISE = 0.05  # of the mean; added to each pair's, for the same reason
_MOST_TREE_COLUMNS = 800


class Trial(NamedTuple):
    """The strength of the couplings as the rows are paired, and in each new pairing."""

    observed: float
    null: np.ndarray

    @property
    def p(self) -> float:
        """How likely one more new pairing is to be as strong: Student's t on the logarithms, with a margin."""
        if self.observed <= 0 or self.null.min() <= 0:
            return 1.0
        logs = np.log(self.null)
        spread = _MARGIN * logs.std(ddof=1) * np.sqrt(1 + 1 / len(logs))
        if spread < 1e-4:  # pairing anew changes nothing
            return 1.0
        return max(LEAST_P, float(scipy.stats.t.sf((np.log(self.observed) - logs.mean()) / spread, len(logs) - 1)))


def among_relatives(codes: Sequence[np.ndarray], gap: int, rng: np.random.Generator, workers: Workers) -> Trial:
    """Sister branches of the rows' tree exchange their second chains, each two with a chance of one half.

    The observations are the differences between sister branches (Felsenstein's contrasts), so a change counts once
    however many rows inherit it. An exchange turns the sign of a contrast, and keeps its size and its gaps.
    """
    joined = np.hstack(codes)
    distances = scipy.spatial.distance.pdist(joined[:, :: 1 + joined.shape[1] // _MOST_TREE_COLUMNS], "hamming")
    sisters = scipy.cluster.hierarchy.linkage(distances, "average")[:, :2].astype(int)

    def side(own: np.ndarray) -> _Side:
        variables = _variables(own, gap)
        values = np.where(variables.is_known(own), variables.centred(own), np.nan)
        return _Side(_contrasts(values, sisters), variables.column)

    first, second = workers.map(side, codes)
    signs = [np.ones(len(sisters)), *rng.choice([-1, 1], (DRAWS, len(sisters)))]
    observed, *null = workers.map(lambda own: _strength(first, second, signs=own), signs)
    return Trial(observed, np.array(null))


def within_species(
    codes: Sequence[np.ndarray], species: Sequence[Candidates], gap: int, rng: np.random.Generator, workers: Workers
) -> Trial:
    """The rows of each species exchange their second chains at random."""
    first, second = workers.map(lambda own: _side_of_rows(own, gap), _taken(codes, species))
    number = np.repeat(np.arange(len(species)), [own.size for own in species])
    orders = [np.arange(len(number)), *(np.lexsort((rng.random(len(number)), number)) for _ in range(DRAWS))]
    observed, *null = workers.map(lambda order: _strength(first, second, (slice(None), order)), orders)
    return Trial(observed, np.array(null))


def by_matching(
    codes: Sequence[np.ndarray], species: Sequence[Candidates], gap: int, rng: np.random.Generator, workers: Workers
) -> Trial:
    """Species with as many paralogs exchange their second chains, and the paralogs are matched again.

    The true species are matched again too, so that the matching has as much to learn from on both sides of the test.
    """
    matcher = Matcher(codes, species, gap)
    first, second = workers.map(lambda own: _side_of_rows(own, gap), _taken(codes, species))
    place = [{row: k for k, row in enumerate(rows.tolist())} for rows in rows_of(species)]

    def matched(grouping: Sequence[Candidates]) -> tuple[list[int], list[int]]:
        matches = matcher.match(grouping, [], workers)
        return [place[0][match.first] for match in matches], [place[1][match.second] for match in matches]

    pairings = [matched(species), *(matched(_exchanged(species, rng)) for _ in range(MATCHED_DRAWS))]
    observed, *null = workers.map(lambda pairing: _strength(first, second, pairing), pairings)
    return Trial(observed, np.array(null))


def share_within_species(codes: Sequence[np.ndarray], species: Sequence[Candidates], gap: int) -> float:
    """How much of the rows' variation lies within species, in the chain that has less there. From 0 to 1."""
    ends = np.cumsum([own.size for own in species])[:-1]
    shares = []
    for own in _taken(codes, species):
        values = _variables(own, gap).centred(own)
        within = sum(len(rows) * rows.var(0).sum() for rows in np.split(values, ends))
        shares.append(float(within / (len(values) * values.var(0).sum() or 1)))
    return min(shares)


class _Side:
    """One chain's observations × variables, without what its other columns predict of each."""

    def __init__(self, values: np.ndarray, column: np.ndarray) -> None:
        values = values.astype(np.float32)
        root = covariance_root(values, _RIDGE * float(np.square(values).sum(0).mean()) or 1)
        self.direct = scipy.linalg.cho_solve((root, True), values.T, check_finite=False).T
        _, number = np.unique(column, return_inverse=True)
        self.by_column = scipy.sparse.csr_array((np.ones(len(column), np.float32), (number, np.arange(len(column)))))
        self.squares = np.square(self.direct) @ self.by_column.T  # observations × columns


def _strength(
    first: _Side,
    second: _Side,
    rows: tuple[slice | Sequence[int], slice | Sequence[int] | np.ndarray] = (slice(None), slice(None)),
    signs: np.ndarray | None = None,
) -> float:
    """How far the few strongest couplings stand out from the others, after the average product correction.

    Ancestry and matching raise all couplings a little, and contacts raise a few by much.
    """
    left, right = first.direct[rows[0]], second.direct[rows[1]]
    if signs is not None:
        right = right * signs.astype(np.float32)[:, None]
    squares = (first.by_column @ np.square(left.T @ right) @ second.by_column.T).astype(float)
    noise = (first.squares[rows[0]].T @ second.squares[rows[1]]).astype(float)
    if not squares.any() or min(squares.shape) < 2:
        return 0.0
    # Variable columns have larger couplings, and more noise. Halfway between the norm and its ratio to the noise,
    # neither they nor the conserved ones take all the first places.
    norms = np.sqrt(squares / np.sqrt(noise + _LEAST_NOISE * noise.mean()))
    corrected = (norms - np.outer(norms.mean(1), norms.mean(0)) / norms.mean()).ravel()
    return float(np.sort(corrected)[-_STRONGEST:].mean() / (np.abs(corrected).mean() or 1))


def _variables(codes: np.ndarray, gap: int) -> Variables:
    return Variables(codes, gap, min(_MOST_VARIABLES, _VARIABLES_PER_COLUMN * codes.shape[1]))


def _side_of_rows(codes: np.ndarray, gap: int) -> _Side:
    """Each row carries its weight in its own chain, so that pairing anew changes no weight."""
    variables = _variables(codes, gap)
    return _Side(variables.centred(codes) * np.sqrt(variables.weights)[:, None], variables.column)


def _taken(codes: Sequence[np.ndarray], species: Sequence[Candidates]) -> list[np.ndarray]:
    return [own[rows] for own, rows in zip(codes, rows_of(species), strict=True)]


def _contrasts(values: np.ndarray, sisters: np.ndarray) -> np.ndarray:
    """The difference between each two sisters, all of about one length. A parent is their mean; NaN is unknown."""
    nodes = list(values)
    contrasts = np.empty((len(sisters), values.shape[1]), np.float32)
    for k, (a, b) in enumerate(sisters):
        contrasts[k] = nodes[a] - nodes[b]
        nodes.append((np.fmin(nodes[a], nodes[b]) + np.fmax(nodes[a], nodes[b])) / 2)  # these two skip a NaN
    contrasts = np.nan_to_num(contrasts)
    change = np.square(contrasts).sum(1, keepdims=True)
    return contrasts / np.sqrt(change + _LEAST_CHANGE * (change.mean() or 1))


def _exchanged(species: Sequence[Candidates], rng: np.random.Generator) -> list[Candidates]:
    """Each species with the second family's rows of another, which has about as many."""
    order = np.lexsort((rng.random(len(species)), np.array([len(own.second) for own in species])))
    exchanged = list(species)
    for a, b in zip(order[::2].tolist(), order[1::2].tolist(), strict=False):
        exchanged[a] = Candidates(species[a].first, species[b].second)
        exchanged[b] = Candidates(species[b].first, species[a].second)
    return exchanged
