"""The rows and columns that a method sees, with what several methods need computed once."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.counts import symbol_counts
from covarlab.msa.weights import USUAL_IDENTITY, matches_needed, sequence_weights


@dataclass(eq=False)
class Sample:
    """`codes` is rows × columns, the reference first. `chain` gives each column's chain, from 0, and
    `offsets` its place in the reference's whole `sequence`. `rows` gives each row's index in the alignment.
    """

    codes: np.ndarray
    alphabet: Alphabet = PROTEIN
    chain: np.ndarray | None = None
    sequence: str | None = None
    offsets: np.ndarray | None = None
    rows: np.ndarray | None = None
    _weighed_like: "Sample | None" = field(default=None, init=False, repr=False)
    _weights: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        # In a fixed order, so that shuffling a file's rows does not even change the rounding.
        codes = np.ascontiguousarray(self.codes, np.uint8)
        order = np.r_[0, 1 + np.argsort(codes[1:].view(f"V{codes.shape[1]}").ravel(), kind="stable")]
        self.codes = codes[order]
        self.rows = order if self.rows is None else self.rows[order]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @property
    def q(self) -> int:
        """The number of symbols, the gap included."""
        return self.alphabet.gap + 1

    @property
    def places(self) -> np.ndarray:
        """`offsets` or, without them, the columns' own order."""
        return np.arange(self.shape[1]) if self.offsets is None else self.offsets

    @property
    def chains(self) -> list[np.ndarray]:
        """The columns of each chain."""
        return np.split(np.arange(self.shape[1]), [] if self.chain is None else np.flatnonzero(np.diff(self.chain)) + 1)

    def columns(self, kept: np.ndarray) -> "Sample":
        """The sample with only the marked columns."""
        if kept.all():
            return self
        chain = None if self.chain is None else self.chain[kept]
        sequence = self.sequence or self.alphabet.decode(self.codes[0]).replace("-", "X")
        narrow = Sample(self.codes[:, kept], self.alphabet, chain, sequence, self.places[kept], self.rows)
        if self._weighed_like:  # the rows must keep their order, as their weights do
            narrow.codes = self.codes.compress(kept, 1)
            narrow._weighed_like = self._weighed_like.columns(kept)
        return narrow

    def shuffled(self, rng: np.random.Generator) -> "Sample":
        """Each column in an order of its own, under the weights that the rows had."""
        null = replace(self)
        null.codes = rng.permuted(self.codes, axis=0)
        null._weighed_like = self
        return null

    def resampled(self, rng: np.random.Generator) -> "Sample":
        """The reference, and the other rows drawn with replacement."""
        drawn = np.r_[0, rng.integers(1, len(self.codes), len(self.codes) - 1)]
        return replace(self, codes=self.codes[drawn], rows=np.asarray(self.rows)[drawn])

    def weights(self, identity: float | None, above: bool = False) -> np.ndarray:
        """Each row's weight at an identity, or above it. With None, all are 1."""
        if identity is None:
            return np.ones(len(self.codes))
        return self.weights_at(matches_needed(identity, self.shape[1], above))

    def weights_at(self, matches: int) -> np.ndarray:
        """Each row's weight, where neighbours match in at least `matches` columns."""
        if self._weighed_like:
            return self._weighed_like.weights_at(matches)
        if matches not in self._weights:
            self._weights[matches] = sequence_weights(self.codes, matches)
        return self._weights[matches]

    @property
    def usual_weights(self) -> np.ndarray:
        """The weights above 80% identity, whose sum is the effective depth."""
        return self.weights(USUAL_IDENTITY, above=True)

    def estimate_usual_weights(self, step: int) -> None:
        """From here on, one row in `step` of the alignment has `step` times its weight, and the others none.

        Sums over the rows stay unbiased, and the time grows with the rows, not with their square.
        """
        is_weighed = np.asarray(self.rows) % step == 0
        matches = matches_needed(USUAL_IDENTITY, self.shape[1], above=True)
        weights = self._weights[matches] = np.zeros(len(self.codes))
        codes = np.r_[self.codes[is_weighed], self.codes[~is_weighed]]
        weights[is_weighed] = step * sequence_weights(codes, matches, first=int(is_weighed.sum()))

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The summed weight of each symbol in each column: columns × q."""
        return symbol_counts(self.codes, self.q, weights).astype(float)

    @cached_property
    def both_present(self) -> np.ndarray:
        """The share of rows with a residue in both columns: columns × columns."""
        both = np.zeros((self.shape[1],) * 2)
        for start in range(0, len(self.codes), 4096):
            present = (self.codes[start : start + 4096] != self.alphabet.gap).astype(np.float32)
            both += present.T @ present
        return both / len(self.codes)
