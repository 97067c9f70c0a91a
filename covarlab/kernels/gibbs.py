"""Gibbs sampling from a Potts model: each position of a row is drawn anew, given the rest of that row."""

import math
from functools import partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from covarlab.kernels import lanes
from covarlab.work import Workers, kernel, spans

_WIDTH = 24  # a lane for each letter, rounded up


class Gibbs:
    """A sampler for up to `rows` rows, from `fields` (L × q) and `couplings` (L × q × L × q).

    Only the pairs marked in `is_coupled` are read, so a sparse model is quick.
    """

    def __init__(self, fields: np.ndarray, couplings: np.ndarray, is_coupled: np.ndarray, rows: int) -> None:
        columns, self._q = fields.shape
        own, partners = np.nonzero(is_coupled)
        starts = np.searchsorted(own, np.arange(columns + 1))
        tables = np.zeros((len(partners), self._q, _WIDTH), couplings.dtype)  # pair, partner's letter, own letter
        for column, (first, end) in enumerate(pairwise(starts)):
            tables[first:end, :, : self._q] = couplings[partners[first:end], :, column]
        self._model = lanes.padded(fields, _WIDTH).astype(tables.dtype), tables, partners.astype(np.uint32), starts
        self._batches = spans(columns, rows * self._q)  # of columns, whose random numbers are held at once
        self._is_coupled = np.asarray(is_coupled.any(1))

    def sweep(
        self,
        codes: np.ndarray,
        chance: float,
        rng: np.random.Generator,
        workers: Workers,
        banned: int = -1,
        only_coupled: bool = False,
    ) -> None:
        """Draw each position anew with some chance, in place. A `banned` letter is always replaced, and never drawn.

        With `only_coupled`, the others are passed over, and so are their random numbers: a seed gives the same family.
        """
        rows = len(codes)
        each = rows * (self._q + 1)
        for first, end in self._batches:
            for is_drawn, run in groupby(range(first, end), lambda k: self._is_coupled[k] or not only_coupled):
                columns = list(run)
                if not is_drawn:
                    rng.bit_generator.advance(len(columns) * each)  # type: ignore[attr-defined]
                    continue
                uniform = rng.random((len(columns), each))
                redraw = partial(_redraw, *self._model, codes, uniform, float(chance), banned, columns[0])
                workers.run(redraw, spans(rows, 20 * len(columns) * len(codes[0])))


@kernel
def _redraw(
    fields: np.ndarray,
    tables: np.ndarray,
    partners: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    uniform: np.ndarray,
    chance: float,
    banned: int,
    first_column: int,
    rows: tuple[int, int],
) -> None:
    """Each column has a row of `uniform`: q numbers for each row's letters, then one for each row's chance.

    The letter with the largest logit + Gumbel noise is a fair draw, and needs no normalising.
    """
    q = tables.shape[1]
    logits = np.empty(_WIDTH, tables.dtype)
    noise = np.zeros(_WIDTH)
    for batch_row in range(len(uniform)):
        column = first_column + batch_row
        own_partners = partners[starts[column] : starts[column + 1]]
        own_tables = tables[starts[column] : starts[column + 1]]
        for row in range(*rows):
            if uniform[batch_row, len(codes) * q + row] >= chance and codes[row, column] != banned:
                continue
            total = lanes.load(fields, column * _WIDTH, _WIDTH)
            for pair in range(len(own_partners)):
                letter = codes[row, own_partners[pair]]
                total = total + lanes.load(own_tables, (pair * q + letter) * _WIDTH, _WIDTH)
            lanes.store(logits, 0, total)

            noise[q:] = 0.5  # the spare lanes
            for letter in range(q):
                noise[letter] = uniform[batch_row, row * q + letter]
            lanes.store(noise, 0, _gumbel(lanes.load(noise, 0, _WIDTH)))
            best = -np.inf
            for letter in range(q):
                if logits[letter] + noise[letter] > best and letter != banned:
                    best = logits[letter] + noise[letter]
                    codes[row, column] = letter


@kernel
def _gumbel(uniform: Any) -> Any:
    """−ln(−ln(1 − u)) in each lane, as NumPy draws it."""
    exponential = lanes.log2(1.0 - uniform) * -math.log(2)
    return lanes.log2(exponential) * -math.log(2)
