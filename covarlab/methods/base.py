"""What every method has: settings, a cost, and a way to score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from covarlab.errors import InputError
from covarlab.methods import corrections
from covarlab.methods.presets import BY_PRESET, DEFAULT, Preset, preset_named
from covarlab.msa.sample import Sample
from covarlab.work import Cost

DEFINED: dict[str, type["Method"]] = {}
"""Every class of method, users' too, by its full name."""


def full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


@dataclass(frozen=True)
class Fit:
    """A method's matrices, columns × columns with NaN on the diagonal, and facts about the fit.

    A Potts method's `substitutions` say what each residue in each column's place would add to the reference's score.
    """

    raw: np.ndarray
    score: np.ndarray
    details: Mapping[str, Any] = field(default_factory=dict)
    probability: np.ndarray | None = None
    substitutions: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A method's fields are its settings. `label` names it in the result, so that variants can be compared."""

    name: ClassVar[str]
    colour: ClassVar[str | None] = None
    parameter_files: ClassVar[tuple[str, ...]] = ()  # in data/fitted
    predicts_contacts: ClassVar[bool] = False  # a fitted model, which knows more than covariation
    min_columns: ClassVar[int] = 3
    cheaper: ClassVar[str] = "mi3d"

    label: str = ""

    def __init_subclass__(cls) -> None:
        DEFINED[full_name(cls)] = cls

    def __post_init__(self) -> None:  # noqa: B027 (a method need not have anything to check)
        """Refuse settings that make no sense."""

    def check_share(self, **settings: float | None) -> None:
        """Refuse any of these settings that is not above 0 and up to 1."""
        self._check(settings, lambda value: 0 < value <= 1, "a share above 0 and up to 1")

    def check_positive(self, **settings: float | None) -> None:
        """Refuse any of these settings that is not above 0."""
        self._check(settings, lambda value: value > 0, "above 0")

    def check_whole(self, least: int, **settings: int | None) -> None:
        """Refuse any of these settings that is not a whole number of at least so much."""
        allowed = f"a whole number from {least}"
        self._check(settings, lambda value: isinstance(value, int | np.integer) and value >= least, allowed)

    def _check(self, settings: Mapping[str, Any], is_allowed: Callable[[Any], object], allowed: str) -> None:
        for name, value in settings.items():
            if value is not None and value is not BY_PRESET and not is_allowed(value):
                raise InputError(f"{self.name}: {name}={value} must be {allowed}.")

    def under(self, preset: str | Preset) -> Self:
        """This method with every setting that was left open filled in. Used alone, it follows the default preset."""
        preset = preset_named(preset)
        left_open = [setting.name for setting in fields(self) if getattr(self, setting.name) is BY_PRESET]
        return replace(self, label=self.label or self.name, **{name: getattr(preset, name) for name in left_open})

    def for_complex(self) -> Self:
        """This method as it runs on a paired alignment."""
        return self

    def quickened(self, rows: int) -> tuple[Self, str]:
        """A quicker variant that ranks nearly alike, and how it differs. The default analysis may use it."""
        return self, ""

    @abstractmethod
    def cost(self, rows: int, columns: int, q: int) -> Cost:
        """An estimate, made before any work."""


@dataclass(frozen=True, kw_only=True)
class Corrected(Method):
    """A method whose raw scores go through APC, ZPX and the gap weight, in that order."""

    apc: bool = True
    zpx: bool = True
    gap_power: float = 0

    def __post_init__(self) -> None:
        self._check({"gap_power": self.gap_power}, lambda value: value >= 0, "zero or more")

    @abstractmethod
    def fit(self, sample: Sample) -> Fit:
        """Score every pair of columns."""

    def corrected(self, raw: np.ndarray, sample: Sample, **details: Any) -> Fit:
        raw = corrections.symmetric(raw)
        np.fill_diagonal(raw, np.nan)
        score = corrections.apc(raw, sample.chain) if self.apc else raw
        return Fit(raw, self.after_apc(score, sample), details)

    def after_apc(self, score: np.ndarray, sample: Sample) -> np.ndarray:
        score = corrections.zpx(score) if self.under(DEFAULT).zpx else score
        return corrections.gap_weight(score, sample.both_present, self.gap_power) if self.gap_power else score


@dataclass(frozen=True, kw_only=True)
class Combined(Method):
    """A method that works from other methods' fits. `inputs` are their labels; those not asked for are brought in."""

    inputs: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "inputs", (self.inputs,) if isinstance(self.inputs, str) else tuple(self.inputs))
        if not self.inputs:
            raise InputError(f"{self.name} works from other methods, so name at least one in inputs=.")

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        return Cost(0, 0)

    def check_inputs(self, inputs: Sequence[Method]) -> None:
        """Refuse inputs that this method can't work from."""
        if self.label in self.inputs:
            raise InputError(f"{self.label} can't be one of its own inputs.")

    @abstractmethod
    def combine(self, sample: Sample, fits: Sequence[Fit]) -> Fit:
        """Score every pair of columns, from the fits of `inputs`."""
