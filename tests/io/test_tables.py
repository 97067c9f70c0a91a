import numpy as np
import pandas as pd
import pytest

from covarlab.errors import InputError
from covarlab.io.tables import parse_numbers, parse_table


@pytest.mark.parametrize(
    "text",
    [
        'name,file\na,"x, y.a3m"\nb,\n',
        "Name;FILE\na;x, y.a3m\nb\n",
        "name\tfile\na\tx, y.a3m\nb\t",
        "sep=;\nname;file\na;x, y.a3m\nb;\n",
        'The "name of each file;;\n;;\n;name;file;\n;a;x, y.a3m;a remark\n;;;\n\n;b;;\n',
        ' name , file \n a , "x, y.a3m"\n b , \n',
        '"name";"file"\n"a";"x, y.a3m"\n"name";"file"\n"b";""\n',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(text):
    assert parse_table(text, ["name", "file"]).to_dict("list") == {"name": ["a", "b"], "file": ["x, y.a3m", ""]}


def test_rows_are_known_by_their_lines():
    assert parse_table("Jobs\nname\na\n\nNA\n", ["name"]).name.to_dict() == {3: "a", 5: "NA"}
    assert parse_table("name,file\n", ["name"]).empty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no line holds the column titles i, j"),
        ("i,j,score\n4,23,0,9\n", "line 2 has more cells"),
        ("i,j,Score,score\n", "several columns are titled 'score'"),
    ],
)
def test_a_doubtful_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_table(text, ["i", "j"])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0.9", "", "-1.5E-3", "#N/A", "1,234.5"], [0.9, np.nan, -0.0015, np.nan, 1234.5]),
        (["0,9", "1,234", "−1,5E-03", "1.234,5"], [0.9, 1.234, -0.0015, 1234.5]),
        (["1.234", "2"], [1.234, 2]),
        (["90%", "12,5 %"], [0.9, 0.125]),
        ([""], [np.nan]),
    ],
)
def test_numbers(cells, numbers):
    np.testing.assert_array_equal(parse_numbers(pd.Series(cells)), numbers)


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["2", "1,234"], "thousands"), (["0.5", "0,5"], "decimal comma, among"), (["1", "1.Mai"], "not a number")],
)
def test_doubtful_numbers_are_refused(cells, message):
    with pytest.raises(InputError, match=f"line 3 has '{cells[1]}' as its score.*{message}"):
        parse_numbers(pd.Series(cells, index=[2, 3], name="score"))
