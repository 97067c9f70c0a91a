"""From files to a result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.io.files import FilePath, Source
from covarlab.methods import DEFAULTS, PLAIN_DEFAULTS, MethodChoice, parameters_of, resolve
from covarlab.methods.defaults import Plan, default_plan
from covarlab.methods.presets import preset_named
from covarlab.methods.records import IMPORTED, MethodRecord
from covarlab.methods.scoring import TIME_LIMIT, check_cost, score_blocks
from covarlab.msa.alignment import Alignment, AlignmentSource, read_alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import FilterChoice, resolve_filters
from covarlab.msa.indexing import RowChoice, chosen_rows
from covarlab.msa.outside import with_reference
from covarlab.msa.pairing import pairing_of
from covarlab.msa.parts import with_whole_query
from covarlab.msa.reference import has_query
from covarlab.msa.selection import select
from covarlab.result import layout
from covarlab.result.placement import ChainChoice, find_placement, place
from covarlab.result.settings import settings_of, with_settings
from covarlab.structure.fetching import read_structure
from covarlab.structure.mapping import match_structure
from covarlab.structure.reading import Structure
from covarlab.version import __version__


def analyze(
    alignment: AlignmentSource,
    structure: Source | Structure | None = None,
    *,
    methods: MethodChoice | None = None,
    reference: FilePath | int | None = None,
    chain: ChainChoice = None,
    positions: Sequence[int] | None = None,
    preset: str = "default",
    lengths: Sequence[int] | None = None,
    assembly: str | int | None = None,
    filters: FilterChoice = None,
    time_limit: float = TIME_LIMIT,
) -> xr.Dataset:
    """Score every pair of positions, and measure their distances in a structure.

    Each chain or domain is scored from the rows that cover it, and pairs between two from the rows that cover both.
    Where too few do, the scores are NaN, and `summary` says so.

    Args:
        methods: Names, or method objects that carry other settings. By default mi3d, gremlin and mfdca, led for
            proteins by consensus. Only then may a large alignment be thinned, or a slow method approximate or be left
            out, which `summary` says.
        reference: The row whose residues are the positions: its name, a part of its name, or its index from 0. By
            default the first or, if that has gaps, the row that best matches the structure. A protein sequence that
            is not among the rows, as text or a file, is aligned to them and added as the last.
        preset: "default", or "paper" for the settings of Clark et al. 2014.
        time_limit: Work that is estimated to take more seconds than this is refused.

    Returns:
        A Dataset whose `score`, `raw` and `probability` run over `algorithm`, `i` and `j`, and whose `distance`, in Å,
        runs over `measure`, `i` and `j`. Give it to `summary`, `top_pairs` or `covarlab.widgets.Explorer`.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> cl.top_pairs(result, n=1)[["pdb_residue_i", "pdb_residue_j"]].values.tolist()
        [['E:136', 'E:201']]
    """
    defaults = preset_named(preset)
    chosen = resolve(PLAIN_DEFAULTS if methods is None else methods, defaults)
    alignment = read_alignment(alignment)
    structure = None if structure is None else read_structure(structure)
    if len(alignment) < 2:
        raise InputError(f"{alignment.source} holds only one sequence. Covariation needs an alignment of many.")
    lengths = alignment.lengths if lengths is None else lengths
    alignment = with_whole_query(alignment, lengths)
    rows_given = len(alignment)
    if reference is None:
        row = _default_row(alignment, structure, chain)
    else:
        alignment, row = with_reference(alignment, reference)
    filters = resolve_filters(filters, preset)
    selection = select(alignment, row, filters, positions, lengths)
    columns = selection.columns
    if len(selection.rows) < 2 or len(columns) < 2:
        raise InputError(
            f"{alignment.source}: only {len(selection.rows)} row(s) and {len(columns)} position(s) pass the filters; "
            f"{selection.fragments} rows cover too little of the reference {alignment.names[row]!r}. Loosen `filters`, "
            "or choose a shorter reference."
        )
    by_default = methods is None and defaults.leads_with_consensus
    if by_default and alignment.alphabet is PROTEIN:
        chosen = resolve(DEFAULTS, defaults)
    if len(set(columns.chain)) > 1:
        chosen = resolve([method.for_complex() for method in chosen], defaults)
    if by_default:
        shapes = [selection.affordable_shape(block) for block in selection.blocks]
        plan = default_plan(chosen, shapes, alignment.alphabet, time_limit, selection.thinning_seconds())
    else:
        check_cost(chosen, [selection.shape(block) for block in selection.blocks], alignment.alphabet, time_limit)
        plan = Plan(chosen)
    chosen = list(plan.methods)
    placement = structure and find_placement(alignment, structure, chain, assembly, row, lengths, columns.index)

    if by_default:
        selection = selection.thinned()
    try:
        fits, unscored = score_blocks(selection, chosen, defaults)
    except InputError as error:
        raise InputError(f"{alignment.source}: {error}.") from None
    result = layout.new_result(selection, fits, unscored)
    result = with_settings(
        result,
        covarlab=__version__,
        alignment=alignment.source,
        origin=dict(alignment.origin),
        pairing=pairing_of(alignment),
        alphabet=alignment.alphabet,
        reference=alignment.names[row],
        reference_index=row,
        reference_added=row == rows_given,
        positions=positions,
        lengths=lengths,
        preset=defaults,
        filters=filters,
        methods={method.label: MethodRecord.of(method) for method in chosen},
        shortcuts=plan.shortcuts,
        parameters=parameters_of(chosen),
        fits={label: dict(fit.details) for label, fit in fits.items()},
    )
    return place(result, alignment, placement) if placement else result


def analyze_rows(result: xr.Dataset, rows: RowChoice) -> xr.Dataset:
    """Does a pair covary inside one clade or subfamily? Score just those rows, as the whole family was scored.

    The reference stays among them, so that the positions and the structures do. Other programs' scores are left out.

    Args:
        rows: A clade of the result's `tree`; or names, indices from 0 or a mask, of the alignment's rows.

    Returns:
        A new result, with the same methods, settings and structures.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> clade = max(cl.tree(result).root.clades, key=lambda own: own.count_terminals())
        >>> cl.analyze_rows(result, clade).attrs["rows"] < result.attrs["rows"]
        True
    """
    labels = layout.methods_of(result)
    made = settings_of(result)
    alignment = layout.alignment_of(result)
    if hasattr(rows, "get_terminals"):
        rows = [leaf.name for leaf in rows.get_terminals()]
    try:
        chosen = np.union1d(chosen_rows(alignment.names, rows), made.reference_index)
    except InputError as error:
        raise InputError(f"{alignment.source}: {error}.") from None
    ours = [label for label in labels if label in made.methods and made.methods[label].name != IMPORTED]
    fewer = analyze(
        replace(alignment[chosen], source=f"{len(chosen):,} rows of {alignment.source}"),
        # Only the default analysis takes shortcuts, and fewer rows need others, or none.
        methods=None if made.shortcuts else [method for label in ours for method in made.rebuilt(label)],
        reference=int(np.searchsorted(chosen, made.reference_index)),
        positions=made.positions,
        preset=made.preset.name,
        lengths=made.lengths,
        filters=made.filters,
    )
    shared = np.intersect1d(result.i, fewer.i)  # the result may have been cut, and a filter may drop other columns
    fewer = fewer.sel(algorithm=[label for label in ours if label in fewer.algorithm], i=shared, j=shared)
    return layout.with_structures_of(fewer, result.sel(i=shared, j=shared))


def _default_row(alignment: Alignment, structure: Structure | None, chain: ChainChoice) -> int:
    if structure is None or has_query(alignment):
        return 0
    return match_structure(alignment, structure, chain if chain is None or isinstance(chain, str) else chain[0]).row
