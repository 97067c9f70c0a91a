"""The reference families, which are not part of this repository."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import covarlab as cl
from covarlab.msa.alignment import Alignment

DATA = Path(os.environ.get("COVARLAB_DATA", Path(__file__).resolve().parents[2] / "shared"))
CACHE = Path(__file__).resolve().parents[1] / "build" / "cache"  # delete it after changing a method
COLLECTIONS = ("contacts", "homologs", "enzymes", "scans")


@cache
def index(collection: str) -> pd.DataFrame:
    """The families of one of the `COLLECTIONS`, by id."""
    return pd.read_csv(DATA / collection / "index.tsv", sep="\t", index_col="id")


def family(name: str, rows: int | None = None) -> tuple[Alignment, Path]:
    """A family of any collection, whole or cut to some rows, and its structure."""
    path, structure = paths(name)
    alignment = cl.read_alignment(path)
    return alignment.subsample(rows or len(alignment)), structure


def arsc_codes() -> np.ndarray:
    """The first paper's ArsC alignment: 294 × 138."""
    return cl.read_alignment(DATA / "arsc" / "ARSC_95.faln").codes[:, 2:140]


def homolog_pairs() -> pd.DataFrame:
    return pd.read_csv(DATA / "homologs" / "pairs.tsv", sep="\t")


def collection_of(name: str) -> str:
    return next(collection for collection in COLLECTIONS if name in index(collection).index)


def paths(name: str) -> tuple[Path, Path]:
    """A family's alignment and its structure."""
    collection = collection_of(name)
    suffix = "fasta" if collection == "homologs" else "aln"
    return DATA / collection / f"{name}.{suffix}.gz", DATA / collection / f"{name}.pdb.gz"


def structure_file(name: str) -> Path:
    _, structure = paths(name)
    return structure
