import gc
import os
import shutil

import numpy as np
import pytest
from hypothesis import settings

import covarlab as cl
from benchmarks.families import DATA
from tests.helpers import INPUTS, PAPER_METHODS

gc.set_threshold(50_000)  # with so many libraries loaded, frequent collections are a good share of the time
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """For `make test`'s two processes. One drives the browser, while the other starts on the slowest of the rest."""
    slowest = ["test_install.py", "test_notebooks.py", "test_docs.py"]  # the first needs no compiled kernel
    for item in items:
        if item.get_closest_marker("browser"):
            item.add_marker(pytest.mark.xdist_group("browser"))
        elif item.path.name not in slowest:  # a file's tests share its fixtures
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))
    turns = {name: turn for turn, name in enumerate(slowest)}
    items.sort(key=lambda item: -1 if item.get_closest_marker("browser") else turns.get(item.path.name, len(turns)))


def _need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def need():
    """Skip a test for want of something, but fail in CI."""
    return _need


@pytest.fixture(scope="session")
def shared():
    _need((DATA / "arsc").is_dir(), f"no reference data in {DATA}; set COVARLAB_DATA")
    return DATA


@pytest.fixture(scope="session")
def browser():
    from tests.browser.lab import chromium

    _need(shutil.which("chromium"), "no chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def arsc(shared):
    """The paper's case, with every method."""
    files = shared / "arsc/ARSC_95.faln", shared / "arsc/1JZW.pdb"
    return cl.analyze(*files, methods=PAPER_METHODS, positions=(3, 140), preset="paper")


@pytest.fixture(scope="session")
def maps(shared):
    return np.load(shared / "arsc/maps.npz")


@pytest.fixture(scope="session")
def clean():
    return cl.analyze(INPUTS / "clean.fasta", INPUTS / "clean.pdb", methods=["mi3d", "mi"])


@pytest.fixture(scope="session")
def trypsin():
    return cl.analyze(*cl.example("trypsin"), methods=["mi3d", "mi"])


@pytest.fixture(scope="session")
def kaib():
    return cl.with_structures(cl.analyze(cl.example("kaib")[0], methods="gremlin"), cl.example_structures("kaib"))
