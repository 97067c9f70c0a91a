import os
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

import covarlab as cl
from tests.helpers import INPUTS

ROOT = Path(__file__).parents[1]


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True, **options).stdout


def test_import_loads_no_plotting_library():
    loaded = python("-c", "import sys, covarlab; print(*sys.modules)").split()
    assert not {"bokeh", "ipywidgets", "nglview", "matplotlib", "torch"} & set(loaded)


def test_every_pin_installs_on_the_oldest_python():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [line.split("==") for line in lines if not line.startswith("#")]
    pinned = {canonicalize_name(name): version for name, version in pins}
    needs = {
        package.name: SpecifierSet(package.metadata.get("Requires-Python", ""))
        for package in metadata.distributions()
        if pinned.get(canonicalize_name(package.name)) == package.version
    }
    assert [name for name, pythons in needs.items() if "3.11.0" not in pythons] == []


def test_the_wheel_works_outside_the_checkout_with_nowhere_to_cache(tmp_path):
    skipped = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)
    (source / "notebooks/left-by-a-user.csv").touch()
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    wheel.extractall(tmp_path / "site")
    assert {name.split("/")[0] for name in wheel.namelist()} == {"covarlab", f"covarlab-{cl.__version__}.dist-info"}
    # Running a notebook in its folder leaves files there that are not ours.
    for pattern in (
        "covarlab/**/*.*",
        "widgets/**/*.*",
        "data/**/*.*",
        "notebooks/*.ipynb",
        "notebooks/workshop/*.ipynb",
    ):
        for file in source.glob(pattern):
            assert f"covarlab/{file.relative_to(source)}".replace("covarlab/covarlab/", "covarlab/") in wheel.namelist()

    # A file in a folder's place stops even root from writing there.
    for package in (tmp_path / "site").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (tmp_path / "home").touch()
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    outside = {"cwd": tmp_path, "env": os.environ | homeless | {"PYTHONPATH": str(tmp_path / "site")}}
    python("-m", "covarlab", "run", INPUTS / "clean.fasta", INPUTS / "clean.pdb", "-o", "a.nc", "-m", "mi", **outside)
    check = "import covarlab as cl, covarlab.widgets as w; w.Explorer(cl.load('a.nc')); print(w.__file__)"
    assert str(tmp_path / "site") in python("-c", check, **outside)
