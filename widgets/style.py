"""Colours and the common look of the figures, in JupyterLab's light and dark themes."""

import re
from itertools import cycle
from typing import Any

import xarray as xr
from bokeh.colors import RGB, named
from bokeh.models import Legend
from bokeh.palettes import Magma256
from bokeh.plotting import figure

from covarlab.result.layout import methods_of
from covarlab.result.settings import settings_of

# From Okabe and Ito's palette for colour-blind readers.
BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#999999"
PICKED = "#44CC00"  # unlike any method's
UNSURE = "#F0E442"  # residues of low pLDDT
ELEMENTS = {"H": ("helix", "#CC6677", 0.8), "E": ("strand", "#DDCC77", 0.5)}  # a name, a colour and a width
TOLERANCE = Magma256[20:254:4]  # from harmful to harmless
MARKERS = ("circle", "square", "triangle", "diamond", "inverted_triangle", "hex", "plus", "star")
_SPARE_COLOURS = ("#66AA55", "#EE8866", "#6699CC", "#DD88CC", "#88CCBB")  # no method has these

TEXT = "var(--jp-ui-font-color1, #333)"
_THEMED = f"""* {{
    --bk-text-color: {TEXT}; --bk-axis-label-text-color: {TEXT}; --bk-major-label-text-color: {TEXT};
}}"""


def method_colours(result: xr.Dataset) -> dict[str, str]:
    """A method has one colour everywhere. Variants and other programs' scores take spare ones."""
    records = settings_of(result).methods
    colours: dict[str, str] = {}
    for label, record in sorted(records.items(), key=lambda item: item[1].users_class is not None):
        colour = _as_hex(record.colour) if label == record.name or record.users_class else None
        if colour and colour not in colours.values():
            colours[label] = colour
    labels = dict.fromkeys([*records, *methods_of(result)])
    spare = cycle(_SPARE_COLOURS)
    return {label: colours.get(label) or next(spare) for label in labels}


def _as_hex(colour: str | None) -> str | None:
    """A colour's name or code as #RRGGBB. Anything else, which may come from a file, must not reach a page."""
    if re.fullmatch(r"#[0-9A-Fa-f]{3}([0-9A-Fa-f]{3})?", str(colour)):
        return RGB.from_hex_string(colour).to_hex().upper()
    known = getattr(named, str(colour).lower(), None)
    return known.to_hex().upper() if isinstance(known, RGB) else None


def new_figure(title: str, x_label: str, y_label: str, *, legend: str | None = "right", **options: Any) -> figure:
    """An empty plot of your own, in covarlab's look, whose text follows JupyterLab's theme.

    Args:
        title, x_label, y_label: Its words.
        legend: The side on which its legend stands, such as "right" or "below"; None for no legend.
        options: Those of Bokeh's `figure`.

    Returns:
        A Bokeh figure.
    """
    options = {"frame_width": 340, "frame_height": 260, "tools": "pan,box_zoom,wheel_zoom,reset,save"} | options
    plot = figure(title=title, x_axis_label=x_label, y_axis_label=y_label, stylesheets=[_THEMED], **options)
    plot.background_fill_color = plot.border_fill_color = None
    plot.outline_line_color = plot.grid.grid_line_color = GREY
    plot.grid.grid_line_alpha, plot.outline_line_alpha = 0.15, 0.5
    plot.axis.axis_line_color = plot.axis.minor_tick_line_color = None
    plot.axis.major_tick_line_color = GREY
    plot.axis.axis_label_text_font_style = "normal"
    plot.toolbar.logo = None
    if legend:
        look = {"label_text_font_size": "11px", "label_height": 14, "glyph_height": 14, "glyph_width": 16}
        key = Legend(background_fill_alpha=0, border_line_color=None, padding=2, margin=2, spacing=4, **look)
        key.update(location="top_left", stylesheets=[f".bk-label, .bk-title {{ color: {TEXT} !important; }}"])
        plot.add_layout(key, legend)
    return plot
