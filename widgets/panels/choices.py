"""`analyze`'s keywords as a form."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import ipywidgets

from covarlab.errors import InputError
from covarlab.methods import DEFAULTS, METHODS, resolve
from covarlab.methods.scoring import TIME_LIMIT
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import resolve_filters
from covarlab.msa.reference import CHAIN_NAMES
from covarlab.structure.assembly import AS_IN_FILE
from covarlab.structure.reading import Structure
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import checkbox, dropdown, row
from covarlab.widgets.panels.quality import FILTER_LABELS
from covarlab.widgets.panels.row_picker import RowPicker

_LEFT_OPEN = object()  # a menu whose value is None is drawn blank


class Choices(ipywidgets.VBox):
    """The reference and the chain in sight, and the rest folded away under Options."""

    def __init__(self, on_change: Callable[[Any], None]) -> None:
        self._on_change = on_change
        self._structure: Structure | None = None
        self.reference = RowPicker("Reference")
        self.chains = ipywidgets.HBox(layout={"flex_flow": "row wrap"})
        self.positions = ipywidgets.Text(description="Positions", placeholder="of the reference, such as 20-150")
        self.lengths = ipywidgets.Text(description="Chain lengths", placeholder="of a complex, such as 120, 85")
        self.assembly = dropdown("Assembly", [])
        self.minutes = _number("Time limit (minutes)", TIME_LIMIT // 60, most=99_999, width=200)
        self.methods = {name: _method_box(name) for name in dict.fromkeys([*DEFAULTS, *METHODS]) if _can_run(name)}
        self.filters = {name: _number(f"{label} (%)", 0, most=100, width=190) for name, label in FILTER_LABELS.items()}
        self.set_filters(asdict(resolve_filters(None)))
        self.set_structure(None)
        self.unfold = ipywidgets.ToggleButton(description="Options", icon="sliders", layout={"width": "auto"})
        self._options = self._folded()
        super().__init__([row(self.reference, self.chains, self.unfold), self._options], layout={"display": "none"})

        self.unfold.observe(lambda change: _show(self._options, change.new), "value")
        self.lengths.observe(self._offer_chains, "value")
        fields = [self.reference.menu, self.positions, self.lengths, self.assembly]
        for field in (*fields, *self.methods.values(), *self.filters.values()):
            field.observe(on_change, "value")

    def _folded(self) -> ipywidgets.Box:
        usual = note(f"With none ticked: {', '.join(DEFAULTS)}, as far as they suit the alignment.")
        rows = [
            row(self.positions, self.lengths, self.assembly, self.minutes),
            row(ipywidgets.Label("Filters"), *self.filters.values()),
            row(ipywidgets.Label("Methods"), *self.methods.values()),
            ipywidgets.HTML(usual),
        ]
        return ipywidgets.VBox(rows, layout={"display": "none"}).add_class("covarlab-options")

    def set_alignment(self, alignment: Alignment | None) -> None:
        """Forget what was chosen for the last alignment's rows and columns."""
        _show(self, alignment is not None)
        if alignment is None:
            return
        self.reference.offer(alignment.names, alignment.descriptions)
        self.positions.value = ""
        self.lengths.value = ", ".join(map(str, alignment.lengths or ()))
        for name, box in self.methods.items():
            box.disabled = METHODS[name].predicts_contacts and alignment.alphabet is not PROTEIN
            box.value = box.value and not box.disabled

    def set_structure(self, structure: Structure | None) -> None:
        """Forget the chains and the assembly that were chosen for the last structure."""
        self._structure = structure
        names = [assembly.name for assembly in structure.model.assemblies] if structure else []
        self.assembly.options = [("first with the chain", _LEFT_OPEN), *((name, name) for name in (*names, AS_IN_FILE))]
        self.assembly.index = 0
        _show(self.assembly, structure is not None)
        self.chains.children = []
        self._offer_chains()

    def set_filters(self, shares: Mapping[str, float]) -> None:
        for name, share in shares.items():
            self.filters[name].value = round(100 * share)

    def keywords(self) -> dict[str, Any]:
        """What to give `analyze`. The reference is always named, so that a structure never changes it."""
        positions = _numbers(self.positions, r"\d+\s*([-–,\s]|to)\s*\d+", "a first and a last, such as 20-150")
        return {
            "reference": self.reference.menu.value,
            "chain": [_chosen(menu) for menu in self.chains.children] or None,
            "positions": positions,
            "lengths": _numbers(self.lengths, r"\d+([,;+\s]+\d+)*", "one number for each chain, such as 120, 85"),
            "assembly": _chosen(self.assembly),
            "methods": [name for name, box in self.methods.items() if box.value] or None,
            "filters": {name: field.value / 100 for name, field in self.filters.items()},
            "time_limit": 60 * self.minutes.value,
        }

    def _offer_chains(self, _change: Any = None) -> None:
        """A menu of the structure's chains for each chain of the alignment."""
        count = len(re.findall(r"\d+", self.lengths.value)) or 1
        labels = ["Structure's chain"] if count == 1 else [f"Chain for {name}" for name in CHAIN_NAMES[:count]]
        if self._structure is None or len(labels) == len(self.chains.children):
            return
        chains = {own.name: f"{own.name or 'unnamed'} ({len(own.residues)} residues)" for own in self._structure.chains}
        options = [("best match", _LEFT_OPEN), *((text, name) for name, text in chains.items())]
        self.chains.children = [dropdown(label, options) for label in labels]
        for menu in self.chains.children:
            menu.observe(self._on_change, "value")


def _can_run(method: str) -> bool:
    try:
        resolve(method, "default")
    except InputError:  # it needs a package that is not installed
        return False
    return True


def _method_box(name: str) -> ipywidgets.Checkbox:
    box = checkbox(name)
    box.tooltip = (METHODS[name].__doc__ or "").split("\n")[0].replace("`", "")
    return box


def _number(label: str, value: int, most: int, width: int) -> ipywidgets.BoundedIntText:
    return ipywidgets.BoundedIntText(value, max=most, description=label, layout={"width": f"{width}px"})


def _chosen(menu: ipywidgets.Dropdown) -> str | None:
    return None if menu.value is _LEFT_OPEN else menu.value


def _numbers(field: ipywidgets.Text, pattern: str, wanted: str) -> tuple[int, ...] | None:
    """The whole numbers in a field, or None if it is empty."""
    text = field.value.strip()
    if text and not re.fullmatch(pattern, text):
        raise InputError(f"{field.description}, under Options, can't be {text!r}. Give {wanted}, or nothing.")
    return tuple(map(int, re.findall(r"\d+", text))) or None


def _show(widget: ipywidgets.Widget, is_shown: bool) -> None:
    widget.layout.display = None if is_shown else "none"
