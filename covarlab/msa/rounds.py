"""jackhmmer's iterated search (Johnson et al. 2010), over a database that is streamed.

Each round compares every sequence with a profile, which is built from the hits of the round before. An E-value is a
P-value times the number of sequences, which is known only at the file's end. So blocks give P-values, and the
thresholds are applied afterwards.
"""

import heapq
from array import array
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from covarlab.msa.database import Block, Database
from covarlab.msa.hmmer import Match, compared, matches_of, profile_of
from covarlab.work import Workers

PROFILE_ROWS = 20_000  # more add little to a profile, and HMMER pads each of them for all the others' insertions
_REPORTED = 10.0  # HMMER multiplies a domain's P-value by the number of sequences that reach this E-value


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

    number: int
    hits: list[Hit]
    significant: int  # more than the hits, if those were limited
    searched: int


def last_round(query: str, database: Database, iterations: int, evalue: float, max_hits: int) -> Round:
    """Search until a round finds nothing new, or for so many iterations."""
    hits: list[Hit] = []
    for number in range(1, iterations + 1):
        rows = _rows_of(hits)
        with Workers(f"search, round {number} of up to {iterations}", database.file_bytes) as workers:
            profile = workers.call(profile_of, [query, *rows[:: len(rows) // PROFILE_ROWS + 1]])
            found = _round(number, profile, database, evalue, max_hits, workers)
        has_new = {hit.place for hit in found.hits} - {hit.place for hit in hits}
        hits = found.hits
        if not has_new and len(_rows_of(hits)) <= len(rows):
            break
    return found


def _rows_of(hits: list[Hit]) -> list[str]:
    return [match.row for hit in hits for match in hit.matches]


def _round(number: int, profile: Any, database: Database, evalue: float, max_hits: int, workers: Workers) -> Round:
    reported = max(_REPORTED, evalue)
    hits: list[Hit] = []
    p_values = array("d")
    searched = 0
    for block, own in workers.map(partial(_block_hits, profile, reported), database):
        workers.advance(block.file_bytes - 1)  # the block itself has counted as one
        searched += len(block.titles)
        p_values.extend(hit.p for hit in own)
        hits += [hit for hit in own if hit.p * searched <= evalue]
        if len(hits) > 1.5 * max_hits:
            hits = heapq.nsmallest(max_hits, hits)
    evalues = np.asarray(p_values) * searched
    domain_threshold = evalue / max(np.count_nonzero(evalues <= reported), 1)
    kept = []
    for hit in sorted(hits)[:max_hits]:
        matches = [match for match in hit.matches if match.p <= domain_threshold]
        if matches and hit.p * searched <= evalue:
            kept.append(hit._replace(matches=matches))
    return Round(number, kept, int(np.count_nonzero(evalues <= evalue)), searched)


def _block_hits(profile: Any, evalue: float, block: Block) -> tuple[Block, list[Hit]]:
    """The hits that would reach an E-value if the database ended with this block."""
    hits = []
    for found in compared(profile, block.sequences, E=evalue, Z=max(block.first + len(block.titles), 1)):
        k = int(found.name)
        sequence = block.sequences[k].textize().sequence
        hits.append(Hit(found.pvalue, -found.score, block.first + k, block.titles[k], sequence, matches_of(found)))
    return block, hits
