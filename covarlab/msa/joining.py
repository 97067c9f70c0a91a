"""Building a tree of rows by neighbour joining (Saitou and Nei 1987), in a time that grows only as their number.

Joining costs rows³. So beyond `MOST_JOINED` different rows, only that many representatives are joined. Every other
row goes with its nearest representative, and each such group is joined in turn and takes its representative's place.
"""

from collections import defaultdict

import numpy as np

from covarlab.msa.counts import residue_counts
from covarlab.msa.filters import overlap, thinned
from covarlab.msa.trees import Node, RowTree, rooted_at_midpoint
from covarlab.work import Workers, kernel

MOST_JOINED = 1500
MOST_LEVELS = 150  # Biopython walks a tree by recursion, and fails on one that is a few hundred nodes deep
_LEAST_OVERLAP = 10  # columns; where two rows share fewer, the rest count as typical ones
_MOST_DIFFERENT = 0.95
_DECIMALS = 5  # so many survive in any Newick file
_ROWS_PER_TASK = 256


def joined_tree(codes: np.ndarray, rows: np.ndarray, gap: int) -> RowTree:
    """The tree of some rows of `codes`, rooted at its midpoint. The order of `rows` matters only among identical ones."""
    copies = defaultdict(list)
    for row in rows.tolist():
        copies[codes[row].tobytes()].append(row)
    different = np.array([copies[letters][0] for letters in sorted(copies)])
    root = _joined(codes, different, gap)
    for node in root.from_leaves():
        node.length = round(node.length, _DECIMALS)
        if node.row is not None and len(same := copies[codes[node.row].tobytes()]) > 1:
            node.children = [Node(row=row) for row in same]
            node.row = None
    _dissolve(root, {node for node in root.from_leaves() if node.length == 0})
    _limit_levels(root)
    _put_small_clades_first(root)
    return RowTree.of(root)


def add_rows(root: Node, codes: np.ndarray, rows: np.ndarray, gap: int) -> None:
    """Put more rows into a tree, each in a clade with the leaf that it is most like."""
    leaves = [node for node in root.from_leaves() if node.row is not None]
    placed = codes[np.array([leaf.row for leaf in leaves])]
    typical = _typical_difference(placed, gap)

    def nearest(start: int) -> np.ndarray:
        return _differences(codes[rows[start : start + _ROWS_PER_TASK]], placed, gap, typical).argmin(1)

    starts = range(0, len(rows), _ROWS_PER_TASK)
    with Workers("placing rows in the tree", len(starts)) as workers:
        chosen = np.concatenate(list(workers.map(nearest, starts)))
    for index in np.unique(chosen):
        leaf = leaves[index]
        clade = _joined(codes, np.r_[leaf.row, rows[chosen == index]], gap)
        depth = next(depth for node, depth in clade.depths().items() if node.row == leaf.row)
        leaf.length = max(leaf.length - depth, leaf.length / 10)  # never 0, or the clade would be dissolved
        leaf.children = clade.children
        leaf.row = None


def _joined(codes: np.ndarray, rows: np.ndarray, gap: int) -> Node:
    if len(rows) > MOST_JOINED:
        chosen = thinned(codes[rows], MOST_JOINED)
        root = _joined(codes, rows[chosen], gap)
        add_rows(root, codes, np.delete(rows, chosen), gap)
        return root
    if len(rows) == 1:
        return Node(row=int(rows[0]))
    own = codes[rows]
    differences = _differences(own, own, gap, _typical_difference(own, gap))
    distances = -np.log1p(-np.minimum(differences, _MOST_DIFFERENT))  # Poisson's correction for changes that are hidden
    np.fill_diagonal(distances, 0)
    if len(rows) == 2:
        return Node(children=[Node(float(distances[0, 1]) / 2, row=row) for row in rows.tolist()])
    return rooted_at_midpoint(_neighbours_joined(distances, rows))


def _neighbours_joined(distances: np.ndarray, rows: np.ndarray) -> Node:
    import skbio

    joined = skbio.tree.nj(skbio.DistanceMatrix(distances, [str(row) for row in rows], validate=False))
    nodes: dict[int, Node] = {}
    for node in joined.postorder():
        children = [nodes[id(child)] for child in node.children]
        nodes[id(node)] = Node(max(float(node.length or 0), 0), children, None if children else int(node.name))
    return nodes[id(joined)]


def _typical_difference(codes: np.ndarray, gap: int) -> float:
    """The share of residues in which two rows differ, on average."""
    counts = residue_counts(codes, gap)
    residues = counts.sum(1)
    pairs = (residues * (residues - 1)).sum()
    return 1 - (counts * (counts - 1)).sum() / pairs if pairs else _MOST_DIFFERENT


@kernel
def _differences(first: np.ndarray, second: np.ndarray, gap: int, typical: float) -> np.ndarray:
    """Of the columns where two rows both have residues, the share in which they differ: first × second."""
    columns = first.shape[1]
    shares = np.empty((len(first), len(second)))
    for a in range(len(first)):
        for b in range(len(second)):
            both, same = overlap(first[a], second[b], gap)
            lacking = max(min(_LEAST_OVERLAP, columns) - both, 0)
            shares[a, b] = (both - same + typical * lacking) / (both + lacking)
    return shares


def _dissolve(root: Node, nodes: set[Node]) -> None:
    """Hand the children of these nodes to their parents. The root keeps its own, so that it still looks like a root."""
    for node in root.from_leaves()[:-1]:
        children = []
        for child in node.children:
            if child in nodes and child.children:
                for grandchild in child.children:
                    grandchild.length = round(grandchild.length + child.length, _DECIMALS)
                children += child.children
            else:
                children.append(child)
        node.children = children


def _limit_levels(root: Node) -> None:
    """Dissolve the shortest branches on the way to the deepest leaves, until none is too many nodes down."""
    while True:
        nodes = root.from_leaves()
        below: dict[Node, int] = {}
        for node in nodes:
            below[node] = max((below[child] + 1 for child in node.children), default=0)
        if below[root] <= MOST_LEVELS:
            return
        above = {root: 0}
        for node in reversed(nodes):
            above.update(dict.fromkeys(node.children, above[node] + 1))
        inner = [node for node in nodes if node.children and above[node] > 1]
        too_deep = sorted((node for node in inner if above[node] + below[node] > MOST_LEVELS), key=lambda n: n.length)
        _dissolve(root, set(too_deep[: 1 + len(too_deep) // 10]))


def _put_small_clades_first(root: Node) -> None:
    leaves: dict[Node, int] = {}
    for node in root.from_leaves():
        leaves[node] = sum(leaves[child] for child in node.children) or 1
        node.children.sort(key=leaves.__getitem__)
