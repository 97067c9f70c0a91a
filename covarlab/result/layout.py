"""The result's layout: building the Dataset, and reading back the inputs that it holds."""

import gzip
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.methods.base import Fit
from covarlab.msa.alignment import Alignment, encoded
from covarlab.msa.alphabet import ALPHABETS
from covarlab.msa.formats import Parsed
from covarlab.msa.reference import CHAIN_NAMES, Columns, base_pairs, first_position, reference_columns
from covarlab.msa.selection import Block, Selection, reference_first
from covarlab.structure.reading import Structure, parse_structure

FORMAT_VERSION = 2
PAIR = ("i", "j")


def new_result(selection: Selection, fits: Mapping[str, Fit], unscored: Mapping[Block, str]) -> xr.Dataset:
    """The scores with their labels, the alignment, and which of its rows and columns were scored."""
    alignment, columns = selection.alignment, selection.columns
    stored: dict[str, Any] = {"names": alignment.names, "rows": alignment.rows, "annotations": alignment.annotations}
    stored["aligned"] = None if alignment.aligned is None else alignment.aligned.tolist()
    result = _scores(fits, columns.position).assign(alignment=("alignment_byte", pack(json.dumps(stored))))
    result = with_selection(result, selection, unscored).assign_attrs(format_version=FORMAT_VERSION)
    return with_labels(
        result,
        chain=np.array(list(CHAIN_NAMES))[columns.chain],
        number=columns.number,
        residue=columns.residue,
        column=columns.column,
        pdb_residue=np.full(len(columns), ""),
        secondary_structure=np.full(len(columns), ""),
        plddt=np.full(len(columns), np.nan),
        paired_with=base_pairs(alignment, columns),
    )


def with_selection(result: xr.Dataset, selection: Selection, unscored: Mapping[Block, str]) -> xr.Dataset:
    """A result that records which rows and columns were scored together, and why any blocks were not."""
    alignment, columns = selection.alignment, selection.columns
    block_rows = np.array([np.isin(np.arange(len(alignment)), block.rows) for block in selection.blocks], np.int8)
    part = np.full(alignment.codes.shape[1], -1, np.int16)
    part[columns.index] = selection.part
    parts = [
        {"chain": CHAIN_NAMES[own.chain[0]], "first": own.position[0], "last": own.position[-1], "size": len(own)}
        for own in (columns[selection.part == k] for k in np.unique(selection.part))
    ]
    blocks = [
        {
            "pairs": block.pairs,
            "rows": len(block.rows),
            "effective_rows": selection.sample(block).usual_weights.sum(),
            "thinned_from": block.thinned_from,
            "unscored": unscored.get(block),
        }
        for block in selection.blocks
    ]
    result = result.assign(
        row_used=("row", block_rows.max(0)), block_rows=(("block", "row"), block_rows), part=("aligned_column", part)
    ).assign_attrs(
        reference=alignment.names[selection.reference],
        rows=len(selection.rows),
        fragments_dropped=selection.fragments,
        effective_rows=selection.effective_rows,
    )
    thinned_from = len(alignment) - selection.fragments - selection.filtered
    is_thinned = any(block.thinned_from for block in selection.blocks)
    return with_settings(result, parts=parts, blocks=blocks, thinned_from=thinned_from if is_thinned else None)


def _scores(fits: Mapping[str, Fit], positions: np.ndarray) -> xr.Dataset:
    blank, dims = np.full((len(positions),) * 2, np.nan), ("algorithm", *PAIR)
    variables = {
        "score": (dims, [fit.score for fit in fits.values()]),
        "raw": (dims, [fit.raw for fit in fits.values()]),
        "probability": (dims, [blank if fit.probability is None else fit.probability for fit in fits.values()]),
    }
    return xr.Dataset(variables, {"algorithm": np.array(list(fits), str), "i": positions, "j": positions})


def with_method(result: xr.Dataset, label: str, fit: Fit, made: Mapping[str, Any]) -> xr.Dataset:
    """A result with one more method, and how it was `made`."""
    added = _scores({label: fit}, result.i.values)
    wider = result.reindex(algorithm=np.array([*methods_of(result), label], str))
    wider = wider.assign({name: wider[name].fillna(added[name].reindex_like(wider[name])) for name in added})
    return with_settings(wider, methods=settings(result)["methods"] | {label: made})


def with_labels(result: xr.Dataset, **labels: np.ndarray) -> xr.Dataset:
    """Add coordinates, each in an `_i` and a `_j` form."""
    return result.assign_coords({f"{name}_{axis}": (axis, values) for name, values in labels.items() for axis in PAIR})


def pack(text: str) -> np.ndarray:
    """Text as gzip bytes."""
    return np.frombuffer(gzip.compress(text.encode(), 1, mtime=0), np.uint8)


def _unpack(stored: xr.DataArray) -> str:
    return gzip.decompress(stored.values.tobytes()).decode()


def settings(result: xr.Dataset) -> dict[str, Any]:
    """Every setting that made a result."""
    return json.loads(result.attrs["settings"])


def with_settings(result: xr.Dataset, **changes: Any) -> xr.Dataset:
    merged = json.loads(result.attrs.get("settings", "{}")) | changes
    return result.assign_attrs(settings=json.dumps(merged, default=lambda value: value.tolist()))


def check_result(result: xr.Dataset) -> None:
    """Refuse a result that was cut wrongly: its matrices must stay square, with i and j alike."""
    if not isinstance(result, xr.Dataset) or not {"algorithm", *PAIR} <= set(result.dims):
        raise InputError(
            "This needs what analyze() or load() returned. To keep one method, give a list: sel(algorithm=['mi3d'])."
        )
    if not (result.indexes["i"].equals(result.indexes["j"]) and result.indexes["i"].is_monotonic_increasing):
        raise InputError("This result's i and j differ, or are out of order. Cut both alike: sel(i=part, j=part).")


def methods_of(result: xr.Dataset) -> list[str]:
    check_result(result)
    return [str(name) for name in result.algorithm.values]


def check_method(result: xr.Dataset, method: str | None) -> str:
    """A method that the result holds; by default, its first."""
    method = methods_of(result)[0] if method is None else method
    check_choice("method", method, methods_of(result))
    return method


def has_structure(result: xr.Dataset) -> bool:
    return "structure" in result


def need_structure(result: xr.Dataset) -> None:
    if not has_structure(result):
        raise InputError("This needs a structure, and the result has none. Add one with with_structure().")


def index_of(result: xr.Dataset, position: int) -> int:
    """The array offset of a position."""
    found = np.flatnonzero(result.i.values == position)
    if not len(found):
        raise InputError(
            f"Position {position!r} was not scored. The positions run from {result.i.values[0]} to "
            f"{result.i.values[-1]}; position(result, ...) converts a number in the structure."
        )
    return int(found[0])


def alignment_of(result: xr.Dataset) -> Alignment:
    """The whole alignment that a result was made from."""
    made = settings(result)
    stored = json.loads(_unpack(result.alignment))
    aligned = stored.pop("aligned")
    parsed = Parsed(**stored, lengths=made["lengths"])
    return encoded(made["alignment"], parsed, ALPHABETS[made["alphabet"]], aligned and np.array(aligned))


def reference_sequence(result: xr.Dataset, alignment: Alignment | None = None) -> tuple[str, int]:
    """The whole reference, and the position of its first residue."""
    alignment, row = alignment or alignment_of(result), settings(result)["reference_index"]
    written = alignment.rows[row][: result.column_i.values[0] - 1]
    return alignment.sequence(row)[0], int(result.i.values[0]) - sum(map(str.isalpha, written))


def column_index(result: xr.Dataset, alignment: Alignment) -> np.ndarray:
    """For each position, its column in `alignment.codes`."""
    return np.searchsorted(alignment.offsets(settings(result)["reference_index"]), result.column_i.values - 1)


def stored_columns(result: xr.Dataset, alignment: Alignment) -> Columns:
    """The reference's columns inside the result's `positions` setting, numbered as the result numbers them."""
    made = settings(result)
    start = reference_sequence(result, alignment)[1]
    shift = first_position(alignment, made["reference_index"]) - start
    positions = made["positions"] and np.add(made["positions"], shift).tolist()
    columns = reference_columns(alignment, made["reference_index"], positions)
    return replace(columns, position=columns.position - shift)


def selection_of(result: xr.Dataset) -> Selection:
    """The rows and columns that `analyze` scored, even if the result has since been cut."""
    alignment, made = alignment_of(result), settings(result)
    reference = made["reference_index"]
    columns = stored_columns(result, alignment)
    columns = columns[result.part.values[columns.index] >= 0]
    part = result.part.values[columns.index]
    chains = np.array([CHAIN_NAMES.index(own["chain"]) for own in made["parts"]])
    blocks = [
        Block(tuple(map(tuple, own["pairs"])), reference_first(rows, reference), own["thinned_from"])
        for own, rows in zip(made["blocks"], result.block_rows.values, strict=True)
    ]
    fragments = result.attrs["fragments_dropped"]
    filtered = len(alignment) - fragments - (made["thinned_from"] or result.attrs["rows"])
    return Selection(alignment, reference, replace(columns, chain=chains[part]), part, blocks, fragments, filtered)


def offsets_in(selection: Selection, result: xr.Dataset) -> np.ndarray:
    """For each of a result's positions, its offset in the selection's columns."""
    return np.searchsorted(selection.columns.column, result.column_i.values)


def structure_of(result: xr.Dataset) -> Structure:
    """The structure that a result holds."""
    need_structure(result)
    return parse_structure(settings(result)["structure"]["source"], _unpack(result.structure))
