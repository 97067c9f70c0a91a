"""One family, in the ways that different programs write each format."""

import io
import string

import numpy as np
import pytest

import covarlab as cl
from tests.helpers import INPUTS, REPORTED, ROWS, fasta

NAMES = [f"seq{k:02}" for k in range(len(ROWS))]
LETTERS = [a + b for a in "AB" for b in string.ascii_uppercase][: len(ROWS)]
DOTTED = [ROWS[0]] + ["".join("." if a == b else b for a, b in zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def read(text):
    return cl.read_alignment(io.StringIO(text))


def rows_of(text):
    alignment = read(text)
    return [alignment.alphabet.decode(row) for row in alignment.codes]


def cut(row, width):
    return [row[k : k + width] for k in range(0, len(row), width)]


def blocks(names, rows, width=20):
    """Interleaved rows with their names, a space after every ten columns."""
    return "\n".join(
        "".join(f"{name}  {' '.join(cut(row[k : k + width], 10))}\n" for name, row in zip(names, rows, strict=True))
        for k in range(0, len(rows[0]), width)
    )


def msf(names, rows, banner="", length=30):
    listed = "".join(f" Name: {name} oo  Len: {len(row)}\n" for name, row in zip(names, rows, strict=True))
    return f"{banner} MSF: {length}  Type: P ..\n\n{listed}\n//\n\n{blocks(names, rows)}"


def nexus(matrix, options=""):
    header = f"#NEXUS\n[a comment]\nBEGIN DATA;\nDIMENSIONS NTAX=40 NCHAR=30;\nFORMAT DATATYPE=PROTEIN {options};\n"
    return f"{header}MATRIX\n{matrix};\nEND;\n"


WRITERS = {
    "fasta": lambda names, rows: fasta(rows, names).getvalue(),
    "clustal": lambda names, rows: "CLUSTAL\n\n" + blocks(names, rows),
    "stockholm": lambda names, rows: f"# STOCKHOLM 1.0\n{blocks(names, rows)}//\n",
    "psi": lambda names, rows: blocks(names, rows, 10),
    "phylip": lambda names, rows: f"{len(rows)} 30\n{blocks(names, rows)}",
    "msf": msf,
}


@pytest.mark.parametrize(
    "name",
    [
        "phylip_sequential.phy",
        "phylip_long_names_wrapped.phy",
        "nexus_lower_case.nex",
        "clustal_annotation_rows.aln",
        "nul_then_newline.a3m",
        "msf_no_banner.msf",
        "msf_header_length.msf",
        "hh_consensus_row.a3m",
        "dots_for_identity.fasta",
    ],
)
def test_reported_files_give_the_clean_result(name, clean):
    result = cl.analyze(REPORTED / name, INPUTS / "clean.pdb", methods=["mi3d", "mi"])
    np.testing.assert_array_equal(result.score, clean.score)
    np.testing.assert_array_equal(result.distance, clean.distance)


@pytest.mark.parametrize(
    "label",
    ["s{k:<9}", "FAM{letters}_TEST", "{k:010}", "H. sap {letters} ", "a_long_name_{k} ", "{k} ", "a b c d e f {k}  "],
)
@pytest.mark.parametrize("width", [7, 10, 15, 20, 30])
@pytest.mark.parametrize("layout", ["sequential", "filled lines", "interleaved", "interleaved without blank lines"])
@pytest.mark.parametrize("space", ["", " "])
def test_phylip(label, width, layout, space):
    labels = [label.format(k=k, letters=letters) for k, letters in enumerate(LETTERS)]
    records = []
    for own, row in zip(labels, ROWS, strict=True):
        row = row[:20] + row[20:].lower()
        first = max(width - 10, 0) if layout == "filled lines" else width
        pieces = [space.join(cut(piece, 5)) for piece in (row[:first], *cut(row[first:], width))]
        records.append([f"{own}{pieces[0]}\n"] + [f"{piece}\n" for piece in pieces[1:]])
    if layout.startswith("interleaved"):
        records = zip(*records, strict=True)
    text = " 40 30\n" + ("\n" if layout == "interleaved" else "").join(map("".join, records))
    assert rows_of(text) == ROWS
    assert read(text).names == [own.strip() for own in labels]


def test_phylip_that_fits_both_layouts():
    lines = ["FIRSTNAMESMKTAYCAKQR", "SECONDNAMEMDTAYHAEQA", "MISFVDEHFNRGLEWRPGLV", "KIEAVAPQTNRGLKWRPGVE"]
    with pytest.raises(cl.InputError, match="sequential or as interleaved"):
        read("2 30\n" + "\n".join(lines))
    assert rows_of("2 30\n{}\n{}\n\n{}\n{}\n".format(*lines)) == ROWS[:2]


@pytest.mark.parametrize(
    "text",
    [
        nexus(blocks(NAMES, [row[:20] + row[20:].lower() for row in ROWS]), "INTERLEAVE GAP=-"),
        nexus(blocks(NAMES, DOTTED), "INTERLEAVE=YES MATCHCHAR=. GAP=-"),
        nexus(blocks(NAMES, DOTTED, 30), "INTERLEAVE=NO MATCHCHAR=.").lower(),
        nexus(blocks(NAMES, [row.replace("-", ".") for row in ROWS], 30), "GAP=."),
        nexus("".join(f"'row {k}' [1]\n{row[:20]}\n{row[20:]}\n" for k, row in enumerate(ROWS))),
    ],
    ids=["interleaved", "matchchar", "all lower case", "dots as gaps", "wrapped"],
)
def test_nexus(text):
    assert rows_of(text) == ROWS


@pytest.mark.parametrize("banner", ["", "PileUp\n\n", "12 families, by me\nID   mine\n", "CLUSTAL wrote this\n"])
@pytest.mark.parametrize("length", [30, 12, 99])
def test_msf(banner, length):
    names = [str(k) for k in range(40)]
    rows = [row.replace("-", ".") for row in ROWS]
    text = msf(names, rows, banner, length).replace("\n0  ", "\n   1         20\n0  ")
    assert rows_of(text) == ROWS


def test_msf_rows_that_stop_at_their_last_residue():
    assert rows_of(msf(["a", "b"], [ROWS[0], "~~" + ROWS[1][2:25]])) == [ROWS[0], "--" + ROWS[1][2:25] + "-----"]


def test_pir_with_comments():
    entries = (f"C; row {name}\n>P1;{name}\nsequence:::::::::\n{row}*\n" for name, row in zip(NAMES, ROWS, strict=True))
    assert rows_of("C; made by hand\n\n" + "".join(entries)) == ROWS


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize(
    "extra",
    [
        {"ss_pred": "CHH" * 10, "ss_conf": "987" * 10, "sa_dssp": "ABE" * 10},
        {"ss_pred": "CHH" * 10, "1abc_consensus": ROWS[5]},
        {"1abc_consensus": "Mxx" * 10},
        {"seq00_consensus": ROWS[5]},
        {"Consensus": ROWS[5]},
    ],
    ids=",".join,
)
def test_annotation_rows_in_any_format(form, extra):
    text = WRITERS[form]([*extra, *NAMES], [*extra.values(), *ROWS])
    assert rows_of(text) == ROWS
    assert read(text).annotation("ss_pred") == extra.get("ss_pred")


@pytest.mark.parametrize("form", WRITERS)
def test_dots_as_identity_and_as_gaps(form):
    assert rows_of(WRITERS[form](NAMES, DOTTED)) == ROWS
    assert rows_of(WRITERS[form](NAMES, [row.replace("-", ".") for row in ROWS])) == ROWS


def test_dots_that_pad_the_first_rows_insertion():
    rows = [ROWS[0][:9] + "wn" + ROWS[0][9:]] + [row[:9] + ".." + row[9:] for row in ROWS[1:]]
    assert rows_of(fasta(rows).getvalue()) == ROWS


def test_dots_that_could_be_either():
    with pytest.raises(cl.InputError, match="dots in 1 of its rows"):
        cl.read_alignment(fasta([*ROWS, DOTTED[1]]))


@pytest.mark.parametrize("between", ["\0", "\0\n", "", "#30\t1\n"])
def test_searches_in_one_file(between):
    first = fasta(ROWS[:25], ["101", *NAMES[1:25]]).getvalue()
    same_query = fasta([ROWS[0], *ROWS[25:]], ["101", *NAMES[25:]]).getvalue()
    assert rows_of(first + between + same_query + "\0\n") == [*ROWS[:25], ROWS[0], *ROWS[25:]]
    for other_query in (ROWS[1], ROWS[0][:20]):
        with pytest.raises(cl.InputError, match="several alignments"):
            read(first + between + f">102\n{other_query}\n\0")


def test_a_complexs_searches_are_one_alignment():
    searches = [f">101\t102\n{ROWS[0]}\n", f">101\n{ROWS[0][:20]:-<30}\n", f">102\n{ROWS[0][20:]:->30}\n"]
    for between in ("", "\0"):
        alignment = read("#20,10\t1,1\n" + between.join(searches))
        assert (len(alignment), alignment.lengths) == (3, (20, 10))


@pytest.mark.parametrize("form", ["phylip", "msf"])
def test_truncated_and_repeated_files(form):
    text = WRITERS[form](NAMES, ROWS)
    for end in (text.rindex("\n\n"), text.rindex("seq39"), -4):
        with pytest.raises(cl.InputError, match="truncated"):
            read(text[:end])
    with pytest.raises(cl.InputError, match="several alignments"):
        read(text * 2)


def test_the_reported_file_of_two_queries():
    with pytest.raises(cl.InputError, match=r"two_queries\.a3m.*several alignments"):
        cl.read_alignment(REPORTED / "two_queries.a3m")
