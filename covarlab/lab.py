"""Setting up a folder of notebooks, and serving it."""

import json
import os
import re
import sys
from collections.abc import Container, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import covarlab as cl
import covarlab.notebooks
from covarlab.io.files import write_text

NOTEBOOKS = Path(covarlab.notebooks.__file__).parent
DEFAULT_FOLDER = "covarlab-notebooks"
_SOLUTION = re.compile(r"(?m)^(\w+) = .*# solution$")
_LARGEST_UPLOAD = {"websocket_max_message_size": 200_000_000}  # the usual 10 MB would drop the connection
_ABANDONED = 1800  # seconds that an idle kernel outlives a page that could not say goodbye, as after a crash


def copy_notebooks(folder: Path, teacher: bool = False) -> None:
    """Copy the notebooks that the folder lacks, and for a teacher the solutions. A file that is there is never touched."""
    for source in [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("workshop/*.ipynb")]:
        text = source.read_text(encoding="utf-8")
        copies = {folder / source.relative_to(NOTEBOOKS): _for_learners(text)}
        if teacher and source.parent.name == "workshop":
            copies[folder / "workshop" / "solutions" / source.name] = text
        for target, content in copies.items():
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                write_text(target, content)


def _for_learners(notebook: str) -> str:
    """A notebook's text with each line that ends in `# solution` left for the learner to fill in."""
    content = json.loads(notebook)
    for cell in content["cells"]:
        cell["source"] = _SOLUTION.sub(r"\1 = ...  # your answer", "".join(cell["source"]))
    return json.dumps(content, indent=1)


def warm_up() -> None:
    """Compile the kernels that the notebooks start with, by running them on a little data."""
    print("Getting ready; the first time, this takes about half a minute.", file=sys.stderr)
    alignment, structure = cl.example("rhomboid")
    for rows in (20, 100):  # shallow and deep alignments take different ways
        cl.analyze(cl.read_alignment(alignment).subsample(rows), structure, positions=(1, 20))


def open_lab(arguments: Sequence[str], teacher: bool) -> None:
    """JupyterLab, in a folder of the notebooks. `arguments` are that folder and the server's options."""
    from jupyterlab.labapp import LabApp

    folder, options = _folder_and_options(arguments, LabApp.flags)
    copy_notebooks(folder, teacher)
    warm_up()
    os.chdir(folder)
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []  # as in a container
    settings = ["--LabApp.default_url=/lab/tree/01_explore.ipynb", f"--ServerApp.tornado_settings={_LARGEST_UPLOAD}"]
    LabApp.launch_instance([*settings, *as_root, *options])


def open_app(arguments: Sequence[str]) -> None:
    """The upload-and-explore page alone, under Voilà. Like JupyterLab, it asks for a token."""
    if not find_spec("voila"):
        raise cl.InputError('covarlab app needs Voilà. In your clone of covarlab, run: pip install ".[app]"')
    from traitlets.config import Config
    from voila.app import Voila

    folder, options = _folder_and_options(arguments, Voila.flags)
    copy_notebooks(folder)
    warm_up()
    os.chdir(folder)
    config = Config()
    config.VoilaConfiguration.prelaunch_hook = _set_xsrf_cookie
    config.MappingKernelManager.cull_idle_timeout = _ABANDONED
    settings = ["--token", f"--Voila.tornado_settings={_LARGEST_UPLOAD}"]
    Voila.launch_instance(["upload.ipynb", *settings, *options], config=config)


def _set_xsrf_cookie(request: Any, **_: Any) -> None:
    """A page that closes asks for its kernel to be shut down, and is refused without a cookie that Voilà never sets."""
    request.xsrf_token  # noqa: B018 (reading it sets the cookie)


def _folder_and_options(arguments: Sequence[str], flags: Container[str]) -> tuple[Path, list[str]]:
    """The folder is the first word that is neither an option nor its value. The server's `flags` take no value."""
    options = list(arguments)
    folder = DEFAULT_FOLDER
    is_value = False
    for place, word in enumerate(arguments):
        is_option = word.startswith("-")
        if not is_option and not is_value:
            folder = options.pop(place)
            break
        is_value = is_option and "=" not in word and word.lstrip("-") not in flags
    return Path(folder).expanduser().resolve(), options
