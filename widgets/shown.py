"""What a view shows, worked out from its controls. The screen and every export are drawn from this."""

import math
import uuid
from collections.abc import Callable, Set
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis import ranking
from covarlab.analysis.conformations import support
from covarlab.analysis.contacts import chance
from covarlab.analysis.interface import interface
from covarlab.analysis.mutations import mutations
from covarlab.analysis.numbering import residue_names
from covarlab.analysis.paths import indirect_path
from covarlab.analysis.sectors import sectors
from covarlab.analysis.significance import significance
from covarlab.analysis.subfamilies import specificity
from covarlab.errors import InputError
from covarlab.methods.records import IMPORTED
from covarlab.result.layout import has_structure, index_of, methods_of, with_probability
from covarlab.result.settings import settings_of
from covarlab.result.structures import active_name, structure_names, use_structure
from covarlab.widgets.comparison import Comparison
from covarlab.widgets.controls import CANDIDATES, CONTACTS, GROUPS, MAX_PAIRS, ORDER, SEPARATION, SHOWN
from covarlab.widgets.style import method_colours
from covarlab.widgets.tracks import TRACKS, Track

if TYPE_CHECKING:
    from covarlab.widgets.view import View

_SPANS = ["since", "until", "listed_until", "leads_until"]


class Shown:
    """Answers about a view. Each is kept until a control that it depends on changes.

    Those that take `n` can answer for any threshold up to `most`, as the stand-alone page needs.
    """

    def __init__(self, view: "View", result: xr.Dataset) -> None:
        self.view = view
        self._given = result
        self._switched_to = lru_cache(4)(partial(use_structure, result))
        self._active = active_name(result)
        self.structures = structure_names(result)
        self.size = result.sizes["i"]
        self.has_structure = has_structure(result)
        self.methods = methods_of(result)
        self.with_probability = with_probability(result)
        self.mark = f"covarlab-{uuid.uuid4().hex}"  # by which the browser knows the panels of one view
        self._memos: dict[str, tuple[Any, Any]] = {}

    def memo(self, name: str, controls: Set[str], compute: Callable[[], Any], *more: object) -> Any:
        """The value last computed under this name, while these controls and `more` stay as they are."""
        key = [*(getattr(self.view, control) for control in sorted(controls)), *more]
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = key, compute()
        return self._memos[name][1]

    @property
    def result(self) -> xr.Dataset:
        """With the shown structure as the active one."""
        return self._on(self.view.structure)

    def _on(self, structure: str) -> xr.Dataset:
        return self._given if structure in ("", self._active) else self._switched_to(structure)

    @property
    def names(self) -> dict[int, str]:
        """Each position's name, such as "S195"."""

        def names() -> dict[int, str]:
            return dict(zip(self.result.i.values.tolist(), residue_names(self.result).tolist(), strict=True))

        return self.memo("names", {"structure"}, names)

    @cached_property
    def colours(self) -> dict[str, str]:
        """Each method's colour."""
        return method_colours(self.result)

    @cached_property
    def testable(self) -> list[str]:
        """The methods that `significance` can test."""
        records = settings_of(self.result).methods
        ours = [method for method in self.methods if method in records and records[method].name != IMPORTED]
        return [method for method in ours if not self.predicts_contacts(method)]

    @property
    def effects(self) -> xr.Dataset:
        """What `mutations` predicts."""
        return self.memo("effects", {"structure"}, lambda: mutations(self.result))

    @property
    def sectors(self) -> xr.Dataset:
        found = self.memo("sectors", {"sectors"}, lambda: sectors(self.result, self.view.sectors))
        return self._renumbered(found)

    @property
    def specificity(self) -> xr.Dataset:
        view = self.view
        if view.groups is None:
            raise InputError(
                "Give a table, such as a CSV file, with a column of the rows' names and one of their groups, to see what sets them apart."
            )
        found = self.memo("groups", GROUPS, lambda: specificity(self.result, view.groups, labels=view.labels or None))
        return self._renumbered(found)

    @property
    def support(self) -> xr.Dataset:
        options = {"measure": self.view.measure, "cutoff": self.view.cutoff}
        return self._renumbered(self.memo("support", options.keys(), lambda: support(self.result, **options)))

    @property
    def interface(self) -> pd.DataFrame:
        return self.memo("interface", set(), lambda: interface(self.result))

    def _renumbered(self, found: xr.Dataset) -> xr.Dataset:
        """What is slow to find is kept when the structure is switched, but takes that one's numbers."""
        return found.assign_coords(pdb_residue_i=self.result.pdb_residue_i.variable)

    @property
    def is_a_doubtful_model(self) -> bool:
        """Whether the structure is a prediction, and disagrees with the family somewhere."""
        return bool(self.result.plddt_i.notnull().any() and self.support.attrs["disagreements"])

    @property
    def comparison(self) -> Comparison | None:
        """Of the shown structure and the compared one."""
        view = self.view

        def compare() -> Comparison:
            names = tuple(name for name in self.structures if name in (view.structure, view.compared))
            distances = np.array([ranking.nearest(self._on(name), view.measure) for name in names])
            return Comparison(names, distances, view.cutoff)

        return self.memo("comparison", CONTACTS, compare) if view.compared else None

    @property
    def significance(self) -> xr.Dataset:
        """Of the leading method's pairs. Each method's test is kept."""
        lead, tree = self.view.methods[0], self.view.tree
        test = partial(significance, self.result, lead, tree=tree, min_separation=self.separation)
        return self.memo(f"significance {lead}", SEPARATION | {"tree"}, test)

    def predicts_contacts(self, method: str) -> bool:
        return settings_of(self.result).predicts_contacts(method)

    def title(self, method: str) -> str:
        """A method's name, with a warning if it measures more than covariation."""
        return f"{method} (contact prediction)" if self.predicts_contacts(method) else method

    @property
    def separation(self) -> Any:
        """The `min_separation` that the analyses take."""
        return math.inf if self.view.between_chains else self.view.min_separation

    @property
    def contact_options(self) -> dict[str, Any]:
        """The controls, as the keywords that the analyses take."""
        return {"min_separation": self.separation, "measure": self.view.measure, "cutoff": self.view.cutoff}

    @property
    def chance(self) -> float:
        return self.memo("chance", CONTACTS | SEPARATION, lambda: chance(self.result, **self.contact_options))

    def ranked(self, method: str) -> np.ndarray:
        """Array offsets of the method's pairs at this separation, best first: by score or, if it is tested, by p."""

        def in_order() -> np.ndarray:
            pairs = ranking.ranked(self.result, method, self.separation)
            if method != self.view.tested:
                return pairs
            return pairs[:, np.argsort(self.significance.p.values[tuple(pairs)], kind="stable")]

        return self.memo(f"ranked {method}", ORDER, in_order)

    def leading(self, level: str, lead: str) -> np.ndarray:
        """A method's best scores, probabilities or false discovery rates, in order."""

        def values() -> np.ndarray:
            if level == "max_fdr":
                fdr = self.significance.fdr.values[tuple(self.ranked(lead))]
                return np.sort(fdr[~np.isnan(fdr)])[:MAX_PAIRS]
            matrix = self.result[level.removeprefix("min_")].sel(algorithm=lead).values
            pairs = (
                self.ranked(lead) if lead != self.view.tested else ranking.ranked(self.result, lead, self.separation)
            )
            return np.minimum.accumulate(matrix[tuple(pairs[:, :MAX_PAIRS])])

        return self.memo(level, ORDER, values, lead)

    def count_at(self, level: str, value: float) -> int:
        """How many of the leading method's pairs reach a threshold."""
        lead = self.view.methods[0]
        if level == "min_probability" and lead not in self.with_probability:
            raise InputError(f"{lead} gives no probability. Lead with a method that does, or set n.")
        values = self.leading(level, lead)
        return int(np.count_nonzero(values <= value if level == "max_fdr" else values >= value))

    @property
    def most(self) -> int:
        """The end of the threshold's slider."""
        return max(min(3 * self.size, MAX_PAIRS), self.view.n)

    @property
    def rule(self) -> str:
        """In words, which pairs `agreement` or `held_by` keep; empty if neither is in use."""
        view = self.view
        if view.held_by:
            return f"held by {'just ' if view.exclusive else ''}{' and '.join(view.held_by)}"
        return f"held by {view.agreement} or more methods" if view.agreement > 1 else ""

    @property
    def drawn_methods(self) -> list[str]:
        """The methods that the shown pairs may come from."""
        others = self.methods if self.rule else []
        return list(self.view.held_by or dict.fromkeys([*self.view.methods, *others]))

    @property
    def candidates(self) -> pd.DataFrame:
        """A row for each drawn method's top `most` pairs, with the thresholds at which it shows.

        A method holds its pair from n = `since` to before `until`, and is the first that does before `leads_until`.
        The pair is listed under it before `listed_until`: under a rule, a pair is listed only once.
        """
        return self.memo("candidates", CANDIDATES, self._candidates, self.most)

    def _candidates(self) -> pd.DataFrame:
        view = self.view
        compared = self.methods if self.rule else self.drawn_methods
        tops = {method: self.ranked(method)[:, : self.most] for method in compared}
        keys = {method: pd.Index(a * self.size + b) for method, (a, b) in tops.items()}
        never = self.most + 1
        tables = []
        for order, method in enumerate(self.drawn_methods):
            found = pd.DataFrame({other: own.get_indexer(keys[method]) + 1 for other, own in keys.items()})
            ranks = found.replace(0, never)
            agreed = np.sort(ranks.to_numpy())[:, view.agreement - 1] if view.agreement <= len(compared) else never
            rivals = ranks.drop(columns=list(view.held_by) if view.exclusive and view.held_by else compared)
            until = rivals.to_numpy(int).min(1, initial=never)
            leads_until = np.minimum(until, ranks[self.drawn_methods[:order]].to_numpy(int).min(1, initial=never))
            table = self.with_comparison(
                ranking.pair_table(self.result, method, tops[method], view.measure, view.cutoff)
            )
            if view.tested:
                table["fdr"] = self.significance.fdr.values[tuple(tops[method])] if method == view.tested else np.nan
            tables.append(
                table.reset_index().assign(
                    method=method,
                    since=np.maximum(ranks[[method, *view.held_by]].to_numpy().max(1), agreed),
                    until=until,
                    leads_until=leads_until,
                    listed_until=leads_until if self.rule else until,
                )
            )
        return pd.concat(tables, ignore_index=True)

    def with_comparison(self, table: pd.DataFrame) -> pd.DataFrame:
        """Pairs with their `distance_compared` and where each `touches`, if two structures are compared."""
        if not (comparison := self.comparison):
            return table
        a, b = index_of(self.result, table["i"]), index_of(self.result, table["j"])
        other = comparison.distances[comparison.names.index(self.view.compared)]
        return table.assign(distance_compared=other[a, b], touches=comparison.kinds(a, b))

    def listed(self, n: int) -> np.ndarray:
        """Which of the candidates are listed at a threshold."""
        return (self.facts["since"] <= n) & (n < self.facts["listed_until"])

    def pairs_at(self, n: int) -> pd.DataFrame:
        return self.candidates[self.listed(n)].drop(columns=_SPANS).reset_index(drop=True)

    @property
    def pairs(self) -> pd.DataFrame:
        """The columns of `top_pairs`, with `rank` and `method`."""
        return self.memo("pairs", SHOWN, lambda: self.pairs_at(self.view.n))

    def table_of(self, pairs: list[tuple[int, int]]) -> pd.DataFrame:
        """The same columns for any pairs, shown or not."""
        offsets = index_of(self.result, np.reshape(pairs, (-1, 2)).astype(int)).T
        return ranking.pair_table(self.result, self.view.methods[0], offsets, self.view.measure, self.view.cutoff)

    @property
    def picked_path(self) -> list[int]:
        """The picked pair's shortest other path, if that is asked for and there is one."""
        view = self.view
        if not (view.path and view.pair and self.has_structure):
            return []
        return self.memo("path", SHOWN | {"pair"}, lambda: indirect_path(self.result, self.pairs, *view.pair))

    @property
    def picked(self) -> str:
        """The selection in words, such as "H57 – S195"; empty if there is none."""
        pair = " – ".join(self.names[position] for position in self.view.pair or ())
        residue = None if self.view.residue in (self.view.pair or ()) else self.names.get(self.view.residue)
        return ", ".join(filter(None, [residue and residue + (self.view.mutant or ""), pair]))

    @property
    def track(self) -> Track:
        return TRACKS[self.view.structure_colour]

    def track_values(self, n: int) -> xr.DataArray:
        track = self.track
        at = n if "n" in track.follows else None

        def values() -> xr.DataArray:
            try:
                return track.values(self, n)
            except InputError:  # the key then says that there is nothing, and the track's own tab says why
                return xr.full_like(self.result.plddt_i, np.nan)

        return self.memo(f"track {track.name}", track.follows, values, at)

    @property
    def facts(self) -> dict[str, np.ndarray]:
        """Some of the candidates' columns as plain arrays, which a step of the slider reads far faster."""

        def arrays() -> dict[str, np.ndarray]:
            table = self.candidates.assign(order=self.candidates["method"].map(self.drawn_methods.index))
            names = (*_SPANS, "order", "probability", "contact", "between_copies")
            return {name: table[name].to_numpy(float, na_value=np.nan) for name in names}

        return self.memo("facts", CANDIDATES, arrays, self.most)
