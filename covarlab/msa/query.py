"""One protein sequence, from a file or as people paste it."""

import io
import os
import re
from typing import NamedTuple

from covarlab.errors import InputError, TooLargeError
from covarlab.io.files import Source, read_text
from covarlab.msa.alphabet import PROTEIN, recognise
from covarlab.msa.formats import NEXT_TITLE
from covarlab.msa.reference import MAX_COLUMNS
from covarlab.msa.titles import split_title

SHORTEST_UNTITLED = 20  # residues; fewer letters are more likely a name than a protein
_LONGEST_NAME = 60
_LONGEST_WRAPPED_LINE = 130
_MAX_BYTES = 50_000_000


class Query(NamedTuple):
    """A sequence in upper case, without gaps, and its title."""

    name: str
    description: str
    sequence: str


def read_query(source: Source, default_name: str = "query") -> Query:
    """The one sequence in a file, an open file or a text."""
    if isinstance(source, str) and not is_file(source):
        if not is_sequence(source):
            raise FileNotFoundError(
                f"There is no file {source[:200]!r}, nor does that look like a protein sequence. Check the name, or "
                f"give {SHORTEST_UNTITLED} residues or more; a title line that starts with '>' marks any as a sequence."
            )
        source = io.StringIO(source)
        source.name = "The sequence given"
    file, text = read_text(source, _MAX_BYTES)
    title, body = _only_record(file, re.sub(r"(?m)^[#;].*", "", text).strip())
    name, description = split_title(title)
    return Query(name or default_name, description, _residues(file, body))


def is_file(text: str) -> bool:
    """Whether text names a file. `Path` raises an error for text as long as a protein."""
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def is_sequence(text: str) -> bool:
    """Whether text is meant as a sequence, and not as the name of a file or of a row."""
    text = text.strip()
    if text.startswith(">") or "\n" in text:
        return True
    letters = re.sub(r"[^A-Za-z]", "", text)
    if len(letters) < SHORTEST_UNTITLED or re.search(r"[/\\_|]|\.\w{1,9}$", text):
        return False
    rare = sum(map(letters.upper().count, "BJOUZ"))  # common in words, and nearly absent from proteins
    has_capitalized_words = len(letters) < _LONGEST_NAME and not (letters.isupper() or letters.islower())
    return rare <= 0.05 * len(letters) and not has_capitalized_words


def _only_record(file: str, text: str) -> tuple[str, str]:
    """The title, which may be empty, and the lines under it."""
    records = NEXT_TITLE.split(text)
    if text.startswith(">"):
        title, _, body = records[0][1:].partition("\n")
    else:
        title, body = "", records[0]
    whole_rows = [line for line in body.split("\n") if "-" in line or len(line) > _LONGEST_WRAPPED_LINE]
    if len(records) > 1 or (not title and len(whole_rows) > 1):
        raise InputError(f"{file} holds several sequences, and only one can be used. Give yours by itself, as FASTA.")
    return title, body


def _residues(file: str, body: str) -> str:
    sequence = re.sub(r"[\s\d.~-]", "", body).removesuffix("//").rstrip("*")
    if illegal := re.search(r"[^A-Za-z]", sequence):
        raise InputError(
            f"{file} holds {illegal[0]!r} after {illegal.start()} residues. "
            "Give one protein chain in one-letter code, as FASTA or plain text."
        )
    sequence = sequence.upper()
    if not sequence.strip("X"):
        raise InputError(f"{file} holds no residues. Put them on the lines under the title.")
    if recognise(sequence) is not PROTEIN:
        raise InputError(f"{file} looks like DNA or RNA, and a protein is needed. Translate it first.")
    if len(sequence) > MAX_COLUMNS:
        raise TooLargeError(
            f"{file} has {len(sequence):,} residues, past the limit of {MAX_COLUMNS:,}. Take one part at a time."
        )
    return sequence
