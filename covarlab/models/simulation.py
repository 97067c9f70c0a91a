"""Families with known answers, drawn from a Potts model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from covarlab.errors import InputError
from covarlab.msa.alignment import Alignment, from_parsed
from covarlab.msa.formats import Parsed

LETTERS = "DKLFSPWEVRIYHMQACGNT"  # a model of q symbols uses the first q
_SWEEPS = 60


@dataclass(frozen=True, eq=False)
class PottsModel:
    """P(row) ∝ exp(Σ fields[i, x_i] + Σ couplings[i, j][x_i, x_j]). `couplings` is keyed by positions, from 1."""

    fields: np.ndarray
    couplings: dict[tuple[int, int], np.ndarray]


def plant(
    pairs: Iterable[tuple[int, int]], columns: int = 30, *, strength: float = 2.5, symbols: int = 6, seed: int = 0
) -> PottsModel:
    """A model in which each symbol at one end of a pair favours one at the other, by `strength`.

    The other columns are independent, and range from variable to conserved.

    >>> model = plant([(5, 15), (15, 25)])
    >>> simulate(model, 200)
    <Alignment simulated: 200 protein rows × 30 columns>
    """
    rng, pairs = np.random.default_rng(seed), list(pairs)
    if not 2 <= symbols <= len(LETTERS) or any(i == j or min(i, j) < 1 or max(i, j) > columns for i, j in pairs):
        raise InputError(f"Give 2 to 20 symbols, and pairs of two different positions from 1 to {columns}.")
    spread = rng.uniform(0.2, 1.8, (columns, 1))
    spread[[position - 1 for pair in pairs for position in pair]] = 0.2
    fields = spread * rng.normal(size=(columns, symbols))
    return PottsModel(fields, {(i, j): strength * rng.permutation(np.eye(symbols)) for i, j in pairs})


def simulate(model: PottsModel, rows: int, *, ancestry: float = 0, gaps: float = 0, seed: int = 0) -> Alignment:
    """Draw an alignment by Gibbs sampling.

    With `ancestry` 0, the rows are independent. Otherwise they are the leaves of a tree, along each of whose branches a
    position is drawn anew with chance (1 − ancestry)². `gaps` is the share of cells lost, as one stretch in each row
    but the first.
    """
    if rows < 1 or not 0 <= ancestry < 1 or not 0 <= gaps <= 0.5:
        raise InputError("Give at least one row, an ancestry from 0 to under 1, and a share of gaps from 0 to 0.5.")
    rng, (columns, symbols) = np.random.default_rng(seed), model.fields.shape
    codes = rng.integers(symbols, size=(1 if ancestry else rows, columns))
    for _ in range(_SWEEPS):
        _sweep(model, codes, 1, rng)
    while len(codes) < rows:
        codes = rng.permutation(np.repeat(codes, 2, axis=0))[:rows]
        _sweep(model, codes, (1 - ancestry) ** 2, rng)
    letters = np.array(list(LETTERS))[codes]
    lengths, starts = rng.uniform(0, 2 * gaps, (rows - 1, 1)), rng.random((rows - 1, 1))
    into = (np.arange(columns) + 0.5) / columns - starts * (1 - lengths)
    letters[1:][(into >= 0) & (into < lengths)] = "-"
    return from_parsed(
        "simulated", Parsed([f"row{k + 1}" for k in range(rows)], list(map("".join, letters))), "protein"
    )


def _sweep(model: PottsModel, codes: np.ndarray, chance: float, rng: np.random.Generator) -> None:
    """Draw each position anew, with some chance, given the rest of its row."""
    for column, field in enumerate(model.fields):
        energy = field + rng.gumbel(size=(len(codes), len(field)))
        for (i, j), coupling in model.couplings.items():
            if column + 1 in (i, j):
                energy += coupling.T[codes[:, j - 1]] if column + 1 == i else coupling[codes[:, i - 1]]
        codes[:, column] = np.where(rng.random(len(codes)) < chance, energy.argmax(1), codes[:, column])
