"""Large inputs: time and memory as rows and columns grow, and what sampling and thinning cost in accuracy."""

import io
import resource
from functools import partial

import numpy as np

import covarlab as cl
from benchmarks.families import arsc_codes, family, index
from benchmarks.scores import cb_distances, long_range_precision
from benchmarks.speed import measure, seconds
from covarlab.methods import resolve
from covarlab.methods.scoring import score
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.sample import Sample
from covarlab.msa.selection import LEAST_THINNED, thinned


def tiled(rows: int, columns: int) -> np.ndarray:
    """Real columns at any size: the deepest families side by side."""
    rng, parts = np.random.default_rng(0), []
    for name in index("contacts").nlargest(8, "sequences").index:
        codes = family(name)[0].codes
        parts.append(codes[np.r_[0, 1 + rng.choice(len(codes) - 1, rows - 1, replace=rows > len(codes))]])
    return np.hstack(parts).take(np.arange(columns), axis=1)


def as_file(codes: np.ndarray) -> io.StringIO:
    return io.StringIO("".join(f">{k}\n{PROTEIN.decode(row)}\n" for k, row in enumerate(codes)))


def top(codes: np.ndarray, method: str) -> set[int]:
    scores = score(Sample(codes), resolve(method, "default"))[method].score
    return set(np.argsort(-scores[np.triu_indices(len(scores), 1)])[: len(scores)].tolist())


def main() -> None:
    elapsed = seconds(partial(cl.analyze, as_file(tiled(20_000, 500))), 1e-9)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB
    print(f"The default analyze at 20,000 × 500: {elapsed:.0f} s, {peak:.1f} GB", flush=True)
    print(f"Reading 100,000 × 500: {seconds(partial(cl.read_alignment, as_file(tiled(100_000, 500))), 1e-9):.1f} s")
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

    methods, found = resolve(["consensus", "mfdca"], "default"), []
    for name in index("contacts").nlargest(6, "sequences").index:
        codes = family(name)[0].codes
        fits = [score(Sample(codes[rows]), methods) for rows in (slice(None), thinned(codes, LEAST_THINNED))]
        found.append(
            [
                [long_range_precision(own[m].score, cb_distances(name), 1) for own in fits]
                for m in ("consensus", "mfdca")
            ]
        )
    print(f"\nTop-L precision on the six deepest families, whole and thinned to {LEAST_THINNED:,} rows")
    print("consensus {:.3f}, {:.3f}; mfdca {:.3f}, {:.3f}".format(*np.mean(found, axis=0).ravel()))


if __name__ == "__main__":
    main()
