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
    assert cl.top_pairs(result, n=999, min_separation=1).set_index(["i", "j"]).separation[12, 15] == 3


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


def paired_a2m(ends_first, starts_second, name="query"):
    """Chains of 20 and 10 aligned residues, with the query's lower case between them."""
    between = ends_first + starts_second
    rows = [row[:20] + "." * len(between) + row[20:] for row in ROWS[1:]]
    return fasta([ROWS[0][:20] + between + ROWS[0][20:], *rows], [name, *OTHER_NAMES])


@pytest.mark.parametrize(("ends_first", "starts_second"), [("", "gs"), ("wnq", ""), ("wnq", "gs")])
def test_each_chain_counts_its_own_lower_case(ends_first, starts_second):
    lengths = [20 + len(ends_first), len(starts_second) + 10]
    result = cl.analyze(paired_a2m(ends_first, starts_second), methods="mi", lengths=lengths)
    first_of_b = len(starts_second) + 1
    assert "".join(result.chain_i.values) == "A" * 20 + "B" * 10
    assert result.number_i.values.tolist() == [*range(1, 21), *range(first_of_b, first_of_b + 10)]
    assert result.i.values[20] == lengths[0] + first_of_b
    np.testing.assert_array_equal(result.score, cl.analyze(fasta(ROWS), methods="mi", lengths=[20, 10]).score)


def test_lengths_that_leave_lower_case_between_chains_to_neither():
    with pytest.raises(cl.InputError, match=r"\[22, 10\] if they end the earlier chain, \[20, 12\] if they start"):
        cl.analyze(paired_a2m("", "gs"), methods="mi", lengths=[20, 10])


@pytest.mark.parametrize("lengths", [[21, 12], [20, 10]])
@pytest.mark.parametrize("name", ["P12345/20-40+Q67890/5-16", "MALG_ECOLI/20-40_MALK_ECOLI/5-16"])
def test_a_name_with_a_range_for_each_chain(name, lengths):
    result = cl.analyze(paired_a2m("w", "gs", name), methods="mi", lengths=lengths)
    assert result.number_i.values.tolist() == [*range(20, 40), *range(7, 17)]
    assert result.i.values.tolist() == [*range(20, 40), *range(43, 53)]


def test_evcouplings_gives_both_chains_one_range():
    result = cl.analyze(paired_a2m("", "gs", "MALG_MALK/1-32"), methods="mi", lengths=[20, 12])
    assert result.number_i.values.tolist() == [*range(1, 21), *range(3, 13)]
