"""The panels together, over one view."""

from collections.abc import Callable, Set
from html import escape
from typing import Any

import ipywidgets

from covarlab.errors import check_choice
from covarlab.result.summary import summary
from covarlab.widgets.panels.base import Panel, note, row
from covarlab.widgets.panels.comparisons import Network, Overlap, Paths, Periodicity, Precision
from covarlab.widgets.panels.contact_map import ContactMap
from covarlab.widgets.panels.controls import Controls
from covarlab.widgets.panels.export import Export
from covarlab.widgets.panels.pair import PairDetail
from covarlab.widgets.panels.quality import Quality
from covarlab.widgets.panels.structure import StructureView
from covarlab.widgets.panels.tables import PairTable, Partners
from covarlab.widgets.view import View


class Code(Panel):
    """The lines that recreate the view."""

    watches = frozenset(View.class_trait_names())

    def build(self) -> list[ipywidgets.Widget]:
        self.text = ipywidgets.HTML()
        return [self.text]

    def redraw(self, changed: Set[str]) -> None:
        self.text.value = f"{note('To recreate this view:')}<pre>{escape(self.view.code())}</pre>"


class AlignmentQuality(Panel):
    """`Quality`, for the alignment that the result holds."""

    def build(self) -> list[ipywidgets.Widget]:
        return [Quality(self.view.result)]


# Each tab's panels are made when it is first opened.
TABS: dict[str, tuple[Callable[[View], Panel], ...]] = {
    "Pairs": (PairTable, PairDetail),
    "Partners": (Partners, PairDetail),
    "Precision": (Precision,),
    "Overlap": (Overlap,),
    "Periodicity": (Periodicity,),
    "Paths": (Paths,),
    "Network": (Network,),
    "Alignment": (AlignmentQuality,),
    "Export": (Export, Code),
}


class Explorer(Panel):
    """A contact map, a 3D view and tables, all linked. `Explorer(result, n=50)` sets controls at the start,
    and `explorer.view` reads and sets them later; `View` lists them.
    """

    def build(self) -> list[ipywidgets.Widget]:
        view = self.view
        self.controls, self.map, self.structure = Controls(view), ContactMap(view), StructureView(view)
        self.structure.layout = {"flex": "1 1 380px", "min_width": "0"}
        self._opened: dict[str, list[Panel]] = {}
        self.tabs = ipywidgets.Tab([row(align="flex-start") for _ in TABS], titles=list(TABS))
        self.tabs.observe(self._tab_changed, "selected_index")
        self._tab_changed()
        about = ipywidgets.HTML("<br>".join(map(note, summary(view.result).split("\n"))))
        return [self.controls, row(self.map, self.structure, align="flex-start"), self.tabs, about]

    def open_tab(self, tab: str) -> list[Panel]:
        """Bring a tab to the front, and return its panels."""
        check_choice("tab", tab, self.tabs.titles)
        self.tabs.selected_index = self.tabs.titles.index(tab)
        return self._opened[tab]

    def code(self) -> None:
        """Print the lines that recreate the present view."""
        print(self.view.code())

    def _tab_changed(self, _change: Any = None) -> None:
        front = self.tabs.titles[self.tabs.selected_index]
        if front not in self._opened:
            self._opened[front] = [panel(self.view) for panel in TABS[front]]
            self.tabs.children[self.tabs.selected_index].children = self._opened[front]
        for title, panels in self._opened.items():
            for panel in panels:
                panel.pause(title != front)
