"""The rows that a file holds, and the conventions that tools follow in any format."""

import re
from dataclasses import dataclass, field, replace

from covarlab.errors import InputError
from covarlab.msa.titles import ANNOTATION, split_lengths, without_row_numbers


@dataclass
class Parsed:
    """What a file holds. `annotations` are rows such as `ss_pred` and `SS_cons`. `descriptions` may be left out."""

    names: list[str]
    rows: list[str]
    annotations: dict[str, str] = field(default_factory=dict)
    lengths: tuple[int, ...] | None = None
    descriptions: list[str] = field(default_factory=list)
    from_hhsuite: bool = False
    in_query_columns: bool = False  # whatever stands where the first row has a gap is an insertion

    def __post_init__(self) -> None:
        self.descriptions = self.descriptions or [""] * len(self.names)


def starts_with_query(parsed: Parsed, identifier: str, is_curated: bool) -> bool:
    """Whether a Stockholm file is a search's, whose columns are the first row's residues.

    jackhmmer names the alignment after its query. It and HH-suite mark the query's columns in the RF line. In a curated
    family, such as Pfam's or Rfam's, the first row may fit that line by chance.
    """
    if not parsed.rows:
        return False
    if re.fullmatch(rf"{re.escape(parsed.names[0])}-i\d+", identifier):
        return True
    return not is_curated and filled(parsed.annotations.get("RF", "")) == filled(parsed.rows[0])


def filled(row: str) -> list[bool]:
    """Where a row or an annotation has something other than a gap."""
    return [mark not in "-.~_" for mark in row]


def plain_sequences(parsed: Parsed) -> Parsed:
    """Only the rows that are sequences, each with its residues written out."""
    annotations = [k for k, name in enumerate(parsed.names) if ANNOTATION.match(name)]
    if annotations:
        parsed = replace(_set_aside(parsed, annotations), from_hhsuite=True)
    parsed = replace(parsed, rows=_without_identity_dots(parsed.rows))
    return _with_titles_restored(_set_aside(parsed, _consensus_rows(parsed)))


def _with_titles_restored(parsed: Parsed) -> Parsed:
    """Without what `Alignment.write` adds to names and descriptions."""
    if not parsed.rows:
        return parsed
    first, lengths = split_lengths(parsed.descriptions[0])
    return replace(
        parsed,
        names=without_row_numbers(parsed.names),
        descriptions=[first, *parsed.descriptions[1:]],
        lengths=parsed.lengths or lengths,
    )


def _set_aside(parsed: Parsed, which: list[int]) -> Parsed:
    """Move rows to the annotations. Of several under one name, the first counts."""
    names, rows, descriptions = map(list, (parsed.names, parsed.rows, parsed.descriptions))
    annotations = dict(parsed.annotations)
    for k in reversed(which):
        annotations[names.pop(k)] = rows.pop(k)
        del descriptions[k]
    return replace(parsed, names=names, rows=rows, descriptions=descriptions, annotations=annotations)


def _consensus_rows(parsed: Parsed) -> list[int]:
    """A row named like "my_consensus" may be the query, so it goes only if HH-suite wrote it."""
    named = [k for k, name in enumerate(parsed.names) if name == "Consensus" or name.endswith("_consensus")]
    named = [k for k in named if not parsed.names[k].startswith(f"{k}|")]  # `Alignment.write` marks sequences so
    if parsed.from_hhsuite or (0 in named and _starts_with_hhsuites_consensus(parsed)):
        return named
    return [k for k in named if parsed.names[k] == "Consensus"]


def _starts_with_hhsuites_consensus(parsed: Parsed) -> bool:
    """HH-suite names the row after the query, and shows weak conservation by lower case and x."""
    name, row = parsed.names[0], parsed.rows[0]
    mixes_case = row not in (row.upper(), row.lower())
    return mixes_case or "X" in row.upper() or name.removesuffix("_consensus") in parsed.names[1:]


def _without_identity_dots(rows: list[str]) -> list[str]:
    """Dots stand for the first row's residues if the rows that hold them never spell one of those out."""
    if not rows or "." in rows[0]:
        return rows
    first = rows[0]
    dotted = [row for row in rows if "." in row]
    if not dotted or any(len(row) != len(first) or _share_a_residue(first, row) for row in dotted):
        return rows
    if all(_only_pads_insertions(first, row) for row in dotted):
        return rows
    if 2 * len(dotted) < len(rows):
        raise InputError(
            f"the dots in {len(dotted)} of its rows may be gaps, or stand for the first row's residues. "
            "Write gaps as '-', and residues as letters"
        )
    return ["".join(first[k : k + 1] if own == "." else own for k, own in enumerate(row)) for row in rows]


def _only_pads_insertions(first: str, row: str) -> bool:
    return not first.islower() and all(a.islower() for a, b in zip(first, row, strict=True) if b == ".")


def _share_a_residue(first: str, second: str) -> bool:
    return any(a == b and a.isalpha() for a, b in zip(first.upper(), second.upper(), strict=False))


def merged_searches(parts: list[Parsed]) -> Parsed:
    """Searches for one query, as ColabFold makes in several databases. Those for different queries are refused."""
    if len(parts) == 1:
        return parts[0]
    query = parts[0].rows[0]
    for part in parts[1:]:
        own = part.rows[0]
        if len(own) != len(query) or own.strip("-") not in query:  # a complex's single chains are padded with gaps
            raise several_alignments()
    names = [name for part in parts for name in part.names]
    rows = [row for part in parts for row in part.rows]
    descriptions = [description for part in parts for description in part.descriptions]
    return replace(parts[0], names=names, rows=rows, descriptions=descriptions)


def several_alignments() -> InputError:
    return InputError("it holds several alignments. Save the one that you want by itself")
