"""Each method's scores on the PSICOV set at several depths, kept on disk between runs."""

from functools import cache

import numpy as np

import covarlab as cl
from benchmarks.families import CACHE, family, index
from covarlab.methods import resolve
from covarlab.methods.base import Combined, Fit
from covarlab.msa.filters import MIN_COVERAGE, coverage
from covarlab.msa.sample import Sample
from covarlab.scoring import score
from covarlab.structure.distances import distances, points_of

DEPTHS = {"L/4": 0.25, "L/2": 0.5, "L": 1, "2L": 2, "5L": 5, "full": np.inf}


def sample(name: str, depth: str) -> Sample:
    """The rows that `analyze` would score, of the family cut to a depth."""
    rows, columns = index("contacts").loc[name, ["sequences", "columns"]]
    codes = family(name, int(min(DEPTHS[depth] * columns, rows)))[0].codes
    return Sample(codes[coverage(codes, 20, np.zeros(columns)) >= MIN_COVERAGE])


def fit(name: str, depth: str, method: str) -> Fit:
    """A method's fit under the default preset."""
    chosen = resolve(method, "default")[0]
    if isinstance(chosen, Combined):
        return chosen.combine(sample(name, depth), [fit(name, depth, needed) for needed in chosen.inputs])
    path = CACHE / "scores" / f"{name}-{depth.replace('/', '_')}-{method}.npy"
    if not path.exists():
        found = score(sample(name, depth), [chosen])[method]
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.array([found.raw, found.score], np.float32))
    return Fit(*np.load(path).astype(float))


@cache
def cb_distances(name: str) -> np.ndarray:
    """Columns × columns, in Å. In this set, a residue's number is its column."""
    alignment, path = family(name, 1)
    size = alignment.codes.shape[1]
    points = points_of(cl.read_structure(path).chains[0].residues[:size])
    return distances(points, points)[0]


def long_range_precision(scores: np.ndarray, distance: np.ndarray, divisor: int) -> float:
    """The share of contacts among the top L / divisor pairs at separation 24 or more."""
    pairs = np.triu_indices(len(scores), 24)
    return float(np.mean(distance[pairs][np.argsort(-scores[pairs], kind="stable")[: len(scores) // divisor]] < 8))
