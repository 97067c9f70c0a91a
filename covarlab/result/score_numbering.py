"""Which of a result's positions another program's residue numbers mean."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from Bio.Data.IUPACData import protein_letters_3to1_extended as ONE_LETTER

from covarlab.errors import InputError
from covarlab.msa.reference import CHAIN_NAMES, named_spans, reference_columns
from covarlab.result.layout import alignment_of, reference_sequence
from covarlab.result.score_files import Listing
from covarlab.result.settings import settings_of

Offset = int | Mapping[str, int] | None

_BY_CHANCE = 0.01  # letters fix an unusual numbering only if another protein's would fit less often than this
_OTHER_PROTEIN = "its residues don't fit the reference's. Compute the scores for the same reference"


@dataclass(frozen=True)
class _Stretch:
    """The reference, or one of its chains."""

    first: int
    last: int
    own_offset: int  # from its own numbers to positions


class _Reference:
    """The whole reference, scored or not, and its chains."""

    def __init__(self, result: xr.Dataset) -> None:
        sequence, start = reference_sequence(result)
        self.alphabet = settings_of(result).alphabet
        self.codes = self.alphabet.encode(sequence)
        self.whole = _Stretch(start, start + len(sequence) - 1, 0)
        self.chains = _chains(result, self.whole)

    def letters(self, numbers: Iterable[int], residues: Iterable[str]) -> np.ndarray:
        """The number and code of each residue that a file names, by one letter or three: 2 × residues."""
        named = {(number, ONE_LETTER.get(name.title(), name)) for number, name in zip(numbers, residues, strict=True)}
        coded = [(number, self.alphabet.encode(letter)[0]) for number, letter in named if len(letter) == 1]
        return np.array([pair for pair in coded if pair[1] != self.alphabet.gap], int).reshape(-1, 2).T

    def agrees(self, letters: np.ndarray, offset: int) -> bool:
        """Whether no letter differs from the reference's. A file's sequence may run on past its ends."""
        numbers, codes = letters
        at = numbers + offset - self.whole.first
        inside = (at >= 0) & (at < len(self.codes))
        own = self.codes[at[inside]]
        return bool(((own == codes[inside]) | (own == self.alphabet.gap)).all())


def _chains(result: xr.Dataset, whole: _Stretch) -> dict[str, _Stretch]:
    made = settings_of(result)
    if made.lengths is None:
        return {CHAIN_NAMES[0]: whole}
    alignment = alignment_of(result)
    columns = reference_columns(alignment, made.reference_index, lengths=made.lengths)
    in_each_chain = np.unique(columns.chain, return_index=True)[1]
    offsets = (columns.position - columns.number)[in_each_chain]
    spans = named_spans(alignment, made.reference_index)
    first_numbers = [span.start for span in spans] if len(spans) == len(offsets) else 1
    firsts = [whole.first, *(offsets + first_numbers)[1:].tolist()]
    lasts = [*(first - 1 for first in firsts[1:]), whole.last]
    return dict(zip(CHAIN_NAMES, map(_Stretch, firsts, lasts, offsets.tolist()), strict=False))


def positions_of(result: xr.Dataset, listing: Listing, offset: Offset) -> np.ndarray:
    """The positions of a file's pairs: pairs × 2. Each of its chains has a numbering of its own."""
    reference = _Reference(result)
    numbers = listing.pairs[["i", "j"]].to_numpy()
    labels = listing.pairs[["chain_i", "chain_j"]].to_numpy(str)
    residues = listing.pairs[["residue_i", "residue_j"]].to_numpy(str)
    chains = pd.unique(labels.ravel()).tolist()
    is_one_piece = chains == [""] or len(chains) == len(reference.chains) == 1
    sequence = reference.letters(range(1, len(listing.sequence) + 1), listing.sequence)
    if not is_one_piece and not any(reference.agrees(sequence, own.first - 1) for own in reference.chains.values()):
        raise InputError(_OTHER_PROTEIN)

    positions = numbers.copy()
    for chain in chains:
        own = labels == chain
        letters = reference.letters(numbers[own].tolist(), residues[own].tolist())
        if is_one_piece:
            letters = np.hstack([letters, sequence])
        stretch = reference.whole if is_one_piece else reference.chains.get(chain)
        given = offset.get(chain) if isinstance(offset, Mapping) else offset
        offsets = _offsets(reference, stretch, numbers[own], letters, given)
        if len(offsets) > 1:
            what = "numbers" if is_one_piece else f"numbers in chain {chain}"
            raise InputError(f"its {what} fit the reference in several ways. Give offset= as one of {offsets[:5]}")
        if not offsets and stretch is None and given is None:
            raise InputError(
                f"its chain {chain!r} is not among the result's ({', '.join(reference.chains)}). Analyze a complex "
                f"with lengths=, or say what turns each chain's numbers into positions: offset={{{chain!r}: ...}}"
            )
        if not offsets:
            raise InputError(f"{_OTHER_PROTEIN}, or give the offset= that turns its numbers into positions")
        positions[own] += offsets[0]
    return positions


def _offsets(
    reference: _Reference, stretch: _Stretch | None, numbers: np.ndarray, letters: np.ndarray, given: int | None
) -> list[int]:
    """The offsets that fit one chain of a file: the usual ones if any does, and else any that its letters prove."""
    lowest, highest = int(numbers.min()), int(numbers.max())

    def room(within: _Stretch) -> range:
        return range(within.first - lowest, within.last - highest + 1)

    def fitting(offsets: Iterable[int], within: _Stretch) -> list[int]:
        return sorted(offset for offset in offsets if offset in room(within) and reference.agrees(letters, offset))

    if given is not None:
        return fitting([given], reference.whole)
    # A file counts as the chain does, or from 1 along it; failing that, on through the chains.
    if stretch and (usual := fitting({stretch.own_offset, stretch.first - 1}, stretch) or fitting([0], stretch)):
        return usual
    chance = len(room(reference.whole)) * len(reference.alphabet.residues) ** -float(letters.shape[1])
    if chance > _BY_CHANCE:
        return []
    in_its_chain = fitting(room(stretch), stretch) if stretch else []
    return in_its_chain or fitting(room(reference.whole), reference.whole)
