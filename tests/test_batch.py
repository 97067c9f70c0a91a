import importlib.util
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import covarlab as cl
from covarlab.cli import main
from covarlab.msa import selection
from tests.helpers import INPUTS, ROWS, fasta, random_rows


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name, source in (
        ("a.fasta", "clean.fasta"),
        ("a.pdb", "clean.pdb"),
        ("b.a3m", "colabfold.a3m"),
        ("c.fasta", "refused/unaligned.fasta"),
    ):
        (tmp_path / "in" / name).write_bytes((INPUTS / source).read_bytes())
    return tmp_path


def test_a_folder_on_local_processes(folder, clean, capsys):
    assert main(["run", str(folder / "in"), "-o", str(folder / "out"), "-m", "mi3d", "mi"]) == 1
    assert "c.fasta: the rows differ" in capsys.readouterr().err
    np.testing.assert_array_equal(cl.load(folder / "out/a.nc").distance, clean.distance)
    np.testing.assert_array_equal(cl.load(folder / "out/b.nc").score, clean.score)


def test_a_rerun_does_only_what_changed(folder, clean):
    (folder / "in/jobs.csv").write_bytes(
        b"\xef\xbb\xbfAlignment; Structure;\r\na.fasta; a.pdb;\r\n;;\r\nb.a3m;;\r\nnone.fa;;\r\n"
    )

    def run(methods="mi"):
        with ThreadPoolExecutor(1) as pool:
            return cl.analyze_many(
                folder / "in/jobs.csv", executor=pool, output=folder / "out", methods=methods
            ).status.tolist()

    assert run() == ["done", "done", "failed"]
    assert run() == ["skipped", "skipped", "failed"]
    (folder / "in/b.a3m").write_text(fasta(ROWS[:20]).getvalue())
    assert run() == ["skipped", "done", "failed"]
    cl.save(clean, folder / "out/b.nc")  # the user's own
    assert run(cl.MI(identity=0.5)) == ["done", "failed", "failed"]
    assert cl.load(folder / "out/b.nc").identical(clean)
    with pytest.raises(ValueError, match="repeated"):
        cl.analyze_many([folder / "in/a.fasta", (folder / "a.sto", None)], output=folder / "out")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_dask_survives_a_killed_worker_and_a_killed_driver(tmp_path, need):
    need(importlib.util.find_spec("distributed"), "the dask extra is not installed")
    from distributed import Client, LocalCluster

    (tmp_path / "in").mkdir()
    for k in range(14):
        (tmp_path / f"in/{k:02}.fasta").write_text(fasta(random_rows(300, 170, k, "DEFHIK")).getvalue())
    out = tmp_path / "out"
    with (
        LocalCluster(2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster,
        Client(cluster) as client,
    ):
        options = ["-o", out, "-m", "mi3d", "--scheduler", cluster.scheduler_address]
        with subprocess.Popen([sys.executable, "-m", "covarlab", "run", tmp_path / "in", *options]) as driver:
            worker = next(iter(client.run(os.getpid).values()))
            wait_for(lambda: len(list(out.glob("*.nc"))) >= 2)
            os.kill(worker, signal.SIGKILL)
            wait_for(lambda: len(list(out.glob("*.nc"))) >= 5)
            driver.kill()
        finished = {path: path.stat().st_mtime_ns for path in out.glob("*.nc")}
        report = cl.analyze_many(tmp_path / "in", executor=client.get_executor(), output=out, methods=["mi3d"])
    assert set(report.status) == {"skipped", "done"}
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    for name, path in report.path.items():
        np.testing.assert_array_equal(
            cl.load(path).score, cl.analyze(tmp_path / f"in/{name}.fasta", methods="mi3d").score
        )


def test_only_the_default_methods_thin_and_they_say_so(monkeypatch):
    monkeypatch.setattr(selection, "LEAST_THINNED", 25)
    monkeypatch.setattr(selection, "_THINNED_SIZE", 1)
    result = cl.analyze(fasta(ROWS))
    assert (result.attrs["rows"], cl.settings(result)["thinned_from"], int(result.row_used.sum())) == (25, 40, 25)
    assert "thinned from 40" in cl.summary(result)
    np.testing.assert_array_equal(cl.analyze(fasta([ROWS[0], *ROWS[:0:-1]])).score, result.score)
    assert cl.analyze(fasta(ROWS), methods="mi3d").attrs["rows"] == 40
