import io
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

import covarlab as cl
from covarlab.cli import main
from covarlab.widgets import Explorer, Page, export
from covarlab.widgets.style import PICKED
from tests.browser.lab import HELPERS, offline_page
from tests.helpers import INPUTS, ROWS, fasta, pair_set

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


PYMOL_COLOURS = """
import json
code = lambda colour: "#%02X%02X%02X" % tuple(round(255 * part) for part in cmd.get_color_tuple(colour))
rods = {o[0]: [code(cmd.get_object_color_index(o[0])), len(o[5][2][0][1]) // 6] for o in cmd.get_session()["names"] if o and o[4] == 4}
space = {"residues": {}, "sticks": set(), "code": code}
cmd.iterate("chain E and name CA and polymer", "residues[resi] = code(color)", space=space)
cmd.iterate("polymer and rep sticks", "sticks.add(resi)", space=space)
ligands = cmd.count_atoms("not polymer and visible")
print("found", json.dumps({"rods": rods, "residues": space["residues"], "sticks": sorted(space["sticks"]), "ligands": ligands}))
"""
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


def test_the_pymol_script_has_the_views_colours_pick_and_ligands(trypsin, tmp_path, need):
    need(shutil.which("pymol"), "no pymol on PATH")
    controls = {
        "methods": ["mi3d", "mi"],
        "pair_colour": "method",
        "structure_colour": "conservation",
        "ligands": False,
    }
    export(trypsin, tmp_path / "a.pml", n=20, pair=("H57", "S195"), **controls)
    (tmp_path / "report.py").write_text(PYMOL_COLOURS)
    command = ["/usr/bin/python3", "-m", "pymol"] if shutil.which("pymol") == "/usr/bin/pymol" else ["pymol"]
    run = subprocess.run([*command, "-cqk", "a.pml", "report.py"], cwd=tmp_path, capture_output=True, text=True)
    found = json.loads(re.search(r"found (.*)", run.stdout)[1])
    first, second = (pair_set(cl.top_pairs(trypsin, method, 20)) for method in ("mi3d", "mi"))
    assert found["rods"] == {
        "structure_mi3d": ["#D55E00", 20],
        "structure_mi": ["#56B4E9", len(second - first)],
        "structure_mi_shared": ["#56B4E9", len(second & first)],
        "structure_picked": [PICKED, 1],
    }
    on_screen = Explorer(trypsin, **controls).structure.viewer.scene["colours"]
    assert found["residues"]["100"] == on_screen[cl.position(trypsin, 100)].upper()
    assert (found["residues"]["195"], found["sticks"], found["ligands"]) == (PICKED, ["195", "57"], 0)


def test_a_result_saved_from_the_explorer_opens_on_the_same_view(trypsin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, controls in {
        "a": {"methods": ["mi", "mi3d"], "min_score": 9, "agreement": 2, "zoom": (1, 90, 20, 110), "ligands": False},
        "b": {"held_by": "mi", "exclusive": True, "n": 0, "pair": (3, 99), "residue": 7, "min_separation": 1},
    }.items():
        explorer = Explorer(trypsin, **controls)
        panel = explorer.open_tab("Export")[0]
        panel.kind.value, panel.name.value = ".nc", name
        panel.button.click()
        assert Explorer(saved := cl.load(f"{name}.nc")).view.state() == explorer.view.state()
    assert Explorer(saved.sel(algorithm=["mi3d"], i=slice(1, 50), j=slice(1, 50))).view.residue == 7


@pytest.mark.browser
def test_the_page_shows_what_the_screen_does_at_every_threshold(browser, tmp_path):
    result = cl.analyze(*cl.example("trypsin"), methods=["mi3d", "mi", "mfdca"])
    controls = {"agreement": 3, "structure_colour": "covariation", "ligands": False, "pair": ("H57", "S195")}
    explorer, page = Explorer(result, n=111, **controls), offline_page(browser)
    page.goto(export(explorer.view, tmp_path / "a.html")[0].as_uri())
    spots = "Bokeh.documents[0].get_model_by_name('spots')"
    for key, n in ((None, 111), ("ArrowRight", 112), ("Home", 0), ("End", 669)):
        if key:
            page.locator(".noUi-handle").press(key)
        explorer.view.n = n
        held = cl.agreement(result, n, min_separation=6).all(axis=1).sum()
        page.wait_for_function(f"covarlab.scene.drawn.links.length === {held} && {spots}.get_length() === {2 * held}")
        expect(page.locator("#status")).to_contain_text(f"3 or more methods: {held} pairs")
        assert page.inner_text("#status").strip("● ") in explorer.controls.status.value
        drawn, on_screen = (
            page.evaluate("covarlab.scene.drawn"),
            json.loads(json.dumps(explorer.structure.viewer.scene)),
        )
        assert all(drawn[part] == on_screen[part] for part in ("colours", "marked", "picked", "ligands"))
    assert page.inner_text("#picked") == "Picked: H57 – S195"
    page.keyboard.press("Escape")
    page.wait_for_function("covarlab.scene.drawn.picked.length === 0")
    page.mouse.click(*page.evaluate(f"() => {{ {HELPERS}; return pixel('contact map', 183, 116) }}"))
    page.wait_for_function("String(covarlab.scene.drawn.picked) === '116,183'")
    assert (page.blocked, page.problems) == ([], [])
    page.context.close()


@pytest.mark.browser
def test_a_page_in_a_cell_needs_no_widgets_and_keeps_names_as_text(hostile, browser):
    page = offline_page(browser)
    page.set_content(Page(hostile, methods=NAMES)._repr_html_())
    frame = page.frames[1]
    frame.wait_for_function("window.covarlab?.scene.drawn.links.length > 0")
    expect(frame.locator("#status")).to_contain_text(NAMES[1])
    assert "<b>x;delete" in frame.inner_text("body")
    assert (frame.evaluate("window.ran"), page.blocked, page.problems) == (None, [], [])
    page.context.close()
