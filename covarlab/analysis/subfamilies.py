"""The positions that tell groups of rows apart."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from covarlab.errors import InputError, some
from covarlab.io.groups import CATCH_ALL, Groups, GroupSource, as_text, match_groups, read_groups
from covarlab.models.specificity import near_copies, pooled_p, scores
from covarlab.msa.selection import Selection
from covarlab.result import kinds
from covarlab.result.layout import index_of, offsets_in, selection_of

FEWEST_CLUSTERS = 5  # of near copies, for a group to be compared without being asked for
_SHUFFLES, _FEWEST_SHUFFLES = 1000, 200
_SHUFFLED_SIZE = 2e9  # shuffles × rows × columns


def specificity(
    result: xr.Dataset,
    groups: GroupSource,
    *,
    column: str | None = None,
    labels: Iterable[str] | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """Which positions tell your subfamilies apart? How much each one's residue says about a row's group.

    Rows over 80% identical share a vote, and keep together when the labels are shuffled for the test. A gap says
    nothing. Groups that are old branches of the family differ at many positions through descent alone, and the test
    calls those too: then go by the score.

    Args:
        column: The title of the table's labels; by default, its first column of them.
        labels: The groups to compare, two or more. By default all, but for those of under 5 rows, counting near copies
            as one, and for a label such as "other". Many groups at once hide what sets any two apart.

    Returns:
        By position `i`: the `score`, from 0 to 1 where the residue always gives the group away; the mean score that
        shuffled labels get by `chance`; `p`; and the false discovery rate `fdr`. By `group`: its scored `rows`, their
        `effective_rows`, and their `clusters` of near copies. In `attrs`, `left_out` lists the groups that were not
        compared and `unmatched` the names that match no row, both as JSON; `rows_not_scored` counts the labelled rows
        that `analyze` had dropped, and `column` says where the labels were read.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> found = cl.specificity(result, cl.example_groups("trypsin"), labels=["trypsin", "chymotrypsin"])
        >>> int(found.score.idxmax()) == cl.position(result, "D189")
        True
    """
    selection = selection_of(result)
    alignment = selection.alignment
    table = match_groups(groups, alignment.names, column)
    compared, left_out = _compared(selection, table, labels, fewest=2)
    members = list(compared.values())

    sizes = [own.clusters.max() + 1 for own in members]
    firsts = np.cumsum(sizes) - sizes
    clusters = np.concatenate([first + own.clusters for first, own in zip(firsts, members, strict=True)])
    codes = np.concatenate([own.codes for own in members])[:, offsets_in(selection, result)]
    weights = np.concatenate([own.weights for own in members])

    shuffles = int(np.clip(_SHUFFLED_SIZE / max(codes.size, 1), _FEWEST_SHUFFLES, _SHUFFLES))
    labellings = np.tile(np.repeat(np.arange(len(members), dtype=np.uint32), sizes), (1 + shuffles, 1))
    labellings[1:] = np.random.default_rng(seed).permuted(labellings[1:], axis=1)
    score = scores(codes, weights, clusters, labellings, alignment.alphabet.gap)
    p = pooled_p(score)

    is_labelled = _by_row(table.labels, alignment.names) != ""
    found = xr.Dataset(
        {
            "score": ("i", score[0]),
            "chance": ("i", score[1:].mean(0)),
            "p": ("i", p),
            "fdr": ("i", scipy.stats.false_discovery_control(p)),
            "rows": ("group", [len(own.codes) for own in members]),
            "effective_rows": ("group", [own.weights.sum() for own in members]),
            "clusters": ("group", sizes),
        },
        {**result.i.coords, "group": list(compared)},
        {
            "column": table.column,
            "left_out": json.dumps(left_out),
            "unmatched": json.dumps(table.unmatched),
            "rows_not_scored": int(is_labelled.sum() - is_labelled[selection.rows].sum()),
            "shuffles": shuffles,
            "seed": seed,
        },
    )
    return kinds.marked(found, kinds.SPECIFICITY)


def group_residues(
    result: xr.Dataset, groups: GroupSource, i: int, *, column: str | None = None, labels: Iterable[str] | None = None
) -> pd.DataFrame:
    """Why a position tells groups apart: which residues each group has there, with near copies sharing a vote.

    Args:
        column: The title of the table's labels; by default, its first column of them.
        labels: The groups to show; by default, those that `specificity` compares, the largest first.

    Returns:
        A row for each `group`, whose shares sum to 1, and a column for each `residue` that occurs, the commonest
        first. Gaps are "-". `attrs["rows"]` has each group's number of rows.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> shares = cl.group_residues(result, cl.example_groups("trypsin"), cl.position(result, "D189"))
        >>> shares.loc["trypsin"].idxmax()
        'D'
    """
    selection = selection_of(result)
    offset = offsets_in(selection, result)[index_of(result, i)]
    symbols = list(selection.alignment.alphabet.symbols)
    compared, _ = _compared(selection, match_groups(groups, selection.alignment.names, column), labels, fewest=1)
    counts = [np.bincount(own.codes[:, offset], own.weights, len(symbols)) for own in compared.values()]
    shares = pd.DataFrame(counts, pd.Index(list(compared), name="group"), pd.Index(symbols, name="residue"))
    shares = shares.div(shares.sum(axis="columns"), axis="index")
    totals = shares.sum().sort_values(ascending=False, kind="stable")
    shares = shares[totals.index[totals > 0]]
    shares.attrs = {"rows": {label: len(own.codes) for label, own in compared.items()}}
    return shares


def labels_of(result: xr.Dataset, groups: GroupSource, column: str | None = None) -> np.ndarray:
    """The label of each row of the alignment, scored or not; "" where it has none."""
    names = selection_of(result).alignment.names
    return _by_row(read_groups(groups, names, column), names)


def _by_row(labels: Mapping[str, str], names: list[str]) -> np.ndarray:
    return np.array([labels.get(name, "") for name in names])


@dataclass(frozen=True, eq=False)
class _Members:
    """A group's scored rows, in the selection's columns, with their weights and their clusters of near copies."""

    codes: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray


def _members(selection: Selection, rows: np.ndarray) -> _Members:
    codes = selection.alignment.codes[rows][:, selection.columns.index]
    codes = codes[np.lexsort(codes.T)]  # so that the file's order changes nothing
    return _Members(codes, *near_copies(codes, selection.alignment.alphabet.gap))


def _compared(
    selection: Selection, table: Groups, labels: Iterable[str] | None, fewest: int
) -> tuple[dict[str, _Members], list[str]]:
    """The groups to compare, of which there must be `fewest`, and the labels of those left out."""
    rows = selection.rows
    row_labels = _by_row(table.labels, selection.alignment.names)[rows]
    known = pd.Series(np.sort(row_labels[row_labels != ""])).value_counts().index.tolist()
    asked = [labels] if isinstance(labels, str) else labels
    chosen = known if asked is None else list(dict.fromkeys(map(as_text, asked)))
    if unknown := [label for label in chosen if label not in known]:
        if unknown[0] in table.labels.values():
            raise InputError(f"{table.source}: no row labelled {unknown[0]!r} was scored. Loosen analyze's filters.")
        raise InputError(f"{table.source}: no row is labelled {unknown[0]!r}. Choose from: {some(known, 20)}.")
    if len(chosen) < fewest:
        raise InputError(
            f"{table.source}: there must be {fewest} or more groups of scored rows, but there are {len(chosen)} "
            f"({some(chosen)}). Label more rows, or choose more with labels= or column=."
        )
    members = {label: _members(selection, rows[row_labels == label]) for label in chosen}
    if labels is not None:
        return members, []

    if len(proper := [label for label in chosen if label.lower() not in CATCH_ALL]) >= 2:
        members = {label: members[label] for label in proper}
    # Where each group is a few sets of near copies, as among close orthologues, go by the rows, or take all.
    by_clusters = [label for label, own in members.items() if own.clusters.max() + 1 >= FEWEST_CLUSTERS]
    by_rows = [label for label, own in members.items() if len(own.codes) >= FEWEST_CLUSTERS]
    kept = next((own for own in (by_clusters, by_rows) if len(own) >= 2), list(members))
    return {label: members[label] for label in kept}, [label for label in chosen if label not in kept]
