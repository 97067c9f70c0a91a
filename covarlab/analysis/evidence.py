"""What a result knows about each substitution, gathered for the predictors of `mutations`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import xarray as xr

from covarlab.analysis.refitting import fitted_model, scored_blocks
from covarlab.methods.pseudolikelihood import Gremlin
from covarlab.methods.scoring import fitted_columns
from covarlab.models import networks, tolerance
from covarlab.models.potts import PottsModel
from covarlab.models.tolerance import Evidence
from covarlab.msa.selection import Selection
from covarlab.result import layout
from covarlab.result.placement import mapped_chains
from covarlab.result.settings import settings_of
from covarlab.structure.surroundings import surroundings

# Fitting takes seconds, so a model is kept for as long as its result is.
_MODELS: WeakKeyDictionary[Selection, PottsModel] = WeakKeyDictionary()


@dataclass(frozen=True)
class Stretch:
    """A scored chain or domain, without its nearly empty columns. `columns` are offsets into the selection's."""

    columns: np.ndarray
    codes: np.ndarray
    weights: np.ndarray


def stretches(result: xr.Dataset) -> Iterator[Stretch]:
    selection = layout.selection_of(result)
    for block in scored_blocks(result):
        if not block.is_between:
            sample = selection.sample(block)
            is_known = fitted_columns(sample) & (sample.codes[0] != sample.alphabet.gap)
            for chain in sample.chains:
                if len(kept := chain[is_known[chain]]):
                    yield Stretch(selection.inside(block)[kept], sample.codes[:, kept], sample.usual_weights)


def mutation_model(result: xr.Dataset) -> PottsModel:
    """The result's gremlin, fitted again; or, if it has none, a gremlin fitted to the same rows."""
    made = settings_of(result)
    record = made.methods.get(layout.POTTS)
    is_ours = record is not None and record.name == Gremlin.name
    key = layout.selection_of(result)
    if key not in _MODELS:
        _MODELS[key] = fitted_model(result, made.rebuilt(layout.POTTS)[0] if is_ours else Gremlin().under(made.preset))
    return _MODELS[key]


def reference_row(selection: Selection, model: PottsModel) -> str:
    """The reference at a model's positions. An unknown residue is a gap, as it was in the fit."""
    columns = selection.columns.index[np.isin(selection.columns.position, model.positions)]
    return selection.alignment.alphabet.decode(selection.alignment.codes[selection.reference, columns])


def potts_changes(result: xr.Dataset) -> np.ndarray:
    """For each of the selection's columns and each residue, what it would add to the reference's score.

    A result keeps these from each part's own fit. They lack any couplings between parts, which take a new fit.
    """
    selection = layout.selection_of(result)
    kept = layout.substitutions_of(result)
    if kept is not None and not any(block.is_between for block in scored_blocks(result)):
        return kept
    model = mutation_model(result)
    changes = model.substitutions(reference_row(selection, model))
    return changes.reindex(i=selection.columns.position).values[:, :-1]


def protein_evidence(result: xr.Dataset, potts: np.ndarray) -> Iterator[tuple[Stretch, Evidence]]:
    """Each stretch with what the alignment says of it and, where the result has one, the structure."""
    selection = layout.selection_of(result)
    labels = np.full(len(selection.columns), "", object)
    labels[layout.offsets_in(selection, result)] = result.pdb_residue_i.values
    chains = mapped_chains(result)[1] if layout.has_structure(result) else []
    local = networks.load("local_structure")
    for stretch in stretches(result):
        places = selection.columns.position[stretch.columns]
        evidence = tolerance.from_alignment(stretch.codes, stretch.weights, places, potts[stretch.columns], local)
        for chain in chains:
            residues = chain.find(labels[stretch.columns])
            if (is_mapped := residues >= 0).any():
                features, near = surroundings(chain)
                features = {name: np.where(is_mapped[:, None], own[residues], np.nan) for name, own in features.items()}
                near = np.where(np.outer(is_mapped, is_mapped), near[np.ix_(residues, residues)], 0)
                evidence = replace(evidence, structure=features, near=near)
        yield stretch, evidence
