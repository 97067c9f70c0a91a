"""The family's tree, and what happened along it."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.errors import InputError
from covarlab.msa.joining import joined_tree
from covarlab.msa.newick import TreeSource, as_phylo, matched_tree
from covarlab.msa.parsimony import change_chances, changed_branches
from covarlab.msa.selection import Selection
from covarlab.msa.trees import RowTree
from covarlab.result.layout import index_of, offsets_in, selection_of

_FEWEST_GAUGES, _MOST_GAUGES = 20, 48  # columns that show how much each branch changes

_GAUGES: WeakKeyDictionary[RowTree, dict[int, np.ndarray]] = WeakKeyDictionary()
_BUILT: WeakKeyDictionary[Selection, RowTree] = WeakKeyDictionary()


def tree(result: xr.Dataset) -> Any:
    """How the scored rows are related: a neighbour-joining tree, rooted at its midpoint.

    It is quick, and good enough to tell one change from many; it is not a phylogeny to publish. Beyond 1,500 different
    rows, that many are joined first, and each of the others goes into a clade with the one that it is most like.

    Returns:
        A `Bio.Phylo` tree, whose leaves have the rows' names. Branch lengths are in changes per position.

    Example:
        >>> import covarlab as cl
        >>> family = cl.simulate(cl.plant([(5, 15)]), 50, ancestry=0.7)
        >>> cl.tree(cl.analyze(family, methods="mi")).count_terminals()
        50
    """
    return as_phylo(tree_of(result), selection_of(result).alignment.names)


def tree_of(result: xr.Dataset, tree: TreeSource = None) -> RowTree:
    """The tree of all the scored rows: the user's, or else the built one, which is kept as long as the result."""
    selection = selection_of(result)
    if tree is None and selection in _BUILT:
        return _BUILT[selection]
    alignment = selection.alignment
    codes = alignment.codes.take(selection.columns.index, axis=1)
    if tree is not None:
        return matched_tree(tree, alignment, selection.rows, codes)
    by_name = np.array(sorted(selection.rows, key=alignment.names.__getitem__))
    _BUILT[selection] = joined_tree(codes, by_name, alignment.alphabet.gap)
    return _BUILT[selection]


def branch_changes(result: xr.Dataset, position: int, row_tree: RowTree) -> np.ndarray:
    """For each node, whether a position's residue changed on the branch above it, by parsimony. Gaps are unknown."""
    gap = selection_of(result).alignment.alphabet.gap
    return changed_branches(row_tree, _leaf_codes(result, position, row_tree), gap)


def joint_changes(result: xr.Dataset, i: int, j: int, *, tree: TreeSource = None) -> pd.Series:
    """Did two positions change together once, or many times? Only many separate times are evidence of a coupling.

    Each position's changes are the fewest that explain its residues on the tree (parsimony); a gap counts as unknown.
    This describes a pair. To test it, use `significance`.

    Returns:
        The numbers of branches on which each changed, `changes_i` and `changes_j`; on which both did, `together`; and
        on which both would be `expected` to if they were independent, given that some branches change more.

    Example:
        >>> import covarlab as cl
        >>> family = cl.Alignment.from_rows({"a": "KEAL", "b": "KEAV", "c": "DRAL", "d": "DRSL"})
        >>> result = cl.analyze(family, methods="mi")
        >>> int(cl.joint_changes(result, 1, 2, tree="((a,b),(c,d));").together)
        1
    """
    if i == j:
        raise InputError(f"i and j are both {i}. Give two different positions.")
    return joint_changes_on(result, i, j, tree_of(result, tree))


def joint_changes_on(result: xr.Dataset, i: int, j: int, row_tree: RowTree) -> pd.Series:
    """`joint_changes`, on a tree that is at hand."""
    gap = selection_of(result).alignment.alphabet.gap
    changed = []
    chances = []
    for position, paced in zip((i, j), _paced(result, row_tree, {i, j}), strict=True):
        column = _leaf_codes(result, position, row_tree)
        changed.append(changed_branches(row_tree, column, gap))
        chances.append(change_chances(paced, column, gap, changed[-1].sum()))
    counts = {
        "changes_i": int(changed[0].sum()),
        "changes_j": int(changed[1].sum()),
        "together": int((changed[0] & changed[1]).sum()),
        "expected": float(chances[0] @ chances[1]),
    }
    return pd.Series(counts, name="branches")


def _paced(result: xr.Dataset, row_tree: RowTree, left_out: set[int]) -> list[RowTree]:
    """Twice the tree, with each branch as long as other columns' changes on it; two halves, whose noise is unrelated.

    The tree's own lengths are noisy, and would overstate what chance gives by a third. They serve for a short protein.
    """
    selection = selection_of(result)
    columns = selection.columns
    if len(columns) < _FEWEST_GAUGES:
        return [row_tree, row_tree]
    if row_tree not in _GAUGES:
        chosen = columns[np.linspace(0, len(columns) - 1, _MOST_GAUGES).astype(int)]
        codes = selection.alignment.codes[:, chosen.index][row_tree.rows]
        changed = (changed_branches(row_tree, column, selection.alignment.alphabet.gap) for column in codes.T)
        _GAUGES[row_tree] = dict(zip(chosen.position.tolist(), changed, strict=True))
    changes = [own for position, own in _GAUGES[row_tree].items() if position not in left_out]
    return [replace(row_tree, length=np.mean(changes[half::2], axis=0)) for half in (0, 1)]


def _leaf_codes(result: xr.Dataset, position: int, row_tree: RowTree) -> np.ndarray:
    selection = selection_of(result)
    offset = offsets_in(selection, result)[index_of(result, position)]
    return selection.alignment.codes[row_tree.rows, selection.columns.index[offset]]
