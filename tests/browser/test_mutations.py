import pytest
from playwright.sync_api import expect

import covarlab as cl

pytestmark = pytest.mark.browser


def test_clicks_pick_a_substitution_and_a_scan_can_be_uploaded(open_notebook):
    lab = open_notebook(
        "import covarlab as cl\nfrom covarlab.widgets import Explorer\nalignment, structure = cl.example('dhfr')\n"
        "result = cl.analyze(cl.read_alignment(alignment).subsample(200), structure, methods='gremlin')",
        "explorer = Explorer(result)\nexplorer",
    )
    page = lab.page
    page.get_by_role("tab", name="Mutations").click()
    page.get_by_text("Click a substitution").scroll_into_view_if_needed()
    lab.click_at("mutations", 42, 0)
    expect(page.get_by_role("button", name="Picked: M42P")).to_be_visible()
    expect(page.locator(".covarlab-compensation")).to_contain_text("Second change")

    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Your scan").click()
    chooser.value.set_files(cl.example_scan("dhfr"))
    points = {name: lab.until(f"[...model('mutants').data.{name}]") for name in ("x", "y", "i", "mutant")}
    k = points["y"].index(min(points["y"]))
    page.locator(".covarlab-compensation + *").scroll_into_view_if_needed()
    lab.click_at("scan", points["x"][k], points["y"][k])
    expect(page.get_by_role("button", name=f"{points['i'][k]}{points['mutant'][k]}")).to_be_visible()

    page.get_by_role("button", name="Colour the chain by tolerance").click()
    expect(page.get_by_text("mean effect").first).to_be_visible()
    assert (page.blocked, page.problems) == ([], [])
    lab.close()
