"""Tables 1 to 4 and Figures 1 and 2 of Jeong and Kim 2010, on 224 pairs, cross-validated by SCOP fold.

It rewrites the modes' default settings and the stored table, and draws the figures into build/.
"""

import json
from dataclasses import asdict
from functools import cache
from itertools import chain

import numpy as np
import pandas as pd
import scipy
from bokeh.io import save
from bokeh.resources import INLINE

from benchmarks.families import CACHE, homolog_pairs
from benchmarks.folds import GROUPS, fold_groups, held_out, trace
from benchmarks.running import in_parallel, markdown
from covarlab.homology import crf
from covarlab.homology.aligning import usable_mode
from covarlab.homology.family import Family
from covarlab.homology.modes import MODES, TABLE_1, TUNED, Comparison, Scoring
from covarlab.homology.tuning import Case, anneal
from covarlab.models.networks import path_of
from covarlab.structure.superposition import superpose
from covarlab.widgets.plots import plot_maxsub_by_identity

STEPS = 80  # for every mode, and every control
DEPTHS = {"all": None, "75": 75, "25": 25}
CONTROLS = {f"{mode}, shuffled": mode for mode in ("cmpa_ppa", "cmpa_ppa_ss")}
AGAINST = {"cmpa_ppa_ss": "ppa_ss", "fitted": "HHalign"} | CONTROLS  # the others are tested against ppa


def start(mode: str) -> Scoring:
    """The same point for every mode, with the terms that it lacks left out."""
    terms = mode.split("_")
    w_mut = 1.0 if "ppa" in terms else 0.0
    w_cor = {"cmpa": 1.5, "cmpa_ppa": 0.6, "cmpa_ppa_ss": 0.6}.get(mode, 0)
    w_sec = 1.5 if "ss" in terms else 0.0
    return Scoring(w_mut, w_cor, w_sec, gap_open=9, gap_extend=0.2, base=0.25)


@cache
def _family(name: str, depth: str, shuffled: bool) -> Family:
    family = held_out(name, DEPTHS[depth])
    return family.shuffled() if shuffled else family


@cache
def case(pair: int, depth: str = "all", shuffled: bool = False) -> Case:
    names = homolog_pairs().loc[pair, ["query", "template"]]
    return Case(Comparison(*(_family(name, depth, shuffled) for name in names)), *map(trace, names))


def groups() -> np.ndarray:
    return homolog_pairs().fold.map(fold_groups()).to_numpy()


def tuned(job: tuple[str, int | None]) -> Scoring:
    """A mode's settings from the pairs outside one group; with None, from all."""
    label, group = job
    cases = [case(pair, shuffled=label in CONTROLS) for pair in np.flatnonzero(groups() != group)]
    return anneal(cases, start(CONTROLS.get(label, label)), STEPS)


def measure(job: tuple[str, dict[tuple[str, int | None], Scoring]]) -> list[tuple[int, str, str, float]]:
    depth, settings = job
    rows = []
    for pair, group in enumerate(groups()):
        own = case(pair, depth)
        found = {"fitted": own.maxsub(crf.decode(crf.posterior(own.comparison)))}
        for mode in MODES:
            found[mode] = own.maxsub(own.comparison.path(settings[usable_mode(own.comparison, mode), group]))
        if depth == "all":
            control = case(pair, shuffled=True)
            found |= {label: control.maxsub(control.comparison.path(settings[label, group])) for label in CONTROLS}
            found |= {f"{mode}, Table 1": own.maxsub(own.comparison.path(TABLE_1[mode])) for mode in MODES}
            found["HHalign"] = homolog_pairs().hhalign_maxsub[pair]
        rows += [(pair, depth, label, value) for label, value in found.items()]
    return rows


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Means by depth, level and identity, each with a Wilcoxon test against the mode that it should beat."""
    pairs = homolog_pairs()
    rows = []
    bins = pd.cut(pairs.identity, [0, 10, 15, 20, 25], labels=["0–10", "10–15", "15–20", "20–25"])
    for depth, part in scores.groupby("rows", sort=False):
        wide = part.pivot(index="pair", columns="mode", values="maxsub")[part["mode"].unique()]
        for level in ("family", "superfamily", "all"):
            for identity in ("all", *bins.cat.categories):
                own = wide[((pairs.level == level) | (level == "all")) & ((bins == identity) | (identity == "all"))]
                for mode in own.columns if len(own) else ():
                    rival = AGAINST.get(mode, "ppa")
                    rival = rival if rival in own else "cmpa_ppa_ss"  # HHalign ran only on whole alignments
                    row = depth, level, identity, mode, len(own), own[mode].mean(), own[mode].sem()
                    is_tested = mode != rival and identity == "all"
                    test = (rival, scipy.stats.wilcoxon(own[mode], own[rival]).pvalue) if is_tested else (None, None)
                    rows.append(row + test)
    return pd.DataFrame(rows, columns=["rows", "level", "identity", "mode", "pairs", "maxsub", "error", "against", "p"])


def calibration() -> pd.DataFrame:
    """Of the fitted aligner's pairs at each confidence, the share that lies in MaxSub's set."""
    parts = []
    for pair, group in enumerate(groups()):
        own = case(pair)
        path = crf.decode(probability := crf.posterior(own.comparison))
        close = superpose(own.query, own.template, path).close
        parts.append(pd.DataFrame({"confidence": crf.confidence(probability[tuple(path.T)], group), "close": close}))
    table = pd.concat(parts)
    return table.groupby(pd.cut(table.confidence, np.linspace(0, 1, 6))).close.agg(["size", "mean"])


def tune_modes() -> dict[tuple[str, int | None], Scoring]:
    jobs = [(label, group) for label in (*MODES, *CONTROLS) for group in (*range(GROUPS), None)]
    jobs = [(label, group) for label, group in jobs if label in MODES or group is not None]
    settings = dict(zip(jobs, in_parallel(tuned, jobs, "tuning"), strict=True))
    defaults = {mode: {k: v and round(v, 3) for k, v in asdict(settings[mode, None]).items()} for mode in MODES}
    path_of(TUNED).write_text(json.dumps(defaults, indent=1) + "\n")
    print("Table 1\n" + markdown(pd.DataFrame(defaults).T.drop(columns="d0").rename_axis("mode")))
    return settings


def main() -> None:
    settings = tune_modes()
    rows = chain.from_iterable(in_parallel(measure, [(depth, settings) for depth in DEPTHS], "aligning"))
    table = summarise(pd.DataFrame(rows, columns=["pair", "rows", "mode", "maxsub"]))
    table.to_csv(path_of("homolog_benchmark.csv"), index=False, float_format="%.4g")
    for number, (depth, part) in enumerate(table.query("identity == 'all'").groupby("rows", sort=False), 2):
        tests = part.query("level == 'all'").set_index("mode")[["against", "p"]]
        means = part.pivot(index="mode", columns="level", values="maxsub").loc[tests.index]
        print(f"\nTable {number}: {depth} rows\n" + markdown(means.join(tests.assign(p=tests.p.map("{:.1g}".format)))))
    print("\n" + markdown(calibration()))
    CACHE.mkdir(parents=True, exist_ok=True)
    save(plot_maxsub_by_identity(table), CACHE.parent / "homologs.html", INLINE, "Figures 1 and 2")


if __name__ == "__main__":
    main()
