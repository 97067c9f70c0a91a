"""Tables of groups, as people save them."""

import io

import numpy as np
import pandas as pd
import pytest

from covarlab.errors import InputError
from covarlab.io.groups import match_groups, read_groups

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["101", "102", "103", "104", "105"]
LABELS = {"101": "a", "102": "b", "103": "a", "104": "b"}
TABLE = pd.DataFrame({"Name": [101, 102, 103, 104], "Kind": list("abab"), "Taxon": list("xxyy")})


def read(text, names=NAMES, column=None):
    return read_groups(io.StringIO(text), names, column)


@pytest.mark.parametrize(
    "text",
    [
        "name,kind\n101,a\n102,b\n103,a\n104,b\n",
        "101;a\r\n102;b\r\n103;a\r\n104;b",
        "a\t101\nb\t102\na\t103\nb\t104\n",
        "101  a\n102  b\n103  a\n104  b\n",
        "My groups,,\n\nKind,Protein,\na,101,\nb,102,\n,,\nKind,Protein,\na,103,\nb,104,\n",
        ",name,kind\n0,101.0,a\n1,102.0,b\n2,103.0,a\n3,104.0,b\n",
        "name,what,kind\n101,one,a\n102,two,b\n103,three,a\n104,four,b\n",
        ">101 trypsin, cationic; rat\ta\n>102 x, y\tb\n>103\ta\n> 104\tb\n",
        "101,a\n102,b\n103,a\n104,b\n101,a\n102,\n105,NA\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(text):
    assert read(text) == LABELS


@pytest.mark.parametrize(
    "groups",
    [
        LABELS,
        {101: "a", 102: "b", 103: "a", 104: "b", 105: None},
        {"a": ["101", "103"], "b": ["102", "104"]},
        TABLE,
        TABLE[["Kind", "Name"]],
        TABLE.set_index("Name"),
        TABLE.set_index("Name").rename_axis(None),
        TABLE.set_index("Name", drop=False),
        TABLE.set_index("Name")["Kind"].astype("category"),
    ],
)
def test_groups_in_memory(groups):
    assert read_groups(groups, NAMES) == LABELS


def test_numbers_as_labels_are_not_taken_for_names():
    assert read("1,1\n1,2\n2,3\n2,4\n", ["1", "2", "3", "4"]) == {"1": "1", "2": "1", "3": "2", "4": "2"}
    assert read_groups(pd.Series([1, np.nan, 2], NAMES[:3]), NAMES) == {"101": "1", "103": "2"}


def test_another_column_is_chosen_by_its_title():
    taxa = {"101": "x", "102": "x", "103": "y", "104": "y"}
    as_r_writes = TABLE.set_index("Name").to_csv(sep="\t", index_label=False)
    with_untitled_notes = "Row,Taxon,\n101,x,p\n102,x,q\n103,y,r\n104,y,s\n"
    for text in (TABLE.to_csv(), as_r_writes, with_untitled_notes):
        assert read(text, column="taxon") == taxa
    assert read(TABLE.to_csv(header=False, index=False), column="column 3") == taxa
    with pytest.raises(InputError, match=r"titled 'clade'\. Choose from: 'Kind', 'Taxon'"):
        read_groups(TABLE, NAMES, "clade")


def test_an_accession_finds_its_rows_but_no_other_stretch_or_protein():
    names = ["sp|P08692|ARSC1/2-141", "sp|P08692|ARSC1/150-290", "tr|Q1|X", "Q2.1/5-90", "UniRef90_Q3", "Q4", "p|rat"]
    groups = {"P08692": "a", "X": "b", "Q2": "c", "q3": "d", "sp|Q4|Y_RAT": "e"}
    assert read_groups(groups, names) == dict(zip(names, "aabcde", strict=False))
    with pytest.warns(UserWarning, match="2 name"):
        assert read_groups({"P08692/2-141": "a", "Q2.1/100-200": "b", "q|rat": "c"}, names) == {names[0]: "a"}


@pytest.mark.parametrize("header", ["", "name,kind\n"])
def test_names_that_match_no_row_are_reported(header):
    text = header + "".join(f"{number},a\n" for number in range(94, 103))
    with pytest.warns(UserWarning, match=r"7 name\(s\) match no row.*'94', '95', '96', '97', '98', and 2 more"):
        groups = match_groups(io.StringIO(text), NAMES)
    assert groups.labels == {"101": "a", "102": "a"} and groups.unmatched == [str(k) for k in range(94, 101)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,kind\nP1,a\nP2,a\n", "0 of its 2 names.*It has 'P1', 'P2', where the alignment has '101', '102'"),
        ("101,a\n102,b\n>101,b\n", "101 is labelled both 'a' and 'b'"),
        ("101\n102\n", "a column of names and one of labels"),
        ("name,kind\n101,NA\n102,\n", "none of the rows that it names has a label"),
        ('101,a\n102,"b\n103,a\n', "quotation mark is never closed"),
    ],
)
def test_a_table_that_cant_be_used_is_refused_by_name(text, message, tmp_path):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(InputError, match=rf"^mine\.csv: .*{message}"):
        read_groups(tmp_path / "mine.csv", NAMES)


def test_one_match_among_many_is_taken_for_luck():
    with pytest.raises(InputError, match="1 of its 50 names"):
        read_groups(dict.fromkeys(range(50), "a"), map(str, range(49, 99)))
