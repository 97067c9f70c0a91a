"""How much a column's residues say about the rows' groups, and how often they would by chance."""

import numpy as np
import scipy

from covarlab.work import Workers, kernel, spans

NEAR_COPY = 0.8  # the identity above which rows share a vote


def near_copies(codes: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weight, and its cluster, from 0. A chain of near copies is one cluster.

    Identity is over the shorter row's residues, so that a fragment is a copy of what it was cut from.
    """
    with Workers("finding near copies") as workers:
        neighbours, clusters = workers.call(_link, np.ascontiguousarray(codes), (codes != gap).sum(1), np.uint8(gap))
    return 1 / neighbours, np.unique(clusters, return_inverse=True)[1]


@kernel
def _link(codes: np.ndarray, lengths: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    neighbours = np.ones(len(codes))
    clusters = np.arange(len(codes))
    for a in range(len(codes)):
        for b in range(a):
            same = np.uint16(0)  # a narrow count with no branch, so that the loop is vectorised
            for column in range(codes.shape[1]):
                same = np.uint16(same + ((codes[a, column] == codes[b, column]) & (codes[a, column] != gap)))
            if same > NEAR_COPY * min(lengths[a], lengths[b]) + 1e-9:
                neighbours[a] += 1
                neighbours[b] += 1
                if clusters[a] != clusters[b]:
                    clusters[clusters == clusters[a]] = clusters[b]
    return neighbours, clusters


def scores(
    codes: np.ndarray, weights: np.ndarray, clusters: np.ndarray, labellings: np.ndarray, gap: int
) -> np.ndarray:
    """The share of the groups' entropy that a column's residue removes: labellings × columns. A gap removes none.

    A labelling gives each cluster a group, from 0.
    """
    columns = np.ascontiguousarray(codes.T)

    def score(span: tuple[int, int]) -> list[np.ndarray]:
        found = []
        for labelling in labellings[slice(*span)]:
            groups = labelling[clusters]
            entropy = scipy.special.entr(np.bincount(groups, weights) / weights.sum()).sum()
            found.append(_information(columns, weights, groups, gap) / weights.sum() / entropy)
        return found

    tasks = spans(len(labellings), codes.size // 4)
    with Workers("shuffling the labels", len(tasks)) as workers:
        return np.concatenate(list(workers.map(score, tasks))).clip(0, 1)


@kernel
def _information(columns: np.ndarray, weights: np.ndarray, groups: np.ndarray, gap: int) -> np.ndarray:
    """The mutual information of residue and group, times the weight of the rows that have a residue."""
    information = np.zeros(len(columns))
    counts = np.empty((groups.max() + 1, gap + 1))
    for i, column in enumerate(columns):
        counts[:] = 0
        for row in range(len(column)):
            counts[groups[row], column[row]] += weights[row]
        counts[:, gap] = 0
        by_group, by_residue = counts.sum(1), counts.sum(0)
        total = by_group.sum()
        for group in range(len(counts)):
            for residue in range(gap):
                count = counts[group, residue]
                if count > 0:
                    information[i] += count * np.log(count * total / (by_group[group] * by_residue[residue]))
    return information


def pooled_p(scores: np.ndarray) -> np.ndarray:
    """For each column, the chance of a score as unusual as the first labelling's, given the others, which are random.

    Each column is put on the scale of its own scores, and all are pooled. One column's shuffles alone could not give a
    chance small enough to survive the correction for many columns.
    """
    roots = np.cbrt(scores.round(12))  # nearly normal, as scores are nearly χ²
    spread = roots.std(0)
    varies = spread > 1e-9
    unusual = ((roots - roots.mean(0))[:, varies] / spread[varies]).round(6)  # so that rounding breaks no tie
    pool = np.sort(unusual, axis=None)
    p = np.ones(scores.shape[1])
    p[varies] = (len(pool) - np.searchsorted(pool, unusual[0])) / max(len(pool), 1)
    return p
