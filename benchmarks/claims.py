"""The first paper's claims about many families, on nine shallow families of the PSICOV set."""

import numpy as np
import xarray as xr

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.running import in_parallel, markdown


def analyze(job: tuple[str, int]) -> xr.Dataset:
    return cl.analyze(*family(*job), methods=["mi", "slpsicov", "hppca", "merged"], preset="paper")


def main() -> None:
    """Nine families of different folds, evenly spaced through the set, at 0.4 to 2 rows per column."""
    lengths = index("contacts").drop_duplicates("fold")["columns"]
    lengths = lengths.iloc[np.linspace(0, len(lengths) - 1, 9).astype(int)]
    jobs = list(zip(lengths.index, (lengths * np.linspace(0.4, 2, 9)).round().astype(int), strict=True))
    print(", ".join(f"{name} ({rows} rows)" for name, rows in jobs))
    print(markdown(cl.paper_claims(in_parallel(analyze, jobs, "families"))))


if __name__ == "__main__":
    main()
