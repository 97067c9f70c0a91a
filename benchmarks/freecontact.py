"""The peer for mfdca: Debian's freecontact, which needs libopenblas0 to be a fair one."""

import shutil
import subprocess

import numpy as np

from covarlab.msa.alphabet import PROTEIN

INSTALLED = bool(shutil.which("freecontact"))


def run(codes: np.ndarray, threads: int) -> str:
    text = "".join(PROTEIN.decode(row) + "\n" for row in codes)
    command = ["freecontact", "--parprof", "evfold", "--threads", str(threads)]
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def scores(codes: np.ndarray) -> np.ndarray:
    """Its corrected scores, above the diagonal."""
    i, j, score = np.loadtxt(run(codes, 1).splitlines(), usecols=(0, 2, 5)).T
    matrix = np.full((codes.shape[1],) * 2, -np.inf)
    matrix[i.astype(int) - 1, j.astype(int) - 1] = score
    return matrix
