import numpy as np
import pytest

import covarlab as cl
from tests.helpers import INPUTS, ROWS, fasta, trace

OTHER_NAMES = [f"s{k}" for k in range(1, 40)]


def test_numbering_starts_where_the_name_says():
    result = cl.analyze(fasta(ROWS, ["P12345/20-49", *OTHER_NAMES]), methods="mi", positions=(22, 30))
    assert result.i.values.tolist() == list(range(22, 31))
    assert "".join(result.residue_i.values) == ROWS[0][2:11]
    assert result.column_i.values.tolist() == list(range(3, 12))


@pytest.mark.parametrize("name", ["inserts.a2m", "colabfold.a3m", "jackhmmer.sto"])
def test_the_references_insertions_count_but_are_not_scored(name):
    result = cl.analyze(INPUTS / name, methods="mi", reference="seq02")  # "wn" after its twelfth residue
    assert result.i.values.tolist() == [*range(1, 13), *range(15, 33)]
    assert cl.top_pairs(result, n=999).set_index(["i", "j"]).separation[12, 15] == 3


def test_an_unknown_residue_in_the_reference_shifts_no_number():
    result = cl.analyze(fasta([ROWS[0][:4] + "X" + ROWS[0][5:], *ROWS[1:]]), methods="mi")
    assert result.residue_i.sel(i=6) == ROWS[0][5]


def test_a_gapless_first_row_stays_the_reference():
    result = cl.analyze(fasta(ROWS), trace(ROWS[2]), methods="mi")
    assert result.attrs["reference"] == "seq00"
    assert cl.settings(result)["structure"]["chains"][0]["row"] == "seq02"


def test_otherwise_the_earliest_best_row_is_the_reference():
    rows = [ROWS[4], *ROWS, ROWS[2]]
    assert cl.analyze(fasta(rows), trace(ROWS[2]), methods="mi").attrs["reference"] == "seq03"
    assert cl.analyze(fasta(rows), methods="mi").sizes["i"] == 29


def test_a_reference_by_accession_or_index():
    names = ["first", "sp|P08692|ARSC1/1-30", *OTHER_NAMES[1:]]
    for reference in ("P08692", 1, -39):
        assert cl.analyze(fasta(ROWS, names), methods="mi", reference=reference).attrs["reference"] == names[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "nobody"}, "no row 'nobody'"),
        ({"reference": 40}, "from 0 to 39"),
        ({"positions": (0, 10)}, "from 1 to 30"),
        ({"methods": ["mi5d"]}, "Choose from: .*mi3d"),
        ({"preset": "papr"}, "default, paper"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        cl.analyze(INPUTS / "clean.fasta", **options)


def test_appending_fragments_changes_no_score(clean):
    fragments = [row[:14] + "-" * 16 for row in ROWS] + ["-" * 30]
    result = cl.analyze(fasta(ROWS + fragments), methods=["mi3d", "mi"])
    np.testing.assert_array_equal(result.score, clean.score)
    assert result.attrs["fragments_dropped"] == 41
    assert cl.analyze(fasta([*ROWS, ROWS[0][:15] + "-" * 15]), methods="mi").attrs["rows"] == 41
    assert cl.analyze(fasta(ROWS + fragments), methods="mi", preset="paper").attrs["rows"] == 81
