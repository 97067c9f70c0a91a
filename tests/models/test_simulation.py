import itertools
import json

import numpy as np
import pytest

import covarlab as cl
from covarlab.lab import copy_notebooks
from covarlab.models.simulation import LETTERS
from covarlab.widgets import Simulator
from covarlab.workshop import check
from tests.helpers import pair_set


@pytest.mark.parametrize("ancestry", [0, 0.3])
def test_frequencies_are_those_of_the_model(ancestry):
    rng = np.random.default_rng(0)
    model = cl.PottsModel(rng.normal(size=(3, 3)), {(1, 2): rng.normal(size=(3, 3)), (3, 2): rng.normal(size=(3, 3))})
    exact = {
        "".join(LETTERS[k] for k in (a, b, c)): np.exp(
            model.fields[[0, 1, 2], [a, b, c]].sum() + model.couplings[1, 2][a, b] + model.couplings[3, 2][c, b]
        )
        for a, b, c in itertools.product(range(3), repeat=3)
    }
    rows = cl.simulate(model, 30_000, ancestry=ancestry).rows
    for row, odds in exact.items():
        assert rows.count(row) / len(rows) == pytest.approx(odds / sum(exact.values()), abs=0.02 if ancestry else 0.008)


def test_gaps_and_ancestry():
    model = cl.plant([])
    assert np.mean(cl.simulate(model, 2000, gaps=0.2).codes == 20) == pytest.approx(0.2, abs=0.01)
    related, free = (cl.assess(cl.simulate(model, 300, ancestry=k)).attrs["effective_depth"] for k in (0.8, 0))
    assert related < free / 3


@pytest.mark.parametrize("method", ["gremlin", "plmdca", "mfdca"])
def test_direct_methods_recover_planted_pairs(method):
    planted = {(5, 15), (15, 25), (2, 9), (20, 28)}
    result = cl.analyze(cl.simulate(cl.plant(planted), 800, ancestry=0.3, gaps=0.03), methods=method)
    assert pair_set(cl.top_pairs(result, n=4, min_separation=3)) == planted


def test_the_panel_shows_mi_fooled_by_the_chain():
    panel = Simulator()
    assert panel.ranks["mi"]["A–C"] == 3 < min(panel.ranks[name]["A–C"] for name in ("mfdca", "gremlin"))
    assert "<b>mi, mi3d</b>" in panel.status.value
    panel.strength.value = 0
    assert panel.ranks["mi"]["A–B"] > 3
    panel.chain[0].value = 15
    assert "three different" in panel.status.value


def test_checks_tell_right_from_wrong(capsys):
    for exercise, answer, verdict in (
        ("1.3", [195, 57], "✓"),
        ("1.3", 57, "✗"),
        ("2.1", 0.33, "✗"),
        ("2.1", "x", "✗"),
        ("2.1", ..., "Not"),
    ):
        check(exercise, answer)
        assert capsys.readouterr().out.startswith(verdict)


def test_learners_get_no_solutions_and_keep_their_edits(tmp_path):
    copy_notebooks(tmp_path)
    lesson = tmp_path / "workshop/1_covariation.ipynb"
    assert "expected = ...  # your answer" in "".join(
        cell["source"] for cell in json.loads(lesson.read_text())["cells"]
    )
    assert not any("# solution" in path.read_text() for path in tmp_path.rglob("*.ipynb"))
    lesson.write_text("mine")
    copy_notebooks(tmp_path, teacher=True)
    assert lesson.read_text() == "mine" and "# solution" in (tmp_path / "workshop/solutions" / lesson.name).read_text()
