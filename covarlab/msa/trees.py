"""Trees of an alignment's rows: as linked nodes while they are shaped, and as arrays once they are done."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def children_first(root: T, children_of: Callable[[T], list[T]]) -> list[T]:
    """The nodes of any kind of tree, each before its parent. No recursion: a tree can be thousands of nodes deep."""
    nodes = []
    waiting = [root]
    while waiting:
        nodes.append(waiting.pop())
        waiting += children_of(nodes[-1])
    return nodes[::-1]


@dataclass(eq=False, repr=False)
class Node:
    """A leaf has a `row` of the alignment. `length` is that of the branch above the node."""

    length: float = 0.0
    children: list["Node"] = field(default_factory=list)
    row: int | None = None

    def from_leaves(self) -> list["Node"]:
        """This node and all below it, each before its parent, and the leaves in drawing order."""
        return children_first(self, attrgetter("children"))

    def depths(self) -> dict["Node", float]:
        """How far below this node each one lies."""
        depths = {self: 0.0}
        for node in reversed(self.from_leaves()):
            for child in node.children:
                depths[child] = depths[node] + child.length
        return depths


@dataclass(frozen=True, eq=False)
class RowTree:
    """A rooted tree of n rows. Its leaves are the nodes 0 to n − 1, and each node comes before its parent.

    Attributes:
        rows: Each leaf's row in the alignment. The leaves are in drawing order, so every clade is a run of them.
        parent: Each node's parent. The root is last, and has −1. A node may have more than two children.
        length: The length of the branch above each node, from 0 up.
    """

    rows: np.ndarray
    parent: np.ndarray
    length: np.ndarray

    @classmethod
    def of(cls, root: Node) -> "RowTree":
        nodes = root.from_leaves()
        leaves = [node for node in nodes if not node.children]
        nodes = leaves + [node for node in nodes if node.children]
        number = {node: k for k, node in enumerate(nodes)}
        parent = np.full(len(nodes), -1)
        for node in nodes[len(leaves) :]:
            parent[[number[child] for child in node.children]] = number[node]
        length = np.array([node.length for node in nodes[:-1]] + [0.0])
        return cls(np.array([leaf.row for leaf in leaves]), parent, length)

    def linked(self) -> Node:
        """The root of the same tree, as nodes."""
        nodes = [Node(length) for length in self.length.tolist()]
        for leaf, row in enumerate(self.rows.tolist()):
            nodes[leaf].row = row
            node = leaf
            while self.parent[node] >= 0:  # link upward, as far as an earlier leaf has not
                above = nodes[self.parent[node]]
                above.children.append(nodes[node])
                if len(above.children) > 1:
                    break
                node = self.parent[node]
        return nodes[-1]

    def only(self, rows: np.ndarray) -> "RowTree":
        """The tree of some of the rows."""
        return RowTree.of(pruned(self.linked(), set(rows.tolist())))


def pruned(root: Node, rows: set[int]) -> Node:
    """The tree without the leaves of other rows, and without the nodes that are then left with one child."""
    left: dict[Node, Node] = {}  # what stands in each node's place
    for node in root.from_leaves():
        node.children = [left[child] for child in node.children if child in left]
        if len(node.children) == 1:
            left[node] = node.children[0]
            left[node].length += node.length
        elif node.children or node.row in rows:
            left[node] = node
    return left[root]


def rooted_at_midpoint(root: Node) -> Node:
    """The tree with its root halfway between the two leaves that are farthest apart."""
    depths = root.depths()
    farthest = max(depths, key=depths.__getitem__)
    if depths[farthest] == 0:
        return root
    root = _rooted_above(root, farthest, 0)
    depths = root.depths()
    node = max(depths, key=depths.__getitem__)
    half = depths[node] / 2
    parents = _parents(root)
    while depths[parents[node]] > half:
        node = parents[node]
    root = _rooted_above(root, node, depths[node] - half)
    return pruned(root, {leaf.row for leaf in depths if leaf.row is not None})


def _rooted_above(root: Node, node: Node, height: float) -> Node:
    """Put a new root on the branch above a node, by turning round the branches between it and the old root."""
    parents = _parents(root)
    new_root = Node(children=[node])
    path = [node]
    while path[-1] is not root:
        path.append(parents[path[-1]])
    lengths = [max(node.length - height, 0), *(step.length for step in path[1:-1])]
    node.length = height
    above = new_root
    for (child, parent), length in zip(pairwise(path), lengths, strict=True):
        parent.children.remove(child)
        parent.length = length
        above.children.append(parent)
        above = parent
    return new_root


def _parents(root: Node) -> dict[Node, Node]:
    return {child: node for node in root.from_leaves() for child in node.children}
