"""Families with known answers, drawn from a Potts model."""

import math
from collections.abc import Iterable

import numpy as np

from covarlab.errors import InputError
from covarlab.kernels.gibbs import Gibbs
from covarlab.models.potts import LETTERS, PottsModel
from covarlab.msa.alignment import Alignment, from_parsed
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.formats import Parsed
from covarlab.work import Workers

_SWEEPS = 60


def plant(
    pairs: Iterable[tuple[int, int]], columns: int = 30, *, strength: float = 2.5, symbols: int = 6, seed: int = 0
) -> PottsModel:
    """Make a toy family in which only the pairs that you choose are coupled, to see whether a method finds them.

    Each letter at one end of a pair favours one letter at the other. The other columns are independent, and range from
    variable to conserved.

    Args:
        pairs: The pairs of positions to couple, counted from 1.
        columns: The sequences' length.
        strength: How much a pair's matching letters are favoured, as a natural logarithm of odds: 2.5 is twelvefold.
        symbols: How many different amino acids occur, from 2 to 20.

    Returns:
        A `PottsModel`, for `simulate`.

    Example:
        >>> plant([(5, 15), (15, 25)])
        <PottsModel: 30 protein positions, 1 to 30; letters DKLFSP; 2 coupled pairs>
    """
    pairs = list(pairs)
    if not 2 <= symbols <= len(LETTERS) or any(i == j or min(i, j) < 1 or max(i, j) > columns for i, j in pairs):
        raise InputError(f"Give 2 to 20 symbols, and pairs of two different positions from 1 to {columns}.")
    rng = np.random.default_rng(seed)
    spread = rng.uniform(0.2, 1.8, (columns, 1))
    spread[[position - 1 for pair in pairs for position in pair]] = 0.2
    fields = spread * rng.normal(size=(columns, symbols))
    return PottsModel(fields, {(i, j): strength * rng.permutation(np.eye(symbols)) for i, j in pairs})


def simulate(model: PottsModel, rows: int, *, ancestry: float = 0, gaps: float = 0, seed: int = 0) -> Alignment:
    """Draw an artificial family from a model, so that its true couplings are known.

    Use it to see how depth, shared ancestry and gaps mislead a method. Each row starts at random, and each of its
    positions is drawn anew 60 times, given the others (Gibbs sampling).

    Args:
        model: A `PottsModel`: from `plant`, from `potts_model`, or your own.
        rows: How many sequences to draw.
        ancestry: How closely the rows are related, from 0 (independent) to under 1. Above 0 they are the leaves of a
            tree, along each of whose branches a position is drawn anew with chance (1 − ancestry)².
        gaps: The share of cells to lose, up to 0.5, as one stretch in each row but the first. A fitted model draws
            gaps of its own too.

    Returns:
        An `Alignment` with a column for each of the model's positions. Its first row has no gap. It holds a lower-case
        x (n in RNA) for each position that the model skips, so `analyze` numbers the columns as the model does.

    Example:
        >>> simulate(plant([(5, 15), (15, 25)]), 200)
        <Alignment simulated: 200 protein rows × 30 columns>
    """
    if not isinstance(model, PottsModel):
        raise InputError("simulate needs a PottsModel. Make one with plant(pairs), or with potts_model(result).")
    if rows < 1 or not 0 <= ancestry < 1 or not 0 <= gaps <= 0.5:
        raise InputError("Give at least one row, an ancestry from 0 to under 1, and a share of gaps from 0 to 0.5.")
    if model.positions[0] < 1:
        raise InputError(f"An alignment counts from 1, but the model's positions start at {model.positions[0]}.")
    rng = np.random.default_rng(seed)
    letters = np.array(list(model.letters))[_draw(model, rows, ancestry, rng)]
    _lose_stretches(letters[1:], gaps, rng)
    written = [_with_skipped_positions(letters[0], model), *map("".join, letters[1:])]
    names = [f"row{k + 1}" for k in range(rows)]
    return from_parsed("simulated", Parsed(names, written), model.alphabet.name)


def _draw(model: PottsModel, rows: int, ancestry: float, rng: np.random.Generator) -> np.ndarray:
    """Rows × positions of indices into the model's letters. The first row has no gap."""
    columns, q = model.fields.shape
    founders = 1 if ancestry else rows
    generations = math.ceil(math.log2(rows / founders))
    codes = rng.integers(q, size=(founders, columns)).astype(np.uint8)
    gibbs = Gibbs(model.fields.values, model.couplings.array.values, model.couplings.is_coupled, rows)
    with Workers("simulate") as workers:
        for sweep in range(1, _SWEEPS + 1):  # an independent position needs only the last
            gibbs.sweep(codes, 1, rng, workers, only_coupled=sweep < _SWEEPS)
        for _ in range(generations):
            codes = rng.permutation(np.repeat(codes, 2, axis=0))[:rows]
            gibbs.sweep(codes, (1 - ancestry) ** 2, rng, workers)
        if "-" in model.letters:  # the fullest row comes first, and its gaps are filled
            gap = model.letters.index("-")
            fullest = np.count_nonzero(codes == gap, axis=1).argmin()
            codes[[0, fullest]] = codes[[fullest, 0]]
            gibbs.sweep(codes[:1], 0, rng, workers, banned=gap)
    return codes


def _lose_stretches(letters: np.ndarray, share: float, rng: np.random.Generator) -> None:
    """Turn one stretch of each row into gaps. Lengths and places are measured as shares of a row."""
    rows, columns = letters.shape
    lengths = rng.uniform(0, 2 * share, (rows, 1))
    starts = rng.random((rows, 1)) * (1 - lengths)
    past_start = (np.arange(columns) + 0.5) / columns - starts
    letters[(past_start >= 0) & (past_start < lengths)] = "-"


def _with_skipped_positions(row: np.ndarray, model: PottsModel) -> str:
    """The row with an inserted unknown residue for each position that the model lacks, counting from 1."""
    whole = np.full(model.positions[-1], "x" if model.alphabet == PROTEIN else "n")
    whole[model.positions - 1] = row
    return "".join(whole)
