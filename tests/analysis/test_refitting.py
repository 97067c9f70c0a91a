from dataclasses import dataclass

import numpy as np
import pytest
import xarray as xr

import covarlab as cl
from benchmarks.parts import side_by_side
from covarlab.methods.base import DEFINED, Corrected
from covarlab.result.layout import selection_of
from covarlab.widgets import Explorer
from covarlab.work import Cost
from tests.helpers import INPUTS, ROWS, fasta, pair_set


def norm(model, i, j):
    block = model.couplings[i, j].values[:-1, :-1].astype(float)
    return np.linalg.norm(block - block.mean())


def test_the_potts_model_is_the_one_behind_the_scores(tmp_path):
    rows = [ROWS[0], *(row[:9] + "-" + row[10:] for row in ROWS[1:]), *(row[:8] + "-" * 22 for row in ROWS)]
    names = ["P1/20-49", *(f"hit{k}" for k in range(1, len(rows)))]
    whole = cl.analyze(fasta(rows, names), methods=cl.Gremlin(coupling_penalty=0.5), positions=(22, 48))
    cl.save(whole.sel(i=slice(25, 40), j=slice(25, 40)), tmp_path / "cut.nc")
    model = cl.potts_model(cl.load(tmp_path / "cut.nc"))
    assert model.positions.tolist() == [*range(22, 29), *range(30, 49)]  # 29 is nearly empty
    assert model.minimum == cl.settings(whole)["fits"]["gremlin"]["minimum"]
    assert norm(model, 23, 42) == pytest.approx(whole.raw.sel(i=23, j=42).item(), rel=1e-4)
    assert cl.analyze(cl.simulate(model, 50), methods="mi").i.values.tolist() == model.positions.tolist()


@pytest.mark.parametrize("both", [0, 60])
def test_the_models_of_two_chains_are_joined(both):
    first, second = (cl.simulate(cl.plant([(3, 12)], seed=seed), 200, seed=seed) for seed in (1, 2))
    result = cl.analyze(side_by_side(first, second, both, lengths=True), methods="gremlin")
    model = cl.potts_model(result)
    for i, j in ((3, 12), (33, 42), (3, 42)):
        assert norm(model, i, j) == pytest.approx(np.nan_to_num(result.raw.sel(i=i, j=j).item()), rel=1e-4)
    drawn = cl.simulate(model, 400).codes
    for chain, own in ((first, drawn[:, :30]), (second, drawn[:, 30:])):
        frequencies = [np.eye(21)[codes].mean(0).ravel() for codes in (chain.codes, own)]
        assert np.corrcoef(frequencies)[0, 1] > 0.95


def test_only_a_potts_method_has_a_model(clean):
    for method, message in (("mi", "fits no Potts model"), ("gremlin", "Choose from: mi3d, mi")):
        with pytest.raises(ValueError, match=message):
            cl.potts_model(clean, method)


def test_a_sample_knows_its_rows():
    rows = [*ROWS[:5], "-" * 25 + ROWS[5][25:], *ROWS[6:]]
    selection = selection_of(cl.analyze(fasta(rows), methods="mi", reference=3))
    sample = selection.sample(*selection.blocks)
    assert sample.rows[0] == 3 and sorted(sample.rows) == [*range(5), *range(6, 40)]
    assert [sample.alphabet.decode(codes) for codes in sample.codes] == [rows[k] for k in sample.rows]


@pytest.mark.parametrize("method", [cl.HpPCA(noise=(0.7, 1.3)), cl.Merged(inputs=["mi", "mfdca"])], ids=repr)
def test_settings_that_are_sequences_survive_saving(method, tmp_path):
    cl.save(result := cl.analyze(fasta(ROWS), methods=method), tmp_path / "a.nc")
    first, second = (cl.stability(own, method.name, resamples=2) for own in (result, cl.load(tmp_path / "a.nc")))
    xr.testing.assert_identical(first, second)


@dataclass(frozen=True, kw_only=True)
class SameChanges(Corrected):
    name, colour = "same_changes", "darkgreen"
    power: float = 2

    def cost(self, rows, columns, q):
        return Cost(0, 0)

    def fit(self, sample):
        return self.corrected(np.cov((sample.codes != sample.codes[0]).T) ** self.power, sample)


def test_a_users_own_method_works_everywhere(tmp_path, monkeypatch):
    rows = [row[:2] + row[20] + row[3:] for row in ROWS]
    cl.save(cl.analyze(fasta(rows), INPUTS / "clean.pdb", methods=[SameChanges(), "mi"]), tmp_path / "a.nc")
    result = cl.load(tmp_path / "a.nc")
    assert pair_set(cl.top_pairs(result, n=1)) == {(3, 21)}
    assert cl.significance(result, "same_changes").p.sel(i=3, j=21) < 0.01
    assert cl.stability(result, "same_changes", n=3).sel(i=3, j=21) > 0.8
    assert set(Explorer(result).map.plot.spots.data["colour"]) == {"#006400"}
    monkeypatch.delitem(DEFINED, f"{__name__}.SameChanges")
    with pytest.raises(ValueError, match=r"SameChanges, is not defined"):
        cl.significance(result, "same_changes")
