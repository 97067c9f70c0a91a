"""The parts of a reference: its chains, and within a chain the stretches that different rows cover.

A search with a protein of several domains returns hits that mostly cover one each. One rule of coverage for the whole
protein would drop the smaller domain's hits as fragments. So a chain is cut where far more rows stop or start than run
through, if that rescues rows or columns. Ragged ends and scattered fragments never make a cut.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import scipy

from covarlab.msa.alignment import Alignment
from covarlab.msa.filters import MIN_COVERAGE

SHORTEST = 25  # columns in a part
_LONGEST_TAIL = 80  # columns: an end up to this long belongs to its domain, though most rows lack it
_LONGEST_LOOP = 120  # columns: a row with a longer gap lacks a domain there
_RAGGED = 20  # columns over which the ends of one domain's hits scatter
_SHARPNESS = 2.2  # at a boundary, the rows that stop for each row that runs through


def find_parts(present: np.ndarray, chain: np.ndarray) -> np.ndarray:
    """Each column's part, from 0. `present` marks the residues of every row but the reference: rows × columns."""
    edges = [0, *(np.flatnonzero(np.diff(chain)) + 1), len(chain)]
    starts = []
    for first, end in pairwise(edges):
        own = present[:, first:end]
        cuts = _cuts(own, _boundaries(own), 0, end - first)
        starts += [first + start for start in (0, *cuts)]
    return np.searchsorted(starts, np.arange(len(chain)), "right") - 1


def with_whole_query(alignment: Alignment, lengths: Sequence[int] | None) -> Alignment:
    """An alignment whose first row has every chain. With no paired rows, ColabFold gives each chain's query a row."""
    if lengths is None or sum(lengths) != alignment.codes.shape[1]:
        return alignment
    present = alignment.codes != alignment.alphabet.gap
    chains = list(pairwise([0, *np.cumsum(lengths)]))
    queries = [int(present[:, first:end].any(1).argmax()) for first, end in chains]
    if not any(queries):
        return alignment
    codes = alignment.codes.copy()
    pieces = []
    for query, (first, end) in zip(queries, chains, strict=True):
        codes[0, first:end] = codes[query, first:end]
        edges = [0, *alignment.offsets(query)[1:], None]
        pieces.append(alignment.rows[query][edges[first] : edges[end]])
    return replace(alignment, rows=["".join(pieces), *alignment.rows[1:]], codes=codes)


def _boundaries(present: np.ndarray) -> list[int]:
    """The columns before which most rows stop, or at which most start; the clearest first."""
    size = present.shape[1]
    starts, stops = (np.bincount(ends, minlength=size + 1) for ends in _stretches(present))
    nearby = scipy.signal.windows.bartlett(2 * _RAGGED + 1)
    starting, stopping = (
        scipy.ndimage.convolve1d(ends, nearby, output=float, mode="constant") for ends in (starts, stops)
    )
    depth = np.cumsum(starts - stops)
    depth_before = np.convolve(np.r_[0, depth], np.ones(_RAGGED) / _RAGGED)[: size + 1]
    through = np.maximum(depth_before - stopping, 0)
    # Fragments end anywhere, so only the ends above the usual number count.
    stopping, starting = (np.maximum(ends - np.median(ends), 0) for ends in (stopping, starting))
    # Rows that stop where others start are better evidence than as many that only stop.
    evidence = (np.sqrt(stopping) + np.sqrt(starting)) ** 2 - _SHARPNESS * through
    peaks, _ = scipy.signal.find_peaks(evidence, height=min(10, len(present) / 4))
    return peaks[np.argsort(-evidence[peaks], kind="stable")].tolist()


def _stretches(present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each stretch of a row's residues starts and stops. Gaps as short as a loop don't count."""
    row, column = np.nonzero(np.diff(present, axis=1, prepend=False, append=False))
    row = row[::2]  # the changes alternate: a start, then a stop
    start, stop = column[::2], column[1::2]
    joined = (row[1:] == row[:-1]) & (start[1:] - stop[:-1] <= _LONGEST_LOOP)
    start = np.delete(start, np.flatnonzero(joined) + 1)
    stop = np.delete(stop, np.flatnonzero(joined))
    is_long = stop - start >= _RAGGED
    return start[is_long], stop[is_long]


def _cuts(present: np.ndarray, boundaries: list[int], first: int, end: int) -> list[int]:
    """Where to cut the columns from `first` to before `end`, in order."""
    if end - first < 2 * SHORTEST:
        return []
    residues = np.count_nonzero(present[:, first:end], axis=1)
    kept = residues >= MIN_COVERAGE * (end - first)
    inside = (cut for cut in boundaries if first + SHORTEST <= cut <= end - SHORTEST)
    cut = next((cut for cut in inside if _is_worth_cutting(present[:, first:cut], present[:, cut:end], kept)), None)
    if cut is None:
        is_empty = residues.sum() < 10 * (end - first)
        if is_empty or residues[kept].sum() >= 0.1 * residues.sum():
            return []
        cut = (first + end) // 2  # nearly every hit is short, and they end anywhere
    else:
        cut = first + _sharpened(present[:, first:end], cut - first)
    return [*_cuts(present, boundaries, first, cut), cut, *_cuts(present, boundaries, cut, end)]


def _sharpened(present: np.ndarray, cut: int) -> int:
    """The cut nearby that leaves each column with the side whose own rows cover it more."""
    first = max(cut - _RAGGED, SHORTEST)
    end = min(cut + _RAGGED, present.shape[1] - SHORTEST)
    left, right = (present[:, start : start + SHORTEST].mean(1) >= MIN_COVERAGE for start in (cut - SHORTEST, cut))

    def share(rows: np.ndarray) -> np.ndarray:
        """With too few rows to tell, as much as stray ends reach."""
        return present[rows, first:end].mean(0) if rows.sum() > 0.02 * len(rows) else np.full(end - first, 0.02)

    leans_left = share(left & ~right) - share(right & ~left)
    return first + int(np.argmax(np.cumsum(np.r_[0, leans_left])))


def _is_worth_cutting(left: np.ndarray, right: np.ndarray, kept: np.ndarray) -> bool:
    """Whether the rows that are `kept` without a cut would fail a side: they lack its own rows, or they lack it."""
    on_left, on_right = (side.mean(1) >= MIN_COVERAGE for side in (left, right))
    if min(np.sum(on_left & ~on_right), np.sum(on_right & ~on_left)) > np.sum(on_left & on_right):
        return True
    for side, own in ((left, on_left), (right, on_right)):
        shared = np.sum(own & kept)
        least_share = 1 / 3 if side.shape[1] > _LONGEST_TAIL else 0.01
        if np.sum(own & ~kept) > 0.75 * shared or shared <= least_share * np.sum(kept):
            return True
    return False
