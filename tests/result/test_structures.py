"""Several structures in one result."""

import gzip
import io
import shutil

import gemmi
import numpy as np
import pytest

import covarlab as cl
from covarlab.export.drawing import Drawing
from tests.helpers import FIXTURES, INPUTS, ROWS, fasta, trace_lines

KAIB = cl.example_structures("kaib")
OF_A_STRUCTURE = ["distance", "distance_between", "pdb_residue_i", "pdb_residue_j", "secondary_structure_i", "plddt_i"]


def same_structure(first, second):
    return all(first[name].variable.equals(second[name].variable) for name in OF_A_STRUCTURE)


def ensemble(*steps):
    """Models of a straight chain, whose residues are so many Å apart."""
    lines = trace_lines(ROWS[0]).splitlines()
    models = [
        f"MODEL {number:8}\n"
        + "".join(f"{line[:30]}{step * k:8.3f}{line[38:]}\n" for k, line in enumerate(lines))
        + "ENDMDL\n"
        for number, step in enumerate(steps, 1)
    ]
    return "EXPDTA    SOLUTION NMR\n" + "".join(models)


def test_each_structure_is_as_it_would_be_alone_also_after_saving_and_cutting(kaib, tmp_path):
    cl.save(kaib, tmp_path / "a.nc")
    loaded = cl.load(tmp_path / "a.nc")
    assert loaded.identical(kaib) and cl.structure_names(loaded) == ["ground", "switched"]
    part = slice(20, 70)
    for name, path in KAIB.items():
        alone = cl.with_structure(kaib, path)
        assert cl.structure_names(alone) == [f"kaib_{name}"]
        assert same_structure(cl.use_structure(loaded, name), alone)
        assert same_structure(cl.use_structure(loaded.sel(i=part, j=part), name), alone.sel(i=part, j=part))
    assert cl.use_structure(cl.use_structure(kaib, "switched"), "ground").identical(kaib)


@pytest.mark.parametrize("family", ["trypsin", "rhomboid"])  # insertion codes, and an oligomer
def test_switching_keeps_numbers_and_copies(family):
    alignment, structure = cl.example(family)
    result = cl.analyze(cl.read_alignment(alignment).subsample(30), structure, methods="mi")
    assert same_structure(cl.use_structure(cl.with_structures(result, {"a": structure, "b": structure}), "b"), result)


def test_a_folder_and_a_list_name_structures_by_their_files(clean, tmp_path):
    for name in ("model_10.pdb", "model_2.pdb", "a,b.pdb", ".hidden.pdb", "scores.json"):
        shutil.copy(INPUTS / "clean.pdb", tmp_path / name)
    (tmp_path / "Z.PDB.gz").write_bytes(gzip.compress((INPUTS / "clean.pdb").read_bytes()))
    assert cl.structure_names(cl.with_structures(clean, tmp_path)) == ["a_b", "model_2", "model_10", "Z"]
    listed = cl.with_structures(clean, [tmp_path / "model_10.pdb", INPUTS / "missing_loop.pdb"])
    assert cl.structure_names(listed) == ["model_10", "missing_loop"]


@pytest.mark.parametrize("as_mmcif", [False, True])
def test_a_lone_file_gives_each_of_its_models(clean, as_mmcif, tmp_path):
    text = ensemble(3.8, 3.0, 2.0)
    if as_mmcif:
        structure = gemmi.read_pdb_string(text)
        structure.setup_entities()
        text = structure.make_mmcif_document().as_string()
    cl.save(cl.with_structures(clean, io.StringIO(text)), tmp_path / "a.nc")
    result = cl.load(tmp_path / "a.nc")
    table = cl.compare_structures(result, n=999, min_separation=3).set_index(["i", "j"])
    assert table.filter(like="distance").loc[1, 4].tolist() == pytest.approx([11.4, 9, 6])
    assert table.touches_in[1, 4] == "model_3" and table.touches_in[1, 9] == ""
    third = Drawing(cl.use_structure(result, "model_3"))
    assert np.linalg.norm(np.subtract(third.end(1).point, third.end(4).point)) == pytest.approx(6, abs=0.03)


def test_structures_are_laid_on_the_first_by_the_part_that_they_share(kaib):
    ground, switched = (Drawing(cl.use_structure(kaib, name)) for name in KAIB)
    away = np.array([np.linalg.norm(np.subtract(ground.end(i).point, switched.end(i).point)) for i in range(1, 92)])
    assert np.median(away[:40]) < 2 and np.median(away[55:]) > 8


def test_the_switched_fold_explains_kaib(kaib):
    counts = cl.compare_structures(kaib, "gremlin", 90).touches_in.value_counts()  # the next three are nearly tied
    assert counts.to_dict() == {"": 45, "ground,switched": 23, "switched": 19, "ground": 3}


def test_a_missing_residue_is_not_a_distance(clean):
    both = cl.with_structures(clean, {"whole": INPUTS / "clean.pdb", "loopless": INPUTS / "missing_loop.pdb"})
    pair = cl.compare_structures(both, n=999, min_separation=1).set_index(["i", "j"]).loc[14, 15]
    assert np.isnan(pair.distance_loopless) and pair.touches_in == "whole"


def test_one_structure_or_an_old_result_can_be_compared_too(clean):
    for result in (clean, cl.load(FIXTURES / "format1.nc")):
        (name,) = cl.structure_names(result)
        assert cl.compare_structures(result)[f"distance_{name}"].equals(cl.top_pairs(result).distance)
        assert cl.use_structure(result, name).identical(result)


@pytest.mark.parametrize(
    ("structures", "options", "message"),
    [
        ([], {}, "No structures"),
        ([INPUTS / "clean.pdb"] * 2, {}, "Several structures are called 'clean'"),
        ([INPUTS / "clean.pdb"] * 101, {}, "past the limit of 100"),
        ({"a,b": INPUTS / "clean.pdb"}, {}, "no comma"),
        ({"a": INPUTS / "clean.pdb"}, {"chain": {"b": "A"}}, "Unknown structure 'b'"),
        ({"a": INPUTS / "clean.pdb", "b": KAIB["ground"]}, {}, "kaib_ground.pdb.gz"),
        (FIXTURES.parent / "work", {}, "holds no structures"),
    ],
)
def test_bad_structures_are_refused(clean, structures, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.with_structures(clean, structures, **options)


def test_an_unknown_name_lists_those_there_are(kaib):
    with pytest.raises(cl.InputError, match="Choose from: ground, switched"):
        cl.use_structure(kaib, "open")
    with pytest.raises(cl.InputError, match="needs a structure"):
        cl.use_structure(cl.analyze(fasta(ROWS), methods="mi"), "open")
