"""Analyzing some of a result's rows by themselves."""

import pytest

import covarlab as cl
from tests.helpers import INPUTS, ROWS, fasta


def test_some_rows_score_as_a_file_of_them_would_with_the_reference():
    options = {"methods": [cl.MI(identity=0.5), cl.Merged(inputs=["mi", "mfdca"])], "positions": (3, 28)}
    whole = cl.analyze(fasta(ROWS), INPUTS / "clean.pdb", reference=30, **options)
    alone = cl.analyze(fasta([ROWS[30], *ROWS[5:20]]), INPUTS / "clean.pdb", reference=0, **options)
    for rows in (range(5, 20), [f"seq{k:02}" for k in range(5, 20)], [5 <= k < 20 for k in range(40)]):
        fewer = cl.analyze_rows(whole, rows)
        assert fewer.attrs["reference"] == "seq30" and fewer.attrs["rows"] == 16
        assert fewer.score.equals(alone.score) and fewer.distance.equals(alone.distance)


def test_a_clade_keeps_every_structure_of_a_cut_result(kaib):
    cut = kaib.sel(i=slice(10, 80), j=slice(10, 80))
    clade = next(own for own in cl.tree(cut).get_nonterminals() if 50 < own.count_terminals() < 300)
    fewer = cl.analyze_rows(cut, clade)
    assert fewer.attrs["rows"] - clade.count_terminals() in (0, 1)
    assert cl.use_structure(fewer, "switched").distance.equals(cl.use_structure(cut, "switched").distance)


def test_unknown_rows_are_refused(clean):
    with pytest.raises(cl.InputError, match="no row is named 'nobody'"):
        cl.analyze_rows(clean, ["nobody"])
