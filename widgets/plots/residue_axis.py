"""An axis that runs over positions, and is labelled at round residue numbers."""

import re
from typing import Any

import xarray as xr
from bokeh.models import CustomJSTicker, CustomJSTickFormatter

from covarlab.analysis.numbering import residue_numbers

_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)
_MOST_TICKS = 8

# As `ticks_between`, for zooming with no kernel.
_TICKS_BETWEEN = """
const low = Math.min(cb_data.start, cb_data.end), high = Math.max(cb_data.start, cb_data.end);
const inside = levels.map((level) => [...level].filter((tick) => low <= tick && tick <= high));
return inside.find((ticks) => ticks.length <= most) ?? [];
"""


def numbering_of(result: xr.Dataset) -> str:
    """The title of such an axis."""
    return f"Residue number in the {'structure' if (result.pdb_residue_i != '').any() else 'reference'}"


def label_by_residue(axes: Any, result: xr.Dataset, only: Any = None) -> None:
    """Label a plot's `axis` or `xaxis` with the numbers by which people know the residues, or `only` some."""
    labels = dict(zip(result.i.values.tolist(), residue_numbers(result).tolist(), strict=True))
    labels = labels if only is None else {position: labels[position] for position in only.tolist()}
    plain = {position: re.fullmatch(r"(?:.*:)?\(?(-?\d+)\)?", label) for position, label in labels.items()}
    numbers = {position: int(found[1]) for position, found in plain.items() if found}  # but those like 52B
    levels = [_spaced([own for own, number in numbers.items() if number % step == 0], step / 2) for step in _STEPS]
    axes.ticker = CustomJSTicker(args={"levels": levels, "most": _MOST_TICKS}, major_code=_TICKS_BETWEEN)
    names = {str(position): label for position, label in labels.items()}
    axes.formatter = CustomJSTickFormatter(args={"numbers": names}, code="return numbers[tick] ?? ''")


def ticks_between(ticker: CustomJSTicker, start: float, end: float, room: int = _MOST_TICKS) -> list[int]:
    """The positions of the finest round numbers that don't crowd a stretch which has room for so many."""
    low, high = sorted((start, end))
    inside = ([tick for tick in level if low <= tick <= high] for level in ticker.args["levels"])
    return next((ticks for ticks in inside if len(ticks) <= min(max(room, 2), _MOST_TICKS)), [])


def _spaced(positions: list[int], least: float) -> list[int]:
    """Where the numbering jumps, two round numbers can lie too close together to be read."""
    kept: list[int] = []
    for position in positions:
        if not kept or position - kept[-1] >= least:
            kept.append(position)
    return kept
