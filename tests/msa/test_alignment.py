"""Descriptions, building an alignment, choosing its rows, and taking Biopython's."""

import io

import numpy as np
import pandas as pd
import pytest
from Bio import Align, AlignIO, SeqIO

import covarlab as cl
from covarlab.msa.alignment import Alignment
from covarlab.msa.parts import with_whole_query
from tests.helpers import INPUTS, REPORTED, ROWS

COMPLEX = (
    "#3,2\t1,1\n>ss_pred by PSIPRED\nCHHEC\n>a first\tone \nMKTAY\n>b\nMRww-AY\n>c OS=Mus\nLKT-F\n>b again\nMKSAW\n"
)
PFAM = """# STOCKHOLM 1.0
#=GF AC   PF00001.1
#=GS A_HUMAN/2-6 OS Homo sapiens
#=GS A_HUMAN/2-6 DE Arsenate reductase
#=GS A_HUMAN/2-6 AC P12345.1
#=GS B_YEAST/1-4 DR PDB; 1abc;
#=GS B_YEAST/1-4 DR PDB; 2abc;
A_HUMAN/2-6 MKTAY
B_YEAST/1-4 MR.AY
C/1-5       LKTAF
//
"""
RFAM = """# STOCKHOLM 1.0
#=GF AC   RF00001
a GGG.AAACCC
b GCGUAAACGC
c GAGCAAACUC
#=GC SS_cons <<<....>>>
#=GC RF      ggg.aaaccc
//
"""


def read(text):
    return cl.read_alignment(io.StringIO(text))


def letters(alignment):
    return [alignment.alphabet.decode(row) for row in alignment.codes]


def test_descriptions_follow_their_rows():
    alignment = read(COMPLEX + "\0>a searched twice\nMKTAY\n")
    assert alignment.descriptions == ["first\tone", "", "OS=Mus", "again", "searched twice"]
    assert alignment.subsample(3).descriptions == ["first\tone", "", "searched twice"]
    unpaired = read("#3,2\t1,1\n>101 left\nMKT--\n>102 right\n---AY\n")
    assert with_whole_query(unpaired, (3, 2)).descriptions == ["left", "right"]


def test_stockholms_tags():
    expected = ["Arsenate reductase AC=P12345.1 OS=Homo sapiens", "DR=PDB; 1abc;, PDB; 2abc;", ""]
    assert read(PFAM).descriptions == expected
    more = "#=GS C/1-5 DE in two\n#=GS C/1-5 DE lines\n#=GS C OS Mus musculus\n//"
    assert read(PFAM.replace("//", more)).descriptions[2] == "in two lines OS=Mus musculus"


def test_descriptions_in_other_formats():
    assert read(">P1;a\nmy protein\nMKTAY*\n>P1;b\n\nMR-AY*\n").descriptions == ["my protein", ""]
    assert read("2 5\na MKTAY\nb MR-AY\n").descriptions == ["", ""]


def test_from_rows():
    alignment = Alignment.from_rows(iter(["MKTAY", "MRww-AY"]), descriptions=["mine", ""])
    assert (alignment.names, alignment.descriptions) == (["row1", "row2"], ["mine", ""])
    assert letters(alignment) == ["MKTAY", "MR-AY"]
    assert list(Alignment.from_rows({"a": "MKT", "Consensus": "MRT"})) == [("a", "MKT"), ("Consensus", "MRT")]
    assert Alignment.from_rows(np.array([list("ACGT")])).codes.tolist() == [[0, 1, 2, 3]]
    assert Alignment.from_rows(pd.Series(["ACGT"]), alphabet="protein").codes.tolist() == [[0, 1, 5, 16]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["MKTAY"], "not a single string"),
        ([[]], "no sequences"),
        ([["MKT", None]], "must be text"),
        ([["MKT", "MKT", "MKTA"]], "'row3' has 4 columns"),
        ([["MKT", "M1T"]], "holds '1'"),
        ([["MKT", "MRT"], ["a"]], "1 names for 2 rows"),
        ([["MKT", "MRT"], "ab"], "names must be a list"),
    ],
)
def test_what_from_rows_refuses(arguments, cause):
    with pytest.raises(cl.InputError, match=cause):
        Alignment.from_rows(*arguments)


@pytest.mark.parametrize(
    ("choice", "rows"),
    [
        ([True, False, True, False], [0, 2]),
        (np.array([0, 1, 1, 0], np.int8), [1, 2]),
        (pd.Series([True, False, False, True]), [0, 3]),
        (pd.Series([True, True, False, False], [3, 0, 1, 2], dtype="boolean"), [0, 3]),
        ([2, -4, 2], [2, 0, 2]),
        (range(2), [0, 1]),
        (np.int64(1), [1]),
        (-1, [3]),
        (slice(None, None, -2), [3, 1]),
        ("c", [2]),
        ("b", [1, 3]),
        (["c", "a"], [2, 0]),
        (pd.Series(["c", "a"]), [2, 0]),
        (np.array(["c"]), [2]),
    ],
    ids=str,
)
def test_choosing_rows(choice, rows):
    chosen = read(COMPLEX)[choice]
    assert chosen.names == ["abcb"[k] for k in rows]
    assert chosen.descriptions == [["first\tone", "", "OS=Mus", "again"][k] for k in rows]
    assert chosen.rows == [["MKTAY", "MRww-AY", "LKT-F", "MKSAW"][k] for k in rows]
    assert letters(chosen) == [["MKTAY", "MR-AY", "LKT-F", "MKSAW"][k] for k in rows]
    assert (chosen.lengths, chosen.annotation("ss_pred")) == ((3, 2), "CHHEC")


def test_masks_from_assess_and_from_a_table():
    alignment = Alignment.from_rows([*ROWS[:2], ROWS[2][:5] + "-" * 25, ROWS[3]], list("abcd"))
    assert alignment[cl.assess(alignment).kept].names == ["a", "b", "d"]
    assert alignment[pd.Series({"d": True, "c": False, "b": False, "a": True})].names == ["a", "d"]
    assert "c" in alignment and "e" not in alignment


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ([True, False], "2 values for 4 rows"),
        ([False] * 4, "no rows"),
        ([], "no rows"),
        (slice(9, None), "no rows"),
        (4, "no row 4"),
        (["a", "z", "2"], "named 'z', '2'"),
        ([0, "a"], "whole numbers or by names"),
        (0.5, "whole numbers or by names"),
        (slice("a", "c"), "slice"),
        ((slice(None), slice(2)), "only rows"),
    ],
    ids=str,
)
def test_choices_that_are_refused(choice, cause):
    with pytest.raises(cl.InputError, match=f"the open file: .*{cause}"):
        read(COMPLEX)[choice]


@pytest.mark.parametrize("reader", [AlignIO.read, Align.read], ids=["AlignIO", "Align"])
@pytest.mark.parametrize(
    ("text", "form"),
    [
        (PFAM, "stockholm"),
        (RFAM, "stockholm"),
        ((REPORTED / "jackhmmer_upper_case.sto").read_text(), "stockholm"),
        ((INPUTS / "clean.fasta").read_text(), "fasta"),
        ((INPUTS / "inserts.a2m").read_text(), "a2m"),
        ((INPUTS / "mafft_clustal.aln").read_text(), "clustal"),
    ],
    ids=["Pfam", "Rfam", "jackhmmer", "fasta", "a2m", "clustal"],
)
def test_biopythons_alignments_read_as_their_files(reader, text, form):
    form = "fasta" if (reader, form) == (AlignIO.read, "a2m") else form
    ours, theirs = read(text), cl.read_alignment(reader(io.StringIO(text), form))
    assert (theirs.names, theirs.descriptions, letters(theirs)) == (ours.names, ours.descriptions, letters(ours))
    assert theirs.annotation("SS_cons") == ours.annotation("SS_cons") == ("<<<....>>>" if text == RFAM else None)


def test_biopythons_records(clean):
    records = SeqIO.parse(io.StringIO(COMPLEX.partition("\n")[2]), "fasta")
    alignment = cl.read_alignment(records)
    assert letters(alignment) == ["MKTAY", "MR-AY", "LKT-F", "MKSAW"]
    assert (alignment.descriptions[2], alignment.annotation("ss_pred")) == ("OS=Mus", "CHHEC")
    result = cl.analyze(list(SeqIO.parse(INPUTS / "clean.fasta", "fasta")), methods=["mi3d", "mi"])
    np.testing.assert_array_equal(result.score, clean.score)
    pair = Align.PairwiseAligner(gap_score=-1).align("MKTWY", "MKWY")[0]
    assert list(cl.read_alignment(pair)) == [("row1", "MKTWY"), ("row2", "MK-WY")]


@pytest.mark.parametrize(("source", "cause"), [(ROWS, "list of str.*from_rows"), (None, "NoneType"), ([], "no sequ")])
def test_other_objects_are_refused(source, cause):
    with pytest.raises(cl.InputError, match=cause):
        cl.read_alignment(source)
