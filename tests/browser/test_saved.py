"""A saved notebook keeps its figures, for a reader who has no kernel."""

import base64
import io
import json
import re

import nbformat
import pytest
from matplotlib.image import imread
from nbconvert import HTMLExporter
from playwright.sync_api import expect

import covarlab as cl
from tests.browser.lab import Notebook, offline_page

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def saved(open_notebook, trypsin):
    """A notebook whose Explorer was left at 21 pairs, with one picked, and whose Figure was retitled."""
    cl.save(trypsin, open_notebook.folder / "kept.nc")
    lab = open_notebook(
        "import covarlab as cl\nfrom covarlab.widgets import Explorer, Figure, plots\nresult = cl.load('kept.nc')\n"
        "with cl.work.progress_bar('a long fit', 2) as bar: bar.update(2)",
        "Explorer(result, n=20)",
        "plot = plots.plot_overlap(result)\nFigure(plot)",
    )
    lab.until("rods() === 20")
    lab.page.locator(".covarlab-threshold .noUi-handle").press("ArrowRight")
    lab.click_at("contact map", 183, 116)
    still = lab.page.locator(".covarlab-still").first
    expect(still).to_contain_text("n=21, pair=(116, 183)")
    expect(still.locator("img")).to_have_count(3)  # the map, the 3D view, and why the pair scores
    expect(still).to_be_hidden()
    lab.command("docmanager:save")
    lab.close()
    return open_notebook.folder / lab.name


def check_what_a_reader_sees(page):
    explorer, figure = (page.locator(".covarlab-still").nth(k) for k in range(2))
    expect(explorer).to_contain_text("mi3d: 21 pairs, precision")
    expect(explorer.locator("pre")).to_contain_text("Explorer(result, n=21, pair=(116, 183))")
    for picture in (explorer.locator("img").first, figure.locator("img")):
        expect(picture).to_be_visible()
        assert picture.evaluate("image => image.naturalWidth") > 250
    expect(page.get_by_text("Error displaying widget").locator("visible=true")).to_have_count(0)


def test_each_picture_is_small_and_shows_the_pick(saved):
    cells = nbformat.read(saved, 4).cells
    assert all(5_000 < len(json.dumps(cell.outputs)) < 300_000 for cell in cells[1:])
    data = re.search(r"base64,([^\"]+)", cells[1].outputs[-1].data["text/html"])[1]
    red, green, blue = imread(io.BytesIO(base64.b64decode(data)))[..., :3].T
    assert ((green > 0.7) & (red < 0.4) & (blue < 0.2)).sum() > 100  # the two rings


@pytest.mark.parametrize("is_from_a_colleague", [False, True])
def test_in_jupyterlab_with_a_new_kernel(is_from_a_colleague, saved, open_notebook, browser):
    notebook = nbformat.read(saved, 4)
    if is_from_a_colleague:  # a notebook that was not signed here is not trusted, and its HTML is cleaned
        notebook.cells.append(nbformat.v4.new_markdown_cell("From a colleague"))
    nbformat.write(notebook, copy := saved.with_name(f"reopened-{is_from_a_colleague}.ipynb"))
    lab = Notebook(offline_page(browser), open_notebook.address, copy.parent, copy.name)
    expect(lab.page.get_by_text("Loading widget")).to_have_count(0)
    check_what_a_reader_sees(lab.page)
    lab.close()


def test_in_nbconverts_html(saved, browser):
    page = offline_page(browser)
    page.set_content(HTMLExporter().from_filename(str(saved))[0])
    check_what_a_reader_sees(page)
    page.context.close()
