"""The threshold and the other controls, and the precision of what they show."""

from collections.abc import Set
from typing import Any

import ipywidgets

from covarlab.errors import InputError
from covarlab.result.layout import is_complex
from covarlab.widgets.controls import CONTACTS, SELECTION, SHOWN, USUAL_FDR
from covarlab.widgets.markup import key, note
from covarlab.widgets.panels.base import Panel, checkbox, dropdown, row
from covarlab.widgets.status import status_context, status_lines

_MEASURES = [("Cβ", "cb"), ("centroids", "centroid"), ("closest atoms", "closest")]


class Controls(Panel):
    """The methods, the threshold, the separation and what counts as a contact, with the precision that they give."""

    watches = SHOWN | SELECTION

    def build(self) -> list[ipywidgets.Widget]:
        self.status = ipywidgets.HTML().add_class("covarlab-status")
        self._bars = ipywidgets.Output()
        self.picked = ipywidgets.Button(icon="times", tooltip="Clear the selection (Esc)", layout={"width": "185px"})
        self.picked.add_class("covarlab-picked").on_click(lambda _: self.pick({}))
        return [
            row(*self._which_methods(), self.picked),
            row(*self._threshold(), *self._definitions()),
            self.status,
            self._bars,
        ]

    def _which_methods(self) -> list[ipywidgets.Widget]:
        methods = self.shown.methods
        self.toggles = {name: ipywidgets.ToggleButton(description=name, layout={"width": "auto"}) for name in methods}
        for toggle in self.toggles.values():
            toggle.observe(self._toggled, "value")
        agreement = ipywidgets.BoundedIntText(1, 1, len(methods), description="Agreeing ≥", layout={"width": "130px"})
        agreement.tooltip = "Show the pairs that at least this many of all the methods have among their top pairs"
        widgets = [
            ipywidgets.Label("Methods"),
            ipywidgets.HBox(list(self.toggles.values()), layout={"flex_flow": "row wrap"}),
            self.bind(agreement, "agreement"),
            self.bind(dropdown("Map", [("overlaid", "overlay"), ("one per triangle", "triangles")]), "layout"),
        ]
        if is_complex(self.view.result):
            widgets.append(self.bind(checkbox("Only between chains"), "between_chains"))
        return widgets

    def _threshold(self) -> list[ipywidgets.Widget]:
        """The slider always steps through the ranks, so that no score is ever rounded to a slider's step."""
        ways = [("top pairs", "n"), ("scores from", "min_score")]
        if self.shown.with_probability:
            ways.append(("probability from", "min_probability"))
        if self.shown.testable:
            ways.append(("FDR up to", "max_fdr"))
        self.by = dropdown("Show", ways)
        self.by.observe(self._way_chosen, "value")
        self.count = ipywidgets.IntSlider(max=self.shown.most, layout={"flex": "1 1 180px", "width": "auto"})
        self.count.add_class("covarlab-threshold").add_class(self.shown.mark)
        self.count.observe(lambda change: self._set_count(change.new), "value")
        self.level = ipywidgets.Text(continuous_update=False, layout={"width": "75px"}).add_class("covarlab-level")
        self.level.observe(self._typed, "value")
        return [self.by, self.level, self.count]

    def _definitions(self) -> list[ipywidgets.Widget]:
        separation = ipywidgets.BoundedIntText(min=1, max=9999, description="Separation ≥", layout={"width": "145px"})
        widgets = [self.bind(separation, "min_separation")]
        if self.shown.has_structure:
            cutoff = ipywidgets.BoundedFloatText(
                max=99, step=0.5, description="Contact < (Å)", layout={"width": "150px"}
            )
            widgets += [self.bind(cutoff, "cutoff"), self.bind(dropdown("by", _MEASURES), "measure")]
        return widgets

    def ask(self, **controls: Any) -> None:
        """A test of significance takes a while, and may be refused."""
        if self._redrawing:
            return
        if self.by.value != "max_fdr" or controls.keys() & {*SELECTION, *CONTACTS}:
            super().ask(**controls)
            return
        self.status.value = note("Testing the pairs against the family's tree…")
        refusal = ""
        with self._bars:
            try:
                super().ask(**controls)
            except (InputError, KeyboardInterrupt) as error:
                refusal = note(str(error) or "Interrupted.", "error")
        self._follow(set(self.watches))  # even if nothing changed
        self.status.value += f" {refusal}"

    def _way_chosen(self, change: Any) -> None:
        if change.new == "max_fdr":
            self.ask(max_fdr=USUAL_FDR)
        else:
            self._set_count(self.view.n)

    def _set_count(self, n: int) -> None:
        """Show so many pairs, by whichever threshold is chosen."""
        if self._redrawing:
            return
        level, shown = self.by.value, self.shown
        methods = self.view.methods
        if level == "min_probability" and methods[0] not in shown.with_probability:
            lead = next(name for name in (*methods, *shown.methods) if name in shown.with_probability)
            methods = (lead, *methods)
        values: Any = () if level == "n" else shown.leading(level, methods[0])
        if not len(values):
            self.ask(n=n)
        elif level == "max_fdr":  # many pairs share a rate, so a step down must leave them all
            reached = values[values < values[n]] if n < self.view.n else values[:n]
            self.ask(max_fdr=reached[-1] if len(reached) else 0)
        else:
            above_all = values[0] + max(abs(values[0]), 1) * 1e-3
            self.ask(methods=methods, **{level: values[:n][-1] if n else above_all})

    def _typed(self, change: Any) -> None:
        if self._redrawing:
            return
        text = change.new.strip().replace(",", ".")
        try:
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            self._follow(set(self.watches))
        else:
            self.ask(**{self.by.value: value})

    def _toggled(self, change: Any) -> None:
        name, shown = change.owner.description, self.view.methods
        methods = (*shown, name) if change.new else tuple(method for method in shown if method != name)
        if not methods:
            change.owner.value = True
        elif methods[0] == shown[0] or (self.view.tested and methods[0] in self.shown.testable):
            self.ask(methods=methods)
        else:  # a score means something else on another method's scale, so keep the count
            self.ask(methods=methods, n=self.view.n)

    def redraw(self, changed: Set[str]) -> None:
        view, shown = self.view, self.shown
        for name, toggle in self.toggles.items():
            toggle.value = name in view.methods
        self.by.value = view.level or "n"
        self.count.max = max(self.count.max, view.n)
        self.count.value = view.n
        self.level.layout.display = None if view.level else "none"
        self.level.value = f"{getattr(view, view.level):.4g}" if view.level else ""
        self.status.value = " ".join([*(key(*own) for own in status_lines(shown, view.n)), note(status_context(shown))])
        self.picked.description = f"Picked: {shown.picked}"
        self.picked.layout.visibility = None if shown.picked else "hidden"  # it keeps its place, or the map would jump
