"""How often `summary` says that a family's own crystal structure disagrees with it somewhere."""

import pandas as pd

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.folds import group_of
from benchmarks.running import in_parallel, markdown


def is_flagged(job: tuple[str, int | None]) -> bool:
    name, rows = job
    result = cl.analyze(*family(name, rows), methods=cl.Consensus(member=group_of(name)))
    return bool(cl.support(result).attrs["disagreements"])


def main() -> None:
    """The thresholds were chosen on every third family and some of the enzymes, which are left out here."""
    domains = index("contacts").index.difference(index("contacts").index[::3])
    enzymes = index("enzymes").query("relatives.isna()")
    enzymes = enzymes.index.difference(enzymes.query("`columns` < 420").index[::2])
    sets = {"domains, 60 rows": (domains, 60), "domains, 600 rows": (domains, 600), "enzymes": (enzymes, None)}
    counts = {}
    for label, (names, rows) in sets.items():
        flagged = in_parallel(is_flagged, [(name, rows) for name in names], label)
        counts[label] = {"families": len(flagged), "flagged": sum(flagged)}
    print(markdown(pd.DataFrame(counts).T))


if __name__ == "__main__":
    main()
