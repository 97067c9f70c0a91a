import itertools

import pytest

from tests.browser.lab import Notebook, jupyterlab, offline_page


@pytest.fixture(scope="session")
def open_notebook(browser, tmp_path_factory):
    """A function from cells to a notebook that has run them."""
    folder, numbers = tmp_path_factory.mktemp("lab"), itertools.count()
    with jupyterlab(folder) as address:

        def run(*cells):
            notebook = Notebook(offline_page(browser), address, folder, f"test{next(numbers)}.ipynb", cells)
            notebook.command("notebook:run-all-cells")
            return notebook

        run.folder, run.address = folder, address
        yield run
