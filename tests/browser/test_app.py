"""The page with no code, under `covarlab app`."""

import filecmp
import re
import sys
import time
from importlib.util import find_spec

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.lab import HELPERS, free_port, offline_page, serving
from tests.helpers import INPUTS, ROWS, fasta, random_rows, trace_lines

pytestmark = pytest.mark.browser


class App:
    """The open page, and what a user does there."""

    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.heading = page.locator(".covarlab-heading")
        self.error = page.locator(".covarlab-news .covarlab-error")

    def press(self, name):
        self.page.get_by_role("button", name=re.compile(rf"^\W*{name}")).first.click()

    def choose(self, button, path):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(path)

    def load(self, button, name, text):
        if not (self.folder / name).exists() or (self.folder / name).read_text() != text:
            (self.folder / name).write_text(text)
        self.choose(button, self.folder / name)
        expect(self.page.locator(".covarlab-file b", has_text=name)).to_be_visible()

    def tick(self, name):
        if self.page.locator(".covarlab-options").is_hidden():
            self.press("Options")
        self.page.get_by_role("checkbox", name=name, exact=True).check()

    def analyze(self, heading):
        self.press("Analyze")
        expect(self.heading).to_contain_text(heading)
        self.until("isBuilt()")

    def until(self, expression):
        self.page.wait_for_function(f"() => {{ {HELPERS}; try {{ return {expression} }} catch {{}} }}")

    def kernels(self):
        children = psutil.Process().children(recursive=True)
        return {own for own in children if is_kernel_in(own, self.folder)}


def is_kernel_in(process, folder):
    try:
        return "ipykernel_launcher" in process.cmdline() and process.cwd() == str(folder)
    except psutil.Error:
        return False


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    assert started.value.suggested_filename == name
    return started.value.path()


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory, need):
    """One page for all the tests, each of which brings its own files."""
    need(find_spec("voila"), "the app extra is not installed")
    folder = tmp_path_factory.mktemp("app").resolve()
    port = free_port()
    options = ["--no-browser", f"--port={port}", "--Voila.ip=127.0.0.1"]
    with serving([sys.executable, "-m", "covarlab", "app", str(folder), *options], port, folder, JUPYTER_TOKEN="test"):
        page = offline_page(browser)
        page.goto(f"http://127.0.0.1:{port}/?token=test")
        yield App(page, folder)
        assert page.problems == []
        page.context.close()


def test_a_wrong_structure_loses_nothing_and_can_be_removed_or_chosen_again(app):
    page = app.page
    app.choose("Alignment", INPUTS / "refused/unaligned.fasta")
    expect(app.error).to_contain_text("are not aligned")
    app.load("Alignment", "family.sto", (INPUTS / "jackhmmer.sto").read_text())
    app.analyze("with no structure")
    expect(page.get_by_text("needs a structure. Choose one at the top of the page")).to_be_visible()

    wrong = (INPUTS / "refused/other_protein.pdb").read_text()
    app.load("Structure", "model.pdb", wrong)
    app.press("Analyze")
    expect(app.error).to_contain_text("another protein")
    expect(page.locator(".bk-Figure").first).to_be_visible()
    page.get_by_title("Remove the structure").click()
    expect(page.get_by_text("optional: PDB or mmCIF")).to_be_visible()
    app.press("Analyze")
    expect(page.get_by_text("Press Analyze to apply")).to_be_hidden()
    expect(app.error).to_be_hidden()

    app.load("Structure", "model.pdb", wrong)
    app.press("Analyze")
    expect(app.error).to_contain_text("another protein")
    app.load("Structure", "model.pdb", (INPUTS / "clean.pdb").read_text())
    expect(app.error).to_be_hidden()
    app.analyze("chain A (100% identical) of model.pdb")
    app.until("scene().drawn.links.length === 15")


def test_the_user_chooses_the_reference_the_chain_and_the_rest(app):
    page = app.page
    mine = ROWS[1][:10] + "--" + ROWS[1][12:]
    app.load("Alignment", "gapped.fasta", fasta([mine, *ROWS], ["mine", "homolog", *range(39)]).read())
    app.load("Structure", "dimer.pdb", trace_lines(ROWS[0], "A") + trace_lines(ROWS[0], "B", y=9))
    expect(page.get_by_label("Structure's chain").locator("option:checked")).to_have_text("best match")
    app.analyze("positions 1–28 of mine (row 1 of gapped.fasta), on chain A")

    page.get_by_placeholder("Find a name").fill("homo")
    expect(page.get_by_label("Reference").locator("option")).to_have_count(2)
    page.get_by_label("Reference").select_option(index=1)
    page.get_by_label("Structure's chain").select_option(index=2)
    app.tick("mfdca")
    page.get_by_label("Positions").fill("3-99")
    app.press("Analyze")
    expect(app.error).to_contain_text("Positions (3, 99), under Options, must be")
    page.get_by_label("Positions").fill("3-26")
    page.get_by_label("Identity ≤ (%)").fill("99")
    app.analyze("positions 3–26 of homolog (row 2 of gapped.fasta), on chain B")
    expect(page.locator(".covarlab-status")).to_contain_text("mfdca")
    expect(page.get_by_role("tab", name="Export")).to_be_in_viewport()

    page.get_by_role("tab", name="Alignment").click()
    expect(page.get_by_role("slider").nth(3)).to_have_attribute("aria-valuenow", "99.0")
    expect(page.get_by_text("effective rows,")).to_be_visible()
    expect(page.get_by_text("filters=")).to_have_count(0)
    app.press("Options")
    page.get_by_label("Positions").fill("all")
    app.press("Analyze with these filters")
    expect(app.error).to_contain_text("such as 20-150")
    page.get_by_text("fragments dropped").scroll_into_view_if_needed()
    expect(app.error).to_be_in_viewport(timeout=5000)

    page.get_by_role("tab", name="Export").click()
    app.press("Export")
    assert len(download(page, "covariation.csv").read_text().splitlines()) == 13
    expect(page.locator(".covarlab pre")).to_have_count(0)


def test_a_large_result_downloads_from_the_folder_that_its_name_gives(app):
    page = app.page
    app.load("Alignment", "long.fasta", fasta(random_rows(30, 1500)).read())
    if page.get_by_title("Remove the structure").is_visible():
        page.get_by_title("Remove the structure").click()
    app.tick("mi")
    page.get_by_role("checkbox", name="mfdca").uncheck()
    app.analyze("positions 1–1500")
    (app.folder / "results").mkdir()
    page.get_by_role("tab", name="Export").click()
    page.get_by_label("Write").select_option(label="The whole result")
    page.get_by_label("named").fill("results/long")
    app.press("Export")
    copy = download(page, "long.nc")
    assert copy.stat().st_size > 20e6 and filecmp.cmp(copy, app.folder / "results/long.nc", shallow=False)

    (app.folder / "results/long.nc").unlink()
    page.get_by_role("link", name="long.nc").click()
    expect(page.get_by_text("changed or removed")).to_be_visible()


def test_neither_a_reload_nor_a_closed_tab_leaves_its_kernel(app):
    expect(app.page.get_by_role("button", name="Analyze").first).to_be_visible()
    [first] = app.kernels()
    app.page.reload()
    expect(app.page.get_by_role("button", name="Or try an example")).to_be_visible()
    wait_until(lambda: first not in app.kernels())
    assert len(app.kernels()) == 1
    app.page.close(run_before_unload=True)
    wait_until(lambda: not app.kernels())


def test_a_hundred_megabytes_download_in_jupyterlab_and_leave_no_widget_state(open_notebook):
    notebook = open_notebook(
        f"""
import os, covarlab as cl
from covarlab.widgets import Export
from pathlib import Path
Path("large.nc").write_bytes(os.urandom(90_000_000) + bytes(20_000_000))
panel = Export(cl.analyze({str(INPUTS / "clean.fasta")!r}, methods="mi"))
panel.message.value = panel.downloads.link(Path("large.nc"))
panel"""
    )
    notebook.page.wait_for_function("window.covarlabDownloads")
    assert filecmp.cmp(download(notebook.page, "large.nc"), open_notebook.folder / "large.nc", shallow=False)
    assert int(notebook.python("print(len(panel.downloads.reply.value) + len(panel.message.value))")) < 1000
    notebook.close()
