"""Each predictor's mean Spearman correlation with the scans. A fitted one never saw the scan's cluster."""

import time
from typing import Any

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.running import markdown, table_in_parallel
from benchmarks.scans import DEPTHS, groups, result, table
from covarlab.analysis.mutations import FITTED, effects_of

PEERS = {"gemme": "GEMME", "evmutation": "EVmutation", "rsalor": "RSALOR"}


def measure(job: tuple[str, int | None]) -> list[dict[str, Any]]:
    name, rows = job
    facts = index("scans").loc[name]
    measured = table(name)
    found = result(name, rows)
    common = {"measures": facts["measures"], "scan": name, "rows": str(rows or "all")}
    figures = []
    for label, own in (("with the structure", found), ("alone", found.drop_vars("structure"))):
        effects = effects_of(own, member=groups()[facts["cluster"]])
        for predictor, spearman in cl.compare_scan(effects, measured)["spearman"].items():
            if predictor in FITTED or label == "alone":
                figures.append(common | {"predictor": f"{predictor}, {label}", "spearman": spearman})
    predicted = measured[measured["mutant"].isin(cl.match_scan(effects, measured)["variant"])]
    figures.append(common | {"predictor": "(share of mutants predicted)", "spearman": len(predicted) / len(measured)})
    for column in PEERS.keys() & set(measured.columns if rows is None else ()):
        spearman = abs(predicted[column].corr(predicted["measured"], "spearman"))
        figures.append(common | {"predictor": PEERS[column], "spearman": spearman})
    return figures


def main() -> None:
    jobs = [(name, rows) for rows in DEPTHS for name in index("scans").index]
    figures = table_in_parallel(measure, jobs, "scans")
    for measures, own in figures.groupby("measures"):
        means = own.pivot_table("spearman", "predictor", "rows")[["all", "300", "30"]]
        error = own[own["rows"] == "all"].groupby("predictor")["spearman"].sem()
        print(f"\n{own['scan'].nunique()} scans of {measures}, by rows\n{markdown(means.assign(error=error))}")
    dhfr = figures[figures["scan"].str.startswith("DYR_ECOLI") & (figures["rows"] == "all")]
    print(f"\nDHFR\n{markdown(dhfr.set_index('predictor')[['spearman']])}")

    cl.mutations(cl.analyze(*family("1d1qA", 50), methods="gremlin"))  # compile
    start = time.perf_counter()
    deep = cl.analyze(*family("1d1qA"), methods="gremlin")
    analysed = time.perf_counter()
    cl.mutations(deep)
    seconds = time.perf_counter() - analysed
    print(f"\nAt 3,593 × 159, mutations takes {seconds:.2f} s, or {seconds / (analysed - start):.2f} of gremlin's time")


if __name__ == "__main__":
    main()
