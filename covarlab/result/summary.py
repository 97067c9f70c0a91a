"""A result in words: what was read, picked and dropped, and what not to conclude from it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import xarray as xr

from covarlab.methods import METHODS
from covarlab.msa.reference import CHAIN_NAMES
from covarlab.msa.selection import FEWEST_ROWS
from covarlab.result.layout import has_structure, methods_of, settings

_HANDFUL = 10  # effective rows


def summary(result: xr.Dataset) -> str:
    """Which rows, reference and chain a result rests on, and what was not scored: one fact to a line."""
    predictors = [method for method in methods_of(result) if predicts_contacts(result, method)]
    lines = [_overview(result), *_parts(settings(result))]
    if predictors:
        verbs = ("predicts", "is") if len(predictors) == 1 else ("predict", "are")
        lines.append(
            f"{' and '.join(predictors)} {verbs[0]} contacts, partly from what proteins are like in general, "
            f"and {verbs[1]} no evidence of covariation"
        )
    if has_structure(result):
        lines.append(result.attrs["structure_match"])
    return "\n".join(lines)


def predicts_contacts(result: xr.Dataset, method: str) -> bool:
    """Whether a result's method is a fitted model, which knows more than covariation."""
    kind = METHODS.get(settings(result)["methods"].get(method, {}).get("method"))
    return bool(kind and kind.predicts_contacts)


def _overview(result: xr.Dataset) -> str:
    facts, made = result.attrs, settings(result)
    size = sum(part["size"] for part in made["parts"])
    clauses = [
        f"{made['alignment']}: {facts['rows']:,} rows × {result.sizes['i']:,} positions of {facts['reference']}",
        f"{facts['fragments_dropped']:,} fragments dropped",
    ]
    if len(made["blocks"]) == 1:
        clauses.append(_depth(facts["effective_rows"], size))
    if filtered := result.sizes["row"] - facts["fragments_dropped"] - (made["thinned_from"] or facts["rows"]):
        clauses.append(f"{filtered:,} rows filtered out")
    if made["thinned_from"]:
        clauses.append(f"thinned from {made['thinned_from']:,} rows, for speed (name the methods to use them all)")
    if made["alphabet"] != "protein":
        clauses.append("read as nucleotides")
    return "; ".join(clauses)


def _depth(effective_rows: float, size: int) -> str:
    text = f"{effective_rows:,.0f} effective rows ({effective_rows / size:.1f} per position)"
    return f"{text}, which is too few for any covariation to show" if effective_rows < _HANDFUL else text


def _parts(made: Mapping[str, Any]) -> Iterator[str]:
    """A line for each block that was scored apart, and one for each reason why others were not."""
    parts, unscored = made["parts"], defaultdict(list)
    names = _names(parts, is_complex=len(made["lengths"] or ()) > 1)
    for block in made["blocks"] if len(made["blocks"]) > 1 else ():
        a, b = block["pairs"][0]
        between = ", and ".join(f"between {names[a]} and {names[b]}" for a, b in block["pairs"])
        region = names[a] if a == b else f"pairs {between}"
        if block["unscored"]:
            unscored[_reason(block)].append(region)
        else:
            size = sum(parts[k]["size"] for k in set().union(*block["pairs"]))
            depth = _depth(block["effective_rows"], size)
            yield f"{region[0].upper()}{region[1:]}: scored from {block['rows']:,} rows; {depth}"
    for reason, regions in unscored.items():
        more = f"; and {len(regions) - 4} more such" if len(regions) > 4 else ""
        yield f"Not scored: {'; '.join(regions[:4])}{more}. {reason}"
    if not made["positions"]:
        for chain in sorted(set(CHAIN_NAMES[: len(made["lengths"] or ())]) - {part["chain"] for part in parts}):
            yield f"Not scored: chain {chain}. The reference has no residue there that passes the filters"


def _reason(block: Mapping[str, Any]) -> str:
    if block["unscored"] != "too few rows":
        return block["unscored"].capitalize()
    covering = "only the reference does" if block["rows"] == 1 else f"only {block['rows']:,} do"
    return f"Too few rows cover that: {covering}, and it takes {FEWEST_ROWS} different ones"


def _names(parts: Sequence[Mapping[str, Any]], is_complex: bool) -> list[str]:
    chains, names = [part["chain"] for part in parts], []
    for part in parts:
        span = f"positions {part['first']}–{part['last']}"
        if not is_complex:
            names.append(span)
        elif chains.count(part["chain"]) == 1:
            names.append(f"chain {part['chain']}")
        else:
            names.append(f"{span} (in chain {part['chain']})")
    return names
