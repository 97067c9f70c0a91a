"""The reference families, which are not part of this repository, and helpers for working through them."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from tqdm import tqdm

import covarlab as cl
from covarlab.homology.family import Family, read_family
from covarlab.msa.alignment import Alignment

DATA = Path(os.environ.get("COVARLAB_DATA", Path(__file__).resolve().parents[2] / "shared"))
CACHE = Path(__file__).resolve().parents[1] / "build" / "cache"  # delete it after changing a method
GROUPS = 5

T = TypeVar("T")
R = TypeVar("R")


@cache
def index(collection: str) -> pd.DataFrame:
    """The families of "contacts", "homologs" or "enzymes", by id."""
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


def files(name: str) -> tuple[Path, Path, int]:
    """The alignment, the structure and the cross-validation group of a family of either collection."""
    collection, suffix = ("contacts", "aln") if name in index("contacts").index else ("homologs", "fasta")
    group = fold_groups()[index(collection).fold[name]]
    return DATA / collection / f"{name}.{suffix}.gz", DATA / collection / f"{name}.pdb.gz", group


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
