"""Other programs' scores, as more methods in a result."""

import re

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.errors import InputError
from covarlab.io.files import Source, read_text
from covarlab.methods.base import Fit
from covarlab.methods.records import IMPORTED, MethodRecord
from covarlab.result import layout
from covarlab.result.score_files import Listing, parse_listing
from covarlab.result.score_numbering import Offset, positions_of
from covarlab.result.settings import settings_of

_MAX_BYTES = 1_000_000_000


def add_scores(result: xr.Dataset, source: Source, name: str | None = None, *, offset: Offset = None) -> xr.Dataset:
    """Put another program's scores beside ours, to rank, draw and compare them in the same way.

    Residue letters in the file must be the reference's, and they fix its numbering. Pairs that the file lacks are
    NaN, and never ranked. `probability` is filled only from a file that says it holds probabilities.

    Args:
        source: A CCMpred matrix, a plmc or EVcouplings list, CASP RR, or a table with the columns i, j and score.
        name: What to call the method; by default, the file's name. A table's several methods are called as in
            "name_mi3d", and an RR file's later models as in "name_2".
        offset: What to add to the file's numbers to give positions, where that is in doubt. For a file with chains,
            it can be one for each, as in {"A": 0, "B": 120}.

    Returns:
        A new result, with the file's methods after its own.
    """
    taken = layout.methods_of(result)
    file, text = read_text(source, _MAX_BYTES)
    name = name or file.split(".")[0] or "imported"
    text = re.sub(r"(?m)^[ \t]*#(?![,;\t]).*", "", text)  # comments; a lone # is a column's title
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    try:
        if _is_matrix(lines):
            fits = {"": _from_matrix(result, lines)}
        else:
            fits = _from_listing(result, parse_listing(text), offset)
    except InputError as error:
        raise InputError(f"{file}: {error}.") from None
    for method, fit in fits.items():
        label = f"{name}_{method}" if method and len(fits) > 1 else name
        if label in taken:
            raise InputError(f"The result already has a method {label!r}. Give another name.")
        result = layout.with_method(result, label, fit, MethodRecord(IMPORTED, {"source": file}))
    return result


def _is_matrix(lines: list[str]) -> bool:
    """A list of pairs can be square too, but it starts with a title or a residue's number."""
    is_square = len(lines) > 2 and len(lines) == len(lines[0].split())
    return is_square and bool(re.match(r"(?i)([-+]?\d*\.\d+(e[-+]?\d+)?|0|nan)\s", lines[0]))


def _from_matrix(result: xr.Dataset, lines: list[str]) -> Fit:
    """Its rows are the scored positions, the reference's residues, or the alignment's columns."""
    try:
        matrix = np.loadtxt(lines)
    except ValueError as error:
        raise InputError(f"it is not a whole CCMpred matrix ({error}). Check the file") from None
    alignment = layout.alignment_of(result)
    sequence, start = layout.reference_sequence(result)
    columns = layout.column_index(result, alignment)
    aligned = alignment.sequence(settings_of(result).reference_index)[1]
    readings = {
        len(sequence): result.i.values - start,
        np.count_nonzero(aligned >= 0): np.searchsorted(aligned[aligned >= 0], columns),
        alignment.codes.shape[1]: columns,
        len(columns): np.arange(len(columns)),
    }
    if len(matrix) not in readings:
        sizes = " or ".join(map(str, sorted(readings)))
        raise InputError(f"the matrix has {len(matrix)} rows, not {sizes}. Compute it from the same alignment")
    rows = readings[len(matrix)]
    scores = ((matrix + matrix.T) / 2)[np.ix_(rows, rows)]
    np.fill_diagonal(scores, np.nan)
    if np.isnan(scores).all():
        raise InputError("the matrix holds no scores. Compute it again")
    return Fit(scores, scores)


def _from_listing(result: xr.Dataset, listing: Listing, offset: Offset) -> dict[str, Fit]:
    """One fit for each of the file's methods."""
    a, b = (result.indexes["i"].get_indexer(end) for end in positions_of(result, listing, offset).T)
    pairs = listing.pairs.assign(a=a, b=b)[(a >= 0) & (b >= 0) & (a != b)]
    if pairs.empty:
        raise InputError("none of its pairs is among the scored positions. Score other positions")

    def symmetric(own: pd.DataFrame, column: str) -> np.ndarray:
        """A pair that is listed both ways round, or for several copies of a chain, keeps its highest value."""
        matrix = np.full((result.sizes["i"],) * 2, np.nan)
        np.fmax.at(matrix, (own["a"].to_numpy(), own["b"].to_numpy()), own[column].to_numpy())
        return np.fmax(matrix, matrix.T)

    fits = {}
    for method in listing.pairs["method"].unique():
        own = pairs[pairs["method"] == method]
        scores = symmetric(own, "score")
        is_probability = own["probability"].dropna().between(0, 1).all()
        fits[method] = Fit(scores, scores, probability=symmetric(own, "probability") if is_probability else None)
    return fits
