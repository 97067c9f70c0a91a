import json

import pytest
import xarray as xr

import covarlab as cl
from covarlab.cli import main
from covarlab.widgets import Explorer
from tests.helpers import FIXTURES, INPUTS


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
    assert len(Explorer(saved, n=5).structure.viewer.scene["links"]) == 5


def test_a_failed_save_keeps_the_old_file(clean, tmp_path):
    cl.save(clean, tmp_path / "a.nc")
    with pytest.raises((TypeError, ValueError)):
        cl.save(clean.assign(bad=("k", [object(), {}])), tmp_path / "a.nc")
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


def test_saving_never_replaces_a_file_of_another_kind(clean, tmp_path):
    (alignment := tmp_path / "family.fasta").write_text(">a\nACD\n")
    with pytest.raises(ValueError, match="is not a saved result"):
        cl.save(clean, alignment)
    assert alignment.read_text() == ">a\nACD\n"
    for result in (clean, clean.sel(algorithm=["mi"])):
        cl.save(result, tmp_path / "result.h5")
    assert cl.load(tmp_path / "result.h5").algorithm.values.tolist() == ["mi"]
