"""The reference families, which are not part of this repository."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import covarlab as cl
from covarlab.msa.alignment import Alignment

DATA = Path(os.environ.get("COVARLAB_DATA", Path(__file__).resolve().parents[2] / "shared"))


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
