import io
import math

import gemmi
import numpy as np
import pytest

import covarlab as cl
from covarlab.structure.mapping import match_structure
from tests.helpers import INPUTS, REPORTED, ROWS, fasta, random_rows, trace, trace_lines

QUERY = ROWS[0]
TAG = "MGSSHHHHHHSSGLVPRGSH"


def numbers(structure, rows=ROWS, **options):
    result = cl.analyze(fasta(rows), structure, methods="mi", **options)
    return [int(label.split(":")[1]) if label else None for label in result.pdb_residue_i.values]


@pytest.mark.parametrize("path", sorted(INPUTS.glob("*.pdb")), ids=lambda path: path.name)
@pytest.mark.parametrize("as_mmcif", [False, True])
def test_every_way_of_saving_gives_the_same_distances(path, as_mmcif, clean):
    expected = clean.distance.values.copy()
    if path.name == "missing_loop.pdb":
        expected[:, 13:17] = expected[:, :, 13:17] = np.nan
    if as_mmcif:
        path = io.StringIO(gemmi.read_pdb(str(path), max_line_length=72).make_mmcif_document().as_string())
    np.testing.assert_allclose(cl.with_structure(clean, path).distance, expected, atol=1e-9)


def test_distances_equal_those_read_straight_from_the_file(clean):
    atoms = {}
    for line in (INPUTS / "clean.pdb").read_text().splitlines():
        if line.startswith("ATOM"):
            atoms.setdefault(int(line[22:26]), {})[line[12:16].strip()] = [float(line[k : k + 8]) for k in (30, 38, 46)]
    alanine, glycine = atoms[4], atoms[22]
    expected = [
        math.dist(alanine["CB"], glycine["CA"]),
        math.dist(*(np.mean(list(residue.values()), 0) for residue in (alanine, glycine))),
        min(math.dist(a, b) for a in alanine.values() for b in glycine.values()),
    ]
    np.testing.assert_allclose(clean.distance.sel(measure=["cb", "centroid", "closest"], i=4, j=22), expected)


def test_lines_that_end_at_the_coordinates(clean):
    lines = [line[:54] for line in (INPUTS / "clean.pdb").read_text().splitlines() if line.startswith("ATOM")]
    np.testing.assert_array_equal(cl.with_structure(clean, io.StringIO("\n".join(lines))).distance, clean.distance)


def test_tags_are_not_mapped():
    assert numbers(trace(TAG + QUERY + "LEHHHHHH")) == list(range(21, 51))
    assert numbers(trace("GPGP" + QUERY[6:])) == [None] * 6 + list(range(5, 29))


def test_mutations_are_mapped_even_at_the_ends():
    assert numbers(trace("D" + QUERY[1:14] + "P" + QUERY[15:-1] + "D")) == list(range(1, 31))


def test_a_gap_goes_where_the_chain_is_broken():
    """In a repeat, the sequence alone can't tell which copy is missing."""
    repeat = QUERY[:10] + "GSGSGSGS" + QUERY[18:]
    for missing in (range(10, 14), range(12, 16), range(14, 18), range(19, 27)):
        expected = [None if k in missing else k + 1 for k in range(30)]
        assert numbers(trace(repeat, missing=missing), [repeat, *ROWS[1:]]) == expected


def test_the_matching_chain_is_picked():
    text = trace_lines(random_rows(1, 80)[0], "A") + trace_lines(QUERY, "B", first=-4)
    result = cl.analyze(fasta(ROWS), io.StringIO(text), methods="mi")
    assert cl.position(result, "B:-4") == 1
    assert "chain 'B' through row seq00, 100% identical" in cl.summary(result)
    for chain, message in (("A", "another protein"), ("C", "Choose from: 'A', 'B'")):
        with pytest.raises(ValueError, match=message):
            numbers(io.StringIO(text), chain=chain)


def test_another_protein_is_refused():
    with pytest.raises(ValueError, match=r"other_protein\.pdb does not match clean\.fasta"):
        cl.analyze(INPUTS / "clean.fasta", INPUTS / "refused/other_protein.pdb")
    for other in ("dhfr", "rhomboid"):
        with pytest.raises(ValueError, match="another protein"):
            cl.analyze(cl.example("trypsin")[0], cl.example(other)[1])
    with pytest.raises(ValueError, match="another protein"):  # the two share only their tag
        numbers(trace(TAG + random_rows(1, 90, 1)[0]), [TAG + row for row in random_rows(9, 90)])


def test_files_in_the_wrong_order_or_damaged(clean):
    for source, message in ((INPUTS / "clean.fasta", "is an alignment"), (io.StringIO("Notes\n"), "no protein")):
        with pytest.raises(ValueError, match=message):
            cl.with_structure(clean, source)
    with pytest.raises(ValueError, match="truncated"):
        cl.read_structure(io.StringIO((INPUTS / "clean.pdb").read_text()[:5000]))


def test_trypsin_is_known_by_chymotrypsins_numbers(trypsin):
    assert {cl.position(trypsin, name) for name in ("E:195", "195", 195, "S195", "Ser 195")} == {177}
    assert cl.position(trypsin, "E:184A") == cl.position(trypsin, "E:184") + 1
    for name, message in (("I:15", "not among"), ("H195", "is S"), ("?", "Write it like")):
        with pytest.raises(ValueError, match=message):
            cl.position(trypsin, name)


def test_arsc_uses_the_structures_row_and_its_modified_cysteine(arsc):
    assert arsc.attrs["reference"] == "P08692|ARSC1_ECOLX"
    assert arsc.pdb_residue_i.values.tolist() == [f"A:{k}" for k in range(3, 141)]


def test_the_benchmark_structures_map_to_their_own_numbers(shared):
    from benchmarks.families import family, index

    for name in index("contacts").index:
        alignment, path = family(name, 20)
        match = match_structure(alignment, cl.read_structure(path))
        assert [match.chain.residues[k].seqid.num for k in match.residues] == list(range(1, len(match.residues) + 1))


@pytest.mark.parametrize("kept", [2, 13, 51, 60])
def test_a_file_that_ends_inside_an_atom_is_refused(kept, clean):
    text = (INPUTS / "clean.pdb").read_text()
    with pytest.raises(ValueError, match="truncated"):
        cl.read_structure(io.StringIO(text[: text.index("\nATOM", 5000) + 1 + kept]))
    without_an_end = io.StringIO(text[: text.index("\n", text.rindex("\nATOM") + 1)])
    np.testing.assert_array_equal(cl.with_structure(clean, without_an_end).distance, clean.distance)


def test_a_lone_residue_between_missing_loops():
    result = cl.analyze(REPORTED / "lone_residue.fasta", REPORTED / "lone_residue.pdb", methods="mi")
    present = [*range(1, 46), 50, *range(59, 67)]
    assert result.pdb_residue_i.values.tolist() == [f":{k}" if k in present else "" for k in range(1, 67)]


def test_a_lone_residue_that_fits_twice_needs_its_number():
    lines = trace_lines(QUERY, missing=[*range(16, 20), *range(21, 24)]).splitlines()
    repeat = [QUERY[:18] + QUERY[20] + QUERY[19:], *ROWS[1:]]
    assert numbers(io.StringIO("\n".join(lines)), repeat)[16:24] == [None] * 4 + [21] + [None] * 3
    renumbered = "".join(f"{line[:22]}{k:4}{line[26:]}\n" for k, line in enumerate(lines, 1))
    assert numbers(io.StringIO(renumbered), repeat)[15:25] == [16, *[None] * 8, 18]


def test_no_residue_is_misplaced_when_loops_are_taken_out():
    model = cl.read_structure(cl.example("trypsin")[1]).chains[0]
    alignment = cl.read_alignment(fasta([model.sequence] * 2))
    random = np.random.default_rng(0)
    for _ in range(50):
        first, island, second = random.integers([2, 1, 2], [10, 5, 10])
        start = random.integers(10, 180)
        kept = np.r_[:start, start + first : start + first + island, start + first + island + second : 223]
        text = "".join(
            f"ATOM  {k:5}  CA  {model.residues[k].name} A{k + 1:4}    {x:8.3f}{y:8.3f}{z:8.3f}\n"
            for k, (x, y, z) in zip(kept, model.trace[kept], strict=True)
        )
        residues = match_structure(alignment, cl.read_structure(io.StringIO(text))).residues
        assert np.flatnonzero(residues >= 0).tolist() == kept.tolist()
