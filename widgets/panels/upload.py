"""From two upload buttons to an Explorer, for those who don't want to see code."""

from collections.abc import Callable
from dataclasses import asdict
from html import escape
from typing import Any, ClassVar

import ipywidgets
import xarray as xr

import covarlab as cl
from covarlab.result.settings import settings_of
from covarlab.structure.reading import read_file
from covarlab.widgets.bridge import Canvas
from covarlab.widgets.markup import note, web_file
from covarlab.widgets.panels.base import Panel, row
from covarlab.widgets.panels.choices import Choices
from covarlab.widgets.panels.explorer import Explorer
from covarlab.widgets.panels.export import Export
from covarlab.widgets.panels.file_slot import FileSlot
from covarlab.widgets.panels.finding import Finding
from covarlab.widgets.panels.keeping import Kept
from covarlab.widgets.panels.quality import Quality
from covarlab.widgets.panels.wording import reword_notes


class Upload(Kept):
    """Upload an alignment and perhaps a structure, and explore them, with no code to write.

    The reference is the alignment's first row until another is chosen, whatever the structure. Sequences that are not
    aligned can be aligned to the first or to one of your own, and a single one can be sent to ColabFold's service for its homologs.

    Attributes:
        result, explorer: The last analysis, and its panel.
    """

    def __init__(self) -> None:
        self.result: Any = None
        self.explorer: Any = None
        self._example_structure: Any = None
        self.finding = Finding(self._search)
        self.alignment = FileSlot("Alignment", "FASTA, A3M, Stockholm or Clustal", self.finding.read, self._refuse)
        self.structure = FileSlot("Structure", "optional: PDB or mmCIF", read_file, self._refuse)
        self.button = ipywidgets.Button(description="Analyze", button_style="primary", disabled=True)
        self.example = ipywidgets.Button(description="Or try an example", layout={"width": "auto"})
        self.choices = Choices(self._changed)
        self.reminder = ipywidgets.HTML()
        self.message = ipywidgets.HTML()
        self.heading = ipywidgets.HTML().add_class("covarlab-heading")
        self._progress = ipywidgets.Output()
        self._holder = ipywidgets.VBox()
        style = ipywidgets.HTML(f"<style>{web_file('upload.css')}</style>", layout={"display": "none"})
        files = row(self.alignment, self.structure, self.button, self.finding.unfold, self.example, self.reminder)
        form = ipywidgets.VBox([files, self.finding, self.choices]).add_class("covarlab-live")
        news = ipywidgets.VBox([self.message, self._progress]).add_class("covarlab-live").add_class("covarlab-news")
        super().__init__([style, form, news, self.heading, self._holder, Canvas()])
        reword_notes(self)

        self.alignment.observe(self._alignment_changed, "content")
        self.structure.observe(self._structure_changed, "content")
        self.button.on_click(self._analyze)
        self.example.on_click(self._try_example)

    def _alignment_changed(self, change: Any) -> None:
        if self.structure.content is self._example_structure:
            self.structure.load(None)
        self.choices.set_alignment(change.new)
        self.button.disabled = change.new is None
        self.example.layout.display = None if change.new is None else "none"
        self.message.value = ""
        self._changed()

    def _structure_changed(self, change: Any) -> None:
        self.choices.set_structure(change.new)
        self.message.value = ""
        self._changed()

    def _changed(self, _change: Any = None) -> None:
        is_due = self.result is not None and not self.button.disabled
        self.reminder.value = note("Press Analyze to apply your changes.") if is_due else ""

    def _refuse(self, error: Exception) -> None:
        self.message.value = note(str(error) or type(error).__name__, "error")

    def _try_example(self, _button: Any) -> None:
        alignment, structure = cl.example("rhomboid")
        self.alignment.load(alignment)
        self.structure.load(structure)
        self._example_structure = self.structure.content
        self._analyze()

    def _search(self, search: Callable[[], cl.Alignment], outcome: Callable[[cl.Alignment], str]) -> None:
        self.message.value = note("Searching…")
        self.finding.align.disabled = self.finding.send.disabled = True
        with self._progress:
            try:
                found = search()
            except Exception as error:  # as in `_analyze`
                self._refuse(error)
            else:
                self.alignment.load(found)
                self.message.value = note(f"{outcome(found)} Now press Analyze.")
        self._progress.clear_output()
        self.finding.align.disabled = self.finding.send.disabled = False

    def _use_filters(self, filters: cl.Filters) -> None:
        self.choices.set_filters(asdict(filters))
        self.button.click()

    def _analyze(self, _button: Any = None) -> None:
        if self.alignment.content is None:
            self.message.value = note("Choose an alignment first.", "error")
            return
        self.message.value = note("Working…")
        self.button.disabled = True
        with self._progress:
            try:
                result = cl.analyze(self.alignment.content, self.structure.content, **self.choices.keywords())
                explorer = _explorer_without_code(result, self._use_filters)
            except Exception as error:  # whatever it was, what was shown stays, and a traceback would not help
                self._refuse(error)
            else:
                self._show(result, explorer)
        self._progress.clear_output()
        self.button.disabled = False

    def _show(self, result: xr.Dataset, explorer: Explorer) -> None:
        self.result = result
        self.explorer = explorer
        self._holder.children = [explorer]
        self.heading.value = _heading(result)
        self.message.value = ""
        self.reminder.value = ""
        self.choices.unfold.value = False
        explorer.view.listen(self.keep_soon)
        self.keep_soon()


def _explorer_without_code(result: xr.Dataset, use_filters: Callable[[cl.Filters], None]) -> Explorer:
    class FilterTrial(Panel):
        def build(self) -> list[ipywidgets.Widget]:
            self.quality = Quality(result)
            self.button = ipywidgets.Button(description="Analyze with these filters", layout={"width": "max-content"})
            self.button.on_click(lambda _: use_filters(self.quality.filters))
            return [self.button, self.quality]

    class WithoutCode(Explorer):
        TABS: ClassVar = {**Explorer.TABS, "Alignment": (FilterTrial,), "Export": (Export,)}

    return WithoutCode(result)


def _heading(result: xr.Dataset) -> str:
    """Whose positions these are, and on which chain they are drawn."""
    made = settings_of(result)
    where = f"row {made.reference_index + 1:,} of {escape(made.alignment)}"
    text = f"Showing positions {result.i.values[0]}–{result.i.values[-1]} of <b>{escape(made.reference)}</b> ({where})"
    if made.structure is None:
        return f"{text}, with no structure."
    chains = [
        f"<b>chain {escape(own.chain) or 'with no name'}</b> ({int(100 * own.reference_identity)}% identical)"
        for own in made.structure.chains
    ]
    return f"{text}, on {' and '.join(chains)} of {escape(made.structure.source)}."
