import gzip
import io

import pytest

import covarlab as cl
from tests.helpers import ROWS, fasta, random_rows, trace, trace_lines


def test_a_catalytic_mutant_is_named_and_never_called_identical(trypsin):
    text = gzip.decompress(cl.example("trypsin")[1].read_bytes()).decode()
    result = cl.with_structure(trypsin, io.StringIO(text.replace("SER E 195", "ALA E 195")))
    assert "Chain 'E' differs from the reference at 1 residue: S195A" in cl.summary(result)
    assert "99% identical" in cl.summary(result)
    assert cl.settings(result)["structure"]["chains"][0]["differences"] == ["S195A"]
    assert "differs" not in cl.summary(trypsin)


@pytest.mark.parametrize("positions", [None, (15, 30)])
def test_differences_are_from_the_reference_even_if_another_row_is_the_mutant(positions):
    mutant = ROWS[0][:12] + "A" + ROWS[0][13:]
    result = cl.analyze(fasta([*ROWS, mutant]), trace(mutant, first=101), methods="mi", positions=positions)
    assert "through row seq40, 97% identical to the reference" in cl.summary(result)
    assert "1 residue: S113A" in cl.summary(result)


def test_a_distant_homolog_gets_a_count(trypsin):
    result = cl.with_structure(trypsin, cl.example("collagenase")[1])
    count = len(cl.settings(result)["structure"]["chains"][0]["differences"])
    (line,) = [line for line in cl.summary(result).splitlines() if "differs" in line]
    assert count > 100
    assert f"at {count} residues" in line
    assert len(line) < 120


@pytest.mark.parametrize("partner", [random_rows(40, 25), ROWS], ids=["two proteins", "one protein twice"])
def test_a_complex_without_lengths_is_pointed_out(partner):
    rows = [a + b for a, b in zip(ROWS, partner, strict=True)]
    text = trace_lines(ROWS[0]) + trace_lines(partner[0], "B", y=6)
    result = cl.analyze(fasta(rows), io.StringIO(text), methods="mi")
    assert f"Chain 'B' matches positions 31–{len(rows[0])}, which were left unmapped" in cl.summary(result)
    assert "lengths=" in cl.summary(result)
    assert cl.settings(result)["structure"]["unmapped_matches"] == [{"chain": "B", "first": 31, "last": len(rows[0])}]
    paired = cl.analyze(fasta(rows), io.StringIO(text), methods="mi", lengths=[30, len(partner[0])])
    assert "lengths=" not in cl.summary(paired)


def test_a_copy_that_shows_one_more_loop_is_no_complex():
    rows = random_rows(20, 90)
    text = trace_lines(rows[0], missing=range(40, 60)) + trace_lines(rows[0], "B", y=9)
    assert "lengths=" not in cl.summary(cl.analyze(fasta(rows), io.StringIO(text), methods="mi", chain="A"))
