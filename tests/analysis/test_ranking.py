from functools import partial

import pytest

import covarlab as cl
from covarlab.widgets import Explorer
from tests.helpers import INPUTS

TAKE_N = [cl.top_pairs, cl.agreement, cl.overlap, cl.contacts_found, cl.transitivity_by_separation, cl.stability]
OTHERS = [cl.chance, cl.precision_by_range, cl.periodicity, cl.significance, Explorer]
OTHERS += [partial(cl.with_structure, structure=INPUTS / "clean.pdb")]


@pytest.mark.parametrize("analysis", TAKE_N)
def test_a_share_of_the_length_is_rounded_down(analysis, clean):
    assert analysis(clean, n=30 / 4).equals(analysis(clean, n=7))
    with pytest.raises(ValueError, match="zero or more"):
        analysis(clean, n=-1)


@pytest.mark.parametrize("analysis", [*TAKE_N, *OTHERS])
def test_a_result_that_was_cut_wrongly_is_refused(analysis, clean):
    with pytest.raises(ValueError, match="Cut both alike"):
        analysis(clean.sel(i=slice(1, 10), j=slice(21, 30)))
    with pytest.raises(ValueError, match="give a list"):
        analysis(clean.sel(algorithm="mi3d"))


def test_a_part_of_a_result_keeps_its_pairs_and_labels(clean):
    expected = cl.top_pairs(clean, n=999).query("i >= 5 and j <= 20").reset_index(drop=True)
    assert cl.top_pairs(clean.sel(i=slice(5, 20), j=slice(5, 20)), n=999).reset_index(drop=True).equals(expected)


@pytest.mark.parametrize("n", [0, 1, 7, 100, 10_000])
def test_the_best_few_are_the_start_of_the_whole_ranking_even_among_ties(clean, n):
    tied = clean.assign(score=clean.score.round())
    scores = tied.score[0].to_series().dropna()
    whole = sorted((pair for pair in scores.index if pair[1] - pair[0] >= 6), key=lambda pair: -scores[pair])
    assert list(cl.top_pairs(tied, n=n)[["i", "j"]].itertuples(index=False, name=None)) == whole[:n]
