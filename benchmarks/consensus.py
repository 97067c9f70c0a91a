"""`consensus` on long enzymes and on small domains, through `analyze`: its precision, and whether its odds are honest.

Each family is scored by the member that saw none of its relatives. Name "consensus_esm2" to measure that instead.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

import covarlab as cl
from benchmarks.families import collection_of, family, index
from benchmarks.folds import group_of, never_fitted, unrelated_enzymes
from benchmarks.running import in_parallel, markdown
from benchmarks.scores import cb_distances, long_range_precision
from covarlab.methods import METHODS

LENGTHS = (0, 150, 300, 450, np.inf)
DEPTHS = (0, 10, 50, 200, 1000, np.inf)
LIKELY, SURE = 0.1, 0.85

Job = tuple[str, str, str, int | None]  # the method, the family, its depth, and the member


def rows_at(name: str, depth: str) -> int:
    rows, columns = index(collection_of(name)).loc[name, ["sequences", "columns"]]
    handful = 2 + sum(name.encode()) % 9
    return min(rows, {"2 to 10": handful, "40": 40, "L": columns, "own": rows}[depth])


def measure(job: Job) -> dict[str, Any]:
    method, name, depth, member = job
    alignment = family(name, rows_at(name, depth))[0]
    try:
        result = cl.analyze(alignment, methods=METHODS[method](member=member))  # type: ignore[call-arg]
    except cl.InputError:  # a handful of rows may not differ
        return {}
    distance = cb_distances(name)
    given, scores = (np.nan_to_num(result[kind].values[0]) for kind in ("probability", "score"))
    row = {"set": collection_of(name), "name": name, "depth": depth, "all five": member is None}
    row |= {"rows": len(alignment), "columns": len(given)}
    row |= {label: long_range_precision(scores, distance, k) for label, k in (("top L/5", 5), ("top L", 1))}
    for separation in (6, 24):
        for least in (LIKELY, SURE):
            kept = np.triu((given >= least) & ~np.isnan(distance), separation)
            row[f"expected {separation} {least}"] = given[kept].sum()
            row[f"true {separation} {least}"] = np.count_nonzero(distance[kept] < 8)
            row[f"pairs {separation} {least}"] = np.count_nonzero(kept)
    return row


def summed(table: pd.DataFrame) -> pd.Series:
    """Mean precision; expected over true contacts among the likely pairs; and what the sure pairs were given and were."""
    total = table.sum(numeric_only=True)
    found = {"alignments": str(len(table)), **table[["top L/5", "top L"]].mean()}
    for separation in (6, 24):
        found[f"expected / true, ≥ {separation}"] = (
            total[f"expected {separation} {LIKELY}"] / total[f"true {separation} {LIKELY}"]
        )
    for label, kind in (("sure: given", "expected"), ("sure: touch", "true")):
        found[label] = total[f"{kind} 6 {SURE}"] / total[f"pairs 6 {SURE}"]
    return pd.Series(found)


def main() -> None:
    method = sys.argv[1] if len(sys.argv) > 1 else "consensus"
    depths = {"enzymes": ("2 to 10", "40", "own"), "contacts": ("2 to 10", "40", "L", "own")}
    names = [*unrelated_enzymes(), *index("contacts").index]
    jobs: list[Job] = [(method, name, depth, group_of(name)) for name in names for depth in depths[collection_of(name)]]
    jobs += [(method, name, "own", None) for name in never_fitted()]
    report(pd.DataFrame([row for row in in_parallel(measure, jobs, "scoring") if row]))


def report(everything: pd.DataFrame) -> None:
    table = everything[~everything["all five"]]
    enzymes = table.query("set == 'enzymes' and depth == 'own'")
    parts = {
        "enzymes at their own depth": enzymes,
        "those of 450 columns or more": enzymes.query("columns >= 450"),
        "the PSICOV set at N = L": table.query("set == 'contacts' and depth == 'L'"),
        "enzymes that no member saw: by one": enzymes[enzymes["name"].isin(never_fitted())],
        "the same, by all five": everything[everything["all five"]],
    }
    for band, own in table.groupby(pd.cut(table["columns"], LENGTHS, right=False), observed=True):
        parts[f"columns {band}"] = own
    for band, own in table.groupby(pd.cut(table["rows"], DEPTHS), observed=True):
        parts[f"rows {band}"] = own
    for band, own in enzymes.groupby(pd.cut(enzymes["columns"], (0, 250, 450, np.inf), right=False), observed=True):
        parts[f"enzymes, columns {band}"] = own
    found = {name: summed(own) for name, own in parts.items() if len(own)}
    print(markdown(pd.DataFrame(found).T.rename_axis("families")))


if __name__ == "__main__":
    main()
