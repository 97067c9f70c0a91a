import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_slider_realigns_and_superposes(open_notebook):
    lab = open_notebook(
        "import covarlab as cl\nfrom covarlab.widgets import PairExplorer\n"
        "(a, first), (b, second) = cl.example('venom_protease'), cl.example('collagenase')\n"
        "panel = PairExplorer(a, b, first, second, mode='ppa')\npanel"
    )
    aligned = lab.until("String(model('path').data.x)")
    apart = "scene().structure.getCenter('195:A.CA').distanceTo(scene().structure.getCenter('195:B.CA'))"
    lab.until(f"scene().drawn.balls.length >= 20 && {apart} < 2")
    lab.page.locator(".widget-slider", has_text="Profile weight").locator(".noUi-base").click(position={"x": 2, "y": 2})
    lab.until(f"String(model('path').data.x) !== '{aligned}'")
    expect(lab.page.get_by_text("MaxSub " + lab.python("print(f'{panel.maxsub:.3f}')"))).to_be_visible()
    assert (lab.page.blocked, lab.page.problems) == ([], [])
    lab.close()
