"""Long-range precision of every method on the PSICOV set, at N = L."""

import sys

import pandas as pd

from benchmarks.families import in_parallel, index, markdown
from benchmarks.scores import cb_distances, fit, long_range_precision
from covarlab.methods import METHODS


def measure(job: tuple[str, str, str]) -> dict[str, object]:
    name, depth, method = job
    scores = fit(*job).score
    found = {label: long_range_precision(scores, cb_distances(name), k) for label, k in (("top L/5", 5), ("top L", 1))}
    return {"method": method, "depth": depth, **found}


def main() -> None:
    jobs = [(name, "L", method) for method in sys.argv[1:] or METHODS for name in index("contacts").index]
    table = pd.DataFrame(in_parallel(measure, jobs, "scoring"))
    print(markdown(table.groupby("method", sort=False).mean(numeric_only=True)))
    print(f"CCMpred, top L/5: {index('contacts').ccmpred_shallow_precision.mean():.3f}")


if __name__ == "__main__":
    main()
