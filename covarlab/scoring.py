"""Running methods on a sample, with the presets' treatment of empty and invariant columns."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from covarlab.errors import InputError
from covarlab.methods.base import Combined, Fit, Method
from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.sample import Sample
from covarlab.msa.weights import weights_cost
from covarlab.work import Cost

MAX_GAPS = 0.9
TIME_LIMIT = 3600


def estimate(methods: Sequence[Method], shape: Sequence[int], alphabet: Alphabet) -> Cost:
    """What `score` will take."""
    rows, columns = shape
    costs, weights = [method.cost(rows, columns, alphabet.gap + 1) for method in methods], weights_cost(rows, columns)
    return Cost(
        sum(0.01 + cost.seconds + weights.seconds for cost in costs),
        max(cost.bytes for cost in costs) + 48 * len(set(methods)) * columns**2,
    )


def check_cost(methods: Sequence[Method], shape: Sequence[int], alphabet: Alphabet, time_limit: float) -> None:
    """Refuse work that can't be done, or would outlast the limit or exhaust memory, naming the method to blame."""
    for method in methods:
        if method.predicts_contacts and alphabet is not PROTEIN:
            raise InputError(f"{method.label} was fitted on proteins, and these are nucleotides. Use mi3d or gremlin.")
    alone = {method: estimate([method], shape, alphabet) for method in methods}
    worst = max(alone, key=lambda method: alone[method].seconds + alone[method].bytes / 1e7)
    way_forward = f"Use {worst.cheaper} instead, or fewer columns with positions=(first, last), or fewer rows."
    what = f"{worst.label} on {shape[0]:,} rows × {shape[1]:,} columns"
    estimate(methods, shape, alphabet).check(what, way_forward, time_limit)


def fitted_columns(sample: Sample) -> np.ndarray:
    """The columns that the default preset fits: those that are not nearly empty."""
    return np.count_nonzero(sample.codes == sample.alphabet.gap, axis=0) <= MAX_GAPS * len(sample.codes)


def score(
    sample: Sample, methods: Sequence[Method], preset: str = "default", known: Mapping[str, Fit] | None = None
) -> dict[str, Fit]:
    """Each method's fit, by label. `known` holds earlier fits of the same sample that combined methods need."""
    invariant = (sample.codes == sample.codes[0]).all(0)
    fitted = fitted_columns(sample) if preset == "default" else np.ones_like(invariant)
    if np.count_nonzero(fitted & ~invariant) < 2:
        raise InputError(
            "there is no variation to measure: fewer than two columns differ between the rows. "
            "Add more distant homologs"
        )
    for method in methods:
        if fitted.sum() < method.min_columns:
            raise InputError(f"{method.label} needs at least {method.min_columns} columns. Give a longer alignment")
    sample, block = sample.columns(fitted), np.ix_(fitted, fitted)
    by_label = {method.label: method for method in methods}

    @cache
    def fit_of(label: str) -> Fit:
        if known and label in known:
            return Fit(known[label].raw[block], known[label].score[block])
        method: Any = by_label[label]
        if isinstance(method, Combined):
            return method.combine(sample, [fit_of(name) for name in method.inputs])
        return method.fit(sample)

    fits = {label: fit_of(label) for label in by_label}
    if preset == "default":
        fits = {label: _ranked_last(fit, fitted, invariant) for label, fit in fits.items()}
    return fits


def _ranked_last(fit: Fit, fitted: np.ndarray, invariant: np.ndarray) -> Fit:
    """Put back the columns that were left out. Their pairs rank next to last, and invariant columns' last."""

    def widened(matrix: np.ndarray, fill: float) -> np.ndarray:
        whole = np.full((len(fitted),) * 2, fill)
        whole[np.ix_(fitted, fitted)] = matrix
        np.fill_diagonal(whole, np.nan)
        return whole

    low = np.nanmin(fit.score)
    step = 0.01 * (np.nanmax(fit.score) - low) or 1.0
    scores = widened(fit.score, low - step)
    scores[np.logical_or.outer(invariant, invariant) & ~np.isnan(scores)] = low - 2 * step
    probability = None if fit.probability is None else widened(fit.probability, 0.0)
    return Fit(widened(fit.raw, 0.0), scores, fit.details, probability)
