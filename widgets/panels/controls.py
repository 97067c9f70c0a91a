"""The threshold and the other controls, and the precision of what they show."""

from collections.abc import Set
from functools import partial
from typing import Any

import ipywidgets
import numpy as np

from covarlab.analysis.contacts import precision
from covarlab.result.layout import methods_of
from covarlab.widgets.panels.base import Panel, dropdown, key, note, row
from covarlab.widgets.view import MAX_PAIRS, SHOWN

_MEASURES = [("Cβ", "cb"), ("centroids", "centroid"), ("closest atoms", "closest")]


class Controls(Panel):
    """Methods, threshold, separation and the definition of a contact."""

    watches = SHOWN

    def build(self) -> list[ipywidgets.Widget]:
        view = self.view
        self._most = min(3 * view.size, MAX_PAIRS)
        self.toggles = {
            name: ipywidgets.ToggleButton(description=name, layout={"width": "auto"})
            for name in methods_of(view.result)
        }
        for toggle in self.toggles.values():
            toggle.observe(self._toggled, "value")
        ways = [("top pairs", "n"), ("scores from", "min_score"), ("probability from", "min_probability")]
        self.by = dropdown("Show", ways[: 2 + any(map(view.gives_probability, self.toggles))])
        self.by.observe(self._switched, "value")
        wide = {"flex": "1 1 220px", "width": "auto"}
        self.count = self.bind(ipywidgets.IntSlider(min=0, max=self._most, layout=wide), "n")
        self.levels = {
            "min_score": ipywidgets.FloatSlider(readout_format=".3g", layout=wide),
            "min_probability": ipywidgets.FloatSlider(0.5, max=1, step=0.01, layout=wide),
        }
        for name, slider in self.levels.items():
            slider.observe(partial(self._slid, name), "value")
        self.count.add_class("covarlab-threshold")
        separation = ipywidgets.BoundedIntText(min=1, max=9999, description="Separation ≥", layout={"width": "145px"})
        cutoff = ipywidgets.BoundedFloatText(max=99, step=0.5, description="Contact < (Å)", layout={"width": "150px"})
        contact = [self.bind(cutoff, "cutoff"), self.bind(dropdown("by", _MEASURES), "measure")]
        layout = self.bind(dropdown("Map", [("overlaid", "overlay"), ("one per triangle", "triangles")]), "layout")
        agreement = ipywidgets.BoundedIntText(
            1, 1, len(self.toggles), description="Agreeing ≥", layout={"width": "130px"}
        )
        agreement.tooltip = "Show the pairs that at least this many of all the methods have among their top pairs"
        between = ipywidgets.Checkbox(description="Only between chains", indent=False, layout={"width": "auto"})
        paired = [self.bind(between, "between_chains")] * (len(set(view.result.chain_i.values)) > 1)
        self.status = ipywidgets.HTML().add_class("covarlab-status")
        toggles = ipywidgets.HBox(list(self.toggles.values()), layout={"flex_flow": "row wrap"})
        return [
            row(ipywidgets.Label("Methods"), toggles, self.bind(agreement, "agreement"), layout, *paired),
            row(
                self.by,
                self.count,
                *self.levels.values(),
                self.bind(separation, "min_separation"),
                *contact * view.has_structure,
            ),
            self.status,
        ]

    def _slid(self, level: str, change: Any) -> None:
        """The browser sends back a value set from Python, rounded to the slider's step. That is no move."""
        now = getattr(self.view, level)
        if now is not None and abs(change.new - now) > 0.501 * change.owner.step:
            self.ask(**{level: change.new})

    def _toggled(self, change: Any) -> None:
        name, shown = change.owner.description, self.view.methods
        methods = (*shown, name) if change.new else tuple(method for method in shown if method != name)
        if methods:  # a score means something else on another method's scale, so keep the count
            self.ask(methods=methods, **({} if methods[0] == shown[0] else {"n": self.view.n}))
        else:
            change.owner.value = True

    def _switched(self, change: Any) -> None:
        view = self.view
        if change.new == "min_probability":
            lead = next(name for name in (*view.methods, *self.toggles) if view.gives_probability(name))
            self.ask(methods=[lead, *view.methods], min_probability=0.5)
        elif change.new == "min_score" and len(scores := view.leading("min_score")):
            self.ask(min_score=scores[: max(view.n, 1)][-1])
        else:
            self.ask(n=view.n)

    def redraw(self, changed: Set[str]) -> None:
        view = self.view
        for name, toggle in self.toggles.items():
            toggle.value = name in view.methods
        self.by.value = view.level or "n"
        for name, slider in {"n": self.count, **self.levels}.items():
            slider.layout.display = None if name == self.by.value else "none"
        if view.min_probability is not None:
            self.levels["min_probability"].value = view.min_probability
        if view.min_score is not None:
            slider, span = self.levels["min_score"], np.r_[view.leading("min_score")[: self._most], view.min_score]
            with slider.hold_sync(), slider.hold_trait_notifications():  # or the browser rounds to the old step
                slider.min, slider.max, slider.value = span.min(), span.max(), view.min_score
                slider.step = np.ptp(span) / 2000 or 1
        self.status.value = self._status()

    def _status(self) -> str:
        view, parts = self.view, []
        groups = [
            (view.colours[name], view.title(name), view.pairs[view.pairs["method"] == name]) for name in view.methods
        ]
        for colour, name, pairs in [("inherit", view.selection_rule, view.pairs)] if view.selection_rule else groups:
            text, known = f"{name}: {len(pairs)} pairs", pairs["contact"].count()
            if len(pairs) and pairs["probability"].notna().all():
                text += f", about {pairs['probability'].sum():.0f} true"
            if known:
                text += f", precision {precision(pairs):.0%}"
            if pairs["between_copies"].any():
                text += f" ({precision(pairs, between_copies=False):.0%} within one copy)"
            if view.has_structure and known < len(pairs):
                text += f" ({len(pairs) - known} unknown)"
            parts.append(key(colour, text))
        depth = view.result.attrs["effective_rows"]
        context = f"effective depth {depth:,.0f} ({depth / view.size:.1f} per position)"
        return " ".join([*parts, note(context if np.isnan(view.chance) else f"chance {view.chance:.1%} · {context}")])
