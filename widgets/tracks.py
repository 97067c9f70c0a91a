"""Tracks: a value for each position. One entry in `TRACKS` colours the structure, runs along the map, and is exported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.palettes import Viridis256

from covarlab.analysis.columns import conservation, covariation
from covarlab.structure.reading import LOW_PLDDT
from covarlab.widgets.style import UNSURE

_SCALE = Viridis256[::5]


@dataclass(frozen=True)
class Track:
    """A value for each position, and its colours.

    Attributes:
        name: In `View.structure_colour`, and in a table's columns.
        values: From a result and the shown pairs; NaN for a position that stays plain.
        palette: From the value 0 to the greatest.
        meaning: The words of its key; `{}` stands for a value.
        follows_pairs: Whether the values depend on the shown pairs.
    """

    name: str
    values: Callable[[xr.Dataset, pd.DataFrame], xr.DataArray]
    palette: Sequence[str]
    meaning: str
    follows_pairs: bool = False

    def colours(self, values: xr.DataArray) -> dict[int, str]:
        """By position; those without a value are left out."""
        known = np.isfinite(values.values)
        shown = values.values[known]
        shades = np.round((len(self.palette) - 1) * shown / (shown.max(initial=0) or 1)).clip(0).astype(int)
        return dict(zip(values.i.values[known].tolist(), (self.palette[shade] for shade in shades), strict=True))

    def keys(self, values: xr.DataArray) -> list[tuple[str, str]]:
        """The colours at the ends of the scale, with what they mean."""
        if not np.isfinite(values.values).any():
            return []
        ends = {self.palette[0]: 0, self.palette[-1]: round(float(np.nanmax(values.values)), 2)}
        return [(colour, self.meaning.format(f"{value:g}")) for colour, value in ends.items()]


def _low_confidence(result: xr.Dataset, _pairs: pd.DataFrame) -> xr.DataArray:
    return result.plddt_i.where(result.plddt_i < LOW_PLDDT)


PLAIN = Track("plain", _low_confidence, [UNSURE], f"pLDDT under {LOW_PLDDT}")
TRACKS = {
    track.name: track
    for track in (
        PLAIN,
        Track("covariation", covariation, _SCALE, "in {} shown pairs", follows_pairs=True),
        Track("conservation", lambda result, _pairs: conservation(result), _SCALE, "conservation {}"),
    )
}
