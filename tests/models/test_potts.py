import itertools
import pickle

import numpy as np
import pytest

import covarlab as cl
from covarlab.msa.alphabet import NUCLEOTIDE, PROTEIN
from covarlab.msa.sample import Sample

FIELDS = np.arange(6.0).reshape(3, 2)
TABLE = np.array([[1.0, 2], [3, 4]])


def test_a_models_own_labels():
    model = cl.PottsModel(FIELDS, {(3, 1): TABLE})
    assert model.fields.dims == ("i", "letter")
    assert model.fields.sel(i=2, letter="K") == 3
    assert model.couplings[3, 1].dims == ("letter_i", "letter_j")
    assert model.couplings[3, 1].sel(letter_i="D", letter_j="K") == 2
    np.testing.assert_array_equal(model.couplings[1, 3], TABLE.T)


def test_couplings_are_a_read_only_mapping_of_the_coupled_pairs():
    couplings = cl.PottsModel(FIELDS, {(9, 4): TABLE, (4, 9): TABLE}, positions=[4, 5, 9]).couplings
    assert list(couplings) == [(4, 9)]
    assert (9, 4) in couplings and (4, 5) not in couplings and (1, 2) not in couplings
    np.testing.assert_array_equal(couplings[4, 9], TABLE + TABLE.T)
    assert not couplings[4, 5].any()
    for key in [(1, 2), (4, 4), 4]:
        with pytest.raises(KeyError, match="not a pair"):
            couplings[key]
    with pytest.raises(ValueError, match="read-only"):
        couplings[4, 9].values[0, 0] = 1


def test_a_model_is_rebuilt_from_its_parts_with_no_copy():
    model = cl.PottsModel(FIELDS, {(9, 4): TABLE}, positions=[4, 5, 9], letters="W-")
    dense = model.couplings.array.values
    for other in (
        cl.PottsModel(FIELDS, dense, positions=[4, 5, 9], letters=["W", "-"], alphabet=PROTEIN),
        cl.PottsModel(model.fields, model.couplings),
    ):
        assert other.fields.equals(model.fields)
        assert other.couplings.array.equals(model.couplings.array)
        assert np.shares_memory(other.couplings.array.values, dense)
    assert pickle.loads(pickle.dumps(model)).couplings.array.equals(model.couplings.array)


def test_score_is_the_sum_of_fields_and_couplings():
    model = cl.PottsModel(FIELDS, {(3, 1): TABLE}, letters="AC")
    for a, b, c in itertools.product(range(2), repeat=3):
        row = "".join("AC"[k] for k in (a, b, c))
        assert model.score(row) == FIELDS[0, a] + FIELDS[1, b] + FIELDS[2, c] + TABLE[c, a]
    assert model.score(["xAC.C"]) == model.score("ACC")
    for row in ("AC", "ACW"):
        with pytest.raises(cl.InputError, match="each of the 3 positions"):
            model.score(row)


@pytest.mark.parametrize(
    ("fields", "couplings", "options", "message"),
    [
        (np.zeros(3), {}, {}, "positions × letters"),
        ([[0, 1], [0]], {}, {}, "array of numbers"),
        (FIELDS * np.nan, {}, {}, "NaN"),
        (np.zeros((3, 21)), {}, {}, "must name 21"),
        (FIELDS, {}, {"letters": "AA"}, "2 different"),
        (FIELDS, {}, {"letters": "AU"}, "alphabet="),
        (FIELDS, {}, {"alphabet": "dna"}, "nucleotide"),
        (FIELDS, {}, {"positions": [1, 3, 2]}, "rising"),
        (FIELDS, {}, {"positions": (1, 3)}, "3 whole numbers"),
        (FIELDS, {(0, 1): TABLE}, {}, "from 1 to 3"),
        (FIELDS, {(2, 2): TABLE}, {}, "two different"),
        (FIELDS, {(1, 2): np.eye(3)}, {}, "Give 2 × 2"),
        (FIELDS, {(1, 2): TABLE * np.nan}, {}, "NaN"),
        (FIELDS, np.zeros((3, 3, 2, 2)), {}, r"must be \(3, 2, 3, 2\)"),
        (FIELDS, np.triu(np.ones((6, 6)), 3).reshape(3, 2, 3, 2), {}, "both orders"),
        (FIELDS, np.ones((3, 2, 3, 2)), {}, "0 with itself"),
    ],
)
def test_a_bad_model_is_refused(fields, couplings, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.PottsModel(fields, couplings, **options)


@pytest.mark.parametrize("method", [cl.Gremlin(), cl.PlmDCA()])
@pytest.mark.parametrize("alphabet", [PROTEIN, NUCLEOTIDE], ids=["protein", "RNA"])
def test_a_fitted_model_is_labelled_by_position_and_letter(method, alphabet):
    rows = ["AGCC", "AGUC", "C-CC", "C-AC", "C-UC"]
    sample = Sample(np.array([alphabet.encode(row) for row in rows]), alphabet)
    model = method.model(sample)
    assert (model.positions.tolist(), model.letters, model.alphabet) == ([1, 2, 3, 4], alphabet.symbols, alphabet)
    assert model.fields.sel(i=4).idxmax() == "C"
    block = model.couplings[1, 2]
    assert block.sel(letter_i="A", letter_j="G") > 0 > block.sel(letter_i="A", letter_j="-")
    assert method.fit(sample).details == {"minimum": model.minimum, "iterations": model.iterations}
    cl.PottsModel(model.fields, model.couplings, alphabet=alphabet)  # which checks the symmetry
