import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import covarlab as cl
from tests.helpers import INPUTS

ROOT = Path(__file__).parents[1]


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True, **options).stdout


def test_import_loads_no_plotting_library():
    loaded = python("-c", "import sys, covarlab; print(*sys.modules)").split()
    assert not {"bokeh", "ipywidgets", "nglview", "matplotlib", "torch"} & set(loaded)


def test_the_wheel_works_outside_the_checkout(tmp_path):
    skipped = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    wheel.extractall(tmp_path / "site")
    assert {name.split("/")[0] for name in wheel.namelist()} == {"covarlab", f"covarlab-{cl.__version__}.dist-info"}
    for folder in ("covarlab", "widgets", "data", "notebooks"):
        for file in (source / folder).rglob("*.*"):
            assert f"covarlab/{file.relative_to(source)}".replace("covarlab/covarlab/", "covarlab/") in wheel.namelist()

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    python("-m", "covarlab", "run", INPUTS / "clean.fasta", INPUTS / "clean.pdb", "-o", "a.nc", "-m", "mi", **outside)
    check = "import covarlab as cl, covarlab.widgets as w; w.Explorer(cl.load('a.nc')); print(w.__file__)"
    assert str(tmp_path / "site") in python("-c", check, **outside)
