"""The time of each function, tab, export and command that a user calls, on a small, a long and a deep family.

Name some of the three to run only those. Each call is made once before, on a small cut, so that nothing is compiling.
"""

import contextlib
import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import covarlab as cl
from benchmarks.families import paths
from benchmarks.running import markdown
from covarlab import cli
from covarlab.widgets import Explorer, export, plots, save_figure

FAMILIES = {"small": "1aoeA", "long": "1QFM_A", "deep": "1cjwA"}
SLOW = 1.0  # seconds; quicker calls are only counted

# Those that need only a result.
_OF_A_RESULT = (
    *("summary", "top_pairs", "chance", "hubs", "conservation", "support", "compare_structures", "precision_by_range"),
    *("contacts_found", "overlap", "agreement", "intersections", "periodicity", "transitivity", "indirect_paths"),
    *("transitivity_by_separation", "tree", "sectors", "mutations", "potts_model", "significance", "stability"),
    *("methods_text", "citations"),
)
_PLOTS = ("contact_map", "contacts_found", "network", "overlap", "paths", "periodicity", "precision", "upset")
_TABS = (
    *("Pairs", "Partners", "History", "Sectors", "Subfamilies", "Support", "Mutations", "Alignment"),
    *("Precision", "Overlap", "Periodicity", "Paths", "Network", "Export"),
)
_EXPORTS = (".csv", ".rr", ".pml", ".cxc", ".png", ".pdf", ".html")

Call = tuple[str, Callable[[], Any]]


def calls(alignment_file: Path, structure: Path, folder: Path) -> Iterator[Call]:
    """Each call's name and work. What a later one needs is made between them, and is not timed."""
    yield "read_alignment", partial(cl.read_alignment, alignment_file)
    alignment = cl.read_alignment(alignment_file)
    yield "assess", partial(cl.assess, alignment)
    made = []
    yield "analyze", lambda: made.append(cl.analyze(alignment, structure))
    (result,) = made
    saved = folder / "result.nc"
    yield "save", partial(cl.save, result, saved)
    yield "load", partial(cl.load, saved)
    yield "with_structure", partial(cl.with_structure, result, structure)
    for name in _OF_A_RESULT:
        yield name, partial(getattr(cl, name), result)

    pairs = cl.top_pairs(result, min_separation=6)
    i, j = int(pairs.i.iloc[0]), int(pairs.j.iloc[0])
    variant = f"{result.residue_i.sel(i=i).item()}{i}{'W' if result.residue_i.sel(i=i) != 'W' else 'A'}"
    groups = dict(zip(alignment.names, np.arange(len(alignment)) % 2, strict=True))
    yield "partners", partial(cl.partners, result, i)
    yield "combinations", partial(cl.combinations, result, i, j)
    yield "joint_changes", partial(cl.joint_changes, result, i, j)
    yield "specificity", partial(cl.specificity, result, groups)
    yield "score_variants", partial(cl.score_variants, result, [variant])
    yield "compensation", partial(cl.compensation, result, variant)
    yield "analyze_rows, of 100", partial(cl.analyze_rows, result, np.arange(min(100, len(alignment))))
    yield "simulate, 1,000 rows", partial(cl.simulate, cl.plant([(5, 15)], result.sizes["i"]), 1000)
    yield "align, to half its rows", partial(cl.align, alignment, alignment[::2])
    yield "align, by cmpa_ppa_ss", partial(cl.align, alignment, alignment[::2], mode="cmpa_ppa_ss")

    for name in _PLOTS:
        plot = getattr(plots, f"plot_{name}")
        yield f"plot_{name}, saved", lambda plot=plot: save_figure(plot(result), folder / "plot.png")  # type: ignore[misc]
    for suffix in _EXPORTS:
        yield f"export {suffix}", partial(export, result, folder / f"export{suffix}")
    for name in ("contact_map", "history", "mutations", "precision"):
        yield f"export {name} at 89 mm", partial(export, result, folder / "a.pdf", plot=name, width_mm=89, font_size=7)

    fresh = cl.load(saved)  # nothing is known of this one yet
    yield "Explorer", lambda: made.append(Explorer(fresh))
    explorer: Any = made[-1]
    yield "Explorer: pick a pair", partial(setattr, explorer.view, "pair", (i, j))
    for tab in _TABS:
        yield f"tab {tab}", partial(explorer.open_tab, tab)
    slider = explorer.open_tab("Alignment")[0].children[0].sliders
    for name, value in (("min_coverage", 70), ("max_redundancy", 90)):
        yield f"tab Alignment: {name}", partial(setattr, slider[name], "value", value)

    yield "covarlab export", partial(cli.main, ["export", str(saved), "-o", str(folder / "pairs.csv")])
    yield "covarlab mutations", partial(cli.main, ["mutations", str(saved), "-o", str(folder / "effects.csv")])


def timed(alignment_file: Path, structure: Path) -> dict[str, float]:
    times = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        for name, work in calls(alignment_file, structure, Path(folder)):
            start = time.perf_counter()
            work()
            times[name] = time.perf_counter() - start
            if times[name] > SLOW:
                print(f"{name}: {times[name]:.1f} s", file=sys.stderr)
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        alignment_file, structure = paths("1abaA")
        cl.read_alignment(alignment_file).subsample(60).write(cut := Path(folder) / "cut.fasta")
        timed(cut, structure)
    table = pd.DataFrame({size: timed(*paths(FAMILIES[size])) for size in sys.argv[1:] or FAMILIES})
    is_slow = table.max(axis=1) > SLOW
    print(markdown(table[is_slow].rename_axis("seconds"), 1))
    print(f"\nThe other {np.count_nonzero(~is_slow)} calls take under {SLOW:.0f} s on each.")


if __name__ == "__main__":
    main()
