import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import covarlab as cl
from covarlab.widgets import Explorer, export
from tests.helpers import INPUTS, REPORTED, ROWS, fasta, random_rows

UPPER = list(zip(*np.triu_indices(30, 1), strict=True))


def added(result, text, **options):
    return cl.add_scores(result, io.StringIO(text), name="x", **options)


def listed(result, method="x", variable="score"):
    """The pairs that have a value."""
    values = result[variable].sel(algorithm=method, drop=True).to_series().dropna()
    return {(i, j): value for (i, j), value in values.items() if i < j}


def rr(*lines):
    return "\n".join(["PFRMAT RR", "MODEL 1", *lines, "END"])


@pytest.fixture(scope="module")
def paired():
    return cl.analyze(INPUTS / "clean.fasta", lengths=[15, 15], methods="mi")


@pytest.fixture(scope="module")
def from_20():
    """Positions 22 to 45 of a reference that starts at 20."""
    return cl.analyze(fasta(ROWS, ["P1/20-49"] * 40), methods="mi", positions=(22, 45))


@given(st.integers(0, 999), st.sampled_from(["ccmpred", "plmc", "evcouplings", "rr"]), st.sampled_from([1, 20, 7]))
def test_other_programs_scores_land_on_the_right_positions(from_20, seed, form, first):
    matrix, s = np.random.default_rng(seed).random((30, 30)).round(4), ROWS[0]
    matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T
    lines = {
        "ccmpred": ["\t".join(f"{x:.4e}" for x in row) for row in matrix] + ["#>META> {}"],
        "plmc": [f"{i + first} {s[i]} {j + first} {s[j]} 0 {matrix[i, j]}" for i, j in UPPER],
        "evcouplings": [
            "i,A_i,j,A_j,fn,cn",
            *(f"{i + first},{s[i]},{j + first},{s[j]},0,{matrix[i, j]}" for i, j in UPPER),
        ],
        "rr": ["PFRMAT RR", "MODEL 1", s, *(f"{i + 1} {j + 1} 0 8 {matrix[i, j]}" for i, j in UPPER), "END"],
    }
    result = cl.add_scores(from_20, io.StringIO("\r\n".join(lines[form])), name="a longer name")
    np.testing.assert_array_equal(
        result.score.sel(algorithm="a longer name"), matrix[2:26, 2:26] + np.diag([np.nan] * 24)
    )
    np.testing.assert_array_equal(result.score[0], from_20.score[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.0 1.0 2.0\n" * 3, "3 rows, not 24 or 30"),
        ("1 W 9 W 0 0.5\n", "don't fit"),
        ("22 28 0.5\n", "several ways"),
        ("PFRMAT RR\n1 9 0 8 0.5\n", "no END"),
        ("i,j,score\n24,43,\n25,44,\n", "score column is empty"),
        ("i,j,cn,probability\n24,43,,0.5\n", "score column is empty"),
        ("method,i,j,score\na,24,43,1\nb,24,43,\n", "score column is empty for b"),
        ("i,j,score\n", "no pairs"),
        ("i,j,distance\n24,43,5\n", "none of its columns"),
        ("i j distance\n24 43 5\n", "none of its columns"),
        ("i,j,score\n24.5,43,5\n", "line 2 has '24.5' as its i"),
        ("i,j,score\n24,43,5\n24,43,6\n", "line 3 gives a pair a second score"),
        ("i,j,score,residue_i,residue_j\n4,23,1,Trp,Leu\n", "don't fit"),
        ("4 W 23 L 0 0.5\n4 A 30 V 0 0.5\n", "don't fit"),
        ("2 M 3 K 0 0.5\n", "don't fit"),  # two letters fit somewhere in most proteins
        (f"PFRMAT RR\n{ROWS[0][:-1]}W\n4 23 0 8 0.5\nEND\n", "don't fit"),
        ("PFRMAT RR\nA4 B8 0 8 0.5\nEND\n", "chain 'B' is not among.*lengths="),
        ("PFRMAT RR\nMODEL 1\n1 9 0 8 0.5\nEND\nMODEL 2\n1 9 0 8 0.5\n", "no END"),
        ("4 A 23 L 0 0.5\n4 A 30\n", "line 2 has 3 fields"),
        (">a\nACD\n", "not a whole"),
    ],
)
def test_scores_that_do_not_fit_are_refused(from_20, text, message):
    with pytest.raises(ValueError, match=message):
        cl.add_scores(from_20, io.StringIO(text), name="x")


def test_casp_rr_goes_out_and_comes_back(from_20, tmp_path):
    cl.write_pairs(from_20, pairs := cl.top_pairs(from_20, n=10, min_separation=6), tmp_path / "mine.rr")
    assert f"\n{pairs.i[1] - 19} {pairs.j[1] - 19} 0 8 1.000000\n" in (tmp_path / "mine.rr").read_text()
    cl.save(cl.add_scores(from_20, tmp_path / "mine.rr"), tmp_path / "a.nc")
    result = cl.load(tmp_path / "a.nc")
    pd.testing.assert_frame_equal(cl.top_pairs(result, "mine", min_separation=6)[["i", "j"]], pairs[["i", "j"]])
    explorer = Explorer(result, methods=["mine", "mi"])
    assert all(explorer.open_tab(tab) for tab in explorer.tab_titles)


@pytest.mark.parametrize(
    ("file", "probability"),
    [("conkit_rr.rr", 0.9), ("evcouplings_mean_field.txt", None), ("scores_from_a_spreadsheet.csv", None)],
)
def test_files_as_other_tools_write_them(clean, file, probability):
    result = cl.add_scores(clean, REPORTED / file, "x")
    assert listed(result)[4, 23] == 0.9
    assert listed(result, variable="probability").get((4, 23)) == probability


@pytest.mark.parametrize("lengths", [[15, 15], None])
def test_an_evcouplings_complex_counts_each_chain_apart(lengths):
    result = cl.analyze(INPUTS / "clean.fasta", lengths=lengths, methods="mi")
    scores = listed(cl.add_scores(result, REPORTED / "evcouplings_complex.csv", "x"))
    assert scores == {(i + 1, j + 1): 0.1 for i, j in UPPER} | {(4, 23): 9}


@pytest.mark.parametrize(
    ("text", "probability"),
    [
        ("4 23 0.9", None),
        ("4 23 0 8 0.9", None),  # as PSICOV writes its scores
        ("4 - 23 - 0 0.9", None),
        ("i j score\n4 23 0.9", None),
        ("#,i,j,score\n1,4,23,0.9", None),
        ("Couplings;;\n\nI;J;CN\n4,0;23;9,0E-01\nFrom the paper;;", None),
        ("i,j,score,residue_i,residue_j\n4,23,0.9,ALA,Leu\n5,24,,Tyr,Glu", None),
        ("i,j,score,probability\n4,23,0.9,70", None),
        ("method,i,j,score\n,-,-,bits\nmi,4,23,0.9\nTotal,4,23,0.9", None),
        ("i,j,probability\n4,23,90%", 0.9),
        ("i,A_i,j,A_j,fn,cn,segment_i,segment_j,probability,score\n4,A,23,L,0,0.9,A_1,A_1,0.7,3", 0.7),
        (rr("REMARK i j d1 d2 p", "A4 A23 0 8 0.9 # a remark"), 0.9),
        (rr("4 23 0 8 0.9", "4 23 8 12 0.1"), 0.9),
        (rr("4 23 0 12 0.9"), None),
        (rr("RMODE 2", "4 23 0.9 0.1 0.4 0.4 0.1 0 0 0 0 0 0"), 0.9),
        (rr("METHOD covarlab", ROWS[0], "4 23 0 8 0.9"), None),
    ],
)
def test_only_a_file_that_states_probabilities_gives_them(clean, text, probability):
    result = added(clean, text)
    assert listed(result) == {(4, 23): 0.9}
    assert listed(result, variable="probability").get((4, 23)) == probability


@pytest.mark.parametrize("suffix", [".rr", ".csv"])
def test_our_own_files_keep_probabilities_and_scores_apart(suffix, tmp_path):
    result = cl.analyze(INPUTS / "clean.fasta", methods=["mi", "consensus"])
    for method in ("mi", "consensus"):
        pairs = cl.top_pairs(result, method, 10, min_separation=6)
        (file,) = cl.write_pairs(result, pairs, tmp_path / f"a{suffix}")
        back = cl.top_pairs(cl.add_scores(result, file), "a", min_separation=6)
        np.testing.assert_allclose(back.probability, pairs.probability, atol=1e-6)
        assert back.probability.isna().all() == (method == "mi")


def test_our_table_keeps_its_methods_apart_and_fits_no_other_protein(clean, tmp_path):
    (file,) = export(clean, tmp_path / "pairs.csv", methods=["mi3d", "mi"], n=20)
    result = cl.add_scores(clean, file)
    assert result.algorithm.values.tolist() == ["mi3d", "mi", "pairs_mi3d", "pairs_mi"]
    for method, rows in pd.read_csv(file).groupby("method"):
        assert listed(result, f"pairs_{method}") == rows.set_index(["i", "j"]).score.to_dict()
    with pytest.raises(ValueError, match="already has a method 'pairs_mi3d'"):
        cl.add_scores(result, file)
    with pytest.raises(ValueError, match=r"pairs\.csv: its residues don't fit"):
        cl.add_scores(cl.analyze(fasta(random_rows(40, 60)), methods="mi"), file)


def test_our_table_of_a_complex_comes_back(paired, tmp_path):
    pairs = cl.top_pairs(paired, n=50, min_separation=6)
    (file,) = cl.write_pairs(paired, pairs, tmp_path / "x.csv")
    assert listed(cl.add_scores(paired, file)) == pytest.approx(pairs.set_index(["i", "j"]).score.to_dict(), rel=1e-5)


@pytest.mark.parametrize(
    ("lines", "offset"),
    [
        (["A4 B8 0 8 0.9", "B1 B9 0 8 0.2"], None),
        ([ROWS[0], "B8 A4 0 8 0.9", "B1 B9 0 8 0.2"], None),
        (["A4 B23 0 8 0.9", "B16 B24 0 8 0.2"], None),
        (["H4 L8 0 8 0.9", "L1 L9 0 8 0.2"], {"H": 0, "L": 15}),
    ],
)
def test_rr_with_chains(paired, lines, offset):
    assert listed(added(paired, rr(*lines), offset=offset)) == {(4, 23): 0.9, (16, 24): 0.2}


def test_rr_with_chains_is_checked(paired):
    for lines in ([ROWS[0][::-1], "A4 B8 0 8 0.9"], ["A20 B8 0 8 0.9"]):
        with pytest.raises(ValueError, match="don't fit"):
            added(paired, rr(*lines))


def test_a_chain_with_a_start_of_its_own():
    result = cl.analyze(fasta(ROWS, ["P1/1-15+P2/101-115"] * 40), lengths=[15, 15], methods="mi")
    for line in ("A4 B108 0 8 0.9", "A4 B8 0 8 0.9"):
        assert listed(added(result, rr(line))) == {(4, 23): 0.9}


def test_each_model_of_an_rr_file_is_a_method(clean):
    result = added(clean, rr(ROWS[0], "4 23 0 8 0.9", "ENDMDL", "MODEL 2", ROWS[0], "4 23 0 8 0.3", "ENDMDL"))
    assert (listed(result), listed(result, "x_2")) == ({(4, 23): 0.9}, {(4, 23): 0.3})


def test_thymine_stands_for_uracil():
    rows = random_rows(40, 30, letters="ACGU")
    lines = [f"{i + 1} {rows[0][i]} {j + 1} {rows[0][j]} 0 1".replace("U", "T") for i, j in UPPER]
    assert len(listed(added(cl.analyze(fasta(rows), methods="mi"), "\n".join(lines)))) == 435
