"""Statistical coupling analysis, against its formula, another program, planted sectors and trypsin's."""

import json
from itertools import product

import numpy as np
import pytest
import xarray as xr

import covarlab as cl
from benchmarks.sectors import jaccard, scored_codes
from covarlab.analysis.numbering import residue_names
from covarlab.models import sca
from covarlab.msa.alphabet import NUCLEOTIDE, PROTEIN
from covarlab.work import Workers
from tests.helpers import FIXTURES

COCOATREE = json.loads((FIXTURES / "cocoatree_matrices.json").read_text())
PLANTED = [{1, 8, 15, 22, 29}, {34, 41, 48, 55, 62}]


def planted(alphabet=PROTEIN, rows=300):
    """Random columns, but for two sets that each follow a coin of their own."""
    rng = np.random.default_rng(0)
    codes = rng.integers(0, alphabet.gap, (rows, 80))
    for positions in PLANTED:
        codes[:, np.array(sorted(positions)) - 1] = rng.integers(0, 2, (rows, 1))
    return codes


def analysed(codes, alphabet=PROTEIN, names=None, **options):
    return cl.analyze(cl.Alignment.from_rows(map(alphabet.decode, codes), names), methods="mi", **options)


def coupled(found):
    """The sectors that are clearly more than conserved, by their first positions."""
    return sorted((set(found.i.values[own].tolist()) for own in found.member.values[found.excess > 2]), key=min)


def by_formula(codes, weights, symbols):
    """The paper's sums, over the first so many symbols."""
    weights = weights / weights.sum()
    single = (np.einsum("s,sia->ia", weights, np.eye(21)[codes]) + 0.03 / 21) / 1.03
    gaps = single[:, 20].mean()
    background = (np.r_[(1 - gaps) * sca._BACKGROUND, gaps] + 0.03 / 21) / 1.03
    slope = np.log(single * (1 - background) / ((1 - single) * background))
    squares = np.zeros((codes.shape[1],) * 2)
    for i, j, a, b in product(range(len(single)), range(len(single)), range(symbols), range(symbols)):
        joint = (weights @ ((codes[:, i] == a) & (codes[:, j] == b)) + 0.03 / 21**2) / 1.03
        squares[i, j] += (slope[i, a] * slope[j, b] * (joint - single[i, a] * single[j, b])) ** 2
    return np.sqrt(squares)


def case(name):
    codes = np.array([PROTEIN.encode(row) for row in COCOATREE[name]["rows"]])
    weights = np.array(COCOATREE[name]["weights"])
    with Workers("test") as workers:
        return codes, weights, sca.coupling_matrix(codes, weights, PROTEIN, workers)


def test_without_gaps_the_matrix_is_cocoatrees():
    np.testing.assert_allclose(case("no gaps")[2], COCOATREE["no gaps"]["matrix"], atol=1e-3)


def test_with_gaps_it_lacks_only_cocoatrees_terms_for_the_gap():
    codes, weights, matrix = case("gaps")
    assert (codes == PROTEIN.gap).any()
    np.testing.assert_allclose(by_formula(codes, weights, 21), COCOATREE["gaps"]["matrix"], atol=1e-6)
    np.testing.assert_allclose(matrix, by_formula(codes, weights, 20), atol=1e-10)


def test_trypsin_has_halabis_sectors(trypsin):
    found = cl.sectors(trypsin, n=3)
    assert found.sector.values.tolist() == [1, 2, 3] and found.member.sum("sector").max() == 1
    assert jaccard(list(found.member.values), found, FIXTURES / "trypsin_sectors.csv") >= 0.52
    catalytic, pocket = (found.member.sel(i=cl.position(trypsin, name)).idxmax() for name in ("S195", "D189"))
    assert found.excess.sel(sector=catalytic) < 1.5 and found.excess.sel(sector=pocket) > 3
    assert residue_names(found).tolist() == residue_names(trypsin).tolist()


def test_shuffled_columns_have_no_sectors(trypsin, tmp_path):
    codes = scored_codes(trypsin)[:500]
    codes[1:] = np.random.default_rng(0).permuted(codes[1:], axis=0)
    found = cl.sectors(analysed(codes))
    assert found.member.shape == (0, 223) and found.projection.shape == (0, 500)
    cl.save(found, tmp_path / "none.nc")
    assert cl.load(tmp_path / "none.nc").identical(found)


@pytest.mark.parametrize("alphabet", [PROTEIN, NUCLEOTIDE], ids=["protein", "RNA"])
def test_planted_sectors_are_found_and_their_projections_part_the_rows(alphabet):
    codes = planted(alphabet)
    found = cl.sectors(analysed(codes, alphabet))
    assert coupled(found) == PLANTED
    for positions in PLANTED:
        along = found.projection.sel(sector=found.member.sel(i=min(positions)).idxmax())
        assert abs(np.corrcoef(along, codes[:, min(positions) - 1])[0, 1]) > 0.9


def test_the_rows_order_changes_nothing(tmp_path):
    codes, names = planted(), np.array([f"s{k}" for k in range(300)])
    order = np.r_[0, 1 + np.random.default_rng(1).permutation(299)]
    found = cl.sectors(analysed(codes, names=names.tolist()))
    other = cl.sectors(analysed(codes[order], names=names[order].tolist()))
    xr.testing.assert_identical(found.drop_dims("row"), other.drop_dims("row"))
    xr.testing.assert_allclose(found.projection[:, order].drop_vars("row"), other.projection.drop_vars("row"))
    cl.save(found, tmp_path / "sectors.nc")
    assert cl.load(tmp_path / "sectors.nc").identical(found)


def test_gaps_and_invariant_columns_make_no_sector():
    codes = planted()
    codes[:, 2] = 7
    codes[1:200, 3] = PROTEIN.gap
    codes[1:60, 70:] = PROTEIN.gap  # a ragged end
    codes[280:, 10:] = PROTEIN.gap  # fragments, which analyze drops
    found = cl.sectors(analysed(codes))
    assert coupled(found) == PLANTED
    assert found.i[found.loading.isnull().all("sector")].values.tolist() == [3, 4]
    assert found.row.values.tolist() == list(range(280)) and found["name"][-1] == "row280"


def test_a_cut_result_has_the_sectors_of_what_is_left():
    part = slice(31, 80)
    found = cl.sectors(analysed(planted()).sel(i=part, j=part))
    assert found.i.values.tolist() == list(range(31, 81)) and coupled(found) == PLANTED[1:]


def test_chains_with_different_rows_use_those_that_cover_both_or_are_taken_apart():
    codes = planted(rows=600)
    codes[300:450, :30] = codes[450:, 30:] = PROTEIN.gap
    result = analysed(codes, lengths=[30, 50])
    found = cl.sectors(result)
    assert result.sizes["block"] == 3 and found.attrs["rows"] == 300 and coupled(found) == PLANTED
    first = found.projection.sel(sector=found.member.sel(i=1).idxmax())
    assert found.row[first.isnull()].values.tolist() == list(range(300, 450))

    unpaired = analysed(codes[np.r_[0, 300:600]], lengths=[30, 50])
    with pytest.raises(cl.InputError, match=r"only 1 row.*cutting the result"):
        cl.sectors(unpaired)
    assert coupled(cl.sectors(unpaired.sel(i=slice(31, 80), j=slice(31, 80)))) == PLANTED[1:]


def test_what_cant_be_done_is_refused(clean):
    for n in (0, 2.5, "3", 1000):
        with pytest.raises(cl.InputError, match="whole number from 1 to"):
            cl.sectors(clean, n)
    with pytest.raises(cl.InputError, match="too few for sectors"):
        cl.sectors(clean.isel(i=[0, 1], j=[0, 1]))
