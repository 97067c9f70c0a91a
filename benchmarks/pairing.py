"""How well paralogs are matched, and how often `partnership` passes true and false pairings.

    python -m benchmarks.pairing [--tries 10] [--first-seed 100] [--only WORD]

The settings were chosen on the species of MalG and MalK whose numbers are even, and on seeds below 100. Apart from the
lines that say "all", everything here uses the odd ones. The seven complexes were seen while choosing the statistic.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

import covarlab as cl
from benchmarks.families import DATA, family, index
from benchmarks.running import markdown
from covarlab.analysis.partnership import SIGNIFICANT, partnership_in
from covarlab.models.ancestry import fit_lone_columns
from covarlab.msa.alignment import Alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import resolve_filters
from covarlab.msa.joining import joined_tree
from covarlab.msa.pairing import paired_rows
from covarlab.msa.selection import select

FOLDER = DATA / "complexes"
PART = 1500  # rows
Generator = np.random.Generator


@cache
def mal() -> tuple[Alignment, Alignment]:
    """MalG and MalK as their files hold them."""
    return cl.read_alignment(FOLDER / "malg.fasta.gz"), cl.read_alignment(FOLDER / "malk.fasta.gz")


@cache
def partners() -> pd.Series:
    return pd.read_csv(FOLDER / "mal_partners.csv.gz", index_col="malg").malk


def species(alignment: Alignment) -> np.ndarray:
    return np.array([int(text.removeprefix("OX=")) for text in alignment.descriptions])


def true_pairs(rng: Generator, rows: int | None = PART) -> tuple[Alignment, Alignment]:
    """The two families with partners in the same row: the query, and whole odd species up to `rows`; or all."""
    first, second = mal()
    if rows:
        labels, counts = np.unique(species(first), return_counts=True)
        order = rng.permutation(np.flatnonzero(labels % 2))
        is_kept = np.isin(species(first), labels[order[np.cumsum(counts[order]) < rows]])
        is_kept[0] = True
        first = first[is_kept]
    return first, second[partners()[first.names].tolist()]


def joined(first: Alignment, second: Alignment, titles: bool = True) -> Alignment:
    """Row by row, under the first family's species or under none."""
    rows = map(PROTEIN.decode, np.hstack([first.codes, second.codes]))
    alignment = Alignment.from_rows(rows, descriptions=first.descriptions if titles else None)
    return replace(alignment, lengths=(first.codes.shape[1], second.codes.shape[1]))


def labelled_like(first: Alignment, codes: np.ndarray) -> Alignment:
    return Alignment.from_rows(map(PROTEIN.decode, codes), descriptions=first.descriptions)


def one_to_a_species(rng: Generator) -> tuple[Alignment, Alignment]:
    """One true pair of each odd species."""
    first, second = true_pairs(rng, 5000)
    order = np.r_[0, 1 + rng.permutation(len(first) - 1)]
    rows = np.sort(order[np.unique(species(first)[order], return_index=True)[1]])
    return first[rows], second[rows]


def stranger(first: Alignment, rng: Generator) -> Alignment:
    """A family of the PSICOV set, under the species of `first`."""
    for name in rng.permutation(index("contacts").index):
        other = family(name)[0]
        if len(other) >= len(first):
            return labelled_like(first, other.codes[np.r_[0, 1 + rng.permutation(len(other) - 1)[: len(first) - 1]]])
    raise ValueError("no family is deep enough")


def on_the_same_tree(first: Alignment, second: Alignment, rng: Generator) -> Alignment:
    """A family like `second`, whose columns evolved each alone along the tree of the true pairs, paralogs and all."""
    both = np.hstack([first.codes, second.codes])
    tree = joined_tree(both, np.arange(len(both)), PROTEIN.gap)
    codes = np.empty_like(second.codes)
    codes[tree.rows] = fit_lone_columns(tree, second.codes[tree.rows], PROTEIN.gap).draw(rng)
    return labelled_like(first, codes)


def true_pairing(rng: Generator, titles: bool = True, rows: int | None = PART) -> Alignment:
    return joined(*true_pairs(rng, rows), titles)


def random_pairing(rng: Generator, titles: bool = True) -> Alignment:
    first, second = true_pairs(rng)
    return joined(first, second[np.r_[0, 1 + rng.permutation(len(second) - 1)]], titles)


def shared_fragments(rng: Generator) -> Alignment:
    """Random pairing, where half the rows lack the same share of each chain's start."""
    alignment = random_pairing(rng, titles=False)
    lacking = rng.uniform(-0.4, 0.4, (len(alignment), 1))
    lacking[0] = 0
    along = np.concatenate([np.linspace(0, 1, length) for length in alignment.lengths or ()])
    codes = np.where(along < lacking, PROTEIN.gap, alignment.codes)
    return replace(Alignment.from_rows(map(PROTEIN.decode, codes)), lengths=alignment.lengths)


def wrong_paralogs(rng: Generator, all_wrong: bool, rows: int | None = PART) -> Alignment:
    first, second = true_pairs(rng, rows)
    order = np.arange(len(first))
    for label in np.unique(species(first)):
        own = 1 + np.flatnonzero(species(first)[1:] == label)
        shuffled = rng.permutation(own)
        order[shuffled] = np.roll(shuffled, 1) if all_wrong else own
    return joined(first, second[order])


def unrelated(rng: Generator, paralogs: bool, same_tree: bool, matched: bool = True) -> Alignment:
    first, second = true_pairs(rng) if paralogs else one_to_a_species(rng)
    other = on_the_same_tree(first, second, rng) if same_tree else stranger(first, rng)
    return cl.pair_alignments(first, other) if matched else joined(first, other, titles=False)


def confident_strangers(rng: Generator) -> Alignment:
    """Of two unrelated families, only the pairs that the matching was sure of."""
    alignment = unrelated(rng, paralogs=True, same_tree=False)
    return alignment[paired_rows(alignment).query("confidence >= 0.9").index.to_numpy()]


ONCE: dict[str, Callable[[Generator], Alignment]] = {
    "true: all, with species": partial(true_pairing, rows=None),
    "true: all, no species": partial(true_pairing, titles=False, rows=None),
    "true: all, matched": lambda _: cl.pair_alignments(*mal()),
    "false: all, paralogs all wrong": partial(wrong_paralogs, all_wrong=True, rows=None),
    **{
        f"true: {path.name.split('.')[0]}": partial(lambda own, _: cl.read_alignment(own), path)
        for path in sorted(FOLDER.glob("*.a3m.gz"))
    },
}
REPEATED: dict[str, Callable[[Generator], Alignment]] = {
    "true: part, with species": true_pairing,
    "true: part, no species": partial(true_pairing, titles=False),
    "true: part, matched": lambda rng: cl.pair_alignments(*true_pairs(rng)),
    "true: one to a species": lambda rng: cl.pair_alignments(*one_to_a_species(rng)),
    "false: random, with species": random_pairing,
    "false: random, no species": partial(random_pairing, titles=False),
    "false: random, shared fragments": shared_fragments,
    "false: paralogs shuffled": partial(wrong_paralogs, all_wrong=False),
    "false: paralogs all wrong": partial(wrong_paralogs, all_wrong=True),
    "false: stranger, matched": partial(unrelated, paralogs=True, same_tree=False),
    "false: stranger, confident pairs only": confident_strangers,
    "false: stranger, one to a species": partial(unrelated, paralogs=False, same_tree=False),
    "false: same tree, matched": partial(unrelated, paralogs=True, same_tree=True),
    "false: same tree, one to a species": partial(unrelated, paralogs=False, same_tree=True),
    "false: same tree, no species": partial(unrelated, paralogs=True, same_tree=True, matched=False),
}


def accuracy(seed: int) -> pd.DataFrame:
    """The share of right pairs among the odd species, in all and by confidence."""
    rng = np.random.default_rng(seed)

    def without_a_fifth(alignment: Alignment) -> Alignment:
        return alignment[np.r_[True, rng.random(len(alignment) - 1) > 0.2]]

    first, second = mal()
    cases = {
        "all": (first, second),
        f"{PART:,} rows": true_pairs(rng),
        "400 rows": true_pairs(rng, 400),
        "a fifth of MalK missing": (first, without_a_fifth(second)),
        "a fifth of each missing": (without_a_fifth(first), without_a_fifth(second)),
        "MalG and a stranger": (part := true_pairs(rng)[0], stranger(part, rng)),
    }
    lines = {}
    for name, families in cases.items():
        start = time.process_time()
        pairs = paired_rows(cl.pair_alignments(*families)).iloc[1:]
        line: dict[str, float | str] = {"CPU s": time.process_time() - start}
        pairs["right"] = pairs["first"].map(partners()) == pairs.second
        line["right, every species"] = pairs.right.mean()
        pairs = pairs[(pairs.species.astype(int) % 2 == 1) & (pairs.paired_by == "covariation")]
        line |= {"right": pairs.right.mean(), "mean confidence": pairs.confidence.mean()}
        bins = pd.cut(pairs.confidence, [0, 0.5, 0.9, 1.01], right=False, labels=["under 0.5", "to 0.9", "from 0.9"])
        for label, own in pairs.groupby(bins, observed=True):
            line[str(label)] = f"{own.right.mean():.2f} of {len(own):,} (says {own.confidence.mean():.2f})"
        lines[name] = line
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis("matching")


def passes(make: Callable[[Generator], Alignment], seeds: range) -> str:
    """How many tries pass, with their p and the mean time of one."""
    found = []
    seconds = 0.0
    for seed in seeds:
        alignment = make(np.random.default_rng(seed))
        selection = select(alignment, 0, resolve_filters(None), lengths=alignment.lengths)
        start = time.process_time()
        found.append(partnership_in(selection, seed).p)
        seconds += time.process_time() - start
    passed = sum(p < SIGNIFICANT for p in found)
    each = " ".join(f"{p:.2g}" for p in sorted(found))
    return f"{passed} of {len(seeds)} pass, {seconds / len(seeds):.1f} CPU s each; p: {each}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--only", nargs="+", default=[""], help='the cases with any of these words, or "accuracy"')
    options = parser.parse_args()
    if any(word in "accuracy" for word in options.only):
        print(markdown(accuracy(options.first_seed)), flush=True)
    for cases, tries in ((ONCE, 1), (REPEATED, options.tries)):
        for name, make in cases.items():
            if any(word in name for word in options.only):
                print(f"{name}: {passes(make, range(options.first_seed, options.first_seed + tries))}", flush=True)


if __name__ == "__main__":
    main()
