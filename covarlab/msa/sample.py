"""The rows and columns that a method sees, with what several methods need computed once."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.weights import matches_needed, sequence_weights


@dataclass(eq=False)
class Sample:
    """`codes` is rows × columns, the reference first. `chain` gives each column's chain, from 0."""

    codes: np.ndarray
    alphabet: Alphabet = PROTEIN
    chain: np.ndarray | None = None
    _weights: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        # In a fixed order, so that shuffling a file's rows does not even change the rounding.
        codes = np.ascontiguousarray(self.codes, np.uint8)
        order = np.argsort(codes[1:].view(f"V{codes.shape[1]}").ravel())
        self.codes = codes[np.r_[0, order + 1]]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @property
    def q(self) -> int:
        """The number of symbols, the gap included."""
        return self.alphabet.gap + 1

    def weights(self, identity: float | None, above: bool = False) -> np.ndarray:
        """Each row's weight at an identity, or above it. With None, all are 1."""
        if identity is None:
            return np.ones(len(self.codes))
        return self.weights_at(matches_needed(identity, self.shape[1], above))

    def weights_at(self, matches: int) -> np.ndarray:
        """Each row's weight, where neighbours match in at least `matches` columns."""
        if matches not in self._weights:
            self._weights[matches] = sequence_weights(self.codes, matches)
        return self._weights[matches]

    @property
    def usual_weights(self) -> np.ndarray:
        """The weights above 80% identity, whose sum is the effective depth."""
        return self.weights(0.8, above=True)

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The summed weight of each symbol in each column: columns × q."""
        return np.array([np.bincount(column, weights, self.q) for column in self.codes.T], float)

    @cached_property
    def both_present(self) -> np.ndarray:
        """The share of rows with a residue in both columns: columns × columns."""
        both = np.zeros((self.shape[1],) * 2)
        for start in range(0, len(self.codes), 4096):
            present = (self.codes[start : start + 4096] != self.alphabet.gap).astype(np.float32)
            both += present.T @ present
        return both / len(self.codes)
