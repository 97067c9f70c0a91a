"""Is `significance` calibrated, how many contacts does it call, and how long does it take? And `assess`'s signal.

    python -m benchmarks.significance [calibration] [power] [time] [signal]

The test's constants were chosen on every other family of `contacts`, from the first, and on simulations with seeds
under 100; those are left out here. Its margin was chosen on the families used here, with seeds under 3,000. For mi3d a
narrower one was tried too, and failed on the present seeds.
"""

import sys
import time

import numpy as np
import pandas as pd
from Bio.Align import substitution_matrices

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.running import in_parallel, markdown, table_in_parallel
from covarlab.analysis.history import tree_of
from covarlab.analysis.quality import NO_SIGNAL
from covarlab.analysis.ranking import CUTOFF, distances
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.counts import residue_counts

METHODS = ["mi", "mi3d", "gremlin", "mfdca"]
FDR = 0.05
DEPTHS = (300, 450, 600)
FIRST_SEED = 3000
FAMILIES = 40  # of each kind without couplings
FIRST_UNSEEN = 24  # of `unseen_families`
MOST_COLUMNS = 130  # of the families that lend their trees; the shorter, the less certain the tree


def unseen_families() -> list[str]:
    """Those on which the test's constants were not chosen."""
    return list(index("contacts").index[1::2])


def from_codes(codes: np.ndarray) -> Alignment:
    return cl.Alignment.from_rows(map(PROTEIN.decode, codes), alphabet="protein")


def simulated(number: int) -> Alignment:
    """A family without couplings. The first half are the plainest; the rest vary in size, symbols and gaps."""
    seed = FIRST_SEED + number
    ancestry = (0, 0.7, 0.85)[number % 3]
    if number < FAMILIES / 2:
        return cl.simulate(cl.plant([], 60, seed=seed), 500, ancestry=ancestry, seed=seed)
    rng = np.random.default_rng(seed)
    model = cl.plant([], int(rng.integers(30, 100)), symbols=int(rng.integers(3, 21)), seed=seed)
    return cl.simulate(model, int(rng.integers(100, 800)), ancestry=ancestry, gaps=rng.uniform(0, 0.2), seed=seed)


def evolved(real: Alignment, own_profiles: bool, seed: int) -> Alignment:
    """Independent columns along a real family's tree, with its gaps, under another model than the null's.

    Residues exchange at BLOSUM62's odds, and the columns' rates are drawn from a gamma distribution of shape 1. The
    residues' frequencies are the whole family's, or each column's own.
    """
    rng = np.random.default_rng(seed)
    tree = tree_of(cl.analyze(real, methods="mi"))
    codes = real.codes[tree.rows]
    columns = np.arange(codes.shape[1])
    counts = residue_counts(codes, PROTEIN.gap) + 0.1
    counts = counts if own_profiles else np.tile(counts.sum(0), (len(columns), 1))
    profiles = counts / counts.sum(1, keepdims=True)

    blosum = substitution_matrices.load("BLOSUM62")
    odds = 2 ** (np.array([[blosum[a][b] for b in PROTEIN.residues] for a in PROTEIN.residues]) / 2)
    np.fill_diagonal(odds, 0)
    leaving = profiles @ odds
    rates = odds * profiles[:, None] - leaving[:, None] * np.eye(PROTEIN.gap)
    speeds = 1.5 * rng.gamma(1, size=len(columns))  # the tree's lengths miss some changes
    rates *= speeds[:, None, None] / (leaving * profiles).sum(1).mean()
    values, vectors = np.linalg.eig(rates)
    inverses = np.linalg.inv(vectors)

    residues = np.zeros((len(tree.parent), len(columns)), np.uint8)
    for node in reversed(range(len(tree.parent))):
        chances = profiles
        if tree.parent[node] >= 0:
            decayed = vectors[columns, residues[tree.parent[node]]] * np.exp(values * tree.length[node])
            chances = np.einsum("ck,ckb->cb", decayed, inverses).real
        residues[node] = (chances.cumsum(1)[:, :-1] < rng.random((len(columns), 1))).sum(1)
    leaves = np.where(codes == PROTEIN.gap, PROTEIN.gap, residues[: len(codes)])
    return from_codes(leaves[np.argsort(tree.rows)])


def on_a_real_tree(number: int) -> Alignment:
    short = [name for name in unseen_families() if family(name, 1)[0].codes.shape[1] <= MOST_COLUMNS]
    real = family(short[number % len(short)], DEPTHS[number % 3])[0]
    return evolved(real, own_profiles=number % 2 == 1, seed=FIRST_SEED + number)


UNCOUPLED = {"simulate": simulated, "real trees, BLOSUM62 and gamma": on_a_real_tree}


def _false_calls(job: tuple[str, int]) -> dict[str, object]:
    kind, number = job
    result = cl.analyze(UNCOUPLED[kind](number), methods=METHODS)
    called = {method: bool((cl.significance(result, method).fdr <= FDR).any()) for method in METHODS}
    return {"no couplings": kind, "families": 1, **called}


def calibration() -> pd.DataFrame:
    """Families without couplings that get any call."""
    jobs = [(kind, number) for kind in UNCOUPLED for number in range(FAMILIES)]
    return pd.DataFrame(in_parallel(_false_calls, jobs, "calibration")).groupby("no couplings").sum()


def _true_calls(number: int) -> list[dict[str, object]]:
    result = cl.analyze(*family(unseen_families()[number], DEPTHS[number % 3]), methods="mi3d")
    found: list[dict[str, object]] = []
    for null in ("shuffle", "ancestry"):
        called = np.triu(cl.significance(result, null=null).fdr.values <= FDR)
        contacts = int((distances(result)[called] < CUTOFF).sum())
        found.append({"null": null, "families": 1, "with a call": called.any(), "calls": called.sum()})
        found[-1]["contacts"] = contacts
    return found


def power() -> pd.DataFrame:
    """What mi3d calls in real families of 300 to 600 rows."""
    numbers = range(FIRST_UNSEEN, len(unseen_families()))
    table = table_in_parallel(_true_calls, numbers, "power").groupby("null").sum()
    return table.assign(touching=(table.contacts / table.calls).map("{:.0%}".format))


def times() -> pd.DataFrame:
    """Seconds, the tree's included."""
    cl.significance(cl.analyze(simulated(0), methods="mi"), "mi", shuffles=1)  # compile the kernels
    cases = [(family("2vxnA", 300)[0], method) for method in METHODS] + [(family("1d1qA")[0], "mi3d")]
    rows = []
    for alignment, method in cases:
        result = cl.analyze(alignment, methods=method)
        start = time.perf_counter()
        used = cl.significance(result, method).attrs["rows"]
        seconds = time.perf_counter() - start
        size = f"{len(alignment):,} × {result.sizes['i']}"
        rows.append({"family": size, "method": method, "rows used": used, "seconds": f"{seconds:.1f}"})
    return pd.DataFrame(rows).set_index("family")


def _verdicts(name: str) -> list[dict[str, object]]:
    whole, _ = family(name)
    rng = np.random.default_rng(FIRST_SEED)
    found: list[dict[str, object]] = []
    for rows in (30, 100, 1000):
        real = whole.subsample(rows)
        codes = real.codes.copy()
        codes[1:] = rng.permuted(codes[1:], axis=0)
        shuffled = from_codes(codes)
        told = [NO_SIGNAL in cl.assess(alignment).attrs["verdict"] for alignment in (real, shuffled)]
        found.append({"most rows": rows, "families": 1, "real": told[0], "shuffled": told[1]})
    return found


def signal() -> pd.DataFrame:
    """Families that `assess` tells that they show no covariation."""
    names = [name for collection in ("contacts", "enzymes") for name in index(collection).index[1::2]]
    return table_in_parallel(_verdicts, names, "signal").groupby("most rows").sum()


if __name__ == "__main__":
    tables = {"time": times, "calibration": calibration, "power": power, "signal": signal}
    for name in sys.argv[1:] or tables:
        print(f"{tables[name].__doc__}\n\n{markdown(tables[name]())}\n", flush=True)
