import errno
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import pytest
import xarray as xr

import covarlab as cl
from covarlab.cli import main
from covarlab.widgets import Explorer
from tests.helpers import FIXTURES, INPUTS, links


def test_a_saved_result_comes_back_whole(trypsin, tmp_path):
    cl.save(trypsin, tmp_path / "a.nc")
    loaded = cl.load(tmp_path / "a.nc")
    xr.testing.assert_identical(loaded, trypsin)
    cl.save(loaded.assign_coords(algorithm=["a_much_longer_name", "mi"]), tmp_path / "a.nc")
    with xr.open_dataset(tmp_path / "a.nc") as plain:
        assert plain.algorithm.values[0] == "a_much_longer_name"
        assert json.loads(plain.attrs["settings"])["methods"]["mi3d"]["identity"] == 0.9


def test_format_1_opens(clean):
    saved = cl.load(FIXTURES / "format1.nc")
    xr.testing.assert_allclose(saved.score, clean.score)
    xr.testing.assert_allclose(saved.distance, clean.distance)
    xr.testing.assert_allclose(cl.combinations(saved, 3, 9), cl.combinations(clean, 3, 9))
    assert len(links(Explorer(saved, n=5))) == 5


def test_a_failed_save_keeps_the_old_file(clean, tmp_path):
    cl.save(clean, tmp_path / "a.nc")
    with pytest.raises((TypeError, ValueError)):
        cl.save(clean.assign(bad=("k", [object(), {}])), tmp_path / "a.nc")
    xr.testing.assert_identical(cl.load(tmp_path / "a.nc"), clean)
    assert [path.name for path in tmp_path.iterdir()] == ["a.nc"]


def test_a_full_disk_is_one_error_and_keeps_the_old_file(clean, tmp_path):
    pytest.importorskip("resource")
    cl.save(clean, tmp_path / "a.nc")
    script = """
import resource, covarlab as cl
result = cl.load("a.nc").assign_attrs(note="new")
for room in (0, 3000, 30000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    try:
        cl.save(result, "a.nc")
    except OSError as error:
        print(error.errno, "Can't write a.nc" in str(error))
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr, ended.stdout) == (0, "", f"{errno.EFBIG} True\n" * 3)
    xr.testing.assert_identical(cl.load(tmp_path / "a.nc"), clean)
    assert [path.name for path in tmp_path.iterdir()] == ["a.nc"]


def test_what_load_refuses(clean, tmp_path):
    cl.save(clean.assign_attrs(format_version=99), tmp_path / "later.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "later.nc").read_bytes()[:3000])
    cl.save(xr.Dataset({"x": ("k", [1])}), tmp_path / "other.nc")
    for name, message in (("later.nc", "Upgrade"), ("cut.nc", "truncated"), ("other.nc", "did not write")):
        with pytest.raises(ValueError, match=message):
            cl.load(tmp_path / name)


def test_run_from_a_shell(clean, tmp_path, capsys):
    files = [str(INPUTS / "clean.fasta"), str(INPUTS / "clean.pdb")]
    assert main(["run", *files, "-o", str(tmp_path / "a.nc"), "--methods", "mi3d", "mi"]) == 0
    xr.testing.assert_identical(cl.load(tmp_path / "a.nc"), clean)
    assert "0 fragments dropped" in capsys.readouterr().out
    assert main(["run", *files[::-1], "-o", str(tmp_path / "a.nc")]) == 1
    assert "alignment comes first" in capsys.readouterr().err


def test_run_never_overwrites_its_input(tmp_path):
    path = tmp_path / "mine.fasta"
    path.write_text((INPUTS / "clean.fasta").read_text())
    assert main(["run", str(path), "-o", str(path)]) == 1
    assert path.read_text().startswith(">seq00")


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["counts"] = [[1, 2]]


CLIMATE = xr.Dataset({"rain": ("day", [1.0, 2.0])})
FOREIGN = {
    "netCDF-3": lambda path: CLIMATE.to_netcdf(path, engine="scipy"),
    "netCDF-4": lambda path: CLIMATE.to_netcdf(path, engine="h5netcdf"),
    "like ours": lambda path: CLIMATE.assign_attrs(format_version=1, fingerprint="a").to_netcdf(
        path, engine="h5netcdf"
    ),
    "HDF5": hdf5,
    "text": lambda path: path.write_text(">a\nACD\n"),
    "damaged": lambda path: path.write_bytes((FIXTURES / "format1.nc").read_bytes()[:3000]),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_file_of_another_kind_is_never_replaced(clean, tmp_path, kind):
    path = tmp_path / "clean.nc"
    FOREIGN[kind](path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="is not a saved result"):
        cl.save(clean, path)
    with ThreadPoolExecutor(1) as pool:
        report = cl.analyze_many([INPUTS / "clean.fasta"], executor=pool, output=tmp_path, methods="mi")
    assert "is not a saved result" in report.error["clean"]
    assert path.read_bytes() == before


def test_a_result_or_an_empty_file_is_replaced_under_any_name(clean, tmp_path):
    (tmp_path / "result.h5").touch()
    for result in (clean, clean.sel(algorithm=["mi"])):
        cl.save(result, tmp_path / "result.h5")
    assert cl.load(tmp_path / "result.h5").algorithm.values.tolist() == ["mi"]
