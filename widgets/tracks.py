"""Tracks: a value for each position. One entry in `TRACKS` colours the structure, runs along the map, and is exported."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from bokeh.palettes import Viridis256

from covarlab.analysis.columns import conservation, covariation
from covarlab.structure.reading import LOW_PLDDT
from covarlab.widgets.controls import SHOWN
from covarlab.widgets.style import TOLERANCE, UNSURE

if TYPE_CHECKING:
    from covarlab.widgets.shown import Shown

_SCALE = Viridis256[::5]


@dataclass(frozen=True)
class Track:
    """A value for each position, and its colours.

    Attributes:
        name: In `View.structure_colour`, and in a table's columns.
        values: From what a view shows, and its threshold n; NaN for a position that stays plain.
        palette: From the least value to the greatest.
        meaning: The words of its key; `{}` stands for a value.
        follows: The view's controls on which the values depend.
    """

    name: str
    values: Callable[["Shown", int], xr.DataArray]
    palette: Sequence[str]
    meaning: str
    follows: Set[str] = frozenset()

    def colours(self, values: xr.DataArray) -> dict[int, str]:
        """By position; those without a value are left out."""
        known = np.isfinite(values.values)
        shown = values.values[known]
        low, high = (shown.min(), shown.max()) if len(shown) else (0, 0)
        shades = np.round((len(self.palette) - 1) * (shown - low) / (high - low or 1)).astype(int)
        return dict(zip(values.i.values[known].tolist(), (self.palette[shade] for shade in shades), strict=True))

    def keys(self, values: xr.DataArray) -> list[tuple[str, str]]:
        """The colours at the ends of the scale, with what they mean."""
        if not np.isfinite(values.values).any():
            return []
        ends = {self.palette[0]: np.nanmin(values.values), self.palette[-1]: np.nanmax(values.values)}
        return [(colour, self.meaning.format(f"{round(value, 2):g}")) for colour, value in ends.items()]


def _low_confidence(shown: "Shown", _n: int) -> xr.DataArray:
    return shown.result.plddt_i.where(shown.result.plddt_i < LOW_PLDDT)


def _tolerance(shown: "Shown", _n: int) -> xr.DataArray:
    return shown.effects.tolerance.sel(predictor=shown.view.predictor)


PLAIN = Track("plain", _low_confidence, [UNSURE], f"pLDDT under {LOW_PLDDT}")
TRACKS = {
    track.name: track
    for track in (
        PLAIN,
        Track(
            "covariation",
            lambda shown, n: covariation(shown.result, shown.pairs_at(n)),
            _SCALE,
            "in {} shown pairs",
            SHOWN,
        ),
        Track("conservation", lambda shown, _n: conservation(shown.result), _SCALE, "conservation {}"),
        Track("tolerance", _tolerance, TOLERANCE, "mean effect {}", frozenset({"predictor"})),
    )
}
