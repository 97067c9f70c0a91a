import ast
import io
import re
from html import unescape
from pathlib import Path

import ipywidgets
import pytest

import covarlab as cl
from covarlab.methods import esm
from covarlab.widgets import Explorer, Export, Upload
from covarlab.widgets.panels.wording import reworded
from tests.helpers import INPUTS, ROWS, fasta, random_rows, trace_lines
from tests.io.colabfold_server import archive, members, serving, state

ROOT = Path(__file__).parents[2]
PYTHON_ADVICE = re.compile(r"\w=|\w\((?!s\))|\b[a-z]+_[a-z_]+\b|pip install|`|\bPython\b|\bimport\b|name the methods")
# The page never runs these files and folders,
NOT_RUN = """
    covarlab/batch covarlab/homology covarlab/kernels covarlab/cli.py covarlab/lab.py covarlab/workshop.py
    covarlab/docstrings.py covarlab/models/potts.py covarlab/models/simulation.py covarlab/msa/writing.py
    covarlab/msa/indexing.py covarlab/result/score_numbering.py widgets/panels/wording.py
    covarlab/msa/pairing.py covarlab/msa/species.py
""".split()  # noqa: SIM905
# and its controls can't bring about these messages.
NOT_MET = [
    "leave out tree=",
    "either tree= or null=",
    "must be zero or more",
    "inputs=",
    "is a class. Call it",
    "esm2 needs torch",
    "is left to the preset",
    "must be a share from 0 to 1",
    "must be ….",
    "Alignment.from_rows",
    "Open a saved one with load",
    "sel(",
    "Define or import it",
    "dpi=",
    "save_figure can't draw",
    "must name as many",
    "must be four positions",
    "must be two different positions",
    " chain_lengths=",
    "from covarlab.widgets import",
    "with pair_alignments, or give analyze",
    "are paired already, give",
    "that interface() returned",
]


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path_factory):
    with serving(monkeypatch, tmp_path_factory.mktemp("cache")) as server:
        yield server


def choose(slot, text, name="mine.txt"):
    """What the browser does when a file is chosen."""
    content = memoryview((text if isinstance(text, str) else text.read()).encode())
    sent = {"name": name, "type": "", "size": len(content), "content": content, "last_modified": 0}
    slot.upload.set_state({"value": [sent]})


def page_with(alignment, structure=None):
    page = Upload()
    choose(page.alignment, alignment)
    if structure:
        choose(page.structure, structure, "mine.pdb")
    page.choices.methods["mi"].value = True
    return page


def words(widget):
    own = re.sub(r"<style>.*</style>|<[^>]+>", "", widget.value, flags=re.S) if type(widget) is ipywidgets.HTML else ""
    return " ".join([unescape(own), *map(words, getattr(widget, "children", ()))])


def sentences(node):
    """Every string but docstrings, with … for what is filled in."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else blank(part) for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from sentences(child)


def blank(part):
    return "'…'" if part.conversion == ord("r") else "…"


def test_every_piece_of_python_advice_in_the_package_is_reworded_or_out_of_reach():
    found = []
    for path in [*ROOT.glob("covarlab/**/*.py"), *ROOT.glob("widgets/**/*.py")]:
        if not path.relative_to(ROOT).as_posix().startswith(tuple(NOT_RUN)):
            found += sentences(ast.parse(path.read_text(encoding="utf-8")))
    prose = [text for text in found if re.search(r"[a-z]{2,} [a-z]+ [a-z]", text) and not re.search(r"[<{\n]", text)]
    advice = [text for text in prose if PYTHON_ADVICE.search(text) and not any(own in text for own in NOT_MET)]
    assert len(advice) > 12
    assert [text for text in map(reworded, advice) if PYTHON_ADVICE.search(text)] == []


def test_no_tab_gives_python_advice_but_an_explorer_in_a_notebook_still_does():
    page = page_with(fasta(ROWS))
    page.button.click()
    for title in page.explorer.tab_titles:
        page.explorer.open_tab(title)
    page.explorer.open_tab("Alignment")[0].quality.sliders["min_identity"].value = 10
    export = page.explorer.open_tab("Export")[0]
    export.kind.value = ".pml"
    export.button.click()
    assert "press Analyze" in words(export)
    assert PYTHON_ADVICE.findall(words(page)) == []
    assert "with_structure(" in words(Explorer(page.result))


def test_any_row_of_a_hundred_thousand_can_be_the_reference():
    page = page_with(fasta(ROWS * 2500, [f"n{k}x" for k in range(100_000)]))
    picker = page.choices.reference
    picker.search.value = "N76543x"
    assert [row for _, row in picker.menu.options] == [0, 76_543] and picker.menu.value == 0
    picker.menu.value = 76_543
    picker.search.value = "100000"
    assert [row for _, row in picker.menu.options] == [76_543, 99_999]
    picker.search.value = ""
    assert len(picker.menu.options) == 101 and page.choices.keywords()["reference"] == 76_543
    choose(page.alignment, fasta(ROWS))
    assert picker.menu.value == 0


def test_a_complex_takes_its_lengths_its_chains_and_its_assembly():
    rows = random_rows(30, 80)
    chains = trace_lines(rows[0][:40], "A") + trace_lines(rows[0][40:], "B", y=9) + trace_lines(rows[0][40:], "C", y=30)
    page = page_with(fasta(rows), chains)
    page.button.click()
    assert "as Chain lengths, under Options" in words(page)
    page.choices.lengths.value = "40, 40"
    page.choices.chains.children[1].value = "C"
    page.choices.assembly.value = "file"
    page.button.click()
    assert "chain A (100% identical) and chain C" in words(page.heading)
    assert cl.settings(page.result)["structure"]["assembly"] == "file"


def test_the_alignment_tab_hands_its_filters_to_the_form():
    page = page_with(fasta(ROWS))
    page.button.click()
    trial = page.explorer.open_tab("Alignment")[0]
    trial.quality.sliders["min_coverage"].value = 80
    trial.button.click()
    assert cl.settings(page.result)["filters"]["min_coverage"] == 0.8


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("positions", "5", "such as 20-150"),
        ("positions", "5 to 99", "Positions (5, 99), under Options"),
        ("lengths", "ten", "one number for each chain"),
        ("lengths", "10, 10", "must add up"),
        ("minutes", 0, "raise the Time limit"),
    ],
)
def test_a_refusal_loses_nothing_and_names_the_control(field, value, advice):
    page = page_with(fasta(ROWS))
    page.button.click()
    result, explorer = page.result, page.explorer
    getattr(page.choices, field).value = value
    page.button.click()
    assert advice in words(page.message) and not PYTHON_ADVICE.search(words(page.message))
    assert page.result is result and page.explorer is explorer and not page.button.disabled


def test_only_methods_that_can_run_are_offered(monkeypatch):
    monkeypatch.setattr(esm, "find_spec", lambda _: None)
    page = page_with(fasta(["ACGUACGU", "ACGAACGU"]))
    methods = page.choices.methods
    assert not {"esm2", "consensus_esm2"} & set(methods)
    assert methods["consensus"].disabled and not methods["gremlin"].disabled


def test_the_example_s_structure_goes_with_its_alignment(monkeypatch):
    monkeypatch.setattr(cl, "example", lambda _: (INPUTS / "clean.fasta", INPUTS / "clean.pdb"))
    page = Upload()
    page.example.click()
    assert "clean.pdb" in page.heading.value
    choose(page.alignment, fasta(ROWS))
    assert page.structure.content is None


def test_unaligned_sequences_are_aligned_to_the_first_on_request(service):
    first, unrelated = random_rows(2, 60)
    page = page_with(fasta([first, first[3:], unrelated, first[:30] + "WW" + first[30:]]))
    assert "press the “Align them” button" in words(page.message) and page.button.disabled
    assert not PYTHON_ADVICE.search(words(page)) and "the 4 in mine.txt is seq00" in words(page.finding)
    page.finding.align.click()
    assert "Aligned 2 of the 3 others to seq00" in words(page.message)
    assert page.alignment.content.codes.shape == (3, 60) and not page.button.disabled
    assert page.finding.children[0].layout.display == "none" and service.requests == []


def test_a_sequence_and_then_a_database_are_searched_for_that_sequence(service):
    mine, unrelated = random_rows(2, 60)
    page = page_with(fasta([mine], ["mine"]))
    choose(page.alignment, fasta([unrelated, unrelated[5:], mine[3:], mine[:30] + "WW" + mine[30:]]))
    assert page.finding.align.description == "Align them to your sequence"
    page.finding.unfold.value = False
    assert page.finding.align.description == "Align them to the first sequence"
    page.finding.unfold.value = True
    page.finding.align.click()
    assert "Aligned 2 of the 4 sequences to mine" in words(page.message) and service.requests == []
    assert page.alignment.content.rows[0] == mine


def test_one_sequence_goes_to_colabfold_only_on_a_press_beside_a_warning(service):
    query, *hits = random_rows(20, 30)
    page = page_with(fasta([query], ["mine"]))
    page.button.click()
    assert "use “Start from one sequence”" in words(page.message) and page.finding.unfold.value
    assert f"third party, the ColabFold server at 127.0.0.1:{service.server_port}" in words(page.finding)
    assert service.requests == []
    page.finding.send.click()
    assert "down for maintenance" in words(page.message) and not page.finding.send.disabled
    service.replies = [state("COMPLETE"), archive(members(query, hits, []))]
    page.finding.send.click()
    assert "found 19 homologs of mine" in words(page.message)
    page.button.click()
    assert page.result.attrs["reference"] == "mine"


def test_users_text_stays_text():
    page = page_with(fasta(ROWS, ["<img/src=x>"] * 40))
    choose(page.structure, (INPUTS / "clean.pdb").read_text(), "<img src=y>.pdb")
    page.button.click()
    choose(page.alignment, io.StringIO(""), "<img src=z>")
    for html in (page.heading, page.structure.name, page.message):
        assert "&lt;img" in html.value and "<img" not in html.value


@pytest.mark.parametrize(
    ("name", "written"), [("figures/top", "figures/top.csv"), ("figures/", "figures/covariation.csv")]
)
def test_an_export_is_written_in_the_folder_that_its_name_gives(name, written, clean, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = Export(clean)
    panel.name.value = name
    panel.button.click()
    assert "does not exist" in panel.message.value
    (tmp_path / "figures").mkdir()
    panel.button.click()
    assert list(tmp_path.rglob("*.csv")) == [tmp_path / written]


def test_unaligned_rows_are_offered_aligning_however_they_are_loaded(tmp_path):
    rows = [ROWS[0], ROWS[1][:20], ROWS[2][:25], ROWS[3][:15]]
    (tmp_path / "mine.fasta").write_text(fasta(rows).getvalue())
    for source in (fasta(rows), tmp_path / "mine.fasta"):
        page = Upload()
        page.alignment.load(source)
        assert "The first of the 4" in words(page.finding)
