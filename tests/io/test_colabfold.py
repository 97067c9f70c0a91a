import threading

import pytest

import covarlab as cl
from covarlab.cli import main
from covarlab.io import colabfold
from tests.helpers import random_rows
from tests.io.colabfold_server import HANG_UP, archive, members, serving, state

QUERY, *OTHERS = random_rows(4, 30)
HITS = [OTHERS[0], "--" + OTHERS[1][2:9] + "kk" + OTHERS[1][9:], OTHERS[2]]
FILES = members(QUERY, HITS[:2], HITS[2:])
RESULT = archive(FILES)
DONE = [state("COMPLETE"), RESULT]


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    with serving(monkeypatch, tmp_path / "cache") as server:
        yield server


def cached(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_ticket_is_asked_for_until_it_is_given_and_polled_until_it_is_done(service):
    service.replies = [*map(state, ["RATELIMIT", "UNKNOWN", "PENDING", "UNKNOWN", "RATELIMIT", "RUNNING"]), *DONE]
    found = cl.search(f">mine my protein\n{QUERY}", "colabfold")
    assert list(found) == list(zip(["mine", "uni_0", "uni_1", "bfd_0"], [QUERY, *HITS], strict=True))
    assert found.descriptions[:2] == ["my protein", "91\t0.53\t2.1E-20"] and found.codes.shape == (4, 30)
    assert found.origin["hits"] == 3 and found.origin["server"] == f"127.0.0.1:{service.server_port}"
    asked = ("POST", "/ticket/msa", {"q": [f">101\n{QUERY}\n"], "mode": ["env"]})
    expected = [asked] * 3 + [("GET", "/ticket/T-1", {})] * 4 + [("GET", "/result/download/T-1", {})]
    assert service.requests == [(*request, f"covarlab/{cl.__version__}") for request in expected]
    assert len(service.sleeps) == 6 and min(service.sleeps) >= 5


def test_the_methods_paragraph_names_the_server_and_cites_it(service):
    service.replies = list(DONE)
    result = cl.analyze(cl.search(QUERY, "colabfold"), methods="mi")
    assert f"ColabFold server at 127.0.0.1:{service.server_port} (Mirdita et al., 2022)" in cl.methods_text(result)
    entries = cl.citations(result)
    assert "{mirdita2022," in entries and "{steinegger2017," in entries and "HMMER" not in entries


def test_it_waits_as_long_as_it_is_asked_to(service):
    slow_down = (429, b"Too many requests", {"Retry-After": 120})
    service.replies = [slow_down, (503, b"", {"Retry-After": "soon"}), state("COMPLETE"), slow_down, RESULT]
    assert len(cl.search(QUERY, "colabfold")) == 4
    assert service.sleeps[::2] == [120, 120] and 5 <= service.sleeps[1] <= 10


def test_silence_a_broken_connection_and_a_cut_download_are_tried_again(service, monkeypatch):
    monkeypatch.setattr(colabfold, "TIMEOUT", 0.5)
    finished = threading.Event()
    cut = (200, RESULT[:50], {"Content-Length": len(RESULT)})
    service.replies = [lambda: finished.wait(30) and HANG_UP, HANG_UP, state("COMPLETE"), cut, RESULT]
    assert len(cl.search(QUERY, "colabfold")) == 4 and len(service.sleeps) == 3
    finished.set()


def result_with(text):
    return [state("COMPLETE"), archive({**FILES, "uniref.a3m": text})]


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([state("MAINTENANCE")], "down for maintenance"),
        ([(503, state("MAINTENANCE"), {})], "down for maintenance"),
        ([state("ERROR")], "reports ERROR"),
        ([state("RUNNING"), state("ERROR")], "reports ERROR"),
        ([state("RUNNING")], "too busy .* RUNNING"),
        ([state("RATELIMIT")], "too busy .* RATELIMIT"),
        ([(429, b"", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), *DONE], "too busy"),
        ([b"<html>Sign in to the guest network</html>"], "did not answer as that service does"),
        ([b"[]"], "did not answer as that service does"),
        ([b'{"status": "PENDING"}'], "no ticket"),
        ([(502, b"Bad gateway", {})], r"5 tries \(HTTP 502\)"),
        ([HANG_UP], "could not be reached"),
        ([state("COMPLETE"), (404, b"", {})], "HTTP 404"),
        ([state("COMPLETE"), b"<html>"], "not a whole archive"),
        ([state("COMPLETE"), RESULT[:-4]], "not a whole archive"),
        ([state("COMPLETE"), archive({"uniref.a3m": FILES["uniref.a3m"]})], "lacks bfd"),
        ([state("COMPLETE"), b"0" * 200_000], "past the limit"),
        (result_with("A" * 200_000), "past the limit"),
        (result_with(""), "the sequence that was sent"),
        (result_with(f">101\n{OTHERS[0]}\n"), "the sequence that was sent"),
        (result_with(FILES["uniref.a3m"][:-9]), "rows are damaged"),
    ],
)
def test_a_failure_is_explained_and_never_cached(replies, message, service, tmp_path, monkeypatch):
    monkeypatch.setattr(colabfold, "PATIENCE", 60)
    monkeypatch.setattr(colabfold, "MAX_BYTES", 100_000)
    service.replies = list(replies)
    with pytest.raises(ConnectionError, match=f"service at 127.0.0.1.*{message}.*Try again later"):
        cl.search(QUERY, "colabfold")
    assert cached(tmp_path) == [] and sum(service.sleeps) <= 60


def test_the_cache_is_by_server_and_sequence_and_a_damaged_copy_is_replaced(service, tmp_path, monkeypatch):
    service.replies = DONE * 3
    cl.search(QUERY, "colabfold")
    assert cl.search(f">renamed\n{QUERY.lower()}*", "colabfold").names[0] == "renamed" and len(service.requests) == 2
    (copy,) = cached(tmp_path)
    copy.write_bytes(RESULT[:100])
    assert len(cl.search(QUERY, "colabfold")) == 4 and copy.read_bytes() == RESULT
    monkeypatch.setenv("COVARLAB_COLABFOLD_URL", f"http://127.0.0.1:{service.server_port}/other")
    cl.search(QUERY, "colabfold")
    assert service.requests[-1][1] == "/other/result/download/T-1"
    service.replies = [state("COMPLETE"), archive(members(OTHERS[0], [], []))]
    with pytest.raises(cl.InputError, match="no homolog"):
        cl.search(OTHERS[0], "colabfold")


def test_nothing_is_sent_unless_all_is_in_order(service, tmp_path):
    with pytest.raises(FileNotFoundError):
        cl.search("my_query.fasta", "colabfold")
    with pytest.raises(cl.InputError, match="sets its own"):
        cl.search(QUERY, "colabfold", iterations=2)
    with pytest.raises(FileNotFoundError, match="no database"):
        cl.search(QUERY, "colabfold.fasta")
    assert main(["search", QUERY, "colabfold", "-o", str(tmp_path / "family.docx")]) == 1
    assert service.requests == []
