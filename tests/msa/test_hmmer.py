"""Stockholm files with an RF line, most of them written by HMMER itself."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from Bio import AlignIO, SeqIO

import covarlab as cl
from tests.helpers import INPUTS, REPORTED, ROWS, fasta, trace


@pytest.fixture(scope="module")
def search(need, tmp_path_factory):
    """A folder with a query and a database of trypsins; the query's sequence; and a homolog's."""
    need(shutil.which("jackhmmer"), "no jackhmmer on PATH; install hmmer")
    folder = tmp_path_factory.mktemp("hmmer")
    family = cl.read_alignment(cl.example("trypsin")[0])
    sequences = [family.sequence(row)[0] for row in range(0, len(family), 20)]
    query = "WWHH" + sequences[0][:100] + "WCWCW" + sequences[0][100:]
    (folder / "query.fasta").write_text(f">my_query a protease\n{query}\n")
    (folder / "database.fasta").write_text(fasta(sequences[1:]).getvalue())
    return folder, query, sequences[1]


def run(command, folder):
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("iterations", [1, 3])
def test_jackhmmers_query_is_the_reference(search, iterations, tmp_path):
    folder, query, homolog = search
    run(f"jackhmmer --cpu 1 -N {iterations} -A hits.sto query.fasta database.fasta", folder)
    assert "-" in cl.read_alignment(folder / "hits.sto").rows[0]  # the hits have insertions
    for structure in (None, trace(homolog)):
        result = cl.analyze(folder / "hits.sto", structure, methods="mi")
        assert result.attrs["reference"] == "my_query"
        assert "".join(result.residue_i.values) == query
        assert result.i.values.tolist() == list(range(1, len(query) + 1))
    cl.save(result, tmp_path / "result.nc")
    again = cl.with_structure(cl.load(tmp_path / "result.nc"), trace(homolog))
    np.testing.assert_array_equal(again.distance, result.distance)


@pytest.mark.parametrize("reader", [AlignIO.read, SeqIO.parse])
def test_jackhmmers_hits_through_biopython(search, reader):
    folder, query, _ = search
    run("jackhmmer --cpu 1 -N 2 -A hits.sto query.fasta database.fasta", folder)
    ours, theirs = cl.read_alignment(folder / "hits.sto"), cl.read_alignment(reader(folder / "hits.sto", "stockholm"))
    assert theirs.alphabet.decode(theirs.codes[0]) == query
    assert theirs.descriptions[0] == "a protease"
    assert (theirs.names, theirs.descriptions) == (ours.names, ours.descriptions)
    np.testing.assert_array_equal(theirs.codes, ours.codes)


def test_hmmalign_scores_the_profiles_columns(search):
    folder, query, _ = search
    (folder / "both.fasta").write_text(f">longer\nPPP{query}\n" + (folder / "database.fasta").read_text())
    run("hmmbuild --amino --informat afa query.hmm query.fasta", folder)
    run("hmmalign -o aligned.sto query.hmm both.fasta", folder)
    result = cl.analyze(folder / "aligned.sto", methods="mi")
    assert "".join(result.residue_i.values) == query
    assert result.i.values[0] == 4


@pytest.mark.parametrize("without", ["nothing", "#=GF ID", "#=GC RF"])
def test_the_reported_jackhmmer_file(without):
    lines = (REPORTED / "jackhmmer_upper_case.sto").read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if not line.startswith(without))
    result = cl.analyze(io.StringIO(text), INPUTS / "clean.pdb", methods="mi")
    assert result.attrs["reference"] == "my_query"
    assert "".join(result.residue_i.values) == "GHTAYCAKQRMISFVDEHFNRGLEWAAWLV"


@pytest.mark.parametrize(
    ("header", "marks"),
    [("", "x" * 10 + "..." + "x" * 17), ("#=GF AC   PF00001.1\n", "x" * 26 + ".xxx")],
    ids=["other columns than the first row's", "the first row's by chance"],
)
def test_a_seeds_rf_line_takes_no_residue_from_the_reference(header, marks):
    rows = [ROWS[4], *ROWS]  # as in Pfam and Rfam, the first row is no query, and all are in upper case
    body = "".join(f"row{k} {row.replace('-', '.')}\n" for k, row in enumerate(rows))
    text = f"# STOCKHOLM 1.0\n{header}{body}#=GC RF {marks}\n//\n"
    result = cl.analyze(io.StringIO(text), trace(ROWS[2]), methods="mi")
    assert result.attrs["reference"] == "row3"
    assert "".join(result.residue_i.values) == ROWS[2]
