"""The groups that a user has put an alignment's rows in, from a table as people keep it."""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from covarlab.errors import InputError, some
from covarlab.io.files import Source, read_text
from covarlab.io.row_names import RowNames
from covarlab.io.tables import DELIMITERS, MISSING, parse_table

GroupSource: TypeAlias = Source | pd.DataFrame | pd.Series | Mapping[Any, Any]

CATCH_ALL = ("else", "other", "others", "rest", "misc", "unknown", "unassigned", "unclassified")
MAX_BYTES = 100_000_000
_LEAST_MATCHED = 0.05  # of the table's names or of the alignment's, whichever are fewer
_NAME_TITLE = re.compile(r"(?i)name|id\b|acc|seq|entry|header|protein|gene")


@dataclass(frozen=True)
class Groups:
    """The `labels` by row name, from a `column` of the table `source`, and its names that are `unmatched` by any row."""

    source: str
    column: str
    labels: dict[str, str]
    unmatched: list[str]


def read_groups(groups: GroupSource, names: Iterable[str], column: str | None = None) -> dict[str, str]:
    """Each row's label, by the row's name. Rows without one are left out, and names without a row draw a warning."""
    return match_groups(groups, names, column).labels


def match_groups(groups: GroupSource, names: Iterable[str], column: str | None = None) -> Groups:
    """As `read_groups`, with the names that match no row."""
    rows = RowNames(names)
    in_memory = isinstance(groups, pd.DataFrame | pd.Series | Mapping)
    source, text = ("The groups", "") if in_memory else read_text(groups, MAX_BYTES)  # type: ignore[arg-type]
    try:
        table = _from_memory(groups, rows) if in_memory else _from_text(text, rows)
        if table.empty or table.shape[1] < 2:
            raise InputError("it needs a column of names and one of labels, as in the line 'P08692,bacteria'")
        at = _name_column(table, rows)
        _check_matches(table.iloc[:, at], rows)
        cells = _label_column(table, at, column)
        labels, unmatched = _labels(table.iloc[:, at], cells, rows)
    except InputError as error:
        raise InputError(f"{source}: {error}.") from None
    if unmatched:
        warnings.warn(
            f"{source}: {len(unmatched):,} name(s) match no row of the alignment, and are ignored: {some(unmatched)}.",
            stacklevel=3,
        )
    return Groups(source, str(cells.name), labels, unmatched)


def as_text(cell: Any) -> str:
    """A name or a label as text. Whole numbers lose the ".0" that pandas gives them in a column with blanks."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return re.sub(r"^(\d+)\.0$", r"\1", str(cell).strip())


def _from_memory(groups: Any, rows: RowNames) -> pd.DataFrame:
    """The cells as text. The index is a column too, unless it only counts the lines."""
    if isinstance(groups, Mapping):
        groups = pd.Series(dict(groups), dtype=object)
    table = groups.explode().to_frame() if isinstance(groups, pd.Series) else groups
    is_counter = pd.api.types.is_integer_dtype(table.index) and table.index.name is None
    needs_index = True
    if table.shape[1] > 1 and is_counter:
        in_cells = max(rows.count(cells.map(as_text)) for _, cells in table.items())
        needs_index = in_cells < rows.count(table.index.to_series().map(as_text)) / 2
    if needs_index:
        table = table.reset_index(allow_duplicates=True)
    return table.astype(object).map(as_text).rename(columns=as_text)


def _from_text(text: str, rows: RowNames) -> pd.DataFrame:
    """The cells under their titles, which are "column 1" and so on if it has none."""
    splits = [_cells(text, delimiter) for delimiter in DELIMITERS[::-1] if delimiter in text]
    splits = splits or [_cells(re.sub(r"(?m)^ *(\S+) +", r"\1\t", text), "\t")]

    def fit(table: pd.DataFrame) -> tuple[int, int]:
        labelled = table[(table != "").sum(axis="columns") > 1]
        return max((rows.count(cells) for _, cells in labelled.items()), default=0), len(labelled)

    table = max(splits, key=fit)
    if text.count('"') % 2 and table.map(lambda cell: "\n" in cell).to_numpy().any():
        raise InputError("a quotation mark is never closed, and so hides the lines after it. Close or remove it")
    if table.shape[1] < 2:
        return table
    at = _name_column(table, rows)
    header = _header(table, at, rows)
    if header is None:
        return table
    titles = table.loc[header].tolist()
    body = table[(table.index > header) & (table != titles).any(axis="columns")]
    is_a_cell_short = not titles[-1] and not text.split("\n")[header - 1].endswith(tuple(DELIMITERS))
    if is_a_cell_short and at == 0 and not _NAME_TITLE.search(titles[0]):  # R gives the column of names no title
        titles = ["", *titles[:-1]]
    return body.set_axis(titles, axis="columns")


def _cells(text: str, delimiter: str) -> pd.DataFrame:
    """The cells, by line from 1. It is not yet known whether any line holds titles, so these are made up."""
    width = 2 + max(line.count(delimiter) for line in text.split("\n"))
    titles = [f"column {k}" for k in range(1, width + 1)]
    table = parse_table(delimiter.join(titles) + "\n" + text, titles[:1])
    return table.loc[:, (table != "").any()].set_axis(table.index - 1).map(as_text)


def _header(table: pd.DataFrame, at: int, rows: RowNames) -> Any:
    """The line of the titles, if any. It stands above the first that names a row, and holds no other line's label."""
    names = table.iloc[:, at]
    first = next((k for k, name in enumerate(names) if rows.find(name)), 1)
    others = table.drop_duplicates().drop(columns=table.columns[at])
    is_filled = others != ""
    is_repeat = others.apply(lambda cells: cells.duplicated(keep=False)) & is_filled
    may_be_titles = is_filled.any(axis="columns") & ~is_repeat.any(axis="columns")
    lines = [line for line in table.index[:first] if may_be_titles.get(line)]
    return max(lines, key=lambda line: (is_filled.loc[line].sum(), bool(_NAME_TITLE.search(names[line]))), default=None)


def _name_column(table: pd.DataFrame, rows: RowNames) -> int:
    """The place of the column that names most rows or, if none does, that looks most like names."""
    fits = [(rows.count(cells), cells.nunique()) for _, cells in table.items()]
    return fits.index(max(fits))


def _check_matches(cells: pd.Series, rows: RowNames) -> None:
    names = cells[cells != ""].unique().tolist()
    matched = rows.count(cells)
    if not matched or matched < _LEAST_MATCHED * min(len(names), len(rows.names)):
        strangers = [name for name in names if not rows.find(name)]
        raise InputError(
            f"{matched} of its {len(names):,} names match a row. It has {some(strangers, 2)}, where the alignment has "
            f"{some(list(rows.names), 2)}. Name the rows as the alignment does"
        )


def _label_column(table: pd.DataFrame, at: int, column: str | None) -> pd.Series:
    """The column with this title or, by default, the first that puts rows together."""
    others = [cells for k, (_, cells) in enumerate(table.items()) if k != at]
    if column is None:
        # Line numbers and descriptions differ on every line.
        plausible = [cells for cells in others if cells.name and (cells != "").any()]
        grouping = [cells for cells in plausible if len(cells) < 4 or cells[cells != ""].duplicated().any()]
        return (grouping or plausible or others)[0]
    for cells in others:
        if str(cells.name).lower() == as_text(column).lower():
            return cells
    titles = [str(cells.name) for cells in others if cells.name]
    raise InputError(f"it has no column of labels titled {column!r}. Choose from: {some(titles, 20)}")


def _labels(names: pd.Series, cells: pd.Series, rows: RowNames) -> tuple[dict[str, str], list[str]]:
    """Each row's label, and the labelled names that match no row."""
    labels: dict[str, str] = {}
    unmatched = []
    for name, label in zip(names, cells, strict=True):
        if not name or label.lower() in (*MISSING, "<na>"):
            continue
        found = rows.find(name)
        if not found:
            unmatched.append(name)
        for row in found:
            if labels.setdefault(row, label) != label:
                raise InputError(f"the row {row} is labelled both {labels[row]!r} and {label!r}. Keep one")
    if not labels:
        raise InputError("none of the rows that it names has a label. Fill them in, or choose another column=")
    return labels, list(dict.fromkeys(unmatched))
