import io
import math

import numpy as np
import pytest

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.parts import precisions, side_by_side
from covarlab.msa.parts import find_parts
from covarlab.widgets import Explorer, export
from tests.helpers import ROWS, fasta, pair_set

METHODS = ["mi3d", "mfdca"]


def planted(pairs, columns, rows, seed):
    return cl.simulate(cl.plant(pairs, columns, symbols=12, strength=3, seed=seed), rows, seed=seed)


A, B = planted([(5, 45), (20, 60)], 70, 300, 1), planted([(3, 30), (12, 38)], 40, 200, 2)


def spans(size, *groups):
    """Rows that cover (first, end), so many times each."""
    columns = np.arange(size)
    return np.array([(first <= columns) & (columns < end) for first, end, count in groups for _ in range(count)])


def starts(present):
    return (np.flatnonzero(np.diff(find_parts(present, np.zeros(present.shape[1], int)))) + 1).tolist()


@pytest.mark.parametrize(
    ("present", "cuts"),
    [
        (spans(200, (0, 130, 500), (130, 200, 40)), [130]),
        (spans(60, (0, 30, 40), (30, 60, 40)), [30]),
        (spans(200, (0, 130, 300), (130, 200, 300), (0, 200, 200)), [130]),
        (spans(300, (0, 100, 50), (100, 200, 50), (200, 300, 50)), [100, 200]),
        (spans(300, (100, 200, 50)), [100, 200]),
        (spans(260, (0, 100, 90), (160, 260, 90)), [100, 160]),
        (spans(300, (0, 200, 900), (0, 300, 60)), [200]),
        (np.vstack([~spans(400, (100, 250, 80)), spans(400, (100, 250, 30))]), [100, 250]),
        (spans(200, (0, 150, 900), (0, 200, 60)), []),
        (spans(200, (0, 200, 100), (0, 70, 100), (140, 200, 100)), []),
        (spans(200, (10, 185, 100)), []),
    ],
    ids=["two", "halves", "overlap", "three", "middle", "linker", "nested", "inserted", "tail", "fragments", "tags"],
)
def test_where_a_chain_is_cut(present, cuts):
    assert starts(present) == cuts


def test_scattered_fragments_make_no_cut_but_scattered_hits_alone_are_scored():
    rng = np.random.default_rng(0)
    scattered = spans(240, *((first, first + 80, 1) for first in rng.integers(0, 161, 900)))
    assert starts(np.vstack([spans(240, (0, 240, 300)), scattered])) == []
    rows = planted([(55, 80), (160, 185)], 240, 901, 3).rows
    hits = ["".join(np.where(kept, list(row), "-")) for row, kept in zip(rows[1:], scattered, strict=True)]
    assert pair_set(cl.top_pairs(cl.analyze(fasta([rows[0], *hits]), methods="gremlin"), n=2)) == {(55, 80), (160, 185)}


def test_no_single_domain_of_the_benchmark_is_cut(shared):
    for name, columns in index("contacts")["columns"].items():
        present = family(name)[0].codes[1:] != 20
        assert starts(present) == starts(present[:: max(1, len(present) // columns)]) == []


@pytest.mark.parametrize("is_complex", [False, True])
def test_each_part_is_scored_as_if_alone(is_complex, tmp_path):
    result = cl.analyze(side_by_side(A, B, both=6, lengths=is_complex), methods=[*METHODS, "consensus"])
    for alone, own in ((A, slice(0, 70)), (B, slice(70, 110))):
        expected, part = cl.analyze(alone, methods=result.algorithm.values), result.isel(i=own, j=own)
        np.testing.assert_array_equal(part.raw, expected.raw)
        np.testing.assert_array_equal(part.probability, expected.probability)
        np.testing.assert_allclose(cl.conservation(part), cl.conservation(expected))
        np.testing.assert_allclose(cl.top_pairs(part, "mi3d").score.corr(cl.top_pairs(expected, "mi3d").score), 1)
    assert result[["score", "raw", "probability"]].sel(i=slice(1, 70), j=slice(71, 110)).isnull().to_array().all()
    assert pair_set(cl.top_pairs(result, "mfdca", 4)) == {(5, 45), (20, 60), (73, 100), (82, 108)}
    region = "chain A and chain B" if is_complex else "positions 1–70 and positions 71–110"
    assert f"Not scored: pairs between {region}. Too few rows cover that: only 7 do" in cl.summary(result)
    assert "scored from 200 rows" in cl.summary(result) and result.attrs["fragments_dropped"] == 0

    cl.save(result, tmp_path / "a.nc")
    explorer = Explorer(cl.load(tmp_path / "a.nc"), pair=(5, 80))
    hatched = explorer.map.plot.figure.select_one({"name": "not scored"}).data_source.data
    assert sorted(zip(hatched["left"], hatched["bottom"], strict=True)) == [(0.5, 110.5), (70.5, 70.5)]
    assert all(explorer.open_tab(tab) for tab in explorer.tab_titles)
    assert "not scored" in export(result, tmp_path / "a.svg")[0].read_text()


def test_pairs_between_parts_come_from_the_rows_that_cover_both():
    both = planted([(5, 45), (20, 60), (30, 90)], 110, 150, 4).rows
    unpaired = [row + "-" * 40 for row in A.rows] + ["-" * 70 + row for row in B.rows]
    result, paired = (cl.analyze(fasta(rows), methods=METHODS, lengths=[70, 40]) for rows in (both + unpaired, both))
    between = {"i": slice(1, 70), "j": slice(71, 110)}
    np.testing.assert_array_equal(result.raw.sel(between), paired.raw.sel(between))
    assert pair_set(cl.top_pairs(result, n=1, min_separation=math.inf)) == {(30, 90)}
    np.testing.assert_allclose(cl.combinations(result, 30, 90).observed, cl.combinations(paired, 30, 90).observed)
    fdr = cl.significance(result, "mi3d", shuffles=60).fdr
    assert fdr.sel(i=30, j=90) < 0.05 and fdr.sel(i=73, j=100) < 0.05 and (fdr < 0.05).sum() < 30
    assert cl.stability(result, "mfdca", 5, resamples=4).sel(i=5, j=45) == 1


def test_a_shallow_part_does_not_swamp_the_ranking():
    result = cl.analyze(side_by_side(A, B, both=25, lengths=True), methods="mi3d")
    assert result.score.sel(i=1, j=80).notnull()
    assert pair_set(cl.top_pairs(result, n=4)) == {(5, 45), (20, 60), (73, 100), (82, 108)}


def test_hits_that_cover_a_third_of_the_query():
    rows = ["W" * 30 + ROWS[0] + "Y" * 30, *("-" * 30 + row + "-" * 30 for row in ROWS[1:])]
    result = cl.analyze(fasta(rows))
    middle = result.sel(i=slice(31, 60), j=slice(31, 60))
    np.testing.assert_array_equal(middle.score, cl.analyze(fasta(ROWS)).score)
    assert result.probability.count() == middle.probability.count()
    assert "Not scored: positions 1–30; positions 61–90" in cl.summary(result)
    assert cl.assess(fasta(rows)).attrs["verdict"].startswith("Positions 1–30: Too few rows")


def test_colabfolds_unpaired_rows_alone():
    """Its first row is then only the first chain."""
    rows = [row + "-" * 40 for row in A.rows] + ["-" * 70 + row[:9] + "ww" + row[9:] for row in B.rows[1:]]
    rows.insert(len(A), "-" * 70 + B.rows[0])
    result = cl.analyze(io.StringIO("#70,40\t1,1\n" + fasta(rows).getvalue()), methods="mfdca")
    assert "".join(result.residue_i.values) == A.rows[0] + B.rows[0]
    assert pair_set(cl.top_pairs(result, n=4)) == {(5, 45), (20, 60), (73, 100), (82, 108)}
    assert "between chain A and chain B. Too few rows cover that: only the reference does" in cl.summary(result)


def test_filters_apply_within_each_part():
    filters = {"max_column_gaps": 0.2, "max_redundancy": 0.9}
    result = cl.analyze(side_by_side(A, B), methods="mi", filters=filters)
    assert (result.sizes["i"], result.attrs["rows"]) == (110, 499)


def test_two_real_families_keep_their_precision(shared):
    names = "1fk5A", "1ctfA"
    first, second = (family(name, 300)[0] for name in names)
    joined = cl.analyze(side_by_side(first, second))
    for name, alone, start in zip(names, (first, second), (0, first.codes.shape[1]), strict=True):
        assert (precisions(joined, name, start) - precisions(cl.analyze(alone), name)).abs().max() <= 0.03
