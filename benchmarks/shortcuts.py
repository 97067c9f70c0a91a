"""What the default analysis loses where it approximates or thins, against the same methods by name, on real families."""

import numpy as np
import xarray as xr

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.folds import group_of
from benchmarks.running import markdown, table_in_parallel
from benchmarks.scores import cb_distances, long_range_precision
from covarlab.msa.filters import thinned
from covarlab.msa.selection import LEAST_THINNED


def top(result: xr.Dataset, method: str, separation: int) -> set[tuple[int, int]]:
    pairs = cl.top_pairs(result, method, result.sizes["i"], min_separation=separation)
    return set(zip(pairs.i, pairs.j, strict=True))


def compared(name: str, what: str, quick: xr.Dataset, exact: xr.Dataset, method: str) -> dict[str, float | str]:
    """The share of the exact top L that is kept, at the worst of three separations; and the top-L precision lost."""
    share = min(len(top(quick, method, k) & top(exact, method, k)) for k in (1, 6, 24)) / exact.sizes["i"]
    before, after = (
        long_range_precision(np.nan_to_num(own.score.sel(algorithm=method), nan=-np.inf), cb_distances(name), 1)
        for own in (exact, quick)
    )
    return {"shortcut": f"{method}, {what}", "share": share, "lost": before - after}


def measure(name: str) -> list[dict[str, float | str]]:
    alignment, _ = family(name)
    consensus = cl.Consensus(member=group_of(name))
    quick = cl.analyze(alignment)
    approximated = list(cl.settings(quick)["shortcuts"])
    is_deep = len(alignment) > LEAST_THINNED
    exact = cl.analyze(alignment, methods=[*approximated, consensus] if is_deep else approximated)
    rows = [compared(name, "approximated", quick, exact, method) for method in approximated]
    if is_deep:
        fewer = alignment[thinned(alignment.codes, LEAST_THINNED)]
        thin = cl.analyze(fewer, methods=[consensus, *approximated])
        rows += [compared(name, "thinned", thin, exact, method) for method in ("consensus", "mfdca", *approximated)]
    return rows


def main() -> None:
    enzymes = index("enzymes")
    long = enzymes[enzymes["columns"].between(620, 760)].index[:4]
    deep = index("contacts").query("sequences < 25_000").nlargest(3, "sequences").index
    table = table_in_parallel(measure, [*deep, *long], "families")
    by_shortcut = table.groupby("shortcut", sort=False)
    found = {
        "families": ("share", "size"),
        "share": ("share", "mean"),
        "least": ("share", "min"),
        "lost": ("lost", "mean"),
    }
    print(markdown(by_shortcut.agg(**found)))


if __name__ == "__main__":
    main()
