"""Is my alignment good enough?"""

from typing import Any

import ipywidgets
import xarray as xr

from covarlab.analysis.quality import assess
from covarlab.io.files import Source
from covarlab.msa.alignment import Alignment, read_alignment
from covarlab.msa.filters import Filters, resolve_filters
from covarlab.result.layout import alignment_of
from covarlab.result.settings import settings_of
from covarlab.widgets.bridge import Figure
from covarlab.widgets.panels.base import note, row
from covarlab.widgets.plots.quality import plot_quality

_LABELS = {
    "min_coverage": "Coverage ≥",
    "min_identity": "Identity ≥",
    "max_identity": "Identity ≤",
    "max_redundancy": "Redundancy ≤",
    "max_column_gaps": "Column gaps ≤",
}


class Quality(ipywidgets.VBox):
    """Depth, gaps, coverage and identity, with filters to try. Pass its `filters` to `analyze`.

    Give it an alignment and any of `assess`'s keywords, or a result.
    """

    def __init__(self, source: Source | Alignment | xr.Dataset, **options: Any) -> None:
        if isinstance(source, xr.Dataset):
            made = settings_of(source)
            used = {"filters": made.filters, "positions": made.positions, "lengths": made.lengths}
            options = {"reference": made.reference_index, **used, **options}
            source = alignment_of(source)
        self._alignment, start = read_alignment(source), resolve_filters(options.pop("filters", None))
        self._options = options
        look = {"layout": {"width": "280px"}, "style": {"description_width": "112px"}, "readout_format": ".0%"}
        live = len(self._alignment) <= 3000  # a larger one is counted when the slider is let go
        self.sliders = {
            name: ipywidgets.FloatSlider(
                getattr(start, name), description=label, max=1, step=0.01, continuous_update=live, **look
            )
            for name, label in _LABELS.items()
        }
        self.status, self.figure = ipywidgets.HTML(), Figure()
        super().__init__([row(*self.sliders.values()), self.status, self.figure])
        self.add_class("covarlab")
        for slider in self.sliders.values():
            slider.observe(self._assess, "value")
        self._assess()

    @property
    def filters(self) -> Filters:
        return Filters(**{name: round(slider.value, 4) for name, slider in self.sliders.items()})

    def _assess(self, _change: Any = None) -> None:
        self.quality = quality = assess(self._alignment, filters=self.filters, **self._options)
        size, depth = quality.sizes["i"], quality.attrs["effective_depth"]
        changed = {
            name: value for name, value in vars(self.filters).items() if value != getattr(resolve_filters(None), name)
        }
        self.status.value = (
            f"Keeps <b>{quality.attrs['rows']:,}</b> of {len(self._alignment):,} rows and <b>{size:,}</b> positions: "
            f"{depth:,.0f} effective rows, <b>{depth / max(size, 1):.1f}</b> per position.<br>{quality.attrs['verdict']}"
            + f"<br>{note(f'To use these filters: analyze(..., filters={changed})')}"
            * bool(changed)
        )
        self.figure.show(plot_quality(quality))
