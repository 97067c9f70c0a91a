"""The rows of a selection that hold both of two chains."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from covarlab.msa.reference import CHAIN_NAMES
from covarlab.msa.selection import Selection
from covarlab.msa.weights import row_weights


@dataclass(frozen=True, eq=False)
class TwoChains:
    """Two `chains` of a selection, numbered from 0."""

    selection: Selection
    chains: tuple[int, int]

    @property
    def name(self) -> str:
        return " and ".join(CHAIN_NAMES[chain] for chain in self.chains)

    @cached_property
    def codes(self) -> list[np.ndarray]:
        """For each chain, every row of the alignment in its scored columns."""
        columns = self.selection.columns
        return [self.selection.alignment.codes.take(columns.index[columns.chain == own], axis=1) for own in self.chains]

    @cached_property
    def has_residues(self) -> list[np.ndarray]:
        """For each chain, which rows of the alignment have any of it."""
        return [(own != self.selection.alignment.alphabet.gap).any(1) for own in self.codes]

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows on which pairs between the two are scored. The reference is first, and letters order the others."""
        selection = self.selection
        chain_of = dict(zip(selection.part.tolist(), selection.columns.chain.tolist(), strict=True))
        is_scored = np.zeros(len(selection.alignment), bool)
        for block in selection.blocks:
            if any((chain_of[a], chain_of[b]) == self.chains for a, b in block.pairs):
                is_scored[block.rows] = True
        rows = np.flatnonzero(is_scored & self.has_residues[0] & self.has_residues[1]).tolist()
        letters = selection.alignment.codes
        return np.array(sorted(rows, key=lambda row: (row != selection.reference, letters[row].tobytes())), int)

    @property
    def joined(self) -> np.ndarray:
        """The paired rows, with one chain after the other."""
        return np.hstack([own[self.rows] for own in self.codes])

    @cached_property
    def effective_rows(self) -> float:
        return float(row_weights(self.joined).sum()) if len(self.rows) else 0.0

    @property
    def depth(self) -> str:
        """The paired depth in words."""
        rows = "row" if len(self.rows) == 1 else "rows"
        return f"{len(self.rows):,} paired {rows} ({self.effective_rows:,.0f} effective)"


def each_two_chains(selection: Selection) -> list[TwoChains]:
    """Every two of a selection's chains; none if it has only one."""
    return [TwoChains(selection, chains) for chains in combinations(np.unique(selection.columns.chain).tolist(), 2)]
