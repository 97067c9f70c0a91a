"""The size that a figure is to have, and the scale at which its frames then fill it."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from covarlab.errors import InputError

SCREEN_DPI = 96
POINTS = 72 / SCREEN_DPI  # to a pixel on screen
PIXELS = SCREEN_DPI / 25.4  # to a millimetre
_LIMITS = {"width_mm": (20, 1200), "height_mm": (20, 1200), "font_size": (3, 72)}


@dataclass(frozen=True)
class Size:
    """What was asked for, as in `save_figure`. None leaves it free."""

    width_mm: float | None = None
    height_mm: float | None = None
    font_size: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            low, high = _LIMITS[name]
            if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
                unit = "points" if name == "font_size" else "millimetres"
                raise InputError(
                    f"A figure's {name.removesuffix('_mm').replace('_', ' ')} can't be {value!r}. Give {low} to {high} {unit}."
                )

    @property
    def pixels(self) -> np.ndarray:
        """The width and the height; NaN where they are free."""
        return PIXELS * np.array([self.width_mm, self.height_mm], float)

    def too_small(self) -> InputError:
        sides = [f"{mm:g} mm {word}" for mm, word in ((self.width_mm, "wide"), (self.height_mm, "high")) if mm]
        return InputError(
            f"At {' and '.join(sides)}, this figure has too little room for its labels. "
            "Make it larger, or its font smaller."
        )


AS_ON_SCREEN = Size()


@dataclass(frozen=True)
class Scale:
    """How much wider and higher than on screen each frame is drawn, and the size of all text, if that is set."""

    across: float = 1
    down: float = 1
    font_size: float | None = None

    @property
    def of_marks(self) -> float:
        """For marks whose sizes are data, which must keep their share of the frame."""
        return min(self.across, self.down)

    @property
    def of_strokes(self) -> float:
        """For lines and plain marks, which would vanish if they shrank as much."""
        return math.sqrt(self.of_marks)

    def frame(self, width: float, height: float) -> tuple[float, float]:
        """A square frame, such as a contact map's, stays square."""
        return (width * self.of_marks,) * 2 if width == height else (width * self.across, height * self.down)
