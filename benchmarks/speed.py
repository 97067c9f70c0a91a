"""Every method beside its baseline or peer, in one run; and each method's time, memory and estimate."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np

import covarlab as cl
from benchmarks import ccmpred, freecontact
from benchmarks.families import DATA, arsc_codes, family
from benchmarks.plain import plain_3d, plain_4d
from covarlab.methods import METHODS, resolve
from covarlab.methods.presets import PAPER
from covarlab.methods.scoring import estimate, score
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.sample import Sample


def seconds_once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work: Callable[[], object], budget: float = 3) -> float:
    """The least time of up to three runs; a long one is run once."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < budget:
        times.append(seconds_once(work))
    return min(times)


def measure(method: str, codes: np.ndarray) -> tuple[float, str]:
    """The time from the codes to the corrected scores, weights included; and a cell with memory and the estimate."""
    chosen = resolve(method, "default")

    def work() -> None:
        score(Sample(codes), chosen)

    tracemalloc.start()
    first = seconds_once(work)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    elapsed = first if first > 10 else seconds(work, 2)
    guess = estimate(chosen, codes.shape, PROTEIN)
    return elapsed, f"{elapsed:.2f} s, {peak / 1e6:,.0f} MB ({guess.seconds / elapsed:.1f}, {guess.bytes / peak:.1f})"


def plain(loop: Callable[..., float], codes: np.ndarray) -> float:
    sample = Sample(codes)
    columns, weights = np.ascontiguousarray(sample.codes.T, np.int64), sample.weights(0.9)
    loop(columns[:5].copy(), weights, 1e-5)
    return seconds(partial(loop, columns, weights, 1e-5))


def first_results() -> list[float]:
    """A new process's default result on ArsC with its structure: with nothing compiled, and then again."""
    code = "import sys, covarlab; covarlab.analyze(*sys.argv[1:])"
    command = [sys.executable, "-c", code, str(DATA / "arsc/ARSC_95.faln"), str(DATA / "arsc/1JZW.pdb")]
    with tempfile.TemporaryDirectory() as empty:
        run = partial(subprocess.run, command, env=os.environ | {"NUMBA_CACHE_DIR": empty}, check=True)
        return [seconds_once(run), seconds(run)]


def main() -> None:
    cases = {"ArsC": arsc_codes(), "shallow": family("2vxnA", 300)[0].codes, "deep": family("1d1qA")[0].codes}
    methods = [name for name in METHODS if "esm2" not in name and name != "merged"]
    for rows in (30, 300):  # compile
        score(Sample(cases["ArsC"][:rows, :30]), resolve(methods, "default"))
    ours = {}
    print("Time and peak memory; in brackets, their estimates as multiples.")
    print("| method | 294 × 138 | 300 × 249 | 3,593 × 159 |\n|---|---|---|---|")
    for method in methods:
        own = {case: measure(method, codes) for case, codes in cases.items() if method != "mi4d" or case == "ArsC"}
        ours[method] = {case: found[0] for case, found in own.items()}
        print(f"| {method} | {' | '.join(own[case][1] if case in own else '' for case in cases)} |", flush=True)

    unit = plain(plain_3d, cases["shallow"])
    peers = [("mi3d", "shallow", "plain loop", unit), ("mi3d", "deep", "plain loop", plain(plain_3d, cases["deep"]))]
    peers.append(("mi4d", "ArsC", "plain loop", plain(plain_4d, cases["ArsC"])))
    for case in ("shallow", "deep"):
        if ccmpred.INSTALLED:
            theirs = seconds(partial(ccmpred.scores, cases[case], 2))
            peers += [(name, case, "CCMpred", theirs) for name in ("gremlin", "plmdca")]
        if freecontact.INSTALLED:
            peers.append(("mfdca", case, "FreeContact", seconds(partial(freecontact.run, cases[case], 2))))
    print("\n| work | ours | peer | ratio |\n|---|---|---|---|")
    for method, case, peer, theirs in peers:
        own_time = ours[method][case]
        rows, columns = cases[case].shape
        print(
            f"| {method} at {rows:,} × {columns} | {own_time:.2f} s | {peer}, {theirs:.1f} s | {theirs / own_time:.1f}× |"
        )

    together = resolve(["mi", "slpsicov", "hppca", "mfdca", "merged"], "paper")
    print(f"\nAll but mi4d and psicov on ArsC: {seconds(lambda: score(Sample(cases['ArsC']), together, PAPER)):.1f} s")
    families = [cl.read_alignment(cl.example(name)[0]).subsample(500) for name in ("venom_protease", "collagenase")]
    cl.align(*(own.subsample(20) for own in families), mode="cmpa_ppa_ss")  # compile
    print(f"Aligning 500 × 234 to 500 × 230: {seconds(partial(cl.align, *families, mode='cmpa_ppa_ss')):.1f} s at most")
    print("First result: {:.1f} s on a new install, {:.1f} s later".format(*first_results()))


if __name__ == "__main__":
    main()
