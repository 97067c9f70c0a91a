"""Each method's scores on the PSICOV set at several depths, kept on disk between runs."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from benchmarks.families import CACHE, family, index, structure_file
from benchmarks.folds import group_of, held_out
from covarlab.methods import resolve
from covarlab.methods.base import Fit
from covarlab.methods.consensus import Consensus
from covarlab.methods.scoring import score
from covarlab.msa.filters import resolve_filters
from covarlab.msa.sample import Sample
from covarlab.msa.selection import select
from covarlab.structure.distances import distances, points_of

DEPTHS = {"L/4": 0.25, "L": 1, "4L": 4, "full": np.inf}


@lru_cache(1)
def sample(name: str, depth: str) -> Sample:
    """The rows that `analyze` would score, of the family cut to a depth."""
    rows, columns = index("contacts").loc[name, ["sequences", "columns"]]
    selection = select(family(name, int(min(DEPTHS[depth] * columns, rows)))[0], 0, resolve_filters(None))
    (whole,) = selection.blocks
    return selection.sample(whole)


def fit(name: str, depth: str, method: str) -> Fit:
    """A method's fit under the default preset. A fitted method uses only the member that never saw the family's fold."""
    path = CACHE / "scores" / f"{name}-{'L' if method == 'esm2' else depth.replace('/', '_')}-{method}.npy"
    if path.exists():
        return Fit(*np.load(path).astype(float))
    own, *needed = resolve(method, "default")
    if isinstance(own, Consensus):
        own = replace(own, member=group_of(name))
    known = {other.label: fit(name, depth, other.label) for other in needed}
    found = score(sample(name, depth), [own], known=known)[method]
    if not isinstance(own, Consensus):  # that changes when it is fitted again
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.array([found.raw, found.score], np.float32))
    return found


@cache
def cb_distances(name: str) -> np.ndarray:
    """Columns × columns, in Å; NaN where the structure lacks a residue."""
    match = held_out(name, 1).seed.match(structure_file(name))
    points = points_of([match.chain.residues[k] for k in match.residues])
    return np.where(np.outer(*[match.residues >= 0] * 2), distances(points, points)[0], np.nan)


def long_range_precision(scores: np.ndarray, distance: np.ndarray, divisor: int) -> float:
    """The share of contacts among the top L / divisor pairs at separation 24 or more."""
    pairs = np.triu_indices(len(scores), 24)
    return float(np.mean(distance[pairs][np.argsort(-scores[pairs], kind="stable")[: len(scores) // divisor]] < 8))
