"""Working through many families, and printing what was found."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from tqdm import tqdm

from benchmarks.folds import GROUPS

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(function: Callable[[T], R], jobs: Sequence[T], label: str) -> list[R]:
    """Many small jobs go faster on one process to a core than on threads."""
    os.environ.update(NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    with ProcessPoolExecutor(
        len(jobs) if len(jobs) <= GROUPS else None, mp_context=get_context("spawn"), initializer=_silence
    ) as pool:
        return list(tqdm(pool.map(function, jobs), label, len(jobs), mininterval=10))


def table_in_parallel(function: Callable[[T], Iterable[Any]], jobs: Sequence[T], label: str) -> pd.DataFrame:
    """One table of the rows that all the jobs give."""
    return pd.DataFrame([row for rows in in_parallel(function, jobs, label) for row in rows])


def _silence() -> None:
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115 (no progress bars; errors come back through the pool)


def markdown(table: pd.DataFrame, digits: int = 3) -> str:
    """A table as the docs hold it."""
    table = table.reset_index().map(lambda cell: f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell))
    lines = [map(str, table.columns), ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
