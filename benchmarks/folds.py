"""Cross-validation: which member of each fitted ensemble must not see which family. Member k never sees group k."""

import json
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyhmmer
from pyhmmer.easel import TextMSA, TextSequence

import covarlab as cl
from benchmarks.families import CACHE, COLLECTIONS, collection_of, family, homolog_pairs, index, paths, structure_file
from covarlab.homology.family import Family, read_family
from covarlab.io.files import write_text
from covarlab.msa.alphabet import PROTEIN

GROUPS = 5


@cache
def fold_groups() -> dict[str, int]:
    """Each SCOP fold's cross-validation group. Folds are dealt out, largest first, to keep the groups even."""
    sizes = pd.concat([homolog_pairs().fold, index("homologs").fold, *[index("contacts").fold] * 3]).value_counts()
    groups = {}
    loads = np.zeros(GROUPS)
    for fold, size in sorted(sizes.items(), key=lambda item: (-item[1], item[0])):
        groups[str(fold)] = int(loads.argmin())
        loads[loads.argmin()] += size
    return groups


def group_of(name: str) -> int:
    """A member that never saw a family."""
    return groups_of(name)[0]


def groups_of(name: str) -> tuple[int, ...]:
    """The members of each ensemble that must not see a family. There are several if its relatives' folds differ."""
    collection = collection_of(name)
    if collection in ("enzymes", "scans"):
        return _cluster_groups(collection)[index(collection).cluster[name]]
    return (fold_groups()[index(collection).fold[name]],)


@cache
def _cluster_groups(collection: str) -> dict[int, tuple[int, ...]]:
    """A cluster is in all its relatives' groups. The others are dealt out, from the longest, by turns."""
    table = index(collection)
    relatives = table.relatives.dropna().str.split(",") if collection == "enzymes" else _relatives_of_scans()
    found = {}
    for cluster, own in relatives.explode().dropna().groupby(table.cluster):
        found[int(cluster)] = tuple(sorted({group for name in own for group in groups_of(name)}))
    lengths = table.groupby("cluster")["columns"].max().drop(list(found)).sort_values(ascending=False, kind="stable")
    return found | {cluster: (turn % GROUPS,) for turn, cluster in enumerate(lengths.index)}


def unrelated_enzymes() -> list[str]:
    """Those with no relative among the families of "contacts" and "homologs"."""
    return index("enzymes").index[index("enzymes").relatives.isna()].tolist()


@cache
def never_fitted() -> list[str]:
    """Some enzymes that no member of `consensus` sees, to measure the mean of all five, which users get."""
    alone = index("enzymes").drop_duplicates("cluster", keep=False).index
    return [name for name in unrelated_enzymes() if name in alone and name not in _relatives_of_scans().sum()][::5]


def _relatives_of_scans() -> pd.Series:
    """The families of the other collections whose first rows each scan's profile finds, at E < 0.001."""
    path = CACHE / "relatives_of_scans.json"
    if not path.exists():
        amino = pyhmmer.easel.Alphabet.amino()
        seeds: list[Any] = [
            TextSequence(name=name, sequence=cl.read_alignment(paths(name)[0]).sequence(0)[0]).digitize(amino)
            for collection in COLLECTIONS[:-1]
            for name in index(collection).index
        ]
        profiles = []
        for name in index("scans").index:
            codes = family(name, 300)[0].codes
            rows = [TextSequence(name=str(k), sequence=PROTEIN.decode(row)) for k, row in enumerate(codes)]
            scan = TextMSA(name=name, sequences=rows).digitize(amino)
            profiles.append(pyhmmer.plan7.Builder(amino).build_msa(scan, pyhmmer.plan7.Background(amino))[0])
        searches = pyhmmer.hmmsearch(profiles, seeds, E=0.001)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps([[hit.name for hit in hits] for hits in searches]))
    return pd.Series(json.loads(path.read_text()), index("scans").index)


@cache
def held_out(name: str, rows: int | None = None) -> Family:
    """A family, whole or cut to some rows, that is seen only by networks which were fitted without its fold."""
    alignment, _ = family(name, rows)
    return replace(read_family(alignment), member=group_of(name))


@cache
def trace(name: str) -> np.ndarray:
    """The Cα positions along a family's seed."""
    return held_out(name).seed.trace(structure_file(name))
