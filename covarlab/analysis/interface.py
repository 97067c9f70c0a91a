"""Do a complex's chains covary, and where do they touch?"""

import math

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.partnership import partnership
from covarlab.analysis.ranking import CUTOFF, pair_table, ranked
from covarlab.errors import InputError
from covarlab.methods import resolve
from covarlab.methods.base import Fit
from covarlab.methods.consensus import BETWEEN_CHAINS, Consensus
from covarlab.methods.records import MethodRecord
from covarlab.methods.scoring import TIME_LIMIT, check_cost, score_blocks
from covarlab.msa.alphabet import PROTEIN
from covarlab.result import layout
from covarlab.result.settings import settings_of

_ADDED = "consensus, between chains"


def interface(result: xr.Dataset, *, measure: str | None = None, cutoff: float = CUTOFF, seed: int = 0) -> pd.DataFrame:
    """Do two chains covary at all, and where do they touch? Read the verdict first: the probabilities assume they do.

    The verdict comes from holding the signal between the chains against rows that are paired anew, which takes some
    seconds. The probabilities are those of `consensus`, which is run now if the result lacks it.

    Args:
        result: What `analyze` or `load` returned, for a paired alignment of proteins.

    Returns:
        The pairs between chains, best first, in a table like that of `top_pairs`: `i`, `j` and the `probability` that
        their Cβ atoms lie within 8 Å, with each one's `chain` and `number` in it. `attrs` has the `verdict` in words,
        `p` for "these chains covary", and the numbers of `paired_rows` and `effective_rows`.

    Example:
        >>> import covarlab as cl
        >>> halves = cl.analyze(cl.read_alignment(cl.example("rhomboid")[0])[:1200], methods="consensus", lengths=[60, 75])
        >>> cl.interface(halves).attrs["verdict"][:17]
        'The chains covary'
    """
    layout.check_result(result)
    made = settings_of(result)
    if not layout.is_complex(result):
        raise InputError(
            f"{made.alignment} was scored as one chain. Join two families with pair_alignments; or, if its rows are "
            "paired already, give each chain's length in it with lengths=."
        )
    if made.alphabet is not PROTEIN:
        raise InputError(f"{made.alignment} holds nucleotides, and interfaces are predicted only between proteins.")
    found = partnership(result, seed=seed)
    result, method = _with_probabilities(result)
    table = pair_table(result, method, ranked(result, method, math.inf), measure, cutoff)
    table = table[["i", "j", "probability", *table.columns.drop(["i", "j", "probability", "score", "separation"])]]
    table.attrs = {name: getattr(found, name) for name in ("verdict", "p", "paired_rows", "effective_rows")}
    return table


def _with_probabilities(result: xr.Dataset) -> tuple[xr.Dataset, str]:
    """A result that has `consensus` between its chains, and that method's label."""
    made = settings_of(result)
    for label in layout.methods_of(result):
        record = made.methods.get(label)
        if record and record.name == Consensus.name and BETWEEN_CHAINS in record.settings["inputs"]:
            return result, label
    selection = layout.selection_of(result)
    methods = resolve(Consensus(label=_ADDED).for_complex(), "default")
    shapes = [selection.affordable_shape(block) for block in selection.blocks]
    check_cost(methods, shapes, made.alphabet, TIME_LIMIT)
    fit = score_blocks(selection.thinned(), methods)[0][_ADDED]
    offsets = layout.offsets_in(selection, result)
    own = np.ix_(offsets, offsets)
    assert fit.probability is not None
    cut = Fit(fit.raw[own], fit.score[own], probability=fit.probability[own])
    return layout.with_method(result, _ADDED, cut, MethodRecord.of(methods[0])), _ADDED
