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
    if filtered := result.sizes["row"] - facts["rows"] - facts["fragments_dropped"]:
        lines[0] += f"; {filtered:,} more rows left out"
    if settings(result)["alphabet"] != "protein":
        lines[0] += "; read as nucleotides"
    if has_structure(result):
        lines.append(facts["structure_match"])
    return "\n".join(lines)
