import math

import pytest
from playwright.sync_api import expect

from covarlab.widgets.style import BLUE, ORANGE

pytestmark = pytest.mark.browser

ALPHA_CARBONS = """(() => {
    const chains = {A: [], B: []};
    scene().structure.structure.eachAtom((atom) => atom.atomname === "CA" && chains[atom.chainname].push(atom.positionToArray()));
    return chains;
})()"""


@pytest.fixture(scope="module")
def notebook(open_notebook):
    lab = open_notebook(
        "import covarlab as cl\nfrom covarlab.widgets import PairExplorer\n"
        "(a, first), (b, second) = cl.example('venom_protease'), cl.example('collagenase')\n"
        "a, b = cl.read_family(a), cl.read_family(b)",
        "panel = PairExplorer(a, b, first, second, mode='ppa')\npanel",
    )
    lab.is_used = False
    yield lab
    lab.close()


@pytest.fixture
def lab(notebook):
    """A new panel for each test, in the one kernel."""
    if notebook.is_used:
        notebook.wait_until_quiet()
        notebook.command("notebook:clear-all-cell-outputs")
        notebook.until("!document.querySelector('.covarlab-viewer')")
        notebook.run_cell(1)
    notebook.is_used = True
    notebook.until("scene().drawn.balls.length >= 20")
    notebook.until("isBuilt()")
    yield notebook
    assert (notebook.page.blocked, notebook.page.problems) == ([], [])


def live(lab, text):
    """Text in the panel, and not in its hidden still."""
    return lab.page.locator(".covarlab").get_by_text(text)


def slider(lab, label):
    return lab.page.locator(".widget-slider", has_text=label)


def to_lowest(lab, label):
    slider(lab, label).locator(".noUi-handle").press("Home")


def test_a_slider_realigns_and_the_still_follows(lab):
    aligned = lab.until("String(model('path').data.x)")
    lab.until("scene().structure.getCenter('195:A.CA').distanceTo(scene().structure.getCenter('195:B.CA')) < 2")
    to_lowest(lab, "Gap opening")
    lab.until(f"String(model('path').data.x) !== '{aligned}'")
    status = "MaxSub " + lab.python("print(f'{panel.maxsub:.3f}')")
    expect(live(lab, status)).to_be_visible()
    expect(lab.page.locator(".covarlab-still")).to_contain_text(status)
    expect(lab.page.locator(".covarlab-still img")).to_have_count(3)  # the scores, the 3D view and the maps


def test_the_fitted_mode_keeps_its_name(lab):
    mode = lab.page.locator(".covarlab select")
    mode.select_option("fitted")
    expect(
        live(lab, "MaxSub " + lab.python("print(f'{cl.maxsub(cl.align(a, b), first, second):.3f}')"))
    ).to_be_visible()
    expect(mode).to_have_value("fitted")
    expect(slider(lab, "Baseline").locator(".noUi-target")).to_have_attribute("disabled", "true")
    assert lab.python("print(PairExplorer(a, b, mode=None).mode.label)") == "fitted"


def test_with_no_pairs_nothing_is_superposed(lab):
    viewer = lab.page.locator(".covarlab-viewer")
    to_lowest(lab, "Baseline")
    to_lowest(lab, "Profile weight")
    expect(live(lab, "Too few pairs are aligned")).to_be_visible()
    expect(viewer).to_be_hidden()
    lab.until("model('path').data.x.length === 0 && model('maps').title.text === 'MI: too little to compare'")

    lab.page.locator(".covarlab select").select_option("ppa_ss")
    expect(viewer.locator("canvas").first).to_be_visible()
    lab.until("scene().stage.viewer.width > 300 && model('maps').renderers.length === 1")


def test_maxsubs_set_is_in_full_colour_and_starred(lab):
    lines = lab.page.locator(".covarlab pre").inner_text().split("\n")
    blocks = [lines[start : start + 4] for start in range(0, len(lines), 5)]
    query, template, _, stars = ("".join(line[17:] for line in own) for own in zip(*blocks, strict=True))
    starred = [
        (len(query[: column + 1].replace("-", "")), len(template[: column + 1].replace("-", "")))
        for column, star in enumerate(stars)
        if star == "*"
    ]
    assert 150 < len(starred) < lab.until("model('path').data.x.length")
    expect(live(lab, f"from the {len(starred)} pairs within 3.5 Å")).to_be_visible()

    colours = lab.until("scene().drawn.colours")
    in_full_colour = {int(position): colour for position, colour in colours.items() if colour in (BLUE, ORANGE)}
    assert in_full_colour == {i: BLUE for i, _ in starred} | {-j: ORANGE for _, j in starred}
    # The structures lack no residue before the last of these, so a position is a count of Cα atoms.
    chains = lab.until(ALPHA_CARBONS)
    assert all(math.dist(chains["A"][i - 1], chains["B"][j - 1]) < 3.51 for i, j in starred)
