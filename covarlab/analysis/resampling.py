"""Scoring a family many times over: `stability`, and what it shares with `significance`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import xarray as xr

from covarlab.analysis.ranking import how_many, ranked
from covarlab.errors import InputError
from covarlab.methods.base import Method
from covarlab.methods.scoring import TIME_LIMIT, check_cost, score_blocks
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Selection
from covarlab.result.layout import check_method, offsets_in, selection_of
from covarlab.result.settings import settings_of
from covarlab.work import Workers


def stability(
    result: xr.Dataset,
    method: str = "mi3d",
    n: int | None = None,
    *,
    resamples: int = 20,
    min_separation: float | None = None,
    seed: int = 0,
) -> xr.DataArray:
    """Would a pair stay near the top with another sample of homologs? The rows are drawn anew, with replacement.

    Args:
        method: The name of one of the result's methods.
        resamples: How many bootstrap samples to score. Each costs one more run of the method.

    Returns:
        By `i` and `j`, the share of the samples in which the pair is among the top `n`.
    """
    made = settings_of(result)
    methods = made.rebuilt(check_method(result, method))
    selection = selection_of(result)
    a, b = pairs = ranked(result, method, min_separation)
    offsets = offsets_in(selection, result)
    held = np.zeros(len(a))
    check_repeats(selection, methods, resamples)
    resampled = partial(Sample.resampled, rng=np.random.default_rng(seed))
    for _ in repeats(method, resamples):
        scores = score_blocks(selection, methods, made.preset, resampled)[0][method].score
        held[np.argsort(-scores[offsets[a], offsets[b]], kind="stable")[: how_many(result, n)]] += 1
    return as_map(result, method, pairs, held / resamples).rename("stability")


def as_map(result: xr.Dataset, method: str, pairs: np.ndarray, values: np.ndarray) -> xr.DataArray:
    """A value for each pair of array offsets, labelled like a method's scores. The other pairs are NaN."""
    a, b = pairs
    matrix = np.full(result.score.shape[1:], np.nan)
    matrix[a, b] = matrix[b, a] = values
    return result.score.sel(algorithm=method).copy(data=matrix)


def check_repeats(selection: Selection, methods: list[Method], times: int) -> None:
    """Refuse to score a selection so many times if that makes no sense, or would take too long."""
    if times < 1:
        raise InputError("Ask for at least one shuffle or resample.")
    shapes = [selection.shape(block) for block in selection.blocks]
    check_cost(methods, shapes * times, selection.alignment.alphabet, 10 * TIME_LIMIT)


def repeats(label: str, times: int) -> Iterator[int]:
    """range(times), with a progress bar."""
    with Workers(f"{label}, {times} times", times) as workers:
        for count in range(times):
            yield count
            workers.advance()
