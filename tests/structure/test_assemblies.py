import functools
import gzip
import http.server
import io
import json
import math
import threading

import gemmi
import numpy as np
import pytest

import covarlab as cl
from covarlab.export.drawing import Drawing
from covarlab.widgets import Explorer
from tests.helpers import INPUTS, ROWS, fasta, links, random_rows, trace, trace_lines

QUERY = ROWS[0]
IDENTITY = [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)]
HEAD_TO_TAIL = [(-1, 0, 0, 3.8 * 29), (0, -1, 0, 5), (0, 0, 1, 0)]  # puts residue 31 − k beside residue k, 5 Å away
CRYSTAL = "CRYST1  120.000   10.000   10.000  90.00  90.00  90.00 P 1\n"


def remark(number, chains, *motions):
    lines = [f"BIOMOLECULE: {number}", f"APPLY THE FOLLOWING TO CHAINS: {chains}"]
    for k, motion in enumerate(motions, 1):
        lines += [f"  BIOMT{r} {k:3}{a:10.6f}{b:10.6f}{c:10.6f}{d:15.5f}" for r, (a, b, c, d) in enumerate(motion, 1)]
    return "".join(f"REMARK 350 {line}\n" for line in lines)


def as_mmcif(text):
    structure = gemmi.read_pdb_string(text)
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


def analyze(text, rows=ROWS, **options):
    return cl.analyze(fasta(rows), io.StringIO(text), methods="mi", **options)


@pytest.mark.parametrize("form", [str, as_mmcif])
def test_a_pair_that_touches_across_a_dimer_is_a_contact(form):
    result = analyze(form(remark(1, "A", IDENTITY, HEAD_TO_TAIL) + CRYSTAL + trace_lines(QUERY)))
    assert result.distance_between.sel(measure="cb", i=3, j=28) == pytest.approx(5)
    assert result.distance.sel(measure="cb", i=3, j=28) == pytest.approx(25 * 3.8)
    assert "assembly 1" in cl.summary(result)
    pairs = cl.top_pairs(result, n=999, min_separation=6)
    assert cl.precision(pairs) == (abs(pairs.i + pairs.j - 31) <= 1).mean() > cl.precision(pairs, False) == 0
    explorer = Explorer(result, n=999)
    rod = next(link for link in links(explorer) if link["pair"] == [3, 28])
    assert math.dist(rod["from"], rod["to"]) == pytest.approx(5)
    assert "(0% within one copy)" in explorer.controls.status.value and len(explorer.map.plot.across.data["x"])


def test_crystal_packing_never_counts():
    atoms = CRYSTAL + trace_lines(QUERY) + trace_lines(QUERY, "B", first=101, y=5, missing=[0, 1])
    assemblies = remark(1, "A", IDENTITY) + remark(2, "B", IDENTITY) + remark(3, "A, B", IDENTITY)
    for result in (analyze(atoms), analyze(assemblies + atoms), analyze(assemblies + atoms, chain="B")):
        assert result.distance_between.isnull().all()
    assert analyze(assemblies + atoms, assembly=2).pdb_residue_i.sel(i=3) == "B:103"
    for result in (analyze(assemblies + atoms, assembly=3), analyze(atoms, assembly="file")):
        assert result.distance_between.sel(measure="cb", i=5, j=6) == pytest.approx(math.hypot(5, 3.8))
    with pytest.raises(ValueError, match="Choose from: 1, 2, 3, file"):
        analyze(assemblies + atoms, assembly=7)


def test_a_complex_uses_the_copy_beside_the_first_chain():
    partner = random_rows(40, 25)
    rows = [a + b for a, b in zip(ROWS, partner, strict=True)]
    atoms = trace_lines(QUERY) + trace_lines(partner[0], "B", y=60) + trace_lines(partner[0], "C", y=6, missing=[24])
    for head in ("", remark(1, "A, C", IDENTITY), remark(1, "A, B, C", IDENTITY)):
        result = analyze(head + atoms, rows, lengths=[30, 25])
        assert (cl.position(result, "C:1"), result.distance.sel(measure="cb", i=1, j=31)) == (31, 6)
    with pytest.raises(ValueError, match="Several chains"):
        cl.position(result, "1")
    assert len(Explorer(result, between_chains=True, n=9).view.pairs.query("chain_i != chain_j")) == 9
    with pytest.raises(ValueError, match="only in the crystal"):
        analyze(remark(1, "A, C", IDENTITY) + atoms, rows, lengths=[30, 25], chain=["A", "B"])


def test_long_chain_names_ensembles_and_one_domain(clean):
    structure = gemmi.read_structure(str(INPUTS / "clean.pdb"))
    structure[0][0].name = "AB1"
    structure.add_model(structure[0]).num = 2
    structure[1].transform_pos_and_adp(
        gemmi.Transform(gemmi.Mat33([[2, 0, 0], [0, 2, 0], [0, 0, 2]]), gemmi.Vec3(0, 0, 0))
    )
    rows = [a + b for a, b in zip(random_rows(40, 70), ROWS, strict=True)]
    result = analyze(structure.make_mmcif_document().as_string(), rows)
    np.testing.assert_allclose(result.distance[:, 70:, 70:], clean.distance)
    assert result.distance[:, :70].isnull().all() and cl.position(result, "AB1:1") == 71
    assert Explorer(result, pair=(71, 80), n=0).structure.viewer.scene["marked"]


@pytest.mark.parametrize(("head", "scale"), [("", 1), ("TITLE     ESMFOLD V1 PREDICTION\n", 0.01), (CRYSTAL, None)])
def test_low_confidence_is_marked_in_predicted_models_only(head, scale, clean):
    lines = [line for line in (INPUTS / "clean.pdb").read_text().splitlines() if line.startswith("ATOM")]
    text = "".join(f"{x[:60]}{(40 if int(x[22:26]) <= 5 else 90) * (scale or 1):6.2f}{x[66:]}\n" for x in lines)
    explorer = Explorer(cl.with_structure(clean, io.StringIO(head + text)))
    assert list(explorer.structure.viewer.scene["colours"]) == ([1, 2, 3, 4, 5] if scale else [])


def test_a_nucleic_acid_maps_as_a_protein_does():
    rows = random_rows(30, 40, letters="ACGU")
    names = ["PSU" if letter == "U" and k % 2 else letter for k, letter in enumerate(rows[0])]
    text = "".join(
        f"{'HETATM' if len(name) > 1 else 'ATOM  '}{k:5}  {atom:3} {name:>3} R{k + 11:4}    {6 * k + shift:8.3f}{0:8.3f}{0:8.3f}\n"
        for k, name in enumerate(names)
        for atom, shift in (("P", 0), ("C4'", 1), ("C1'", 2))
    )
    result = analyze(text, [row.replace("U", "T") for row in rows])
    assert result.pdb_residue_i.values.tolist() == [f"R:{k}" for k in range(11, 51)]
    pairs = cl.top_pairs(result)
    np.testing.assert_allclose(pairs.distance, 6 * pairs.separation.astype(int) - 2)  # by the closest atoms
    with pytest.raises(ValueError, match="no nucleotide chain"):
        cl.with_structure(result, trace(QUERY))


def test_structures_are_downloaded_once_and_bad_ones_never_kept(clean, tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, text = f"http://127.0.0.1:{server.server_port}", as_mmcif((INPUTS / "clean.pdb").read_text())
        for name, value in (("PDB_URL", address), ("ALPHAFOLD_URL", address), ("CACHE", str(tmp_path / "cache"))):
            monkeypatch.setenv(f"COVARLAB_{name}", value)
        (tmp_path / "1ABC.cif.gz").write_bytes(gzip.compress(text.encode()))
        (tmp_path / "2BAD.cif.gz").write_text("<html>Try later</html>")
        (tmp_path / "P12345").write_text(json.dumps([{"cifUrl": f"{address}/1ABC.cif.gz"}]))
        for code in ("2bad", "9zzz", "Q99999"):
            with pytest.raises(OSError, match=f"no file '{code.upper()}'"):
                cl.with_structure(clean, code)
        first = [cl.with_structure(clean, code) for code in ("1abc", "P12345")]
        server.shutdown()
    for result in (*first, cl.with_structure(clean, "1ABC"), cl.with_structure(clean, "AF-P12345-F1")):
        np.testing.assert_allclose(result.distance, clean.distance)
    assert len(list((tmp_path / "cache").iterdir())) == 2


@pytest.mark.parametrize("expression", ["(1,2)(3,4)", "(1-2)(3-4)", "(X0)(1, 2)(3,4)"])
def test_a_product_of_operators_is_applied_from_right_to_left(expression):
    """The wwPDB's dictionary: "the combinations of operations 3 and 4 followed by 1 and 2"."""
    half_turn = [(1, 0, 0, 0), (0, -1, 0, -6), (0, 0, -1, 0)]
    step = [(1, 0, 0, 0), (0, 1, 0, 10), (0, 0, 1, 0)]
    text = remark(1, "A", IDENTITY, half_turn, step) + trace_lines(QUERY)
    document = gemmi.cif.read_string(as_mmcif(text))
    operators = document[0].find_mmcif_category("_pdbx_struct_oper_list.")
    operators[2][0] = "4"
    for name in ("3", "X0"):
        operators.append_row([name, *list(operators[0])[1:]])
    document[0].find_values("_pdbx_struct_assembly_gen.oper_expression")[0] = gemmi.cif.quote(expression)
    result = analyze(document.as_string())
    assert sorted(chain[0][0].pos.y for chain in Drawing(result).structure[0]) == [-16, -6, 0, 10]
    assert result.distance_between.sel(measure="cb", i=5, j=5) == pytest.approx(6)
