"""Rows' names and descriptions: reading them, and fitting them to what a format allows."""

import re
from collections.abc import Mapping, Sequence

# Rows that HH-suite stores among the sequences.
ANNOTATION = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)\b")

# Names that would be read as something else: none, a comment, Stockholm's end, a PIR header, an annotation.
_RESERVED = re.compile(rf"$|#|//|(?i:[A-Z][A-Z0-9]);|Consensus$|.*_consensus$|{ANNOTATION.pattern}")
_BREAKS = re.compile(r"[\0-\x08\n-\x1f\x85\u2028\u2029]+")
_LENGTHS = re.compile(r"(?:^| )chain_lengths=(\d+(?:,\d+)*)$")


def split_title(title: str) -> tuple[str, str]:
    """A title's first word, which is the row's name, and the rest, which is its description."""
    name, description, *_ = *title.strip().split(None, 1), "", ""
    return name, description


def described(tags: Mapping[str, str]) -> str:
    """A row's Stockholm tags as one description: the text of DE, then the others in UniProt's style, OS=Homo sapiens."""
    words = [_unwrapped(tags.get("DE", ""), " ")]
    for tag in sorted(tags):
        if tag != "DE" and tags[tag].strip():
            words.append(f"{tag}={_unwrapped(tags[tag], ', ')}")
    return " ".join(words).strip()


def _unwrapped(text: str, separator: str) -> str:
    """A tag's lines, each once."""
    if "\n" not in text:
        return text.strip()
    return separator.join(filter(None, dict.fromkeys(map(str.strip, text.split("\n")))))


def one_line(text: str) -> str:
    """Text that can't end the line that it is written on."""
    return _BREAKS.sub(" ", text).strip()


def one_word(name: str) -> str:
    """A name that no reader will split."""
    return re.sub(r"[\s\0-\x1f]", "_", name)


def with_row_numbers(names: Sequence[str], unique: bool) -> list[str]:
    """Put its index before each name that a format can't take, as in "7|name", which is how HMMER's tools do it.

    A suffix would hide a range such as /20-150, and so renumber the row.
    """
    seen: set[str] = set()
    written = []
    for k, name in enumerate(names):
        is_unfit = _RESERVED.match(name) or (unique and name in seen)
        written.append(f"{k}|{name}" if is_unfit else name)
        seen.add(name)
    return written


def without_row_numbers(names: Sequence[str]) -> list[str]:
    """Undo `with_row_numbers`."""
    restored = list(names)
    numbered = [k for k, name in enumerate(names) if name[:1].isdigit() and name.startswith(f"{k}|")]
    present = set(names) if numbered else set()
    for k in numbered:
        name = names[k].partition("|")[2]
        if name in present or _RESERVED.match(name):
            restored[k] = name
    return restored


def with_lengths(text: str, lengths: Sequence[int] | None) -> str:
    """A description or a header that ends with a complex's chain lengths, for which no common format has a field."""
    if not lengths and not _LENGTHS.search(text):
        return text
    counts = ",".join(map(str, lengths or [0]))  # a lone 0 keeps text that ends like the tag from being read as it
    return f"{text} chain_lengths={counts}".lstrip()


def split_lengths(text: str) -> tuple[str, tuple[int, ...] | None]:
    """Undo `with_lengths`."""
    found = _LENGTHS.search(text)
    if not found:
        return text, None
    lengths = tuple(map(int, found[1].split(",")))
    return text[: found.start()], lengths if len(lengths) > 1 else None
