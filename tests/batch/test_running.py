import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest

import covarlab as cl
from covarlab.batch import executors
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


def run_one(folder, methods, structure=None):
    with ThreadPoolExecutor(1) as pool:
        jobs = [(folder / "in/a.fasta", structure)]
        return cl.analyze_many(jobs, executor=pool, output=folder / "out", methods=methods).loc["a"]


def with_scores(result, folder):
    (folder / "mine.csv").write_text("i,j,score\n1,9,2.5\n2,12,1.5\n")
    return cl.add_scores(result, folder / "mine.csv")


CHANGES = {
    "scores": with_scores,
    "structure": lambda result, folder: cl.with_structure(result, folder / "in/a.pdb"),
    "variable": lambda result, _: result.assign(mine=result.i * 2),
    "attribute": lambda result, _: result.assign_attrs(note="for figure 2"),
    "values": lambda result, _: result.assign(score=-result.score),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_rerun_keeps_a_result_that_was_changed(folder, change):
    path = run_one(folder, "mi").path
    CHANGES[change](cl.load(path), folder).to_netcdf(path, engine="h5netcdf")
    before = path.read_bytes()
    assert run_one(folder, "mi").status == "skipped"
    assert "was changed after the batch made it" in run_one(folder, "mi3d").error
    assert path.read_bytes() == before


def test_a_rerun_replaces_a_result_that_was_only_saved_again(folder):
    path = run_one(folder, "mi", folder / "in/a.pdb").path
    cl.save(cl.load(path), path)
    assert run_one(folder, "mi3d").status == "done"
    assert cl.load(path).algorithm.values.tolist() == ["mi3d"]
    assert list(path.parent.iterdir()) == [path]


def test_a_result_that_cannot_show_itself_unchanged_is_moved_aside(folder, clean):
    (folder / "out").mkdir()
    earlier = clean.assign_attrs(fingerprint="0" * 64, note="for figure 2")  # the first release's fingerprint
    cl.save(earlier, folder / "out/a.nc")
    assert run_one(folder, "mi").status == "done"
    assert cl.load(next(folder.glob("out/earlier/a-*.nc"))).identical(earlier)


def test_a_table_gives_each_job_its_own_settings(folder):
    table = pd.DataFrame({"name": ["paired", "plain"], "alignment": folder / "in/a.fasta", "reference": [3, None]})
    table["lengths"] = [f"10, {len(ROWS[0]) - 10}", None]
    with ThreadPoolExecutor(1) as pool:
        report = cl.analyze_many(table, executor=pool, output=folder / "out", methods="mi")
    paired, plain = map(cl.load, report.path)
    assert (paired.attrs["reference"], int((paired.chain_i == "A").sum())) == ("seq03", 10)
    assert (plain.attrs["reference"], set(plain.chain_i.values)) == ("seq00", {"A"})


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_local_workers_end_with_a_killed_driver():
    script = """
import time
from covarlab.batch.executors import run_locally
for _ in run_locally(time.sleep, [0, 600, 600]):
    print("working", flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as driver:
        driver.stdout.readline()
        workers = psutil.Process(driver.pid).children(recursive=True)
        driver.kill()
    assert workers
    wait_for(lambda: all(map(has_ended, workers)))


@pytest.mark.parametrize("ending", ["client closed", "cluster closed", "out of patience", "new worker"])
def test_dask_without_workers_says_so_and_reports(folder, ending, need, monkeypatch, caplog):
    need(importlib.util.find_spec("distributed"), "the dask extra is not installed")
    from distributed import Client, LocalCluster

    monkeypatch.setattr(executors, "POLL", 0.05)
    local = {"processes": False, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(1, protocol="tcp", **local) as cluster, Client(cluster, timeout=2) as client:
        endings = {
            "client closed": client.close,
            "cluster closed": cluster.close,
            "out of patience": lambda: monkeypatch.setattr(executors, "PATIENCE", 0),
            "new worker": lambda: cluster.scale(1),
        }

        def end():
            wait_for(lambda: "no workers, and 1 job(s) are waiting" in caplog.text)
            endings[ending]()

        executor = client.get_executor(pure=False)
        submit = executor.submit

        def lose_the_worker_after_one_job(function, job):
            future = submit(function, job)
            future.result()
            cluster.scale(0)
            wait_for(lambda: not client.nthreads())
            executor.submit = submit
            return future

        executor.submit = lose_the_worker_after_one_job
        (user := threading.Thread(target=end)).start()
        jobs = [folder / "in/a.fasta", folder / "in/b.a3m"]
        report = cl.analyze_many(jobs, executor=executor, output=folder / "out", methods="mi")
        user.join()
    assert report.status.tolist() == ["done", "done" if ending == "new worker" else "failed"]
    assert caplog.text.count("no workers, and") == 1


def test_dask_survives_a_killed_worker_and_a_killed_driver(tmp_path, need):
    need(importlib.util.find_spec("distributed"), "the dask extra is not installed")
    from distributed import Client, LocalCluster

    (tmp_path / "in").mkdir()
    for k in range(14):
        (tmp_path / f"in/{k:02}.fasta").write_text(fasta(random_rows(300, 140, k, "DEFHIK")).getvalue())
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


def test_the_batchs_structure_serves_each_job_without_one_and_is_watched(folder, clean):
    def run():
        with ThreadPoolExecutor(1) as pool:
            options = {"methods": "mi", "structure": str(folder / "in/a.pdb")}
            return cl.analyze_many([(folder / "in/b.a3m", None)], executor=pool, output=folder / "out", **options)

    np.testing.assert_array_equal(cl.load(run().path["b"]).distance, clean.distance)
    assert run().status["b"] == "skipped"
    with (folder / "in/a.pdb").open("a") as file:
        file.write("REMARK changed\n")
    assert run().status["b"] == "done"


@pytest.mark.parametrize("given_in", ["the table", "the options"])
def test_a_rerun_follows_a_reference_that_is_a_file(folder, given_in):
    cell, options = ("query.fa", {}) if given_in == "the table" else ("", {"reference": str(folder / "in/query.fa")})
    (folder / "in/jobs.csv").write_text(f"alignment,reference\na.fasta,{cell}\n")

    def reference_after_run(name):
        (folder / "in/query.fa").write_text(f">{name}\n{ROWS[0]}\n")
        with ThreadPoolExecutor(1) as pool:
            report = cl.analyze_many(folder / "in/jobs.csv", executor=pool, output=folder, methods="mi", **options)
        assert report.error["a"] == ""
        return cl.load(report.path["a"]).attrs["reference"]

    assert [reference_after_run("first"), reference_after_run("second")] == ["first", "second"]
