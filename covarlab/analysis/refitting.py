"""The Potts model behind a result. Its couplings are far too large to keep, so they are fitted again."""

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.methods.base import Method
from covarlab.methods.pseudolikelihood import Gremlin, PlmDCA
from covarlab.methods.scoring import TIME_LIMIT, check_cost, fitted_columns
from covarlab.models.potts import PottsModel
from covarlab.msa.selection import Block
from covarlab.result.layout import check_method, selection_of
from covarlab.result.settings import settings_of
from covarlab.work import Cost


def potts_model(result: xr.Dataset, method: str = "gremlin") -> PottsModel:
    """The model of the family that a method fitted: which residues each position prefers, and which go together.

    It is fitted again, from the same rows and columns and with the same settings, so it takes as long as the method
    did. Positions that were left out of the fit, being nearly empty or not scored, are not in it. Where chains or
    domains were scored apart, their models are joined, with the couplings between them where those were scored.

    Args:
        method: The name of one of the result's Potts methods: "gremlin", "plmdca", or a variant of either.

    Returns:
        A `PottsModel`, labelled by position and letter. `simulate` draws sequences from it.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(cl.example("rhomboid")[0], methods="gremlin", positions=(11, 60))
        >>> cl.potts_model(result).couplings[11, 51].dims
        ('letter_i', 'letter_j')
    """
    return fitted_model(result, settings_of(result).rebuilt(check_method(result, method))[0])


def scored_blocks(result: xr.Dataset) -> list[Block]:
    """The blocks of a result's selection, but for those that were left NaN."""
    blocks = zip(selection_of(result).blocks, settings_of(result).blocks, strict=True)
    return [block for block, record in blocks if not record.unscored]


def fitted_model(result: xr.Dataset, fitter: Method) -> PottsModel:
    """A Potts method's model of the rows and columns that a result scored."""
    if not isinstance(fitter, Gremlin | PlmDCA):
        raise InputError(f"{fitter.label} fits no Potts model. Analyze with gremlin or plmdca, and name that.")
    made = settings_of(result)
    selection = selection_of(result)
    blocks = scored_blocks(result)
    check_cost([fitter], [selection.shape(block) for block in blocks], made.alphabet, 10 * TIME_LIMIT)
    samples, columns = {}, {}
    for block in blocks:
        sample = selection.sample(block)
        kept = fitted_columns(sample, made.preset)
        samples[block] = sample.columns(kept)
        columns[block] = selection.inside(block)[kept]

    used = np.concatenate([columns[block] for block in blocks if not block.is_between])
    labels = {
        "positions": selection.columns.position[used],
        "letters": made.alphabet.symbols,
        "alphabet": made.alphabet,
    }
    shape = len(used), len(made.alphabet.symbols)
    copies = 1 if len(blocks) == 1 else 2
    memory = 4 * copies * np.prod(shape, dtype=float) ** 2
    Cost(0, memory).check("This model", "Analyze one domain at a time.", TIME_LIMIT)
    if len(blocks) == 1:
        own = fitter.model(samples[blocks[0]])
        return PottsModel(
            own.fields.values, own.couplings.array, minimum=own.minimum, iterations=own.iterations, **labels
        )

    fields, couplings = np.zeros(shape), np.zeros(shape * 2, np.float32)
    for block in blocks:
        sample = samples[block]
        own = fitter.model(sample)
        inside = np.flatnonzero(np.isin(columns[block], used))
        at = np.searchsorted(used, columns[block][inside])
        a, b = np.nonzero(selection.held(block)[np.ix_(used[at], used[at])])
        tables = own.couplings.array.values[inside[a], :, inside[b]]
        couplings[at[a], :, at[b]] = tables
        if block.is_between:  # each part's own fields already hold what its partner does on average
            frequencies = sample.counts(sample.usual_weights)[inside] / sample.usual_weights.sum()
            np.subtract.at(fields, at[a], np.einsum("pxy,py->px", tables, frequencies[b]))
        else:
            fields[at] += own.fields.values
    return PottsModel(fields, couplings, **labels)
