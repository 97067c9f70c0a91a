import itertools

import numpy as np
import pytest

import covarlab as cl
from covarlab.models.potts import LETTERS
from covarlab.msa.sample import Sample
from tests.helpers import pair_set


@pytest.mark.parametrize("ancestry", [0, 0.3])
def test_frequencies_are_those_of_the_model(ancestry):
    rng = np.random.default_rng(0)
    fields = rng.normal(size=(3, 3))
    couplings = {(1, 2): rng.normal(size=(3, 3)), (3, 2): rng.normal(size=(3, 3))}
    model = cl.PottsModel(fields, couplings)
    exact = {
        "".join(LETTERS[k] for k in (a, b, c)): np.exp(
            fields[[0, 1, 2], [a, b, c]].sum() + couplings[1, 2][a, b] + couplings[3, 2][c, b]
        )
        for a, b, c in itertools.product(range(3), repeat=3)
    }
    rows = cl.simulate(model, 30_000, ancestry=ancestry).rows
    for row, odds in exact.items():
        assert rows.count(row) / len(rows) == pytest.approx(odds / sum(exact.values()), abs=0.02 if ancestry else 0.008)


def test_a_seed_keeps_its_rows():
    model = cl.plant([(2, 7), (7, 11)], 12, strength=1.3)
    assert cl.simulate(model, 3).rows == ["SDDPFPKKSSKL", "SPKSPSFKLKSL", "FFSLPPSKLDKK"]
    assert cl.simulate(model, 3, ancestry=0.5, gaps=0.2, seed=4).rows == [
        "LFKFFSKKLDKF",
        "P-----KFLDLK",
        "LFKFFSKFLDLF",
    ]


@pytest.mark.parametrize("ancestry", [0, 0.3])
@pytest.mark.parametrize(("alphabet", "letters"), [("protein", "-WYK"), ("nucleotide", "-ACU")])
def test_analysis_gives_back_the_models_positions(alphabet, letters, ancestry):
    positions = [*range(40, 50), *range(53, 70), 90]
    fields = np.tile([0.5, 0, 0, 0], (len(positions), 1))  # gaps are the commonest
    model = cl.PottsModel(fields, {(42, 90): 3 * np.eye(4)}, positions=positions, letters=letters, alphabet=alphabet)
    alignment = cl.simulate(model, 300, ancestry=ancestry)
    assert alignment.alphabet.name == alphabet
    assert "-" not in alignment.rows[0] and "-" in alignment.rows[1]
    result = cl.analyze(alignment, methods="mfdca")
    assert result.i.values.tolist() == positions
    assert pair_set(cl.top_pairs(result, n=1)) == {(42, 90)}


def test_a_fitted_model_gives_rows_like_its_familys():
    codes = cl.read_alignment(cl.example("rhomboid")[0]).codes
    family = Sample(codes[:, codes[0] != 20][:, 20:60])
    drawn = Sample(cl.simulate(cl.Gremlin().model(family), 2000).codes)
    assert np.corrcoef(family.counts(family.usual_weights).ravel(), drawn.counts().ravel())[0, 1] > 0.97
    pairs = np.triu_indices(40, 3)
    real, found = (np.argsort(-cl.Gremlin().fit(sample).score[pairs]) for sample in (family, drawn))
    assert len(set(real[:10]) & set(found[:20])) >= 6  # of 703 pairs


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
