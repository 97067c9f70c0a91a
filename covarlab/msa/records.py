"""Alignments that are already in memory: strings, or Biopython's objects, which read as their file would."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from covarlab.errors import InputError
from covarlab.msa.parsed import Parsed, plain_sequences, starts_with_query
from covarlab.msa.titles import described, split_title

# Stockholm's tags, by the names that Bio.AlignIO and Bio.Align give them.
_ROW_TAGS = {
    "accession": "AC",
    "organism": "OS",
    "organism_classification": "OC",
    "organism classification": "OC",
    "look": "LO",
}
_COLUMN_TAGS = {
    "reference_annotation": "RF",
    "reference coordinate annotation": "RF",
    "secondary_structure": "SS_cons",
    "consensus secondary structure": "SS_cons",
    "posterior_probability": "PP_cons",
    "consensus posterior probability": "PP_cons",
    "consensus sequence": "seq_cons",
}


class Record(Protocol):
    """Biopython's `SeqRecord`, named here so that Biopython need not be loaded."""

    id: Any
    seq: Any


def from_strings(rows: Any, names: Any, descriptions: Any) -> Parsed:
    """The arguments of `Alignment.from_rows`, checked."""
    if isinstance(rows, Mapping):
        names = rows.keys() if names is None else names
        rows = rows.values()
    try:
        rows = [str(row) if isinstance(row, str) else "".join(row) for row in _listed("rows", rows)]
    except TypeError:
        raise InputError("Each row must be text, such as 'MKT-AY'. Check for missing values.") from None
    if not any(rows):
        raise InputError("rows holds no sequences. Give one string for each.")
    names = [f"row{n}" for n in range(1, len(rows) + 1)] if names is None else _listed("names", names)
    descriptions = [""] * len(rows) if descriptions is None else _listed("descriptions", descriptions)
    for what, given in (("names", names), ("descriptions", descriptions)):
        if len(given) != len(rows):
            raise InputError(f"There are {len(given):,} {what} for {len(rows):,} rows. Give one for each row.")
    return Parsed(list(map(str, names)), rows, descriptions=list(map(str, descriptions)))


def _listed(what: str, given: Any) -> list[Any]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        kind = "string" if isinstance(given, str) else type(given).__name__
        raise InputError(
            f"{what} must be a list with one string for each sequence, not a single {kind}. Put it in [ ]."
        )
    return list(given)


def from_biopython(source: Any) -> Parsed:
    """What a `MultipleSeqAlignment`, a `Bio.Align.Alignment` or some `SeqRecord`s hold."""
    from Bio.Align import Alignment
    from Bio.SeqRecord import SeqRecord

    if isinstance(source, Alignment):
        records = [own if isinstance(own, SeqRecord) else SeqRecord(None) for own in source.sequences]
        rows = list(source)
    else:
        records = list(source) if isinstance(source, Iterable) else [source]
        for record in records:
            if not isinstance(record, SeqRecord):
                kind = type(source).__name__ + ("" if record is source else f" of {type(record).__name__}")
                raise InputError(
                    f"Expected a path or an open file, an Alignment, or Biopython's alignment or records, not a {kind}. "
                    "For rows of text, use Alignment.from_rows(rows)."
                )
        rows = [str(record.seq or "") for record in records]
    parsed = from_records(records, rows)

    marks = {tag: text for tag, text in getattr(source, "column_annotations", {}).items() if isinstance(text, str)}
    if states := marks.pop("state", None):  # all that Bio.Align keeps of an A2M's lower case
        parsed.rows = [_with_lower_case(row, states) for row in rows]
    parsed.annotations = {_COLUMN_TAGS.get(tag, tag.removeprefix("GC:")): text for tag, text in marks.items()}
    about = getattr(source, "annotations", {})
    # Bio.AlignIO drops the accession, but Rfam and Pfam also show in their consensus lines.
    is_curated = "accession" in about or not {"SS_cons", "seq_cons"}.isdisjoint(parsed.annotations)
    parsed.in_query_columns = starts_with_query(parsed, about.get("identifier", ""), is_curated)
    if "RF" not in parsed.annotations:  # Bio.SeqIO drops it
        parsed.in_query_columns |= _are_query_and_hits(records)
    return plain_sequences(parsed)


def _are_query_and_hits(records: list[Any]) -> bool:
    """Whether they come from jackhmmer's Stockholm, which marks every row but the query as a part of a sequence."""
    is_hit = ["accession" in own.annotations and own.description.startswith("[subseq from]") for own in records]
    return len(is_hit) > 1 and not is_hit[0] and all(is_hit[1:])


def from_records(records: list[Any], rows: list[str]) -> Parsed:
    """Rows under the names and descriptions of their `SeqRecord`s."""
    names = [f"row{n}" if own.id in (None, "<unknown id>") else str(own.id) for n, own in enumerate(records, 1)]
    return Parsed(names, rows, descriptions=[_description(record) for record in records])


def _description(record: Any) -> str:
    text = "" if record.description in (None, "<unknown description>") else record.description
    first_word, rest = split_title(text)
    tags = {"DE": rest if first_word == record.id else text, "DR": "\n".join(record.dbxrefs)}
    for key, value in record.annotations.items():
        tag = _ROW_TAGS.get(key, key.removeprefix("GS:"))
        is_made_up = tag == "AC" and value == record.name  # by Bio.AlignIO, where the file has none
        if re.fullmatch("[A-Z]{2}", tag) and isinstance(value, str) and not is_made_up:
            tags[tag] = value
    return described(tags)


def _with_lower_case(row: str, states: str) -> str:
    return "".join(letter.lower() if state == "I" else letter for letter, state in zip(row, states, strict=True))
