"""The reference families, which are not part of this repository, and helpers for working through them."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from tqdm import tqdm

import covarlab as cl
from covarlab.msa.alignment import Alignment

DATA = Path(os.environ.get("COVARLAB_DATA", Path(__file__).resolve().parents[2] / "shared"))
CACHE = Path(__file__).resolve().parents[1] / "build" / "cache"  # delete it after changing a method

T = TypeVar("T")
R = TypeVar("R")


def index(collection: str) -> pd.DataFrame:
    """The families of "contacts" or "homologs", by id, with their SCOP folds."""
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
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=_silence) as pool:
        return list(tqdm(pool.map(function, jobs), label, len(jobs), mininterval=10))


def _silence() -> None:
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115 (no progress bars; errors come back through the pool)


def markdown(table: pd.DataFrame, digits: int = 3) -> str:
    """A table as the docs hold it."""
    table = table.reset_index().map(lambda cell: f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell))
    lines = [map(str, table.columns), ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
