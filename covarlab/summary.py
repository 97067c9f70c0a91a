"""A result in words: what was read, picked and dropped."""

import xarray as xr

from covarlab.result import has_structure, settings


def summary(result: xr.Dataset) -> str:
    """Which rows, reference and chain a result rests on, one fact to a line."""
    facts, size = result.attrs, result.sizes["i"]
    lines = [
        f"{settings(result)['alignment']}: {facts['rows']:,} rows × {size:,} positions of {facts['reference']}; "
        f"{facts['fragments_dropped']:,} fragments dropped; {facts['effective_rows']:,.0f} effective rows "
        f"({facts['effective_rows'] / size:.1f} per position)"
    ]
    passed = settings(result).get("thinned_from") or facts["rows"]
    if filtered := result.sizes["row"] - passed - facts["fragments_dropped"]:
        lines[0] += f"; {filtered:,} rows filtered out"
    if passed > facts["rows"]:
        lines[0] += f"; thinned from {passed:,} rows, for speed (name the methods to use them all)"
    if settings(result)["alphabet"] != "protein":
        lines[0] += "; read as nucleotides"
    if has_structure(result):
        lines.append(facts["structure_match"])
    return "\n".join(lines)
