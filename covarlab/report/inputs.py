"""Sentences on what a result was made from: the alignment, its filters, and the structures."""

from collections.abc import Iterator

import xarray as xr

from covarlab.analysis.summary import region_of
from covarlab.methods.scoring import TOO_FEW_ROWS
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.reference import CHAIN_NAMES
from covarlab.msa.weights import USUAL_IDENTITY
from covarlab.report.references import cite
from covarlab.report.words import counted, listed, percent
from covarlab.result.layout import rows_dropped
from covarlab.result.settings import Settings
from covarlab.result.structure_record import ChainRecord, StructureRecord

_HMMER = "eddy2011", "larralde2023"
_MOST_DESCRIBED = 4  # structures; more are an ensemble


def alignment_sentences(result: xr.Dataset, made: Settings) -> Iterator[str]:
    yield from _search(made)
    yield from _pairing(made)
    kind = "protein" if made.alphabet is PROTEIN else "nucleotide"
    rows = result.sizes["row"] - (1 if made.reference_added else 0)
    source = "" if made.origin else f" ({made.alignment})"
    yield f"The alignment{source} held {counted(rows, f'{kind} sequence')}."
    reference = f"Positions were the residues of the reference, {made.reference}"
    if made.reference_added:
        reference += f", which was added to it by alignment to a profile HMM {cite(*_HMMER)}"
    if len(made.lengths or ()) > 1:
        reference += f", taken as {len(made.lengths or ())} chains ({listed(CHAIN_NAMES[: len(made.lengths or ())])})"
    yield reference + (f", from {made.positions[0]} to {made.positions[1]}." if made.positions else ".")
    yield from _filters(result, made)
    yield from _what_was_scored(result, made)


def _search(made: Settings) -> Iterator[str]:
    origin = made.origin
    if origin.get("program") == "pyhmmer":
        most = f", and the best {origin['max_hits']:,} were kept" if origin["hits"] + 1 >= origin["max_hits"] else ""
        yield (
            f"Homologs were found in {origin['database']} ({counted(origin['sequences_searched'], 'sequence')}) by "
            f"{counted(origin['iterations_run'], 'round')} of profile HMM search with PyHMMER {origin['version']} "
            f"{cite(*_HMMER)}, at an E-value of {origin['evalue']:g}{most}."
        )
    elif origin.get("program") == "MMseqs2":
        yield (
            f"Homologs were found with MMseqs2 {cite('steinegger2017')} on the ColabFold server at {origin['server']} "
            f"{cite('mirdita2022')}, in its mode “{origin['mode']}”."
        )


def _pairing(made: Settings) -> Iterator[str]:
    if made.pairing:
        text = f"Two families were joined by species into {counted(made.pairing['paired'], 'pair')} of sequences"
        if made.matched_by_covariation:
            text += (
                f", of which {made.matched_by_covariation:,} were matched among paralogs by their covariation, in a "
                f"variant of iterative pairing {cite('bitbol2018')}"
            )
        yield f"{text}; {counted(made.pairing['unpaired'], 'sequence')} had no partner."


def _filters(result: xr.Dataset, made: Settings) -> Iterator[str]:
    filters = made.filters
    fragments, filtered = rows_dropped(result)
    if filters.min_coverage:
        whole = "the positions" if len(made.parts) == 1 else "every chain or domain"
        rule = f"covered under {percent(filters.min_coverage)} of {whole}"
        yield f"Sequences that {rule} were removed (n = {fragments:,})." if fragments else f"No sequence {rule}."
    rules = []
    if filters.min_identity > 0:
        rules.append(f"under {percent(filters.min_identity)} identity to the reference")
    if filters.max_identity < 1:
        rules.append(f"over {percent(filters.max_identity)} identity to the reference")
    if filters.max_redundancy < 1:
        rules.append(f"over {percent(filters.max_redundancy)} identity to one already kept")
    if rules:
        yield f"Sequences with {' or with '.join(rules)} were removed (n = {filtered:,})."
    if filters.max_column_gaps < 1:
        yield f"Positions with over {percent(filters.max_column_gaps)} gaps were removed."
    if made.thinned_from:
        yield (
            f"To save time, the remaining {made.thinned_from:,} sequences were thinned to {result.attrs['rows']:,}, "
            "by a draw that favours distinct ones."
        )


def _what_was_scored(result: xr.Dataset, made: Settings) -> Iterator[str]:
    scored = sum(part.size for part in made.parts)
    yield (
        f"In all, {counted(result.attrs['rows'], 'sequence')} ({result.attrs['effective_rows']:,.0f} effective, at "
        f"{percent(USUAL_IDENTITY)} identity) and {counted(scored, 'position')} were analyzed."
    )
    if len(made.blocks) > 1:
        depths = [f"{region_of(made, own)} from {own.rows:,}" for own in made.blocks if not own.unscored]
        yield f"Each region was scored from the sequences that cover it: {'; '.join(depths)}."
    for block in made.blocks:
        if block.unscored:
            reason = "too few sequences cover them" if block.unscored == TOO_FEW_ROWS else block.unscored
            yield f"There are no scores for {region_of(made, block)}, as {reason}."
    if result.sizes["i"] < scored:
        first, last = result.i.values[[0, -1]]
        yield f"Only {counted(result.sizes['i'], 'position')}, between {first} and {last}, are reported."


def structure_sentences(result: xr.Dataset, made: Settings, measure: str, cutoff: float) -> Iterator[str]:
    active = made.structure
    assert active is not None
    yield f"Positions were mapped by sequence alignment onto {_mapping(active)}."
    others = [own for own in made.structures if own.name != active.name]
    if len(others) >= _MOST_DESCRIBED:
        files = listed(dict.fromkeys(own.source for own in others))
        yield f"They were also mapped onto {len(others)} further structures, from {files}."
    elif others:
        yield f"They were also mapped onto {'; and '.join(map(_mapping, others))}."

    anchors = "their Cβ atoms (Cα in glycine)" if made.alphabet is PROTEIN else "their C1′ atoms"
    points = {"cb": anchors, "centroid": "the centroids of their heavy atoms", "closest": "any of their heavy atoms"}
    text = f"Two residues counted as a contact if {points[measure]} lay less than {cutoff:g} Å apart"
    if result.distance_between.notnull().any():
        text += ", within one copy of the chain or between copies"
        text += f" in assembly {active.assembly}" if active.assembly else ""
    yield f"{text}."


def _mapping(structure: StructureRecord) -> str:
    model = f"model {structure.model or 1} of " if structure.model or structure.models > 1 else ""
    return f"{model}{structure.source} ({'; '.join(map(_chain, structure.chains))})"


def _chain(chain: ChainRecord) -> str:
    name = f"chain {chain.chain}, " if chain.chain.strip() else ""
    differing = f", with {counted(len(chain.differences), 'substitution')}" if chain.differences else ""
    return f"{name}{counted(chain.positions, 'position')}{differing}"
