"""What is shown, written to a file."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.export import pairs
from covarlab.io.files import FilePath, write_text
from covarlab.result.storage import save
from covarlab.widgets.files import figures
from covarlab.widgets.files.page import Page
from covarlab.widgets.plots.of_view import PLOTS
from covarlab.widgets.scene import Scene
from covarlab.widgets.tracks import PLAIN
from covarlab.widgets.view import View, view_of

SUFFIXES = (*pairs.SUFFIXES, *figures.SUFFIXES, ".html", ".nc")


def export(
    source: xr.Dataset | View,
    path: FilePath,
    *,
    plot: str | None = None,
    title: str | None = None,
    dpi: int = 300,
    width_mm: float | None = None,
    height_mm: float | None = None,
    font_size: float | None = None,
    **controls: Any,
) -> list[Path]:
    """Write what a view shows, for a paper, a spreadsheet, another viewer or a colleague.

    Args:
        source: A result, or a panel's `view`.
        path: Its ending picks the kind. .csv, .rr and, for RNA, .dbn are the pairs. .pml and .cxc are the 3D view, for
            PyMOL and ChimeraX. .svg, .pdf and .png are a figure. .html is a linked map, slider and 3D view that needs
            neither Python nor a network. .nc is the whole result, which then opens on this view.
        plot: Which figure, named as its function is without `plot_`, such as "network"; by default, "contact_map".
        title: In place of a single plot's own; "" for none. The map's own is the status line.
        dpi: A .png file's dots per inch.

    Returns:
        The files written.
    """
    check_choice("file type", suffix := Path(path).suffix.lower(), SUFFIXES)
    view = view_of(source, **controls)
    if suffix in figures.SUFFIXES:
        check_choice("plot", plot := plot or "contact_map", PLOTS)
        drawn = PLOTS[plot](view)
        if title is not None and hasattr(drawn, "title"):
            drawn.title.text = title
        figures.save_figure(drawn, path, dpi, width_mm=width_mm, height_mm=height_mm, font_size=font_size)
    elif {plot, title, width_mm, height_mm, font_size} != {None}:
        raise InputError(
            f"A plot, its title, its size and its font are for a figure. Give {Path(path).stem}.svg, .pdf or .png."
        )
    elif suffix in pairs.SCRIPTS:
        return pairs.write_sketch(Scene(view).sketch(), path)
    elif suffix in pairs.SUFFIXES:
        return pairs.write_pairs(view.result, _with_track(view), path)
    elif suffix == ".html":
        write_text(path, Page(view).html)
    else:
        save(view.kept_in_result(), path)
    return [Path(path)]


def _with_track(view: View) -> pd.DataFrame:
    """The shown pairs, with the track's value at each end."""
    track = view.shown.track
    if track is PLAIN:
        return view.pairs
    values = view.shown.track_values(view.n).to_series()
    return view.pairs.assign(**{f"{track.name}_{end}": view.pairs[end].map(values) for end in "ij"})
