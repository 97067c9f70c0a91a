"""The reference families, which are not part of this repository, and helpers for working through them."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyhmmer
from pyhmmer.easel import TextMSA, TextSequence
from tqdm import tqdm

import covarlab as cl
from covarlab.homology.family import Family, read_family
from covarlab.io.files import write_text
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import PROTEIN

DATA = Path(os.environ.get("COVARLAB_DATA", Path(__file__).resolve().parents[2] / "shared"))
CACHE = Path(__file__).resolve().parents[1] / "build" / "cache"  # delete it after changing a method
GROUPS = 5
COLLECTIONS = ("contacts", "homologs", "enzymes", "scans")

T = TypeVar("T")
R = TypeVar("R")


@cache
def index(collection: str) -> pd.DataFrame:
    """The families of one of the `COLLECTIONS`, by id."""
    return pd.read_csv(DATA / collection / "index.tsv", sep="\t", index_col="id")


def family(name: str, rows: int | None = None) -> tuple[Alignment, Path]:
    """A family of the PSICOV set, whole or cut to some rows, and its structure."""
    alignment = cl.read_alignment(DATA / "contacts" / f"{name}.aln.gz")
    return alignment.subsample(rows or len(alignment)), DATA / "contacts" / f"{name}.pdb.gz"


def arsc_codes() -> np.ndarray:
    """The first paper's ArsC alignment: 294 × 138."""
    return cl.read_alignment(DATA / "arsc" / "ARSC_95.faln").codes[:, 2:140]


def in_parallel(function: Callable[[T], R], jobs: Sequence[T], label: str) -> list[R]:
    """Many small jobs go faster on one process to a core than on threads."""
    os.environ.update(NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    with ProcessPoolExecutor(
        len(jobs) if len(jobs) <= GROUPS else None, mp_context=get_context("spawn"), initializer=_silence
    ) as pool:
        return list(tqdm(pool.map(function, jobs), label, len(jobs), mininterval=10))


def _silence() -> None:
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115 (no progress bars; errors come back through the pool)


def markdown(table: pd.DataFrame, digits: int = 3) -> str:
    """A table as the docs hold it."""
    table = table.reset_index().map(lambda cell: f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell))
    lines = [map(str, table.columns), ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@cache
def fold_groups() -> dict[str, int]:
    """Each SCOP fold's cross-validation group. Folds are dealt out, largest first, to keep the groups even."""
    sizes = pd.concat([homolog_pairs().fold, index("homologs").fold, *[index("contacts").fold] * 3]).value_counts()
    groups = {}
    loads = np.zeros(GROUPS)
    for fold, size in sorted(sizes.items(), key=lambda item: (-item[1], item[0])):
        groups[str(fold)] = int(loads.argmin())
        loads[loads.argmin()] += size
    return groups


def homolog_pairs() -> pd.DataFrame:
    return pd.read_csv(DATA / "homologs" / "pairs.tsv", sep="\t")


def collection_of(name: str) -> str:
    return next(collection for collection in COLLECTIONS if name in index(collection).index)


def paths(name: str) -> tuple[Path, Path]:
    """The alignment and the structure of a family of any collection."""
    collection = collection_of(name)
    suffix = "fasta" if collection == "homologs" else "aln"
    return DATA / collection / f"{name}.{suffix}.gz", DATA / collection / f"{name}.pdb.gz"


def files(name: str) -> tuple[Path, Path, int]:
    """A family's alignment, its structure, and a cross-validation group that it is in."""
    return *paths(name), groups_of(name)[0]


def groups_of(name: str) -> tuple[int, ...]:
    """The members of each ensemble that must not see a family. There are several if its relatives' folds differ."""
    collection = collection_of(name)
    if collection in ("enzymes", "scans"):
        return _cluster_groups(collection)[index(collection).cluster[name]]
    return (fold_groups()[index(collection).fold[name]],)


@cache
def _cluster_groups(collection: str) -> dict[int, tuple[int, ...]]:
    """A cluster is in all its relatives' groups. The others are dealt out, from the longest, by turns."""
    table = index(collection)
    relatives = table.relatives.dropna().str.split(",") if collection == "enzymes" else _relatives_of_scans()
    found = {}
    for cluster, own in relatives.explode().dropna().groupby(table.cluster):
        found[int(cluster)] = tuple(sorted({group for name in own for group in groups_of(name)}))
    lengths = table.groupby("cluster")["columns"].max().drop(list(found)).sort_values(ascending=False, kind="stable")
    return found | {cluster: (turn % GROUPS,) for turn, cluster in enumerate(lengths.index)}


def unrelated_enzymes() -> list[str]:
    """Those with no relative among the families of "contacts" and "homologs"."""
    return index("enzymes").index[index("enzymes").relatives.isna()].tolist()


@cache
def never_fitted() -> list[str]:
    """Some enzymes that no member of `consensus` sees, to measure the mean of all five, which users get."""
    alone = index("enzymes").drop_duplicates("cluster", keep=False).index
    return [name for name in unrelated_enzymes() if name in alone and name not in _relatives_of_scans().sum()][::5]


def _relatives_of_scans() -> pd.Series:
    """The families of the other collections whose first rows each scan's profile finds, at E < 0.001."""
    path = CACHE / "relatives_of_scans.json"
    if not path.exists():
        amino = pyhmmer.easel.Alphabet.amino()
        seeds: list[Any] = [
            TextSequence(name=name, sequence=cl.read_alignment(paths(name)[0]).sequence(0)[0]).digitize(amino)
            for collection in COLLECTIONS[:-1]
            for name in index(collection).index
        ]
        profiles = []
        for name in index("scans").index:
            codes = cl.read_alignment(paths(name)[0]).subsample(300).codes
            rows = [TextSequence(name=str(k), sequence=PROTEIN.decode(row)) for k, row in enumerate(codes)]
            scan = TextMSA(name=name, sequences=rows).digitize(amino)
            profiles.append(pyhmmer.plan7.Builder(amino).build_msa(scan, pyhmmer.plan7.Background(amino))[0])
        searches = pyhmmer.hmmsearch(profiles, seeds, E=0.001)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps([[hit.name for hit in hits] for hits in searches]))
    return pd.Series(json.loads(path.read_text()), index("scans").index)


@cache
def held_out(name: str, rows: int | None = None) -> Family:
    """A family, whole or cut to some rows, that is seen only by networks which were fitted without its fold."""
    path, _, group = files(name)
    alignment = cl.read_alignment(path)
    return replace(read_family(alignment.subsample(rows or len(alignment))), member=group)


@cache
def trace(name: str) -> np.ndarray:
    """The Cα positions along a family's seed."""
    return held_out(name).seed.trace(files(name)[1])
