"""What a view shows, worked out from its controls. The screen and every export are drawn from this."""

import math
import uuid
from collections.abc import Callable, Set
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis import ranking
from covarlab.analysis.contacts import chance
from covarlab.analysis.graphs import indirect_path
from covarlab.analysis.mutations import mutations
from covarlab.analysis.numbering import residue_names
from covarlab.result.layout import has_structure, index_of, methods_of
from covarlab.result.settings import settings_of
from covarlab.widgets.controls import CANDIDATES, CONTACTS, LEVELS, MAX_PAIRS, SEPARATION, SHOWN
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
        self.result: xr.Dataset = result
        self.size = result.sizes["i"]
        self.has_structure = has_structure(result)
        self.methods = methods_of(result)
        self.mark = f"covarlab-{uuid.uuid4().hex}"  # by which the browser knows the panels of one view
        self._memos: dict[str, tuple[Any, Any]] = {}

    def memo(self, name: str, controls: Set[str], compute: Callable[[], Any], *more: object) -> Any:
        """The value last computed under this name, while these controls and `more` stay as they are."""
        key = [*(getattr(self.view, control) for control in sorted(controls)), *more]
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = key, compute()
        return self._memos[name][1]

    @cached_property
    def names(self) -> dict[int, str]:
        """Each position's name, such as "S195"."""
        return dict(zip(self.result.i.values.tolist(), residue_names(self.result).tolist(), strict=True))

    @cached_property
    def colours(self) -> dict[str, str]:
        """Each method's colour."""
        return method_colours(self.result)

    @cached_property
    def with_probability(self) -> list[str]:
        """The methods that give a probability."""
        has_any = np.isfinite(self.result.probability.values).any((1, 2))
        return [method for method, gives in zip(self.methods, has_any, strict=True) if gives]

    @cached_property
    def effects(self) -> xr.Dataset:
        """What `mutations` predicts."""
        return mutations(self.result)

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
        """Array offsets of the method's pairs at this separation, best first."""
        return self.memo(f"ranked {method}", SEPARATION, lambda: ranking.ranked(self.result, method, self.separation))

    def leading(self, level: str, lead: str) -> np.ndarray:
        """A method's best scores or probabilities, in order."""

        def values() -> np.ndarray:
            matrix = self.result[LEVELS[level]].sel(algorithm=lead).values
            return np.minimum.accumulate(matrix[tuple(self.ranked(lead)[:, :MAX_PAIRS])])

        return self.memo(level, SEPARATION, values, lead)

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
            table = ranking.pair_table(self.result, method, tops[method], view.measure, view.cutoff).reset_index()
            tables.append(
                table.assign(
                    method=method,
                    since=np.maximum(ranks[[method, *view.held_by]].to_numpy().max(1), agreed),
                    until=until,
                    leads_until=leads_until,
                    listed_until=leads_until if self.rule else until,
                )
            )
        return pd.concat(tables, ignore_index=True)

    def listed(self, n: int) -> np.ndarray:
        """Which of the candidates are listed at a threshold."""
        return (self._facts["since"] <= n) & (n < self._facts["listed_until"])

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
        return self.memo(f"track {track.name}", track.follows, lambda: track.values(self, n), at)

    def status(self, n: int) -> list[tuple[str, str]]:
        """For each method, or for the rule: a colour, and how many pairs there are and how many of them touch."""
        listed = self.listed(n)
        if self.rule:
            return [("inherit", f"{self.rule}: {self._tally(listed)}")]
        return [
            (self.colours[method], f"{self.title(method)}: {self._tally(listed & (self._facts['order'] == order))}")
            for order, method in enumerate(self.view.methods)
        ]

    @property
    def context(self) -> str:
        """The chance level and the depth, against which to read the status."""
        depth = self.result.attrs["effective_rows"]
        text = f"effective depth {depth:,.0f} ({depth / self.size:.1f} per position)"
        return text if np.isnan(self.chance) else f"chance {self.chance:.1%} · {text}"

    def _tally(self, chosen: np.ndarray) -> str:
        probability, contact, across = (
            self._facts[name][chosen] for name in ("probability", "contact", "between_copies")
        )
        count = len(contact)
        known = np.count_nonzero(~np.isnan(contact))
        text = f"{count} pairs"
        if count and not np.isnan(probability).any():
            text += f", about {probability.sum():.0f} true"
        if known:
            text += f", precision {np.nansum(contact) / known:.0%}"
        if across.any():
            text += f" ({(np.nansum(contact) - across.sum()) / known:.0%} within one copy)"
        if self.has_structure and known < count:
            text += f" ({count - known} unknown)"
        return text

    @property
    def _facts(self) -> dict[str, np.ndarray]:
        """Some of the candidates' columns as plain arrays, which a step of the slider reads far faster."""

        def arrays() -> dict[str, np.ndarray]:
            table = self.candidates.assign(order=self.candidates["method"].map(self.drawn_methods.index))
            names = (*_SPANS, "order", "probability", "contact", "between_copies")
            return {name: table[name].to_numpy(float, na_value=np.nan) for name in names}

        return self.memo("facts", CANDIDATES, arrays, self.most)
