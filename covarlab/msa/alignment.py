"""An alignment as its file holds it, before any reference is chosen."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, TypeAlias, cast

import numpy as np

from covarlab.errors import InputError, check_choice
from covarlab.io.files import FilePath, Source, read_text
from covarlab.msa.alphabet import ALPHABETS, Alphabet, recognise
from covarlab.msa.encoding import (
    INSERTED,
    MAX_ROWS,
    aligned_columns,
    as_bytes,
    checked_rows,
    column_codes,
    too_many_rows,
)
from covarlab.msa.formats import MAX_BYTES, parse
from covarlab.msa.indexing import RowChoice, chosen_rows
from covarlab.msa.parsed import Parsed
from covarlab.msa.records import Record, from_biopython, from_strings
from covarlab.msa.writing import write_alignment


@dataclass(frozen=True, eq=False)
class Alignment:
    """A family of aligned sequences, with their names and descriptions, to choose rows from, analyze or write.

    Get one from `read_alignment` or `Alignment.from_rows`. `alignment[choice]` is another `Alignment`, of the rows
    that a mask, a slice, indices from 0 or names choose. `len` counts the rows, `in` looks for a name, and a loop
    gives each row's name and letters.

    Args:
        source: The file's name, as messages and summaries give it.
        names: Each row's name: the first word of its title. Names may repeat.
        descriptions: The rest of each title, or "". From Stockholm, the text of DE and then the other tags, such as
            "OS=Homo sapiens".
        rows: Each row's letters as the file holds them, insertions included.
        codes: The rows without their insertions, as indices into `alphabet.symbols`: rows × columns, uint8.
        alphabet: Protein or nucleotide, with its `name` and its `symbols`, of which the gap is the last.
        annotations: Rows that are not sequences, such as `SS_cons` and `ss_pred`, by name.
        lengths: In an alignment of a complex, each chain's number of residues; otherwise None.
        aligned: For each of the file's columns, False if it is an insertion. None if the rows differ in length, as
            in an A3M, where lower case marks them.
        origin: If `search` made it, that search's settings. A result keeps them.

    Example:
        >>> import covarlab as cl
        >>> family = cl.read_alignment(cl.example("trypsin")[0])
        >>> family.codes.shape[0] == len(family) == 1470
        True
        >>> close = family[cl.assess(family).identity > 0.5]
        >>> close.names[0] == family.names[0], len(close) < len(family)
        (True, True)
    """

    source: str
    names: list[str]
    descriptions: list[str]
    rows: list[str]
    codes: np.ndarray
    alphabet: Alphabet
    annotations: dict[str, str] = field(default_factory=dict)
    lengths: tuple[int, ...] | None = None
    aligned: np.ndarray | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[str] | Mapping[str, str],
        names: Iterable[str] | None = None,
        *,
        descriptions: Iterable[str] | None = None,
        alphabet: str | None = None,
    ) -> "Alignment":
        """Make an alignment of sequences that you hold as text, and that are already aligned.

        Args:
            rows: One string for each sequence, your own first; or a dictionary of them by name. Gaps are "-". They
                must be equally long, but for insertions in lower case.
            names: One for each row; by default row1, row2 and so on.
            descriptions: One for each row; by default, empty.
            alphabet: "protein" or "nucleotide"; by default, the letters decide.

        Returns:
            An `Alignment` of every row given, in order.

        Example:
            >>> Alignment.from_rows(["MKTAY", "MR-AY", "MKsgTAF"], ["mine", "mouse", "yeast"])
            <Alignment from_rows: 3 protein rows × 5 columns>
        """
        return from_parsed("from_rows", from_strings(rows, names, descriptions), alphabet)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        rows, columns = self.codes.shape
        return f"<Alignment {self.source}: {rows:,} {self.alphabet.name} rows × {columns:,} columns>"

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(self.names, self.rows, strict=True)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __getitem__(self, choice: RowChoice) -> "Alignment":
        """The rows that a mask, a slice, indices or names choose, in that order. A name gives every row that has it."""
        try:
            kept = chosen_rows(self.names, choice).tolist()
        except InputError as error:
            raise InputError(f"{self.source}: {error}.") from None
        if not kept:
            raise InputError(f"{self.source}: that choice leaves no rows. Choose at least one.")
        return replace(
            self,
            names=[self.names[k] for k in kept],
            descriptions=[self.descriptions[k] for k in kept],
            rows=[self.rows[k] for k in kept],
            codes=self.codes[kept],
        )

    def subsample(self, rows: int) -> "Alignment":
        """A shallower alignment, to see what depth is worth: the first row, and others evenly spaced through the file.

        Args:
            rows: How many to keep in all.

        Returns:
            An `Alignment` of that many rows, or of as many as there are.
        """
        if rows < 1:
            raise InputError(f"{self.source}: a subsample of {rows} rows is empty. Ask for at least one.")
        others = np.linspace(1, len(self) - 1, min(rows, len(self)) - 1).astype(int)
        return self[np.r_[0, others]]

    def write(self, path: FilePath) -> None:
        """Save the alignment for another program, or for later. The file is written whole or not at all.

        A3M, A2M and Stockholm keep every insertion. The others keep only the first row's, so that its numbering holds.
        Clustal, PHYLIP and Nexus have no descriptions, and only Stockholm has annotations. Spaces in names become "_".

        Args:
            path: Its ending picks the format: .fasta, .fa or .afa; .a3m; .a2m; .sto (Stockholm); .aln (Clustal); .phy
                (PHYLIP); or .nex (Nexus). Add .gz to compress it.
        """
        annotations = {name: text for name in self.annotations if (text := self.annotation(name))}
        parsed = Parsed(self.names, self.rows, annotations, self.lengths, self.descriptions)
        write_alignment(path, parsed, self.alphabet, self.aligned)

    def offsets(self, row: int) -> np.ndarray:
        """Where each column stands in a row as written, among its insertions.

        Args:
            row: An index from 0.

        Returns:
            For each column of `codes`, an index into `rows[row]`.
        """
        if self.aligned is not None:
            return np.flatnonzero(self.aligned)
        return np.flatnonzero(~np.isin(as_bytes(self.rows[row]), list(INSERTED)))

    def sequence(self, row: int) -> tuple[str, np.ndarray]:
        """A row's own sequence, without gaps but with its insertions.

        Args:
            row: An index from 0.

        Returns:
            The residues in upper case, and for each its column in `codes`, or −1 for an insertion.
        """
        written = self.rows[row]
        columns = np.full(len(written), -1)
        columns[self.offsets(row)] = np.arange(self.codes.shape[1])
        is_residue = np.array([letter.isalpha() for letter in written], bool)
        return "".join(filter(str.isalpha, written)).upper(), columns[is_residue]

    def annotation(self, name: str) -> str | None:
        """A line that annotates the columns, such as a consensus structure.

        Args:
            name: One of `annotations`, such as "SS_cons" or "ss_pred".

        Returns:
            One character for each column of `codes`; None if there is no such line, or it does not fit.
        """
        text = self.annotations.get(name, "")
        if self.aligned is not None and len(text) == len(self.aligned):
            return "".join(text[k] for k in np.flatnonzero(self.aligned))
        return text if len(text) == self.codes.shape[1] else None

    def find(self, reference: str | int) -> int:
        """Look up one row, as `analyze` does for its reference.

        Args:
            reference: An index, a name, or one part of a name, such as "P08692" of `sp|P08692|ARSC1/2-141`.

        Returns:
            The row's index from 0. Of rows with the same name, the first.
        """
        if isinstance(reference, int | np.integer):
            if -len(self) <= reference < len(self):
                return int(reference) % len(self)
        elif reference in self.names:
            return self.names.index(reference)
        elif (word := (reference.split() or [""])[0]) in self.names:
            return self.names.index(word)
        elif found := [k for k, name in enumerate(self.names) if word in re.split(r"[|/]", name)]:
            if len(found) > 1:
                names = ", ".join(self.names[k] for k in found[:5])
                raise InputError(f"{self.source}: reference {reference!r} fits {names}. Give the whole name.")
            return found[0]
        elif word.isdigit():  # an index, from a shell or a table
            return self.find(int(word))
        raise InputError(
            f"{self.source} has no row {reference!r}. Give as reference an index from 0 to {len(self) - 1}, "
            f"or a name such as {self.names[0]!r}."
        )


# Biopython's alignments count among the iterables.
AlignmentSource: TypeAlias = Source | Alignment | Iterable[Record]


def read_alignment(source: AlignmentSource, alphabet: str | None = None) -> Alignment:
    """Read a family's alignment, to look at it, choose rows from it, or analyze it more than once.

    The content decides the format: FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP, Nexus, MSF, bare rows and others.

    Args:
        source: A path or an open file, plain or gzipped; or Biopython's `MultipleSeqAlignment`, its
            `Bio.Align.Alignment`, or a list of its `SeqRecord`s. An `Alignment` is returned as it is.
        alphabet: "protein" or "nucleotide"; by default, the letters decide.

    Returns:
        An `Alignment` of the file's sequences, in order. Rows such as `ss_pred` are among its `annotations`.

    Example:
        >>> import covarlab as cl
        >>> family = cl.read_alignment(cl.example("rhomboid")[0])
        >>> len(family), family.alphabet.name
        (2767, 'protein')
    """
    if isinstance(source, Alignment):
        return source
    if not isinstance(source, str | PathLike) and not hasattr(source, "read"):
        return from_parsed("the Biopython alignment", from_biopython(source), alphabet)
    name, text = read_text(cast(Source, source), MAX_BYTES)
    if text.count(">") > MAX_ROWS and text.count("\n>") >= MAX_ROWS:
        raise too_many_rows(name)
    try:
        parsed = parse(text)
    except InputError as error:
        raise InputError(f"Can't read {name}: {error}.") from None
    del text
    return from_parsed(name, parsed, alphabet)


def from_parsed(source: str, parsed: Parsed, alphabet: str | None = None) -> Alignment:
    """Check the rows, tell insertions from columns, and encode the columns."""
    parsed = replace(parsed, rows=checked_rows(source, parsed))
    some_rows = parsed.rows[:: len(parsed.rows) // 50 + 1]
    alphabet = alphabet or recognise("".join(row[:5000] for row in some_rows)).name
    check_choice("alphabet", alphabet, ALPHABETS)
    return encoded(source, parsed, ALPHABETS[alphabet], aligned_columns(parsed))


def encoded(source: str, parsed: Parsed, alphabet: Alphabet, aligned: np.ndarray | None) -> Alignment:
    """An alignment of checked rows, whose insertions are known."""
    return Alignment(
        source=source,
        names=parsed.names,
        descriptions=parsed.descriptions,
        rows=parsed.rows,
        codes=column_codes(source, parsed, alphabet, aligned),
        alphabet=alphabet,
        annotations=parsed.annotations,
        lengths=parsed.lengths,
        aligned=aligned,
    )
