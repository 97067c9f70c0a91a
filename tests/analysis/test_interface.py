"""Where two chains touch. DHFR's two halves stand in for a complex whose structure is known."""

import io
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import covarlab as cl
from covarlab.widgets import Explorer
from tests.helpers import ROWS, fasta, pair_set, random_rows

CUT = 80


@pytest.fixture(scope="module")
def family():
    return cl.read_alignment(cl.example("dhfr")[0]).subsample(500)


@pytest.fixture(scope="module")
def halves(family):
    atoms = [line for line in cl.read_structure(cl.example("dhfr")[1]).text.splitlines() if line.startswith("ATOM")]
    in_two = "\n".join(line[:21] + "AB"[int(line[22:26]) > CUT] + line[22:] for line in atoms)
    return cl.analyze(family, io.StringIO(in_two), methods="consensus", lengths=[CUT, 158 - CUT])


@pytest.fixture(scope="module")
def at_random(family):
    rows = [family.alphabet.decode(row) for row in family.codes]
    order = [0, *np.random.default_rng(0).permutation(range(1, len(rows)))]
    mixed = [row[:CUT] + rows[other][CUT:] for row, other in zip(rows, order, strict=True)]
    return cl.analyze(cl.Alignment.from_rows(mixed), methods="consensus", lengths=[CUT, 158 - CUT])


def test_the_likeliest_pairs_between_chains_touch(halves):
    found = cl.interface(halves)
    assert found.attrs["p"] < 0.05 and found.attrs["verdict"].startswith("The chains covary")
    assert len(found) == CUT * (158 - CUT) and (found.i <= CUT).all() and (found.j > CUT).all()
    assert found.probability.is_monotonic_decreasing and found.probability.between(0, 1).all()
    assert cl.precision(found[:10]) >= 0.7
    assert found.probability.tolist() == cl.top_pairs(halves, n=math.inf, min_separation=math.inf).probability.tolist()


def test_random_partners_get_a_no_and_lower_probabilities(halves, at_random):
    found = cl.interface(at_random)
    assert found.attrs["p"] > 0.05 and found.attrs["verdict"].startswith("No sign")
    assert found.probability[:10].mean() < 0.75 * cl.interface(halves).probability[:10].mean()


def test_it_is_the_same_from_a_result_without_consensus_and_from_a_cut_one(family, halves):
    plain = cl.analyze(family, methods="mi", lengths=[CUT, 158 - CUT])
    part = slice(20, 120)
    found, expected = (cl.interface(own.sel(i=part, j=part))[:50] for own in (plain, halves))
    assert pair_set(found) == pair_set(expected) and np.allclose(found.probability, expected.probability)


def test_consensus_leads_on_any_number_of_chains_and_can_be_run_again():
    result = cl.analyze(fasta(random_rows(60, 36)), lengths=[12, 1, 23])
    probability = result.probability.sel(algorithm="consensus")
    assert result.algorithm[0] == "consensus" and probability.notnull().sum() == 36 * 35
    assert np.array_equal(probability, probability.T, equal_nan=True)
    assert cl.stability(result, "consensus", resamples=1, min_separation=math.inf).max() == 1


def test_one_chain_and_nucleotides_are_refused(clean):
    with pytest.raises(cl.InputError, match="scored as one chain"):
        cl.interface(clean)
    with pytest.raises(cl.InputError, match="only between proteins"):
        cl.interface(cl.analyze(fasta(random_rows(30, 20, letters="ACGU")), methods="mi", lengths=[10, 10]))


def test_the_explorer_opens_on_the_block_between_chains(halves, at_random, clean):
    explorer = Explorer(halves)
    panel = explorer.tabs.children[explorer.tabs.selected_index].children[0]
    found, plot = cl.interface(halves), panel.figure.model
    assert "The chains covary" in panel.verdict.value and f"{found.attrs['paired_rows']:,}" in panel.verdict.value
    spots = plot.select_one({"name": "targets"}).data_source.data
    assert pair_set(spots) == pair_set(found.query("probability >= 0.1"))
    assert (plot.x_range.end, plot.y_range.end) == (CUT + 1, CUT)
    assert explorer.headline.value.startswith("<b>The chains covary")
    assert Explorer(at_random).open_tab("Interface")[0].figure.model.title.text.startswith("No sign")
    assert "Interface" not in Explorer(clean).tab_titles


def test_a_result_records_that_paralogs_were_matched(tmp_path):
    first, second = (fasta(rows, [f"s{k} OX={1000 + k // 4}" for k in range(40)]) for rows in (ROWS, ROWS[::-1]))
    cl.pair_alignments(first, second).write(tmp_path / "paired.a3m")
    result = cl.analyze(tmp_path / "paired.a3m", methods="mi")
    assert cl.settings(result)["pairing"]["matched_by_covariation"] == 39
    assert "39 of the 40 pairs of rows were matched among paralogs" in cl.summary(result)
    tested = cl.significance(result, "mi", shuffles=2).p.notnull()
    assert tested.any() and not (tested & (result.chain_i != result.chain_j)).any()


def test_a_table_of_pairs_is_screened(family, tmp_path):
    rows = [family.alphabet.decode(row) for row in family.codes]
    pieces = {
        "left": [row[:CUT] for row in rows],
        "right": [row[CUT:] for row in rows],
        "stranger": random_rows(len(rows), 30),
    }
    for name, own in pieces.items():
        titles = [f"{name}{k} OX={1000 + k}" for k in range(len(own))]
        (tmp_path / f"{name}.fasta").write_text(fasta(own, titles).getvalue())
    table = "Alignment,Partner\nleft.fasta,right.fasta\nleft.fasta,stranger.fasta\nleft.fasta,absent.fasta\n"
    (tmp_path / "pairs.csv").write_text(table)
    with ThreadPoolExecutor(1) as pool:
        first, again = (
            cl.analyze_many(tmp_path / "pairs.csv", executor=pool, output=tmp_path / "out", methods="mi")
            for _ in range(2)
        )
    assert first.status.to_dict() == {"left+right": "done", "left+stranger": "done", "left+absent": "failed"}
    assert first.verdict["left+right"].startswith("The chains covary") and first.p["left+stranger"] > 0.05
    assert again.status["left+right"] == "skipped" and again.verdict.equals(first.verdict)
