import gzip
import io

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st

import covarlab as cl
from covarlab.msa import alignment as reading
from tests.helpers import AMINO_ACIDS, INPUTS, ROWS, fasta

CODES = np.array([[(AMINO_ACIDS + "-").index(letter) for letter in row] for row in ROWS])
ALIGNMENTS = sorted(path for path in INPUTS.glob("*.*") if path.suffix != ".pdb")


@pytest.mark.parametrize("path", ALIGNMENTS, ids=lambda path: path.name)
def test_every_way_of_saving_gives_the_same_scores(path, clean):
    result = cl.analyze(path, INPUTS / "clean.pdb", methods=["mi3d", "mi"])
    np.testing.assert_array_equal(result.score, clean.score)
    np.testing.assert_array_equal(result.distance, clean.distance)


@pytest.mark.parametrize("path", ALIGNMENTS, ids=lambda path: path.name)
def test_gzip_open_files_and_line_ends(path, tmp_path):
    data = path.read_bytes()
    (tmp_path / "misleading.txt").write_bytes(gzip.compress(data))
    old_mac = data.replace(b"\r\n", b"\n").replace(b"\n", b"\r")
    with path.open(encoding="utf-8") as text, gzip.open(tmp_path / "misleading.txt") as unzipped:
        for source in (
            tmp_path / "misleading.txt",
            text,
            unzipped,
            io.BytesIO(gzip.compress(data)),
            io.BytesIO(old_mac),
        ):
            np.testing.assert_array_equal(cl.read_alignment(source).codes, CODES)


@pytest.mark.parametrize(
    "form",
    ["phylip", "phylip-relaxed", "phylip-sequential", "nexus", "clustal", "stockholm", "pir", "mauve", "maf", "tab"],
)
@pytest.mark.parametrize("prefix", ["s", "sequence"])  # the longer names fill PHYLIP's ten characters
def test_what_biopython_writes(form, prefix):
    records = [
        SeqRecord(Seq(row), f"{prefix}{k:02}", f"{prefix}{k:02}", annotations={"molecule_type": "protein"})
        for k, row in enumerate(ROWS)
    ]
    text = io.StringIO()
    SeqIO.write(records, text, form)
    np.testing.assert_array_equal(cl.read_alignment(io.StringIO(text.getvalue())).codes, CODES)


def test_msf():
    names = "".join(f" Name: s{k} Len: 30 Check: 0 Weight: 1.0\n" for k in range(40))
    body = "".join(f"s{k}  {row[:10]} {row[10:20]} {row[20:]}\n".replace("-", ".") for k, row in enumerate(ROWS))
    text = f"!!AA_MULTIPLE_ALIGNMENT 1.0\n\n x.msf MSF: 30 Type: P Check: 0 ..\n\n{names}\n//\n\n{body}\n"
    np.testing.assert_array_equal(cl.read_alignment(io.StringIO(text)).codes, CODES)


def test_stop_codons_and_latin_1_names():
    text = fasta([row + "*" * (k % 2) for k, row in enumerate(ROWS)]).getvalue().replace("seq", "séq")
    np.testing.assert_array_equal(cl.read_alignment(io.BytesIO(text.encode("latin-1"))).codes, CODES)


@st.composite
def families(draw):
    width = draw(st.integers(1, 12))
    rows = draw(st.lists(st.text("DEFHIKLM-", min_size=width, max_size=width), min_size=1, max_size=5))
    rows[0] = rows[0].replace("-", "W")
    return rows, [draw(st.text("abc_|/.1", min_size=1, max_size=4)) for _ in rows]


@given(
    families(), st.integers(1, 13), st.sampled_from(["fasta", "stockholm", "clustal"]), st.sampled_from(["\n", "\r\n"])
)
def test_any_wrapping_and_any_names(family, wrap, form, newline):
    rows, names = family
    starts = range(0, len(rows[0]), wrap)
    if form == "fasta":
        text = fasta(["\n".join(row[k : k + wrap] for k in starts) for row in rows], names).getvalue()
    else:
        blocks = ("".join(f"{n}  {row[k : k + wrap]}\n" for n, row in zip(names, rows, strict=True)) for k in starts)
        text = {"stockholm": "# STOCKHOLM 1.0\n{}//\n", "clustal": "CLUSTAL W\n\n{}"}[form].format("\n".join(blocks))
    read = cl.read_alignment(io.StringIO(text.replace("\n", newline)))
    assert (read.names, [read.alphabet.decode(row) for row in read.codes]) == (names, rows)


@given(families(), st.data())
def test_a3m_insertions_are_dropped(family, data):
    rows, _ = family
    inserted = [rows[0]] + ["".join(c + data.draw(st.text("acd", max_size=2)) for c in row) for row in rows[1:]]
    read = cl.read_alignment(fasta(inserted))
    assert [read.alphabet.decode(row) for row in read.codes] == rows


@given(st.sampled_from(ALIGNMENTS), st.integers(0, 1500), st.binary(max_size=4), st.booleans())
def test_damage_gives_an_alignment_or_our_own_error(path, at, noise, cut):
    data = path.read_bytes()
    try:
        read = cl.read_alignment(io.BytesIO(data[:at] + noise + (b"" if cut else data[at:])))
    except cl.InputError as error:
        assert "the open file" in str(error)
    else:
        assert len(read.codes) == len(read.names) and read.codes.max() <= read.alphabet.gap


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((INPUTS / "refused/one_sequence.fasta").read_bytes(), "only one sequence"),
        ((INPUTS / "refused/unaligned.fasta").read_bytes(), "not aligned"),
        ((INPUTS / "refused/web_page.fasta").read_bytes(), "web page"),
        (b"", "empty"),
        (b"PK\3\4\0\0\0\0" * 9, "binary"),
        ((INPUTS / "clean.fasta").read_text().encode("utf-16"), "UTF-16"),
        ((INPUTS / "clean.fasta").read_bytes()[:-9], "truncated"),
        ((INPUTS / "jackhmmer.sto").read_bytes()[:1500], "truncated"),
        (gzip.compress((INPUTS / "clean.fasta").read_bytes())[:-30], "truncated"),
        ((INPUTS / "jackhmmer.sto").read_bytes() * 2, "several"),
        ((INPUTS / "clean.pdb").read_bytes(), "alignment comes first"),
        (b">a\nAC1D\n>b\nACDE\n", "holds '1'"),
        (b"Some notes about my protein\n", "no known alignment format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(content, cause, tmp_path):
    (tmp_path / "mine.aln").write_bytes(content)
    with pytest.raises(ValueError, match=rf"mine\.aln.*{cause}"):
        cl.analyze(tmp_path / "mine.aln")


def test_a_stream_without_end_is_refused(monkeypatch):
    class Endless:
        def read(self, size):
            return b"A" * size

    monkeypatch.setattr(reading, "MAX_BYTES", 10_000_000)
    for source in (Endless(), io.BytesIO(gzip.compress(b"A\n" * 2_000_000) * 1000)):
        with pytest.raises(cl.TooLargeError, match="limit of 10 MB"):
            cl.read_alignment(source)


def test_limits_on_rows_and_columns():
    with pytest.raises(cl.TooLargeError, match="a line past"):
        cl.read_alignment(io.BytesIO(gzip.compress(b"A" * 5_000_000) * 1000))
    with pytest.raises(cl.TooLargeError, match="2,000,000 rows"):
        cl.read_alignment(io.StringIO(">a\nW\n" * 2_000_001))
    with pytest.raises(cl.TooLargeError, match="limit of 10,000"):
        cl.analyze(fasta(["W" * 10_001, "Y" * 10_001]))


def test_only_hhsuites_consensus_is_dropped():
    text = fasta([ROWS[5], *ROWS], ["my_consensus", *"abcd" * 10]).getvalue()
    assert len(cl.read_alignment(io.StringIO(text))) == 41
    np.testing.assert_array_equal(cl.read_alignment(io.StringIO("#A3M#\n" + text)).codes, CODES)


def test_files_joined_with_their_byte_order_marks():
    joined = b"".join(fasta([row]).getvalue().encode("utf-8-sig") for row in ROWS)
    np.testing.assert_array_equal(cl.read_alignment(io.BytesIO(joined)).codes, CODES)
