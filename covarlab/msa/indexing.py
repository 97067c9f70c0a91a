"""Which rows a mask, a slice, indices or names stand for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from covarlab.errors import InputError

RowChoice = int | np.integer | str | slice | Iterable[Any]


def chosen_rows(names: list[str], choice: RowChoice) -> np.ndarray:
    """The indices of the chosen rows, in order. Errors leave naming the alignment to the caller."""
    every = np.arange(len(names))
    if isinstance(choice, slice):
        try:
            return every[choice]
        except (TypeError, ValueError):
            raise InputError("a slice takes whole numbers, as in [:100]. Give names as a list") from None
    values = _as_array(choice, names)
    if not values.size:
        return every[:0]
    is_stored_mask = values.dtype == np.int8 and values.shape == every.shape and np.isin(values, (0, 1)).all()
    if values.ndim == 1 and (values.dtype == bool or is_stored_mask):  # a result's `row_used` is stored as 0 and 1
        if len(values) != len(names):
            raise InputError(f"the mask has {len(values):,} values for {len(names):,} rows. Give one for each row")
        return np.flatnonzero(values)
    if values.ndim == 1 and values.dtype.kind in "iu":
        if len(outside := values[(values < -len(names)) | (values >= len(names))]):
            raise InputError(f"there is no row {outside[0]}. Give indices from 0 to {len(names) - 1}")
        return every[values]
    if values.ndim == 1 and all(isinstance(value, str) for value in values):
        return _named(names, values.tolist())
    raise InputError("rows are chosen by True or False for each, by whole numbers or by names. Give one of these")


def _as_array(choice: Any, names: list[str]) -> np.ndarray:
    if isinstance(choice, tuple) and any(isinstance(axis, slice) for axis in choice):
        raise InputError("only rows can be chosen. For a stretch of columns, give analyze positions=(first, last)")
    if isinstance(choice, pd.Series) and pd.api.types.is_bool_dtype(choice) and choice.index.is_unique:
        for labels in (names, list(range(len(names)))):  # a mask from a sorted table still means its own rows
            if set(choice.index) == set(labels):
                choice = choice.loc[labels]
    if hasattr(choice, "__array__"):
        choice = np.asarray(choice)
        if choice.dtype != object:
            return np.atleast_1d(choice)
    values = list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    return np.array(values, object if any(isinstance(value, str) for value in values) else None)


def _named(names: list[str], wanted: list[str]) -> np.ndarray:
    """Every row that has one of the names, once."""
    rows = rows_by(names)
    if unknown := [name for name in wanted if name not in rows]:
        listed = ", ".join(map(repr, unknown[:5])) + (f" or {len(unknown) - 5:,} others" if len(unknown) > 5 else "")
        raise InputError(f"no row is named {listed}. Give whole names, such as {names[0]!r}")
    return np.array([k for name in dict.fromkeys(wanted) for k in rows[name]])


def rows_by(labels: Sequence[str]) -> dict[str, list[int]]:
    """The rows that have each label."""
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[label].append(row)
    return rows
