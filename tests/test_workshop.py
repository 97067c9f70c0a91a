import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import covarlab as cl
from covarlab.lab import NOTEBOOKS, copy_notebooks
from covarlab.widgets import Simulator
from covarlab.workshop import PLANTED, check, toy_family

RAW = cl.MI(identity=None, apc=False, zpx=False, gap_power=0, label="raw")
WEIGHTS = cl.MI(identity=0.8, apc=False, zpx=False, gap_power=0, label="weights")
APC = cl.MI(identity=0.8, zpx=False, gap_power=0, label="APC")
ZPX = cl.MI(identity=0.8, gap_power=0, label="ZPX")
EVERY_REPAIR = cl.MI(identity=0.8, gap_power=3, label="every repair")
GAP_WEIGHT = cl.MI(identity=None, apc=False, zpx=False, gap_power=3, label="gap weight")
PERFECT = 2  # the mean of the ranks 1, 2 and 3


def mean_ranks(family, *methods):
    """The planted pairs' mean rank under each method. A tie counts against them."""
    scores = cl.analyze(family, methods=methods).score.sel(algorithm=[method.label for method in methods])
    at_least = [(scores >= scores.sel(i=i, j=j)).sum(["i", "j"]) / 2 for i, j in PLANTED]
    return np.mean(at_least, axis=0)


def test_each_repair_in_turn_improves_the_planted_pairs_ranks():
    for seed in range(20):
        family = toy_family(ancestry=True, conservation=True, gaps=True, seed=seed)
        ranks = mean_ranks(family, RAW, WEIGHTS, APC, ZPX, EVERY_REPAIR)
        assert (np.diff(ranks) < 0).all() and ranks[-1] == PERFECT, seed


def test_with_no_nuisance_raw_mi_is_enough():
    assert all(mean_ranks(toy_family(seed=seed), RAW) == PERFECT for seed in range(5))


@pytest.mark.parametrize(("nuisance", "repair"), [("ancestry", WEIGHTS), ("conservation", APC), ("gaps", GAP_WEIGHT)])
def test_each_nuisance_misleads_and_its_own_repair_undoes_it(nuisance, repair):
    families = [toy_family(**{nuisance: True}, seed=seed) for seed in range(8)]
    before, after = np.transpose([mean_ranks(family, RAW, repair) for family in families])
    assert np.median(before) > 10
    assert (after == PERFECT).all()


def test_the_panel_shows_mi_fooled_by_the_chain():
    panel = Simulator()
    for draw in range(5):
        panel.seed.value = draw
        assert panel.ranks["mi"]["A–C"] == 3
        assert min(panel.ranks[name]["A–C"] for name in ("mfdca", "gremlin")) > 12  # beyond the bars
        assert "<b>mi, mi3d</b>" in panel.status.value
    panel.strength.value = 0
    assert panel.ranks["mi"]["A–B"] > 3
    panel.chain[0].value = 15
    assert "three different" in panel.status.value


RIGHT = {
    "1.1": [2, np.int64(2), "2 rows"],
    "1.2": [0, -0.0, 1e-17, "0 bits"],
    "1.3": [[195, 57], {57, 195}, ("H57", "S195"), "57, 195", "57,195", "His-57 and Ser-195", ("E:57", "E:195")],
    "2.1": [0.25, "0.25", ".25", "0,25", "1/4", "1 / 4", "25%", xr.DataArray(0.25)],
    "3.1": ["5-25", "5–25", "(25, 5)", (np.int64(5), np.int64(25)), pd.DataFrame({"i": [5.0], "j": [25.0]})],
    "3.2": ["gremlin", " GREMLIN ", ["gremlin"]],
    "4.1": [2.28, "about 2.3"],
    "5.1": ["rows", "More rows.", '"rows"'],
}
WRONG = {
    "1.2": [None, "", "1/0", np.nan, print],
    "1.3": [57, (57, 102, 195), (40, 177), "57195", [(57,), 102]],
    "2.1": [0.33, 4, 25, "x", "1/3", (0.25, 0.5)],
    "2.2": [-0.15, "−0.15"],
    "3.1": ["5-15", "5-15-25", 5.25],
    "3.2": ["mi", "mi or gremlin", 3],
    "5.1": ["more", "fewer rows", "rows or methods"],
}


@pytest.mark.parametrize(("answers", "verdict"), [(RIGHT, "✓"), (WRONG, "✗"), ({"2.1": [...]}, "Not answered")])
def test_checks_tell_right_from_wrong_in_any_form(answers, verdict, capsys):
    for exercise, forms in answers.items():
        for answer in forms:
            check(exercise, answer)
            assert capsys.readouterr().out.startswith(verdict), (exercise, answer)


def test_learners_get_no_solutions_and_keep_their_edits(tmp_path):
    copy_notebooks(tmp_path)
    lesson = tmp_path / "workshop/1_covariation.ipynb"
    assert "expected = ...  # your answer" in "".join(
        cell["source"] for cell in json.loads(lesson.read_text())["cells"]
    )
    for original in NOTEBOOKS.glob("workshop/*.ipynb"):
        copy = (tmp_path / "workshop" / original.name).read_text()
        assert "# solution" not in copy
        assert copy.count("# your answer") == original.read_text(encoding="utf-8").count("**Exercise") > 0
    lesson.write_text("mine")
    copy_notebooks(tmp_path, teacher=True)
    assert lesson.read_text() == "mine" and "# solution" in (tmp_path / "workshop/solutions" / lesson.name).read_text()
