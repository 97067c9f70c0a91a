import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import covarlab as cl
from covarlab.cli import main
from covarlab.widgets import Explorer, export, plots, save_figure
from tests.browser.lab import offline_page
from tests.helpers import INPUTS, ROWS, fasta

NAMES = ["=1+1", "<b>x</script><img src=x onerror=window.ran=1>", "a; delete all", "$\\frac$"]
UPPER = list(zip(*np.triu_indices(30, 1), strict=True))


@pytest.fixture(scope="module")
def hostile():
    structure = io.StringIO((INPUTS / "clean.pdb").read_text().replace(" A ", " ; "))
    structure.name = "a; delete all.pdb"
    return cl.analyze(fasta(ROWS, ["<b>x;delete"] * 40), structure, methods=[cl.MI(label=name) for name in NAMES])


@pytest.fixture(scope="module")
def from_20():
    """Positions 22 to 45 of a reference that starts at 20."""
    return cl.analyze(fasta(ROWS, ["P1/20-49"] * 40), methods="mi", positions=(22, 45))


@given(st.integers(0, 999), st.sampled_from(["ccmpred", "plmc", "evcouplings", "rr"]), st.sampled_from([1, 20, 7]))
def test_other_programs_scores_land_on_the_right_positions(from_20, seed, form, first):
    matrix, s = np.random.default_rng(seed).random((30, 30)).round(4), ROWS[0]
    matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T
    lines = {
        "ccmpred": ["\t".join(f"{x:.4e}" for x in row) for row in matrix] + ["#>META> {}"],
        "plmc": [f"{i + first} {s[i]} {j + first} {s[j]} 0 {matrix[i, j]}" for i, j in UPPER],
        "evcouplings": [
            "i,A_i,j,A_j,fn,cn",
            *(f"{i + first},{s[i]},{j + first},{s[j]},0,{matrix[i, j]}" for i, j in UPPER),
        ],
        "rr": ["PFRMAT RR", "MODEL 1", s, *(f"{i + 1} {j + 1} 0 8 {matrix[i, j]}" for i, j in UPPER), "END"],
    }
    result = cl.add_scores(from_20, io.StringIO("\r\n".join(lines[form])), name="a longer name")
    np.testing.assert_array_equal(
        result.score.sel(algorithm="a longer name"), matrix[2:26, 2:26] + np.diag([np.nan] * 24)
    )
    np.testing.assert_array_equal(result.score[0], from_20.score[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.0 1.0 2.0\n" * 3, "3 rows, not 24 or 30"),
        ("1 W 9 W 0 0.5\n", "don't fit"),
        ("22 28 0.5\n", "several ways"),
        ("PFRMAT RR\n1 9 0 8 0.5\n", "no END"),
        (">a\nACD\n", "not a whole"),
    ],
)
def test_scores_that_do_not_fit_are_refused(from_20, text, message):
    with pytest.raises(ValueError, match=message):
        cl.add_scores(from_20, io.StringIO(text), name="x")


def test_casp_rr_goes_out_and_comes_back(from_20, tmp_path):
    cl.write_pairs(from_20, pairs := cl.top_pairs(from_20, n=10), tmp_path / "mine.rr")
    assert f"\n{pairs.i[1] - 19} {pairs.j[1] - 19} 0 8 1.000000\n" in (tmp_path / "mine.rr").read_text()
    cl.save(cl.add_scores(from_20, tmp_path / "mine.rr"), tmp_path / "a.nc")
    result = cl.load(tmp_path / "a.nc")
    pd.testing.assert_frame_equal(cl.top_pairs(result, "mine")[["i", "j"]], pairs[["i", "j"]])
    explorer = Explorer(result, methods=["mine", "mi"])
    assert all(explorer.open_tab(tab) for tab in explorer.tabs.titles)


def test_csv_from_a_shell_and_from_the_button(trypsin, hostile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cl.save(trypsin, "a.nc")
    assert main(["export", "a.nc", "-o", "covariation.csv", "-n", "5"]) == 0
    Explorer(hostile, n=1).open_tab("Export")[0].button.click()
    first = pd.read_csv("covariation.csv").iloc[0]
    assert first[["i", "j", "pdb_residue_i", "pdb_residue_j"]].tolist() == [116, 183, "E:136", "E:201"]
    assert pd.read_csv("covariation-2.csv").method.tolist() == ["'=1+1"]


def test_the_pymol_script_runs(trypsin, hostile, tmp_path, need):
    need(shutil.which("pymol"), "no pymol on PATH")
    report = "print('found', cmd.count_atoms('structure'), sum(len(o[5][2][0][1]) // 6 for o in cmd.get_session()['names'] if o and o[4] == 4))"
    for result, atoms in ((trypsin, 1600), (hostile, 148)):
        export(result, tmp_path / "a.pml", n=40)
        (tmp_path / "b.py").write_text(report)
        command = ["/usr/bin/python3", "-m", "pymol"] if shutil.which("pymol") == "/usr/bin/pymol" else ["pymol"]
        printed = subprocess.run(
            [*command, "-cqk", "a.pml", "b.py"], cwd=tmp_path, capture_output=True, text=True
        ).stdout
        found = re.search(r"found (\d+) (\d+)", printed)
        assert "Error" not in printed[-2000:] and int(found[1]) >= atoms and int(found[2]) == 40


def test_the_chimerax_script_names_atoms_that_its_model_has(trypsin, hostile, tmp_path):
    for result in (hostile, trypsin):
        script, model = export(result, tmp_path / "a; delete all.cxc", n=40)
        atoms = {
            (site.chain.name, str(site.residue.seqid), site.atom.name)
            for site in cl.read_structure(model).model[0].all()
        }
        named = re.findall(r"#99/(\w+):(\w+)@(\w+)", script.read_text())
        assert len(named) == 80 and set(named) <= atoms and ";" not in script.read_text()
    assert named[:2] == [("E", "136", "CB"), ("E", "201", "CB")]


def test_figures_for_a_paper(trypsin, hostile, clean, tmp_path):
    for suffix, start in ((".png", b"\x89PNG"), (".pdf", b"%PDF")):
        assert export(trypsin, tmp_path / f"a{suffix}")[0].read_bytes().startswith(start)

    def words():
        return {node.text for node in ElementTree.parse(tmp_path / "a.svg").iter()}

    export(hostile, tmp_path / "a.svg", methods=NAMES)
    assert {*NAMES, "contact", "Residue number in the structure"} <= words()
    for draw in (plots.plot_contacts_found, plots.plot_precision, plots.plot_periodicity, plots.plot_transitivity):
        save_figure(draw([trypsin, clean]), tmp_path / "a.svg")
        assert {"mi", "mi3d"} <= words()
    with pytest.raises(ValueError, match="save tool"):
        save_figure(plots.plot_overlap(clean), tmp_path / "a.svg")


@pytest.mark.browser
def test_the_page_works_with_no_network_and_no_python(trypsin, hostile, browser, tmp_path):
    page = offline_page(browser)
    spots = "Bokeh.documents[0].get_model_by_name('spots')"
    page.goto(export(trypsin, tmp_path / "a.html", n=20)[0].as_uri())
    page.wait_for_function("covarlab.scene.drawn.links?.length === 20")
    page.locator(".noUi-handle").press("ArrowRight")
    page.wait_for_function(f"covarlab.scene.drawn.links.length === 21 && {spots}.get_length() === 42")
    share = cl.precision(cl.top_pairs(trypsin, n=21, min_separation=6))
    assert page.inner_text("#status") == f"mi3d: 21 pairs, precision {share:.0%}"
    page.evaluate(f"() => {{ {spots}.selected.indices = [0] }}")
    page.wait_for_function("String(covarlab.scene.drawn.picked) === '116,183'")

    page.goto(export(hostile, tmp_path / "b.html", methods=NAMES)[0].as_uri())
    page.wait_for_function("covarlab.scene.drawn.links?.length > 0")
    assert NAMES[1] in page.inner_text("#status") and "<b>x;delete" in page.inner_text("body")
    assert (page.evaluate("window.ran"), page.blocked, page.problems) == (None, [], [])
    page.context.close()
