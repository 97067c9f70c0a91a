"""Is a pair's score more than shared ancestry, or chance, would give it?"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy
import xarray as xr

from covarlab.analysis.history import tree_of
from covarlab.analysis.ranking import ranked
from covarlab.analysis.resampling import as_map, check_repeats, repeats
from covarlab.errors import InputError, check_choice
from covarlab.methods.base import Corrected, Method
from covarlab.methods.presets import Preset
from covarlab.methods.scoring import NothingToScore, estimate, fitted_columns, score
from covarlab.models.ancestry import fit_lone_columns, residue_entropy
from covarlab.models.excess import p_values, standardised
from covarlab.msa.newick import TreeSource
from covarlab.msa.sample import Sample
from covarlab.msa.selection import Block, Selection
from covarlab.msa.trees import RowTree
from covarlab.result import kinds
from covarlab.result.layout import check_method, offsets_in, selection_of
from covarlab.result.settings import settings_of

NULLS = ("ancestry", "shuffle")
_LEAST_THINNED, _MOST_THINNED = 300, 2000  # rows, to which a deeper family is cut
SECONDS_PER_RUN = 2  # by the method's own estimate, so the rows don't depend on the machine


def significance(
    result: xr.Dataset,
    method: str = "mi3d",
    *,
    null: str = "ancestry",
    tree: TreeSource = None,
    shuffles: int = 20,
    min_separation: float | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """Is a pair's score more than shared ancestry would give? Each is tested against alignments with no couplings.

    In those, every column evolves alone along the family's tree, at its own rate and with its own residues and gaps.
    A pair is judged by how far it stands above its own scores there, so the order can differ from that of the scores.
    Covariation that many columns share, as a subfamily's, counts as background. Where paralogs were matched by
    covariation, the pairs between chains are not tested: `interface` judges those as a whole.

    To bound the time, a family is first thinned to 2,000 rows; or, if the method is slow on so many positions, to as
    few as 300. The real and the null alignments then have the same rows.

    Args:
        method: The name of one of the result's plain methods.
        null: "ancestry"; or "shuffle", which puts each column in an order of its own and never thins. That ignores the
            tree: columns that changed on the same branch pass it without any coupling.
        shuffles: How many null alignments to score. Each costs one more run of the method, and with fewer than 20 even
            strong pairs may be missed.

    Returns:
        By `i` and `j`, the `p` value and the false discovery rate `fdr`; NaN for pairs that were not tested. The
        attributes hold the `method`, `null`, `shuffles` and `seed`, whether the `tree` was "built" or "given", the
        number of `rows` used and, if they were thinned, `thinned_from`.

    Example:
        >>> import covarlab as cl
        >>> family = cl.simulate(cl.plant([(5, 15)]), 300, ancestry=0.5)
        >>> found = cl.significance(cl.analyze(family, methods="mi3d"))
        >>> bool(found.fdr.sel(i=5, j=15) < 0.05)
        True
    """
    made = settings_of(result)
    method = check_method(result, method)
    methods = made.rebuilt(method)
    if method in made.shortcuts:  # that was chosen for all the rows, and these may be thinned
        methods[0] = methods[0].quickened(_LEAST_THINNED)[0]
    if methods[0].predicts_contacts:
        raise InputError(f"{method} predicts contacts, and has no null of no covariation. Test a plain method.")
    check_choice("null", null, NULLS)
    if null == "shuffle" and tree is not None:
        raise InputError('null="shuffle" ignores the tree. Leave out either tree= or null=.')

    whole = selection_of(result)
    selection = _affordable(whole, methods) if null == "ancestry" else whole
    check_repeats(selection, methods, shuffles)
    tested = ranked(result, method, min_separation)
    if made.matched_by_covariation:
        tested = tested[:, np.equal(*result.chain_i.values[tested])]
        if not tested.size:
            raise InputError("Matching paralogs creates covariation between chains, so those pairs can't be tested.")
    columns = offsets_in(selection, result)[tested]
    rng = np.random.default_rng(seed)
    record: dict[str, Any] = {"method": method, "null": null, "shuffles": shuffles, "seed": seed}
    if null == "shuffle":
        p = np.ones(tested.shape[1])
        for sample, own, pairs in _by_block(selection, columns):
            p[own] = _shuffled_p_values(sample, pairs, methods, made.preset, shuffles, rng)
    else:
        row_tree = tree_of(result, tree)
        excess = np.empty((1 + shuffles, tested.shape[1]), np.float32)
        for sample, own, pairs in _by_block(selection, columns):
            excess[:, own] = _beyond_ancestry(sample, pairs, row_tree, methods, made.preset, shuffles, rng)
        p = p_values(excess[0], excess[1:])
        record["tree"] = "built" if tree is None else "given"
    record["rows"] = len(selection.rows)
    if selection is not whole:
        record["thinned_from"] = len(whole.rows)

    fdr = scipy.stats.false_discovery_control(p)
    maps = {"p": as_map(result, method, tested, p), "fdr": as_map(result, method, tested, fdr)}
    return kinds.marked(xr.Dataset(maps, attrs=record), kinds.SIGNIFICANCE)


def _affordable(selection: Selection, methods: list[Method]) -> Selection:
    """The selection with each block thinned to the rows that can be scored many times; itself, if none has more."""

    def most_rows(block: Block) -> int:
        columns = selection.shape(block)[1]
        for rows in range(_MOST_THINNED, _LEAST_THINNED, -100):
            if estimate(methods, (rows, columns), selection.alignment.alphabet).seconds <= SECONDS_PER_RUN:
                return rows
        return _LEAST_THINNED

    return selection.thinned(most_rows)


def _by_block(selection: Selection, columns: np.ndarray) -> list[tuple[Sample, np.ndarray, tuple[np.ndarray, ...]]]:
    """For each block that holds some of these pairs of columns: its sample, which pairs, and their columns in it."""
    found = []
    for block in selection.blocks:
        if (own := selection.held(block)[tuple(columns)]).any():
            pairs = np.searchsorted(selection.inside(block), columns[:, own])
            found.append((selection.sample(block), own, tuple(pairs)))
    return found


def _shuffled_p_values(
    sample: Sample,
    pairs: tuple[np.ndarray, ...],
    methods: list[Method],
    preset: Preset,
    shuffles: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Of the first method's scores, against those of all these pairs in every shuffle."""
    # The gap weight shifts all scores by their least, which differs between shuffles. So weigh them without the shift.
    label = methods[0].label
    weight = sample.both_present[pairs] ** getattr(methods[0], "gap_power", 0)
    methods = [replace(own, gap_power=0) if isinstance(own, Corrected) else own for own in methods]

    def weighed(sample: Sample) -> np.ndarray:
        return score(sample, methods, preset)[label].score[pairs] * weight

    observed = weighed(sample)
    as_high = np.zeros(len(observed))
    for _ in repeats(label, shuffles):
        as_high += len(observed) - np.searchsorted(np.sort(weighed(sample.shuffled(rng))), observed)
    return (as_high + 1) / (shuffles * len(observed) + 1)


def _beyond_ancestry(
    sample: Sample,
    pairs: tuple[np.ndarray, ...],
    row_tree: RowTree,
    methods: list[Method],
    preset: Preset,
    shuffles: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The first method's standardised scores of some pairs: in the sample, and then in each null alignment."""
    fitted = fitted_columns(sample, preset)
    sample = sample.columns(fitted)
    gap = sample.alphabet.gap
    rows = np.asarray(sample.rows)
    row_tree = row_tree.only(rows)
    leaf_of_row = np.argsort(row_tree.rows)[np.argsort(np.argsort(rows))]
    model = fit_lone_columns(row_tree, sample.codes[np.argsort(leaf_of_row)], gap)

    # The null says what is usual for each pair, its gaps included. Other corrections of that would only blur it.
    methods = [replace(own, zpx=False, gap_power=0) if isinstance(own, Corrected) else own for own in methods]
    preset = replace(preset, demotes_columns=False)
    label = methods[0].label
    scores = np.empty((1 + shuffles, sample.shape[1], sample.shape[1]), np.float32)
    for run in repeats(label, 1 + shuffles):
        scored = replace(sample, codes=model.draw(rng)[leaf_of_row]) if run else sample
        try:
            scores[run] = score(scored, methods, preset)[label].score
        except NothingToScore:  # so little varies that, by chance, nothing did
            scores[run] = 0
    excess = standardised(scores, residue_entropy(sample.codes, gap))

    first, second = pairs
    place = np.cumsum(fitted) - 1
    return np.where(fitted[first] & fitted[second], excess[:, place[first], place[second]], -np.inf)
