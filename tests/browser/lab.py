"""Real JupyterLab on loopback, in a Chromium that can reach nothing else."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90_000  # ms; WebGL in software is slow on a busy machine
expect.set_options(timeout=PATIENCE)

NO_NEWS = {"@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}}
EVERY_CELL = {"@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"}}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, folder, **environment):
    """Run a server until the block ends."""
    with (folder / "server.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log)
    try:
        for _ in range(600):
            try:
                socket.create_connection(("127.0.0.1", port)).close()
                break
            except OSError:
                assert process.poll() is None, (folder / "server.log").read_text()
                time.sleep(0.2)
        yield
    finally:
        process.terminate()
        process.wait(30)


@contextmanager
def jupyterlab(folder):
    """`covarlab lab` on a folder. Yields a function from a path to its address."""
    port, token, settings = free_port(), secrets.token_hex(8), folder / ".settings"
    for name, values in (NO_NEWS | EVERY_CELL).items():
        (settings / name).parent.mkdir(parents=True, exist_ok=True)
        (settings / f"{name}.jupyterlab-settings").write_text(json.dumps(values))
    options = ["--no-browser", "--expose-app-in-browser", "--ip=127.0.0.1", f"--port={port}"]
    command = [sys.executable, "-m", "covarlab", "lab", str(folder), *options, f"--IdentityProvider.token={token}"]
    places = {"JUPYTERLAB_SETTINGS_DIR": str(settings), "JUPYTERLAB_WORKSPACES_DIR": str(folder / ".workspaces")}
    with serving(command, port, folder, **places):
        yield lambda path: f"http://127.0.0.1:{port}/{path}?token={token}"


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser
        browser.close()


def offline_page(browser):
    """A laptop's page. `blocked` lists what it tried to fetch from outside, and `problems` its errors."""
    page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    page.set_default_timeout(PATIENCE)
    page.blocked, page.problems = [], []

    def refuse(route):
        page.blocked.append(route.request.url)
        route.abort()

    page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), refuse)
    page.on("pageerror", lambda error: page.problems.append(error.stack or str(error)))
    page.on("console", lambda line: "Too many active WebGL" in line.text and page.problems.append(line.text))
    return page


class Notebook:
    """An open notebook, and ways to look at what it has drawn."""

    def __init__(self, page, address, folder, name, cells=None):
        self.page, self.folder, self.name = page, folder, name
        if cells:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(notebook, folder / name)
        page.goto(address(f"lab/workspaces/{secrets.token_hex(4)}/tree/{name}"))
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )

    def wait_until_quiet(self):
        """Wait until the kernel has answered all that the browser has sent, and the browser has heard it."""
        self.page.wait_for_timeout(60)
        self.python("")
        self.wait_for_kernel()

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def run_cell(self, index):
        self.page.evaluate("k => { jupyterapp.shell.currentWidget.content.activeCellIndex = k }", index)
        self.command("notebook:run-cell")

    def python(self, code):
        """Run code in the notebook's kernel, and return what it prints."""
        return self.page.evaluate(
            """async code => {
                const future = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({code});
                let text = "";
                future.onIOPub = ({content}) => { text += content.text ?? content.evalue ?? "" };
                await future.done;
                return text.trim();
            }""",
            code,
        )

    def until(self, expression):
        """Wait for a JavaScript expression to hold, and return its value. See `HELPERS`."""
        return self.page.wait_for_function(
            f"() => {{ {HELPERS}; try {{ return {expression} }} catch {{}} }}"
        ).json_value()

    def settle(self):
        """Wait until the 3D view has drawn all that it was asked to. Only then does NGL update its camera."""
        self.page.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.until("!scene().stage.viewer.renderPending")

    def move_camera(self, statement):
        self.page.evaluate(f"() => {{ {HELPERS}; {statement} }}")
        self.settle()

    def click_at(self, plot, x, y):
        """Click a Bokeh figure at data coordinates."""
        left, top = self.until(f"pixel({json.dumps(plot)}, {json.dumps(x)}, {json.dumps(y)})")
        self.page.mouse.click(left, top)

    def close(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        self.page.context.close()


HELPERS = """
const views = () => [...Bokeh.index].filter(view => view.el.isConnected);
const model = name => views().map(view => view.model.document?.get_model_by_name(name)).find(Boolean);
const scene = () => document.querySelector(".covarlab-viewer").scene;
const cylinders = name => scene().stage.getComponentsByName(name).first.object._primitiveData;
// ipywidgets raises an error if a box is removed while its children are still placeholders, as on a busy machine.
const isBuilt = () => !document.querySelector(".covarlab .widget-box > .lm-Widget:not(.jupyter-widgets):empty");
const rods = () => new Set(cylinders("pairs").cylinderName ?? []).size;
const pairsOf = ({x, y}) => [...new Set([...x].map((_, k) => String([x[k], y[k]].sort((a, b) => a - b))))].sort();
const everywhere = (selector, root = document) =>
    [...root.querySelectorAll(selector), ...[...root.querySelectorAll("*")].flatMap(
        node => node.shadowRoot ? everywhere(selector, node.shadowRoot) : [])];
const pickedRows = () => everywhere("[data-picked=true]").map(cell => cell.dataset.pair);
const pixel = (name, x, y) => {
    const view = Bokeh.index.find_one(model(name));
    view.el.scrollIntoView({block: "nearest"});
    const box = view.el.getBoundingClientRect();
    return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)];
}
"""
