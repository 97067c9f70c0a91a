"""Whether chains covary: true pairings pass, and each kind of false one fails."""

from dataclasses import replace

import numpy as np
import pytest

import covarlab as cl
from covarlab.analysis import partnership as module
from covarlab.analysis.partnership import partnership
from covarlab.errors import InputError
from covarlab.models.pairing_nulls import Trial
from covarlab.msa.alphabet import PROTEIN

COLUMNS = 25
ROWS = 361  # the query, and three paralogs in each of 120 species
SPECIES = [f"OX={(k + 2) // 3}" for k in range(ROWS)]


def chains(seed=0, coupled=5, count=2):
    """Unrelated rows, but that the last two chains mostly agree in their first `coupled` columns."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(8, 12, (count, ROWS, COLUMNS), np.uint8)
    agree = rng.random((ROWS, coupled)) < 0.85
    codes[-1, :, :coupled] = np.where(agree, codes[-2, :, :coupled], codes[-1, :, :coupled])
    return list(codes)


def on_one_tree(seed):
    """Two chains whose columns each change alone, along a tree with a few long branches near its root."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(8, 12, (1, 2 * COLUMNS), np.uint8)
    for change in (0.6, 0.4, 0.3, *[0.1] * 5):
        codes = np.repeat(codes, 2, axis=0)
        codes = np.where(rng.random(codes.shape) < change, rng.integers(8, 12, codes.shape, np.uint8), codes)
    return np.hsplit(codes, 2)


def family(codes, titles=None):
    return cl.Alignment.from_rows(map(PROTEIN.decode, codes), descriptions=titles)


def joined(codes, titles=None):
    return replace(family(np.hstack(codes), titles), lengths=tuple(own.shape[1] for own in codes))


def judged(alignment, **options):
    return partnership(cl.analyze(alignment, methods="mi"), **options)


def test_coupled_chains_pass_and_the_verdict_says_on_what():
    found = judged(joined(chains()))
    assert found.p < 0.001 and (found.paired_rows, found.effective_rows) == (ROWS, ROWS)
    assert found.verdict.startswith("The chains covary") and "361 paired rows" in found.verdict
    assert "close relatives" in found.verdict and "species" not in found.verdict and "matching" not in found.verdict


def test_ancestry_alone_does_not_pass():
    found = [judged(joined(on_one_tree(seed))) for seed in range(10)]
    assert sum(own.p < 0.05 for own in found) <= 1
    assert max(found, key=lambda own: own.p).verdict.startswith("No sign that the chains covary")


def test_shared_fragments_do_not_pass():
    first, second = chains(coupled=0)
    first[1::2, :8] = second[1::2, :8] = PROTEIN.gap
    assert judged(joined([first, second])).p > 0.05


def test_wrong_paralogs_fail_only_because_the_species_are_known():
    first, second = chains()
    shuffled = np.lexsort((np.random.default_rng(1).random(ROWS), (np.arange(ROWS) + 2) // 3))
    assert judged(joined([first, second], SPECIES)).p < 0.001
    assert judged(joined([first, second[shuffled]])).p < 0.05  # a third of the pairs are still right
    found = judged(joined([first, second[shuffled]], SPECIES))
    assert found.p > 0.05 and "within species" in found.verdict


def test_strains_of_one_species_are_not_taken_for_paralogs():
    twice = np.repeat(np.arange(ROWS), 2)
    found = judged(joined([own[twice] for own in chains()], [f"OX={k}" for k in twice]))
    assert found.p < 0.001 and "within species" not in found.verdict


@pytest.mark.parametrize(("coupled", "passes"), [(6, True), (0, False)])
def test_matched_paralogs_are_held_against_the_same_matching(coupled, passes):
    found = judged(cl.pair_alignments(*(family(own, SPECIES) for own in chains(coupled=coupled))))
    assert (found.p < 0.05) == passes
    assert "Paralog matching chose 360" in found.verdict and "same matching" in found.verdict


def test_three_chains_name_the_two_that_covary():
    found = judged(joined(chains(count=3)))
    assert found.p == pytest.approx(3e-4) and "of B and C" in found.verdict and "A and B, p = " in found.verdict


def test_deep_alignments_are_thinned_and_it_is_said(monkeypatch):
    monkeypatch.setattr(module, "MOST_ROWS", 200)
    found = judged(joined(chains()))
    assert found.p < 0.05 and found.paired_rows == ROWS and "on 200 of the rows" in found.verdict


def test_unpaired_rows_do_not_count():
    first, second = chains()
    first[10:150] = second[150:] = PROTEIN.gap
    found = judged(joined([first, second]))
    assert (found.p, found.paired_rows) == (1, 10) and found.verdict.startswith("Too few")


def test_a_chain_that_never_varies_gives_no_sign():
    first, second = chains()
    assert judged(joined([first, np.tile(second[0], (ROWS, 1))])).p == 1


def test_the_answer_depends_on_the_seed_alone_and_is_kept():
    alignment = joined(chains(coupled=0))
    result = cl.analyze(alignment, methods="mi")
    assert partnership(result) is partnership(result)
    assert judged(alignment[np.r_[0, ROWS - 1 : 0 : -1]]) == partnership(result) != partnership(result, seed=1)


def test_one_chain_is_refused():
    with pytest.raises(InputError, match="scored as one chain"):
        judged(family(chains()[0]))


def test_p_from_few_draws_holds_for_a_null_with_a_long_tail():
    draws = np.random.default_rng(0).gumbel(10, 1, (2000, 13))
    assert 0.02 < np.mean([Trial(own[0], own[1:]).p < 0.05 for own in draws]) < 0.05


def test_assess_keeps_its_promise_to_within_the_chains():
    first, second = on_one_tree(0)
    verdict = cl.assess(joined([first, second])).attrs["verdict"]
    assert "Within each chain, expect" in verdict and "256 paired rows" in verdict and "another test" in verdict
    assert "chain" not in cl.assess(family(first)).attrs["verdict"]


def test_a_toxin_covaries_with_its_own_antitoxin_only(shared):
    alignment = cl.read_alignment(shared / "complexes" / "3G5O_A_3G5O_B.a3m.gz")
    first, second = np.hsplit(alignment.codes, [alignment.lengths[0]])
    shuffled = np.r_[0, 1 + np.random.default_rng(0).permutation(len(second) - 1)]
    assert judged(alignment).p < 0.05 < judged(joined([first, second[shuffled]])).p
