"""Large inputs: time and memory as rows and columns grow, and what `mi4d_sampled` keeps of `mi4d`."""

import io
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import covarlab as cl
from benchmarks.families import arsc_codes, family, index
from benchmarks.plain import plain_3d
from benchmarks.speed import measure, plain, seconds, seconds_once
from covarlab.methods import resolve
from covarlab.methods.scoring import score
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.sample import Sample

SHAPES = (300, 700), (5000, 400), (20_000, 500), (5000, 1500), (500_000, 50)


def tiled(rows: int, columns: int) -> np.ndarray:
    """Real columns at any size: the deepest families side by side."""
    rng = np.random.default_rng(0)
    parts: list[np.ndarray] = []
    for name in index("contacts").sequences.sort_values(ascending=False).index:
        if sum(part.shape[1] for part in parts) >= columns:
            break
        codes = family(name)[0].codes
        parts.append(codes[np.r_[0, 1 + rng.choice(len(codes) - 1, rows - 1, replace=rows > len(codes))]])
    return np.hstack(parts).take(np.arange(columns), axis=1)


def as_file(codes: np.ndarray) -> io.StringIO:
    return io.StringIO("".join(f">{k}\n{PROTEIN.decode(row)}\n" for k, row in enumerate(codes)))


def top(codes: np.ndarray, method: str) -> set[int]:
    scores = score(Sample(codes), resolve(method, "default"))[method].score
    return set(np.argsort(-scores[np.triu_indices(len(scores), 1)])[: len(scores)].tolist())


def default_analysis(shape: tuple[int, int]) -> tuple[float, float, float]:
    """The plain loop's seconds, and then `analyze`'s seconds and peak GB. Run it in a process of its own."""
    for rows in (40, 400):  # compile
        cl.analyze(as_file(tiled(rows, 100)), methods=["consensus", "gremlin", cl.MI3D(thirds=3)])
    unit = plain(plain_3d, family("2vxnA", 300)[0].codes)
    elapsed = seconds_once(partial(cl.analyze, as_file(tiled(*shape))))
    return unit, elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB


def main() -> None:
    print("| default `analyze` | seconds | plain loops | peak GB |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for (rows, columns), (unit, elapsed, peak) in zip(SHAPES, pool.map(default_analysis, SHAPES), strict=True):
            print(f"| {rows:,} × {columns:,} | {elapsed:.0f} | {elapsed / unit:.1f} | {peak:.1f} |", flush=True)
    print()
    print(f"Reading 100,000 × 500: {seconds_once(partial(cl.read_alignment, as_file(tiled(100_000, 500)))):.1f} s")
    many = tiled(50_000, 300)
    print(f"Weights at 50,000 × 300: {seconds(lambda: Sample(many).usual_weights):.1f} s")
    print(f"mi4d_sampled at 300 × 500: {measure('mi4d_sampled', tiled(300, 500))[1]}", flush=True)
    shallow = [family(name, 200)[0].codes for name in index("contacts").index[:5]]
    shares = [
        len(top(codes, "mi4d") & top(codes, "mi4d_sampled")) / codes.shape[1] for codes in (arsc_codes(), *shallow)
    ]
    print("Its share of mi4d's top L, on ArsC and five families:", *(f"{share:.0%}" for share in shares))

    print("\n| method | 300 × 250 | 3,000 × 250 | 300 × 1,000 |\n|---|---|---|---|")
    sizes = [tiled(*shape) for shape in ((300, 250), (3000, 250), (300, 1000))]
    for method in ("mi3d", "gremlin", "mfdca", "consensus"):
        print(f"| {method} | {' | '.join(measure(method, codes)[1] for codes in sizes)} |", flush=True)


if __name__ == "__main__":
    main()
