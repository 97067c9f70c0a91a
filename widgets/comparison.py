"""Two structures side by side: in which of them each pair touches."""

from dataclasses import dataclass

import numpy as np

from covarlab.widgets.style import told_apart

BOTH, NEITHER, UNKNOWN = "in both", "in neither", "not in one file"
_FIRST, _SECOND = "#CC3399", "#E69F00"


@dataclass(frozen=True, eq=False)
class Comparison:
    """`distances` is 2 × positions × positions. The `names` keep the result's order, and so their colours."""

    names: tuple[str, ...]
    distances: np.ndarray
    cutoff: float

    @property
    def only(self) -> list[str]:
        """The kinds of pair that touch in just one of the two."""
        return [f"only in {name}" for name in told_apart(self.names)]

    @property
    def colours(self) -> dict[str, str]:
        """By where a pair touches."""
        first, second = self.only
        return {BOTH: "#0072B2", first: _FIRST, second: _SECOND, NEITHER: "#888888", UNKNOWN: "#88CCEE"}

    def kinds(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """For pairs of array offsets, their keys in `colours`. A missing residue is not taken for a lost contact."""
        distances = self.distances[:, a, b]
        first, second = distances < self.cutoff
        both, only_first, only_second, neither, unknown = self.colours
        cases = [np.isnan(distances).any(0), first & second, first, second]
        return np.select(cases, [unknown, both, only_first, only_second], neither)

    def contacts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The array offsets of the pairs that touch in either, and their kinds."""
        a, b = np.nonzero((self.distances < self.cutoff).any(0))
        return a, b, self.kinds(a, b)
