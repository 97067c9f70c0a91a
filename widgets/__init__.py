"""Panels for JupyterLab. `Explorer` joins them; `covarlab.widgets.plots` has the plain figures."""

from covarlab.docstrings import add_shared_arguments
from covarlab.widgets.files import export
from covarlab.widgets.files.figures import save_figure
from covarlab.widgets.files.page import Page
from covarlab.widgets.panels.comparisons import Network, Overlap, Paths, Periodicity, Precision
from covarlab.widgets.panels.contact_map import ContactMap
from covarlab.widgets.panels.controls import Controls
from covarlab.widgets.panels.explorer import Explorer
from covarlab.widgets.panels.export import Export
from covarlab.widgets.panels.history import History
from covarlab.widgets.panels.homologs import PairExplorer
from covarlab.widgets.panels.interface import Interface
from covarlab.widgets.panels.keeping import Figure
from covarlab.widgets.panels.mechanism import Sectors, Subfamilies, Support
from covarlab.widgets.panels.mutations import Mutations
from covarlab.widgets.panels.pair import PairDetail
from covarlab.widgets.panels.quality import Quality
from covarlab.widgets.panels.simulator import Simulator
from covarlab.widgets.panels.structure import StructureView
from covarlab.widgets.panels.tables import PairTable, Partners
from covarlab.widgets.panels.upload import Upload
from covarlab.widgets.view import View

__all__ = [
    "ContactMap",
    "Controls",
    "Explorer",
    "Export",
    "Figure",
    "History",
    "Interface",
    "Mutations",
    "Network",
    "Overlap",
    "Page",
    "PairDetail",
    "PairExplorer",
    "PairTable",
    "Partners",
    "Paths",
    "Periodicity",
    "Precision",
    "Quality",
    "Sectors",
    "Simulator",
    "StructureView",
    "Subfamilies",
    "Support",
    "Upload",
    "View",
    "export",
    "save_figure",
]

add_shared_arguments(globals()[name] for name in __all__)
