"""The rules that hold the package together: who imports whom, and what help() says."""

import ast
import inspect
import re
from pathlib import Path

import pytest

from covarlab.docstrings import entries, parameters, sections
from docs.make_api import MODULES, PAGE, page, public

ROOT = Path(__file__).parents[1]
# Each imports only itself and those before it.
ORDER = """
    version errors docstrings data notebooks work kernels io msa structure models methods result analysis homology export
    report pipeline batch workshop lab
    widgets.markup widgets.style widgets.controls widgets.comparison widgets.tracks widgets.shown widgets.status widgets.view widgets.scene widgets.bridge widgets.viewer
    widgets.plots widgets.files widgets.panels widgets cli
""".split()  # noqa: SIM905
PUBLIC = {name: item for module in MODULES for name, item in public(module).items()}
MAIN = """
    analyze top_pairs partners precision position summary save assess align simulate plant potts_model read_alignment
    Alignment PottsModel mutations score_variants compare_scan significance sectors specificity support
    with_structures search pair_alignments interface Explorer View Page plot_contact_map
""".split()  # noqa: SIM905


def layer(module):
    name = module.removeprefix("covarlab.")
    return max((k for k, own in enumerate(ORDER) if f"{name}.".startswith(f"{own}.")), key=lambda k: len(ORDER[k]))


def imported(node):
    """Every module that is imported, at the top or later, but for annotations."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_each_folder_imports_only_those_before_it():
    files = [path for folder in ("covarlab", "widgets", "data") for path in (ROOT / folder).rglob("*.py")]
    wrong = []
    for path in files:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        if module in ("covarlab.__init__", "covarlab.__main__"):
            continue
        own = layer(module)
        for name in imported(ast.parse(path.read_text(encoding="utf-8"))):
            is_too_early = name.startswith("covarlab.") and layer(name) > own
            needs_a_screen = name.split(".")[0] in ("bokeh", "ipywidgets", "nglview", "matplotlib")
            takes_everything = name == "covarlab" and own < ORDER.index("lab")
            if is_too_early or takes_everything or (needs_a_screen and not module.startswith("widgets")):
                wrong.append(f"{module} imports {name}")
    assert len(files) > 100 and wrong == []


@pytest.mark.parametrize("name", PUBLIC)
def test_help_says_what_a_name_is_for_what_it_takes_and_what_it_gives(name):
    item = PUBLIC[name]
    parts = sections(item)
    assert len(re.findall(r"\b[A-Za-z]{2,}\b", parts[""].split("\n\n")[0])) >= 8
    described = {own for names in entries(parts.get("Args", "")) for own in names.split(", ")}
    assert described == set(parameters(item))
    if inspect.isfunction(item) and inspect.signature(item).return_annotation is not None:
        assert "Returns" in parts
    assert ">>>" in parts.get("Example", "") or name not in MAIN


def test_the_api_page_is_that_of_the_docstrings():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run: python docs/make_api.py"
    assert set(re.findall(r"(?m)^### `(\w+)`$", page())) == set(PUBLIC) >= set(MAIN)
