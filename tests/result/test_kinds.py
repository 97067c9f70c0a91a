import inspect
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import covarlab as cl
from covarlab.models import networks
from covarlab.result.layout import alignment_of
from docs.make_api import MODULES, public
from tests.helpers import FIXTURES, INPUTS, ROWS, fasta

TAKING_A_RESULT = {
    name: item
    for module in MODULES
    for name, item in public(module).items()
    if name not in ("save", "settings", "methods_text", "citations", "average", "paper_claims")
    and not name.endswith("Error")
    for first in [*inspect.signature(item.__init__ if isinstance(item, type) else item).parameters][:2]
    if first in ("result", "results") or (first == "source" and "widgets" in item.__module__)
}


@pytest.mark.parametrize("name", TAKING_A_RESULT)
def test_another_kind_of_dataset_gets_a_clear_error(name, clean, tmp_path):
    item = TAKING_A_RESULT[name]
    others = {"pairs": cl.top_pairs(clean), "path": tmp_path / "a.csv", "i": 3, "j": 9, "residue": 3}
    others |= {"structure": INPUTS / "clean.pdb", "source": FIXTURES / "reported/conkit_rr.rr"}
    others |= {"variant": "A1C", "variants": ["A1C"]}
    others |= {"structures": [INPUTS / "clean.pdb"], "name": "clean", "rows": [1, 2], "groups": {"seq00": "a"}}
    _, *rest = inspect.signature(item).parameters.values() if inspect.isfunction(item) else [None]
    needed = [others[own.name] for own in rest if own.default is own.empty and own.name in others]
    with pytest.raises(cl.InputError, match=r"needs what analyze\(\) returned, but was given what align\(\) returned"):
        item(cl.load(FIXTURES / "format1_pair.nc"), *needed)


def test_other_datasets_are_saved_as_what_they_are(clean, tmp_path):
    for dataset in (cl.assess(fasta(ROWS)), cl.significance(clean, shuffles=1)):
        cl.save(dataset, tmp_path / "a.nc")
        assert cl.load(tmp_path / "a.nc").identical(dataset)
    with pytest.raises(ValueError, match=r"was given what significance\(\) returned"):
        cl.summary(cl.load(tmp_path / "a.nc"))


def test_a_saved_result_keeps_the_descriptions(tmp_path):
    cl.save(cl.analyze(fasta(ROWS, [f"s{k} Kinase OX={k}" for k in range(40)]), methods="mi"), tmp_path / "a.nc")
    assert alignment_of(cl.load(tmp_path / "a.nc")).descriptions[7] == "Kinase OX=7"
    assert alignment_of(cl.load(FIXTURES / "format1.nc")).descriptions == [""] * 40


def test_a_batch_is_redone_when_the_fitted_parameters_change(tmp_path, monkeypatch):
    shutil.copytree(networks.FITTED, tmp_path / "fitted")
    monkeypatch.setattr(networks, "FITTED", tmp_path / "fitted")

    def run():
        with ThreadPoolExecutor(1) as pool:
            jobs = [{"alignment": INPUTS / "clean.fasta", "name": name, "methods": own} for name, own in kinds.items()]
            report = cl.analyze_many(jobs, executor=pool, output=tmp_path / "out")
        return report.status.tolist(), cl.settings(cl.load(report.path["default"]))["parameters"]

    kinds = {"default": None, "plain": "mi"}
    status, before = run()
    assert (status, run()[0]) == (["done", "done"], ["skipped", "skipped"])
    with np.load(tmp_path / "fitted/consensus.npz") as file:
        refitted = dict(file) | {"last.bias": file["last.bias"] + 1}
    np.savez(tmp_path / "fitted/consensus.npz", **refitted)
    status, after = run()
    assert status == ["done", "skipped"]
    assert [name for name in before if before[name] != after[name]] == ["consensus"]
