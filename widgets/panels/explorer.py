"""The panels together, over one view."""

from collections.abc import Callable, Mapping, Set
from html import escape
from typing import Any, ClassVar, TypeAlias

import ipywidgets

from covarlab.analysis.partnership import partnership
from covarlab.analysis.summary import summary_lines
from covarlab.errors import check_choice
from covarlab.msa.alphabet import PROTEIN
from covarlab.result.layout import is_complex
from covarlab.result.settings import settings_of
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, row
from covarlab.widgets.panels.base_pairs import BasePairs
from covarlab.widgets.panels.comparisons import Network, Overlap, Paths, Periodicity, Precision
from covarlab.widgets.panels.contact_map import ContactMap
from covarlab.widgets.panels.controls import Controls
from covarlab.widgets.panels.export import Export
from covarlab.widgets.panels.history import History
from covarlab.widgets.panels.interface import Interface
from covarlab.widgets.panels.mechanism import Sectors, Subfamilies, Support
from covarlab.widgets.panels.mutations import Mutations
from covarlab.widgets.panels.pair import PairDetail
from covarlab.widgets.panels.quality import Quality
from covarlab.widgets.panels.structure import StructureView
from covarlab.widgets.panels.tables import PairTable, Partners
from covarlab.widgets.view import View

Panels: TypeAlias = tuple[Callable[[View], Panel], ...]


class Code(Panel):
    """The lines that recreate the view."""

    watches = frozenset(View.class_trait_names())

    def build(self) -> list[ipywidgets.Widget]:
        self.text = ipywidgets.HTML().add_class("covarlab-live")
        return [self.text]

    def redraw(self, changed: Set[str]) -> None:
        self.text.value = f"{note('To recreate this view:')}<pre>{escape(self.view.code())}</pre>"


class AlignmentQuality(Panel):
    """`Quality`, for the alignment that the result holds."""

    def build(self) -> list[ipywidgets.Widget]:
        return [Quality(self.view.result)]


class Explorer(Panel):
    """Everything about a result in one place: a contact map, a 3D view and tables, all linked.

    A click on a spot, a row, a residue or a rod picks it everywhere, and Esc clears it.

    Attributes:
        view: The controls and the selection, to read and to set from Python.

    Example:
        >>> import covarlab as cl
        >>> explorer = Explorer(cl.analyze(*cl.example("trypsin"), methods="mi"), n=50)
        >>> explorer.view.pair = ("C136", "C201")
        >>> explorer.code()
        from covarlab.widgets import Explorer
        <BLANKLINE>
        Explorer(result, n=50, pair=(116, 183))
    """

    watches = frozenset({"structure"})

    # A tab holds panels, which are made when it is first opened; or further tabs.
    TABS: ClassVar[Mapping[str, Panels | Mapping[str, Panels]]] = {
        "Interface": (Interface, PairDetail),
        "Pairs": (PairTable, PairDetail),
        "Partners": (Partners, PairDetail),
        "History": (History,),
        "Sectors": (Sectors,),
        "Subfamilies": (Subfamilies,),
        "Support": (Support,),
        "Mutations": (Mutations,),
        "Alignment": (AlignmentQuality,),
        "Compare methods": {
            "Precision": (Precision,),
            "Overlap": (Overlap,),
            "Periodicity": (Periodicity,),
            "Paths": (Paths,),
            "Network": (Network,),
        },
        "Export": (Export, Code),
    }

    def build(self) -> list[ipywidgets.Widget]:
        # Panels hear of a change in the order in which they are made, and the map is looked at first.
        self.map = ContactMap(self.view)
        self.structure = StructureView(self.view)
        is_rna = settings_of(self.view.result).alphabet is not PROTEIN
        beside = ipywidgets.VBox([self.structure, BasePairs(self.view)]) if is_rna else self.structure
        beside.layout = {"flex": "1 1 380px", "min_width": "0"}
        self.controls = Controls(self.view)
        if self.shown.has_structure:
            self.structure.viewer.on_picture = self.keep_soon
        self._pages: dict[str, tuple[ipywidgets.Box, Panels, list[tuple[ipywidgets.Tab, int]]]] = {}
        is_paired = is_complex(self.view.result)
        self.tabs = self._tabs(
            {title: own for title, own in self.TABS.items() if is_paired or title != "Interface"}, []
        )
        is_judged = is_paired and bool(self.shown.with_probability)  # otherwise that tab must first score anew
        self.open_tab("Interface" if is_judged else "Pairs")
        verdict = partnership(self.view.result).verdict.partition(". ")[0] if is_judged else ""
        self.headline = ipywidgets.HTML(f"<b>{escape(verdict)}</b>", layout={"display": None if verdict else "none"})
        self.about = ipywidgets.HTML()
        return [self.headline, self.controls, row(self.map, beside, align="flex-start"), self.tabs, self.about]

    def redraw(self, changed: Set[str]) -> None:
        lines = summary_lines(self.view.result, self.shown.support if self.shown.has_structure else None)
        self.about.value = "<br>".join(map(note, lines))

    @property
    def tab_titles(self) -> list[str]:
        """The tabs that `open_tab` takes."""
        return list(self._pages)

    def open_tab(self, tab: str) -> list[Panel]:
        """Bring a tab to the front, and return its panels."""
        groups = {title: next(iter(own)) for title, own in self.TABS.items() if isinstance(own, Mapping)}
        tab = groups.get(tab, tab)
        check_choice("tab", tab, self._pages)
        box, panels, way = self._pages[tab]
        box.children = box.children or [panel(self.view) for panel in panels]
        for tabs, index in reversed(way):
            tabs.selected_index = index
        self._tab_changed()
        return list(box.children)

    def code(self) -> None:
        """Print the lines that recreate the present view."""
        print(self.view.code())

    def _tabs(self, contents: Mapping[str, Any], way_here: list[tuple[ipywidgets.Tab, int]]) -> ipywidgets.Tab:
        tabs = ipywidgets.Tab()
        children = []
        for index, (title, content) in enumerate(contents.items()):
            way = [*way_here, (tabs, index)]
            if isinstance(content, Mapping):
                children.append(self._tabs(content, way).add_class("covarlab-inner"))
            else:
                children.append(row(align="flex-start"))
                self._pages[title] = children[-1], content, way
        tabs.children = children
        tabs.titles = list(contents)
        tabs.observe(self._tab_changed, "selected_index")
        return tabs

    def _tab_changed(self, _change: Any = None) -> None:
        for box, panels, way in self._pages.values():
            is_in_front = all(tabs.selected_index == index for tabs, index in way)
            if is_in_front and not box.children:
                box.children = [ipywidgets.HTML(note("Working…")), bars := ipywidgets.Output()]
                with bars:  # outside a cell, progress would go to JupyterLab's log
                    box.children = [panel(self.view) for panel in panels]
            for panel in box.children:
                if isinstance(panel, Panel):
                    panel.pause(not is_in_front)
        self.keep_soon()
