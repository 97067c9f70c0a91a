"""A mutational scan, from a table as people keep it. Errors leave the file's name to the caller."""

import csv
import re

import pandas as pd

from covarlab.errors import InputError, first_few
from covarlab.io.tables import parse_numbers, parse_table
from covarlab.io.variants import one_letter, parse_variant

MAX_BYTES = 500_000_000

_AMINO_ACID = r"([\W_]*(aa|res|residue|amino[\W_]*acid))?"
_TITLES = {
    "own": rf"(aa[\W_]*)?(wt|wild[\W_]*type|wild|ref|reference|from|native|original){_AMINO_ACID}",
    "number": r"((aa|res|residue|seq)[\W_]*)?(pos|position|site|number|num|resi|resid)|residue|i",
    "mutant": rf"(aa[\W_]*)?(mt|mut|mutant|mutation|mutated|alt|to|new|var|variant|sub|substitution){_AMINO_ACID}|aa",
}
_MEASUREMENTS = ("measured", "dms_score", "score", "fitness", "effect", "value", "activity", "ddg")
_NO_SUBSTITUTION = re.compile(r"(?i)^$|^_?(wt|wild[\W_]*type|sy|syn|synonymous|na|nan)$|del|ins|dup|fs|ext|=|\d[-_?]$")
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?\s?%?", re.IGNORECASE)


def parse_scan(text: str) -> pd.DataFrame:
    """The cells of a scan's table, by line. Its header is what stands above the first row that names a mutant."""
    lines = text.split("\n")
    first = next((k for k, line in enumerate(lines[:200]) if _names_a_mutant(_cells(line))), None)
    if first is None:
        raise InputError(
            "no row names a substitution and its measurement. Write them like M180T,0.7 or p.Met180Thr,0.7"
        )
    titled = [k for k in range(first) if _are_titles(_cells(lines[k]))]
    if not titled:
        raise InputError("its columns have no titles. Put a line such as 'mutant,measured' above them")
    rows = lines[titled[-1] :]
    if not re.search(r"[,;\t]", rows[0]):
        rows = ["\t".join(row.split()) for row in rows]
    return parse_table("\n" * titled[-1] + "\n".join(rows), _cells(rows[0])[:1])


def _cells(line: str) -> list[str]:
    """A line's cells that are not blank, by whichever delimiter it has."""
    delimiter = next((own for own in "\t;," if own in re.sub(r'"[^"]*"|\[[^]]*]', "", line)), " ")
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=delimiter), []) if cell.strip()]


def _are_titles(cells: list[str]) -> bool:
    has_a_value = any(_NUMBER.fullmatch(cell) or cell.lower() in ("na", "nan") for cell in cells)
    return len(cells) > 1 and not has_a_value and any(map(str.isalpha, "".join(cells)))


def _names_a_mutant(cells: list[str]) -> bool:
    in_columns = any(cell.removesuffix(".0").isdigit() for cell in cells) and any(map(one_letter, cells))
    return len(cells) > 1 and (in_columns or any(map(parse_variant, cells)))


def substitutions_in(table: pd.DataFrame, column: str | None) -> pd.DataFrame:
    """Each substitution that a table names, with its row's label as the index.

    The columns are the `variant` as written, `chain`, `own`, `number`, `mutant`, how many the variant has `together`,
    and what was `measured`. Rows of other kinds, such as deletions, are left out. `own` is "" if the table lacks it.
    """
    variants, used = _variants(table)
    parsed = variants.map(parse_variant)
    if len(unread := variants[parsed.isna() & ~variants.map(_NO_SUBSTITUTION.search).astype(bool)]):
        raise InputError(f"these rows name no variant: {some_rows(unread)}. Write them like M180T, or remove them")
    cells = table[_measurement(table.drop(columns=used), column)]
    measured = parse_numbers(cells.mask(cells.str.fullmatch(r"[-+]?inf(inity)?", case=False), ""))  # log(0 reads)
    rows = [
        {"row": row, "variant": variants[row], **vars(own), "together": len(variant), "measured": measured[row]}
        for row, variant in parsed.dropna().items()
        for own in variant
    ]
    if not rows:
        raise InputError("no row names a substitution. Write them like M180T or p.Met180Thr")
    return pd.DataFrame(rows).set_index("row").replace({"own": {"X": ""}})


def some_rows(cells: pd.Series) -> str:
    """The first few of some rows, with what each holds."""
    return first_few([f"row {row} ({cell})" for row, cell in cells.items()])


def _variants(table: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Each row's variant as text, and the columns that say it."""
    apart = {
        part: title for part, form in _TITLES.items() for title in table.columns[::-1] if re.fullmatch(form, title)
    }
    readable = table[:1000].map(lambda cell: parse_variant(cell) is not None).sum()
    if readable.any():
        return table[readable.idxmax()], [readable.idxmax(), *apart.values()]
    if not {"number", "mutant"} <= apart.keys():
        raise InputError(
            "no column holds variants such as M180T. Add one, or title three columns wildtype, position and mutant"
        )
    own = table[apart["own"]] if "own" in apart else "X"
    number = table[apart["number"]].str.removesuffix(".0")
    return (own + number + table[apart["mutant"]]).where(number != "", ""), list(apart.values())


def _measurement(table: pd.DataFrame, column: str | None) -> str:
    numeric = [title for title in table if table[title].str.fullmatch(_NUMBER).mean() > 0.3]
    if column is None:
        usual = [title for title in _MEASUREMENTS if title in numeric]
        if usual or len(numeric) == 1:
            return (usual or numeric)[0]
    elif (title := str(column).strip().lower()) in table:
        return title
    if not numeric:
        raise InputError("no column holds measurements. Add one of numbers")
    raise InputError(f"it is unclear which column was measured. Name one with column=, from: {', '.join(numeric)}")
