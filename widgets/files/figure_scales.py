"""From data to pixels along one side of a plot, and the ticks and labels that stand there."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models
from matplotlib import dates
from matplotlib.transforms import Bbox

from covarlab.widgets.files.figure_rows import UndrawableError, as_numbers
from covarlab.widgets.plots.residue_axis import ticks_between

_DAY = 86_400_000  # ms
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Scale:
    """The values from `start` to `end`, spread from the first of two pixels to the second."""

    start: float
    end: float
    ends: tuple[float, float]
    is_log: bool = False
    factors: tuple[Any, ...] = ()

    def pixels(self, values: Any) -> np.ndarray:
        """Where values lie. An infinite one lies just beyond the edge."""
        values = np.asarray(values, float)
        start, end, own = self.start, self.end, values
        if self.is_log:
            start, end, own = np.log(start), np.log(end), np.log(np.where(values > 0, values, np.nan))
        shares = np.where(np.isinf(values), 0.5 + 0.6 * np.sign(values), (own - start) / (end - start))
        return self.ends[0] + shares * (self.ends[1] - self.ends[0])

    @property
    def limits(self) -> tuple[float, float]:
        return min(self.start, self.end), max(self.start, self.end)


@dataclass(frozen=True)
class Frame:
    """The part of a plot in which its data are drawn."""

    x: Scale
    y: Scale

    @property
    def box(self) -> Bbox:
        return Bbox.from_bounds(0, 0, max(self.x.ends), max(self.y.ends))

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return np.stack([self.x.pixels(points[..., 0]), self.y.pixels(points[..., 1])], axis=-1)


def scale_of(span: models.Range, values: np.ndarray, ends: tuple[float, float], is_log: bool) -> Scale:
    """A range as it now stands. One that no browser has settled is fitted to `values`, as Bokeh would."""
    start, end = as_numbers([span.start, span.end])
    if isinstance(span, models.FactorRange):
        factors = tuple(span.factors)
        is_plain = not span.factor_padding and all(isinstance(factor, str) for factor in factors)
        if start == end or not is_plain:
            start, end = _padded(span, 0, len(factors) or 1)
        return Scale(start, end, ends, factors=factors)
    if isinstance(span, models.DataRange1d):
        fitted = _fitted(span, values, is_log)
        start = fitted[0] if np.isnan(start) else start
        end = fitted[1] if np.isnan(end) else end
    if isinstance(span.bounds, tuple):
        least, most = as_numbers(span.bounds)
        start, end = np.fmin(np.fmax([start, end], least), most)
    return Scale(start, start + 1 if start == end else end, ends, is_log)


def _fitted(span: models.DataRange1d, values: np.ndarray, is_log: bool) -> np.ndarray:
    values = np.log10(values[values > 0]) if is_log else values
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0, 0)
    half = span.default_span / 2
    edges = np.array(_padded(span, low, high) if low < high else (low - half, high + half))
    return (10.0**edges if is_log else edges)[:: -1 if span.flipped else 1]


def _padded(span: models.Range, low: float, high: float) -> tuple[float, float]:
    padding = span.range_padding * ((high - low) / 2 if span.range_padding_units == "percent" else 1)
    return low - padding, high + padding


def ticks_of(ticker: models.Ticker, scale: Scale) -> np.ndarray:
    """The values in sight at which a ticker puts its ticks."""
    low, high = scale.limits
    ticks: Any
    if scale.factors or isinstance(ticker, models.CategoricalTicker):
        ticks = np.arange(len(scale.factors)) + 0.5
    elif isinstance(ticker, models.FixedTicker):
        ticks = ticker.ticks
    elif isinstance(ticker, models.CustomJSTicker) and "levels" in ticker.args:
        ticks = ticks_between(ticker, low, high)
    elif isinstance(ticker, models.DatetimeTicker):
        ticks = _DAY * dates.AutoDateLocator(minticks=3).tick_values(*dates.num2date([low / _DAY, high / _DAY]))
    elif isinstance(ticker, models.SingleIntervalTicker):
        ticks = _multiples(ticker.interval, low, high)
    elif isinstance(ticker, models.LogTicker) and low > 0 and high / low >= 100:
        powers = np.log10([low, high])
        ticks = 10 ** _multiples(np.ceil(np.ptp(powers) / ticker.desired_num_ticks), *powers)
    elif isinstance(ticker, models.AdaptiveTicker):
        ticks = _multiples(_round_step(ticker, high - low), low, high)
    else:
        raise UndrawableError(type(ticker).__name__)
    ticks = np.array(ticks, float)
    slack = 1e-9 * (high - low)
    return ticks[(low - slack <= ticks) & (ticks <= high + slack)]


def _round_step(ticker: models.AdaptiveTicker, length: float) -> float:
    """The step that comes nearest to the wanted number of ticks."""
    wanted = ticker.desired_num_ticks or 1
    power = np.floor(np.log(length / wanted) / np.log(ticker.base))
    steps = np.outer(ticker.base ** (power + np.arange(-1, 2)), ticker.mantissas).ravel()
    best = steps[np.abs(wanted - length / steps).argmin()]
    return float(np.clip(best, ticker.min_interval, ticker.max_interval))


def _multiples(step: float, low: float, high: float) -> np.ndarray:
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)


def labels_of(formatter: models.TickFormatter, overrides: dict[Any, Any], ticks: np.ndarray, scale: Scale) -> list[str]:
    """What is written at each tick."""
    if scale.factors:
        keys = [scale.factors[int(tick)] for tick in ticks]
        labels = [key if isinstance(key, str) else ", ".join(key) for key in keys]
    else:
        keys = ticks.tolist()
        labels = _formatted(formatter, ticks) if keys else []
    return [words_of(overrides.get(key, label)) for key, label in zip(keys, labels, strict=True)]


def words_of(text: Any) -> str:
    """The characters of a label, which Bokeh may hold in a model of its own."""
    return getattr(text, "text", text) or ""


def _formatted(formatter: models.TickFormatter, ticks: np.ndarray) -> list[str]:
    if isinstance(formatter, models.CustomJSTickFormatter):
        names = _names_in(formatter)
        return [names.get(_plain(tick), "") for tick in ticks]
    if isinstance(formatter, models.NumeralTickFormatter):
        return [_as_numeral(tick, formatter.format) for tick in ticks]
    if isinstance(formatter, models.PrintfTickFormatter):
        return [formatter.format % float(_plain(tick)) for tick in ticks]
    if isinstance(formatter, models.DatetimeTickFormatter):
        return dates.ConciseDateFormatter(dates.AutoDateLocator()).format_ticks(ticks / _DAY)
    if isinstance(formatter, models.LogTickFormatter) and (ticks > 0).all():
        powers = np.log10(ticks)
        if np.allclose(powers, powers.round()):
            return ["10" + str(round(power)).translate(_SUPERSCRIPTS) for power in powers]
    return [_plain(tick).replace("-", "−") for tick in ticks]


def _names_in(formatter: models.CustomJSTickFormatter) -> dict[str, str]:
    """JavaScript can't be run here, but covarlab's own formatters only look a tick up in their arguments."""
    if "numbers" in formatter.args:
        return formatter.args["numbers"]
    if "labels" in formatter.args:
        return {str(tick): label for tick, label in enumerate(formatter.args["labels"], 1)}
    raise UndrawableError(type(formatter).__name__)


def _plain(tick: float) -> str:
    return f"{tick + 0.0:.10g}"  # adding zero rids −0 of its sign


def _as_numeral(tick: float, pattern: str) -> str:
    """A number in a pattern such as "0,0", "0.00" or "0[.]0%", where what is in brackets is left out if it is zero."""
    found = re.fullmatch(r"(\$?)0?(,0)?(?:(\.|\[\.\])(0*)(?:\[(0+)\])?)?( ?%?)", pattern)
    if not found:
        return _plain(tick)
    currency, commas, point, always, optional, percent = found.groups("")
    number = f"{tick * (100 if '%' in percent else 1):z{commas[:1]}.{len(always + optional)}f}"
    whole, _, decimals = number.partition(".")
    decimals = decimals.rstrip("0")
    if decimals or point == ".":
        decimals = decimals.ljust(len(always), "0")
    return currency + whole + ("." + decimals if decimals else "") + percent
