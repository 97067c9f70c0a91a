import io
import math

import numpy as np
import pytest

import covarlab as cl
from covarlab.widgets import ContactMap, Quality
from tests.helpers import AMINO_ACIDS, ROWS, fasta, pair_set, random_rows

PAIRED = [a + b for a, b in zip(ROWS, random_rows(40, 10), strict=True)]


def test_each_filter_keeps_what_it_says():
    query = AMINO_ACIDS
    rows = [
        query,
        query,
        query[:12] + "A" * 8,
        query[:12] + "A" * 7 + "C",
        "W" * 20,
        query[:11] + "-" * 9,
        "-" * 19 + "Y",
    ]
    for filters, kept in (
        ({}, [0, 1, 2, 3, 4, 5]),
        ({"min_coverage": 0.6}, [0, 1, 2, 3, 4]),
        ({"min_identity": 0.6}, [0, 1, 2, 3, 5]),
        ({"max_identity": 0.6}, [0, 2, 3, 4]),
        ({"max_redundancy": 0.9}, [0, 2, 4]),
    ):
        assert np.flatnonzero(cl.assess(fasta(rows), filters=filters).kept).tolist() == kept
    quality = cl.assess(fasta(rows))
    assert (quality.attrs["effective_depth"], quality.effective_rows.sel(i=20), quality.gaps.sel(i=20)) == (4, 3, 1 / 6)
    assert quality.attrs["verdict"].startswith("Very shallow")


def test_filters_are_recorded_and_never_renumber():
    rows = [ROWS[0], *(row[:4] + "--" + row[6:] for row in ROWS[1:])]
    panel = Quality(fasta(rows))
    panel.sliders["max_column_gaps"].value = 50
    assert "<b>28</b> positions" in panel.status.value
    result = cl.analyze(fasta(rows), methods="mi", filters=panel.filters)
    assert result.i.values.tolist() == [1, 2, 3, 4, *range(7, 31)]
    assert Quality(result).filters == cl.Filters(**cl.settings(result)["filters"]) == panel.filters
    for bad, message in (
        ({"min_identity": 30}, "a share"),
        ({"gaps": 1}, "Choose from"),
        ({"min_identity": 1}, "Loosen"),
    ):
        with pytest.raises(ValueError, match=message):
            cl.analyze(fasta(rows), filters=bad)


def test_a_paired_alignment():
    result = cl.analyze(io.StringIO("#30,10\t1,1\n" + fasta(PAIRED).getvalue()), methods="mfdca")
    np.testing.assert_array_equal(result.score, cl.analyze(fasta(PAIRED), methods="mfdca", lengths=[30, 10]).score)
    assert (result.chain_i.sel(i=31), result.number_i.sel(i=31)) == ("B", 1)
    assert (30, 31) in pair_set(cl.top_pairs(result, n=999, min_separation=6))
    assert len(cl.top_pairs(result, n=999, min_separation=math.inf)) == 300
    result = cl.analyze(fasta(PAIRED), methods=cl.MfDCA(zpx=False), lengths=[30, 10], preset="paper")
    block = result.raw.values[0, :30, 30:]
    np.testing.assert_allclose(result.score[0, :30, 30:], block - np.outer(block.mean(1), block.mean(0)) / block.mean())
    with pytest.raises(ValueError, match="add up to"):
        cl.analyze(fasta(PAIRED), lengths=[30, 11])


def test_t_and_u_are_alike():
    rows = random_rows(30, 20, letters="ACGU")
    rna, dna = (
        cl.analyze(fasta(own, [f"x/{k + 500}-900" for k in range(30)]))
        for own in (rows, [row.replace("U", "t") for row in rows])
    )
    np.testing.assert_array_equal(rna.score, dna.score)
    assert rna.i[0] == 1 and "nucleotides" in cl.summary(rna)


def test_trna_base_pairs_are_found_and_shown(shared):
    result = cl.analyze(shared / "rna/tRNA.sto.gz", methods=["mi3d", "gremlin", "mfdca"])
    known = {(i, j) for i, j in zip(result.i.values, result.paired_with_i.values, strict=True) if i < j}
    assert len(known) == 21
    for method in result.algorithm.values:
        assert len(known & pair_set(cl.top_pairs(result, method, 25))) >= 20
    assert "SS_cons" in [getattr(item.label, "value", "") for item in ContactMap(result).plot.figure.legend.items]
