"""Joining two families, and matching their paralogs."""

import json

import numpy as np
import pandas as pd
import pytest

import covarlab as cl
from covarlab.errors import InputError
from covarlab.msa import matching
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.pairing import paired_rows, pairing_of
from covarlab.msa.reference import reference_columns


def coupled_families(species=150, paralogs=3, coupled=12, seed=0):
    """Rows a7 and b7 are partners: in the first `coupled` of their 30 columns, they mostly agree."""
    rng = np.random.default_rng(seed)
    rows = 1 + species * paralogs
    first, second = rng.integers(0, 4, (2, rows, 30), np.uint8) + 8
    second[:, :coupled] = np.where(rng.random((rows, coupled)) < 0.8, first[:, :coupled], second[:, :coupled])
    families = []
    for letter, codes in (("a", first), ("b", second)):
        names = [f"{letter}{k}" for k in range(rows)]
        titles = [f"OX={(k + paralogs - 1) // paralogs}" for k in range(rows)]
        family = cl.Alignment.from_rows(map(PROTEIN.decode, codes), names, descriptions=titles)
        families.append(family[np.r_[0, 1 + rng.permutation(rows - 1)]])
    return families


def is_right(pairs):
    return pairs["first"].str[1:] == pairs.second.str[1:]


def test_queries_then_pairs_then_unpaired_rows_in_the_queries_columns():
    first = cl.Alignment.from_rows({"a": "MK-TAY", "A_YEAST": "MK-SAF", "A_HUMAN": "MRWT-Y", "lone": "MK-SAW"})
    second = cl.Alignment.from_rows({"b": "WEL", "B_HUMAN": "FggEL", "B_MOUSE": "WDL"})
    paired = cl.pair_alignments(first, second)
    assert list(paired) == [
        ("a+b", "MKTAYWEL"),
        ("A_HUMAN+B_HUMAN", "MRwT-YFggEL"),
        ("A_YEAST", "MKSAF---"),
        ("lone", "MKSAW---"),
        ("B_MOUSE", "-----WDL"),
    ]
    assert paired.lengths == (5, 3) and PROTEIN.decode(paired.codes[1]) == "MRT-YFEL"
    assert pairing_of(paired) == {"paired": 2, "matched_by_covariation": 0, "species": 1, "unpaired": 3}


@pytest.mark.parametrize("ending", ["a3m", "fasta", "sto"])
@pytest.mark.parametrize(("name", "start"), [("P1/20-26", 20), ("P1", 1)])
def test_both_queries_keep_their_numbers_through_a_file(tmp_path, name, start, ending):
    first = cl.Alignment.from_rows({name: "MKggTAy", "A_HUMAN": "MRTA"})
    second = cl.Alignment.from_rows({"Q1/5-8": "sWEL", "B_HUMAN": "FEL"})
    cl.pair_alignments(first, second).write(tmp_path / f"paired.{ending}")
    paired = cl.read_alignment(tmp_path / f"paired.{ending}")
    columns = reference_columns(paired, 0, lengths=paired.lengths)
    assert columns.number.tolist() == [start, start + 1, start + 4, start + 5, 6, 7, 8]
    assert columns.chain.tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_covariation_finds_the_partners_and_knows_when_it_is_unsure():
    pairs = paired_rows(cl.pair_alignments(*coupled_families(coupled=8))).iloc[1:]
    right = is_right(pairs)
    assert right.mean() > 0.8 and set(pairs.paired_by) == {"covariation"}
    assert pairs.confidence.between(0, 1).all() and pairs.confidence[right].mean() > pairs.confidence[~right].mean()


def test_unequal_counts_leave_the_rows_without_a_partner():
    first, second = coupled_families()
    second = second[[name for name in second.names if int(name[1:]) % 3 != 1]]
    for families in ((first, second), (second, first)):
        paired = cl.pair_alignments(*families)
        assert pairing_of(paired) == {"paired": 301, "matched_by_covariation": 300, "species": 150, "unpaired": 150}
        assert is_right(paired_rows(paired)).mean() > 0.9


def test_species_beyond_those_fitted_on_are_matched_too(monkeypatch):
    monkeypatch.setattr(matching, "MOST_TEACHERS", 450)
    pairs = paired_rows(cl.pair_alignments(*coupled_families(species=450)))
    assert len(pairs) == 1351 and is_right(pairs).mean() > 0.9


def test_the_order_of_the_rows_does_not_matter():
    first, second = coupled_families(species=40, coupled=0)
    turned = np.r_[0, len(first) - 1 : 0 : -1]
    one, other = cl.pair_alignments(first, second), cl.pair_alignments(first[turned], second[turned])
    assert set(zip(one.names, one.descriptions, strict=True)) == set(zip(other.names, other.descriptions, strict=True))


def test_with_nothing_to_learn_from_the_confidence_is_chance():
    pairs = paired_rows(cl.pair_alignments(*coupled_families(species=1, paralogs=4)))
    assert pairs.confidence.tolist() == [1, 0.25, 0.25, 0.25, 0.25]


def test_a_fragment_yields_to_a_whole_row():
    first = cl.Alignment.from_rows({"a": "MKTAYW", "A1_HUMAN": "MK----", "A2_HUMAN": "MRSAFW"})
    second = cl.Alignment.from_rows({"b": "WEL", "B_HUMAN": "FEL"})
    assert cl.pair_alignments(first, second).names == ["a+b", "A2_HUMAN+B_HUMAN", "A1_HUMAN"]


def test_the_facts_survive_a_file_and_a_choice_of_rows(tmp_path):
    first = cl.Alignment.from_rows({"a": "MKTAY", "Na+pump": "MRTAY", "c": "MRTAW"})
    second = cl.Alignment.from_rows({"b": "WEL", "d+e": "FEL", "f": "FDL"})
    species = {"Na+pump": "Homo sapiens", "d+e": "Homo sapiens", "c": "yeast", "f": "yeast"}
    cl.pair_alignments(first, second, species=species).write(tmp_path / "paired.a3m")
    chosen = cl.read_alignment(tmp_path / "paired.a3m")[:2]
    assert paired_rows(chosen).loc[1].tolist() == ["Na+pump", "d+e", "Homo_sapiens", 1, "species"]
    assert json.loads(json.dumps(pairing_of(chosen)))["paired"] == 2
    assert pairing_of(first) == {}


def test_refusals():
    first, second = coupled_families(species=2, paralogs=1)
    with pytest.raises(InputError, match="already holds several chains"):
        cl.pair_alignments(cl.pair_alignments(first, second), second)
    with pytest.raises(InputError, match=r"protein rows.*nucleotide rows"):
        cl.pair_alignments(first, cl.Alignment.from_rows(["ACGU", "ACGG"]))
    with pytest.raises(InputError, match="does not say how its rows were paired"):
        paired_rows(first)


def test_malg_finds_its_malk(shared):
    folder = shared / "complexes"
    pairs = paired_rows(cl.pair_alignments(folder / "malg.fasta.gz", folder / "malk.fasta.gz"))
    partners = pd.read_csv(folder / "mal_partners.csv.gz", index_col="malg").malk
    right = pairs["first"].map(partners) == pairs.second
    assert len(pairs) == 5005 and right.mean() > 0.9
    assert right[pairs.confidence >= 0.9].mean() > 0.97 and right[pairs.confidence < 0.5].mean() < 0.7
