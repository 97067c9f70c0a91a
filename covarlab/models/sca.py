"""Statistical coupling analysis on arrays (Rivoire, Reynolds and Ranganathan 2016)."""

from dataclasses import dataclass

import numpy as np
import scipy

from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.counts import symbol_counts
from covarlab.work import Workers, kernel, spans

# The paper's frequencies of the amino acids in all proteins, in the alphabet's order.
_BACKGROUND = np.array([73, 25, 50, 61, 42, 72, 23, 53, 64, 89, 23, 43, 52, 40, 52, 73, 56, 63, 13, 33]) / 1000
_PSEUDOCOUNTS = 0.03  # for each row, spread evenly over the symbols so that no frequency is 0
_EVEN_SHARE = _PSEUDOCOUNTS / (1 + _PSEUDOCOUNTS)
_MEMBER_QUANTILE = 0.95
_NULL_DRAWS = 10
_NULL_DEVIATIONS = 3


@dataclass(frozen=True, eq=False)
class Profile:
    """Each residue's weighted frequency, and the weight that its conservation earns it: columns × residues.

    Gaps make up the rest of a column. They earn no weight, or an alignment's ragged ends would pass for a sector.
    """

    frequency: np.ndarray
    conservation: np.ndarray


def profile_of(codes: np.ndarray, weights: np.ndarray, alphabet: Alphabet) -> Profile:
    """The conservation weight is the slope of a residue's relative entropy against its frequency."""
    q = alphabet.gap + 1
    frequency = symbol_counts(codes, q, weights) / weights.sum()
    gaps = _smoothed(frequency[:, -1], q).mean()
    background = (1 - gaps) * (_BACKGROUND if alphabet is PROTEIN else 1 / alphabet.gap)
    log_odds = scipy.special.logit(_smoothed(frequency[:, :-1], q)) - scipy.special.logit(_smoothed(background, q))
    return Profile(frequency[:, :-1], np.abs(log_odds))


def _smoothed(frequency: np.ndarray, q: int) -> np.ndarray:
    return (1 - _EVEN_SHARE) * frequency + _EVEN_SHARE / q


def coupling_matrix(codes: np.ndarray, weights: np.ndarray, alphabet: Alphabet, workers: Workers) -> np.ndarray:
    """For each two columns, the norm of their residues' covariances, weighted by conservation."""
    profile = profile_of(codes, weights, alphabet)
    columns = np.ascontiguousarray(codes.T)
    shares = weights / weights.sum()
    matrix = np.zeros((len(columns),) * 2)
    tasks = spans(len(columns), codes.size // 8)
    smoothed = _smoothed(profile.frequency, alphabet.gap + 1)
    workers.run(lambda span: _couple(columns, shares, smoothed, profile.conservation, matrix, *span), tasks)
    return matrix


@kernel
def _couple(
    columns: np.ndarray,
    shares: np.ndarray,
    smoothed: np.ndarray,
    conservation: np.ndarray,
    matrix: np.ndarray,
    first: int,
    end: int,
) -> None:
    """Fill in the pairs whose later column is one of this task's."""
    residues = smoothed.shape[1]
    q = residues + 1
    joint = np.empty((q, q))
    squares = np.empty(residues)  # a sum for each residue, so that the loop is vectorised
    for i in range(first, end):
        for j in range(i + 1):
            joint[:] = 0
            for row in range(len(shares)):
                joint[columns[i, row], columns[j, row]] += shares[row]
            squares[:] = 0
            for a in range(residues):
                for b in range(residues):
                    together = (1 - _EVEN_SHARE) * joint[a, b] + _EVEN_SHARE / q**2
                    covariance = together - smoothed[i, a] * smoothed[j, b]
                    squares[b] += (conservation[i, a] * conservation[j, b] * covariance) ** 2
            matrix[i, j] = matrix[j, i] = np.sqrt(squares.sum())


@dataclass(frozen=True, eq=False)
class Null:
    """What columns that vary alone give: their mean matrix, and limits for its first and its other eigenvalues."""

    matrix: np.ndarray
    first_threshold: float
    threshold: float

    def significant_modes(self, eigenvalues: np.ndarray) -> int:
        """Conservation alone makes one large mode, so the first counts only with a second, or past its own limit."""
        count = int(np.count_nonzero(eigenvalues > self.threshold))
        return count if count > 1 else int(eigenvalues[0] > self.first_threshold)


def null_of(profile: Profile, rows: int, alphabet: Alphabet, workers: Workers) -> Null:
    """Draw alignments of so many rows, each column by itself from its own frequencies."""
    rng = np.random.default_rng(0)
    edges = profile.frequency.cumsum(1)
    total = np.zeros((len(edges),) * 2)
    largest = []
    for _ in range(_NULL_DRAWS):
        codes = np.array([np.searchsorted(own, rng.random(rows)) for own in edges], np.uint8).T
        matrix = coupling_matrix(codes, np.ones(rows), alphabet, workers)
        total += matrix
        largest.append(workers.call(np.linalg.eigvalsh, matrix)[-2:])
    second, first = np.mean(largest, axis=0) + _NULL_DEVIATIONS * np.std(largest, axis=0, ddof=1)
    return Null(total / _NULL_DRAWS, float(first), float(second))


def modes_of(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues from the largest, and their vectors: modes × columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], _tail_upwards(vectors.T[::-1])


def independent_components(modes: np.ndarray) -> np.ndarray:
    """Mix the modes so that each stands on a few columns of its own, by infomax (Bell and Sejnowski 1995).

    The search starts from the modes themselves, so nothing is left to chance. Each component has unit length.
    """
    count, columns = modes.shape
    if count < 2:
        return modes
    signals = modes * np.sqrt(columns)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log likelihood of sources with logistic distributions, and its gradient."""
        mixing = flat.reshape(count, count)
        sources = mixing @ signals
        value = 2 * np.logaddexp(sources / 2, -sources / 2).sum() / columns - np.linalg.slogdet(mixing)[1]
        gradient = np.tanh(sources / 2) @ signals.T / columns - np.linalg.inv(mixing).T
        return value, gradient.ravel()

    best = scipy.optimize.minimize(loss, np.eye(count).ravel(), jac=True, method="L-BFGS-B", tol=1e-12)
    components = best.x.reshape(count, count) @ modes
    return _tail_upwards(components / np.linalg.norm(components, axis=1, keepdims=True))


def _tail_upwards(vectors: np.ndarray) -> np.ndarray:
    """A vector's sign is arbitrary. Choose that which makes its largest entries positive."""
    return np.where((vectors**3).sum(1, keepdims=True) < 0, -vectors, vectors)


def members_of(components: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Which columns lie in the upper tail of a t distribution fitted to each component: components × columns.

    A column that is in several tails joins the one with whose other columns it is most strongly coupled.
    """
    in_tail = np.zeros(components.shape, bool)
    for k, loadings in enumerate(components):
        scaled = (loadings - np.median(loadings)) / (loadings.std() or 1)
        in_tail[k] = scaled > scipy.stats.t.ppf(_MEMBER_QUANTILE, *scipy.stats.t.fit(scaled))
    if not in_tail.any():
        return in_tail
    pull = np.where(in_tail, in_tail @ _off_diagonal(matrix) ** 2, -1)
    return in_tail & (np.arange(len(components))[:, None] == pull.argmax(0))


def coupling_within(members: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """For each set of members, the summed coupling of its pairs."""
    return (members @ _off_diagonal(matrix) * members).sum(1) / 2


def _off_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix - np.diag(matrix.diagonal())


def project(codes: np.ndarray, profile: Profile, components: np.ndarray) -> np.ndarray:
    """How far each row has the conserved residues of each component's columns: components × rows.

    The family's mean is 0, and a gap counts as its column's mean.
    """
    worth = profile.conservation * profile.frequency
    worth /= np.linalg.norm(worth, axis=1, keepdims=True)
    worth -= np.average(worth, axis=1, weights=profile.frequency, keepdims=True)
    with_gap = np.pad(worth, ((0, 0), (0, 1)))
    return components @ np.take_along_axis(with_gap, codes.T, axis=1)
