import io
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest

import covarlab as cl
from covarlab.cli import main
from covarlab.widgets import Explorer, export
from tests.browser.lab import offline_page
from tests.helpers import INPUTS, ROWS, fasta

NAMES = ["=1+1", "<b>x</script><img src=x onerror=window.ran=1>", "a; delete all", "$\\frac$"]


@pytest.fixture(scope="module")
def hostile():
    structure = io.StringIO((INPUTS / "clean.pdb").read_text().replace(" A ", " ; "))
    structure.name = "a; delete all.pdb"
    return cl.analyze(fasta(ROWS, ["<b>x;delete"] * 40), structure, methods=[cl.MI(label=name) for name in NAMES])


def test_csv_from_a_shell_and_from_the_button(trypsin, hostile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cl.save(trypsin, "a.nc")
    assert main(["export", "a.nc", "-o", "covariation.csv", "-n", "5"]) == 0
    Explorer(hostile, n=1).open_tab("Export")[0].button.click()
    first = pd.read_csv("covariation.csv").iloc[0]
    assert first[["i", "j", "pdb_residue_i", "pdb_residue_j"]].tolist() == [116, 183, "E:136", "E:201"]
    assert pd.read_csv("covariation-2.csv").method.tolist() == ["'=1+1"]


def test_casp_rr_has_the_records_that_casp_requires(clean, tmp_path):
    cl.write_pairs(clean, cl.partners(clean, 30, min_separation=6), tmp_path / "a.rr")
    lines = (tmp_path / "a.rr").read_text().splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["PFRMAT", "TARGET", "AUTHOR", "METHOD"]
    assert lines[5:7] == ["MODEL 1", ROWS[0]] and lines[-1] == "END"
    assert all(re.fullmatch(r"\d+ 30 0 8 [01]\.\d+", line) for line in lines[7:-1])


PYMOL_REPORT = """
import json
found = {}
for entry in filter(None, cmd.get_session()["names"]):
    if entry[4] == 4:  # distances: the coordinates of their ends
        flat, model = entry[5][2][0][1], entry[0].split("_")[0]
        atoms = {tuple(round(x, 2) for x in atom.coord) for atom in cmd.get_model(model).atom}
        ends = [tuple(round(x, 2) for x in flat[k : k + 3]) for k in range(0, len(flat), 3)]
        found[model] = found.get(model, 0) + sum(end in atoms for end in ends) / 2
print("found", json.dumps({name: [cmd.count_states(name), pairs] for name, pairs in found.items()}))
"""


def test_pymol_scripts_share_a_session_and_each_draws_on_its_own_protein(trypsin, hostile, tmp_path, need):
    need(shutil.which("pymol"), "no pymol on PATH")
    export(trypsin, tmp_path / "a.pml", n=40)
    export(hostile, tmp_path / "b.pml", n=30)
    export(trypsin, tmp_path / "c.pml", n=7, methods="mi")
    export(trypsin, tmp_path / "none.pml", n=0)
    (tmp_path / "report.py").write_text(PYMOL_REPORT)
    command = ["/usr/bin/python3", "-m", "pymol"] if shutil.which("pymol") == "/usr/bin/pymol" else ["pymol"]
    scripts = ["a.pml", "b.pml", "a.pml", "c.pml", "none.pml", "report.py"]
    run = subprocess.run([*command, "-cqk", *scripts], cwd=tmp_path, capture_output=True, text=True)
    assert "Error" not in run.stdout + run.stderr
    found = json.loads(re.search(r"found (.*)", run.stdout)[1])
    assert found == {"structure": [1, 40], "structure01": [1, 30], "structure02": [1, 40], "structure03": [1, 7]}


def test_the_chimerax_script_names_atoms_of_the_model_that_it_opens(trypsin, hostile, tmp_path):
    for result in (hostile, trypsin):
        script, model = export(result, tmp_path / "a; delete all.cxc", n=40)
        atoms = {
            (site.chain.name, str(site.residue.seqid), site.atom.name)
            for site in cl.read_structure(model).model[0].all()
        }
        _, opening, *commands = script.read_text().splitlines()
        assert opening == f"open {model.name}" and all(line.split()[1] == "last-opened" for line in commands)
        named = re.findall(r"/(\w+):(\w+)@(\w+)", script.read_text())
        assert len(named) == 80 and set(named) <= atoms and ";" not in script.read_text()
    assert commands[1].startswith("pbond last-opened & /E:136@CB/E:201@CB color ")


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
