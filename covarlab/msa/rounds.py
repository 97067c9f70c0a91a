"""jackhmmer's iterated search (Johnson et al. 2010), over a database that is streamed.

Each round compares the sequences with a profile, which is built from the hits of the round before. An E-value is a
P-value times the number of sequences, which is known only at the file's end. So blocks give P-values, and the
thresholds are applied afterwards.

Aligning a hit costs as much as dismissing about a hundred other sequences, and jackhmmer aligns every hit in every round.
Here a hit that a profile of the family has put beyond doubt is *settled*: later rounds skip it. At the end it is
aligned to the last profile without being scored again, since rows from different profiles would blur the covariation.
"""

import heapq
from array import array
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from covarlab.msa.database import Block, Database
from covarlab.msa.hmmer import Match, Profile, best_matches, compared, matches_of, profile_of
from covarlab.work import Workers

PROFILE_ROWS = 20_000  # more add little to a profile, and HMMER pads each of them for all the others' insertions
_REPORTED = 10.0  # HMMER multiplies a domain's P-value by the number of sequences that reach this E-value
_SETTLED_MARGIN = 1e-3  # a settled hit's P-value is at most this share of the threshold,
_SETTLED_COVERAGE = 0.5  # and it is aligned over this share of the query, or of itself
_NEXT_TO_NOTHING = 0.003  # a round that adds no more than this share of hits is the last
_SLACK = 10  # residues by which a settled hit's end may grow, beyond the columns that it lacked
_HITS_PER_TASK = 50


class Hit(NamedTuple):
    """A sequence of the database, and its stretches that match. Hits sort best first."""

    p: float
    negative_score: float  # the smallest P-values are all 0
    place: int  # in the database, from 0
    title: str
    sequence: str
    matches: list[Match]


class Round(NamedTuple):
    """What one pass through the database found."""

    hits: list[Hit]
    significant: int  # more than the hits, if those were limited
    searched: int


def iterate(query: str, database: Database, iterations: int, evalue: float, max_hits: int) -> tuple[Round, int]:
    """Search until a round finds next to nothing, or for so many iterations. Returns the last round and its number."""
    found = Round([], 0, 0)
    for number in range(1, iterations + 1):
        before = found.hits
        rows = _a3m_rows(before)
        by_profile = before if number > 2 else []  # the first round had only the query to align to
        settled = {hit.place: hit for hit in by_profile if _is_settled(hit, len(query), evalue / found.searched)}
        with Workers(f"search, round {number} of up to {iterations}", 1 + database.file_bytes) as workers:
            profile = workers.call(profile_of, [query, *rows[:: len(rows) // PROFILE_ROWS + 1]])
            found = _round(profile, database, settled, evalue, max_hits, workers)
        new = {hit.place for hit in found.hits} - {hit.place for hit in before}
        if max(len(new), len(_a3m_rows(found.hits)) - len(rows)) <= _NEXT_TO_NOTHING * len(before):
            break
    realigned = _realigned(profile, [hit for hit in found.hits if hit.place in settled])
    return found._replace(hits=[realigned.get(hit.place, hit) for hit in found.hits]), number


def _a3m_rows(hits: list[Hit]) -> list[str]:
    return [match.row for hit in hits for match in hit.matches]


def _is_settled(hit: Hit, columns: int, threshold: float) -> bool:
    """Whether a better profile would change little about a hit."""
    match, *others = hit.matches
    is_whole = match.last - match.first + 1 >= _SETTLED_COVERAGE * min(columns, len(hit.sequence))
    return is_whole and not others and hit.p <= _SETTLED_MARGIN * threshold


def _round(
    profile: Profile, database: Database, settled: Mapping[int, Hit], evalue: float, max_hits: int, workers: Workers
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
    domain_threshold = evalue / max(np.sum(evalues <= reported), 1)
    kept = []
    for hit in sorted(hits):
        matches = [match for match in hit.matches if match.p <= domain_threshold]
        if matches and hit.p * searched <= evalue:
            kept.append(hit._replace(matches=matches))
    return Round(kept[:max_hits], int(np.sum(evalues <= evalue)), searched)


def _block_hits(profile: Profile, settled: Mapping[int, Hit], evalue: float, block: Block) -> tuple[Block, list[Hit]]:
    """The hits that are not settled, and would reach an E-value if the database ended with this block."""
    others = [own for place, own in enumerate(block.sequences, block.first) if place not in settled]
    hits = []
    for found in compared(profile, others, E=evalue, Z=max(block.first + len(block.titles), 1)):
        k = int(found.name)
        sequence = block.sequences[k].textize().sequence
        hits.append(Hit(found.pvalue, -found.score, block.first + k, block.titles[k], sequence, matches_of(found)))
    return block, hits


def _realigned(profile: Profile, hits: list[Hit]) -> dict[int, Hit]:
    """Settled hits in a later profile's columns, by their place."""

    def realign(start: int) -> list[Hit]:
        own = hits[start : start + _HITS_PER_TASK]
        stretches = [_room_to_grow(hit.matches[0]) for hit in own]
        matches = best_matches(profile, [hit.sequence for hit in own], stretches)
        return [hit._replace(matches=[match]) for hit, match in zip(own, matches, strict=True)]

    starts = range(0, len(hits), _HITS_PER_TASK)
    with Workers("aligning the hits", len(starts)) as workers:
        return {hit.place: hit for task in workers.map(realign, starts) for hit in task}


def _room_to_grow(match: Match) -> slice:
    """The part of a sequence into which a match might grow."""
    lacks_before = len(match.row) - len(match.row.lstrip("-"))
    lacks_after = len(match.row) - len(match.row.rstrip("-"))
    return slice(max(match.first - 1 - lacks_before - _SLACK, 0), match.last + lacks_after + _SLACK)
