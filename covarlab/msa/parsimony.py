"""The fewest changes along a tree that explain a column (Fitch 1971; Hartigan 1973, for nodes with many children)."""

import numpy as np
import scipy

from covarlab.msa.trees import RowTree
from covarlab.work import kernel


def changed_branches(tree: RowTree, column: np.ndarray, gap: int) -> np.ndarray:
    """For each node, whether the residue changed on the branch above it. `column` has a code for each leaf.

    A gap is an unknown residue. Of equally short histories, that is taken in which a residue lasts longest; where a
    new one must be chosen, it is the column's commonest.
    """
    present, first_leaf, counts = np.unique(column[column != gap], return_index=True, return_counts=True)
    rank = np.full(gap + 1, gap)
    rank[present[np.lexsort((first_leaf, -counts))]] = np.arange(len(present))
    residues = _ancestors(tree.parent, rank[column], gap)
    changed = np.r_[residues[:-1] != residues[tree.parent[:-1]], False]
    return _across_root(tree, changed)


def change_chances(tree: RowTree, column: np.ndarray, gap: int, changes: int) -> np.ndarray:
    """Each branch's chance of a change, in a column that has so many, if they fall by the branches' lengths alone."""
    # A change can't be seen on a branch that leads only to gaps. One of length 0 can still hold a change.
    is_seen = _leads_to(tree.parent, column != gap)
    is_seen[-1] = False
    length = np.where(is_seen, tree.length + (1e-3 * tree.length.mean() or 1), 0)
    length = _across_root(tree, length)
    if changes == 0:
        return np.zeros(len(length))
    if changes >= np.count_nonzero(length):
        return (length > 0).astype(float)

    def chances(log_rate: float) -> np.ndarray:
        return -np.expm1(-np.exp(log_rate) * length / length.sum())

    return chances(scipy.optimize.brentq(lambda log_rate: chances(log_rate).sum() - changes, -1, 40))


def _across_root(tree: RowTree, values: np.ndarray) -> np.ndarray:
    """A root's two branches are really one, which no data can divide. Give the values of both to the longer."""
    below_root = np.flatnonzero(tree.parent == len(values) - 1)
    if len(below_root) == 2:
        longer, shorter = below_root[np.argsort(-tree.length[below_root], kind="stable")]
        values[longer] += values[shorter]
        values[shorter] = 0
    return values


@kernel
def _ancestors(parent: np.ndarray, column: np.ndarray, gap: int) -> np.ndarray:
    """Each node's residue."""
    votes = np.zeros((len(parent), gap), np.int32)  # how many of a node's children are best off with each residue
    for leaf, residue in enumerate(column):
        if residue != gap:
            votes[leaf, residue] = 1
    for node in range(len(parent) - 1):
        most = votes[node].max()
        for residue in range(gap):
            if votes[node, residue] == most:
                votes[parent[node], residue] += 1
    residues = np.empty(len(parent), np.int64)
    residues[-1] = votes[-1].argmax()
    for node in range(len(parent) - 2, -1, -1):
        best = votes[node].argmax()
        inherited = residues[parent[node]]
        residues[node] = inherited if votes[node, inherited] == votes[node, best] else best
    return residues


@kernel
def _leads_to(parent: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Whether each node is a marked leaf, or has one below it."""
    leads = np.zeros(len(parent), np.bool_)
    leads[: len(marked)] = marked
    for node in range(len(parent) - 1):
        leads[parent[node]] |= leads[node]
    return leads
