"""The mutational scans, which are not part of this repository, with what covarlab knows of each."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

import covarlab as cl
from benchmarks.families import CACHE, DATA, family, index
from benchmarks.folds import GROUPS
from covarlab.analysis.evidence import potts_changes, protein_evidence
from covarlab.models.tolerance import Evidence
from covarlab.msa.alphabet import PROTEIN
from covarlab.result.layout import selection_of

DEPTHS = (30, 300, None)  # rows; None for all


@dataclass(frozen=True)
class Scan:
    """`measured` is L × 20 over the evidence's positions, NaN where nothing was."""

    name: str
    measures: str
    group: int
    evidence: Evidence
    measured: np.ndarray


@cache
def groups() -> dict[int, int]:
    """Each cluster's cross-validation group. Those with scans of function are dealt out first, then the largest."""
    scans = index("scans")
    counts = pd.crosstab(scans["cluster"], scans["measures"]).sort_values(
        ["function", "stability"], ascending=False, kind="stable"
    )
    found = {}
    loads = np.zeros((GROUPS, 2))
    for cluster, own in zip(counts.index, counts[["function", "stability"]].to_numpy(), strict=True):
        found[cluster] = int(np.lexsort(loads.T[::-1])[0] if own[0] else loads[:, 1].argmin())
        loads[found[cluster]] += own
    return found


def table(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "scans" / f"{name}.csv.gz")


def result(name: str, rows: int | None) -> xr.Dataset:
    """A scan's family, whole or cut to some rows, with gremlin and the structure. It is kept on disk between runs."""
    path = CACHE / "scans" / f"{name}-{rows or 'all'}.nc"
    if not path.exists():
        found = cl.analyze(*family(name, rows), methods="gremlin")
        path.parent.mkdir(parents=True, exist_ok=True)
        cl.save(found, path)
    return cl.load(path)


def scan(job: tuple[str, int | None]) -> Scan:
    """A scan at a depth. Of a protein with several domains, the one that was scored at the most positions."""
    name, rows = job
    found = result(name, rows)
    mutants = table(name)
    measured = np.full((found.sizes["i"], PROTEIN.gap), np.nan)
    numbers = mutants["mutant"].str[1:-1].astype(int)
    letters = "".join(mutants["mutant"].str[-1])
    measured[numbers - 1, PROTEIN.encode(letters)] = mutants["measured"]
    stretch, evidence = max(protein_evidence(found, potts_changes(found)), key=lambda own: len(own[0].columns))
    facts = index("scans").loc[name]
    positions = selection_of(found).columns.position[stretch.columns]
    return Scan(name, str(facts["measures"]), groups()[facts["cluster"]], evidence, measured[positions - 1])
