"""How pairs stand to the consensus secondary structure of an RNA alignment, its `SS_cons` line."""

import numpy as np
import xarray as xr

from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.reference import base_pairs, reference_columns
from covarlab.result.layout import selection_of
from covarlab.result.settings import settings_of

LABELS = KNOWN, NEW, CROSSING = "in SS_cons", "new", "crossing"


def known_pairs(result: xr.Dataset) -> np.ndarray:
    """The positions i < j that `SS_cons` pairs, in the whole reference, scored or not: 2 × pairs."""
    if settings_of(result).alphabet is PROTEIN:
        return np.empty((2, 0), int)
    selection = selection_of(result)
    columns = reference_columns(selection.alignment, selection.reference)
    partners = base_pairs(selection.alignment, columns)
    return np.array([columns.position, partners])[:, columns.position < partners]


def crossings(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each pair has one end between another's two, and one beyond them, as in a pseudoknot: pairs × others."""
    i, j = np.sort(pairs, axis=0)[:, :, None]
    low, high = np.sort(others, axis=0)
    return ((i < low) & (low < j) & (j < high)) | ((low < i) & (i < high) & (high < j))


def labels_against(pairs: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each of 2 × pairs, whether it is one of the known pairs, crosses one, or does neither and is new."""
    i, j = np.sort(pairs, axis=0)[:, :, None]
    is_known = ((i == known[0]) & (j == known[1])).any(1)
    return np.select([is_known, crossings(pairs, known).any(1)], [KNOWN, CROSSING], NEW)
