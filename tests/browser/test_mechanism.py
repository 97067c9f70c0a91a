import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

CAMERA = "scene().stage.viewerControls.getOrientation().elements.map(x => x.toFixed(3)).join()"
PICKED = "scene().structure.reprList.find(part => part.name === 'licorice').repr.structureView"


def test_structures_switch_in_place_and_a_clicked_clade_is_analyzed(open_notebook):
    lab = open_notebook(
        "import covarlab as cl\nfrom covarlab.widgets import Explorer\n"
        "result = cl.analyze(cl.read_alignment(cl.example('kaib')[0]).subsample(200), methods='mi')",
        "explorer = Explorer(cl.with_structures(result, cl.example_structures('kaib')), pair=(9, 53))\nexplorer",
    )
    page = lab.page
    lab.until("rods() === 45")
    lab.move_camera("scene().stage.viewerControls.spin([0, 1, 0], 1)")
    lab.wait_until_quiet()
    camera = lab.until(CAMERA)
    page.get_by_role("combobox", name="Structure", exact=True).select_option("switched")
    lab.until(f"scene().structure.structure.getAtomProxy(0).chainname === 'A' && {PICKED}.atomCount > 10")
    lab.settle()
    assert lab.until(CAMERA) == camera
    assert lab.until("scene().stage.getComponentsByName('structure').list.length") == 1
    assert lab.until("rods()") == lab.until("pairsOf(model('spots').data).length") == 45

    page.get_by_role("tab", name="History").click()
    page.get_by_text("To analyze a clade").scroll_into_view_if_needed()
    lab.click_at("tree", 0.02, 100)
    page.get_by_role("button", name="Analyze these").click()
    expect(page.get_by_text("rows of kaib.a3m.gz")).to_be_visible()
    assert (page.blocked, page.problems) == ([], [])
    lab.close()
