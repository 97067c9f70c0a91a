"""Profiles, and sequences aligned to them, through pyhmmer."""

import io
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

from covarlab.msa.writing import without_pyrrolysine


class Match(NamedTuple):
    """A stretch of a sequence, from `first` to `last` counting from 1, as an A3M row in a profile's columns."""

    p: float
    first: int
    last: int
    row: str


class Profile(NamedTuple):
    """A family's hidden Markov model, and the form of it that searches use."""

    model: Any
    optimized: Any


def digital(sequences: Sequence[str]) -> list[Any]:
    """Protein sequences as HMMER takes them, each named by its index."""
    from pyhmmer import easel

    alphabet = easel.Alphabet.amino()
    texts = [easel.TextSequence(name=str(k), sequence=sequence) for k, sequence in enumerate(sequences)]
    return [text.digitize(alphabet) for text in texts]


def profile_of(rows: Sequence[str]) -> Profile:
    """A profile with a state for each column of some A3M rows. A single row is scored by BLOSUM62."""
    from pyhmmer import easel, plan7

    alphabet = easel.Alphabet.amino()
    builder = plan7.Builder(alphabet, architecture="hand")
    background = plan7.Background(alphabet)
    if len(rows) == 1:
        model, _, optimized = builder.build(digital(rows)[0], background)
        return Profile(model, optimized)
    text = "".join(f">{k}\n{without_pyrrolysine(row)}\n" for k, row in enumerate(rows))
    with easel.MSAFile(io.BytesIO(text.encode()), "a2m", digital=True, alphabet=alphabet) as file:
        alignment: Any = file.read()
    alignment.name = "profile"
    model, _, optimized = builder.build_msa(alignment, background)
    return Profile(model, optimized)


def compared(profile: Profile, sequences: list[Any], **thresholds: Any) -> Any:
    """HMMER's hits among some digital sequences. Threads may share the profile."""
    from pyhmmer import easel, plan7

    block = easel.DigitalSequenceBlock(profile.model.alphabet, sequences)
    return plan7.Pipeline(profile.model.alphabet, **thresholds).search_hmm(profile.optimized.copy(), block)


def matches_of(hit: Any) -> list[Match]:
    """Each domain of a hit, in the order of its sequence."""
    matches = []
    for domain in hit.domains:
        own = domain.alignment
        row = "-" * (own.hmm_from - 1) + own.target_sequence + "-" * (own.hmm_length - own.hmm_to)
        matches.append(Match(domain.pvalue, own.target_from, own.target_to, row))
    return matches


def best_matches(profile: Profile, sequences: list[str], stretches: list[slice]) -> list[Match]:
    """The best match within a stretch of each sequence, as hmmalign finds it. It is taken on trust: its `p` is 0."""
    from pyhmmer import easel, plan7

    pieces = [sequence[stretch] for sequence, stretch in zip(sequences, stretches, strict=True)]
    block = easel.DigitalSequenceBlock(profile.model.alphabet, digital(pieces))
    aligner = plan7.TraceAligner()
    traces = aligner.compute_traces(profile.model, block)
    padded = aligner.align_traces(profile.model, block, traces, digitize=False, all_consensus_cols=True)
    matches = []
    for text, stretch in zip(padded.alignment, stretches, strict=True):
        whole = text.replace(".", "")
        row = whole.strip(string.ascii_lowercase)
        first = stretch.start + whole.index(row) + 1
        matches.append(Match(0, first, first + len(row) - row.count("-") - 1, row))
    return matches
