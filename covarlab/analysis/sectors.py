"""Sectors: sets of conserved positions that vary together, by statistical coupling analysis."""

from functools import reduce
from numbers import Integral

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from covarlab.errors import InputError
from covarlab.models import sca
from covarlab.msa.sample import Sample
from covarlab.msa.selection import FEWEST_ROWS, Selection, reference_first
from covarlab.result import kinds
from covarlab.result.layout import offsets_in, selection_of
from covarlab.work import Workers

MOST_SECTORS = 10  # unless more are asked for
_MOST_COLUMN_GAPS, _MOST_ROW_GAPS = 0.4, 0.2
_FEWEST_COLUMNS = 5
_NULL_SIZE = 5e8  # rows × columns²
_LEAST_NULL_ROWS = 1000


def sectors(result: xr.Dataset, n: int | None = None) -> xr.Dataset:
    """Which sets of conserved positions vary together? Statistical coupling analysis, after Rivoire et al. 2016.

    The columns' covariances are weighted by conservation, and the largest modes of that matrix are turned into
    independent components. A sector is the positions that stand out in one. Shared ancestry makes sectors too, so see
    whether the rows' projections follow their function or their taxon. One sector is usually just the most conserved
    positions, which its `excess` near 1 gives away.

    Fragments are projected, but don't shape the sectors. Where different rows cover different chains or domains, only
    those that cover all are used. To study one alone, cut the result: `result.sel(i=part, j=part)`.

    Args:
        n: How many sectors to make. By default, one for each mode that is larger than independent columns give, up to
            10. That may be none.

    Returns:
        By `sector`, from 1 for the strongest, and position `i`: whether it is a `member`, and its `loading`. By
        `sector` and scored `row`, its `projection`; `row` is the index in the alignment, and has a `name`. Each
        sector's `excess` is its members' coupling over what they would have if they varied alone. Also the
        `matrix` by `i` and `j`, each `mode`'s `eigenvalue`, and the null's `threshold` for all modes but the first.
        Positions that never vary, or are over 40% gaps, are NaN and in no sector. `attrs` has the number of
        `significant_modes`, and of the `rows` behind the matrix and the `null_rows` behind the threshold.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> member = cl.sectors(result, n=3).member
        >>> triad = member.sel(i=[cl.position(result, name) for name in ("H57", "D102", "S195")])
        >>> bool(triad.all("i").any())
        True
    """
    selection = selection_of(result)
    alphabet = selection.alignment.alphabet
    offsets = offsets_in(selection, result)
    codes, weights = _covering_rows(selection, offsets)
    rows, columns = _usable(codes, weights, alphabet.gap)
    _check_size(n, int(columns.sum()), selection.alignment.source)
    codes, weights = codes[rows][:, columns], weights[rows]

    profile = sca.profile_of(codes, weights, alphabet)
    affordable = max(_LEAST_NULL_ROWS, int(_NULL_SIZE / codes.shape[1] ** 2))
    null_rows = min(max(round(weights.sum()), 1), affordable)  # fewer rows can only raise the threshold
    with Workers("sectors") as workers, threadpool_limits(1, "blas"):
        matrix = sca.coupling_matrix(codes, weights, alphabet, workers)
        null = sca.null_of(profile, null_rows, alphabet, workers)
        eigenvalues, modes = workers.call(sca.modes_of, matrix)
        significant = null.significant_modes(eigenvalues)
        components = sca.independent_components(modes[: n or min(significant, MOST_SECTORS)])
    members = sca.members_of(components, matrix)

    strength = sca.coupling_within(members, matrix)
    by_chance = sca.coupling_within(members, null.matrix)
    excess = strength / np.where(by_chance > 0, by_chance, np.nan)
    order = np.argsort(-strength, kind="stable")
    if n is None:
        order = order[members.sum(1)[order] > 1]
    components, members = components[order], members[order]

    scored = selection.alignment.codes[selection.rows][:, selection.columns.index[offsets[columns]]]
    projection = sca.project(scored, profile, components)
    lacks_sector = ~(members @ (scored != alphabet.gap).T) & members.any(1, keepdims=True)
    projection[lacks_sector] = np.nan

    positions = result.i.values[columns]
    names = np.array(selection.alignment.names)
    found = xr.Dataset(
        {
            "member": (("sector", "i"), members),
            "loading": (("sector", "i"), components),
            "excess": ("sector", excess[order]),
            "projection": (("sector", "row"), projection),
            "matrix": (("i", "j"), matrix),
            "eigenvalue": ("mode", eigenvalues),
            "threshold": null.threshold,
        },
        {
            "sector": np.arange(1, len(members) + 1),
            "mode": np.arange(1, len(eigenvalues) + 1),
            "i": positions,
            "j": positions,
            "row": selection.rows,
            "name": ("row", names[selection.rows]),
            "dropped_name": ("dropped_row", np.delete(names, selection.rows)),
        },
        {"significant_modes": significant, "rows": len(codes), "null_rows": null_rows},
    )
    found = found.reindex(i=result.i.values, j=result.j.values, fill_value={"member": False})
    return kinds.marked(found.assign_coords(result.i.coords).assign_coords(result.j.coords), kinds.SECTORS)


def all_names(found: xr.Dataset) -> list[str]:
    """The names of the alignment's rows, with those that were not scored, which a table of groups may rightly hold."""
    return [*found["name"].values.tolist(), *found["dropped_name"].values.tolist()]


def _covering_rows(selection: Selection, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes at these columns, and the weights, of the rows that cover every part in which they lie."""
    alignment = selection.alignment
    blocks = [block for block in selection.own_blocks if np.isin(block.parts, selection.part[offsets]).any()]
    if not blocks:
        raise InputError("This result has no positions left. Cut it less.")
    covers = reduce(np.logical_and, (np.isin(np.arange(len(alignment)), block.rows) for block in blocks))
    if len(blocks) > 1 and covers.sum() < FEWEST_ROWS:
        raise InputError(
            f"{alignment.source}: only {covers.sum()} row(s) cover all of its chains or domains, too few for sectors. "
            "Take one at a time, by cutting the result: result.sel(i=part, j=part)."
        )
    inside = np.concatenate([selection.inside(block) for block in blocks])
    rows = reference_first(covers, selection.reference)
    sample = Sample(alignment.codes[rows][:, selection.columns.index[inside]], alignment.alphabet)
    return sample.codes[:, np.searchsorted(inside, offsets)], sample.usual_weights


def _usable(codes: np.ndarray, weights: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Which rows and columns to use. Gaps come in stretches, whose columns would pass for a sector."""
    is_gap = codes == gap
    columns = np.average(is_gap, axis=0, weights=weights) <= _MOST_COLUMN_GAPS
    gaps = is_gap[:, columns].sum(1)
    rows = gaps <= max(_MOST_ROW_GAPS * columns.sum(), np.median(gaps))  # never fewer than half
    kinds_of_residue = np.array([len(np.unique(column[column != gap])) for column in codes[rows].T])
    return rows, columns & (kinds_of_residue > 1)


def _check_size(n: int | None, columns: int, source: str) -> None:
    if columns < _FEWEST_COLUMNS:
        raise InputError(
            f"{source}: only {columns} position(s) vary and are mostly free of gaps, too few for sectors. "
            "Use a longer stretch, or more varied and more complete rows."
        )
    if n is not None and not (isinstance(n, Integral) and 1 <= n <= columns // 2):
        raise InputError(f"There can't be {n!r} sectors. Give a whole number from 1 to {columns // 2}.")
