"""The result's layout: building the Dataset, and reading back what it holds. No other module names its raw parts."""

import gzip
import json
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.methods.base import Fit
from covarlab.methods.records import MethodRecord
from covarlab.msa.alignment import Alignment, encoded
from covarlab.msa.parsed import Parsed
from covarlab.msa.reference import CHAIN_NAMES, Columns, base_pairs, first_position, reference_columns
from covarlab.msa.selection import Block, Selection, reference_first
from covarlab.result import kinds
from covarlab.result.settings import BlockRecord, PartRecord, settings_of, with_settings
from covarlab.result.structure_record import StructureRecord
from covarlab.structure.distances import MEASURES
from covarlab.structure.reading import Structure, parse_models, parse_structure

PAIR = ("i", "j")
POTTS = "gremlin"  # the method whose model predicts the effects of mutations

# Reading and weighting an alignment takes a while, so each is kept for as long as the result that holds it.
_SELECTIONS: dict[tuple[int, str], Selection] = {}


def new_result(selection: Selection, fits: Mapping[str, Fit], unscored: Mapping[Block, str]) -> xr.Dataset:
    """The scores with their labels, the alignment, and which of its rows and columns were scored."""
    alignment, columns = selection.alignment, selection.columns
    stored = {
        "names": alignment.names,
        "descriptions": alignment.descriptions,
        "rows": alignment.rows,
        "annotations": alignment.annotations,
        "aligned": None if alignment.aligned is None else alignment.aligned.tolist(),
    }
    result = _scores(fits, columns.position).assign(alignment=("alignment_byte", _pack(json.dumps(stored))))
    result = with_selection(kinds.marked(result, kinds.RESULT), selection, unscored)
    if POTTS in fits and fits[POTTS].substitutions is not None:  # by column, so that cutting the result leaves it whole
        substitutions = np.full((alignment.codes.shape[1], alignment.alphabet.gap), np.nan)
        substitutions[columns.index] = fits[POTTS].substitutions
        result["substitutions"] = ("aligned_column", "mutant"), substitutions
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
        PartRecord(CHAIN_NAMES[own.chain[0]], own.position[0], own.position[-1], len(own))
        for own in (columns[selection.part == k] for k in np.unique(selection.part))
    ]
    blocks = [
        BlockRecord(
            block.pairs,
            len(block.rows),
            selection.sample(block).usual_weights.sum(),
            block.thinned_from,
            unscored.get(block),
        )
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
    blank = np.full((len(positions),) * 2, np.nan)
    dims = ("algorithm", *PAIR)
    variables = {
        "score": (dims, [fit.score for fit in fits.values()]),
        "raw": (dims, [fit.raw for fit in fits.values()]),
        "probability": (dims, [blank if fit.probability is None else fit.probability for fit in fits.values()]),
    }
    return xr.Dataset(variables, {"algorithm": np.array(list(fits), str), "i": positions, "j": positions})


def with_method(result: xr.Dataset, label: str, fit: Fit, record: MethodRecord) -> xr.Dataset:
    """A result with one more method."""
    added = _scores({label: fit}, result.i.values)
    wider = result.reindex(algorithm=np.array([*methods_of(result), label], str))
    wider = wider.assign({name: wider[name].fillna(added[name].reindex_like(wider[name])) for name in added})
    return with_settings(wider, methods={**settings_of(result).methods, label: record})


def with_distances(
    result: xr.Dataset, text: str, record: StructureRecord, within: np.ndarray, between: np.ndarray
) -> xr.Dataset:
    """A result with a structure file's text, and its distances within and between copies, in place of any others."""
    dims = ("measure", *PAIR)
    result = result.drop_vars(["structure", "distance", "distance_between"], errors="ignore")
    result = result.assign_coords(measure=list(MEASURES)).assign(
        distance=(dims, within, {"units": "Å"}),
        distance_between=(dims, between, {"units": "Å"}),
        structure=("structure_byte", _pack(text)),
    )
    return with_settings(result.assign_attrs(structure_match=record.describe(result.sizes["i"])), structure=record)


def with_several(
    result: xr.Dataset, records: Sequence[StructureRecord], texts: Sequence[str], labels: np.ndarray
) -> xr.Dataset:
    """A result that can switch between structures. `labels` is structures × mapped chains × positions."""
    several = {
        "structure_files": ("structure_files_byte", _pack(json.dumps(texts))),
        "structure_residues": (("held_structure", "mapped_chain", "i"), labels),
    }
    return with_settings(without_several(result).assign(several), structures=records)


def without_several(result: xr.Dataset) -> xr.Dataset:
    """A result with only its active structure."""
    if "structure_files" not in result:
        return result
    return with_settings(result.drop_vars(["structure_files", "structure_residues"]), structures=[])


def several_of(result: xr.Dataset) -> tuple[list[str], np.ndarray]:
    """The texts and the labels that `with_several` took."""
    return json.loads(_unpack(result.structure_files)), result.structure_residues.values


def with_structures_of(result: xr.Dataset, other: xr.Dataset) -> xr.Dataset:
    """A result with whatever structures another of the same positions has."""
    if not has_structure(other):
        return result
    names = ["structure", "distance", "distance_between", "structure_files", "structure_residues"]
    held = other[[name for name in names if name in other]]
    result = result.assign_coords(held.coords).assign(held.data_vars)
    made = settings_of(other)
    result = result.assign_attrs(structure_match=other.attrs["structure_match"])
    return with_settings(result, structure=made.structure, structures=made.structures)


def with_labels(result: xr.Dataset, **labels: np.ndarray) -> xr.Dataset:
    """Add coordinates, each in an `_i` and a `_j` form."""
    return result.assign_coords({f"{name}_{axis}": (axis, values) for name, values in labels.items() for axis in PAIR})


def _pack(text: str) -> np.ndarray:
    """Text as gzip bytes."""
    return np.frombuffer(gzip.compress(text.encode(), 1, mtime=0), np.uint8)


def _unpack(stored: xr.DataArray) -> str:
    return gzip.decompress(stored.values.tobytes()).decode()


def check_result(result: xr.Dataset) -> None:
    """Refuse anything but a result, and one that was cut wrongly: its matrices must stay square, with i and j alike."""
    kinds.check_kind(result, kinds.RESULT)
    if not {"algorithm", *PAIR} <= set(result.dims):
        raise InputError("This result has lost a dimension. To keep one method, give a list: sel(algorithm=['mi3d']).")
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


def with_probability(result: xr.Dataset) -> list[str]:
    """The methods that give a probability."""
    has_any = np.isfinite(result.probability.values).any((1, 2))
    return [method for method, gives in zip(methods_of(result), has_any, strict=True) if gives]


def is_complex(result: xr.Dataset) -> bool:
    return len(set(result.chain_i.values)) > 1


def has_structure(result: xr.Dataset) -> bool:
    return "structure" in result


def need_structure(result: xr.Dataset) -> None:
    check_result(result)
    if not has_structure(result):
        raise InputError("This needs a structure, and the result has none. Add one with with_structure().")


def index_of(result: xr.Dataset, positions: Any) -> Any:
    """The array offset of a position, or those of an array of positions."""
    known = result.indexes["i"]
    offsets = known.get_indexer(np.ravel(positions))
    if (offsets < 0).any():
        raise InputError(
            f"Position {np.ravel(positions)[offsets < 0].tolist()[0]!r} was not scored. The positions run from "
            f"{known[0]} to {known[-1]}; position(result, ...) converts a number in the structure."
        )
    return offsets.reshape(np.shape(positions))[()]


def alignment_of(result: xr.Dataset) -> Alignment:
    """The whole alignment that a result was made from."""
    made = settings_of(result)
    stored = json.loads(_unpack(result.alignment))
    aligned = stored.pop("aligned")
    parsed = Parsed(**stored, lengths=made.lengths)
    return replace(encoded(made.alignment, parsed, made.alphabet, aligned and np.array(aligned)), origin=made.origin)


def reference_sequence(result: xr.Dataset, alignment: Alignment | None = None) -> tuple[str, int]:
    """The whole reference, and the position of its first residue."""
    alignment = alignment or alignment_of(result)
    row = settings_of(result).reference_index
    before = alignment.rows[row][: result.column_i.values[0] - 1]
    return alignment.sequence(row)[0], int(result.i.values[0]) - sum(map(str.isalpha, before))


def column_index(result: xr.Dataset, alignment: Alignment) -> np.ndarray:
    """For each position, its column in `alignment.codes`."""
    return np.searchsorted(alignment.offsets(settings_of(result).reference_index), result.column_i.values - 1)


def stored_columns(result: xr.Dataset, alignment: Alignment) -> Columns:
    """The reference's columns inside the result's `positions` setting, numbered as the result numbers them."""
    made = settings_of(result)
    shift = first_position(alignment, made.reference_index) - reference_sequence(result, alignment)[1]
    positions = made.positions and [position + shift for position in made.positions]
    columns = reference_columns(alignment, made.reference_index, positions)
    return replace(columns, position=columns.position - shift)


def selection_of(result: xr.Dataset) -> Selection:
    """The rows and columns that `analyze` scored, even if the result has since been cut."""
    check_result(result)
    stored = result.alignment.data
    made = settings_of(result)
    key = id(stored), repr((made.reference_index, made.positions, made.lengths, made.parts, made.blocks))
    if key not in _SELECTIONS:
        _SELECTIONS[key] = _read_selection(result)
        weakref.finalize(stored, _SELECTIONS.pop, key)
    return _SELECTIONS[key]


def _read_selection(result: xr.Dataset) -> Selection:
    made = settings_of(result)
    alignment = alignment_of(result)
    columns = stored_columns(result, alignment)
    columns = columns[result.part.values[columns.index] >= 0]
    part = result.part.values[columns.index]
    chains = np.array([CHAIN_NAMES.index(own.chain) for own in made.parts])
    blocks = [
        Block(tuple((a, b) for a, b in own.pairs), reference_first(rows, made.reference_index), own.thinned_from)
        for own, rows in zip(made.blocks, result.block_rows.values, strict=True)
    ]
    columns = replace(columns, chain=chains[part])
    return Selection(alignment, made.reference_index, columns, part, blocks, *rows_dropped(result))


def rows_dropped(result: xr.Dataset) -> tuple[int, int]:
    """How many of the file's rows were fragments, and how many the other filters removed."""
    fragments = result.attrs["fragments_dropped"]
    return fragments, result.sizes["row"] - fragments - (settings_of(result).thinned_from or result.attrs["rows"])


def offsets_in(selection: Selection, result: xr.Dataset) -> np.ndarray:
    """For each of a result's positions, its offset in the selection's columns."""
    return np.searchsorted(selection.columns.position, result.i.values)


def substitutions_of(result: xr.Dataset) -> np.ndarray | None:
    """For each of the selection's columns, the Potts model's change for each residue, if the result holds that."""
    return result.substitutions.values[selection_of(result).columns.index] if "substitutions" in result else None


def structure_of(result: xr.Dataset) -> tuple[Structure, StructureRecord]:
    """The structure that a result holds, read as it was for the result, and what was made of it."""
    need_structure(result)
    record = settings_of(result).structure
    assert record is not None
    if record.model:
        return next(parse_models(record.source, _unpack(result.structure), [record.model])), record
    return parse_structure(record.source, _unpack(result.structure), as_written=record.cleaved is None), record
