"""Building a tree, reading a user's, and counting changes along either."""

import io
import itertools

import numpy as np
import pytest
from Bio import Phylo

import covarlab as cl
from covarlab.analysis.history import branch_changes, tree_of
from covarlab.msa import joining
from covarlab.msa.newick import as_newick
from covarlab.msa.parsimony import changed_branches
from covarlab.msa.trees import Node, RowTree, rooted_at_midpoint

SIX = {"a": "KEALMW", "b": "KEAVMW", "c": "DRALMY", "d": "DRSLMY", "e": "DRSICF", "f": "DRTICF"}


def analyzed(rows, names=None):
    return cl.analyze(cl.Alignment.from_rows(rows, names), methods="mi", filters={"min_coverage": 0})


def clades(tree, names):
    """The names below each inner node. Checks the layout on the way."""
    leaves = len(tree.rows)
    assert tree.parent[-1] == -1
    assert (tree.parent[:-1] > np.maximum(np.arange(len(tree.parent) - 1), leaves - 1)).all()
    assert (tree.length >= 0).all()
    below = [[leaf] for leaf in range(leaves)] + [[] for _ in tree.parent[leaves:]]
    for node, parent in enumerate(tree.parent[:-1]):
        below[parent] += below[node]
    assert all(max(run) - min(run) + 1 == len(run) for run in below)
    return {frozenset(names[row] for row in tree.rows[run]) for run in below[leaves:]}


def same(first, second):
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in ("rows", "parent", "length"))


def three_subfamilies(each=30):
    rng = np.random.default_rng(0)
    founders = np.repeat(rng.integers(20, size=(3, 80)), each, axis=0)
    codes = np.where(rng.random(founders.shape) < 0.15, rng.integers(20, size=founders.shape), founders)
    rows = ["".join(row) for row in np.array(list("ACDEFGHIKLMNPQRSTVWY"))[codes]]
    return rows, [f"{'xyz'[k // each]}{k}" for k in range(len(rows))]


@pytest.mark.parametrize("most_joined", [1500, 15])
def test_subfamilies_are_clades_in_any_order_of_the_rows(most_joined, monkeypatch):
    monkeypatch.setattr(joining, "MOST_JOINED", most_joined)
    rows, names = three_subfamilies()
    rows[5] = rows[6] = rows[4]
    tree = tree_of(analyzed(rows, names))
    assert {frozenset(names[:30]), frozenset(names[30:60]), frozenset(names[60:])} <= clades(tree, names)
    assert frozenset(names[4:7]) in clades(tree, names)
    backward = tree_of(analyzed(rows[::-1], names[::-1]))
    assert same(tree, RowTree(89 - backward.rows, backward.parent, backward.length))


@pytest.mark.parametrize(
    "rows",
    [
        ["KEAL", "DRAL"],
        ["KEAL", "DRAL", "DRSV"],
        ["KEAL", "KEAL", "DRSV"],
        ["KEALMW", "DRA---", "DRS---", "---ICF", "---VCY"],
        ["ACGUACGU", "UCGAACGU", "UCGAAGCU", "ACGUAGCU"],
    ],
)
def test_odd_families_have_a_tree_that_can_be_passed_back(rows):
    result = analyzed(rows)
    tree = tree_of(result)
    assert frozenset(range(len(rows))) in clades(tree, range(len(rows)))
    assert same(tree, tree_of(result, cl.tree(result)))


def test_a_written_tree_comes_back_the_same_with_repeated_and_odd_names(tmp_path):
    rows, names = three_subfamilies(8)
    names[:9] = ["twin", "twin", "it's", "a(1):2,3", "12", "0.95", "b[x]", "c;d", "twin"]
    result = analyzed(rows, names)
    tree = cl.tree(result)
    assert sorted(leaf.name for leaf in tree.get_terminals()) == sorted(names)
    Phylo.write(tree, tmp_path / "tree.nwk", "newick")
    for given in (tree, tmp_path / "tree.nwk", as_newick(tree), io.StringIO(as_newick(tmp_path / "tree.nwk"))):
        assert same(tree_of(result), tree_of(result, given))


def test_a_ladder_is_not_too_deep_for_biopython_or_for_us():
    result = analyzed(["L" * k + "K" * (700 - k) for k in range(700)])
    assert Phylo.write(cl.tree(result), io.StringIO(), "newick") == 1
    assert len(cl.tree(result).get_terminals()) == 700
    ladder = "(" * 1999 + "row1" + "".join(f",row{k})" for k in range(2, 2001)) + ";"
    assert cl.joint_changes(result, 100, 300, tree=as_newick(ladder)).tolist()[:3] == [1, 1, 0]


def test_the_root_goes_halfway_between_the_farthest_leaves():
    inner = Node(2, [Node(1, row=2), Node(9, row=3)])
    root = rooted_at_midpoint(Node(children=[Node(1, row=0), Node(3, row=1), inner]))
    assert {node.row: depth for node, depth in root.depths().items() if not node.children} == {0: 5, 1: 7, 2: 3, 3: 7}


@pytest.mark.parametrize(
    "text",
    [
        "((a:0.1,b:0.1)0.98:0.9,(c:0.1,d:0.1)1.000:0.1,(e:0.1,f:0.1)0.5:0.1);\n",
        "[&R] ((a:1e-06,b:-0.2)95.1/100:1,((c:1,d:1):1[100],('e':1[&rate=2],f:1)Node4:1):1):0.0;",
        "((a,b),\n((c,d),(e,f)));",
        "(((a,other),b),((c,d),((e,f),(more,others))));",
    ],
)
def test_trees_as_programs_write_them(text):
    found = clades(tree_of(analyzed(SIX), text), list(SIX))
    assert found == set(map(frozenset, ["ab", "cd", "ef", "cdef", "abcdef"]))


def test_names_that_a_program_has_changed_still_match():
    names = ["sp|P1|A/1-6", "b(2)", "c:3", "d", "e", "f"]
    family = cl.Alignment.from_rows(SIX.values(), names, descriptions=["", "", "", "Mus musculus", "", ""])
    tree = tree_of(cl.analyze(family, methods="mi"), "((sp_P1_A_1-6,f),((b_2_,e),(c,d_Mus_musculus)));")
    assert tree.rows.tolist() == [0, 5, 1, 4, 2, 3]


def test_a_row_that_the_tree_lacks_goes_beside_its_nearest():
    with pytest.warns(UserWarning, match="no leaf for 1 of the 6 scored rows, such as 'f'"):
        tree = tree_of(analyzed(SIX), "((a,c),(e,(b,d)));")
    assert {frozenset("ef"), frozenset("ac")} <= clades(tree, list(SIX))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("((a,x),(y,z));", "no leaf for 5 of the 6"),
        ("((a,b),(c,d", "damaged or cut short"),
        (">a\nKEAL\n", "not a Newick tree"),
        ("(a,b,c);\n(a,c,b);\n", "holds 2 trees"),
    ],
)
def test_a_bad_tree_is_refused_by_name(text, cause, tmp_path):
    (tmp_path / "mine.nwk").write_text(text)
    with pytest.raises(cl.InputError, match=f"mine.nwk.*{cause}"):
        cl.joint_changes(analyzed(SIX), 1, 2, tree=tmp_path / "mine.nwk")


def test_once_is_told_from_forty_times():
    """Positions 1 and 2 differ in one clade of forty rows; 3 and 4 differ in one row of each of forty clades."""
    rows = [("DR" if k < 40 else "KE") + ("FG" if k % 4 == 0 else "AW") for k in range(160)]
    fours = [f"((row{k}:1,row{k + 1}:1):1,(row{k + 2}:1,row{k + 3}:1):1):1" for k in range(1, 161, 4)]
    text = f"(({','.join(fours[:10])}):1,({','.join(fours[10:])}):1);"
    result = analyzed(rows)
    once = cl.joint_changes(result, 1, 2, tree=text)
    often = cl.joint_changes(result, 3, 4, tree=text)
    assert once.tolist()[:3] == [1, 1, 1]
    assert often.tolist()[:3] == [40, 40, 40]
    assert often.expected == pytest.approx(40 * 40 / 281, rel=0.01)  # there are 281 branches, nearly all alike
    assert cl.joint_changes(result, 1, 3, tree=text).together == 0
    assert np.flatnonzero(branch_changes(result, 3, tree_of(result, text))).tolist() == list(range(0, 160, 4))
    long_where_they_change = text.replace(":1,row", ":1000,row")
    assert cl.joint_changes(result, 3, 4, tree=long_where_they_change).expected == pytest.approx(20, rel=0.05)


def test_parsimony_finds_the_fewest_changes_and_none_for_gaps():
    tree = tree_of(analyzed(SIX), "((a,b,c),(d,(e,f)));")
    gap = 3
    for column in np.random.default_rng(0).integers(gap + 1, size=(60, 6)):
        histories = np.array([[*column, *inner] for inner in itertools.product(range(gap), repeat=4)])
        differs = (histories != histories[:, tree.parent]) & (histories != gap)
        changed = changed_branches(tree, column, gap)
        assert changed.sum() == differs[:, :-1].sum(1).min()
        assert not changed[:6][column == gap].any()


def test_on_average_a_pair_changes_together_as_often_as_expected(trypsin):
    pairs = np.random.default_rng(0).permutation(trypsin.i.values)[:200].reshape(-1, 2)
    counts = sum(cl.joint_changes(trypsin, i, j) for i, j in pairs)
    assert counts.together == pytest.approx(counts.expected, rel=0.12)
