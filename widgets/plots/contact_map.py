"""Top pairs as spots over the structure's contacts."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import ColumnDataSource, CustomJSTickFormatter, HoverTool, Range1d
from bokeh.plotting import figure

from covarlab.analysis.numbering import residue_numbers
from covarlab.analysis.ranking import distances
from covarlab.export.pairs import KINDS
from covarlab.result.settings import settings_of
from covarlab.structure.reading import LOW_PLDDT
from covarlab.widgets.style import GREY, MARKERS, PICKED, UNSURE, new_figure
from covarlab.widgets.view import View

_ELEMENTS = {"H": ("helix", "#CC6677", 0.8), "E": ("strand", "#DDCC77", 0.5)}


def plot_contact_map(result: xr.Dataset, **controls: Any) -> figure:
    """The contact map. `controls` are those of `View`, such as `methods`, `n` and `layout`."""
    return MapPlot(View(result, **controls), size=480).figure


class MapPlot:
    """The map's figure, and the three parts of it that can be redrawn."""

    def __init__(self, view: View, size: int) -> None:
        self.view, result = view, view.result
        first, last = result.i.values[[0, -1]].tolist()
        self._span = first - 0.5, last + 0.5
        self._margin = margin = 0.035 * (last - first + 1) * view.has_structure
        self._largest_spot = float(np.clip(4.5 * size / view.size, 8, 16))
        label = f"Residue number in the {'structure' if view.has_structure else 'reference'}"
        low, high = self._span[0] - margin, self._span[1]
        self.figure = plot = new_figure(
            "Top pairs, sized by score",
            label,
            label,
            legend="below",
            frame_width=size,
            frame_height=size,
            x_range=Range1d(low, high, bounds="auto"),
            y_range=Range1d(high, low, bounds="auto"),
            name="contact map",
        )
        numbers = dict(zip(map(str, result.i.values), residue_numbers(result).tolist(), strict=True))
        plot.axis.formatter = CustomJSTickFormatter(args={"numbers": numbers}, code="return numbers[tick] ?? ''")
        plot.axis.ticker.min_interval = 1
        plot.grid.visible = False

        self.contacts, self.across, self.spots, self.guides, self.rings = (
            ColumnDataSource(name=name) for name in ("contacts", "across", "spots", "guides", "rings")
        )
        self.draw_contacts()
        self.draw_pairs()
        self.draw_selection()
        self._backdrop()
        plot.segment("x0", "y0", "x1", "y1", source=self.guides, color=PICKED, line_dash="dotted", line_width=1.5)
        look = {"marker": "marker", "size": "size", "color": "colour", "fill_alpha": "fill", "legend_field": "method"}
        self.spot_renderer = spots = plot.scatter(
            "x", "y", source=self.spots, line_color="edge", line_width="rim", **look
        )
        spots.selection_glyph = spots.nonselection_glyph = None
        plot.scatter("x", "y", source=self.rings, size=18, fill_color=None, line_color=PICKED, line_width=2.5)
        tips = [("pair", "@name_i – @name_j"), ("score", "@score{0.000} (@method, rank @rank)")]
        tips += [("distance", "@distance")] * view.has_structure
        plot.add_tools(HoverTool(renderers=[spots], tooltips=tips, visible=False))
        plot.legend.update(ncols=5, orientation="horizontal")

    def _backdrop(self) -> None:
        """What belongs to the structure: contacts, the residues that it lacks, and helices and strands."""
        plot, result, (low, high) = self.figure, self.view.result, self._span
        plot.line([low, high], [low, high], color=GREY, alpha=0.5)
        for edge in result.i.values[1:][result.chain_i.values[1:] != result.chain_i.values[:-1]] - 0.5:
            plot.segment([low, edge], [edge, low], [high, edge], [edge, high], color=GREY)
        if len(edges := _unscored(result)):
            left, right, top, bottom = edges.T
            hatched = {"color": None, "hatch_pattern": "/", "hatch_color": GREY, "hatch_alpha": 0.6}
            plot.quad(left, right, top, bottom, legend_label="not scored", name="not scored", **hatched)
        if (paired := result.paired_with_i.values > 0).any():
            ends = result.i.values[paired], result.paired_with_i.values[paired]
            squares = {"marker": "square", "size": self._largest_spot + 2, "color": "#CCCCCC"}
            plot.scatter(*ends, legend_label="SS_cons", **squares)
        if not self.view.has_structure:
            return
        look: dict[str, Any] = {"color": GREY, "line_color": None}
        plot.rect("x", "y", 1, 1, source=self.contacts, alpha=0.65, legend_label="contact", **look)
        if runs := _runs(result.i.values, result.pdb_residue_i.values == ""):
            self._bands(*runs, low, high, alpha=0.13, legend_label="not in structure", **look)
        if result.distance_between.notnull().any():
            across = look | {"color": KINDS["between_copies"], "legend_label": "between copies"}
            plot.rect("x", "y", 1, 1, source=self.across, alpha=0.6, **across)
        if runs := _runs(result.i.values, result.plddt_i.values < LOW_PLDDT):
            self._bands(*runs, low, high, alpha=0.18, legend_label="low pLDDT", color=UNSURE, line_color=None)
        for state, (name, colour, width) in _ELEMENTS.items():
            if runs := _runs(result.i.values, result.secondary_structure_i.values == state):
                middle, half = low - self._margin / 2, self._margin * width / 2
                self._bands(*runs, middle - half, middle + half, color=colour, line_color=None, legend_label=name)

    def _bands(self, starts: list[float], ends: list[float], low: float, high: float, **look: Any) -> None:
        """Stretches of the sequence, drawn along both axes."""
        lows, highs = [low] * len(starts), [high] * len(starts)
        self.figure.quad(left=starts + lows, right=ends + highs, top=lows + starts, bottom=highs + ends, **look)

    def draw_contacts(self) -> None:
        view = self.view
        positions, within = view.result.i.values.astype(np.int32), distances(view.result, view.measure) < view.cutoff
        across = (distances(view.result, view.measure, "distance_between") < view.cutoff) & ~within
        for source, touching in ((self.contacts, within), (self.across, across)):
            a, b = np.nonzero(touching)
            source.data = {"x": positions[a], "y": positions[b]}

    def draw_pairs(self) -> None:
        view, pairs = self.view, self.view.pairs
        order = pairs["method"].map(view.drawn_methods.index).to_numpy(int)
        by_method = pairs.groupby("method")["score"]
        lowest, highest = by_method.transform("min"), by_method.transform("max")
        strength = ((pairs["score"] - lowest) / (highest - lowest)).fillna(1).to_numpy()
        # A predictor's pairs come in patches, in which spots of full size would hide the contacts.
        largest = (
            np.where(pairs["method"].isin([*filter(view.predicts_contacts, view.drawn_methods)]), 0.55, 1)
            * self._largest_spot
        )
        unknown = pairs["distance"].isna().to_numpy() & view.has_structure
        apart = [
            f"{within:.1f} Å" + f"; {between:.1f} Å between copies" * (between < within)
            for within, between in zip(pairs["distance"].tolist(), pairs["distance_between"].tolist(), strict=True)
        ]
        spots = pd.DataFrame(
            {
                "x": pairs["j"],
                "y": pairs["i"],
                "name_i": pairs["i"].map(view.names),
                "name_j": pairs["j"].map(view.names),
                "size": (largest * np.sqrt(0.15 + 0.85 * strength)).round(1),
                "colour": pairs["method"].map(view.colours),
                "marker": np.array(MARKERS)[order % len(MARKERS)],
                "fill": np.where(unknown, 0, 0.8 if len(view.methods) == 1 or view.selection_rule else 0.5),
                "distance": np.where(unknown, "unknown", apart),
                "edge": np.where(pairs["between_copies"], KINDS["between_copies"], pairs["method"].map(view.colours)),
                "rim": np.where(pairs["between_copies"], 2.5, 1),
            }
        ).join(pairs[["score", "rank", "method"]])
        split = view.layout == "triangles" and len(view.methods) > 1 and not view.selection_rule
        mirrored = spots.rename(columns={"x": "y", "y": "x"})
        halves = [spots[order % 2 == 0], mirrored[order % 2 == 1]] if split else [spots, mirrored]
        self.spots.data = pd.concat(halves).to_dict("list")

    def draw_selection(self) -> None:
        (low, high), pair = self._span, self.view.pair or ()
        at = [] if self.view.residue is None else [self.view.residue]
        lows, highs = [low] * len(at), [high] * len(at)
        self.guides.data = {"x0": lows + at, "y0": at + lows, "x1": highs + at, "y1": at + highs}
        self.rings.data = {"x": list(pair), "y": list(pair[::-1])}


def _unscored(result: xr.Dataset) -> np.ndarray:
    """The left, right, top and bottom of each region that too few rows cover, on both sides of the diagonal."""
    made = settings_of(result)
    spans = [(part.first - 0.5, part.last + 0.5) for part in made.parts]
    pairs = [tuple(pair) for block in made.blocks if block.unscored for pair in block.pairs]
    return np.array([(*spans[a], *spans[b]) for a, b in sorted({*pairs, *(pair[::-1] for pair in pairs)})])


def _runs(positions: np.ndarray, chosen: np.ndarray) -> tuple[list[float], list[float]] | None:
    """The edges of each stretch of chosen positions."""
    steps = np.diff(np.r_[0, chosen, 0])
    if not chosen.any():
        return None
    return (positions[steps[:-1] == 1] - 0.5).tolist(), (positions[steps[1:] == -1] + 0.5).tolist()
