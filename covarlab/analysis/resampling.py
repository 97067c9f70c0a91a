"""How far to trust a score: against shuffled columns, and under resampling of the rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy
import xarray as xr

from covarlab.analysis.ranking import how_many, ranked
from covarlab.errors import InputError
from covarlab.methods import METHODS, resolve
from covarlab.methods.base import Combined, Corrected, Method
from covarlab.methods.scoring import TIME_LIMIT, check_cost, score, score_blocks
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Selection
from covarlab.result.layout import check_method, offsets_in, selection_of, settings
from covarlab.work import Workers


def significance(
    result: xr.Dataset, method: str = "mi3d", *, shuffles: int = 20, min_separation: float | None = None, seed: int = 0
) -> xr.Dataset:
    """Each pair's `p` value and false discovery rate `fdr`, against the scores of alignments with shuffled columns.

    Shuffling keeps each column's composition, and the rows keep their weights. It does not control for shared
    ancestry: columns that changed on the same branch of the family's tree pass this test without any coupling.
    """
    methods = _rebuilt(result, method)
    if methods[0].predicts_contacts:
        raise InputError(f"{method} predicts contacts, and has no null of no covariation. Test a plain method.")
    tested = ranked(result, method, min_separation)
    selection, preset = selection_of(result), settings(result)["preset"]
    _check_repeats(selection, methods, shuffles)
    columns, rng = offsets_in(selection, result)[tested], np.random.default_rng(seed)
    p = np.ones(tested.shape[1])
    for block in selection.blocks:
        if (own := selection.held(block)[tuple(columns)]).any():
            pairs = np.searchsorted(selection.inside(block), columns[:, own])
            p[own] = _p_values(selection.sample(block), tuple(pairs), methods, preset, shuffles, rng)
    matrices = np.full((2, *result.score.shape[1:]), np.nan)
    for matrix, values in zip(matrices, (p, scipy.stats.false_discovery_control(p)), strict=True):
        matrix[tuple(tested)] = matrix.T[tuple(tested)] = values
    like = result.score.sel(algorithm=method)
    return xr.Dataset({"p": like.copy(data=matrices[0]), "fdr": like.copy(data=matrices[1])})


def _p_values(
    sample: Sample,
    pairs: tuple[np.ndarray, ...],
    methods: list[Method],
    preset: str,
    shuffles: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Of the first method's scores, against those of all these pairs in every shuffle."""
    # The gap weight shifts all scores by their least, which differs between shuffles. So weigh them without the shift.
    label, weight = methods[0].label, sample.both_present[pairs] ** getattr(methods[0], "gap_power", 0)
    methods = [replace(own, gap_power=0) if isinstance(own, Corrected) else own for own in methods]

    def weighed(sample: Sample) -> np.ndarray:
        return score(sample, methods, preset)[label].score[pairs] * weight

    observed, as_high = weighed(sample), np.zeros(len(weight))
    for _ in _repeats(label, shuffles):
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
    """The share of bootstrap samples of the rows in which each pair is among the top `n` (by default L)."""
    methods, selection, preset = _rebuilt(result, method), selection_of(result), settings(result)["preset"]
    a, b = ranked(result, method, min_separation)
    offsets, held = offsets_in(selection, result), np.zeros(len(a))
    _check_repeats(selection, methods, resamples)
    resampled = partial(Sample.resampled, rng=np.random.default_rng(seed))
    for _ in _repeats(method, resamples):
        scores = score_blocks(selection, methods, preset, resampled)[0][method].score
        held[np.argsort(-scores[offsets[a], offsets[b]], kind="stable")[: how_many(result, n)]] += 1
    shares = np.full(result.score.shape[1:], np.nan)
    shares[a, b] = shares[b, a] = held / resamples
    return result.score.sel(algorithm=method).copy(data=shares).rename("stability")


def _rebuilt(result: xr.Dataset, label: str) -> list[Method]:
    """A result's method with its recorded settings, then those that it needs."""
    made = settings(result)
    fields = dict(made["methods"][check_method(result, label)])
    if (name := fields.pop("method")) not in METHODS:
        raise InputError(
            f"{label} came from another program, and can't be run again. Choose one of covarlab's methods."
        )
    method = METHODS[name](**fields)
    needed = [own for name in method.inputs for own in _rebuilt(result, name)] if isinstance(method, Combined) else []
    return resolve([method, *needed], made["preset"])


def _check_repeats(selection: Selection, methods: list[Method], times: int) -> None:
    if times < 1:
        raise InputError("Ask for at least one shuffle or resample.")
    shapes = [selection.shape(block) for block in selection.blocks]
    check_cost(methods, shapes * times, selection.alignment.alphabet, 10 * TIME_LIMIT)


def _repeats(label: str, times: int) -> Iterator[int]:
    """range(times), with a progress bar."""
    with Workers(f"{label}, {times} times", times) as workers:
        for count in range(times):
            yield count
            workers.advance()
