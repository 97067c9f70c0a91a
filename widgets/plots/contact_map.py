"""Top pairs as spots over the structure's contacts."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import ColumnDataSource, CustomJS, HoverTool, Range1d
from bokeh.plotting import figure

from covarlab.analysis.ranking import distances
from covarlab.export.drawing import KINDS
from covarlab.result.settings import settings_of
from covarlab.structure.reading import LOW_PLDDT
from covarlab.widgets.comparison import BOTH, NEITHER, UNKNOWN
from covarlab.widgets.controls import CANDIDATES
from covarlab.widgets.plots.residue_axis import label_by_residue, numbering_of
from covarlab.widgets.style import ELEMENTS, GREY, MARKERS, PICKED, UNSURE, new_figure
from covarlab.widgets.tracks import PLAIN
from covarlab.widgets.view import View, view_of

_APART = "x"


def plot_contact_map(result: xr.Dataset | View, **controls: Any) -> figure:
    """Which pairs covary, as spots over the structure's contacts. A pair that doesn't touch is a cross.

    Args:
        result: What `analyze` or `load` returned, or a panel's `view`.

    Returns:
        A Bokeh figure.

    Example:
        >>> import covarlab as cl
        >>> plot = plot_contact_map(cl.analyze(*cl.example("rhomboid"), methods="mi"), n=40)
        >>> plot.title.text = "GlpG"
    """
    plot = MapPlot(view_of(result, **controls), size=480)
    plot.add_further_keys()
    return plot.figure


class MapPlot:
    """The map's figure, and the parts of it that can be redrawn. A tap tells the nearest pair to `on_pick`."""

    def __init__(self, view: View, size: int) -> None:
        self.view = view
        self.shown = view.shown
        first, last = view.result.i.values[[0, -1]].tolist()
        self.span = first - 0.5, last + 0.5
        self._margin = 0.03 * (last - first + 1)  # for helices and strands before the map, and the track after it
        self.whole = (self.span[0] - self._margin, self.span[1] + self._margin) * 2
        self._largest_spot = float(np.clip(4.5 * size / self.shown.size, 8, 16))
        label = numbering_of(view.result)
        low, high = self.whole[:2]
        self.figure = plot = new_figure(
            "Top pairs, sized by score",
            label,
            label,
            legend="below",
            frame_width=size,
            frame_height=size,
            x_range=Range1d(low, high, bounds=(low, high), reset_start=low, reset_end=high),
            y_range=Range1d(high, low, bounds=(low, high), reset_start=high, reset_end=low),
            name="contact map",
        )
        label_by_residue(plot.axis, view.result)
        plot.grid.visible = False

        names = ("contacts", "across", "spots", "keys", "track", "guides", "rings")
        self.contacts, self.across, self.spots, self.keys, self.track, self.guides, self.rings = (
            ColumnDataSource(name=name) for name in names
        )
        self.only_in_one = [ColumnDataSource(name=f"only in the {which}") for which in ("first", "second")]
        for draw in (self.draw_contacts, self.draw_keys, self.draw_track, self.draw_selection):
            draw()
        self.spots.data = self.spots_now()
        self.draw_zoom()
        self._backdrop()
        self._foreground()

    def _backdrop(self) -> None:
        """What the view does not change: chains, regions that were not scored, base pairs, and the structure."""
        plot, result = self.figure, self.view.result
        low, high = self.span
        plot.line([low, high], [low, high], color=GREY, alpha=0.5)
        for edge in result.i.values[1:][result.chain_i.values[1:] != result.chain_i.values[:-1]] - 0.5:
            plot.segment([low, edge], [edge, low], [high, edge], [edge, high], color=GREY)
        if len(edges := _unscored(result)):
            hatched = {"color": None, "hatch_pattern": "/", "hatch_color": GREY, "hatch_alpha": 0.6}
            plot.quad(*edges.T, legend_label="not scored", name="not scored", **hatched)
        if (paired := result.paired_with_i.values > 0).any():
            ends = result.i.values[paired], result.paired_with_i.values[paired]
            plot.scatter(*ends, marker="square", size=self._largest_spot + 2, color="#CCCCCC", legend_label="SS_cons")
        if not self.shown.has_structure:
            return
        squares = {"x": "x", "y": "y", "width": 1, "height": 1, "line_color": None}
        plot.rect(source=self.contacts, color=GREY, alpha=0.65, legend_label="contact", **squares)
        if comparison := self.shown.comparison:
            for source, kind in zip(self.only_in_one, comparison.only, strict=True):
                plot.rect(source=source, color=comparison.colours[kind], alpha=0.35, legend_label=kind, **squares)
        self._bands(
            result.pdb_residue_i.values == "", low, high, color=GREY, alpha=0.13, legend_label="not in structure"
        )
        if result.distance_between.notnull().any():
            green = KINDS["between_copies"]
            plot.rect(source=self.across, color=green, alpha=0.6, legend_label="between copies", **squares)
        self._bands(result.plddt_i.values < LOW_PLDDT, low, high, color=UNSURE, alpha=0.18, legend_label="low pLDDT")
        for state, (name, colour, width) in ELEMENTS.items():
            middle, half = low - self._margin / 2, self._margin * width / 2
            chosen = result.secondary_structure_i.values == state
            self._bands(chosen, middle - half, middle + half, color=colour, legend_label=name)

    def _bands(self, chosen: np.ndarray, low: float, high: float, **look: Any) -> None:
        """The stretches of chosen positions, drawn along both axes."""
        if chosen.any():
            positions, steps = self.view.result.i.values, np.diff(np.r_[0, chosen, 0])
            starts = (positions[steps[:-1] == 1] - 0.5).tolist()
            ends = (positions[steps[1:] == -1] + 0.5).tolist()
            self.figure.quad(**_along_both_axes(starts, ends, low, high), line_color=None, **look)

    def _foreground(self) -> None:
        plot = self.figure
        plot.quad("left", "right", "top", "bottom", source=self.track, color="colour", line_color=None)
        plot.segment("x0", "y0", "x1", "y1", source=self.guides, color=PICKED, line_dash="dotted", line_width=2)
        look = {"marker": "marker", "size": "size", "fill_color": "colour", "fill_alpha": "fill"}
        # In the overlay, the spots are painted again without all that lies under them.
        spots = plot.scatter("x", "y", source=self.spots, line_color="edge", line_width="rim", level="overlay", **look)
        plot.scatter("x", "y", source=self.keys, line_color="colour", legend_field="label", **look)
        plot.scatter(
            "x", "y", source=self.rings, size=18, fill_color=None, line_color=PICKED, line_width=2.5, level="overlay"
        )
        tips = [("pair", "@name"), ("score", "@score{0.000} (@method, rank @rank)")]
        if self.shown.has_structure:
            tips.append(("distance", "@distance"))
        plot.add_tools(HoverTool(renderers=[spots], tooltips=tips, visible=False))
        tell = "window.covarlabPicks?.tell(plot, covarlabPicks.nearest(plot, spots, cb_obj))"
        plot.js_on_event("tap", CustomJS(args={"plot": plot, "spots": self.spots}, code=tell))
        plot.legend.update(ncols=3 if self.shown.comparison else 4, orientation="horizontal")

    def draw_contacts(self) -> None:
        view = self.view
        positions = view.result.i.values.astype(np.int32)
        within = distances(view.result, view.measure) < view.cutoff
        across = (distances(view.result, view.measure, "distance_between") < view.cutoff) & ~within
        squares = {self.contacts: np.nonzero(within), self.across: np.nonzero(across)}
        if comparison := self.shown.comparison:
            a, b, kinds = comparison.contacts()
            chosen = [~np.isin(kinds, comparison.only), *(kinds == kind for kind in comparison.only)]
            sources = [self.contacts, *self.only_in_one]
            squares |= {source: (a[own], b[own]) for source, own in zip(sources, chosen, strict=True)}
        for source, (a, b) in squares.items():
            source.data = {"x": positions[a], "y": positions[b]}

    def candidates(self) -> dict[str, np.ndarray]:
        """Every spot that some threshold shows: from n = `since` to before `until`."""
        return self.shown.memo("spots", CANDIDATES | {"layout"}, self._candidates, self.shown.most, self._largest_spot)

    def _candidates(self) -> dict[str, np.ndarray]:
        shown, pairs = self.shown, self.shown.candidates
        order = pairs["method"].map(shown.drawn_methods.index).to_numpy(int)
        by_method = pairs.groupby("method")["score"]
        lowest, highest = by_method.transform("min"), by_method.transform("max")
        strength = ((pairs["score"] - lowest) / (highest - lowest)).fillna(1).to_numpy()
        # A predictor's pairs come in patches, in which spots of full size would hide the contacts.
        predicted = pairs["method"].isin([*filter(shown.predicts_contacts, shown.drawn_methods)])
        size = np.where(predicted, 0.55, 1) * self._largest_spot * np.sqrt(0.15 + 0.85 * strength)
        unknown = pairs["distance"].isna().to_numpy() & shown.has_structure
        apart = ~pairs["contact"].to_numpy(bool, na_value=True)
        colour = pairs["method"].map(shown.colours)
        distance = list(map(in_angstroms, pairs["distance"], pairs["distance_between"]))
        if comparison := shown.comparison:
            unknown, apart = (pairs["touches"].to_numpy() == kind for kind in (UNKNOWN, NEITHER))
            colour = pairs["touches"].map(comparison.colours)
            distance = [
                f"{own} in {self.view.structure}; {in_angstroms(other, np.nan)} in {self.view.compared}"
                for own, other in zip(distance, pairs["distance_compared"], strict=True)
            ]
        names = shown.names
        spots = pd.DataFrame(
            {
                "x": pairs["j"],
                "y": pairs["i"],
                "name": [f"{names[i]} – {names[j]}" for i, j in zip(pairs["i"], pairs["j"], strict=True)],
                "size": np.where(apart, size.clip(6), size).round(1),
                "colour": colour,
                "marker": np.where(apart, _APART, np.array(MARKERS)[order % len(MARKERS)]),
                "fill": np.where(unknown, 0, 0.8 if len(self.view.methods) == 1 or shown.rule else 0.5),
                "edge": np.where(pairs["between_copies"], KINDS["between_copies"], colour),
                "rim": np.select([pairs["between_copies"], apart], [2.5, 1.5], 1),
                "distance": distance,
                "score": pairs["score"].round(4),
                "until": pairs["listed_until"],
            }
        ).join(pairs[["rank", "method", "since"]])
        mirrored = spots.rename(columns={"x": "y", "y": "x"})
        is_split = self.view.layout == "triangles" and len(self.view.methods) > 1 and not shown.rule
        halves = pd.concat([spots[order % 2 == 0], mirrored[order % 2 == 1]] if is_split else [spots, mirrored])
        return {str(name): column.to_numpy() for name, column in halves.items()}

    def spots_now(self) -> dict[str, list[Any]]:
        spots = dict(self.candidates())
        now = (spots.pop("since") <= self.view.n) & (self.view.n < spots.pop("until"))
        return {name: column[now].tolist() for name, column in spots.items()}

    def follow_in_browser(self) -> ColumnDataSource:
        """Give the figure every threshold's spots, for web/threshold.js to pick from. Its tags are the view and n."""
        source = ColumnDataSource(self.candidate_lists(), name="candidates", tags=[self.shown.mark, self.view.n])
        follow = CustomJS(args={"source": source}, code="covarlabThreshold.followKernel(source)")
        for changing in ("data", "tags"):
            source.js_on_change(changing, follow)
        self.figure.js_on_change("name", follow)  # which never changes: this makes the source a part of the figure
        return source

    def candidate_lists(self) -> dict[str, list[Any]]:
        return {name: column.tolist() for name, column in self.candidates().items()}

    def draw_keys(self) -> None:
        """The legend's entries for the spots, as spots that lie nowhere."""
        shown = self.shown
        keys = [(name, shown.colours[name], MARKERS[k % len(MARKERS)]) for k, name in enumerate(shown.drawn_methods)]
        if shown.comparison:  # the colours say where a pair touches, and the shapes tell methods apart
            keys = [(name, GREY, marker) for name, _, marker in keys if len(keys) > 1]
            colours = shown.comparison.colours
            keys += [(f"pair {kind}", colours[kind], MARKERS[0]) for kind in (BOTH, *shown.comparison.only)]
            keys.append((f"pair {NEITHER}", colours[NEITHER], _APART))
        elif shown.has_structure:
            keys.append(("doesn't touch", keys[0][1] if len(keys) == 1 else GREY, _APART))
        table = pd.DataFrame(keys, columns=["label", "colour", "marker"])
        self.keys.data = table.assign(x=self.whole[0] - 1e4, y=0, size=8, fill=0.8).to_dict("list")

    def add_further_keys(self) -> None:
        """Those of the track and of the pick. In the Explorer, they stand under the 3D view."""
        nowhere = self.whole[0] - 1e4, 0
        if self.shown.track is not PLAIN:
            for colour, meaning in self.shown.track.keys(self.shown.track_values(self.view.n)):
                self.figure.scatter(*nowhere, marker="square", size=10, color=colour, legend_label=f"edge: {meaning}")
        if self.shown.picked:
            ring = {"size": 10, "fill_color": None, "line_color": PICKED, "line_width": 2}
            self.figure.scatter(*nowhere, legend_label=self.shown.picked, **ring)

    def track_data(self, colours: dict[int, str]) -> dict[str, list[Any]]:
        starts, ends = ([position + half for position in colours] for half in (-0.5, 0.5))
        strips = _along_both_axes(starts, ends, self.span[1] + 0.15 * self._margin, self.span[1] + self._margin)
        return strips | {"colour": [*colours.values()] * 2}

    def draw_track(self) -> None:
        self.track.data = self.track_data(self.shown.track.colours(self.shown.track_values(self.view.n)))

    def draw_selection(self) -> None:
        at = [] if self.view.residue is None else [self.view.residue]
        lines = _along_both_axes(at, at, *self.span)
        self.guides.data = {"x0": lines["left"], "x1": lines["right"], "y0": lines["top"], "y1": lines["bottom"]}
        pair = self.view.pair or ()
        self.rings.data = {"x": list(pair), "y": list(pair[::-1])}

    def draw_zoom(self) -> None:
        left, right, top, bottom = self.view.zoom or self.whole
        self.figure.x_range.update(start=left, end=right)
        self.figure.y_range.update(start=bottom, end=top)


def in_angstroms(within: float, between: float) -> str:
    """A pair's distance in words, with that between an oligomer's copies where it is the shorter."""
    if np.isnan(within):
        return "unknown"
    return f"{within:.1f} Å; {between:.1f} Å between copies" if between < within else f"{within:.1f} Å"


def _along_both_axes(starts: list[Any], ends: list[Any], low: float, high: float) -> dict[str, list[Any]]:
    """The edges of boxes over stretches of the sequence, from `low` to `high` on the other axis."""
    lows, highs = [low] * len(starts), [high] * len(starts)
    return {"left": starts + lows, "right": ends + highs, "top": lows + starts, "bottom": highs + ends}


def _unscored(result: xr.Dataset) -> np.ndarray:
    """The left, right, top and bottom of each region that too few rows cover, on both sides of the diagonal."""
    made = settings_of(result)
    spans = [(part.first - 0.5, part.last + 0.5) for part in made.parts]
    pairs = [tuple(pair) for block in made.blocks if block.unscored for pair in block.pairs]
    return np.array([(*spans[a], *spans[b]) for a, b in sorted({*pairs, *(pair[::-1] for pair in pairs)})])
