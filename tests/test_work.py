import signal
import subprocess
import sys

import pytest

import covarlab as cl
from covarlab.work import Cost, Workers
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


def test_long_work_shows_a_bar_and_can_be_interrupted(tmp_path):
    (tmp_path / "a.fasta").write_text(fasta(random_rows(1000, 400)).getvalue())  # minutes of mi4d
    command = [sys.executable, "-m", "covarlab", "run", "a.fasta", "-o", "a.nc", "-m", "mi4d"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("mi4d:" in line and "%" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert not (tmp_path / "a.nc").exists()
