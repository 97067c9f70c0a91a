"""Is my alignment good enough?"""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import ipywidgets
import xarray as xr

from covarlab.analysis.quality import as_analyzed, assess
from covarlab.msa.alignment import AlignmentSource, read_alignment
from covarlab.msa.filters import resolve_filters
from covarlab.widgets.bridge import Canvas
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import row
from covarlab.widgets.panels.keeping import Kept
from covarlab.widgets.plots.quality import plot_quality

FILTER_LABELS = {
    "min_coverage": "Coverage ≥",
    "min_identity": "Identity ≥",
    "max_identity": "Identity ≤",
    "max_redundancy": "Redundancy ≤",
    "max_column_gaps": "Column gaps ≤",
}


class Quality(Kept):
    """Is my alignment good enough? Its depth, gaps, coverage and identity, with sliders to try the filters.

    Args:
        source: An alignment, as `assess` takes it, or a result.
        options: Any of `assess`'s keywords.

    Attributes:
        filters: The filters as the sliders stand, to pass to `analyze`.
    """

    def __init__(self, source: AlignmentSource | xr.Dataset, **options: Any) -> None:
        if isinstance(source, xr.Dataset):
            source, used = as_analyzed(source)
            options = used | options
        self._alignment = read_alignment(source)
        self._options = options
        self.filters = resolve_filters(options.pop("filters", None))
        look = {"layout": {"width": "280px"}, "style": {"description_width": "128px"}}
        is_live = len(self._alignment) <= 3000  # a larger one is counted when the slider is let go
        self.sliders = {
            name: ipywidgets.IntSlider(
                round(100 * getattr(self.filters, name)), description=f"{label} (%)", continuous_update=is_live, **look
            )
            for name, label in FILTER_LABELS.items()
        }
        self.status = ipywidgets.HTML()
        self.figure = Canvas()
        super().__init__([row(*self.sliders.values()), self.status, self.figure])
        for name, slider in self.sliders.items():
            slider.observe(partial(self._slid, name), "value")
        self._assess()

    def _slid(self, name: str, change: Any) -> None:
        self.filters = replace(self.filters, **{name: change.new / 100})
        self._assess()

    def _assess(self) -> None:
        self.quality = quality = assess(self._alignment, filters=self.filters, **self._options)
        size = quality.sizes["i"]
        depth = quality.attrs["effective_depth"]
        lines = [
            f"Keeps <b>{quality.attrs['rows']:,}</b> of {len(self._alignment):,} rows and <b>{size:,}</b> positions: "
            f"{'about ' if quality.attrs['depth_is_estimated'] else ''}{depth:,.0f} effective rows, <b>{depth / max(size, 1):.1f}</b> per position.",
            quality.attrs["verdict"],
        ]
        usual = asdict(resolve_filters(None))
        if changed := {name: value for name, value in asdict(self.filters).items() if value != usual[name]}:
            lines.append(
                note(
                    f"This is a trial, and nothing was scored with them. To use these filters: analyze(..., filters={changed})"
                )
            )
        self.status.value = "<br>".join(lines)
        self.figure.show(plot_quality(quality))
        self.keep_soon()
