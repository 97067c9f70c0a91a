"""The controls and the selection that panels share."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import traitlets
import xarray as xr

from covarlab.analysis import ranking
from covarlab.analysis.contacts import chance
from covarlab.analysis.graphs import indirect_path
from covarlab.analysis.numbering import find_residue, residue_names
from covarlab.analysis.overlap import membership
from covarlab.errors import InputError, check_choice
from covarlab.result.layout import check_method, has_structure, index_of, methods_of
from covarlab.result.settings import settings_of
from covarlab.structure.distances import MEASURES
from covarlab.widgets.style import method_colours

MAX_PAIRS = 5000
LEVELS = {"min_score": "score", "min_probability": "probability"}
CONTACTS = frozenset({"cutoff", "measure"})
SEPARATION = frozenset({"min_separation", "between_chains"})
RANKING = CONTACTS | SEPARATION | {"methods"}
SHOWN = RANKING | {"n", "min_score", "min_probability", "agreement", "held_by", "exclusive"}
SELECTION = frozenset({"pair", "residue"})


class View(traitlets.HasTraits):
    """What is shown of a result. Set an attribute, or several with `update`, and every panel follows.

    Attributes:
        methods: The methods shown. The first leads: it ranks partners, and `min_score` is on its scale.
        n: How many pairs each method shows.
        min_score: If set, `n` follows it: the number of the leading method's pairs that score this or more.
        min_probability: The same by probability, for a leading method that gives one.
        min_separation, cutoff, measure: Which pairs are ranked, and which count as contacts.
        between_chains: Rank only the pairs between the chains of a paired alignment.
        agreement: Above 1, show the pairs that at least so many of the result's methods have in their top `n`.
        held_by, exclusive: Or show the pairs that all these methods have there and, if exclusive, no others.
        layout: "overlay", or "triangles" for the methods to take the map's two halves in turn.
        pair_colour: "contact" or "method", in 3D.
        structure_colour: "plain", "covariation" or "conservation".
        ligands: Whether ligands are drawn.
        path: Whether the picked pair's shortest path through the other shown pairs is drawn.
        pair: The picked (i, j), or None.
        residue: The picked position, or None. Text such as "E:195" is read as a number in the structure.
    """

    methods = traitlets.Any(())
    n = traitlets.CInt(0, min=0, max=MAX_PAIRS)
    min_score = traitlets.CFloat(None, allow_none=True)
    min_probability = traitlets.CFloat(None, allow_none=True)
    min_separation = traitlets.CInt(1, min=1)
    cutoff = traitlets.CFloat(ranking.CUTOFF, min=0)
    measure = traitlets.Enum(MEASURES, "cb")
    between_chains = traitlets.Bool(False)
    agreement = traitlets.CInt(1, min=1)
    held_by = traitlets.Any(())
    exclusive = traitlets.Bool(False)
    layout = traitlets.Enum(("overlay", "triangles"), "overlay")
    pair_colour = traitlets.Enum(("contact", "method"), "contact")
    structure_colour = traitlets.Enum(("plain", "covariation", "conservation"), "plain")
    ligands = traitlets.Bool(True)
    path = traitlets.Bool(False)
    pair = traitlets.Any(None, allow_none=True)
    residue = traitlets.Any(None, allow_none=True)

    def __init__(self, result: xr.Dataset, **controls: Any) -> None:
        if not isinstance(result, xr.Dataset) or "score" not in result:
            raise InputError(f"A panel shows what analyze() or load() returned, not a {type(result).__name__}.")
        super().__init__()
        self._result = result
        self._listeners: list[Callable[[set[str]], None]] = []
        self._memos: dict[str, tuple[Any, Any]] = {}
        self.update(methods=methods_of(result)[0], n=self.size // 2, measure=ranking.default_measure(result))
        self.update(min_separation=ranking.default_separation(result))
        self._initial = self.state()
        self.update(**controls)

    @property
    def result(self) -> xr.Dataset:
        return self._result

    @property
    def size(self) -> int:
        return self.result.sizes["i"]

    @property
    def has_structure(self) -> bool:
        return has_structure(self.result)

    @cached_property
    def names(self) -> dict[int, str]:
        """Each position's name, such as "S195"."""
        return dict(zip(self.result.i.values.tolist(), residue_names(self.result).tolist(), strict=True))

    @cached_property
    def colours(self) -> dict[str, str]:
        return method_colours(self.result)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name == "notify_change":  # traitlets swaps that method while it holds changes
            super().__setattr__(name, value)
        else:
            self.update(**{name: value})

    def __repr__(self) -> str:
        return f"View({', '.join(f'{name}={value!r}' for name, value in self.state().items())})"

    def state(self) -> dict[str, Any]:
        """Every control and the selection, by name."""
        return {name: getattr(self, name) for name in vars(View) if self.has_trait(name)}

    def update(self, **controls: Any) -> None:
        """Change several controls, and redraw once. If one is refused, none changes."""
        before = self.state()
        if controls.keys() & {"n", *LEVELS}:  # each way of setting the threshold replaces the others
            controls = dict.fromkeys(LEVELS) | controls
        if "agreement" in controls or "held_by" in controls:  # each replaces the other
            controls = {"agreement": 1, "held_by": (), "exclusive": False} | controls
        try:
            for name, value in controls.items():
                check_choice("control", name, before)
                super().__setattr__(name, value)
            if self.min_probability is not None and not self.gives_probability(self.methods[0]):
                raise InputError(f"{self.methods[0]} gives no probability. Lead with a method that does, or set n.")
        except (traitlets.TraitError, InputError) as error:
            for name, value in before.items():
                super().__setattr__(name, value)
            raise InputError(str(error)) from None
        if self.level:
            super().__setattr__("n", np.count_nonzero(self.leading(self.level) >= getattr(self, self.level)))
        if changed := {name for name, value in self.state().items() if value != before[name]}:
            for listener in self._listeners:
                listener(changed)

    def copy(self) -> "View":
        """An unlinked view that shows the same."""
        return View(self.result, **self.state())

    def listen(self, listener: Callable[[set[str]], None]) -> None:
        """Call `listener` with the names of what changed, after each change."""
        self._listeners.append(listener)

    def code(self) -> str:
        """Lines of Python that recreate this view of a `result`."""
        changed = {name: value for name, value in self.state().items() if value != self._initial[name]}
        if self.level:
            changed.pop("n", None)
        arguments = "".join(f", {name}={value!r}" for name, value in changed.items())
        return f"from covarlab.widgets import Explorer\n\nExplorer(result{arguments})"

    @traitlets.validate("methods", "held_by")
    def _check_methods(self, proposal: Any) -> tuple[str, ...]:
        names = [proposal.value] if isinstance(proposal.value, str) else proposal.value
        if not len(names) and proposal.trait.name == "methods":
            raise InputError("Show at least one method.")
        return tuple(dict.fromkeys(str(check_method(self.result, name)) for name in names))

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

    def _memo(self, name: str, controls: Any, compute: Callable[[], Any]) -> Any:
        """The value last computed under this name, while these controls stay as they are."""
        key = [getattr(self, control) for control in sorted(controls)]
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = key, compute()
        return self._memos[name][1]

    @property
    def separation(self) -> Any:
        """The `min_separation` that the analyses take."""
        return math.inf if self.between_chains else self.min_separation

    @property
    def contact_options(self) -> dict[str, Any]:
        """The controls, as the keywords that the analyses take."""
        return {"min_separation": self.separation, "measure": self.measure, "cutoff": self.cutoff}

    def ranked(self, method: str) -> np.ndarray:
        """Array offsets of the method's pairs at this separation, best first."""
        return self._memo(f"ranked {method}", SEPARATION, lambda: ranking.ranked(self.result, method, self.separation))

    @property
    def level(self) -> str | None:
        """Which of `LEVELS` sets the threshold; None if `n` does."""
        return next((name for name in LEVELS if getattr(self, name) is not None), None)

    def leading(self, level: str) -> np.ndarray:
        """The leading method's best scores or probabilities, in order."""
        values = self.result[LEVELS[level]].sel(algorithm=self.methods[0]).values
        return np.minimum.accumulate(values[tuple(self.ranked(self.methods[0])[:, :MAX_PAIRS])])

    def gives_probability(self, method: str) -> bool:
        return bool(self.result.probability.sel(algorithm=method).notnull().any())

    def predicts_contacts(self, method: str) -> bool:
        return settings_of(self.result).predicts_contacts(method)

    def title(self, method: str) -> str:
        """A method's name, with a warning if it measures more than covariation."""
        return f"{method} (contact prediction)" if self.predicts_contacts(method) else method

    @property
    def chance(self) -> float:
        return self._memo("chance", RANKING, lambda: chance(self.result, **self.contact_options))

    @property
    def pairs(self) -> pd.DataFrame:
        """The pairs that are shown: the columns of `top_pairs`, with `rank` and `method`."""
        return self._memo("pairs", SHOWN, self._pairs)

    @property
    def selection_rule(self) -> str:
        """In words, which pairs `agreement` or `held_by` keep; empty if neither is in use."""
        if self.held_by:
            return f"held by {'just ' * self.exclusive}{' and '.join(self.held_by)}"
        return f"held by {self.agreement} or more methods" if self.agreement > 1 else ""

    @property
    def drawn_methods(self) -> list[str]:
        """The methods that the shown pairs may come from. A pair that several hold is shown under the first."""
        others = methods_of(self.result) if self.selection_rule else []
        return list(self.held_by or dict.fromkeys([*self.methods, *others]))

    @property
    def picked_path(self) -> list[int]:
        """The picked pair's shortest other path, if that is asked for and there is one."""
        if not (self.path and self.pair and self.has_structure):
            return []
        return indirect_path(self.result, self.pairs, self.pair[0], self.pair[1])

    def _pairs(self) -> pd.DataFrame:
        tables = [
            ranking.pair_table(self.result, method, self.ranked(method)[:, : self.n], self.measure, self.cutoff)
            .reset_index()
            .assign(method=method)
            for method in self.drawn_methods
        ]
        pairs = pd.concat(tables, ignore_index=True)
        if not self.selection_rule:
            return pairs
        held = membership(self.result, {name: self.ranked(name)[:, : self.n] for name in methods_of(self.result)})
        kept = held[list(self.held_by)].all(axis=1) & (held.sum(axis=1) >= self.agreement)
        if self.exclusive:
            kept &= held.sum(axis=1) == len(self.held_by)
        pairs = pairs.drop_duplicates(["i", "j"])
        return pairs[pd.MultiIndex.from_frame(pairs[["i", "j"]]).isin(held.index[kept])].reset_index(drop=True)
