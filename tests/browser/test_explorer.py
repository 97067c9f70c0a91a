import io

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

import covarlab as cl

pytestmark = pytest.mark.browser
CAMERA = "scene().stage.viewerControls.getOrientation().elements"


@pytest.fixture(scope="module")
def lab(open_notebook, trypsin):
    cl.save(trypsin, open_notebook.folder / "trypsin.nc")
    notebook = open_notebook(
        "import covarlab as cl\nfrom covarlab.widgets import Explorer\nresult = cl.load('trypsin.nc')",
        "explorer = Explorer(result, n=20)\nexplorer",
    )
    yield notebook
    assert (notebook.page.blocked, notebook.page.problems) == ([], [])
    notebook.close()


def drawn(lab, n):
    lab.until(f"model('spots').get_length() === {2 * n} && model('PairTable').get_length() === {n} && rods() === {n}")


def test_the_structure_is_in_the_picture(lab):
    drawn(lab, 20)
    assert lab.until("scene().structure.reprList[0].repr.bufferList.length") > 0  # the cartoon
    lab.settle()
    pixels = imread(io.BytesIO(lab.page.locator(".covarlab-viewer canvas").screenshot()))[..., :3]
    assert 0.05 < (pixels.min(2) < 0.9).mean() < 0.6


def test_a_threshold_set_from_python_is_not_rounded(lab):
    lab.python("explorer.view.min_score = 17.123")
    expect(lab.page.locator(".covarlab .widget-readout", has_text="17.")).to_be_visible()
    assert lab.python("print(explorer.view.min_score); explorer.view.n = 20") == "17.123"


def test_the_slider_redraws_everything_and_leaves_the_camera(lab, trypsin):
    drawn(lab, 20)
    lab.move_camera("scene().stage.viewerControls.spin([0, 1, 0], 0.3)")
    camera = lab.until(CAMERA)
    lab.page.locator(".covarlab-threshold .noUi-handle").press("ArrowRight")
    drawn(lab, 21)
    share = cl.precision(cl.top_pairs(trypsin, "mi3d", 21, min_separation=6))
    expect(lab.page.locator(".covarlab-status")).to_contain_text(f"21 pairs, precision {share:.0%}")
    lab.settle()
    assert lab.until(CAMERA) == camera


def test_a_pick_in_the_map_or_the_table_shows_everywhere(lab):
    lab.click_at("contact map", 183, 116)
    lab.until("String(scene().drawn.picked) === '116,183' && String(model('PairTable').selected.indices) === '0'")
    lab.until("model('combinations').title.text === 'Why C136 – C201 scores'")
    side_chains = "scene().structure.reprList.find(part => part.name === 'licorice').repr.structureView"
    assert lab.until(f"(n => ({side_chains}.eachAtom(a => n.add(a.resname + a.resno)), [...n]))(new Set())") == [
        "CYS136",
        "CYS201",
    ]
    lab.page.locator(".slick-cell", has_text="S32").first.click()
    lab.until("String(model('rings').data.x) === '17,23' && String(scene().drawn.picked) === '17,23'")


def test_what_python_marks_does_not_come_back_as_a_click(lab):
    lab.python("explorer.view.update(n=1, pair=None, residue=116)")
    lab.until("model('PairTable').get_length() === 1 && String(model('PairTable').selected.indices) === '0'")
    assert lab.python("print(explorer.view.residue, explorer.view.pair); explorer.view.n = 21") == "116 None"


def test_a_pick_in_3d_shows_everywhere(lab):
    lab.python("explorer.view.update(residue='S195', pair=None)")
    lab.until("String(scene().drawn.picked) === '177'")
    # Look at the serine from so close that nothing else is in front of it, and click it.
    lab.move_camera("scene().structure.autoView('195^:E.OG', 0)")
    lab.move_camera("scene().stage.setParameters({clipDist: 0, clipNear: 47})")
    lab.python("explorer.view.update(residue=None, pair=(177, 1))")
    lab.until("model('guides').get_length() === 0 && String(scene().drawn.picked) === '1,177'")
    lab.settle()
    lab.page.locator(".covarlab-viewer canvas").click(delay=30)
    lab.until("model('guides').data.x0.includes(177) && model('PairTable').selected.indices.length > 0")


def test_a_click_on_the_overlap_shows_just_those_pairs(lab, trypsin):
    lab.python("explorer.view.update(n=60, pair=None, residue=None)")
    lab.page.get_by_role("tab", name="Overlap").click()
    held = cl.agreement(trypsin, 60, min_separation=6)
    both = held.all(axis=1).sum()
    lab.click_at("overlap", "mi", "mi3d")
    lab.until(f"rods() === {both} && model('spots').get_length() === {2 * both}")
    expect(lab.page.locator(".covarlab-status")).to_contain_text(f"mi3d and mi: {both} pairs, precision")
    lab.click_at("upset", 1, 1)
    lab.until(f"rods() === {60 - both}")
    lab.page.get_by_role("button", name="Show all pairs again").click()
    lab.page.get_by_role("tab", name="Pairs").click()
    drawn(lab, 60)


def test_a_reload_shows_the_present_state(lab):
    lab.python("explorer.view.update(n=33, pair=None)")
    drawn(lab, 33)
    lab.command("docmanager:save")
    lab.page.reload()
    lab.wait_for_kernel()
    drawn(lab, 33)
    lab.page.locator(".covarlab-threshold .noUi-handle").press("ArrowRight")
    drawn(lab, 34)


def test_twenty_runs_of_the_cell_leave_a_working_view(lab, open_notebook):
    for n in range(20):
        lab.run_cell(1)
        lab.until("scene() && !scene().seen && (scene().seen = true)")
        assert not lab.page.problems, n
    drawn(lab, 20)
    assert lab.until("String(scene().stage.viewer.renderer.getContext().isContextLost())") == "false"
    lab.command("docmanager:save")
    assert (open_notebook.folder / lab.name).stat().st_size < 50_000
