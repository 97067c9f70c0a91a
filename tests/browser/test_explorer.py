import io
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from PIL import Image
from playwright.sync_api import expect

import covarlab as cl
from tests.helpers import INPUTS, pair_set

pytestmark = pytest.mark.browser
CAMERA = "scene().stage.viewerControls.getOrientation().elements"

# The box that the mapped chain's Cα atoms fill, in shares of the viewer.
EXTENT = """(() => {
    const { stage, structure } = scene(), xs = [], ys = [];
    structure.structure.eachAtom(atom => {
        if (atom.atomname !== "CA" || atom.chainname !== "E" || !atom.isProtein()) return;
        const { x, y } = stage.viewerControls.getPositionOnCanvas(atom.positionToVector3());
        xs.push(x / stage.viewer.width), ys.push(y / stage.viewer.height);
    });
    return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
})()"""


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


def test_the_chain_starts_large_and_in_the_middle(lab):
    drawn(lab, 20)
    lab.settle()
    left, top, right, bottom = lab.until(EXTENT)
    assert min(left, top) > 0 and max(right, bottom) < 1 and max(right - left, bottom - top) > 0.8
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx((0.5, 0.5), abs=0.06)


def test_a_button_saves_the_view_for_print_on_white_whatever_the_theme(lab):
    drawn(lab, 20)
    lab.move_camera("scene().stage.setParameters({backgroundColor: '#111111'})")
    with lab.page.expect_download() as download:
        lab.page.get_by_role("button", name="Save PNG").click()
    picture = Image.open(download.value.path())
    assert picture.width >= 183 / 25.4 * 300 and picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert lab.until("scene().stage.getParameters().backgroundColor") == "#111111"
    lab.move_camera("scene().stage.setParameters({backgroundColor: 'white'})")
    on_screen = Image.open(io.BytesIO(lab.page.locator(".covarlab-viewer canvas").screenshot()))
    saved, seen = (np.asarray(own.convert("L").resize((100, 100)), float)[10:] for own in (picture, on_screen))
    assert saved[0, 0] == 255 and np.corrcoef(saved.ravel(), seen.ravel())[0, 1] > 0.95


def test_ticks_fall_at_round_residue_numbers(lab):
    labels = "(view => view.model.formatter.doFormat(view.tick_coords.major[0]))(Bokeh.index.find_one(model('contact map').below[0]))"
    assert lab.until(labels) == ["50", "100", "150", "200"]
    lab.python("explorer.view.zoom = (160, 195, 20, 55)")
    lab.until(f"String({labels}) === '180,185,190,195,200,210,215'")  # trypsin has no 205
    lab.python("explorer.view.zoom = None")


def test_changing_the_kind_of_threshold_keeps_the_count(lab, trypsin):
    drawn(lab, 20)
    show = lab.page.locator(".covarlab .widget-dropdown", has_text="Show").locator("select")
    show.select_option(label="scores from")
    box = lab.page.locator(".covarlab-level input")
    expect(box).to_have_value(f"{cl.top_pairs(trypsin).score[20]:.4g}")
    lab.wait_until_quiet()
    drawn(lab, 20)
    box.fill("40")
    box.press("Enter")
    drawn(lab, (cl.top_pairs(trypsin).score >= 40).sum())
    lab.python("explorer.view.min_score = 17.123")
    expect(box).to_have_value("17.12")
    lab.wait_until_quiet()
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


def test_a_drag_never_draws_a_stale_step(lab):
    lab.python("explorer.view.n = 21")
    drawn(lab, 21)
    watch = """window.counts = [];
        const handle = document.querySelector(".covarlab-threshold .noUi-handle");
        model("spots").properties.data.change.connect(() => counts.push([model("spots").get_length() / 2, +handle.ariaValueNow]))"""
    lab.move_camera(watch)
    box = lab.page.locator(".covarlab-threshold .noUi-handle").bounding_box()
    lab.page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    lab.page.mouse.down()
    lab.page.mouse.move(x + 40, y, steps=20)
    lab.page.mouse.up()
    lab.wait_until_quiet()
    counts = lab.page.evaluate("counts")
    assert len(counts) > 10 and all(spots == slider for spots, slider in counts)
    drawn(lab, round(counts[-1][0]))
    assert lab.python("print(explorer.view.n); explorer.view.n = 21") == str(round(counts[-1][0]))


def test_a_pick_in_the_map_or_the_table_shows_everywhere(lab):
    lab.click_at("contact map", 183, 116)
    lab.until("String(scene().drawn.picked) === '116,183' && String(pickedRows()) === '116,183'")
    lab.until("model('combinations').title.text === 'Why C136 – C201 scores'")
    side_chains = "scene().structure.reprList.find(part => part.name === 'licorice').repr.structureView"
    assert lab.until(f"(n => ({side_chains}.eachAtom(a => n.add(a.resname + a.resno)), [...n]))(new Set())") == [
        "CYS136",
        "CYS201",
    ]
    names = "scene().structure.reprList.filter(part => part.name === 'label').flatMap(part => Object.values(part.repr.labelText))"
    assert lab.until(names) == ["C136", "C201"]
    lab.page.locator(".slick-cell", has_text="S32").first.click()
    lab.until("String(model('rings').data.x) === '17,23' && String(scene().drawn.picked) === '17,23'")


def test_what_python_marks_does_not_come_back_as_a_click(lab):
    lab.python("explorer.view.update(n=1, pair=None, residue=116)")
    lab.until("model('PairTable').get_length() === 1 && String(pickedRows()) === '116,183'")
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
    lab.until("model('guides').data.x0.includes(177) && pickedRows().length > 0")


def test_the_hover_label_is_beside_the_pointer(lab):
    canvas = lab.page.locator(".covarlab-viewer canvas")
    box = canvas.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    lab.page.mouse.move(x - 2, y)
    lab.page.mouse.move(x, y)
    expect(label := lab.page.locator(".covarlab-label")).to_contain_text("S195")
    place = label.bounding_box()
    assert 0 < place["x"] - x < 30 and 0 < y - place["y"] < 50


def test_a_click_on_a_spot_picks_that_spot_and_a_click_on_nothing_clears(lab, trypsin):
    lab.python("explorer.view.update(n=111, pair=None, residue=None)")
    drawn(lab, 111)
    pairs = cl.top_pairs(trypsin, n=111)[["i", "j"]].to_numpy()
    crowded = [pair for rank, pair in enumerate(pairs) if rank and abs(pairs[:rank] - pair).max(1).min() <= 2]
    for i, j in crowded[:8]:
        lab.click_at("contact map", int(j), int(i))
        lab.until(f"String(model('rings').data.x) === '{i},{j}'")
        lab.page.wait_for_timeout(350)  # or two clicks are a double click
    assert len(crowded) >= 8
    lab.click_at("contact map", 215, 60)
    lab.until("model('rings').get_length() === 0 && scene().drawn.picked.length === 0")
    lab.page.get_by_role("tab", name="Partners").click()
    typed = lab.page.locator(".covarlab .widget-text", has_text="Residue").locator("input")
    typed.fill("Ser-195")
    typed.press("Enter")
    lab.page.get_by_role("tab", name="Pairs").click()
    expect(picked := lab.page.locator(".covarlab-picked")).to_contain_text("S195")
    lab.page.keyboard.press("Escape")
    expect(picked).to_be_hidden()
    assert lab.python("print(explorer.view.residue)") == "None"


def test_no_change_of_the_controls_moves_the_selection(lab, trypsin):
    rng, page = np.random.default_rng(0), lab.page
    lab.python("explorer.view.update(methods='mi3d', n=60, min_separation=6, pair=None, residue='S195')")
    picked, n, separation, methods = "177 None", 60, 6, ["mi3d"]
    for step in range(45):
        action = rng.choice(["threshold", "threshold", "method", "separation", "sort", "tab", "pick"])
        if action == "threshold":
            n = int(rng.integers(1, 120))
            (readout := page.locator(".covarlab-threshold .widget-readout")).fill(str(n))
            readout.press("Enter")
        elif action == "method":
            name = str(rng.choice(["mi3d", "mi"]))
            page.get_by_role("button", name=name, exact=True).click()
            methods = [own for own in methods if own != name] or methods if name in methods else [*methods, name]
        elif action == "separation":
            separation = int(rng.integers(1, 25))
            (box := page.locator(".covarlab .widget-text", has_text="Separation").locator("input")).fill(
                str(separation)
            )
            box.press("Enter")
        elif action == "sort":
            page.locator(".slick-header-column:visible").nth(int(rng.integers(5))).click()
        elif action == "tab":
            for tab in ("Partners", "Pairs"):
                page.get_by_role("tab", name=tab).click()
                lab.wait_until_quiet()
        else:
            cell = page.locator("[data-pair]:visible").first
            picked = f"None ({cell.get_attribute('data-pair').replace(',', ', ')})"
            cell.click()
        top = [cl.top_pairs(trypsin, method, n, min_separation=separation) for method in methods]
        expected = json.dumps(";".join(sorted({f"{i},{j}" for table in top for i, j in pair_set(table)})))
        table = "pairsOf({x: model('PairTable').data.i, y: model('PairTable').data.j})"
        drawn_pairs = f"[pairsOf(model('spots').data), {table}, [...new Set(cylinders('pairs').cylinderName)].sort()]"
        lab.until(f"{drawn_pairs}.every(pairs => pairs.join(';') === {expected})")
        in_sight = "everywhere('[data-pair]').filter(cell => cell.offsetParent).map(cell => cell.dataset.pair)"
        lab.until(f"{in_sight}.length > 0 && {in_sight}.every(pair => {expected}.split(';').includes(pair))")
        lab.wait_until_quiet()
        assert lab.python("print(explorer.view.residue, explorer.view.pair)") == picked, (step, action)
    lab.python("explorer.view.update(methods='mi3d', n=30, min_separation=6, pair=None, residue=None)")
    drawn(lab, 30)
    lab.wait_until_quiet()
    assert lab.python("print(explorer.view.pair)") == "None" and lab.until("String(pickedRows().length)") == "0"


def test_true_and_false_and_shared_pairs_look_different(lab, trypsin):
    lab.python("explorer.view.update(methods=['mi3d', 'mi'], n=40, pair_colour='method')")
    first, second = (cl.top_pairs(trypsin, method, 40) for method in ("mi3d", "mi"))
    lab.until(f"rods() === {len(pair_set(first) | pair_set(second))}")
    crosses = "pairsOf(Object.fromEntries(['x', 'y'].map(axis => [axis, model('spots').data[axis].filter((_, k) => model('spots').data.marker[k] === 'x')])))"
    apart = {f"{i},{j}" for table in (first, second) for i, j in pair_set(table[~table.contact])}
    assert set(lab.until(crosses)) == apart != set()
    names, colours = lab.until("[cylinders('pairs').cylinderName, cylinders('pairs').cylinderColor]")
    by_pair = pd.Series(map(tuple, np.reshape(colours, (-1, 3))), names).groupby(level=0).nunique()
    assert set(by_pair.index[by_pair == 2]) == {f"{i},{j}" for i, j in pair_set(first) & pair_set(second)}
    lab.python("explorer.view.update(methods='mi3d', pair_colour='contact')")


def test_a_percentage_is_typed_as_one(lab):
    lab.page.get_by_role("tab", name="Alignment").click()
    readout = lab.page.locator(".widget-slider", has_text="Coverage").locator(".widget-readout")
    for typed, share in (("80%", 0.8), ("70", 0.7)):
        readout.fill(typed)
        readout.press("Enter")
        expect(lab.page.locator(".covarlab-note", has_text=f"'min_coverage': {share}")).to_be_visible()
    lab.page.get_by_role("tab", name="Pairs").click()


def test_a_click_on_the_overlap_shows_just_those_pairs(lab, trypsin):
    lab.python("explorer.view.update(n=60, pair=None, residue=None)")
    lab.page.get_by_role("tab", name="Compare methods").click()
    lab.page.get_by_role("tab", name="Overlap").click()
    held = cl.agreement(trypsin, 60, min_separation=6)
    both = held.all(axis=1).sum()
    lab.click_at("overlap", "mi", "mi3d")
    lab.until(f"rods() === {both} && model('spots').get_length() === {2 * both}")
    expect(lab.page.locator(".covarlab-status")).to_contain_text(f"mi3d and mi: {both} pairs, precision")
    expect(lab.page.locator(".covarlab-outcome")).to_contain_text(f"{both} pairs, precision")
    expect(lab.page.locator(".covarlab-outcome")).to_be_in_viewport()
    lab.until("String(model('marked cells').data.x) === 'mi3d,mi'")
    lab.click_at("upset", 1, 1)
    lab.until(f"rods() === {60 - both}")
    lab.page.get_by_role("button", name="Show all pairs again").click()
    lab.page.get_by_role("tab", name="Pairs").click()
    drawn(lab, 60)


def test_picks_leave_the_log_clean(lab):
    lab.page.evaluate("""() => {
        window.logged = [];
        jupyterapp.shell.currentWidget.sessionContext.session.kernel.iopubMessage.connect((_, message) => {
            if (["stream", "error"].includes(message.header.msg_type)) logged.push(JSON.stringify(message.content));
        });
    }""")
    for row in range(4):
        lab.page.locator("[data-pair]:visible").nth(row).click()
        lab.wait_until_quiet()
    lab.until("model('combinations').title.text")
    assert lab.page.evaluate("logged") == []
    assert "No such comm" not in (lab.folder / "server.log").read_text()


def test_a_reload_shows_the_present_state(lab):
    lab.python("explorer.view.update(n=33, pair=None)")
    drawn(lab, 33)
    lab.command("docmanager:save")
    lab.page.reload()
    lab.wait_for_kernel()
    drawn(lab, 33)
    lab.page.locator(".covarlab-threshold .noUi-handle").press("ArrowRight")
    drawn(lab, 34)


def test_a_table_that_is_drawn_off_the_page_works_when_it_is_back(lab):
    lab.move_camera(
        "const view = [...Bokeh.index.all_views()].find(own => own.grid && own.el.offsetParent);"
        "const place = document.createComment(''); view.el.replaceWith(place); view.rerender();"
        "setTimeout(() => { place.replaceWith(view.el); window.isBack = true }, 500)"
    )
    lefts = "everywhere('.slick-row').find(row => row.offsetParent).children"
    lab.until(f"window.isBack && new Set([...{lefts}].map(cell => cell.offsetLeft)).size > 4")
    assert not lab.page.problems


def test_twenty_runs_of_the_cell_leave_a_working_view(lab, open_notebook):
    lab.python(
        f"trypsin = result; result = cl.analyze({str(INPUTS / 'clean.fasta')!r}, {str(INPUTS / 'clean.pdb')!r}, methods='mi')"
    )
    for n in range(20):
        if n == 19:  # a small protein takes as many WebGL contexts, and is quicker to draw
            lab.python("result = trypsin")
        lab.run_cell(1)
        lab.until("scene() && !scene().seen && (scene().seen = true)")
        lab.until("isBuilt()")
        assert not lab.page.problems, n
    drawn(lab, 20)
    assert lab.until("String(scene().stage.viewer.renderer.getContext().isContextLost())") == "false"
    lab.command("docmanager:save")
    assert (open_notebook.folder / lab.name).stat().st_size < 300_000
