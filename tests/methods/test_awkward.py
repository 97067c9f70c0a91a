"""Alignments that break careless methods."""

import numpy as np
import pytest

import covarlab as cl
from tests.helpers import INPUTS, PAPER_METHODS, ROWS, fasta

INVARIANT = ["W" + row[:15] + "CC" + row[15:] for row in ROWS]
CASES = {
    "two rows": ROWS[:2],
    "fewer rows than columns": ROWS[:6],
    "invariant columns": INVARIANT,
    "nearly empty columns": [("WY" if k < 2 else "--") + row for k, row in enumerate(INVARIANT)],
    "many identical rows": INVARIANT[:4] * 50,
    "fragments": [*INVARIANT, *(row[:9] + "-" * 24 for row in INVARIANT), "-" * 33],
    "four columns": [row[:4] for row in ROWS],
    "two varying columns": ["WWWWWW" + row[:2] + "YYYYYYYY" for row in ROWS],
}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("case", CASES)
def test_scores_are_finite_and_invariant_columns_rank_last(case, preset):
    rows = CASES[case]
    result = cl.analyze(fasta(rows), methods=PAPER_METHODS, preset=preset)
    off_diagonal = ~np.eye(result.sizes["i"], dtype=bool)
    kept = [row for row, used in zip(rows, result.row_used.values, strict=True) if used]
    invariant = np.array([len(set(column)) == 1 for column in zip(*kept, strict=True)])
    dull = np.logical_or.outer(invariant, invariant)
    for scores, raw in zip(result.score.values, result.raw.values, strict=True):
        np.testing.assert_array_equal(np.isfinite(scores) & np.isfinite(raw), off_diagonal)
        np.testing.assert_array_equal(scores, scores.T)
        if preset == "default" and dull.any():
            assert np.nanmax(scores[dull]) < np.nanmin(scores[~dull])


def test_nearly_empty_columns_are_left_out_of_the_fit():
    wide, narrow = (
        cl.analyze(fasta(CASES[case]), methods="mfdca") for case in ("nearly empty columns", "invariant columns")
    )
    np.testing.assert_array_equal(wide.score[0, 2:, 2:], narrow.score[0])
    assert wide.score.sel(i=1).max() < wide.score.sel(i=slice(4, 18), j=slice(4, 18)).min()


def test_shuffling_the_rows_changes_nothing():
    shuffled = [ROWS[0], *np.random.default_rng(0).permutation(ROWS[1:])]
    np.testing.assert_array_equal(*(cl.analyze(fasta(rows), methods=PAPER_METHODS).score for rows in (ROWS, shuffled)))


def test_no_variation_is_an_error():
    with pytest.raises(ValueError, match="no variation"):
        cl.analyze(fasta(ROWS[:1] * 9))


@pytest.mark.parametrize("method", [cl.Gremlin, cl.PlmDCA, cl.Psicov, cl.SlPsicov])
def test_a_solver_that_stops_short_says_so(method):
    with pytest.raises(cl.ConvergenceError, match="max_iterations"):
        cl.analyze(INPUTS / "clean.fasta", methods=method(max_iterations=1))


def test_settings_are_used_and_recorded():
    stiff = cl.Gremlin(coupling_penalty=2, label="stiff")
    result = cl.analyze(INPUTS / "clean.fasta", methods=["merged", stiff], preset="paper")
    assert result.algorithm.values.tolist() == ["merged", "stiff", "mi3d", "plmdca", "gremlin"]
    assert cl.settings(result)["methods"]["stiff"].items() >= {"coupling_penalty": 2, "identity": None}.items()
    assert result.raw.sel(algorithm="stiff").max() < result.raw.sel(algorithm="gremlin").max() / 2
    with pytest.raises(ValueError, match="Give one of them a label"):
        cl.analyze(INPUTS / "clean.fasta", methods=["mi", cl.MI(identity=0.5)])
    with pytest.raises(ValueError, match="a share"):
        cl.MI(identity=90)


@pytest.mark.parametrize(
    ("method", "setting", "value"),
    [
        *((method, "max_iterations", 1e4) for method in (cl.Gremlin, cl.PlmDCA, cl.Psicov, cl.SlPsicov)),
        (cl.MI4DSampled, "matchings", 2.5),
        (cl.MI4DSampled, "seed", -1),
        (cl.Consensus, "member", -1),
    ],
)
def test_a_count_must_be_a_whole_number(method, setting, value):
    with pytest.raises(cl.InputError, match=f"{setting}={value} must be a whole number"):
        method(**{setting: value})
    assert getattr(method(**{setting: np.int64(3)}), setting) == 3


def test_a_member_that_the_network_lacks_is_refused():
    with pytest.raises(cl.InputError, match=r"no member 5\. Give one from 0 to 4"):
        cl.analyze(fasta(ROWS), methods=cl.Consensus(member=5))
