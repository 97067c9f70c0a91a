"""How far to trust a score: against shuffled columns, and under resampling of the rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import scipy
import xarray as xr

from covarlab.analysis.ranking import how_many, separations
from covarlab.errors import InputError
from covarlab.methods import METHODS, resolve
from covarlab.methods.base import Combined, Corrected, Method
from covarlab.msa.sample import Sample
from covarlab.result import check_method, sample_of, settings
from covarlab.scoring import TIME_LIMIT, check_cost, score
from covarlab.work import Workers


def significance(
    result: xr.Dataset, method: str = "mi3d", *, shuffles: int = 20, min_separation: int = 1, seed: int = 0
) -> xr.Dataset:
    """Each pair's `p` value and false discovery rate `fdr`, against the scores of alignments with shuffled columns.

    Shuffling keeps each column's composition, and the rows keep their weights. It does not control for shared
    ancestry: columns that changed on the same branch of the family's tree pass this test without any coupling.
    """
    methods = _rebuilt(result, method)
    if methods[0].predicts_contacts:
        raise InputError(f"{method} predicts contacts, and has no null of no covariation. Test a plain method.")
    tested = np.nonzero(np.triu(separations(result) >= min_separation, 1))
    # The gap weight shifts all scores by their least, which differs between shuffles. So weigh them without the shift.
    power = getattr(methods[0], "gap_power", 0)
    methods = [replace(own, gap_power=0) if isinstance(own, Corrected) else own for own in methods]
    sample, preset = sample_of(result), settings(result)["preset"]
    weight = sample.both_present[tested] ** power
    observed = score(sample, methods, preset)[method].score[tested] * weight
    as_high = np.zeros(len(observed))
    for scores in _rescored(result, methods, Sample.shuffled, shuffles, seed):
        as_high += len(observed) - np.searchsorted(np.sort(scores[tested] * weight), observed)
    p = (as_high + 1) / (shuffles * len(observed) + 1)
    matrices = np.full((2, *separations(result).shape), np.nan)
    for matrix, values in zip(matrices, (p, scipy.stats.false_discovery_control(p)), strict=True):
        matrix[tested] = matrix.T[tested] = values
    like = result.score.sel(algorithm=method)
    return xr.Dataset({"p": like.copy(data=matrices[0]), "fdr": like.copy(data=matrices[1])})


def stability(
    result: xr.Dataset,
    method: str = "mi3d",
    n: int | None = None,
    *,
    resamples: int = 20,
    min_separation: int = 1,
    seed: int = 0,
) -> xr.DataArray:
    """The share of bootstrap samples of the rows in which each pair is among the top `n` (by default L)."""
    eligible = np.triu(separations(result) >= min_separation, 1)
    held = np.zeros(eligible.shape)
    for scores in _rescored(result, _rebuilt(result, method), Sample.resampled, resamples, seed):
        best = np.argsort(-scores[eligible], kind="stable")[: how_many(result, n)]
        held[tuple(np.array(np.nonzero(eligible))[:, best])] += 1
    shares = np.where(eligible | eligible.T, (held + held.T) / resamples, np.nan)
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


def _rescored(
    result: xr.Dataset,
    methods: list[Method],
    vary: Callable[[Sample, np.random.Generator], Sample],
    times: int,
    seed: int,
) -> Iterator[np.ndarray]:
    if times < 1:
        raise InputError("Ask for at least one shuffle or resample.")
    sample, rng, label = sample_of(result), np.random.default_rng(seed), methods[0].label
    check_cost(methods * times, sample.shape, sample.alphabet, 10 * TIME_LIMIT)
    with Workers(f"{label}, {times} times", times) as workers:
        for _ in range(times):
            yield score(vary(sample, rng), methods, settings(result)["preset"])[label].score
            workers.advance()
