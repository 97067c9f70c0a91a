"""Colours and the common look of the figures, in JupyterLab's light and dark themes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import xarray as xr
from bokeh.colors import RGB, named
from bokeh.models import Legend
from bokeh.palettes import Magma256, RdYlBu11, interp_palette
from bokeh.plotting import figure

from covarlab.io.groups import CATCH_ALL
from covarlab.msa.alphabet import NUCLEOTIDE, PROTEIN
from covarlab.result.layout import methods_of
from covarlab.result.settings import settings_of

# From Okabe and Ito's palette for colour-blind readers.
BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#999999"
PICKED = "#44CC00"  # unlike any method's
UNSURE = "#F0E442"  # residues of low pLDDT
ELEMENTS = {"H": ("helix", "#9977AA", 0.8), "E": ("strand", "#DDCC77", 0.5)}  # a name, a colour and a width
TOLERANCE = Magma256[44:254:4]  # from harmful to harmless; any darker would vanish in the dark theme
AGREEMENT = interp_palette(RdYlBu11[-2:0:-1], 51)  # from red, which is poor, to blue
# One for each sector that is made by default, from Paul Tol's palettes for colour-blind readers.
SECTOR_COLOURS = (
    *("#009988", "#CC3311", "#0077BB", "#EE9933", "#AA4499"),
    *("#33BBEE", "#999933", "#EE77AA", "#7766DD", "#996644"),
)
GROUP_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8855DD", "#AAAA22")
RESIDUE_COLOURS = {  # like residues share one
    PROTEIN: {
        "AVILM": "#EEDD88",
        "FWY": "#C9A0DC",
        "STNQ": "#66C2A5",
        "KRH": "#77AADD",
        "DE": "#EE8877",
        "GP": "#F5B26B",
        "C": "#BBCC33",
    },
    NUCLEOTIDE: {"A": "#66C2A5", "C": "#77AADD", "G": "#F5B26B", "U": "#EE8877"},
}
MARKERS = ("circle", "square", "triangle", "diamond", "inverted_triangle", "hex", "plus", "star")
_LONGEST_NAME = 16
_LONGEST_LABEL = 22
_SPARE_COLOURS = ("#66AA55", "#EE8866", "#6699CC", "#DD88CC", "#88CCBB")  # no method has these

BAR_LOOK: dict[str, Any] = {  # a colour bar's words are painted, so they take a grey that suits both themes
    "width": 8,
    "padding": 4,
    "background_fill_alpha": 0,
    "title_text_color": "#888888",
    "major_label_text_color": "#888888",
}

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


def group_colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each group, given every row's label, the largest first.

    Those past the eighth are grey, as are "" and labels such as "other".
    """
    sizes = Counter(map(str, labels))
    ranked = sorted(sizes.keys() - {""}, key=lambda label: (-sizes[label], label))
    proper = [label for label in ranked if label.lower() not in CATCH_ALL]
    colours = dict(zip(proper, GROUP_COLOURS, strict=False))
    return {label: colours.get(label, GREY) for label in [*proper, *ranked, ""]}


def shortened(label: str) -> str:
    """A user's label, short enough to leave room for the plot."""
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[1 - half :]}"


def told_apart(names: Sequence[str]) -> list[str]:
    """Names short enough for a key. Long ones, such as a predictor's models', keep the stretch where they differ."""
    differing = (k for k, letters in enumerate(zip(*names, strict=False)) if len(set(letters)) > 1)
    start = max(next(differing, 0) - _LONGEST_NAME // 2, 0)
    short = [name if len(name) <= _LONGEST_NAME else f"…{name[start : start + _LONGEST_NAME]}…" for name in names]
    return short if len(set(short)) == len(short) else list(names)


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
        key = Legend(
            background_fill_alpha=0,
            border_line_color=None,
            padding=5 if legend == "right" else 2,
            margin=2,
            spacing=4,
            **look,
        )
        key.update(location="top_left", stylesheets=[f".bk-label, .bk-title {{ color: {TEXT} !important; }}"])
        plot.add_layout(key, legend)
    return plot
