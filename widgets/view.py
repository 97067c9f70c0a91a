"""The controls and the selection that panels share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import traitlets
import xarray as xr

from covarlab.analysis import ranking
from covarlab.analysis.history import tree_of
from covarlab.analysis.mutations import predictors_of
from covarlab.analysis.numbering import find_residue
from covarlab.errors import InputError, check_choice
from covarlab.io.groups import read_groups
from covarlab.msa.newick import as_newick
from covarlab.result.layout import check_method, check_result, index_of, selection_of
from covarlab.result.settings import settings_of, with_settings
from covarlab.result.structures import active_name, structure_names
from covarlab.structure.distances import MEASURES
from covarlab.widgets.controls import LEVELS, MAX_PAIRS
from covarlab.widgets.shown import Shown
from covarlab.widgets.tracks import TRACKS

_BULKY = ("groups", "tree")


class View(traitlets.HasTraits):
    """What is shown of a result. Set a control, or several with `update`, and every linked panel follows.

    Args:
        controls: Any of the attributes below, but `pairs`. The rest start as the result was saved from the Explorer,
            or else at their defaults.

    Attributes:
        methods: The methods shown. The first leads: it ranks partners, and `min_score` is on its scale.
        n: How many pairs each method shows; L/2 at first, and up to 5,000.
        min_score: If set, `n` follows it: the number of the leading method's pairs that score this or more.
        min_probability: The same by probability, for a leading method that gives one.
        max_fdr: Or show the leading method's pairs that `significance` calls at this false discovery rate, the surest
            first. It must be a plain method, and the test takes some seconds.
        min_separation, cutoff, measure: Which pairs are ranked, and which count as contacts, as in `top_pairs`.
        between_chains: Rank only the pairs between the chains of a paired alignment.
        agreement: Above 1, show the pairs that at least so many of the result's methods have in their top `n`.
        held_by, exclusive: Or show the pairs that all these methods have there and, if exclusive, no others.
        layout: "overlay", or "triangles" for the methods to take the map's two halves in turn.
        zoom: The map's left, right, top and bottom edges, as positions; None for all of it.
        structure: The name of the structure that is shown, and by which residues are numbered.
        compared: Another of the result's structures, or None. Pairs are coloured by which of the two they touch in.
        tree: Your own tree, as `significance` takes it, or None.
        groups, labels: The rows' subfamilies, as `specificity` takes them, or None; and which of them to compare.
        sectors: How many sectors to find; None for as many as are significant.
        pair_colour: "contact" or "method", in 3D.
        structure_colour: "plain", "covariation", "conservation", "tolerance", "sectors", "specificity", "support" or
            "plddt", in 3D and along the map.
        predictor: Which of `mutations`' predictors the heat map and "tolerance" show.
        ligands: Whether ligands are drawn.
        path: Whether the picked pair's shortest path through the other shown pairs is drawn.
        pair: The picked (i, j), or None.
        residue: The picked position, or None. Text such as "E:195" is read as a number in the structure.
        mutant: The letter that the picked residue is changed to, or None.
        pairs: The pairs that are shown: the columns of `top_pairs`, with `rank` and `method`.

    Example:
        >>> import covarlab as cl
        >>> view = View(cl.analyze(*cl.example("trypsin"), methods="mi"), n=20)
        >>> view.residue = "S195"
        >>> view.residue, len(view.pairs)
        (177, 20)
    """

    methods = traitlets.Any(())
    n = traitlets.CInt(0, min=0, max=MAX_PAIRS)
    min_score = traitlets.CFloat(None, allow_none=True)
    min_probability = traitlets.CFloat(None, allow_none=True)
    max_fdr = traitlets.CFloat(None, allow_none=True, min=0, max=1)
    min_separation = traitlets.CInt(1, min=1)
    cutoff = traitlets.CFloat(ranking.CUTOFF, min=0)
    measure = traitlets.Enum(MEASURES, "cb")
    between_chains = traitlets.Bool(False)
    agreement = traitlets.CInt(1, min=1)
    held_by = traitlets.Any(())
    exclusive = traitlets.Bool(False)
    layout = traitlets.Enum(("overlay", "triangles"), "overlay")
    zoom = traitlets.Any(None, allow_none=True)
    structure = traitlets.Unicode()
    compared = traitlets.Unicode(None, allow_none=True)
    tree = traitlets.Any(None, allow_none=True)
    groups = traitlets.Any(None, allow_none=True)
    labels = traitlets.Any(())
    sectors = traitlets.CInt(None, allow_none=True, min=1)
    pair_colour = traitlets.Enum(("contact", "method"), "contact")
    structure_colour = traitlets.Unicode("plain")
    predictor = traitlets.Unicode()
    ligands = traitlets.Bool(True)
    path = traitlets.Bool(False)
    pair = traitlets.Any(None, allow_none=True)
    residue = traitlets.Any(None, allow_none=True)
    mutant = traitlets.Unicode(None, allow_none=True)

    def __init__(self, result: xr.Dataset, **controls: Any) -> None:
        check_result(result)
        super().__init__()
        self._shown = Shown(self, result)
        self._listeners: list[Callable[[set[str]], None]] = []
        active = active_name(result)
        self.update(
            structure=active,
            compared=next((name for name in structure_names(result) if name != active), None),
            structure_colour="support" if self.shown.is_a_doubtful_model else "plain",
            methods=self.shown.methods[0],
            n=self.shown.size // 2,
            measure=ranking.default_measure(result),
            predictor=predictors_of(result)[0],
            min_separation=ranking.default_separation(result),
        )
        for name, value in settings_of(result).view.items():
            with suppress(InputError):  # the result may have been cut since
                self.update(**{name: value})
        self._initial = self.state()
        self.update(**controls)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name == "notify_change":  # traitlets swaps that method while it holds changes
            super().__setattr__(name, value)
        else:
            self.update(**{name: value})

    def __repr__(self) -> str:
        return f"View({', '.join(f'{name}={value!r}' for name, value in self.state().items())})"

    @property
    def shown(self) -> Shown:
        """What follows from the controls: the pairs, their names and colours, and the status line."""
        return self._shown

    @property
    def result(self) -> xr.Dataset:
        """The result that is viewed."""
        return self.shown.result

    @property
    def pairs(self) -> pd.DataFrame:
        """The pairs that are shown."""
        return self.shown.pairs

    @property
    def level(self) -> str | None:
        """Which of "min_score", "min_probability" and "max_fdr" sets the threshold; None if `n` does."""
        return next((name for name in LEVELS if getattr(self, name) is not None), None)

    @property
    def tested(self) -> str | None:
        """The method whose pairs are ranked by significance, if `max_fdr` is set."""
        return None if self.max_fdr is None else self.methods[0]

    def state(self) -> dict[str, Any]:
        """Every control and the selection, by name."""
        return {name: getattr(self, name) for name in vars(View) if self.has_trait(name)}

    def update(self, **controls: Any) -> None:
        """Change several controls, and redraw once. If one is refused, none changes."""
        before, was_tested = self.state(), self.tested
        try:
            for name, value in self._with_consequences(controls).items():
                check_choice("control", name, before)
                super().__setattr__(name, value)
            if self.compared == self.structure:
                raise InputError(f"{self.structure} can't be compared with itself. Name another structure, or None.")
            if self.level:
                super().__setattr__("n", self.shown.count_at(self.level, getattr(self, self.level)))
        except (traitlets.TraitError, InputError) as error:
            self._trait_values.update(before)
            raise InputError(str(error)) from None
        except BaseException:  # as when a test of significance is interrupted, or a file is missing
            self._trait_values.update(before)
            raise
        changed = {name for name, value in self.state().items() if value != before[name]}
        if changed:
            for listener in self._listeners:
                listener(changed if self.tested == was_tested else changed | {"tested"})

    def _with_consequences(self, controls: dict[str, Any]) -> dict[str, Any]:
        """The controls, after those that go with them unless they are given too."""
        implied: dict[str, Any] = {}
        if controls.keys() & {"n", *LEVELS}:  # each way of setting the threshold replaces the others
            implied |= dict.fromkeys(LEVELS)
        if controls.get("max_fdr") is not None and self.shown.testable and self.methods[0] not in self.shown.testable:
            implied["methods"] = self.shown.testable[0]
        if "agreement" in controls or "held_by" in controls:  # each replaces the other
            implied |= {"agreement": 1, "held_by": (), "exclusive": False}
        if self.compared and controls.get("structure") == self.compared:  # the two change places
            implied["compared"] = self.structure
        if "groups" in controls:
            implied |= {"groups": None, "labels": ()}
        if "residue" in controls or "mutant" in controls:  # a mutant belongs to its residue, which is set first
            implied |= {"residue": self.residue, "mutant": None}
        return implied | controls

    def copy(self, **controls: Any) -> "View":
        """An unlinked view that shows the same, but for these controls."""
        view = View(self.result, **self.state())
        view.update(**controls)
        return view

    def listen(self, listener: Callable[[set[str]], None]) -> None:
        """Call `listener` with the names of what changed, after each change."""
        self._listeners.append(listener)

    def code(self, panel: str = "Explorer") -> str:
        """Lines of Python that recreate this view of a `result`, given any `groups` and `tree` of yours."""
        changed = {name: value for name, value in self.state().items() if value != self._initial[name]}
        if self.level:
            changed.pop("n", None)
        written = {name: name if name in _BULKY and value else repr(value) for name, value in changed.items()}
        arguments = "".join(f", {name}={value}" for name, value in written.items())
        return f"from covarlab.widgets import {panel}\n\n{panel}(result{arguments})"

    def kept_in_result(self) -> xr.Dataset:
        """The result, with this view as the one that it opens on."""
        return with_settings(
            self.result, view={name: value for name, value in self.state().items() if _is_set(name, value)}
        )

    @traitlets.validate("methods", "held_by")
    def _check_methods(self, proposal: Any) -> tuple[str, ...]:
        names = [proposal.value] if isinstance(proposal.value, str) else proposal.value
        if not len(names) and proposal.trait.name == "methods":
            raise InputError("Show at least one method.")
        return tuple(dict.fromkeys(str(check_method(self.result, name)) for name in names))

    @traitlets.validate("structure", "compared")
    def _check_structure(self, proposal: Any) -> str | None:
        if proposal.value is not None:
            check_choice("structure", proposal.value, self.shown.structures or [""])
        return proposal.value

    @traitlets.validate("tree")
    def _check_tree(self, proposal: Any) -> str | None:
        """It is kept as text, which a saved view can hold."""
        if proposal.value is None:
            return None
        newick = as_newick(proposal.value)
        tree_of(self.result, newick)
        return newick

    @traitlets.validate("groups")
    def _check_groups(self, proposal: Any) -> dict[str, str] | None:
        if proposal.value is None:
            return None
        return dict(read_groups(proposal.value, selection_of(self.result).alignment.names))

    @traitlets.validate("labels")
    def _check_labels(self, proposal: Any) -> tuple[str, ...]:
        labels = tuple(map(str, [proposal.value] if isinstance(proposal.value, str) else proposal.value or ()))
        for label in labels:
            check_choice("label", label, sorted(set((self.groups or {}).values())))
        return labels

    @traitlets.validate("structure_colour")
    def _check_track(self, proposal: Any) -> str:
        check_choice("structure_colour", proposal.value, TRACKS)
        return proposal.value

    @traitlets.validate("predictor")
    def _check_predictor(self, proposal: Any) -> str:
        check_choice("predictor", proposal.value, predictors_of(self.result))
        return proposal.value

    @traitlets.validate("mutant")
    def _check_mutant(self, proposal: Any) -> str | None:
        """A residue changed to itself is no substitution."""
        if proposal.value is None:
            return None
        alphabet = settings_of(self.result).alphabet
        check_choice("mutant", proposal.value, alphabet.residues)
        if self.residue is None:
            raise InputError("A mutant belongs to a residue. Pick one first.")
        own = alphabet.decode(alphabet.encode(self.result.residue_i.sel(i=self.residue).item()))
        return None if proposal.value == own else proposal.value

    @traitlets.validate("zoom")
    def _check_zoom(self, proposal: Any) -> tuple[float, ...] | None:
        edges = proposal.value
        if edges is not None and not (np.shape(edges) == (4,) and edges[0] < edges[1] and edges[2] < edges[3]):
            raise InputError(f"zoom={edges!r} must be four positions: left, right, top and bottom.")
        return None if edges is None else tuple(round(float(edge), 1) for edge in edges)

    @traitlets.validate("residue")
    def _check_residue(self, proposal: Any) -> int | None:
        return None if proposal.value is None else self._position(proposal.value)

    @traitlets.validate("pair")
    def _check_pair(self, proposal: Any) -> tuple[int, ...] | None:
        if proposal.value is None:
            return None
        if np.shape(proposal.value) != (2,) or len(pair := set(map(self._position, proposal.value))) != 2:
            raise InputError(f"pair={proposal.value!r} must be two different positions.")
        return tuple(sorted(pair))

    def _position(self, residue: int | str) -> int:
        if isinstance(residue, str):
            return find_residue(self.result, residue)
        return int(self.result.i.values[index_of(self.result, residue)])


def _is_set(name: str, value: Any) -> bool:
    """A control that is off is not saved, since setting it would switch off the one that stands in its place.

    Nor is the structure: the result itself says which is active.
    """
    return value not in (None, ()) and (name, value) != ("agreement", 1) and name != "structure"


def view_of(source: xr.Dataset | View, **controls: Any) -> View:
    """A view with these controls, to read from. One that is given is copied if they would change it."""
    if not isinstance(source, View):
        return View(source, **controls)
    return source.copy(**controls) if controls else source
