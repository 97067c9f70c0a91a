"""Users' trees: reading them, matching their leaves to rows, and handing ours over to Biopython."""

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from covarlab.errors import InputError
from covarlab.io.files import read_text
from covarlab.msa.alignment import Alignment
from covarlab.msa.formats import MAX_BYTES
from covarlab.msa.indexing import rows_by
from covarlab.msa.joining import add_rows
from covarlab.msa.trees import Node, RowTree, children_first, pruned, rooted_at_midpoint

TreeSource: TypeAlias = Any
"""A Newick file's path, an open file, Newick text, or a Bio.Phylo tree."""

LEAST_MATCHED = 0.5  # of the rows
_COPY = "&copy="  # in a leaf's comment: which of the rows with its name it is, from 1
_FIX = "Give one tree in Newick format, such as FastTree's output or IQ-TREE's .treefile."


def as_newick(tree: TreeSource) -> str:
    """Any tree as plain Newick text, with only its leaves' names and its branch lengths."""
    root = _read(tree)[1]
    texts: dict[int, str] = {}
    for clade in _from_leaves(root):
        if clade.clades:
            text = "(" + ",".join(texts.pop(id(child)) for child in clade.clades) + ")"
        else:
            text = _quoted(clade.name or "")
        if clade.branch_length is not None:
            text += f":{float(clade.branch_length)!r}"
        if copy := _copy_number(clade):
            text += f"[{_COPY}{copy}]"
        texts[id(clade)] = text
    return f"{texts[id(root)]};" if root.clades else f"({texts[id(root)]});"


def as_phylo(tree: RowTree, names: Sequence[str]) -> Any:
    """A Bio.Phylo tree. Where rows share a name, each one's leaf says in its comment which it is."""
    from Bio.Phylo import Newick

    rows_named = rows_by(names)
    copy_number = {row: k for rows in rows_named.values() if len(rows) > 1 for k, row in enumerate(rows, 1)}
    clades: dict[Node, Any] = {}
    root = tree.linked()
    for node in root.from_leaves():
        clades[node] = Newick.Clade(node.length, clades=[clades[child] for child in node.children])
        if node.row is not None:
            clades[node].name = names[node.row]
        if node.row in copy_number:
            clades[node].comment = f"{_COPY}{copy_number[node.row]}"
    return Newick.Tree(clades[root], rooted=True)


def matched_tree(tree: TreeSource, alignment: Alignment, rows: np.ndarray, codes: np.ndarray) -> RowTree:
    """A user's tree, of just these rows. Those that it lacks are placed by their `codes`, with a warning.

    A tree with three branches at its top is unrooted, and is rooted at its midpoint. Negative lengths become 0, and
    if there are no lengths, all are 1.
    """
    source, top = _read(tree)
    clades = _from_leaves(top)
    leaves = [clade for clade in clades if not clade.clades]
    row_of = _matched_rows(leaves, alignment)
    missing = np.setdiff1d(rows, list(row_of.values()))
    if len(missing):
        lack = f"{source} has no leaf for {len(missing):,} of the {len(rows):,} scored rows"
        lack += f", such as {alignment.names[missing[0]]!r}"
        if len(missing) > (1 - LEAST_MATCHED) * len(rows):
            raise InputError(
                f"{lack}; its leaves have names like {leaves[0].name!r}. Give a tree of this alignment, with a "
                "different name for each row, or leave out tree= to have one built."
            )
        warnings.warn(f"{lack}. Each is put beside the row that it is most like.", stacklevel=2)

    lengths = [_length(clade) for clade in clades]
    if not any(lengths[:-1]) and any(clade.branch_length is None for clade in clades[:-1]):
        lengths = [1.0] * len(clades)
    nodes: dict[int, Node] = {}
    for clade, length in zip(clades, lengths, strict=True):
        nodes[id(clade)] = Node(length, [nodes[id(child)] for child in clade.clades], row_of.get(id(clade)))
    root = pruned(nodes[id(top)], set(rows.tolist()))
    if len(top.clades) == 3:
        root = rooted_at_midpoint(root)
    if len(missing):
        add_rows(root, codes, missing, alignment.alphabet.gap)
    return RowTree.of(root)


def _read(tree: TreeSource) -> tuple[str, Any]:
    """What to call a tree in messages, and its top clade."""
    from Bio.Phylo import BaseTree, NewickIO

    if isinstance(tree, BaseTree.TreeMixin):
        return "The tree", tree.root
    if isinstance(tree, str) and re.match(r"\s*(\[&[RU]\]\s*)?\(", tree):
        source, text = "The tree", tree
    else:
        source, text = read_text(tree, MAX_BYTES)
    text = re.sub(r"^\s*(\[[^\]]*\]\s*)*", "", text)  # such as [&R]
    if not text.startswith("("):
        raise InputError(f"{source} is not a Newick tree: it starts with {text[:20]!r}. {_FIX}")
    try:
        trees = list(NewickIO.parse(io.StringIO(text)))
    except (NewickIO.NewickError, ValueError) as error:
        raise InputError(f"{source} is damaged or cut short ({str(error).rstrip('.')}). {_FIX}") from None
    if len(trees) > 1:
        raise InputError(f"{source} holds {len(trees):,} trees, as a file of bootstrap samples does. {_FIX}")
    return source, trees[0].root


def _from_leaves(top: Any) -> list[Any]:
    """Biopython's clades, each before its parent. Its own walks are recursive, and fail on a deep tree."""
    return children_first(top, attrgetter("clades"))


def _length(clade: Any) -> float:
    length = float(clade.branch_length or 0)
    return length if 0 < length < math.inf else 0.0


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "''") + "'" if re.search(r"[\s()\[\]':;,]", name) else name


def _copy_number(clade: Any) -> int | None:
    found = re.fullmatch(rf"{_COPY}([1-9]\d*)", getattr(clade, "comment", None) or "")
    return int(found[1]) if found else None


def _matched_rows(leaves: Sequence[Any], alignment: Alignment) -> dict[int, int]:
    """Each leaf's row, by the leaf's id. Looser spellings are tried on what is left, and must fit just one row."""
    names = alignment.names
    titles = [f"{name} {description}" for name, description in zip(names, alignment.descriptions, strict=True)]
    rows_named = rows_by(names)
    leaf_of: dict[int, int] = {}
    for leaf in leaves:
        if (copy := _copy_number(leaf)) and copy <= len(rows_named.get(leaf.name, [])):
            leaf_of[rows_named[leaf.name][copy - 1]] = id(leaf)

    ways: list[tuple[Sequence[str], Callable[[str], str]]]
    ways = [(names, str), (names, _plain), (titles, _plain), ([_cut(name) for name in names], str)]
    for labels, spelled in ways:
        taken = set(leaf_of.values())
        left = [(spelled(leaf.name), leaf) for leaf in leaves if leaf.name and id(leaf) not in taken]
        if not left:
            break
        times = Counter(label for label, _ in left)
        rows_labelled = rows_by([spelled(label) for label in labels])
        for label, leaf in left:
            free = [row for row in rows_labelled.get(label, []) if row not in leaf_of]
            if len(free) == times[label] == 1:
                leaf_of[free[0]] = id(leaf)
    return {leaf: row for row, leaf in leaf_of.items()}


def _plain(name: str) -> str:
    """Programs turn the characters that they can't write into "_", and they differ in which those are."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")


def _cut(name: str) -> str:
    """FastTree ends a name at the first character that means something in Newick."""
    return re.split(r"[(),:]", name)[0]
