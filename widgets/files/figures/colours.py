"""Bokeh's colours and colour mappers as Matplotlib's."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from bokeh import models
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize, to_rgba

from covarlab.widgets.files.figures.refusals import UndrawableError

_NORMS = {models.LinearColorMapper: Normalize, models.LogColorMapper: LogNorm}


@lru_cache(4096)
def as_rgba(colour: Any) -> tuple[float, float, float, float]:
    """A name, a code, "rgb(…)" or a tuple, with each channel from 0 to 1. No colour is a clear one."""
    if isinstance(colour, tuple):
        red, green, blue, *alpha = colour
        return red / 255, green / 255, blue / 255, alpha[0] if alpha else 1.0
    if str(colour).startswith("rgb"):
        return as_rgba(tuple(map(float, re.findall(r"[\d.]+", str(colour)))))
    return to_rgba("none" if colour in (None, "", "transparent") or colour != colour else colour)


def mapped_colours(mapper: models.ColorMapper, values: Any, plot: models.Plot) -> np.ndarray:
    if isinstance(mapper, models.CategoricalColorMapper):
        colours = dict(zip(mapper.factors, mapper.palette, strict=False))
        return np.array([as_rgba(colours.get(value, mapper.nan_color)) for value in values])
    if getattr(values, "dtype", None) == np.uint8:  # an alignment's millions of cells
        return colour_scale(mapper, plot).to_rgba(np.arange(256.0)).astype(np.float32)[values]
    return colour_scale(mapper, plot).to_rgba(np.ma.masked_invalid(np.asarray(values, float)))


def colour_scale(mapper: models.ColorMapper, plot: models.Plot) -> ScalarMappable:
    """A mapper of numbers. It takes any limit that it was not given from the plot's data."""
    if type(mapper) not in _NORMS:
        raise UndrawableError(type(mapper).__name__)
    norm = _NORMS[type(mapper)](mapper.low, mapper.high)
    if not norm.scaled():
        norm.autoscale_None(np.ma.masked_invalid(_values_coloured_by(mapper, plot)))
    palette = ListedColormap([as_rgba(colour) for colour in mapper.palette])
    under, over = (colour and as_rgba(colour) for colour in (mapper.low_color, mapper.high_color))
    return ScalarMappable(norm, palette.with_extremes(bad=as_rgba(mapper.nan_color), under=under, over=over))


def _values_coloured_by(mapper: models.ColorMapper, plot: models.Plot) -> np.ndarray:
    values: list[Any] = []
    for renderer in plot.select(models.GlyphRenderer):
        glyph, data = renderer.glyph, renderer.data_source.data
        if getattr(glyph, "color_mapper", None) is mapper:
            values += list(data[glyph.image])
        specs = [glyph.lookup(name).get_value(glyph) for name in glyph.dataspecs()]
        values += [data[spec.field] for spec in specs if getattr(spec, "transform", None) is mapper]
    return np.concatenate([[], *(np.asarray(own, float).ravel() for own in values)])
