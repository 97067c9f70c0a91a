import io
import math

import gemmi
import numpy as np
import pytest

import covarlab as cl
from tests.helpers import INPUTS, ROWS, fasta, trace


@pytest.fixture(scope="module")
def rfah():
    return cl.with_structures(cl.analyze(cl.example("rfah")[0], methods="consensus"), cl.example_structures("rfah"))


def test_a_middling_precision_hides_one_wrong_domain(rfah, tmp_path):
    found = cl.support(rfah)
    assert found.support.dims == ("structure", "i") and (abs(found.overall - 0.6) < 0.1).all()
    assert (found.support.sel(i=slice(1, 100)).mean("i") > 0.8).all()
    assert (found.support.sel(i=slice(111, None)).mean("i") < 0.15).all()
    assert found.plddt.sel(structure="rank_1", i=1) == pytest.approx(65.81)
    assert "rank_1 disagrees with the family at positions 101–162: 2% of" in cl.summary(rfah)
    assert "disagrees with the family at" in cl.summary(cl.with_structure(rfah, cl.example("rfah")[1]))
    cl.save(found, tmp_path / "a.nc")
    assert cl.load(tmp_path / "a.nc").identical(found)


def test_support_is_the_weighted_share_of_confident_pairs(rfah):
    pairs = cl.top_pairs(cl.use_structure(rfah, "rank_5")).query("probability >= 0.4")
    found = cl.support(rfah).support.sel(structure="rank_5")
    for position in (10, 64, 130):
        weights = [
            math.exp(-(min(abs(i - position), abs(j - position)) ** 2) / 32) for i, j in pairs[["i", "j"]].values
        ]
        assert found.sel(i=position) == pytest.approx(np.average(pairs.contact.astype(float), weights=weights))


def test_only_the_ground_state_of_kaib_disagrees(kaib):
    (line,) = cl.support(kaib).attrs["disagreements"].splitlines()
    assert line.startswith("ground disagrees with the family at positions")


def test_a_right_structure_draws_no_remark_and_a_wholly_wrong_one_does(trypsin, rfah):
    assert "disagrees" not in cl.summary(trypsin)
    straight = cl.with_structure(rfah, trace("".join(rfah.residue_i.values)))
    assert "disagrees with the family throughout: 0%" in cl.summary(straight)


def test_nothing_is_said_without_confident_pairs_or_residues(rfah):
    assert cl.support(cl.analyze(fasta(ROWS[:3]), INPUTS / "clean.pdb", methods="mfdca")).attrs["disagreements"] == ""
    text = cl.read_structure(cl.example("rfah")[1]).text
    first_domain = [line for line in text.splitlines() if line.startswith("ATOM") and int(line[22:26]) <= 100]
    found = cl.support(cl.with_structure(rfah, io.StringIO("\n".join(first_domain))))
    assert found.support.sel(i=slice(101, None)).isnull().all() and found.attrs["disagreements"] == ""


def test_a_stretch_needs_pairs_outside_it_to_stand_against(arsc):
    assert cl.support(arsc).attrs["disagreements"] == ""  # nearly all of gremlin's pairs are poor there


def test_a_stretch_is_also_given_in_the_structures_numbers(rfah):
    model = gemmi.read_structure(str(cl.example("rfah")[1]))
    for residue in model[0][0]:
        residue.seqid.num += 500
    renumbered = cl.with_structure(rfah, io.StringIO(model.make_pdb_string()))
    assert "at positions 101–162 (601–662 in the structure): " in cl.summary(renumbered)
