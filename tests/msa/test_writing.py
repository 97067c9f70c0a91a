"""What is written reads back: in covarlab, in Biopython and in HMMER."""

import gzip
import io
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from Bio import Align, AlignIO, SeqIO
from hypothesis import given
from hypothesis import strategies as st
from pyhmmer import easel

import covarlab as cl
from covarlab.msa import writing
from covarlab.msa.alignment import Alignment
from covarlab.msa.reference import reference_columns
from tests.helpers import INPUTS, REPORTED, ROWS

ENDINGS = ["fasta", "a3m", "a2m", "sto", "aln", "phy", "nex"]
AWKWARD = [
    "P1/20-150",
    "ss_pred",
    "Consensus",
    "a_consensus",
    "#1",
    "//",
    "P1;x",
    "",
    "101",
    "x" * 40,
    "(a:1,b);",
    "end",
]


def numbering(alignment, row=0):
    columns = reference_columns(alignment, row)
    return dict(zip(columns.position.tolist(), columns.residue.tolist(), strict=True))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


@pytest.fixture
def awkward():
    """With insertions, a long name, repeated names, and line breaks in the titles."""
    rows = [(row[:9] + "wn"[: (k + 2) % 3] + row[9:]) * 3 for k, row in enumerate(ROWS[:5])]
    names = ["sp|P1|A_LONG_NAME_OF_OVER_THIRTY_LETTERS/20-115", "twice", "twice", "E. coli\nK12", "#4"]
    return Alignment.from_rows(rows, names, descriptions=["mine", "a\n>b\n//", "", "#=GF AC x", "OS=Mus musculus"])


@st.composite
def families(draw):
    """Rows as lists of pieces, in which insertions and columns alternate."""
    width = draw(st.integers(1, 6))
    inserted = st.text("defx", max_size=2) if draw(st.booleans()) else st.just("")
    row = st.tuples(*[inserted, st.sampled_from("DEFHX-")] * width, inserted).map(list)
    rows = draw(st.lists(row, min_size=1, max_size=4))
    rows[0][1] = "W"
    return rows


@pytest.mark.parametrize("ending", ENDINGS)
@given(families(), st.booleans(), st.data())
def test_the_round_trip(folder, ending, pieces, is_padded, data):
    def for_each_row(strategy):
        return data.draw(st.lists(strategy, min_size=len(pieces), max_size=len(pieces)))

    names = for_each_row(st.sampled_from(AWKWARD) | st.text("ab|/.[]>é=", max_size=3))
    descriptions = for_each_row(st.text("ab \t>#/=é", max_size=6).map(str.strip) | st.just("chain_lengths=1,2"))
    widths = [max(map(len, own)) if is_padded else 0 for own in zip(*pieces, strict=True)]
    a3m = ["".join(row) for row in pieces]
    rows = ["".join(own.rjust(width, ".") for own, width in zip(row, widths, strict=True)) for row in pieces]
    extra = [] if is_padded else [a3m[0] + "w" * 20]  # so that the rows differ in length, and are read as A3M
    whole = Alignment.from_rows(rows + extra, alphabet="protein")[: len(rows)]
    whole = replace(whole, names=names, descriptions=descriptions)
    whole.write(folder / f"family.{ending}")
    read = cl.read_alignment(folder / f"family.{ending}", "protein")

    assert (read.names, read.lengths) == (names, None)
    assert read.descriptions == (descriptions if ending in ENDINGS[:4] else [""] * len(rows))
    assert numbering(whole).items() <= numbering(read).items()
    columns = np.ones(whole.codes.shape[1], bool)
    if ending in ("phy", "nex"):  # the first row's insertions have become columns
        columns = np.array([not letter.islower() for letter in a3m[0]])
    expected = ["".join(row[1::2]).replace("X", "-") for row in pieces]
    assert [read.alphabet.decode(row) for row in read.codes[:, columns]] == expected
    for k in range(len(rows) if ending in ("a3m", "a2m", "sto") else 1):
        assert read.sequence(k)[0] == a3m[k].replace("-", "").upper()


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("a3m", ">a mine\nMKwTAY\n>b\nMR-AffY\n"),
        ("a2m", ">a mine\nMKwTA..Y\n>b\nMR.-AffY\n"),
        ("FA", ">a mine\nMKwTAY\n>b\nMR--AY\n"),
        ("phy", "2 6\na         MKWTAY\nb         MR--AY\n"),
        ("sto", "# STOCKHOLM 1.0\n#=GS a DE mine\n\na         MKwTA..Y\nb         MR.-AffY\n#=GC RF   xx.xx..x\n//\n"),
    ],
)
def test_the_text(ending, text, tmp_path):
    alignment = Alignment.from_rows(["MKwTAY", "MR-AffY"], ["a", "b"], descriptions=["mine", ""])
    alignment.write(tmp_path / f"x.{ending}.gz")
    assert gzip.decompress((tmp_path / f"x.{ending}.gz").read_bytes()).decode() == text


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "path",
    [
        INPUTS / "hhsuite.a3m",
        INPUTS / "all_lower_case.fasta",
        REPORTED / "jackhmmer_upper_case.sto",
        REPORTED / "rna.fasta",
    ],
    ids=lambda path: path.name,
)
def test_real_files(path, ending, tmp_path):
    alignment = cl.read_alignment(path)
    alignment.write(tmp_path / f"x.{ending}")
    read = cl.read_alignment(tmp_path / f"x.{ending}")
    np.testing.assert_array_equal(read.codes, alignment.codes)
    assert (read.names, numbering(read)) == (alignment.names, numbering(alignment))


@pytest.mark.parametrize("ending", [ending for ending in ENDINGS if ending != "phy"])
def test_a_complex_keeps_its_chains(ending, tmp_path):
    cl.read_alignment(io.StringIO("#3,2\t1,1\n>101\t102\nMKTAY\n>b\nMRww-AY\n")).write(tmp_path / f"x.{ending}")
    read = cl.read_alignment(tmp_path / f"x.{ending}")
    assert read.lengths == (3, 2)
    assert read.descriptions[0] in ("102", "")


def test_stockholm_keeps_annotations_and_a_seeds_columns(tmp_path):
    text = "# STOCKHOLM 1.0\n#=GF AC RF1\na GG.AA..CC\nb GCUAA..GC\n#=GC SS_cons <<.....>>\n#=GC RF gg.aa..cc\n//\n"
    cl.read_alignment(io.StringIO(text)).write(tmp_path / "x.sto")
    read = cl.read_alignment(tmp_path / "x.sto")
    assert (read.rows, read.annotation("SS_cons")) == (["GG-AA--CC", "GCUAA--GC"], "<<.....>>")


@pytest.mark.parametrize("rows", [["WUOJBZ", "W*?_~X"], ["ACGTUNX" + "A" * 30], ["ACGTRYI" + "A" * 30]])
def test_rare_letters_in_nexus(rows, tmp_path):
    Alignment.from_rows(rows).write(tmp_path / "x.nex")
    np.testing.assert_array_equal(cl.read_alignment(tmp_path / "x.nex").codes, Alignment.from_rows(rows).codes)


@pytest.mark.parametrize(
    ("ending", "reader", "form"),
    [
        ("a3m", SeqIO.parse, "fasta"),
        ("fasta", AlignIO.read, "fasta"),
        ("a2m", Align.read, "a2m"),
        ("sto", AlignIO.read, "stockholm"),
        ("sto", Align.read, "stockholm"),
        ("aln", AlignIO.read, "clustal"),
        ("aln", Align.read, "clustal"),
        ("phy", AlignIO.read, "phylip-relaxed"),
        ("nex", AlignIO.read, "nexus"),
        ("nex", Align.read, "nexus"),
    ],
)
def test_biopython_reads_it(awkward, ending, reader, form, tmp_path):
    awkward.write(tmp_path / f"x.{ending}")
    read = cl.read_alignment(reader(tmp_path / f"x.{ending}", form))
    assert read.names == [awkward.names[0], "twice", "twice", "E._coli_K12", "#4"]
    assert numbering(awkward).items() <= numbering(read).items()
    if ending in ENDINGS[:4]:
        assert read.descriptions == ["mine", "a >b //", "", "#=GF AC x", "OS=Mus musculus"]
        np.testing.assert_array_equal(read.codes, awkward.codes)


@pytest.mark.parametrize(
    ("ending", "options"),
    [
        ("fasta", ""),
        ("a3m", "--informat a2m"),
        ("a2m", "--informat a2m"),
        ("sto", "--hand"),
        ("aln", ""),
        ("phylip", ""),
    ],
)
def test_hmmer_reads_it(awkward, ending, options, need, tmp_path):
    """Under the ending .phy, HMMER takes names to be ten characters wide; under .phylip, it measures them."""
    need(shutil.which("hmmbuild"), "no hmmbuild on PATH; install hmmer")
    replace(awkward, lengths=None if ending == "phylip" else (50, 40)).write(tmp_path / f"x.{ending}")
    command = f"hmmbuild --amino --cpu 1 {options} x.hmm x.{ending}"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    profile = (tmp_path / "x.hmm").read_text()
    assert re.search(r"NSEQ +5\n", profile)
    assert ending != "sto" or re.search(r"LENG +90\n", profile)


def test_pyrrolysine_does_not_shift_an_a2m_row_in_hmmer(tmp_path):
    Alignment.from_rows(["MKoaTAYO", "MRTAYL"]).write(tmp_path / "x.a2m")
    with easel.MSAFile(tmp_path / "x.a2m", "a2m") as file:
        assert list(file.read().alignment) == ["MKkaTAYK", "MR..TAYL"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("x.txt", "names no format"), ("x.phy", "chains' lengths"), ("x.nex", "chains' ends"), ("x.sto", "Write A3M")],
)
def test_a_refusal_leaves_the_old_file(awkward, name, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MAX_BYTES", 100)
    (tmp_path / name).write_text("old")
    with pytest.raises(cl.InputError, match=f"{name}.*{cause}"):
        replace(awkward, lengths=(50, 40)).write(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
