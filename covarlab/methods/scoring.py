"""Running methods: what it will cost, joining the blocks' fits, and the treatment of empty and invariant columns."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from covarlab.errors import InputError
from covarlab.methods.base import Combined, Fit, Method
from covarlab.methods.corrections import levelled
from covarlab.methods.presets import DEFAULT, Preset
from covarlab.msa.alphabet import PROTEIN, Alphabet
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Block, Selection
from covarlab.msa.weights import weights_cost
from covarlab.work import Cost

MAX_GAPS = 0.9
TIME_LIMIT = 3600
TOO_FEW_ROWS = "too few rows"


class NothingToScore(InputError):
    """A sample that is too narrow, or too uniform."""

    def __init__(self, reason: str, fix: str) -> None:
        super().__init__(f"{reason}. {fix}")
        self.reason = reason


def estimate(methods: Sequence[Method], shape: Sequence[int], alphabet: Alphabet) -> Cost:
    """What `score` will take."""
    rows, columns = shape
    costs = [method.cost(rows, columns, alphabet.gap + 1) for method in methods]
    weighing = weights_cost(rows, columns)
    return Cost(
        sum(0.01 + cost.seconds + weighing.seconds for cost in costs),
        max(cost.bytes for cost in costs) + 48 * len(methods) * columns**2,
    )


def check_cost(
    methods: Sequence[Method], shapes: Sequence[Sequence[int]], alphabet: Alphabet, limit: float, besides: float = 0
) -> None:
    """Refuse to score samples of these shapes if that can't be done, or would outlast the limit or exhaust memory.

    `besides` is the seconds of other work that goes with it.
    """
    for method in methods:
        if method.predicts_contacts and alphabet is not PROTEIN:
            raise InputError(f"{method.label} was fitted on proteins, and these are nucleotides. Use mi3d or gremlin.")
    costs = [estimate(methods, shape, alphabet) for shape in shapes]
    shape = max(shapes, key=lambda shape: estimate(methods, shape, alphabet).seconds)
    alone = [estimate([method], shape, alphabet) for method in methods]
    worst = methods[int(np.argmax([cost.seconds + cost.bytes / 1e7 for cost in alone]))]
    way_forward = f"Use {worst.cheaper} instead, or fewer columns with positions=(first, last), or fewer rows."
    what = f"{worst.label} on {shape[0]:,} rows × {shape[1]:,} columns"
    seconds = besides + sum(cost.seconds for cost in costs)
    Cost(seconds, max(cost.bytes for cost in costs)).check(what, way_forward, limit)


def score_blocks(
    selection: Selection,
    methods: Sequence[Method],
    preset: Preset = DEFAULT,
    vary: Callable[[Sample], Sample] = lambda sample: sample,
) -> tuple[dict[str, Fit], dict[Block, str]]:
    """Each method's fit over all the columns, by label; and for each block that is left NaN, the reason.

    `vary` changes each block's sample first, as by shuffling it.
    """
    fits = {}
    unscored = dict.fromkeys(selection.too_shallow, TOO_FEW_ROWS)
    for block in selection.blocks:
        if block not in unscored:
            try:
                fits[block] = score(vary(selection.sample(block)), methods, preset)
            except NothingToScore as error:
                unscored[block] = error.reason
                failure = error
    if not fits:
        raise failure
    return {method.label: _joined(selection, fits, method) for method in methods}, unscored


def _joined(selection: Selection, blocks: Mapping[Block, Mapping[str, Fit]], method: Method) -> Fit:
    """One method's fits of the blocks, side by side."""
    fits = {block: own[method.label] for block, own in blocks.items()}
    if len(selection.blocks) == 1:
        return fits[selection.blocks[0]]
    size = len(selection.columns)
    raw, scores, probability = np.full((3, size, size), np.nan)
    for block, fit in fits.items():
        held = selection.held(block)
        inside = selection.inside(block)
        own = held[np.ix_(inside, inside)]
        raw[held] = fit.raw[own]
        scores[held] = fit.score[own]
        if fit.probability is not None:
            probability[held] = fit.probability[own]
    if not method.predicts_contacts:
        deepest = max(fits, key=lambda block: selection.sample(block).usual_weights.sum())
        standard = scores[selection.held(deepest)]
        for held in map(selection.held, fits.keys() - {deepest}):
            scores[held] = levelled(scores[held], standard)
    details = [dict(fits[block].details) if block in fits else None for block in selection.blocks]
    within = [
        _among_nan(fit.substitutions, selection.inside(block), size)
        for block, fit in fits.items()
        if fit.substitutions is not None and not block.is_between
    ]
    return Fit(raw, scores, {"blocks": details}, probability, np.fmax.reduce(within) if within else None)


def fitted_columns(sample: Sample, preset: Preset = DEFAULT) -> np.ndarray:
    """The columns that are fitted: by default, those that are not nearly empty."""
    most_gaps = MAX_GAPS if preset.demotes_columns else 1
    return np.count_nonzero(sample.codes == sample.alphabet.gap, axis=0) <= most_gaps * len(sample.codes)


def score(
    sample: Sample, methods: Sequence[Method], preset: Preset = DEFAULT, known: Mapping[str, Fit] | None = None
) -> dict[str, Fit]:
    """Each method's fit, by label. `known` holds earlier fits of the same sample that combined methods need."""
    invariant = (sample.codes == sample.codes[0]).all(0)
    fitted = fitted_columns(sample, preset)
    if np.count_nonzero(fitted & ~invariant) < 2:
        reason = "there is no variation to measure: fewer than two columns differ between the rows"
        raise NothingToScore(reason, "Add more distant homologs")
    for method in methods:
        if fitted.sum() < method.min_columns:
            raise NothingToScore(
                f"{method.label} needs at least {method.min_columns} columns", "Give a longer alignment"
            )
    sample = sample.columns(fitted)
    fitted_pairs = np.ix_(fitted, fitted)
    by_label = {method.label: method for method in methods}

    @cache
    def fit_of(label: str) -> Fit:
        if known and label in known:
            return Fit(known[label].raw[fitted_pairs], known[label].score[fitted_pairs])
        method: Any = by_label[label]
        if isinstance(method, Combined):
            return method.combine(sample, [fit_of(name) for name in method.inputs])
        return method.fit(sample)

    fits = {label: fit_of(label) for label in by_label}
    if preset.demotes_columns:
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
    substitutions = None if fit.substitutions is None else _among_nan(fit.substitutions, fitted, len(fitted))
    return Fit(widened(fit.raw, 0.0), scores, fit.details, probability, substitutions)


def _among_nan(values: np.ndarray, at: np.ndarray, size: int) -> np.ndarray:
    """Values for some columns, and NaN for the rest."""
    whole = np.full((size, values.shape[1]), np.nan)
    whole[at] = values
    return whole
