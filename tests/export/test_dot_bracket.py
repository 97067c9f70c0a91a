"""An RNA's pairs: how each stands to SS_cons, and their brackets."""

import io
import string
from html import escape
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import covarlab as cl
from covarlab.export.dot_bracket import dot_bracket
from covarlab.widgets import Explorer, PairTable, export
from tests.helpers import fasta, pair_set, random_rows

ROWS = random_rows(30, 20, letters="ACGU")
HAIRPIN = "..<<<......>>>......"  # 3–14, 4–13 and 5–12


def stockholm(marks):
    rows = "".join(f"r{k} {row}\n" for k, row in enumerate(ROWS))
    return io.StringIO(f"# STOCKHOLM 1.0\n{rows}#=GC SS_cons {marks}\n//\n")


@pytest.fixture(scope="module")
def hairpin():
    return cl.analyze(stockholm(HAIRPIN), methods="mi")


def every_pair(result):
    return cl.top_pairs(result, n=1000, min_separation=1).set_index(["i", "j"], drop=False)


def read_marks(marks):
    """The pairs of a dot-bracket line, from 1, by a stack for each kind of bracket."""
    openers = dict(zip(")]}>" + string.ascii_lowercase, "([{<" + string.ascii_uppercase, strict=True))
    stacks, pairs = {opener: [] for opener in openers.values()}, set()
    for position, mark in enumerate(marks, 1):
        if mark in stacks:
            stacks[mark].append(position)
        elif mark != ".":
            pairs.add((stacks[openers[mark]].pop(), position))
    assert not any(stacks.values())
    return pairs


def test_each_pair_is_known_crossing_or_new(hairpin):
    labels = every_pair(hairpin)["ss_cons"]
    expected = {(4, 13): "in SS_cons", (8, 18): "crossing", (1, 8): "crossing", (2, 15): "new", (6, 11): "new"}
    expected |= {(15, 20): "new", (3, 16): "new", (4, 16): "crossing"}  # these two take a base from a known pair
    assert {pair: labels[pair] for pair in expected} == expected and (labels == "in SS_cons").sum() == 3
    assert set(cl.partners(hairpin, 13).query("ss_cons == 'in SS_cons'")["j"]) == {4}
    assert "Base pair" in [column.title for column in PairTable(hairpin)._table.columns]


def test_the_explorer_shows_the_brackets_and_counts_the_known_pairs(hairpin):
    explorer = Explorer(hairpin, n=40)
    found = len(pair_set(explorer.view.pairs) & {(3, 14), (4, 13), (5, 12)})
    assert f"40 pairs, with {found} of the 3 in SS_cons" in explorer.controls.status.value
    assert escape(dot_bracket(hairpin, explorer.view.pairs).splitlines()[2]) in explorer._still()


def test_a_helix_that_leaves_the_scored_stretch_is_still_crossed():
    labels = every_pair(cl.analyze(stockholm(HAIRPIN), methods="mi", positions=(1, 10)))["ss_cons"]
    assert (labels[1, 8], labels[6, 10]) == ("crossing", "new")


def test_without_ss_cons_nothing_is_called_new(clean):
    assert "ss_cons" not in cl.top_pairs(cl.analyze(fasta(ROWS), methods="mi")) and "ss_cons" not in cl.top_pairs(clean)


def test_the_known_helix_keeps_the_round_brackets_and_a_base_its_best_pair(hairpin):
    pairs = every_pair(hairpin).loc[[(8, 18), (7, 19), (3, 14), (3, 16), (1, 20)]]
    title = ">r0 4 pairs: 1 in SS_cons, 1 new, 2 crossing; 1 more share a base with a better one"
    assert dot_bracket(hairpin, pairs) == f"{title}\n{ROWS[0]}\n(.(...[[.....)...]])\n"


@given(st.permutations(range(1, 21)), st.integers(0, 10))
def test_any_pairs_are_read_back_from_their_brackets(hairpin, order, count):
    pairs = pd.DataFrame({"i": order[:count], "j": order[10 : 10 + count]}, dtype=int)
    marks = dot_bracket(hairpin, pairs).splitlines()[2]
    expected = {tuple(sorted(pair)) for pair in pair_set(pairs)}
    is_knotted = any(a < c < b < d for (a, b), (c, d) in combinations(sorted(expected), 2))
    assert read_marks(marks) == expected and ("[" in marks) == is_knotted


def test_trnas_cloverleaf_is_exported(shared, tmp_path, clean):
    result = cl.analyze(shared / "rna/tRNA.sto.gz", methods="gremlin")
    title, sequence, marks = export(result, tmp_path / "a.dbn", n=22)[0].read_text().splitlines()
    known = {(i, j) for i, j in zip(result.i.values, result.paired_with_i.values, strict=True) if i < j}
    assert read_marks(marks) == known | {(15, 49)}  # Levitt's pair, between the D loop and the variable loop
    assert title.endswith("22 pairs: 21 in SS_cons, 0 new, 1 crossing") and len(sequence) == len(marks) == 74
    table = pd.read_csv(export(result, tmp_path / "a.csv", n=22)[0])
    assert table["ss_cons"].value_counts().to_dict() == {"in SS_cons": 21, "crossing": 1}
    with pytest.raises(cl.InputError, match=r"Dot-bracket is for RNA, and clean\.fasta holds proteins"):
        export(clean, tmp_path / "b.dbn")
