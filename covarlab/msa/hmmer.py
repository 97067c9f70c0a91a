"""Profiles, and sequences aligned to them, through pyhmmer."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple


class Match(NamedTuple):
    """A stretch of a sequence, from `first` to `last` counting from 1, as an A3M row in a profile's columns."""

    p: float
    first: int
    last: int
    row: str


def digital(sequences: Sequence[str]) -> list[Any]:
    """Protein sequences as HMMER takes them, each named by its index."""
    from pyhmmer import easel

    alphabet = easel.Alphabet.amino()
    texts = [easel.TextSequence(name=str(k), sequence=sequence) for k, sequence in enumerate(sequences)]
    return [text.digitize(alphabet) for text in texts]


def profile_of(rows: Sequence[str]) -> Any:
    """An optimized profile with a state for each column of some A3M rows. A single row is scored by BLOSUM62."""
    from pyhmmer import easel, plan7

    alphabet = easel.Alphabet.amino()
    builder = plan7.Builder(alphabet, architecture="hand")
    background = plan7.Background(alphabet)
    if len(rows) == 1:
        return builder.build(digital(rows)[0], background)[2]
    text = "".join(f">{k}\n{row}\n" for k, row in enumerate(rows))
    text = text.replace("O", "K").replace("o", "k")  # in A2M, O is not a residue
    with easel.MSAFile(io.BytesIO(text.encode()), "a2m", digital=True, alphabet=alphabet) as file:
        alignment: Any = file.read()
    alignment.name = "profile"
    return builder.build_msa(alignment, background)[2]


def compared(profile: Any, sequences: list[Any], **thresholds: Any) -> Any:
    """HMMER's hits among some digital sequences. Threads may share the profile."""
    from pyhmmer import easel, plan7

    block = easel.DigitalSequenceBlock(profile.alphabet, sequences)
    return plan7.Pipeline(profile.alphabet, **thresholds).search_hmm(profile.copy(), block)


def matches_of(hit: Any) -> list[Match]:
    """Each domain of a hit, in the order of its sequence."""
    matches = []
    for domain in hit.domains:
        own = domain.alignment
        row = "-" * (own.hmm_from - 1) + own.target_sequence + "-" * (own.hmm_length - own.hmm_to)
        matches.append(Match(domain.pvalue, own.target_from, own.target_to, row))
    return matches
