"""Alignment formats, told apart by content. Text in; names and rows, as written, out."""

import io
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from covarlab.errors import InputError

# Rows that HH-suite and others store among the sequences.
_ANNOTATION = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)\b|Consensus$")
_STRUCTURE = re.compile(r"^(ATOM  |HETATM)[ \d]|^_atom_site\.", re.MULTILINE)
_BLOCK_HEADER = re.compile(r"CLUSTAL|(MUSCLE|PROBCONS|MSAPROBS|Kalign|Biopython).*alignment", re.IGNORECASE)
_BIOPYTHON = {
    r"#NEXUS": ["nexus"],
    r"\d+[ \t]+\d+[^\n]*\n": ["phylip-relaxed", "phylip", "phylip-sequential"],
    r">[A-Z][A-Z0-9];": ["pir"],
    r"##maf": ["maf"],
    r"#FormatVersion Mauve": ["mauve"],
    r"#{20,}\n# Program": ["emboss"],
    r"!!(AA|NA)_MULTIPLE|PileUp|(?s:.{0,2000}) MSF: ": ["msf"],
    r"LOCUS {2}": ["genbank"],
    r"ID {3}": ["embl", "swiss"],
}


@dataclass
class Parsed:
    """What a file holds. `annotations` are rows such as `ss_pred` and `SS_cons`."""

    names: list[str]
    rows: list[str]
    annotations: dict[str, str] = field(default_factory=dict)
    lengths: tuple[int, ...] | None = None


def parse(text: str) -> Parsed:
    """Read any known format. Errors say what is wrong, and leave naming the file to the caller."""
    text = text.lstrip()
    head = text[:200_000]
    if re.match(r"# ?STOCKHOLM", head, re.IGNORECASE):
        return _stockholm(text)
    if _BLOCK_HEADER.match(head):
        return _blocks(text.split("\n")[1:])
    for signature, formats in _BIOPYTHON.items():
        if re.match(signature, head, re.IGNORECASE) and (formats != ["msf"] or head[0] != ">"):
            return _biopython(text, formats)
    if first := re.match(r"(?:[#;].*\n|[ \t]*\n)*[ \t]*>", head):
        return _fasta(text, first.end())
    if _STRUCTURE.search(head) or re.match(r"HEADER {4}|data_", head):
        raise InputError("it is a structure, not an alignment. The alignment comes first, then the structure")
    if head.startswith(";"):
        return _biopython(text, ["ig"])
    return _bare(text)


def _fasta(text: str, start: int) -> Parsed:
    """FASTA, A2M and A3M. Biopython's reader has no place for their comments and annotation rows."""
    parsed = Parsed([], [])
    if colabfold := re.match(r"#(\d+(?:,\d+)+)\s", text):
        parsed.lengths = tuple(map(int, colabfold[1].split(",")))
    for record in re.split(r"\n[ \t\0]*>", text[start:]):
        title, _, body = record.partition("\n")
        if "#" in body or ";" in body:
            body = re.sub(r"(?m)^[#;].*", "", body)
        name, row = (title.split(None, 1) or [""])[0], "".join(body.split())
        from_hhsuite = re.match(r"#\D", text) or parsed.annotations  # elsewhere, "my_consensus" may be the query
        if _ANNOTATION.match(name) or (from_hhsuite and name.endswith("_consensus")):
            parsed.annotations.setdefault(name, row)
        else:
            parsed.names.append(name)
            parsed.rows.append(row)
    return parsed


def _stockholm(text: str) -> Parsed:
    """Biopython's reader fails on jackhmmer's empty descriptions, and on repeated names."""
    body, end, rest = text.partition("\n//")
    if not end:
        raise InputError("this Stockholm file has no closing '//', so it is truncated. Download it again")
    if "STOCKHOLM" in rest:
        raise InputError("it holds several Stockholm alignments. Save the one that you want by itself")
    lines = body.split("\n")
    parsed = _blocks(lines)
    columns = _blocks([line[5:].lstrip() for line in lines if line.startswith("#=GC ")], repeats=False)
    parsed.annotations |= zip(columns.names, columns.rows, strict=True)
    return parsed


def _blocks(lines: list[str], repeats: bool = True) -> Parsed:
    """Lines of a name and a piece of its row. A name that repeats inside one block is another row."""
    pieces: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for line in lines:
        words = line.split()
        if not words or (line[0].isspace() and not line.strip(" \t*:.")):  # or Clustal's conservation marks
            seen.clear()
        elif not line.startswith("#"):
            name, *row = words
            if len(row) > 1 and row[-1].isdigit():  # Clustal's running count
                row.pop()
            seen[name] += repeats
            pieces[name, seen[name]].append("".join(row))
    return Parsed([name for name, _ in pieces], ["".join(row) for row in pieces.values()])


def _bare(text: str) -> Parsed:
    """One row to a line, alone or after its name."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    shapes = {len(line.split()) for line in lines}
    if shapes == {1}:
        return Parsed([f"row{n}" for n in range(1, len(lines) + 1)], [line.strip() for line in lines])
    if shapes == {2}:
        return _blocks(text.split("\n"))
    raise InputError(
        f"it is in no known alignment format; it starts with {text[:30]!r}. Save it as FASTA, A3M, Stockholm or Clustal"
    )


def _biopython(text: str, formats: list[str]) -> Parsed:
    """The first of `formats` that reads the text. PHYLIP's dialects look alike, but only one fits the header."""
    from Bio import SeqIO

    header = re.match(r"\d+\s+(\d+)", text)
    for name in formats:
        try:
            records = list(SeqIO.parse(io.StringIO(text), name))
            rows = [str(record.seq) for record in records]
        except Exception as error:  # each of its parsers fails in its own way
            cause = str(error) or type(error).__name__
            continue
        if not header or {len(row) for row in rows} == {int(header[1])}:
            return Parsed([record.id for record in records], rows)
        cause = f"the header promises {header[1]} columns"
    raise InputError(f"it looks like {formats[0]}, but is truncated or damaged ({cause}). Save it as FASTA")
