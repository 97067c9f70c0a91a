"""Joining two families by species.

How each row came about is written in its description, as in "species=562 confidence=0.93 paired_by=covariation". So
it survives writing, reading and choosing rows.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from covarlab.errors import InputError
from covarlab.msa.alignment import Alignment, AlignmentSource, encoded, read_alignment
from covarlab.msa.matching import candidates, match_paralogs
from covarlab.msa.parsed import Parsed
from covarlab.msa.reference import named_spans
from covarlab.msa.species import SpeciesSource, shared_species
from covarlab.msa.titles import one_word
from covarlab.msa.writing import as_a3m

_NOTE = re.compile(
    r"(?:species=(?P<species>\S+) )?(?:confidence=(?P<confidence>[01]\.\d+) )?"
    r"paired_by=(?P<by>query|species|covariation|nothing)\b(?: first=(?P<first>\S+))?"
)


class Note(NamedTuple):
    """How a row came about. `paired_by` is "query", "species", "covariation" or "nothing".

    `first` is the first of its two names, where that itself holds a "+".
    """

    species: str
    paired_by: str
    confidence: float | None = None
    first: str = ""

    def __str__(self) -> str:
        confidence = "" if self.confidence is None else f"{self.confidence:.2f}"
        tags = {"species": self.species, "confidence": confidence, "paired_by": self.paired_by, "first": self.first}
        return " ".join(f"{tag}={one_word(text)}" for tag, text in tags.items() if text)


def pair_alignments(
    first: AlignmentSource, second: AlignmentSource, *, species: SpeciesSource | None = None
) -> Alignment:
    """Join the families of two proteins that may interact, species by species, to look for contacts between them.

    Species are read from the titles of UniProt, UniRef, NCBI and Stockholm files. Where a species has several paralogs,
    covariation decides who pairs with whom. That creates some covariation even between unrelated families, so let
    `interface` judge whether the chains covary.

    Args:
        first, second: Each protein's alignment, with its query as the first row: a path, an open file or an `Alignment`.
        species: In place of the titles, each row's species by the row's name: a mapping, a Series, or a .csv or .tsv
            table. Give a tuple of two if the families use the same names for rows of different species.

    Returns:
        An `Alignment` of a complex, in the queries' columns. The two queries come first, then the pairs, each named by
        its two names joined by "+", then the rows with no partner, which have gaps in the other chain. `paired_rows`
        lists the pairs with their confidences.

    Example:
        >>> import covarlab as cl
        >>> one = cl.Alignment.from_rows({"a": "MKTAY", "A_HUMAN": "MRTAY", "A_YEAST": "MKSAF"})
        >>> other = cl.Alignment.from_rows({"b": "WEL", "B_MOUSE": "WDL", "B_HUMAN": "FEL"})
        >>> list(cl.pair_alignments(one, other))
        [('a+b', 'MKTAYWEL'), ('A_HUMAN+B_HUMAN', 'MRTAYFEL'), ('A_YEAST', 'MKSAF---'), ('B_MOUSE', '-----WDL')]
    """
    one, other = _Family(read_alignment(first)), _Family(read_alignment(second))
    alphabet = one.alignment.alphabet
    if other.alignment.alphabet != alphabet:
        raise InputError(
            f"{one.alignment.source} holds {alphabet.name} rows, and {other.alignment.source} "
            f"{other.alignment.alphabet.name} rows. Pair two of a kind, or read them with alphabet=."
        )
    labels = shared_species(one.alignment, other.alignment, species)
    codes = [one.codes, other.codes]
    pairs = sorted(match_paralogs(codes, candidates(codes, labels, alphabet.gap), alphabet.gap))

    entries = [_paired(_query_names(one, other), one.row(0) + other.row(0), Note("", "query", 1.0))]
    for pair in pairs:
        names = one.alignment.names[pair.first], other.alignment.names[pair.second]
        note = Note(labels[0][pair.first], "covariation" if pair.had_choice else "species", pair.confidence)
        entries.append(_paired(names, one.row(pair.first) + other.row(pair.second), note))
    for row in one.rows_besides([pair.first for pair in pairs]):
        entries.append(one.unpaired(row, labels[0][row], one.row(row) + other.gaps))
    for row in other.rows_besides([pair.second for pair in pairs]):
        entries.append(other.unpaired(row, labels[1][row], one.gaps + other.row(row)))

    all_names, descriptions, rows = (list(own) for own in zip(*entries, strict=True))
    parsed = Parsed(all_names, rows, lengths=(one.length, other.length), descriptions=descriptions)
    return encoded(f"{one.alignment.source}+{other.alignment.source}", parsed, alphabet, None)


def paired_rows(alignment: AlignmentSource) -> pd.DataFrame:
    """List the pairs that `pair_alignments` made, to see who was paired with whom, and how surely.

    Args:
        alignment: What `pair_alignments` returned, some of its rows, or a file that it was written to.

    Returns:
        A line for each pair, indexed by its `row` in the alignment: the names `first` and `second`, their `species`,
        the `confidence` from 0 to 1, and `paired_by`. That is "query" for the two queries, "species" where the species
        has one row in each family, and otherwise "covariation". A confidence compares the pair with the others that its
        species allows, and assumes that the families do interact.

    Example:
        >>> import covarlab as cl
        >>> one = cl.Alignment.from_rows({"a": "MKTAY", "A_HUMAN": "MRTAY"})
        >>> other = cl.Alignment.from_rows({"b": "WEL", "B_HUMAN": "FEL"})
        >>> paired_rows(cl.pair_alignments(one, other)).loc[1].tolist()[:3]
        ['A_HUMAN', 'B_HUMAN', 'HUMAN']
    """
    alignment = read_alignment(alignment)
    notes = notes_of(alignment)
    if not notes:
        raise InputError(
            f"{alignment.source} does not say how its rows were paired. Make it with pair_alignments, and write it in "
            "a format that keeps descriptions, such as A3M."
        )
    lines = []
    for row, note in notes.items():
        if note.paired_by != "nothing":
            name = alignment.names[row]
            first = note.first or name.partition("+")[0]
            lines.append((row, first, name[len(first) + 1 :], note.species, note.confidence, note.paired_by))
    titles = ["row", "first", "second", "species", "confidence", "paired_by"]
    return pd.DataFrame(lines, columns=titles).set_index("row")


def pairing_of(alignment: Alignment) -> dict[str, int]:
    """How many rows are paired (the queries' too), and how, in how many species. Empty unless `pair_alignments` did it."""
    notes = notes_of(alignment).values()
    if not notes:
        return {}
    pairs = [note for note in notes if note.paired_by != "nothing"]
    return {
        "paired": len(pairs),
        "matched_by_covariation": sum(note.paired_by == "covariation" for note in pairs),
        "species": len({note.species for note in pairs} - {""}),
        "unpaired": len(notes) - len(pairs),
    }


def notes_of(alignment: Alignment) -> dict[int, Note]:
    """What `pair_alignments` wrote of each row, by the row's index."""
    notes = {}
    for row, description in enumerate(alignment.descriptions):
        if found := _NOTE.match(description):
            confidence = float(found["confidence"]) if found["confidence"] else None
            notes[row] = Note(found["species"] or "", found["by"], confidence, found["first"] or "")
    return notes


class _Family:
    """An alignment in its first row's columns. What stands in its other columns becomes an insertion."""

    def __init__(self, alignment: Alignment) -> None:
        if alignment.lengths:
            raise InputError(f"{alignment.source} already holds several chains. Give one protein's alignment.")
        sequence, columns = alignment.sequence(0)
        self.alignment = alignment
        self.length = len(sequence)
        self._columns = columns[columns >= 0]
        if not len(self._columns):
            raise InputError(f"{alignment.source}: the first row has no residues. Put your protein first.")
        self.codes = alignment.codes.take(self._columns, axis=1)
        self.gaps = "-" * len(self._columns)

    def row(self, row: int) -> str:
        """A row as an A3M holds it."""
        written = self.alignment.rows[row]
        if len(written) == len(self._columns):
            return as_a3m(written, np.ones(len(written), bool))
        is_column = np.zeros(len(written), bool)
        is_column[self.alignment.offsets(row)[self._columns]] = True
        return as_a3m(written, is_column)

    def rows_besides(self, paired: list[int]) -> list[int]:
        return sorted(set(range(1, len(self.alignment))) - set(paired))

    def unpaired(self, row: int, species: str, letters: str) -> tuple[str, str, str]:
        """A row's name, description and letters."""
        description = f"{Note(species, 'nothing')} {self.alignment.descriptions[row]}".rstrip()
        return self.alignment.names[row], description, letters


def _paired(names: tuple[str, str], letters: str, note: Note) -> tuple[str, str, str]:
    """A pair's name, description and letters."""
    if "+" in names[0]:
        note = note._replace(first=names[0])
    return "+".join(names), str(note), letters


def _query_names(one: _Family, other: _Family) -> tuple[str, str]:
    """If one query's name has a range such as /20-150, the other gets one too, or it would be unclear whose that is."""
    first, second = one.alignment.names[0], other.alignment.names[0]
    first_spans, second_spans = named_spans(one.alignment, 0), named_spans(other.alignment, 0)
    if second_spans and not first_spans:
        first += f"/1-{one.length}"
    if first_spans and not second_spans:
        second += f"/1-{other.length}"
    return first, second
