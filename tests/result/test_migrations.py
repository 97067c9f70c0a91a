import numpy as np
import pytest
import xarray as xr

import covarlab as cl
from covarlab.widgets import Explorer
from tests.helpers import FIXTURES, ROWS, fasta


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format1*.nc")), ids=lambda path: path.name)
def test_everything_in_an_old_file_is_still_there(path, tmp_path):
    plain, opened = xr.load_dataset(path), cl.load(path)
    cl.save(opened, tmp_path / "again.nc")
    xr.testing.assert_identical(cl.load(tmp_path / "again.nc"), opened)
    xr.testing.assert_equal(opened[list(plain.data_vars)], plain)
    assert opened.attrs["format_version"] == 2
    for name in plain.attrs.keys() - {"format_version", "settings"}:
        assert opened.attrs[name] == plain.attrs[name]
    assert cl.settings(plain).items() <= cl.settings(opened).items()


def test_a_cut_complex_is_refitted_from_the_rows_and_columns_that_made_it():
    """Format 1 left out the rows that lacked a chain, and this result was cut before it was saved."""
    saved = cl.load(FIXTURES / "format1_cut_complex.nc")
    whole = cl.analyze(fasta(ROWS), methods="mfdca", lengths=[20, 10], positions=(2, 30))
    cut = whole.sel(i=saved.i, j=saved.j)
    np.testing.assert_allclose(saved.score[0], cut.score[0], atol=1e-5)
    xr.testing.assert_allclose(cl.stability(saved, "mfdca", resamples=3), cl.stability(cut, "mfdca", resamples=3))
    assert "40 rows × 26 positions of seq0; 8 fragments dropped" in cl.summary(saved)
    explorer = Explorer(saved, pair=(3, 25))
    assert all(explorer.open_tab(tab) for tab in explorer.tab_titles)
