"""Long-range precision against depth on the PSICOV set, and the calibration of probabilities, by fold.

The slowest methods run on all 102 families only at N = L, and at the other depths on ten short ones. That takes about
an hour and a half, and scores are kept in build/cache. `--all` runs everything on everything, which takes many hours.
Name some methods to run only those on all the families.
"""

import sys
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import freecontact
from benchmarks.families import CACHE, family, index
from benchmarks.running import in_parallel, markdown, table_in_parallel
from benchmarks.scores import DEPTHS, cb_distances, fit, long_range_precision, sample
from covarlab.analysis.quality import VERDICTS
from covarlab.methods import METHODS
from covarlab.widgets import plots, save_figure

SLOWEST = ("mi4d", "mi4d_sampled", "psicov")
BINS = np.linspace(0.1, 1, 10)


def measure(job: tuple[str, str, list[str]]) -> list[dict[str, Any]]:
    name, depth, methods = job
    rows = []
    distance = cb_distances(name)
    effective = sample(name, depth).usual_weights.sum() / len(distance)
    for method in methods:
        found = fit(name, depth, method)
        row: dict[str, Any] = {"family": name, "depth": depth, "method": method, "effective": effective}
        row |= {label: long_range_precision(found.score, distance, k) for label, k in (("top L/5", 5), ("top L", 1))}
        if found.probability is not None:
            p, touching = (matrix[np.triu_indices(len(distance), 6)] for matrix in (found.probability, distance < 8))
            summed = np.ones_like(p), p, touching.astype(float)
            row["bins"] = np.array([np.histogram(p, BINS, weights=values)[0] for values in summed])
        rows.append(row)
    return rows


def peer(name: str) -> float:
    """FreeContact's top-L/5 precision at N = L."""
    distance = cb_distances(name)
    return long_range_precision(freecontact.scores(family(name, len(distance))[0].codes), distance, 5)


def draw(precision: pd.DataFrame, bins: pd.Series) -> None:
    axes = "Rows (L is the number of columns)", "Precision, top L/5"
    by_depth = plots.new_figure("Ten short families", *axes, x_range=list(DEPTHS))
    for method, values in precision.iterrows():
        by_depth.line(list(DEPTHS), values.tolist(), color=METHODS[method].colour, line_width=2, legend_label=method)
    curve = plots.new_figure("Calibration, all families and depths", "Probability given", "Share that are contacts")
    curve.line([0, 1], [0, 1], color="gray", line_dash="dashed", legend_label="ideal")
    for method, parts in bins.groupby("method"):
        count, given, true = np.sum(parts.tolist(), axis=0)
        curve.line(given / count, true / count, color=METHODS[method].colour, line_width=2, legend_label=method)
    save_figure(plots.grid([by_depth, curve], 1), CACHE.parent / "precision.png", dpi=130)


def main() -> None:
    families = index("contacts")
    short = families[families["sequences"].between(1000, 5000)].nsmallest(10, "columns").index
    methods = [method for method in METHODS if "esm2" not in method or find_spec("transformers")]

    def wanted(name: str, depth: str, method: str) -> bool:
        if named := set(sys.argv) & set(METHODS):
            return name in short or method in named
        return "--all" in sys.argv or name in short or depth == "L" or method not in SLOWEST

    jobs = [
        (name, depth, [m for m in methods if wanted(name, depth, m)]) for name in families.index for depth in DEPTHS
    ]
    table = table_in_parallel(measure, jobs, "scoring")
    whole = table[table.groupby(["method", "depth"])["family"].transform("size") == len(families)]
    for title, part in (("All families", whole), ("Ten short families", table[table["family"].isin(short)])):
        means = part.pivot_table(["top L/5", "top L"], "method", "depth")
        cells = means["top L/5"].map("{:.2f}".format) + ", " + means["top L"].map("{:.2f}".format)
        cells = cells.reindex(index=[m for m in methods if m in cells.index], columns=list(DEPTHS))
        print(f"\n{title}: top L/5, top L\n{markdown(cells.replace('nan, nan', ''))}")
    print(f"\nCCMpred at N = L, top L/5: {families.ccmpred_shallow_precision.mean():.2f}")
    if freecontact.INSTALLED:
        print(f"FreeContact: {np.mean(in_parallel(peer, list(families.index), 'FreeContact')):.2f}")

    gremlin = table[table["method"] == "gremlin"]
    levels = pd.cut(gremlin["effective"], [*sorted(least for least, _ in VERDICTS), np.inf], right=False)
    spread = gremlin.groupby(levels)["top L/5"].quantile(np.array([0.25, 0.5, 0.75])).unstack()
    print(f"\nQuartiles of gremlin's top L/5, by effective rows per position\n{markdown(spread, 2)}")

    bins = table.dropna(subset="bins").groupby(["method", "depth"])["bins"].apply(lambda parts: sum(parts))
    error = bins.map(lambda own: np.abs(own[1] - own[2]).sum() / own[0].sum())
    print(f"\nExpected calibration error, p ≥ 0.1 and separation ≥ 6\n{markdown(error.unstack()[list(DEPTHS)])}")
    draw(means["top L/5"].reindex(index=methods, columns=list(DEPTHS)), bins)


if __name__ == "__main__":
    main()
