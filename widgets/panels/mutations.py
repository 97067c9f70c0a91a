"""Which substitutions are tolerated, what would compensate for one, and how that compares with a scan."""

from collections.abc import Set
from html import escape
from typing import Any

import ipywidgets
import xarray as xr
from bokeh.models import ColumnDataSource

from covarlab.analysis.mutations import predictors_of
from covarlab.analysis.scans import ScanSource
from covarlab.analysis.variants import compensation
from covarlab.errors import InputError
from covarlab.widgets.bridge import Canvas, on_tap
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import Panel, dropdown, row
from covarlab.widgets.panels.file_slot import FileSlot, TextFile
from covarlab.widgets.plots.mutations import plot_scan, rows_of
from covarlab.widgets.plots.of_view import PLOTS
from covarlab.widgets.style import PICKED
from covarlab.widgets.view import View

_PARTNERS = 6
_BOX: dict[str, Any] = {"continuous_update": False, "layout": {"width": "220px"}}
_TELL_CELL = "covarlabPicks.tell(plot, {i: Math.round(cb_obj.x), row: Math.round(cb_obj.y)})"
_TELL_POINT = """const k = covarlabPicks.nearestPoint(plot, points, cb_obj, () => 8), {i, mutant} = points.data;
covarlabPicks.tell(plot, k < 0 ? {} : {residue: i[k], mutant: mutant[k]})"""


class Mutations(Panel):
    """Which substitutions are tolerated, as a heat map. Click one to pick it, and to see what might compensate for it.

    Args:
        scan: Your own measurements, as `compare_scan` takes them, to plot against the predictions.
        column, offset: For the scan, as in `compare_scan`.
    """

    watches = frozenset({"predictor", "structure", "residue", "mutant"})

    def __init__(
        self,
        source: xr.Dataset | View,
        *,
        scan: ScanSource | None = None,
        column: str | None = None,
        offset: int | None = None,
        **controls: Any,
    ) -> None:
        self._scan = None if scan is None else _reusable(scan)
        self.column = ipywidgets.Text(column or "", description="Column", placeholder="found by itself", **_BOX)
        self.offset = ipywidgets.Text(
            "" if offset is None else str(offset), description="Offset", placeholder="found by itself", **_BOX
        )
        super().__init__(source, **controls)

    def build(self) -> list[ipywidgets.Widget]:
        self.heat_map = Canvas()
        self.scatter = Canvas()
        self.partners = ipywidgets.HTML(layout={"flex": "1 1 380px"}).add_class("covarlab-compensation")
        self.message = ipywidgets.HTML()
        self.slot = FileSlot("Your scan", "a table of measured mutants", TextFile.read, self._report)
        self.slot.observe(self._uploaded, "content")
        for box in (self.column, self.offset):
            box.observe(lambda _: self._draw_scan(), "value")
        predictor = self.bind(dropdown("Predictor", predictors_of(self.view.result)), "predictor")
        self._scan_options = row(self.column, self.offset)
        return [
            row(predictor, self.painter("tolerance"), self.slot.add_class("covarlab-live")),
            self.heat_map,
            self._scan_options,
            self.message,
            row(self.partners, self.scatter, align="flex-start"),
        ]

    def redraw(self, changed: Set[str]) -> None:
        if changed & {"predictor", "structure"}:
            self._draw_heat_map()
            self._draw_scan()
        self._mark()
        if changed - {"predictor"}:
            self.partners.value = (
                note("Fitting the Potts model again, to find the partners…") if self.view.mutant else ""
            )
            self.partners.value = self._compensation()

    def _draw_heat_map(self) -> None:
        plot = PLOTS["mutations"](self.view)
        self._letters = rows_of(self.shown.effects)
        self._cells = ColumnDataSource({"x": [], "y": [], "height": []}, name="picked cells")
        plot.rect(
            "x",
            "y",
            1,
            "height",
            source=self._cells,
            fill_color=None,
            line_color=PICKED,
            line_width=1.5,
            level="overlay",
        )
        on_tap(plot, self._cell_clicked, _TELL_CELL)
        self.heat_map.show(plot)

    def _cell_clicked(self, cell: dict[str, int]) -> None:
        if cell["i"] in self.shown.names:
            is_a_letter = 0 <= cell["row"] < len(self._letters)
            self.pick({"residue": cell["i"], "mutant": self._letters[cell["row"]] if is_a_letter else None})

    def _uploaded(self, change: Any) -> None:
        self._scan = change.new
        self._draw_scan()

    def _report(self, error: Exception) -> None:
        self.message.value = note(str(error), "error")

    def _draw_scan(self) -> None:
        self._scan_options.layout.display = "none" if self._scan is None else None
        self._ring = ColumnDataSource({"x": [], "y": []}, name="picked mutant")
        self.message.value = ""
        self.scatter.show(None)
        if self._scan is None:
            return
        try:
            column, offset = self.column.value.strip() or None, _whole_number(self.offset.value)
            scan = self._scan.opened() if isinstance(self._scan, TextFile) else self._scan
            plot = plot_scan(self.shown.effects, scan, self.view.predictor, column=column, offset=offset)
        except InputError as error:
            self._report(error)
            return
        plot.scatter("x", "y", source=self._ring, size=12, fill_color=None, line_color=PICKED, line_width=2)
        on_tap(plot, self.pick, _TELL_POINT, points=plot.select_one({"name": "mutants"}))
        self.scatter.show(plot)
        self._mark()
        self.keep_soon()

    def _mark(self) -> None:
        """Outline the picked residue's column, and the picked substitution in both plots."""
        residue, mutant, size = self.view.residue, self.view.mutant, len(self._letters)
        boxes = [] if residue is None else [((size - 1) / 2, size)]
        if mutant:
            boxes.append((self._letters.index(mutant), 1))
        self._cells.data = {"x": [residue] * len(boxes), "y": [y for y, _ in boxes], "height": [h for _, h in boxes]}
        if self.scatter.model:
            points = self.scatter.model.select_one({"name": "mutants"}).data
            chosen = [k for k, i in enumerate(points["i"]) if i == residue and mutant in (None, points["mutant"][k])]
            self._ring.data = {axis: [points[axis][k] for k in chosen] for axis in "xy"}

    def _compensation(self) -> str:
        view, shown = self.view, self.shown
        if not view.mutant:
            return note("Click a substitution to see its effects, and which second change might make up for it.")
        effects = shown.effects.effect.sel(i=view.residue, mutant=view.mutant).to_series()
        if effects.isna().all():
            return note(f"There is no prediction for {shown.picked}: too few rows have a residue there.")
        heading = f"<b>{escape(shown.picked)}</b>: " + " · ".join(
            f"{name} {value:.2f}" for name, value in effects.items()
        )
        variant = f"{view.result.residue_i.sel(i=view.residue).item()}{view.residue}{view.mutant}"
        found = compensation(view.result, variant, _PARTNERS)
        titles = {
            "partner": "Second change",
            "epistasis": "Eases it by",
            "alone": "Alone",
            "together": "Both",
            "distance": "Å",
        }
        table = found.rename(columns=titles)[list(titles.values())[: None if shown.has_structure else -1]]
        about = note("By the Potts model's couplings, in log odds. These are leads to test, and most will not hold.")
        return f"{heading}{table.to_html(index=False, border=0, float_format='{:.2f}'.format, na_rep='–')}{about}"


def _reusable(scan: Any) -> Any:
    """A file is read once, and kept as text, since each predictor draws it again."""
    return scan if hasattr(scan, "items") else TextFile.read(scan)


def _whole_number(text: str) -> int | None:
    try:
        return int(text) if text.strip() else None
    except ValueError:
        raise InputError(f"The offset {text!r} must be a whole number.") from None
