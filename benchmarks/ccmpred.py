"""The peer for gremlin and plmdca: CCMpred (Seemayer et al. 2014), built with OpenMP, if it is on the PATH."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from covarlab.msa.alphabet import PROTEIN

INSTALLED = bool(shutil.which("ccmpred"))


def scores(codes: np.ndarray, threads: int) -> np.ndarray:
    """Its corrected scores, at its default settings."""
    with tempfile.TemporaryDirectory() as folder:
        rows, matrix = Path(folder) / "family.aln", Path(folder) / "scores.mat"
        rows.write_text("".join(PROTEIN.decode(row) + "\n" for row in codes))
        subprocess.run(["ccmpred", "-t", str(threads), rows, matrix], capture_output=True, check=True)
        return np.loadtxt(matrix)
