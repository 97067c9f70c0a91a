"""The two sets of defaults: ours, and those of Clark et al. 2014."""

from dataclasses import dataclass
from typing import Any

from covarlab.errors import check_choice
from covarlab.msa.filters import MIN_COVERAGE


@dataclass(frozen=True, kw_only=True)
class Preset:
    """What is done where the user does not say.

    Attributes:
        min_coverage: Of the filters.
        demotes_columns: Whether nearly empty columns are left out, and they and invariant ones rank last.
        leads_with_consensus: Whether the default methods include it, and may thin a very deep alignment.
        all_locations: Whether a residue's centroid averages over every alternate location.
        zpx, identity: For a method whose setting of that name is BY_PRESET.
    """

    name: str
    min_coverage: float
    demotes_columns: bool
    leads_with_consensus: bool
    all_locations: bool
    zpx: bool
    identity: float | None


DEFAULT = Preset(
    name="default",
    min_coverage=MIN_COVERAGE,
    demotes_columns=True,
    leads_with_consensus=True,
    all_locations=False,
    zpx=False,
    identity=0.8,
)
PAPER = Preset(
    name="paper",
    min_coverage=0.0,
    demotes_columns=False,
    leads_with_consensus=False,
    all_locations=True,
    zpx=True,
    identity=None,
)
PRESETS = {preset.name: preset for preset in (DEFAULT, PAPER)}


def preset_named(preset: str | Preset) -> Preset:
    if isinstance(preset, Preset):
        return preset
    check_choice("preset", preset, PRESETS)
    return PRESETS[preset]


class _ByPreset:
    """The value of a method's setting that is left to the preset."""

    def __repr__(self) -> str:
        return "BY_PRESET"

    def __reduce__(self) -> str:
        return "BY_PRESET"

    def __bool__(self) -> bool:
        raise TypeError("This setting is left to the preset. Read it from method.under(preset).")


BY_PRESET: Any = _ByPreset()
