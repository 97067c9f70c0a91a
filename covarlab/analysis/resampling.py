"""How far to trust a score: against shuffled columns, and under resampling of the rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from covarlab.analysis.ranking import how_many, ranked
from covarlab.errors import InputError
from covarlab.methods.base import Corrected, Method
from covarlab.methods.presets import Preset
from covarlab.methods.scoring import TIME_LIMIT, check_cost, score, score_blocks
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Selection
from covarlab.result.layout import check_method, offsets_in, selection_of
from covarlab.result.settings import settings_of
from covarlab.work import Workers


def shuffled_p_values(
    sample: Sample,
    pairs: tuple[np.ndarray, ...],
    methods: list[Method],
    preset: Preset,
    shuffles: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Of the first method's scores, against those of all these pairs in every shuffle."""
    # The gap weight shifts all scores by their least, which differs between shuffles. So weigh them without the shift.
    label = methods[0].label
    weight = sample.both_present[pairs] ** getattr(methods[0], "gap_power", 0)
    methods = [replace(own, gap_power=0) if isinstance(own, Corrected) else own for own in methods]

    def weighed(sample: Sample) -> np.ndarray:
        return score(sample, methods, preset)[label].score[pairs] * weight

    observed = weighed(sample)
    as_high = np.zeros(len(observed))
    for _ in repeats(label, shuffles):
        as_high += len(observed) - np.searchsorted(np.sort(weighed(sample.shuffled(rng))), observed)
    return (as_high + 1) / (shuffles * len(observed) + 1)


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
    a, b = ranked(result, method, min_separation)
    offsets = offsets_in(selection, result)
    held = np.zeros(len(a))
    check_repeats(selection, methods, resamples)
    resampled = partial(Sample.resampled, rng=np.random.default_rng(seed))
    for _ in repeats(method, resamples):
        scores = score_blocks(selection, methods, made.preset, resampled)[0][method].score
        held[np.argsort(-scores[offsets[a], offsets[b]], kind="stable")[: how_many(result, n)]] += 1
    shares = np.full(result.score.shape[1:], np.nan)
    shares[a, b] = shares[b, a] = held / resamples
    return result.score.sel(algorithm=method).copy(data=shares).rename("stability")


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
