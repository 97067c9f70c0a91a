"""jackhmmer's iterated search (Johnson et al. 2010), over a database that is streamed.

Each round compares the sequences with a profile, which is built from the hits of the round before. An E-value is a
P-value times the number of sequences, which is known only at the file's end. So blocks give P-values, and the
thresholds are applied afterwards.

Aligning a hit costs as much as dismissing a hundred other sequences, and jackhmmer aligns every hit in every round.
Here a hit that is beyond doubt is *settled*: it keeps its row until the end, and is then aligned to the last profile.
"""

import heapq
from array import array
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from covarlab.msa.database import Block, Database
from covarlab.msa.hmmer import Match, compared, digital, matches_of, profile_of
from covarlab.work import Workers

PROFILE_ROWS = 20_000  # more add little to a profile, and HMMER pads each of them for all the others' insertions
_REPORTED = 10.0  # HMMER multiplies a domain's P-value by the number of sequences that reach this E-value
_SETTLED_MARGIN = 1e-3  # a settled hit's P-value is at most this share of the threshold,
_SETTLED_COVERAGE = 0.8  # and it is aligned over this share of the query, or of itself
_HITS_PER_TASK = 50


class Hit(NamedTuple):
    """A sequence of the database, and its stretches that match. Hits sort best first."""

    p: float
    negative_score: float  # the smallest P-values are all 0
    place: int  # in the database, from 0
    title: str
    sequence: str
    matches: list[Match]


class Thresholds(NamedTuple):
    """The largest P-values that count."""

    sequence: float
    domain: float

    def passed(self, hits: Iterable[Hit]) -> list[Hit]:
        """The hits that count, best first, each with only the matches that do."""
        kept = []
        for hit in hits:
            matches = [match for match in hit.matches if match.p <= self.domain]
            if matches and hit.p <= self.sequence:
                kept.append(hit._replace(matches=matches))
        return sorted(kept)


class Round(NamedTuple):
    """What one pass through the database found."""

    hits: list[Hit]
    significant: int  # more than the hits, if those were limited
    searched: int
    thresholds: Thresholds


def iterate(query: str, database: Database, iterations: int, evalue: float, max_hits: int) -> tuple[Round, int]:
    """Search until a round finds nothing new, or for so many iterations. Returns the last round, and its number."""
    found = Round([], 0, 0, Thresholds(0, 0))
    for number in range(1, iterations + 1):
        before = found.hits
        rows = _rows_of(before)
        settled = {hit.place: hit for hit in before if _is_settled(hit, len(query), found.thresholds)}
        with Workers(f"search, round {number} of up to {iterations}", database.file_bytes) as workers:
            profile = workers.call(profile_of, [query, *rows[:: len(rows) // PROFILE_ROWS + 1]])
            found = _round(profile, database, settled, evalue, max_hits, workers)
        has_new = {hit.place for hit in found.hits} - {hit.place for hit in before}
        if not has_new and len(_rows_of(found.hits)) <= len(rows):
            break
    fresh = [hit for hit in found.hits if hit.place not in settled]
    realigned = _realigned(profile, [hit for hit in found.hits if hit.place in settled])
    return found._replace(hits=found.thresholds.passed(fresh + realigned)), number


def _rows_of(hits: list[Hit]) -> list[str]:
    return [match.row for hit in hits for match in hit.matches]


def _is_settled(hit: Hit, columns: int, thresholds: Thresholds) -> bool:
    """Whether a better profile would change little about a hit."""
    aligned = min(match.last - match.first + 1 for match in hit.matches)
    is_whole = aligned >= _SETTLED_COVERAGE * min(columns, len(hit.sequence))
    return is_whole and hit.p <= _SETTLED_MARGIN * thresholds.sequence


def _round(
    profile: Any, database: Database, settled: Mapping[int, Hit], evalue: float, max_hits: int, workers: Workers
) -> Round:
    reported = max(_REPORTED, evalue)
    hits = list(settled.values())
    p_values = array("d", (hit.p for hit in hits))
    searched = 0
    for block, own in workers.map(partial(_block_hits, profile, settled, reported), database):
        workers.advance(block.file_bytes - 1)  # the block itself has counted as one
        searched += len(block.titles)
        p_values.extend(hit.p for hit in own)
        hits += [hit for hit in own if hit.p * searched <= evalue]
        if len(hits) > 1.5 * max_hits:
            hits = heapq.nsmallest(max_hits, hits)
    evalues = np.asarray(p_values) * searched
    thresholds = Thresholds(evalue / max(searched, 1), evalue / max(int(np.sum(evalues <= reported)), 1))
    return Round(thresholds.passed(hits)[:max_hits], int(np.sum(evalues <= evalue)), searched, thresholds)


def _block_hits(profile: Any, settled: Mapping[int, Hit], evalue: float, block: Block) -> tuple[Block, list[Hit]]:
    """The hits that are not settled, and would reach an E-value if the database ended with this block."""
    others = [own for place, own in enumerate(block.sequences, block.first) if place not in settled]
    hits = []
    for found in compared(profile, others, E=evalue, Z=max(block.first + len(block.titles), 1)):
        k = int(found.name)
        sequence = block.sequences[k].textize().sequence
        hits.append(Hit(found.pvalue, -found.score, block.first + k, block.titles[k], sequence, matches_of(found)))
    return block, hits


def _realigned(profile: Any, hits: list[Hit]) -> list[Hit]:
    def some(start: int) -> list[Hit]:
        own = hits[start : start + _HITS_PER_TASK]
        return [
            own[int(found.name)]._replace(p=found.pvalue, negative_score=-found.score, matches=matches_of(found))
            for found in compared(profile, digital([hit.sequence for hit in own]))
        ]

    starts = range(0, len(hits), _HITS_PER_TASK)
    with Workers("aligning the hits", len(starts)) as workers:
        return list(chain.from_iterable(workers.map(some, starts)))
