"""Which paralog pairs with which, by iterating as Bitbol et al. (2016) do: score, assign within species, refit.

Two rows score highly if, in other species, rows like the first are paired with rows like the second. With likeness as
the product of whitened rows, that is the energy of a Gaussian model's couplings between the families. Three things
differ from the paper. Likeness is raised to a power, so that close relatives count more. A species has no say in its
own scores, so a wrong pair can't confirm itself. And every candidate pair teaches in proportion to its chance, so
there is no random start, and a few rounds do.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import methodcaller
from typing import NamedTuple

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from covarlab.msa.filters import MIN_COVERAGE, identity_to
from covarlab.msa.weights import row_weights
from covarlab.msa.whitening import Whitening
from covarlab.work import Workers, kernel

MOST_PARALOGS = 200  # of one species in one family; those least like the query stay unpaired
MOST_TEACHERS = 5000  # rows that the model is fitted on; it then matches all
_MOST_VARIABLES = 1000
_RIDGE = 0.3
_ROUNDS = 6
_SHARPNESS = 4.0  # log-odds for each standard deviation of the scores, while fitting
_CALIBRATED_SHARPNESS = 6.0  # the same, for the confidences; set on half the species of MalG and MalK
_BALANCING_STEPS = 50
_ROWS_PER_BATCH = 400


class Candidates(NamedTuple):
    """One species' rows in each of the two families."""

    first: np.ndarray
    second: np.ndarray

    @property
    def size(self) -> int:
        return max(len(self.first), len(self.second))


class Pair(NamedTuple):
    """A row of each family. `had_choice` if their species allowed another pairing."""

    first: int
    second: int
    confidence: float
    had_choice: bool


def candidates(
    codes: Sequence[np.ndarray], species: Sequence[Sequence[str]], gap: int, query: int = 0
) -> list[Candidates]:
    """The rows of each species that both families have. The `query` row of each is left out.

    Fragments count only as far as a species would otherwise have fewer pairs.
    """
    is_whole = [(own != gap).mean(1) >= MIN_COVERAGE for own in codes]
    first, second = (_by_species(codes[side], species[side], is_whole[side], gap, query) for side in (0, 1))
    found = []
    for label in sorted(first.keys() & second.keys()):
        both = first[label][:MOST_PARALOGS], second[label][:MOST_PARALOGS]
        most_pairs = min(map(len, both))
        kept = (rows[: max(most_pairs, whole[rows].sum())] for rows, whole in zip(both, is_whole, strict=True))
        found.append(Candidates(*map(np.array, kept)))
    return found


def _by_species(
    codes: np.ndarray, species: Sequence[str], is_whole: np.ndarray, gap: int, query: int
) -> dict[str, list[int]]:
    """Each species' rows: whole ones first, then by likeness to the query. The file's order has no effect."""
    identity = identity_to(codes, query, gap)
    rows = defaultdict(list)
    for row in sorted(range(len(codes)), key=lambda k: (not is_whole[k], -identity[k], codes[k].tobytes())):
        if species[row] and row != query:
            rows[species[row]].append(row)
    return rows


def in_random_order(species: Sequence[Candidates], most_rows: int) -> tuple[list[Candidates], list[Candidates]]:
    """As many whole species as `most_rows` hold, drawn alike every time; and the others."""
    shuffled = [species[k] for k in np.random.default_rng(0).permutation(len(species))]
    count = max(1, int(np.searchsorted(np.cumsum([own.size for own in shuffled]), most_rows, "right")))
    return shuffled[:count], shuffled[count:]


def match_paralogs(codes: Sequence[np.ndarray], species: Sequence[Candidates], gap: int) -> list[Pair]:
    """In each species, as many pairs as the family with fewer rows there allows."""
    if all(own.size == 1 for own in species):
        return [Pair(int(own.first[0]), int(own.second[0]), 1.0, False) for own in species]
    teachers, others = in_random_order(species, MOST_TEACHERS)
    with Workers("matching paralogs") as workers, threadpool_limits(1, "blas"):
        return Matcher(codes, teachers, gap).match(teachers, others, workers)


class Matcher:
    """Two families, each whitened on its rows in `species`. It can match those rows under any grouping."""

    def __init__(self, codes: Sequence[np.ndarray], species: Sequence[Candidates], gap: int) -> None:
        self._codes = codes
        self._whitenings = [
            Whitening(own[rows], gap, _MOST_VARIABLES, _RIDGE)
            for own, rows in zip(codes, rows_of(species), strict=True)
        ]

    def match(self, teachers: Sequence[Candidates], others: Sequence[Candidates], workers: Workers) -> list[Pair]:
        """Fit on some species, and match both them and others."""
        taught = self._directions(teachers)
        rows = rows_of(teachers)
        weights = [row_weights(own[kept]) ** 0.5 for own, kept in zip(self._codes, rows, strict=True)]

        def batch_of(species: list[Candidates]) -> _Batch:
            likeness = map(_likeness, self._directions(species), taught, weights)
            return _Batch(species, list(likeness), rows)

        batches = list(workers.map(batch_of, _batches(teachers)))
        scores = [np.zeros((len(own.first), len(own.second))) for own in teachers]
        for _ in range(_ROUNDS):
            spread = _spread(scores)
            chances = [_chances(own * _SHARPNESS / spread) for own in scores]
            pairing = scipy.sparse.block_diag(chances, "csr", np.float32)
            scores = [own for scored in workers.map(methodcaller("scores", pairing), batches) for own in scored]

        spread = _spread(scores)
        for scored in workers.map(lambda species: batch_of(species).scores(pairing), _batches(others)):
            scores += scored
        return [
            pair
            for own, score in zip([*teachers, *others], scores, strict=True)
            for pair in _assigned(own, score, spread)
        ]

    def _directions(self, species: Sequence[Candidates]) -> list[np.ndarray]:
        sides = zip(self._whitenings, self._codes, rows_of(species), strict=True)
        return [whitening.directions(codes[rows]) for whitening, codes, rows in sides]


class _Batch:
    """Some species, and for each family the likeness of their rows to the teachers': rows × teachers."""

    def __init__(self, species: list[Candidates], likeness: list[np.ndarray], teachers: list[np.ndarray]) -> None:
        self._ends = [np.cumsum([len(own[side]) for own in species])[:-1] for side in (0, 1)]
        self._first, self._second = likeness
        for own, rows in zip(species, np.split(self._first, self._ends[0]), strict=True):
            rows[:, np.isin(teachers[0], own.first)] = 0  # no say in its own scores

    def scores(self, pairing: "scipy.sparse.csr_matrix") -> list[np.ndarray]:
        """Each species' candidate pairs' scores, given the chance of each pair of teachers."""
        expected = np.split(self._first @ pairing, self._ends[0])
        found = np.split(self._second, self._ends[1])
        return [(left @ right.T).astype(float) for left, right in zip(expected, found, strict=True)]


def rows_of(species: Sequence[Candidates]) -> list[np.ndarray]:
    """For each family, the rows of one species after another."""
    return [np.concatenate(side) for side in zip(*species, strict=True)]


def _batches(species: Sequence[Candidates]) -> Iterator[list[Candidates]]:
    batch = np.cumsum([own.size for own in species]) // _ROWS_PER_BATCH
    for number in np.unique(batch):
        yield [species[k] for k in np.flatnonzero(batch == number).tolist()]


def _likeness(rows: np.ndarray, teachers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rows' products with the teachers, to the power 1.5 with their signs, times the teachers' weights."""
    products = rows @ teachers.T
    return products * np.sqrt(np.abs(products)) * weights.astype(np.float32)


def _spread(scores: list[np.ndarray]) -> float:
    """The standard deviation of the scores, without what every pairing of a species has alike."""
    deviations = []
    for own in scores:
        rows, columns = own.shape
        if rows <= columns:
            own = own - own.mean(1, keepdims=True)
        if columns <= rows:
            own = own - own.mean(0, keepdims=True)
        if own.size > 1:
            deviations.append(own.ravel())
    return float(np.concatenate(deviations).std() or 1) if deviations else 1.0


def _assigned(species: Candidates, scores: np.ndarray, usual_spread: float) -> Iterator[Pair]:
    """The pairing with the highest sum of scores (the Hungarian method).

    A species with no close relatives has low scores, but little noise in them too, so its own spread counts by half.
    """
    chances = _chances(scores * _CALIBRATED_SHARPNESS / np.sqrt(usual_spread * _spread([scores])))
    for a, b in zip(*scipy.optimize.linear_sum_assignment(scores, maximize=True), strict=True):
        yield Pair(int(species.first[a]), int(species.second[b]), float(chances[a, b]), species.size > 1)


def _chances(log_odds: np.ndarray) -> np.ndarray:
    """Each pair's chance, where a row has one partner at most. Stand-ins take the rows that are left over."""
    rows, columns = log_odds.shape
    odds = np.ones((max(rows, columns),) * 2)
    best = log_odds.max(axis=1 if rows <= columns else 0, keepdims=True)  # of each row that is sure of a partner
    odds[:rows, :columns] = np.exp((log_odds - best).clip(-50))
    _balance(odds)
    return odds[:rows, :columns]


@kernel
def _balance(odds: np.ndarray) -> None:
    """Scale a square matrix until its rows and columns each sum to one (Sinkhorn's method)."""
    size = len(odds)
    for _ in range(_BALANCING_STEPS):
        column_sums = np.zeros(size)
        for a in range(size):
            row_sum = odds[a].sum()
            for b in range(size):
                odds[a, b] /= row_sum
                column_sums[b] += odds[a, b]
        for a in range(size):
            for b in range(size):
                odds[a, b] /= column_sums[b]
