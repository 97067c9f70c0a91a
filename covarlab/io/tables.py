"""Tables and their numbers, as spreadsheets save them. Errors leave the file's name to the caller."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice

import pandas as pd

from covarlab.errors import InputError

DELIMITERS = ",;\t"
_MOST_TITLE_ROWS = 200
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
# A number with a decimal point, or a decimal comma. The other mark may group its thousands.
_WITH_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?%?"
_WITH_COMMA = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?%?"


def parse_table(text: str, required: Collection[str]) -> pd.DataFrame:
    """Read a table whose cells are separated by commas, semicolons or tabs.

    Whatever stands above the header is skipped, as are blank rows, repeats of the header, and untitled columns.

    Args:
        text: The file's text.
        required: Titles that the table must have. The header is the first line that holds them all, in any case.

    Returns:
        The cells as stripped text, "" where blank, under lower-case titles. The index is each row's line in the file.
    """
    header = find_header(text, required)
    if header is None:
        raise InputError(f"no line holds the column titles {', '.join(required)}. Put them above their columns")
    skipped, delimiter = header
    reader = csv.reader(islice(io.StringIO(text), skipped, None), delimiter=delimiter, skipinitialspace=True)
    lines = {}
    try:
        for row in reader:
            lines[skipped + reader.line_num] = [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"line {skipped + reader.line_num} can't be read ({error}). Check its quotes") from None

    heading = lines.pop(min(lines))
    titles = [title.lower() for title in heading]
    if repeated := [title for title in titles if title and titles.count(title) > 1]:
        raise InputError(f"several columns are titled {repeated[0]!r}. Keep or rename one")
    rows = {}
    for line, cells in lines.items():
        if any(cells[len(titles) :]):
            raise InputError(
                f"line {line} has more cells than the header. Put quotes around a cell that holds {delimiter!r}"
            )
        if cells != heading:
            rows[line] = (cells + [""] * len(titles))[: len(titles)]
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=titles, dtype=str)
    table = table.drop(columns="", errors="ignore")
    return table[(table != "").any(axis="columns")]


def find_header(text: str, required: Collection[str]) -> tuple[int, str] | None:
    """How many lines stand above the header, and what separates its cells. None if no line holds the titles."""
    wanted = {title.lower() for title in required}
    for skipped, line in enumerate(text.split("\n", _MOST_TITLE_ROWS)[:_MOST_TITLE_ROWS]):
        widths = {}
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
            if wanted <= {cell.strip().lower() for cell in cells}:
                widths[delimiter] = len(cells)
        if widths:
            return skipped, max(widths, key=widths.__getitem__)
    return None


def parse_numbers(cells: pd.Series) -> pd.Series:
    """Read a column of numbers, written with decimal points or decimal commas, or as percentages.

    Args:
        cells: A column from `parse_table`.

    Returns:
        Floats, NaN where a cell is blank or says that its value is missing.
    """
    text = cells.str.lower().str.replace("\N{MINUS SIGN}", "-").str.replace(" %", "%")
    text = text[~text.isin(MISSING)]
    with_point, with_comma = (text.str.fullmatch(form, flags=re.ASCII) for form in (_WITH_POINT, _WITH_COMMA))

    def refusal(rows: pd.Series, cause: str) -> InputError:
        line = rows.idxmax()
        return InputError(f"line {line} has {cells[line]!r} as its {cells.name}, which {cause}")

    if (neither := ~with_point & ~with_comma).any():
        raise refusal(neither, "is not a number. Correct it")
    if not with_point.all() and not with_comma.all():
        raise refusal(~with_point, "has a decimal comma, among decimal points. Use one of them throughout")
    if with_point.all() and with_comma.all() and (commas := text.str.contains(",")).any():
        raise refusal(commas, "may be in thousands or have a decimal comma. Write it with no comma")

    plain = text.str.replace(",", "") if with_point.all() else text.str.replace(".", "").str.replace(",", ".")
    numbers = plain.str.removesuffix("%").astype(float)
    return numbers.mask(plain.str.endswith("%"), numbers / 100).reindex(cells.index)
