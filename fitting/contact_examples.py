"""What the contact networks are fitted on: every family with a structure, at several depths, kept in build/cache."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.families import CACHE
from benchmarks.folds import groups_of, held_out
from benchmarks.scores import cb_distances
from covarlab import ESM2, MI, MfDCA
from covarlab.methods.pair_features import describe_pairs, language_channel
from covarlab.methods.scoring import fitted_columns
from covarlab.models import local_structure
from covarlab.models.networks import channels_of, digests, load, side_by_side
from covarlab.msa.sample import Sample
from covarlab.work import Workers

_MOST_ROWS = 4000
_ROWS_PER_COLUMN = [(0.1, 0.6), (0.3, 1.5), (0.6, 3), (3, 60)]
_LARGEST_SHARES = [0.4, 0.6, 0.8, 1]  # of a family's rows, so that a shallow one's examples still differ
_HANDFUL = 2, 30  # rows
UNIT = 20  # the pairs' features are stored as bytes, in so many steps to 1


@dataclass(frozen=True, eq=False)
class Example:
    """A family at one depth. `columns` are those that were fitted, and `depth` is the effective rows."""

    name: str
    groups: tuple[int, ...]
    rows: int
    depth: float
    columns: np.ndarray
    positions: np.ndarray
    inputs: dict[str, dict[str, int]]
    path: Path

    def pairs(self, stretches: list[slice], with_language: bool) -> np.ndarray:
        """The features of the pairs among some stretches of the columns, as bytes."""
        stored = np.load(self.path, mmap_mode="r")
        pairs = np.concatenate([np.concatenate([stored[a, b] for b in stretches], 1) for a in stretches])
        if not with_language:
            return pairs
        own = self.columns[np.r_[tuple(stretches)]]
        return np.dstack([pairs, language_map(self.name)[np.ix_(own, own)]])

    def distances(self, stretches: list[slice]) -> np.ndarray:
        own = self.columns[np.r_[tuple(stretches)]]
        return _distances(self.name)[np.ix_(own, own)]


def examples(name: str) -> list[Example]:
    """A family with a handful of rows, and then at rising depths."""
    family = held_out(name)
    codes = family.codes[family.whole_rows]
    rng = np.random.default_rng(list(name.encode()))
    most = min(len(codes), _MOST_ROWS)
    handful, *per_column = np.exp(rng.uniform(*np.log([_HANDFUL, *_ROWS_PER_COLUMN]).T))
    depths = [handful, *np.minimum(codes.shape[1] * np.array(per_column), most * np.array(_LARGEST_SHARES))]
    _folder().mkdir(parents=True, exist_ok=True)
    np.save(_folder() / f"{name}.npy", cb_distances(name).astype(np.float16))
    return [
        _example(name, codes[np.r_[0, 1 + rng.choice(len(codes) - 1, rows - 1, replace=False)]], family.member)
        for rows in np.unique(np.clip(depths, 2, most).astype(int))
    ]


def _example(name: str, codes: np.ndarray, member: int | None) -> Example:
    whole = Sample(codes)
    sample = whole.columns(kept := fitted_columns(whole))
    raws = {method.name: method.fit(sample).raw for method in (MI(), MfDCA(zpx=False))}
    with Workers("features") as workers:
        pairs = describe_pairs(sample, np.arange(kept.sum()), raws, workers)
    positions = local_structure.features(sample.codes, load("local_structure", member))
    path = _folder() / f"{name}-{len(codes)}.npy"
    np.save(path, _as_bytes(side_by_side(pairs)))
    inputs = {"pairs": channels_of(pairs), "positions": channels_of(positions)}
    depth = sample.usual_weights.sum()
    return Example(
        name, groups_of(name), len(codes), depth, np.flatnonzero(kept), side_by_side(positions), inputs, path
    )


@cache
def language_map(name: str) -> np.ndarray:
    path = _folder() / f"{name}-esm2.npy"
    if not path.exists():
        np.save(path, _as_bytes(np.nan_to_num(language_channel(ESM2().fit(Sample(held_out(name).codes[:2])).raw))))
    return np.load(path)


@cache
def _distances(name: str) -> np.ndarray:
    return np.load(_folder() / f"{name}.npy")


@cache
def _folder() -> Path:
    return CACHE / "consensus" / digests(["local_structure"])["local_structure"]  # the features depend on it


def _as_bytes(features: np.ndarray) -> np.ndarray:
    return (features * UNIT).round().clip(-127, 127).astype(np.int8)
