"""Which substitutions a protein tolerates."""

import json

import numpy as np
import xarray as xr

from covarlab.analysis.evidence import potts_changes, protein_evidence, stretches
from covarlab.models import networks, tolerance
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.profile import smoothed_frequencies
from covarlab.result import kinds, layout
from covarlab.result.settings import settings_of

FITTED, PLAIN = ("function", "stability"), ("potts", "independent")
UNITS = {
    "function": "0: as it is; −1: among the worst",
    "stability": "about kcal/mol",
    "potts": "log odds",
    "independent": "log odds",
}


def mutations(result: xr.Dataset) -> xr.Dataset:
    """Which substitutions will be tolerated? The predicted effect of every residue at every position.

    There are four predictors, of which RNA gets the last two. None is for clinical use.

    - `function`: whether the protein still works, from −1, among the worst substitutions in this protein, to 0.
    - `stability`: whether it still folds, roughly in kcal/mol. These two were fitted to mutational scans, and use the
      result's structure if it has one.
    - `potts`: the change in the sequence's score under gremlin's model, in natural logarithms of odds. If the result
      lacks gremlin, that is fitted first.
    - `independent`: the same from each column's own weighted frequencies.

    Returns:
        `effect`, by `predictor`, position `i` and `mutant` letter. Higher is better tolerated, and the reference's own
        residue is 0. It is NaN at a position that was not scored, or is nearly all gaps. `tolerance` is the mean over
        a position's substitutions.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="gremlin")
        >>> effect = cl.mutations(result).effect.sel(predictor="function")
        >>> bool(effect.sel(i=cl.position(result, "S195"), mutant="A") < effect.median())
        True
    """
    return effects_of(result)


def effects_of(result: xr.Dataset, member: int | None = None) -> xr.Dataset:
    """`mutations`; for cross-validation, by one member of the fitted ensemble."""
    selection = layout.selection_of(result)
    alphabet = selection.alignment.alphabet
    potts = potts_changes(result)
    effects = {name: np.full(potts.shape, np.nan) for name in predictors_of(result)}
    for stretch in stretches(result):
        odds = np.log(smoothed_frequencies(stretch.codes, stretch.weights, alphabet))
        effects["independent"][stretch.columns] = odds - np.take_along_axis(odds, stretch.codes[:1].T, axis=1)
        effects["potts"][stretch.columns] = potts[stretch.columns]
    files = ["local_structure", "mutations"] if alphabet is PROTEIN else []
    if files:
        network = networks.load("mutations", member)
        for stretch, evidence in protein_evidence(result, potts):
            for name, values in tolerance.predict(evidence, network).items():
                effects[name][stretch.columns] = values

    labels = {"predictor": list(effects), "mutant": list(alphabet.residues)}
    values = np.array(list(effects.values()))[:, layout.offsets_in(selection, result)]
    effect = xr.DataArray(values, labels, ("predictor", "i", "mutant")).assign_coords(result.i.coords)
    mean = effect.sum("mutant", skipna=False) / (alphabet.gap - 1)
    sequence, start = layout.reference_sequence(result, selection.alignment)
    made = {"alphabet": alphabet.name, "structure": layout.has_structure(result), "parameters": networks.digests(files)}
    facts = {
        "reference": settings_of(result).reference,
        "sequence": sequence,
        "start": start,
        "settings": json.dumps(made),
    }
    return kinds.marked(xr.Dataset({"effect": effect, "tolerance": mean}, attrs=facts), kinds.MUTATIONS)


def predictors_of(result: xr.Dataset) -> tuple[str, ...]:
    return (*FITTED, *PLAIN) if settings_of(result).alphabet is PROTEIN else PLAIN
