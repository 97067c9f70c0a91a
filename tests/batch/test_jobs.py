import io

import numpy as np
import pandas as pd
import pytest

import covarlab as cl
from covarlab.batch.jobs import list_jobs


@pytest.fixture
def from_text(tmp_path):
    def listed(text):
        (tmp_path / "jobs.csv").write_text(text, newline="")
        return list_jobs(tmp_path / "jobs.csv")

    return listed


@pytest.mark.parametrize("typed", ["120,85", "120, 85", "120 85", "120;85", "120+85", "[120, 85]"])
def test_lengths_and_chains_as_people_type_them(from_text, typed):
    chains = typed.replace("120", "A").replace("85", "C")
    job = from_text(f'alignment,lengths,chain\na.a3m,"{typed}","{chains}"\n')["a"]
    assert (job["lengths"], job["chain"]) == ([120, 85], ["A", "C"])


@pytest.mark.parametrize("typed", ["120.85", "120 and 85", "-120"])
def test_lengths_that_are_no_whole_numbers_are_refused(from_text, typed):
    with pytest.raises(cl.InputError, match=r"jobs.csv, job 2: lengths is .*'120 85'"):
        from_text(f"alignment,lengths\na.a3m,\nb.a3m,{typed}\n")


def test_a_table_as_a_spreadsheet_saves_it(from_text, tmp_path):
    (tmp_path / "a.pdb").touch()
    jobs = from_text(
        "\ufeffOur families;;;;\r\n;;;;\r\n"
        " Alignment ;Structure;Lengths;Notes;\r\n"
        'a.a3m;a.pdb;120,85;"two\nlines";\r\n'
        ";;;still to add: c;\r\n"
        "b.a3m;2NRF;;;\r\n"
    )
    assert jobs == {
        "a": {"alignment": tmp_path / "a.a3m", "structure": tmp_path / "a.pdb", "lengths": [120, 85]},
        "b": {"alignment": tmp_path / "b.a3m", "structure": "2NRF"},
    }


@pytest.mark.parametrize("title", ["remarks", "Gene name", "sequence", "organism", "date", "strain", "PDB ID"])
def test_remarks_are_ignored(from_text, title):
    assert set(from_text(f"alignment,structure,{title}\na.a3m,2NRF,x\n")["a"]) == {"alignment", "structure"}


@pytest.mark.parametrize(
    ("title", "meant"),
    [
        ("structures", "structure"),
        ("Structure file", "structure"),
        ("PDB ID", "structure"),
        ("referense", "reference"),
        ("chain_id", "chain"),
        ("chain lengths", "lengths"),
        ("length", "lengths"),
    ],
)
def test_a_near_miss_is_no_remark(from_text, title, meant):
    with pytest.raises(cl.InputError, match=f"If it means '{meant}'"):
        from_text(f"alignment,{title}\na.a3m,x\n")


def test_blanks_in_a_data_frame_leave_the_other_rows_alone(from_text):
    table = pd.read_csv(io.StringIO("Name,Alignment,Reference,Assembly,Chain,Notes\n7,a.fa,0,2,1,x\n,b.fa,,,,\n"))
    first = {"alignment": "a.fa", "reference": 0, "assembly": 2, "chain": "1"}
    for frame in (table, table.convert_dtypes(), table.set_index("Alignment"), table.astype(object).fillna("")):
        jobs = list_jobs(frame)
        assert jobs == {"7": first, "b": {"alignment": "b.fa"}}
        assert {type(jobs["7"][key]) for key in ("reference", "assembly")} == {int}
    saved = from_text(table.to_csv())["7"]
    assert (saved["reference"], saved["assembly"], saved["chain"]) == ("0", "2", "1")


def test_a_data_frame_may_hold_lists():
    table = pd.DataFrame({"alignment": ["a.fa", "b.fa", "c.fa"], "lengths": [[120, 85], np.array([3, 4]), None]})
    table["chain"] = [("A", "C"), "B", None]
    table["methods"] = [[cl.MI()], "mi3d, mi", None]
    assert list_jobs(table) == {
        "a": {"alignment": "a.fa", "lengths": [120, 85], "chain": ["A", "C"], "methods": [cl.MI()]},
        "b": {"alignment": "b.fa", "lengths": [3, 4], "chain": "B", "methods": ["mi3d", "mi"]},
        "c": {"alignment": "c.fa"},
    }


def test_a_structure_finds_its_alignment_in_either_case(tmp_path):
    for name in ("Fam.fasta", "fam.pdb", "other.a3m.gz", "OTHER.CIF.GZ", "alone.sto"):
        (tmp_path / name).touch()
    structures = {name: job["structure"] for name, job in list_jobs(tmp_path).items()}
    assert structures == {"Fam": tmp_path / "fam.pdb", "alone": None, "other": tmp_path / "OTHER.CIF.GZ"}
