"""Structure files as other tools write them. Each must give what the same atoms give in a clean file."""

import gzip
import io
import math
import re

import gemmi
import numpy as np
import pytest

import covarlab as cl
from covarlab.export.drawing import Drawing
from covarlab.result.settings import with_settings
from covarlab.result.structure_record import ChainRecord, StructureRecord
from covarlab.widgets import Explorer
from tests.helpers import INPUTS, REPORTED, ROWS, fasta, random_rows, trace_lines


def atoms_of(text, chain=None):
    return [line.ljust(80) for line in text.splitlines() if line.startswith("ATOM") and chain in (None, line[21])]


def example_atoms(name, chain):
    return atoms_of(gzip.decompress(cl.example(name)[1].read_bytes()).decode(), chain)


def edited(atoms, chain=None, renumber=0, shift=(0, 0, 0), segment="", keep=range(-999, 9999)):
    """The text of some atoms, renamed, renumbered and moved."""
    lines = []
    for line in atoms:
        if int(line[22:26]) in keep:
            place = "".join(f"{float(line[k : k + 8]) + by:8.3f}" for k, by in zip((30, 38, 46), shift, strict=True))
            name = f"{chain or line[21]}{int(line[22:26]) + renumber:4}"
            lines.append(f"{line[:21]}{name}{line[26:30]}{place}{line[54:72]}{segment:4}{line[76:]}\n")
    return "".join(lines)


def models(*texts):
    return "".join(f"MODEL     {k:4}\n{text}ENDMDL\n" for k, text in enumerate(texts, 1))


def placed(result, text, **options):
    return cl.with_structure(result, io.StringIO(text), **options)


def assert_same_distances(result, expected):
    np.testing.assert_allclose(result.distance, expected.distance, atol=1e-9)
    np.testing.assert_allclose(result.distance_between, expected.distance_between, atol=1e-9)


HELIX = atoms_of((INPUTS / "clean.pdb").read_text())
BESIDE = (9, 0, 0)


@pytest.fixture(scope="module")
def dimer(clean):
    return placed(clean, edited(HELIX, "A") + edited(HELIX, "B", shift=BESIDE), assembly="file")


@pytest.mark.parametrize(
    "name", ["patchy_segment_ids.pdb", "cif_missing_column.cif", "cif_sifts_models.cif", "cleaved_chain.pdb"]
)
def test_reported_files_are_clean(name, clean):
    assert_same_distances(cl.with_structure(clean, REPORTED / name), clean)


@pytest.mark.parametrize("name", ["dimer_without_chain_ids.pdb", "assembly_as_models.pdb1"])
def test_reported_dimers(name, clean, dimer):
    assert dimer.distance_between.sel(measure="cb", i=4, j=4) == pytest.approx(9)
    assert_same_distances(cl.with_structure(clean, REPORTED / name, assembly="file"), dimer)
    assert_same_distances(cl.with_structure(clean, REPORTED / name), clean)


@pytest.mark.parametrize(
    "path", sorted([*REPORTED.glob("*.pdb*"), *REPORTED.glob("*.cif")]), ids=lambda path: path.name
)
def test_each_is_saved_drawn_and_exported(path, tmp_path):
    families = {"rna": REPORTED / "rna.fasta", "lone": REPORTED / "lone_residue.fasta"}
    family = families.get(path.name.split("_")[0], INPUTS / "clean.fasta")
    cl.save(cl.analyze(family, path, methods="mi", assembly="file"), tmp_path / "result.nc")
    result = cl.load(tmp_path / "result.nc")
    assert cl.position(result, 23) == cl.position(result, str(result.pdb_residue_i.sel(i=23).item())) == 23
    explorer = Explorer(result, pair=(4, 23), n=0)
    (rod,) = explorer.structure.viewer.scene["marked"]
    assert math.dist(rod["from"], rod["to"]) == pytest.approx(
        result.distance.sel(measure="cb", i=4, j=23).item(), abs=0.02
    )
    assert not explorer.structure.scene.model["ligands"]
    for suffix in (".csv", ".pml"):
        cl.write_pairs(result, cl.top_pairs(result, n=5), tmp_path / f"pairs{suffix}")
    drawn = cl.write_pairs(result, cl.top_pairs(result, n=5), tmp_path / "pairs.cxc")[1]
    assert_same_distances(cl.with_structure(result, drawn, assembly="file"), result)


@pytest.mark.parametrize("chain", [" ", "A"])
@pytest.mark.parametrize(
    ("between", "renumber", "segments"),
    [
        ("TER\n", 0, ("", "")),
        ("TER\n", 30, ("", "")),
        ("TER\n", 100, ("", "")),
        ("", 0, ("", "")),
        ("", -2, ("", "")),
        ("", 30, ("PROA", "PROB")),
        ("END\n", 0, ("", "")),
    ],
)
def test_copies_under_one_name(chain, between, renumber, segments, clean, dimer):
    first = edited(HELIX, chain, segment=segments[0])
    second = edited(HELIX, chain, renumber, BESIDE, segments[1])
    assert_same_distances(placed(clean, first + between + second, assembly="file"), dimer)


@pytest.mark.parametrize("renumber", [1, 31])
def test_two_proteins_without_names(renumber):
    partner = random_rows(40, 25)
    rows = [a + b for a, b in zip(ROWS, partner, strict=True)]
    text = trace_lines(ROWS[0], " ") + "TER\n" + trace_lines(partner[0], " ", first=renumber, y=6)
    result = cl.analyze(fasta(rows), io.StringIO(text), methods="mi", lengths=[30, 25], assembly="file")
    assert result.distance.sel(measure="cb", i=1, j=31) == 6


@pytest.mark.parametrize("chain", [" ", "A"])
def test_one_molecule_stays_one(chain, clean):
    head, tail = edited(HELIX, chain, keep=range(14)), edited(HELIX, chain, keep=range(18, 31))
    expected = placed(clean, head + tail, assembly="file")
    with_ter = placed(clean, head + "TER\n" + tail, assembly="file")
    assert with_ter.pdb_residue_i.values.tolist() == expected.pdb_residue_i.values.tolist()
    renumbered = edited(HELIX, chain, -4, keep=range(18, 31))
    assert_same_distances(placed(clean, head + "TER\n" + renumbered, assembly="file"), expected)
    side_chains_last = sorted(HELIX, key=lambda line: line[12:16] == " CB ")
    assert_same_distances(placed(clean, edited(side_chains_last, chain), assembly="file"), clean)


def test_a_result_keeps_the_chain_names_that_it_was_saved_with(clean):
    """Before molecules were told apart, the second one here was part of the nameless chain."""
    text = trace_lines(random_rows(1, 40)[0], " ", y=20) + "TER\n" + trace_lines(ROWS[0], " ", first=41)
    result = placed(clean, text).assign_coords(pdb_residue_i=("i", [f":{k}" for k in range(41, 71)]))
    made = StructureRecord("old.pdb", [ChainRecord("", "seq00", identity=1, positions=30)], assembly=None)
    drawing = Drawing(with_settings(result, structure=made))
    a, b = drawing.end(1), drawing.end(11)
    assert (a.number, b.number, math.dist(a.point, b.point)) == ("41", "51", 38)


def test_a_real_dimer_in_two_models():
    a, b = example_atoms("rhomboid", "A"), example_atoms("rhomboid", "B")
    family = cl.read_alignment(cl.example("rhomboid")[0]).subsample(20)
    expected = cl.analyze(family, io.StringIO(edited(a) + edited(b)), methods="mi", chain="A", assembly="file")
    result = placed(expected, models(edited(a), edited(b, "A")), chain="A", assembly="file")
    assert_same_distances(result, expected)
    assert result.distance_between.min() < 4
    assert "2 models, and the first is used; the others count as its copies" in cl.summary(result)


@pytest.mark.parametrize(
    "text",
    [
        models(*(edited(HELIX, shift=(by, 0, 0)) for by in (0, 0.5, 2))),
        models(*(edited(HELIX, shift=(by, 0, 0)) for by in (0, 9, 10))),
        "EXPDTA    SOLUTION NMR\n" + models(*(edited(HELIX, shift=(by, 0, 0)) for by in (0, 9, 18))),
        "".join(edited(HELIX, shift=(by, 0, 0)) + "END\n" for by in (0, 1, 2)),
        "".join(models(edited(HELIX, shift=(by, 0, 0))) for by in (0, 40, 80)),
    ],
    ids=["ensemble", "drifting", "nmr", "closed by END", "numbered alike"],
)
def test_conformations_are_not_copies(text, clean):
    result = placed(clean, text, assembly="file")
    assert_same_distances(result, clean)
    assert "The file has 3 models, and the first is used; with_structures" in cl.summary(result)


CUTS = (range(16, 28), range(30, 147), range(149, 246))


def test_pieces_of_different_molecules_are_not_mixed(trypsin):
    atoms, moved = example_atoms("trypsin", "E"), (38, 0, 0)
    whole = "".join(
        edited(atoms, name, shift=by, keep=cut) for name, by in (("A", (0, 0, 0)), ("B", moved)) for cut in CUTS
    )
    expected = placed(trypsin, whole, assembly="file")
    first = [edited(atoms, name, keep=cut) for name, cut in zip("ABC", CUTS, strict=True)]
    second = [edited(atoms, name, shift=moved, keep=cut) for name, cut in zip("EFG", CUTS, strict=True)]
    for order in ([*first, *second], [second[0], first[1], second[2], first[2], second[1], first[0]]):
        result = placed(trypsin, "".join(order), chain="B", assembly="file")
        assert_same_distances(result, expected)
        assert [cl.position(result, name) for name in ("A:16", "B:57", "C:195")] == [1, 40, 177]
        assert "Chains 'A', 'B', 'C' are read as the pieces" in cl.summary(result)
        assert [chain.name for chain in Drawing(result).structure[0]] == list("ABCEFG")

    lacking = placed(trypsin, "".join([*first[1:], *second]), chain="B")
    assert {label[:1] for label in lacking.pdb_residue_i.values} == {"", "B", "C"}


@pytest.mark.parametrize("missing", [0, 1, 2, 3, 4])
def test_two_cleaved_helices_side_by_side(missing, clean):
    cuts = range(1, 14), range(14 + missing, 31)

    def two(first, second):
        molecules = (first, (0, 0, 0)), (second, BESIDE)
        return "".join(edited(HELIX, names[k], shift=by, keep=cuts[k]) for names, by in molecules for k in (0, 1))

    expected = placed(clean, two("AA", "BB"), assembly="file")
    assert_same_distances(placed(clean, two("AD", "CB"), assembly="file"), expected)


def test_pieces_that_each_count_from_one(clean):
    text = "".join(edited(HELIX, name, -k, keep=range(k + 1, k + 11)) for name, k in (("C", 20), ("A", 0), ("B", 10)))
    result = placed(clean, text)
    assert_same_distances(result, clean)
    assert cl.position(result, "C:3") == 23


@pytest.mark.parametrize(
    "rename",
    [
        lambda base, end: f"R{base}{end}",
        lambda base, end: f"{base}{end}",
        lambda base, end: f"D{base.replace('U', 'T')}{end}",
        lambda base, end: {"A": "ADE", "C": "CYT", "G": "GUA", "U": "URA"}[base],
        lambda base, end: {"A": "ADE", "C": "CYT", "G": "GUA", "U": "THY"}[base],
    ],
    ids=["GROMACS", "Amber RNA", "Amber DNA", "CHARMM RNA", "CHARMM DNA"],
)
def test_force_field_nucleotides(rename):
    expected = cl.analyze(REPORTED / "rna.fasta", REPORTED / "rna_plain.pdb", methods="mi")
    ends = {1: "5", 30: "3"}
    atoms = atoms_of((REPORTED / "rna_plain.pdb").read_text())
    text = "".join(f"{x[:17]}{rename(x[19], ends.get(int(x[22:26]), '')):>3}{x[20:]}\n" for x in atoms)
    for result in (placed(expected, text), cl.with_structure(expected, REPORTED / "rna_force_field_names.pdb")):
        assert_same_distances(result, expected)
        assert "100% identical" in cl.summary(result)


@pytest.mark.parametrize(("head", "scale"), [("PARENT N/A\n", 1), ("PARENT N/A\n", 0.01), ("", 0.01)])
def test_esmfold_gives_each_atom_its_confidence(head, scale, clean):
    atoms = atoms_of((REPORTED / "esmfold_model.pdb").read_text())
    plddt = placed(clean, head + "".join(f"{x[:60]}{float(x[60:66]) * scale:6.2f}{x[66:]}\n" for x in atoms)).plddt_i
    assert plddt[0] == pytest.approx(np.mean([65, 72, 79, 66, 73]))
    assert ((plddt > 60) & (plddt < 90)).all()


@pytest.mark.parametrize(("name", "chain"), [("trypsin", "E"), ("dhfr", "A"), ("rhomboid", "A")])
def test_an_experiment_without_its_header_is_no_prediction(name, chain):
    assert not cl.read_structure(io.StringIO(edited(example_atoms(name, chain)))).is_predicted


def test_without_a_header_the_core_tells_confidence_from_b_factors():
    atoms = example_atoms("dhfr", "A")
    of_residue = {x[22:27]: float(x[60:66]) for x in atoms if x[12:16] == " CA "}
    grouped = "".join(f"{x[:60]}{of_residue[x[22:27]] + 40:6.2f}\n" for x in atoms)
    assert not cl.read_structure(io.StringIO(grouped)).is_predicted
    sure_of_the_core = "".join(f"{x[:60]}{98 - float(x[60:66]) / 2:6.2f}\n" for x in atoms)
    assert cl.read_structure(io.StringIO(sure_of_the_core)).is_predicted


@pytest.mark.parametrize("name", ["''", "A"])
def test_mmcif_copies_that_differ_only_by_label(name, clean, dimer):
    structure = gemmi.read_pdb_string(edited(HELIX, "A") + edited(HELIX, "B", shift=BESIDE))
    structure.setup_entities()
    document = structure.make_mmcif_document()
    for row in document[0].find("_atom_site.", ["auth_asym_id"]):
        row[0] = name
    assert_same_distances(placed(clean, document.as_string(), assembly="file"), dimer)


def without(*items):
    structure = gemmi.read_structure(str(INPUTS / "clean.pdb"))
    structure.setup_entities()
    document = structure.make_mmcif_document()
    for item in items:
        document[0].find_mmcif_category("_atom_site.").loop.remove_column(f"_atom_site.{item}")
    return document.as_string()


@pytest.mark.parametrize("item", re.findall(r"_atom_site\.(?!Cartn|label_atom|label_comp|auth_seq)(\w+)", without()))
def test_mmcif_without_an_item_that_says_nothing_new(item, clean):
    assert_same_distances(placed(clean, without(item)), clean)


@pytest.mark.parametrize("items", [["Cartn_y"], ["label_comp_id"], ["label_asym_id", "auth_asym_id"]])
def test_mmcif_without_a_needed_item_is_refused(items, clean):
    with pytest.raises(cl.InputError, match=f"_atom_site lacks {' or '.join(items)}"):
        placed(clean, without(*items))
