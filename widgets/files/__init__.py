"""What is shown, written to a file."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from covarlab.errors import check_choice
from covarlab.export import pairs
from covarlab.export.mutations import write_mutations
from covarlab.io.files import FilePath, write_text
from covarlab.result.storage import save
from covarlab.widgets.files import figures
from covarlab.widgets.files.page import Page
from covarlab.widgets.plots.contact_map import MapPlot
from covarlab.widgets.plots.mutations import plot_mutations
from covarlab.widgets.scene import Scene
from covarlab.widgets.tracks import PLAIN
from covarlab.widgets.view import View, view_of

SUFFIXES = (*pairs.SUFFIXES, *figures.SUFFIXES, ".html", ".nc")


def export(source: xr.Dataset | View, path: FilePath, **controls: Any) -> list[Path]:
    """Write what a view shows, for a paper, a spreadsheet, another viewer or a colleague.

    Args:
        source: A result, or a panel's `view`.
        path: Its ending picks the kind. .csv and .rr are the pairs. .pml and .cxc are the 3D view, for PyMOL and
            ChimeraX. .svg, .pdf and .png are the map. .html is a linked map, slider and 3D view that needs neither
            Python nor a network. .nc is the whole result, which then opens on this view.

    Returns:
        The files written.
    """
    check_choice("file type", suffix := Path(path).suffix.lower(), SUFFIXES)
    view = view_of(source, **controls)
    if suffix in pairs.SCRIPTS:
        return pairs.write_sketch(Scene(view).sketch(), path)
    if suffix in pairs.SUFFIXES:
        return pairs.write_pairs(view.result, _with_track(view), path)
    if suffix == ".html":
        write_text(path, Page(view).html)
    elif suffix == ".nc":
        save(view.kept_in_result(), path)
    else:
        plot = MapPlot(view, size=480).figure
        plot.title.text = "\n".join(text for _, text in view.shown.status(view.n))
        figures.save_figure(plot, path)
    return [Path(path)]


def export_mutations(view: View, path: FilePath) -> list[Path]:
    """Write the predicted effects: as a table in .csv, or as the heat map in .svg, .pdf or .png. Returns the files."""
    check_choice("file type", suffix := Path(path).suffix.lower(), (".csv", *figures.SUFFIXES))
    if suffix == ".csv":
        write_mutations(view.shown.effects, path)
    else:
        figures.save_figure(plot_mutations(view.shown.effects, view.predictor), path)
    return [Path(path)]


def _with_track(view: View) -> pd.DataFrame:
    """The shown pairs, with the track's value at each end."""
    track = view.shown.track
    if track is PLAIN:
        return view.pairs
    values = view.shown.track_values(view.n).to_series()
    return view.pairs.assign(**{f"{track.name}_{end}": view.pairs[end].map(values) for end in "ij"})
