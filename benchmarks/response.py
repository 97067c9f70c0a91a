"""From a key press on the Explorer's slider to the redrawn map and 3D view, timed in Chromium with software WebGL.

The baseline is a bare slider that sets a label through the same kernel.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.running import markdown
from tests.browser.lab import HELPERS, Notebook, chromium, jupyterlab, offline_page

PRESSES = 25
CELLS = (
    "import ipywidgets\nbare, label = ipywidgets.IntSlider().add_class('bare'), ipywidgets.Label().add_class('echo')\n"
    "bare.observe(lambda change: setattr(label, 'value', str(change.new)), 'value')\nipywidgets.HBox([bare, label])",
    "import covarlab as cl\nfrom covarlab.widgets import Explorer\nExplorer(cl.analyze(*cl.example('trypsin')))",
)

# Each time runs from the key's own time stamp until the drawing that holds the new pairs has been done.
_WATCH = """
window.times = {};
let pressed, spots, links;
const note = (name) => pressed && (times[name] ??= performance.now() - pressed);
addEventListener("keydown", (event) => {
    [pressed, spots, links, times] = [event.timeStamp, model("spots").get_length(), scene().drawn.links.length, {}];
}, true);
new MutationObserver(() => note("baseline")).observe(document.querySelector(".echo"), {childList: true, subtree: true});
Bokeh.index.find_one(model("contact map")).repainted.connect(() => model("spots").get_length() !== spots && note("map"));
scene().stage.viewer.signals.rendered.add(() => {
    if (scene().drawn.links.length === links || "3D view" in times) return;
    const gl = scene().stage.viewer.renderer.getContext();
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));  // waits for the picture
    note("3D view");
});
"""


def presses(lab: Notebook, slider: str, awaited: list[str]) -> pd.DataFrame:
    handle = lab.page.locator(f"{slider} .noUi-handle")
    found = []
    for _ in range(PRESSES):
        lab.page.wait_for_timeout(500)
        handle.press("ArrowRight")
        lab.page.wait_for_timeout(400)
        found.append(lab.until(f"{awaited}.every(name => name in times) && times"))
    return pd.DataFrame(found)[awaited]


def main() -> None:
    with TemporaryDirectory() as name, chromium() as browser, jupyterlab(Path(name)) as address:
        lab = Notebook(offline_page(browser), address, Path(name), "response.ipynb", CELLS)
        lab.command("notebook:run-all-cells")
        lab.until("rods() > 0 && model('spots').get_length() > 0")
        lab.page.evaluate(f"() => {{ {HELPERS}; {_WATCH} }}")
        times = presses(lab, ".bare", ["baseline"]).join(presses(lab, ".covarlab-threshold", ["map", "3D view"]))
    table = pd.DataFrame({"median (ms)": times.median(), "90% within (ms)": times.quantile(0.9)})
    print(markdown(table.assign(ratio=times.median() / times["baseline"].median()).rename_axis("to"), 1))


if __name__ == "__main__":
    main()
