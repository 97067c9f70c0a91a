"""Do a complex's chains covary at all, beyond what ancestry and the pairing itself would give?"""

from collections import defaultdict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from covarlab.errors import InputError
from covarlab.models import pairing_nulls
from covarlab.msa.filters import thinned
from covarlab.msa.matching import MOST_PARALOGS, Candidates, candidates, in_random_order
from covarlab.msa.pairing import notes_of
from covarlab.msa.selection import Selection
from covarlab.msa.species import species_of
from covarlab.msa.two_chains import TwoChains, each_two_chains
from covarlab.result.layout import selection_of
from covarlab.work import Workers

SIGNIFICANT = 0.05
FEWEST_EFFECTIVE = 20  # rows
MOST_ROWS = 2500  # in a test; deeper alignments are thinned
MOST_MATCHED = 1500  # in the test that repeats the matching
_LEAST_WITHIN_SPECIES = 0.25  # of the rows' variation; with less, pairing anew within species changes too little

_FOUND: "WeakKeyDictionary[Selection, dict[int, Partnership]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Partnership:
    """Whether a complex's chains covary. Of more than two chains, the depths are those of the two with the lowest p.

    Attributes:
        p: How likely couplings as strong are between chains that do not covary. From 0.0001 to 1.
        verdict: The answer in words, with what it rests on.
        paired_rows: How many scored rows hold both chains.
        effective_rows: The sum of their weights, where rows above 80% identity share one vote.
    """

    p: float
    verdict: str
    paired_rows: int
    effective_rows: float


@dataclass(frozen=True)
class _Test:
    """One way of pairing anew, on so many `rows`."""

    how: str
    rows: int
    p: float


def partnership(result: xr.Dataset, *, seed: int = 0) -> Partnership:
    """Test whether a complex's chains covary at all, before you read anything into the pairs between them.

    The strongest couplings between the chains are held against those of rows that are paired anew among close
    relatives. Where `pair_alignments` matched paralogs, they must also beat the same matching across wrong species.
    Otherwise, where the titles show species with several rows, they must also beat rows paired anew within species.

    Args:
        result: What `analyze` or `load` returned, for two chains or more. Its methods do not matter.
        seed: Of the random numbers. The same seed gives the same answer.

    Returns:
        A `Partnership`. Its `p` is the highest of the tests'. Of more than two chains, it is for "some two covary":
        the lowest of any two, times the number of twos.

    Example:
        >>> import covarlab as cl
        >>> halves = cl.analyze(cl.example("rhomboid")[0], methods="mi", lengths=[60, 75])
        >>> partnership(halves).verdict[:17]
        'The chains covary'
    """
    selection = selection_of(result)
    found = _FOUND.setdefault(selection, {})
    if seed not in found:
        found[seed] = partnership_in(selection, seed)
    return found[seed]


def partnership_in(selection: Selection, seed: int) -> Partnership:
    """As `partnership`, from the rows and columns alone."""
    twos = each_two_chains(selection)
    if not twos:
        raise InputError(
            f"{selection.alignment.source} was scored as one chain, so there is nothing between chains to test. Join "
            "two families with pair_alignments, or give analyze the chains' lengths=."
        )
    with Workers("pairing the rows anew") as workers, threadpool_limits(1, "blas"):
        tests = {two: _tests(two, np.random.default_rng(seed), workers) for two in twos}
    tried = sum(map(bool, tests.values()))
    p = {two: min(1.0, tried * max(test.p for test in own)) if own else 1.0 for two, own in tests.items()}
    best = min(twos, key=lambda two: (p[two], -two.effective_rows))

    verdict = _verdict(best, tests[best], p[best], len(twos) > 1)
    if len(twos) > 1:
        each = (f"{two.name}, {_p_text(p[two]) if tests[two] else 'too few rows'}" for two in twos)
        verdict += f" Allowing for the number of tests: {'; '.join(each)}."
    return Partnership(p[best], verdict, len(best.rows), best.effective_rows)


def _tests(two: TwoChains, rng: np.random.Generator, workers: Workers) -> list[_Test]:
    """Every test that applies to two chains; none if they have too few rows."""
    if two.effective_rows < FEWEST_EFFECTIVE:
        return []
    gap = two.selection.alignment.alphabet.gap
    rows = two.rows if len(two.rows) <= MOST_ROWS else two.rows[thinned(two.joined, MOST_ROWS)]
    trial = pairing_nulls.among_relatives([own[rows] for own in two.codes], gap, rng, workers)
    tests = [_Test("among close relatives", len(rows), trial.p)]

    if _matched_rows(two):
        species, _ = in_random_order(_as_matched(two), MOST_MATCHED)
        trial = pairing_nulls.by_matching(two.codes, species, gap, rng, workers)
        tests.append(_Test("by the same matching across wrong species", _pairs_in(species), trial.p))
    else:
        species, _ = in_random_order(_by_species(two), MOST_ROWS)
        has_paralogs = any(own.size > 1 for own in species)
        if has_paralogs and pairing_nulls.share_within_species(two.codes, species, gap) >= _LEAST_WITHIN_SPECIES:
            trial = pairing_nulls.within_species(two.codes, species, gap, rng, workers)
            tests.append(_Test("within species", _pairs_in(species), trial.p))
    return tests


def _matched_rows(two: TwoChains) -> int:
    """How many of the paired rows covariation chose."""
    notes = notes_of(two.selection.alignment)
    return sum(row in notes and notes[row].paired_by == "covariation" for row in two.rows.tolist())


def _as_matched(two: TwoChains) -> list[Candidates]:
    """What the matching had to choose from: each species' rows of each chain, with those that it left unpaired."""
    alignment = two.selection.alignment
    notes = notes_of(alignment)
    kept = set(two.selection.rows.tolist())
    labels = [notes[row].species if row in notes and row in kept else "" for row in range(len(alignment))]
    species = [[label if has else "" for label, has in zip(labels, own, strict=True)] for own in two.has_residues]
    return candidates(two.codes, species, alignment.alphabet.gap, two.selection.reference)


def _by_species(two: TwoChains) -> list[Candidates]:
    """The paired rows, by the species in their titles. A row with none stands alone."""
    labels = species_of(two.selection.alignment)
    rows: defaultdict[str | int, list[int]] = defaultdict(list)
    for row in two.rows.tolist():
        rows[labels[row] or row].append(row)
    return [Candidates(*[np.array(own[:MOST_PARALOGS])] * 2) for own in rows.values()]


def _pairs_in(species: list[Candidates]) -> int:
    return sum(min(len(own.first), len(own.second)) for own in species)


def _verdict(two: TwoChains, tests: list[_Test], p: float, needs_names: bool) -> str:
    depth = f"{two.depth} of {two.name}" if needs_names else two.depth
    matched = _matched_rows(two)
    matching = f" Paralog matching chose {matched:,} of the pairs, which itself creates covariation." if matched else ""
    if not tests:
        return f"Too few rows to tell whether the chains covary: {depth}, where {FEWEST_EFFECTIVE} effective are needed.{matching}"

    def described(test: _Test) -> str:
        thinning = f", on {test.rows:,} of the rows" if test.rows < len(two.rows) - 1 else ""
        return f"{test.how} ({_p_text(test.p)}{thinning})"

    nulls = f"The strongest couplings were held against rows paired anew {', and '.join(map(described, tests))}."
    if p < SIGNIFICANT:
        return f"The chains covary ({_p_text(p)}), in {depth}.{matching} {nulls}"
    return (
        f"No sign that the chains covary ({_p_text(p)}), in {depth}.{matching} {nulls} They may still interact, if the "
        "rows are too few or wrongly paired."
    )


def _p_text(p: float) -> str:
    return f"p ≤ {pairing_nulls.LEAST_P:g}" if p <= pairing_nulls.LEAST_P else f"p = {p:.2g}"
