import functools
import gzip
import http.server
import json
import threading

import gemmi
import pytest

import covarlab as cl
from tests.helpers import ROWS, trace_lines

# Each model has a sequence of its own, which tells what was downloaded.
MODELS = {"AF-P12345-2-F1": ROWS[1], "AF-P12345-F2": ROWS[2], "AF-0000000365840314": ROWS[3], "AF-P12345-F1": ROWS[0]}


def mmcif(sequence):
    structure = gemmi.read_pdb_string(trace_lines(sequence))
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


def sequence_of(code):
    return cl.read_structure(code).chains[0].sequence


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that stands in for both databases, on a server of this test's own."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("COVARLAB_PDB_URL", address)
        monkeypatch.setenv("COVARLAB_ALPHAFOLD_URL", address)
        monkeypatch.setenv("COVARLAB_CACHE", str(tmp_path / "cache"))
        entries = []
        for name, sequence in MODELS.items():
            (folder / f"{name}-model_v6.cif").write_text(mmcif(sequence))
            accession = "P12345-2" if "-2-" in name else "P12345"
            file = f"{address}/{name}-model_v6.cif"
            entries.append({"modelEntityId": name, "uniprotAccession": accession, "cifUrl": file})
        for qualifier in ("P12345", "P12345-2", "AF-0000000365840314"):
            (folder / qualifier).write_text(json.dumps(entries))
        yield folder
        server.shutdown()


def list_only(served, *names):
    entries = json.loads((served / "P12345").read_text())
    (served / "P12345").write_text(json.dumps([entry for entry in entries if entry["modelEntityId"] in names]))


def test_the_cache_may_be_named_from_the_home_folder(served, tmp_path, monkeypatch):
    monkeypatch.chdir(served)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COVARLAB_CACHE", "~/mine")
    assert cl.fetch_structure("P12345") == tmp_path / "mine" / "alphafold" / "AF-P12345-F1.cif"


def test_each_alphafold_name_gives_its_own_model(served):
    expected = {
        "P12345-2": ROWS[1],
        "AF-P12345-2-F1": ROWS[1],
        "p12345": ROWS[0],
        "AF-P12345-F1": ROWS[0],
        "AF-P12345-F1-model_v4": ROWS[0],
        "AF-P12345-F2": ROWS[2],
        "AF-0000000365840314": ROWS[3],
    }
    assert {code: sequence_of(code) for code in expected} == expected
    for file in served.iterdir():
        file.unlink()
    assert {code: sequence_of(code) for code in expected} == expected


@pytest.mark.parametrize("field", ["entryId", "unknown"])
def test_replies_that_name_their_models_otherwise(served, field):
    (served / "P12345").write_text((served / "P12345").read_text().replace("modelEntityId", field))
    assert sequence_of("P12345") == ROWS[0]


def test_an_isoform_never_stands_in_for_the_protein(served):
    list_only(served, "AF-P12345-2-F1")
    with pytest.raises(OSError, match="lacks AF-P12345-F1, and lists AF-P12345-2-F1"):
        cl.fetch_structure("P12345")


def test_a_protein_with_only_another_groups_model(served):
    list_only(served, "AF-P12345-2-F1", "AF-0000000365840314")
    assert sequence_of("P12345") == ROWS[3]


def test_an_isoform_that_was_cached_under_the_proteins_name(served, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/AF-P12345-F1.cif").write_text(mmcif(ROWS[1]))
    assert sequence_of("P12345") == ROWS[0]


@pytest.mark.parametrize("reply", ["<html>Try later</html>", "{}", '{"error": "busy"}', "[]", "[{}]"])
def test_a_bad_reply_is_an_error_and_is_not_cached(served, tmp_path, reply):
    (served / "P12345").write_text(reply)
    with pytest.raises(OSError, match="no file 'P12345'"):
        cl.fetch_structure("P12345")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_extended_pdb_ids(served):
    (served / "2NRF.cif.gz").write_bytes(gzip.compress(mmcif(ROWS[0]).encode()))
    (served / "pdb_10002nrf.cif.gz").write_bytes(gzip.compress(mmcif(ROWS[1]).encode()))
    assert sequence_of("pdb_00002nrf") == sequence_of("PDB_00002NRF") == sequence_of("2nrf") == ROWS[0]
    assert sequence_of("pdb_10002nrf") == ROWS[1]
