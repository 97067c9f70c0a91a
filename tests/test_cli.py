import os
import subprocess
import sys

import pytest

from covarlab import lab
from covarlab.cli import main
from tests.helpers import INPUTS


def test_output_survives_an_encoding_that_lacks_its_letters(tmp_path):
    def output(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        command = [sys.executable, "-m", "covarlab", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="cp1252")

    assert "C-alpha model" in output("align", "--help")
    assert r"Saved mi to \u03b2.nc" in output("run", INPUTS / "clean.fasta", "-o", "β.nc", "-m", "mi")


@pytest.mark.parametrize(
    ("arguments", "folder", "options"),
    [
        ("--port 8934", "covarlab-notebooks", "--port 8934"),
        ("--ServerApp.port 8934 --teacher", "covarlab-notebooks", "--ServerApp.port 8934"),
        ("--port 8934 mine", "mine", "--port 8934"),
        ("--port=8934 mine", "mine", "--port=8934"),
        ("mine --port 8934", "mine", "--port 8934"),
        ("--no-browser --teacher mine --port 8934", "mine", "--no-browser --port 8934"),
    ],
)
def test_a_server_option_keeps_its_value(arguments, folder, options, tmp_path, monkeypatch):
    given = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lab, "warm_up", lambda: None)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", given.extend)
    assert main(["lab", *arguments.split()]) == 0
    assert [path.name for path in tmp_path.iterdir()] == [folder]
    assert " ".join(given).endswith(options)
