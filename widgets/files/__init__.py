"""What is shown, written to a file."""

from pathlib import Path
from typing import Any

import xarray as xr

from covarlab.errors import check_choice
from covarlab.export import pairs
from covarlab.io.files import FilePath, write_text
from covarlab.widgets.files import figures
from covarlab.widgets.files.page import page
from covarlab.widgets.plots.contact_map import MapPlot
from covarlab.widgets.view import View

SUFFIXES = (*pairs.SUFFIXES, *figures.SUFFIXES, ".html")


def export(source: xr.Dataset | View, path: FilePath, **controls: Any) -> list[Path]:
    """Write the pairs that a view shows, or that these controls would, as the path's ending says. Returns the files.

    .csv, .rr, .pml and .cxc are as in `write_pairs`; .svg, .pdf and .png are the map; .html is a linked map, slider
    and 3D view that needs neither Python nor a network.
    """
    check_choice("file type", suffix := Path(path).suffix.lower(), SUFFIXES)
    view = source.copy() if isinstance(source, View) else View(source)
    view.update(**controls)
    if suffix in pairs.SUFFIXES:
        return pairs.write_pairs(view.result, view.pairs, path)
    if suffix == ".html":
        write_text(path, page(view))
    else:
        figures.save_figure(MapPlot(view, size=480).figure, path)
    return [Path(path)]
