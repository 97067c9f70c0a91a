"""The status line: how many pairs a view shows, how many of them touch, and what to read that against."""

from collections import Counter

import numpy as np

from covarlab.analysis.base_pairs import KNOWN, known_pairs
from covarlab.widgets.comparison import UNKNOWN
from covarlab.widgets.shown import Shown


def status_lines(shown: Shown, n: int) -> list[tuple[str, str]]:
    """At a threshold, a colour and a count for each method, or for the rule."""
    listed = shown.listed(n)
    if shown.rule:
        return [("inherit", f"{shown.rule}: {_tally(shown, listed)}"), *_where_they_touch(shown, n)]
    lines = []
    for order, method in enumerate(shown.view.methods):
        text = f"{shown.title(method)}: {_tally(shown, listed & (shown.facts['order'] == order))}"
        if method == shown.view.tested and n:
            text += f", FDR ≤ {shown.leading('max_fdr', method)[:n][-1]:.2g} against ancestry"
        lines.append((shown.colours[method], text))
    return lines + _where_they_touch(shown, n)


def status_context(shown: Shown) -> str:
    """The chance level and the depth."""
    depth = shown.result.attrs["effective_rows"]
    text = f"{depth:,.0f} effective rows ({depth / shown.size:.1f} per position)"
    return text if np.isnan(shown.chance) else f"chance {shown.chance:.1%} · {text}"


def _where_they_touch(shown: Shown, n: int) -> list[tuple[str, str]]:
    if not (comparison := shown.comparison):
        return []
    once = (shown.facts["since"] <= n) & (n < shown.facts["leads_until"])
    counts = Counter(shown.candidates["touches"].to_numpy()[once])
    told = [f"{counts[kind]} {kind}" for kind in comparison.colours if kind != UNKNOWN or counts[kind]]
    return [("inherit", f"touching: {', '.join(told)}")]


def _tally(shown: Shown, chosen: np.ndarray) -> str:
    probability, contact, across = (shown.facts[name][chosen] for name in ("probability", "contact", "between_copies"))
    count = len(contact)
    known = np.count_nonzero(~np.isnan(contact))
    text = f"{count} pairs"
    is_predicted = count and not np.isnan(probability).any()
    if is_predicted:
        text += f", about {probability.sum():.0f} true expected"
    if known:
        text += f"{';' if is_predicted else ','} precision {np.nansum(contact) / known:.0%}"
    if across.any():
        text += f" ({(np.nansum(contact) - across.sum()) / known:.0%} within one copy)"
    if shown.has_structure and known < count:
        text += f" ({count - known} unknown)"
    if "ss_cons" in shown.candidates:
        found = np.count_nonzero(shown.candidates["ss_cons"].to_numpy()[chosen] == KNOWN)
        text += f", with {found} of the {known_pairs(shown.result).shape[1]} in SS_cons"
    return text
