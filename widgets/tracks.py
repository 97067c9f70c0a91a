"""Tracks: a value for each position. One entry in `TRACKS` colours the structure, runs along the map, and is exported."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from bokeh.palettes import Viridis256

from covarlab.analysis.columns import conservation, covariation
from covarlab.structure.reading import LOW_PLDDT
from covarlab.widgets.controls import CONTACTS, GROUPS, SHOWN
from covarlab.widgets.style import AGREEMENT, GREY, SECTOR_COLOURS, TOLERANCE, UNSURE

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
        limits: The values at the palette's ends; by default, the least and the greatest that there are.
        is_named: Whether the values are the numbers of classes, each with a colour and a key of its own.
        analysis: The name in `Shown` of the Dataset behind the values, if `methods_text` can describe that.
    """

    name: str
    values: Callable[["Shown", int], xr.DataArray]
    palette: Sequence[str]
    meaning: str
    follows: Set[str] = frozenset()
    limits: tuple[float, float] | None = None
    is_named: bool = False
    analysis: str = ""

    def colours(self, values: xr.DataArray) -> dict[int, str]:
        """By position; those without a value are left out."""
        known = np.isfinite(values.values)
        shades = self._shades(values.values[known])
        return dict(zip(values.i.values[known].tolist(), (self.palette[shade] for shade in shades), strict=True))

    def keys(self, values: xr.DataArray) -> list[tuple[str, str]]:
        """The colours at the ends of the scale, or of each class, with what they mean."""
        known = values.values[np.isfinite(values.values)]
        if not len(known):
            return [] if self is PLAIN else [(GREY, f"{self.name}: nothing to show")]
        told = np.unique(known) if self.is_named else np.array(self.limits or (known.min(), known.max()))
        ends = {self.palette[shade]: value for shade, value in zip(self._shades(told), told, strict=True)}
        return [(colour, self.meaning.format(f"{round(value, 2):g}")) for colour, value in ends.items()]

    def _shades(self, values: np.ndarray) -> np.ndarray:
        if self.is_named or not len(values):
            return (values.astype(int) - 1) % len(self.palette)
        low, high = self.limits or (values.min(), values.max())
        return np.round((len(self.palette) - 1) * ((values - low) / (high - low or 1)).clip(0, 1)).astype(int)


def _low_confidence(shown: "Shown", _n: int) -> xr.DataArray:
    return shown.result.plddt_i.where(shown.result.plddt_i < LOW_PLDDT)


def _tolerance(shown: "Shown", _n: int) -> xr.DataArray:
    return shown.effects.tolerance.sel(predictor=shown.view.predictor)


def _sector(shown: "Shown", _n: int) -> xr.DataArray:
    """A member of several sectors shows the one on which it loads most."""
    found = shown.sectors
    return (
        found.loading.where(found.member).idxmax("sector")
        if found.sizes["sector"]
        else found.loading.sum("sector") * np.nan
    )


def _support(shown: "Shown", _n: int) -> xr.DataArray:
    return shown.support.support.sel(structure=shown.view.structure)


PLAIN = Track("plain", _low_confidence, [UNSURE], f"pLDDT under {LOW_PLDDT}", {"structure"})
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
        Track(
            "tolerance",
            _tolerance,
            TOLERANCE,
            "mean effect {}",
            {"predictor", "structure"},
            analysis="effects",
        ),
        Track("sectors", _sector, SECTOR_COLOURS, "sector {}", {"sectors"}, is_named=True, analysis="sectors"),
        Track(
            "specificity",
            lambda shown, _n: shown.specificity.score,
            _SCALE,
            "specificity {}",
            GROUPS,
            analysis="specificity",
        ),
        Track("support", _support, AGREEMENT, "support {}", CONTACTS, (0, 1)),
        Track("plddt", lambda shown, _n: shown.result.plddt_i, AGREEMENT, "pLDDT {}", {"structure"}, (0, 100)),
    )
}
