import sys
from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from tests.browser.lab import free_port, offline_page, serving
from tests.helpers import INPUTS

pytestmark = pytest.mark.browser


def test_upload_and_explore_under_voila(browser, tmp_path, need):
    need(find_spec("voila"), "the app extra is not installed")
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "covarlab",
        "app",
        str(tmp_path),
        "--no-browser",
        f"--port={port}",
        "--Voila.ip=127.0.0.1",
    ]
    with serving(command, port, tmp_path, JUPYTER_TOKEN="test"):
        page = offline_page(browser)
        page.goto(f"http://127.0.0.1:{port}/?token=test")

        def analyze(button, path):
            with page.expect_file_chooser() as chooser:
                page.get_by_role("button", name=button).click()
            chooser.value.set_files(path)
            page.get_by_text(path.name).wait_for()
            page.get_by_role("button", name="Analyze").click()

        analyze("Alignment", INPUTS / "refused/unaligned.fasta")
        page.get_by_text("are not aligned").wait_for()
        analyze("Alignment", INPUTS / "jackhmmer.sto")
        page.locator(".covarlab-status").wait_for()
        analyze("Structure", INPUTS / "clean.pdb")
        page.wait_for_function("document.querySelector('.covarlab-viewer')?.scene?.drawn.links?.length === 15")
        expect(page.locator(".bk-Figure")).to_be_visible()
        page.get_by_role("tab", name="Export").click()
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="covariation.csv").click()
        assert len(download.value.path().read_text().splitlines()) == 16
        assert page.problems == []
        page.context.close()
