"""Other programs' scores, as one more method in a result."""

import io
import re

import numpy as np
import pandas as pd
import xarray as xr

from covarlab import result as layout
from covarlab.errors import InputError
from covarlab.files import Source, read_text
from covarlab.methods.base import Fit

_MAX_BYTES = 1_000_000_000


def add_scores(result: xr.Dataset, source: Source, name: str | None = None, *, offset: int | None = None) -> xr.Dataset:
    """A new result with a CCMpred matrix, a plmc or EVcouplings table, or a CASP RR file as the method `name`.

    A table's residue letters fix its numbering. Without letters, `offset` is added to its numbers to give positions;
    it is needed only where the reference does not start at 1. Pairs that the file lacks are NaN, and never ranked.
    """
    file, text = read_text(source, _MAX_BYTES)
    name = name or file.split(".")[0] or "imported"
    if name in layout.methods_of(result):
        raise InputError(f"The result already has a method {name!r}. Give another name.")
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
    try:
        if len(lines) > 2 and len(lines) == len(lines[0].split()) and _is_matrix(lines):
            scores, is_probability = _from_matrix(result, np.loadtxt(lines)), False
        else:
            table, is_probability = _table(lines)
            scores = _from_table(result, table, offset)
    except InputError as error:
        raise InputError(f"{file}: {error}.") from None
    except (ValueError, KeyError, IndexError) as error:
        raise InputError(
            f"{file} is not a whole CCMpred matrix, plmc or EVcouplings table, or CASP RR file ({error}). Check the file."
        ) from None
    np.fill_diagonal(scores, np.nan)
    is_probability &= bool(np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1)
    fit = Fit(scores, scores, probability=scores if is_probability else None)
    return layout.with_method(result, name, fit, {"method": "imported", "source": file})


def _is_matrix(lines: list[str]) -> bool:
    """A list of pairs can be square too, but it starts with a residue's number."""
    return not re.match(r"[1-9]\d*\s|[A-Za-z]{1,2}\W|PFRMAT", lines[0])


def _from_matrix(result: xr.Dataset, matrix: np.ndarray) -> np.ndarray:
    """Its rows are the scored positions, the reference's residues, or the alignment's columns."""
    alignment, (sequence, start) = layout.alignment_of(result), layout.reference_sequence(result)
    columns, aligned = (
        layout.column_index(result, alignment),
        alignment.sequence(layout.settings(result)["reference_index"])[1],
    )
    readings = {
        len(sequence): result.i.values - start,
        np.count_nonzero(aligned >= 0): np.searchsorted(aligned[aligned >= 0], columns),
        alignment.codes.shape[1]: columns,
        len(columns): np.arange(len(columns)),
    }
    if len(matrix) not in readings:
        sizes = " or ".join(map(str, sorted(readings)))
        raise InputError(f"the matrix has {len(matrix)} rows, not {sizes}. Compute it from the same alignment")
    return ((matrix + matrix.T) / 2)[np.ix_(*[readings[len(matrix)]] * 2)]


def _table(lines: list[str]) -> tuple[pd.DataFrame, bool]:
    """Columns i, j and score, with letters A_i and A_j where the file has them; and whether it is CASP RR."""
    if re.search(r"\bi\W+(A_i\W+)?j\b|\bA_i\b", lines[0]):
        table = pd.read_csv(io.StringIO("\n".join(lines)), sep=None, engine="python")
        score = next((column for column in ("cn", "score", "probability") if column in table), "cn")
        return table.assign(score=table[score]), False
    rows = [line.split() for line in lines if line[0].isdigit()]
    if len(set(map(len, rows))) != 1:
        raise ValueError("its lines differ in their number of fields")
    if len(rows[0]) == 6 and not rows[0][1].isdigit():
        return pd.DataFrame(rows, columns=["i", "A_i", "j", "A_j", "zero", "score"]), False
    if len(rows[0]) not in (3, 5, 13):
        raise ValueError(f"its lines have {len(rows[0])} fields")
    if lines[0].startswith("PFRMAT") and not lines[-1].startswith("END"):
        raise ValueError("it has no END")
    table = pd.DataFrame([(*row[:2], row[4 if len(row) == 5 else 2]) for row in rows], columns=["i", "j", "score"])
    if sequence := "".join(line for line in lines if re.fullmatch(r"[A-Z]+", line) and line != "END"):
        table = table.assign(**{f"A_{end}": [sequence[int(k) - 1] for k in table[end]] for end in "ij"})
    return table, True


def _from_table(result: xr.Dataset, table: pd.DataFrame, offset: int | None) -> np.ndarray:
    (sequence, start), numbers = layout.reference_sequence(result), table[["i", "j"]].astype(int).to_numpy()
    letters = table.reindex(columns=["A_i", "A_j"]).to_numpy(object, na_value="-")
    known = {n: a for n, a in zip(numbers.ravel().tolist(), letters.ravel().tolist(), strict=True) if a.isalpha()}

    def fits(shift: int) -> bool:
        inside = start <= numbers.min() + shift and numbers.max() + shift < start + len(sequence)
        return inside and all(sequence[n + shift - start] in (a.upper(), "X") for n, a in known.items())

    anywhere = range(start - numbers.min(), start + len(sequence) - numbers.max()) if known else {0, start - 1}
    shifts = [shift for shift in (anywhere if offset is None else [offset]) if fits(shift)]
    if not shifts:
        raise InputError("its residues don't fit the reference's. Compute the scores for the same reference")
    if len(shifts) > 1:
        raise InputError(f"its numbers fit the reference in several ways. Give offset= as one of {sorted(shifts)[:5]}")
    a, b = (pd.Index(result.i.values).get_indexer(end + shifts[0]) for end in numbers.T)
    scores, inside = np.full((result.sizes["i"],) * 2, np.nan), (a >= 0) & (b >= 0) & (a != b)
    if not inside.any():
        raise InputError("none of its pairs is among the scored positions. Score other positions")
    scores[a[inside], b[inside]] = table["score"].astype(float)[inside]
    return np.fmax(scores, scores.T)
