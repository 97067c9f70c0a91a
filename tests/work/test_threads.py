import os
import signal
import subprocess
import sys

import pytest

import covarlab as cl
from covarlab.work import Cost, Workers, progress_bar
from tests.helpers import fasta, random_rows


def test_hours_of_work_are_refused_with_an_estimate_and_a_way_forward():
    with pytest.raises(cl.TooLargeError, match=r"mi4d on 300 rows × 1,500 columns would take about .* hours. Use"):
        cl.analyze(fasta(random_rows(300, 1500)), methods="mi4d")
    with pytest.raises(cl.TooLargeError, match=r"1,000,000\.0 GB of memory.*Try less"):
        Cost(1, 1e15).check("This", "Try less.", 10)


def test_tasks_are_started_only_as_results_are_taken():
    started = []
    with Workers("test") as workers:
        assert next(workers.map(started.append, range(10_000))) is None
    assert len(started) < 1000


def test_long_work_shows_a_bar_in_a_terminal_and_can_be_interrupted(tmp_path, monkeypatch):
    termios = pytest.importorskip("termios")
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    (tmp_path / "a.fasta").write_text(fasta(random_rows(1000, 400)).getvalue())  # minutes of mi4d
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    script = (  # a shell starts background jobs with SIGINT ignored, and their children inherit that
        "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "runpy.run_module('covarlab', run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "run", "a.fasta", "-o", "a.nc", "-m", "mi4d"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal) as process, os.fdopen(screen) as shown:
        os.close(terminal)
        assert any("mi4d:" in line and "%" in line for line in shown)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert not (tmp_path / "a.nc").exists()


def test_a_log_gets_no_bar(capfd):
    with progress_bar("test", 2) as bar:
        bar.update()
    assert capfd.readouterr() == ("", "")
