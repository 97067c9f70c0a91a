import gzip
import io
import json
import re
import shutil
import subprocess

import pytest

import covarlab as cl
from benchmarks.search import jackhmmer_hits, placed_alike
from covarlab.cli import main
from covarlab.msa import database
from covarlab.msa.outside import with_reference
from covarlab.msa.query import read_query
from tests.helpers import INPUTS, fasta, random_rows

TRYPSINS = cl.read_alignment(cl.example("trypsin")[0])
QUERY, *HOMOLOGS = (TRYPSINS.sequence(row)[0] for row in range(0, 300, 25))
DECOYS = random_rows(120, 150)
TEXT = "".join(
    [f">decoy{k}\n{row}\n" for k, row in enumerate(DECOYS[:100])]
    + [f">sp|P{k}|TRY_BOVIN Trypsin OX={k} [Bos taurus]\n{row[:60]}\n{row[60:]}\n" for k, row in enumerate(HOMOLOGS)]
)


def searched(text, query=QUERY, iterations=1, **settings):
    file = io.BytesIO(text.encode() if isinstance(text, str) else text)
    return cl.search(query, file, iterations=iterations, **settings)


def on_disk(folder, text):
    path = folder / "proteins.fasta"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


@pytest.fixture(scope="module")
def plain():
    return searched(TEXT)


def test_rows_are_the_named_stretches_of_the_homologs_in_the_query_s_columns():
    found = searched(TEXT, f">mine my protease\n{QUERY}", iterations=5)
    assert (found.names[0], found.descriptions[0], found.rows[0]) == ("mine", "my protease", QUERY)
    assert found.codes.shape == (len(HOMOLOGS) + 1, len(QUERY))
    for row in range(1, len(found)):
        name, span = found.names[row].split("/")
        k = int(name.split("|")[1][1:])
        first, last = map(int, span.split("-"))
        assert found.sequence(row)[0] == HOMOLOGS[k][first - 1 : last]
        assert found.descriptions[row] == f"Trypsin OX={k} [Bos taurus]"
    origin = json.loads(json.dumps(found.origin))
    assert (origin["iterations"], origin["iterations_run"], origin["sequences_searched"]) == (5, 2, 100 + len(HOMOLOGS))
    assert cl.settings(cl.analyze(found, methods="mi"))["origin"] == origin


def test_it_finds_what_jackhmmer_finds_and_later_rounds_find_more(need, shared, tmp_path):
    need(shutil.which("jackhmmer"), "no jackhmmer on PATH; install hmmer")
    family = cl.read_alignment(shared / "contacts/1abaA.aln.gz").subsample(400)
    query, *others = (family.sequence(row)[0] for row in range(len(family)))
    (tmp_path / "query.fasta").write_text(f">query\n{query}\n")
    files = tmp_path / "query.fasta", on_disk(tmp_path, fasta(others + DECOYS).getvalue())
    counts = []
    for iterations in (1, 4):
        theirs = jackhmmer_hits(*files, iterations)
        found = cl.search(*files, iterations=iterations)
        ours = {name.split("/")[0] for name in found.names[1:]}
        assert len(ours & theirs) >= 0.98 * max(len(theirs), len(ours))
        counts.append(len(ours))
    assert counts[1] > 1.5 * counts[0]
    for row in range(1, len(found)):  # many of these were aligned again at the end
        k, first, last = map(int, re.findall(r"\d+", found.names[row]))
        assert found.sequence(row)[0] == others[k][first - 1 : last]
    found.write(tmp_path / "ours.a3m")
    assert placed_alike(tmp_path / "ours.a3m", tmp_path / "query.sto") > 0.96


@pytest.mark.parametrize(
    "text",
    [
        gzip.compress(TEXT.encode()),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\n; a comment\n" + TEXT.replace("\n", "\n\n") + ">nothing\n",
        TEXT.replace("\n>", "*\n\ufeff>").rstrip(),
        TEXT.replace("\n>", "\n >"),
        "\n".join(line if ">" in line else f" 1 {line[:9].lower()}--. {line[9:]}" for line in TEXT.splitlines()),
    ],
    ids=["gzip", "Windows", "CR", "blanks", "stops", "indented", "gaps"],
)
def test_how_a_database_is_written_changes_nothing(text, plain, tmp_path):
    found = cl.search(QUERY, on_disk(tmp_path, text), iterations=1)
    assert (list(found), found.descriptions) == (list(plain), plain.descriptions)
    assert found.origin["sequences_searched"] == plain.origin["sequences_searched"]


def test_a_database_too_large_to_keep_gives_the_same_rows(monkeypatch, tmp_path):
    expected = searched(TEXT, iterations=2)
    monkeypatch.setattr(database, "KEPT_LETTERS", 1000)
    monkeypatch.setattr(database, "_SMALLEST_BLOCK", 100)
    path = on_disk(tmp_path, gzip.compress(TEXT.encode()))
    assert list(cl.search(QUERY, path, iterations=2)) == list(expected)
    streamed = database.Database(path)
    first_pass, second_pass = list(streamed), list(streamed)
    assert len(first_pass) > 20 and first_pass[0] is not second_pass[0]


def test_rare_letters_repeated_names_ranges_and_repeats():
    odd = QUERY[:50] + "XUBZJO*" + QUERY[57:]
    records = [odd, "W" * 30 + QUERY, QUERY + DECOYS[0] + QUERY]
    found = searched(fasta(records, ["same", "P1/101-353", "same"]).getvalue(), iterations=2)
    end = len(QUERY)
    expected = [f"same/1-{end}", f"same/1-{end}", f"same/{end + 151}-{2 * end + 150}", f"P1/131-{130 + end}"]
    assert len(records[1]) == 253 and sorted(found.names[1:]) == sorted(expected)
    assert odd.replace("*", "X") in found.rows and found.origin["hits"] == 3


def test_the_query_s_own_entry_is_left_out_but_not_another_organism_s_copy():
    text = fasta([QUERY, QUERY, HOMOLOGS[0]], ["yak", "cow", "pig"]).getvalue()
    assert [name[:3] for name in searched(text, f">cow\n{QUERY}").names] == ["cow", "yak", "pig"]
    assert searched(f">cow\n{QUERY}\n>pig\n{HOMOLOGS[0]}\n").rows.count(QUERY) == 1


def test_only_the_best_hits_are_kept_past_the_limit(plain):
    with pytest.warns(UserWarning, match="11 hits, and only the best 3"):
        assert list(searched(TEXT, max_hits=3)) == list(plain[:4])
    assert 1 < len(searched(TEXT, evalue=1e-45)) < len(plain)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (">only a title\n", "no homolog .* its 0 sequences"),
        (f">decoy\n{DECOYS[0]}\n>itself\n{QUERY}\n", "no homolog .* its 2 sequences"),
        (gzip.compress(TEXT.encode())[:-20], "truncated"),
        (TEXT.encode("utf-16"), "not a FASTA file"),
        ((INPUTS / "jackhmmer.sto").read_text(), "not a FASTA file"),
        (fasta(random_rows(3, 300, letters="ACGT")).getvalue(), "DNA or RNA"),
        (TEXT + ">joined\nMKV>next\nMKV\n", "'joined' holds '>'"),
        (TEXT + ">long\n" + "MKVL" * 30_000, "'long' is past the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_database_is_refused_by_name(text, message, tmp_path):
    with pytest.raises(cl.InputError, match=f"proteins.fasta.*{message}"):
        cl.search(QUERY, on_disk(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        QUERY,
        f" {QUERY.lower()}*\n",
        f"{QUERY[:99]}\r\n{QUERY[99:]}",
        f"\n>query\n{QUERY[:70]}--\n{QUERY[70:]}\n",
        "\n".join(f"{k + 1:9} {QUERY[k : k + 10]} {QUERY[k + 10 : k + 20]}" for k in range(0, 240, 20)) + "\n//",
    ],
)
def test_a_query_as_people_paste_it(text):
    assert read_query(text) == read_query(io.StringIO(text)) == ("query", "", QUERY)


@pytest.mark.parametrize(
    "name", ["query", "P00760", "cattle_intestinal_trypsin", "cattleintestinaltrypsin.fa", "CattleIntestinalTrypsin"]
)
def test_a_misspelt_file_is_not_a_sequence(name):
    with pytest.raises(FileNotFoundError, match=name):
        read_query(name)


@pytest.mark.parametrize(
    ("query", "settings", "message"),
    [
        (f">a\n{QUERY}\n>b\n{QUERY}", {}, "several sequences"),
        (f"{QUERY}\n{HOMOLOGS[0]}", {}, "several sequences"),
        (f"{QUERY}:{QUERY}", {}, "holds ':' after 223"),
        (f">title {QUERY}", {}, "no residues"),
        ("ACGT" * 20, {}, "DNA or RNA"),
        (QUERY * 50, {}, "past the limit"),
        (QUERY, {"iterations": 0}, "iterations can't be 0"),
        (QUERY, {"evalue": float("nan")}, "E-value can't be nan"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_query_or_setting_is_refused(query, settings, message):
    with pytest.raises(cl.InputError, match=message):
        searched(TEXT, query, **settings)


@pytest.mark.parametrize(
    ("rows", "points_to_search"),
    [
        (HOMOLOGS, True),
        ([row.lower() for row in HOMOLOGS], True),
        ([QUERY, QUERY[::-1], QUERY[:-5]], True),
        ([QUERY, "-" + QUERY[1:], QUERY[:-5]], False),
        (["ACGUACGU", "ACGUA", "ACGUACG"], False),
    ],
)
def test_unaligned_proteins_are_pointed_to_search(rows, points_to_search):
    with pytest.raises(cl.InputError, match="differ in length") as refusal:
        cl.read_alignment(fasta(rows))
    assert ("covarlab search" in str(refusal.value)) == points_to_search


def test_the_command_writes_the_alignment_and_checks_its_output_first(plain, tmp_path, capsys):
    proteins = str(on_disk(tmp_path, TEXT))
    assert main(["search", QUERY, proteins, "-o", str(tmp_path / "family.a3m"), "--iterations", "1"]) == 0
    assert list(cl.read_alignment(tmp_path / "family.a3m")) == list(plain)
    for output, message in ((proteins, "is an input"), ("a.txt", "file type"), ("no/a.a3m", "does not exist")):
        assert main(["search", "missing.fasta", proteins, "-o", str(tmp_path / output)]) == 1
        assert message in capsys.readouterr().err


@pytest.fixture(scope="module")
def without_query():
    return TRYPSINS[25:1400:25]


def test_a_reference_from_outside_is_numbered_along_itself(without_query):
    mine = "MHHHHHH" + QUERY[:100] + "WCWCWCWC" + QUERY[100:]
    result = cl.analyze(without_query, cl.example("trypsin")[1], methods="mi", reference=f">mine\n{mine}")
    assert [mine[i - 1] for i in result.i.values] == result.residue_i.values.tolist() and len(result.i) > 210
    assert result.attrs["reference"] == "mine" and cl.position(result, "E:195") == 177 + 7 + 8
    alignment, row = with_reference(without_query, QUERY)
    assert (alignment.codes[row] == TRYPSINS.codes[0]).mean() > 0.95 and list(alignment[:row]) == list(without_query)


def test_a_reference_keeps_both_sides_of_a_long_insertion_and_one_of_two_repeats(without_query):
    split = QUERY[:110] + DECOYS[0] + DECOYS[1] + QUERY[110:]
    positions = cl.analyze(without_query, methods="mi", reference=split).i.values
    assert positions[0] < 5 and positions[-1] > 515 and len(positions) > 205
    positions = cl.analyze(without_query, methods="mi", reference=QUERY[:150] + DECOYS[0] + QUERY).i.values
    assert positions[0] > 295


def test_a_reference_for_hmmsearch_s_output(need, without_query, tmp_path, monkeypatch):
    need(shutil.which("hmmsearch"), "no hmmsearch on PATH; install hmmer")
    monkeypatch.chdir(tmp_path)
    without_query.write("seed.sto")
    on_disk(tmp_path, TEXT)
    (tmp_path / "mine.fasta").write_text(f">mine\nMHHHHHH{QUERY}\n")
    for command in ("hmmbuild seed.hmm seed.sto", "hmmsearch -A hits.sto seed.hmm proteins.fasta"):
        subprocess.run(command.split(), check=True, capture_output=True)
    structure = str(cl.example("trypsin")[1])
    assert main(["run", "hits.sto", structure, "--reference", "mine.fasta", "-m", "mi", "-o", "result.nc"]) == 0
    result = cl.load("result.nc")
    assert cl.position(result, "E:195") == 177 + 7 and result.residue_i.sel(i=184) == "S"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (DECOYS[0], "no homolog of its rows"),
        ("P00760", "has no row 'P00760'"),
        ("Trypsin in cattle pancreas", "no row"),
    ],
    ids=["unrelated", "accession", "words"],
)
def test_a_reference_that_does_not_belong_is_refused(reference, message, without_query):
    with pytest.raises(cl.InputError, match=message):
        cl.analyze(without_query, methods="mi", reference=reference)
