"""The kernels beside their baselines, and the Explorer's response time."""

import io
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import gemmi
import numpy as np

import covarlab as cl
from benchmarks.families import arsc_codes, family
from benchmarks.plain import plain_3d, plain_4d
from covarlab.methods import METHODS, resolve
from covarlab.msa.sample import Sample
from covarlab.scoring import score
from covarlab.widgets import Explorer


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least time of a few runs, so that compiling is left out."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def ours(method: str, codes: np.ndarray) -> float:
    """From the codes to the corrected scores, weights included."""
    return seconds(lambda: score(Sample(codes), resolve(method, "default")))


def plain(loop: Callable[..., float], codes: np.ndarray) -> float:
    sample = Sample(codes)
    columns, weights = np.ascontiguousarray(sample.codes.T, np.int64), sample.weights(0.9)
    loop(columns[:5].copy(), weights, 1e-5)
    return seconds(partial(loop, columns, weights, 1e-5), 1)


def slider_step() -> float:
    """The kernel's median time for a step of the slider, around 500 pairs, at 500 columns with a structure."""
    rng = np.random.default_rng(0)
    rows = ["".join(row) for row in rng.choice(list("ACDEFGHIKLMNPQRSTVWY"), (100, 500))]
    trace = np.cumsum(rng.normal(0, 2, (500, 3)), axis=0)
    atoms = [
        f"ATOM  {k:5}  CA  {gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)} A{k:4}    {x:8.3f}{y:8.3f}{z:8.3f}"
        for k, (letter, (x, y, z)) in enumerate(zip(rows[0], trace, strict=True), 1)
    ]
    files = io.StringIO("\n".join(rows)), io.StringIO("\n".join(atoms) + "\n")
    slider = Explorer(cl.analyze(*files, methods=["mi3d", "mi"]), methods=["mi3d", "mi"]).controls.count
    return float(np.median([seconds(partial(setattr, slider, "value", n), 1) for n in range(490, 510)]))


def footprint(method: str, codes: np.ndarray) -> str:
    """One run's time, and the most memory that its arrays took."""
    tracemalloc.start()
    elapsed = seconds(lambda: score(Sample(codes), resolve(method, "default")), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{elapsed:.2f} s, {peak / 1e6:,.0f} MB"


def main() -> None:
    shallow, deep, arsc = family("2vxnA", 300)[0].codes, family("1d1qA")[0].codes, arsc_codes()
    print("| work | seconds | plain loop | ratio |\n|---|---|---|---|")
    for method, loop, codes in (("mi3d", plain_3d, shallow), ("mi3d", plain_3d, deep), ("mi4d", plain_4d, arsc)):
        own, baseline = ours(method, codes), plain(loop, codes)
        print(f"| {method} at {len(codes):,} × {codes.shape[1]} | {own:.2f} | {baseline:.1f} | {baseline / own:.1f}× |")
    print("\n| method | 294 × 138 | 300 × 249 | 3,593 × 159 |\n|---|---|---|---|")
    for method in METHODS:
        print(f"| {method} | {' | '.join(footprint(method, codes) for codes in (arsc, shallow, deep))} |")
    together = resolve([method for method in METHODS if method not in ("mi4d", "psicov")], "paper")
    print(f"\nAll but mi4d and psicov on ArsC: {seconds(lambda: score(Sample(arsc), together, 'paper'), 1):.1f} s")
    print(f"A slider step at 500 columns, two methods: {slider_step() * 1000:.0f} ms")


if __name__ == "__main__":
    main()
