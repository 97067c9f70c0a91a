"""A quick test of whether an alignment's columns depend on each other at all, through ancestry or through coupling.

Gaps count as unknown, so rows that merely start and end in different places are no signal.
"""

import math

import numpy as np
import scipy

from covarlab.msa.counts import residue_counts
from covarlab.msa.sample import Sample

_MOST_ROWS = 500
_MOST_CELLS = 120_000  # a long alignment needs fewer rows to show that it is a family
_FEWEST_ROWS = 150
_MOST_RESIDUES = 1000  # over all columns, in the search for a single pair
_CANDIDATES = 10


def independence_p(sample: Sample) -> float:
    """How likely so much covariation is if every column is independent, as when each has been shuffled.

    Two things count: a little covariation all over, which any real family has, and much in a single pair.
    """
    rows, columns = sample.shape
    most = np.clip(_MOST_CELLS // columns, _FEWEST_ROWS, _MOST_ROWS)
    codes = sample.codes[np.linspace(0, rows - 1, min(rows, most)).astype(int)]
    counts = residue_counts(codes, sample.alphabet.gap)
    varies = np.count_nonzero(counts, axis=1) > 1
    if varies.sum() < 2:
        return 1.0
    codes = codes.T[varies]  # from here on, columns × rows
    counts = counts[varies]
    is_present = codes != sample.alphabet.gap
    shares = counts / counts.sum(1, keepdims=True)

    # For each residue of each column, and each row: whether the row has it, less the share of rows that do.
    column, residue = np.nonzero(counts)
    has = codes[column] == residue.astype(np.uint8)[:, None]
    excess = has - shares[column, residue].astype(np.float32)[:, None]
    excess *= is_present[column]
    return min(1.0, 2 * _all_over(excess, shares, is_present), 2 * _in_one_pair(excess, column, has, is_present))


def _all_over(excess: np.ndarray, shares: np.ndarray, is_present: np.ndarray) -> float:
    """Do two rows that are alike in one column tend to be alike in the others?

    The statistic is the sum, over pairs of rows and pairs of columns, of the product of the two likenesses. It is
    nearly normal, and its mean and variance under shuffling follow from the columns' shares of each residue.
    """
    likeness = (excess.T @ excess).astype(float)  # rows × rows, summed over the columns
    np.fill_diagonal(likeness, 0)
    rows = is_present.sum(1)
    squares = (shares**2).sum(1)
    spread = squares - 2 * (shares**3).sum(1) + squares**2  # the mean square of one column's likeness
    to_itself = (shares * (1 - 2 * shares + squares[:, None]) ** 2).sum(1)  # the same, of a row's to itself
    statistic = (likeness**2).sum() - (rows**2 @ spread - rows @ to_itself)  # less each column times itself

    present = is_present.astype(np.float32)
    both = (present @ present.T).astype(float)
    np.fill_diagonal(both, 0)
    row_pairs = both * (both - 1)
    usual = -(1 - squares) / (rows - 1)  # the mean likeness of two different rows
    mean = usual @ row_pairs @ usual
    variance = 4 * spread @ row_pairs @ spread
    return float(scipy.special.ndtr((mean - statistic) / math.sqrt(variance))) if variance > 0 else 1.0


def _in_one_pair(excess: np.ndarray, column: np.ndarray, has: np.ndarray, is_present: np.ndarray) -> float:
    """Fisher's exact test of the two residues that go together most, corrected for how many pairs were looked at."""
    squares = np.einsum("ij,ij->i", excess, excess)
    chosen = np.argsort(-squares, kind="stable")[:_MOST_RESIDUES]
    column, has = column[chosen], has[chosen]
    scaled = excess[chosen] / np.sqrt(squares[chosen, None])
    is_pair = column[:, None] < column
    correlation = np.where(is_pair, scaled @ scaled.T, -1)
    first = np.argsort(-correlation.max(1), kind="stable")[:_CANDIDATES]
    second = correlation[first].argmax(1)
    both = is_present[column[first]] & is_present[column[second]]
    with_first = has[first] & both
    with_second = has[second] & both
    together = (with_first & with_second).sum(1)
    p = scipy.stats.hypergeom.sf(together - 1, both.sum(1), with_first.sum(1), with_second.sum(1))
    return float(np.where(is_pair[first, second] & both.any(1), p, 1).min() * is_pair.sum())
