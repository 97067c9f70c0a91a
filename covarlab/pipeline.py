"""From files to a result."""

from collections.abc import Sequence
from dataclasses import asdict

import xarray as xr

from covarlab import result as layout
from covarlab.download import read_structure
from covarlab.errors import InputError
from covarlab.files import Source
from covarlab.methods import PLAIN_DEFAULTS, MethodChoice, resolve
from covarlab.msa.alignment import Alignment, read_alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.reference import has_query
from covarlab.msa.selection import FilterChoice, resolve_filters, select
from covarlab.placement import ChainChoice, find_placement, place
from covarlab.scoring import TIME_LIMIT, check_cost, score
from covarlab.structure.mapping import match_structure
from covarlab.structure.reading import Structure
from covarlab.version import __version__


def analyze(
    alignment: Source | Alignment,
    structure: Source | Structure | None = None,
    *,
    methods: MethodChoice | None = None,
    reference: str | int | None = None,
    chain: ChainChoice = None,
    positions: Sequence[int] | None = None,
    preset: str = "default",
    lengths: Sequence[int] | None = None,
    assembly: str | int | None = None,
    filters: FilterChoice = None,
    time_limit: float = TIME_LIMIT,
) -> xr.Dataset:
    """Score every pair of positions, and measure their distances in a structure.

    Args:
        alignment: A path, an open file, or what `read_alignment` returned.
        structure: The same for a PDB or mmCIF file; or a PDB id or an AlphaFold accession, to download.
        methods: Names, or method objects that carry other settings. By default mi3d, gremlin and mfdca, led for
            a single protein chain by consensus; only then may a very deep alignment be thinned.
        reference: The name or index of the row whose residues are the positions.
        chain: The structure's chain; by default, the one that matches best.
        positions: The first and the last position to score, inclusive.
        preset: "default", or "paper" for the settings of Clark et al. 2014.
        lengths: The chains' lengths, in a paired alignment.
        assembly: The biological assembly's name, or "file" for the chains as given; by default, the first.
        filters: A `Filters`, or a dictionary of its fields.
        time_limit: Work that is estimated to take more seconds than this is refused.

    >>> import covarlab as cl
    >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
    >>> cl.top_pairs(result, n=1, min_separation=6)[["pdb_residue_i", "pdb_residue_j"]].values.tolist()
    [['E:136', 'E:201']]
    """
    chosen = resolve(PLAIN_DEFAULTS if methods is None else methods, preset)
    alignment = read_alignment(alignment)
    structure = None if structure is None else read_structure(structure)
    if len(alignment) < 2:
        raise InputError(f"{alignment.source} holds only one sequence. Covariation needs an alignment of many.")
    lengths = alignment.lengths if lengths is None else lengths
    row = _reference_row(alignment, structure, reference, chain)
    filters = resolve_filters(filters, preset)
    selection = select(alignment, row, filters, positions, lengths)
    rows, columns = selection.rows, selection.columns
    if len(rows) < 2 or len(columns) < 2:
        raise InputError(
            f"{alignment.source}: only {len(rows)} row(s) and {len(columns)} position(s) pass the filters; "
            f"{selection.fragments} rows cover too little of the reference {alignment.names[row]!r}. Loosen `filters`, "
            "choose a shorter reference, or take the part that the rows cover with positions=(first, last)."
        )
    by_default = methods is None and preset == "default"
    if by_default and alignment.alphabet is PROTEIN and not columns.chain.any():
        chosen = resolve(["consensus", *PLAIN_DEFAULTS], preset)
    passed, most = len(rows), selection.affordable_rows if by_default else len(rows)
    check_cost(chosen, (most, len(columns)), alignment.alphabet, time_limit)
    placement = structure and find_placement(alignment, structure, chain, assembly, row, lengths, columns.index)

    selection = selection.at_most(most)
    rows, sample = selection.rows, selection.sample()
    try:
        fits = score(sample, chosen, preset)
    except InputError as error:
        raise InputError(f"{alignment.source}: {error}.") from None
    result = layout.new_result(alignment, columns, rows, fits).assign_attrs(
        reference=alignment.names[row],
        rows=len(rows),
        fragments_dropped=selection.fragments,
        effective_rows=float(sample.usual_weights.sum()),
    )
    result = layout.with_settings(
        result,
        covarlab=__version__,
        alignment=alignment.source,
        alphabet=alignment.alphabet.name,
        reference=alignment.names[row],
        reference_index=row,
        positions=positions,
        lengths=lengths,
        preset=preset,
        filters=asdict(filters),
        thinned_from=passed if passed > len(rows) else None,
        methods={method.label: {"method": method.name, **asdict(method)} for method in chosen},
        fits={label: dict(fit.details) for label, fit in fits.items()},
    )
    return place(result, alignment, placement) if placement else result


def _reference_row(
    alignment: Alignment, structure: Structure | None, reference: str | int | None, chain: ChainChoice
) -> int:
    if reference is not None:
        return alignment.find(reference)
    if structure is None or has_query(alignment):
        return 0
    return match_structure(alignment, structure, chain if chain is None or isinstance(chain, str) else chain[0]).row
