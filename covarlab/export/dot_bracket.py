"""An RNA's pairs in dot-bracket notation."""

import string

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.base_pairs import KNOWN, LABELS, crossings
from covarlab.errors import InputError
from covarlab.msa.alphabet import PROTEIN
from covarlab.result.layout import reference_sequence
from covarlab.result.settings import settings_of

_BRACKETS = ["()", "[]", "{}", "<>", *(letter + letter.lower() for letter in string.ascii_uppercase)]


def dot_bracket(result: xr.Dataset, pairs: pd.DataFrame) -> str:
    """A title that counts the pairs, the whole reference, and its marks. A base keeps only its best pair."""
    made = settings_of(result)
    if made.alphabet is PROTEIN:
        raise InputError(
            f"Dot-bracket is for RNA, and {made.alignment} holds proteins. Write the pairs as .csv or .rr."
        )
    pairs = pairs.sort_values("rank", kind="stable") if "rank" in pairs else pairs
    pairs = pairs.drop_duplicates(["i", "j"])
    kept = pairs[_first_of_each_base(pairs)]
    ends = np.sort(kept[["i", "j"]].to_numpy(int)).T
    labels = kept["ss_cons"].to_numpy() if "ss_cons" in kept else np.full(len(kept), "")

    sequence, start = reference_sequence(result)
    marks = np.full(len(sequence), ".")
    for (i, j), level in zip(ends.T - start, _levels(ends, labels == KNOWN), strict=True):
        marks[[i, j]] = list(_BRACKETS[level])

    title = f">{made.reference} {len(kept)} pairs"
    if "ss_cons" in kept:
        title += f": {', '.join(f'{np.count_nonzero(labels == label)} {label}' for label in LABELS)}"
    if len(kept) < len(pairs):
        title += f"; {len(pairs) - len(kept)} more share a base with a better one"
    return f"{title}\n{sequence}\n{''.join(marks)}\n"


def _first_of_each_base(pairs: pd.DataFrame) -> np.ndarray:
    taken: set[int] = set()
    is_kept = np.zeros(len(pairs), bool)
    for k, ends in enumerate(pairs[["i", "j"]].to_numpy().tolist()):
        if taken.isdisjoint(ends):
            taken.update(ends)
            is_kept[k] = True
    return is_kept


def _levels(ends: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Which brackets each pair gets; those of one kind never cross. Known pairs choose first, then the least knotted."""
    crosses = crossings(ends, ends)
    levels = np.full(len(crosses), -1)
    for k in np.lexsort((crosses.sum(1), ~is_known)):
        free = np.setdiff1d(np.arange(len(_BRACKETS)), levels[crosses[k]])
        if not len(free):
            raise InputError(f"These pairs cross too often for {len(_BRACKETS)} kinds of bracket. Write fewer of them.")
        levels[k] = free[0]
    return levels
