"""Alignment formats, told apart by content. Text in; names and rows out."""

import io
import re
from collections import defaultdict
from dataclasses import replace

from covarlab.errors import InputError
from covarlab.msa.parsed import Parsed, merged_searches, plain_sequences, several_alignments, starts_with_query
from covarlab.msa.phylip import read_phylip
from covarlab.msa.records import from_records
from covarlab.msa.titles import described, split_lengths, split_title

MAX_BYTES = 1_500_000_000
# Up to the ">" of a FASTA title. Comments and blank lines may stand above the first.
FIRST_TITLE = re.compile(r"(?:[#;].*\n|[ \t]*\n)*[ \t]*>")
NEXT_TITLE = re.compile(r"\n[ \t]*>")

_STRUCTURE = re.compile(r"^(ATOM  |HETATM)[ \d]|^_atom_site\.", re.MULTILINE)
_BLOCK_HEADER = re.compile(r"CLUSTAL|(MUSCLE|PROBCONS|MSAPROBS|Kalign|Biopython).*alignment", re.IGNORECASE)
_A3M_HEADER = re.compile(r"\n(?=#[\d,]+\t|#A3M#)")
_MSF_NAME = re.compile(r"\n[ \t]*Name:.*\sLen:\s*(\d+)")
_ROW_TAG = re.compile(r"\n#=GS[ \t]+(\S+)[ \t]+(\S+)(.*)")
_PIR_COMMENT = r"^[CR];.*\n"
_BIOPYTHON = {
    r"##maf": ["maf"],
    r"#FormatVersion Mauve": ["mauve"],
    r"#{20,}\n# Program": ["emboss"],
    r"LOCUS {2}": ["genbank"],
    r"ID {3}": ["embl", "swiss"],
}


def parse(text: str) -> Parsed:
    """Read any known format. Errors say what is wrong, and leave naming the file to the caller."""
    entries = text.split("\0")  # MMseqs2 and ffindex close each alignment with a NUL
    pieces = [piece.lstrip() for entry in entries for piece in _A3M_HEADER.split(entry)]
    parts = [plain_sequences(_by_format(piece)) for piece in pieces if piece]
    return merged_searches([part for part in parts if part.rows] or [Parsed([], [])])


def _by_format(text: str) -> Parsed:
    head = text[:200_000]
    if re.match(r"# ?STOCKHOLM", head, re.IGNORECASE):
        return _stockholm(text)
    if _MSF_NAME.search(head):
        return _msf(text)
    if _BLOCK_HEADER.match(head):
        header, *lines = text.split("\n")
        return replace(_blocks(lines), lengths=split_lengths(header)[1])
    if nexus := re.match(r"#NEXUS\s*(?:\[(.*)\])?", head, re.IGNORECASE):
        return replace(_biopython(text, ["nexus"]), lengths=split_lengths(nexus[1] or "")[1])
    if re.match(r"\d+[ \t]+\d+", head):
        return read_phylip(text)
    if re.match(rf"(?im)(?:{_PIR_COMMENT}\s*)*>[A-Z][A-Z0-9];", head):
        return _biopython(re.sub(f"(?m){_PIR_COMMENT}", "", text).lstrip(), ["pir"])
    for signature, formats in _BIOPYTHON.items():
        if re.match(signature, head, re.IGNORECASE):
            return _biopython(text, formats)
    if first := FIRST_TITLE.match(head):
        return _fasta(text, first.end())
    if _STRUCTURE.search(head) or re.match(r"HEADER {4}|data_", head):
        raise InputError("it is a structure, not an alignment. The alignment comes first, then the structure")
    if head.startswith(";"):
        return _biopython(text, ["ig"])
    return _bare(text)


def _fasta(text: str, start: int) -> Parsed:
    """FASTA, A2M and A3M. Biopython's reader has no place for their comments and annotation rows."""
    parsed = Parsed([], [])
    if colabfold := re.match(r"#(\d+(?:,\d+)*)\s", text):
        lengths = tuple(map(int, colabfold[1].split(",")))
        parsed.lengths = lengths if len(lengths) > 1 else None
    else:
        parsed.from_hhsuite = text.startswith("#")
    for record in NEXT_TITLE.split(text[start:]):
        title, _, body = record.partition("\n")
        if "#" in body or ";" in body:
            body = re.sub(r"(?m)^[#;].*", "", body)
        name, description = split_title(title)
        parsed.names.append(name)
        parsed.descriptions.append(description)
        parsed.rows.append("".join(body.split()))
    if _has_second_query(parsed):
        raise several_alignments()
    return parsed


def _has_second_query(parsed: Parsed) -> bool:
    """ColabFold's server calls its queries 101, 102 and so on, which still shows once the NULs are removed."""
    if parsed.names[0] != "101" or "102" not in parsed.names:
        return False
    second = parsed.names.index("102")
    follows_a_hit = not parsed.names[second - 1].isdigit()
    return follows_a_hit and parsed.rows[second].isalpha() and parsed.rows[second] != parsed.rows[0]


def _stockholm(text: str) -> Parsed:
    """Biopython's reader fails on jackhmmer's empty descriptions, and on repeated names."""
    body, end, rest = text.partition("\n//")
    if not end:
        raise InputError("this Stockholm file has no closing '//', so it is truncated. Download it again")
    if "STOCKHOLM" in rest:
        raise several_alignments()
    lines = body.split("\n")
    parsed = _blocks(lines)
    columns = _blocks([line[5:].lstrip() for line in lines if line.startswith("#=GC ")], repeats=False)
    parsed.annotations |= zip(columns.names, columns.rows, strict=True)
    identifier = re.search(r"\n#=GF ID +(\S+)", body)
    parsed.in_query_columns = starts_with_query(parsed, identifier[1] if identifier else "", "\n#=GF AC " in body)
    parsed.descriptions = _row_descriptions(body, parsed.names)
    return parsed


def _row_descriptions(body: str, names: list[str]) -> list[str]:
    """From the #=GS lines. Those for a whole protein also hold for its stretches, such as P12345/20-150."""
    tags: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, tag, value in _ROW_TAG.findall(body):
        own = tags[name]
        own[tag] = f"{own[tag]}\n{value}" if tag in own else value
    return [described(tags.get(name.rpartition("/")[0], {}) | tags.get(name, {})) for name in names]


def _msf(text: str) -> Parsed:
    """Biopython's reader insists on a banner, and on header fields that many programs leave out or get wrong."""
    header, *bodies = re.split(r"\n[ \t]*//.*", text)
    if len(bodies) > 1 and _MSF_NAME.search(bodies[0]):
        raise several_alignments()
    lines = ["" if re.fullmatch(r"[\d\s]*", line) else line for line in "".join(bodies).split("\n")]  # rulers
    parsed = _blocks(lines)
    promised = [int(length) for length in _MSF_NAME.findall(header)]
    found = [len(row) for row in parsed.rows]
    widths = [[int(width)] * len(promised) for width in re.findall(r"MSF:\s*(\d+)", header)]
    if found not in (promised, *widths):
        raise InputError(
            f"it looks like MSF, but is truncated or damaged (the header promises {len(promised)} rows of "
            f"{max(promised, default=0)} columns). Save it as FASTA"
        )
    width = max(found, default=0)  # a row may stop at its last residue
    return Parsed(parsed.names, [row.upper().ljust(width, "-") for row in parsed.rows])


def _blocks(lines: list[str], repeats: bool = True) -> Parsed:
    """Lines of a name and a piece of its row. A name that repeats inside one block is another row."""
    rows: dict[tuple[str, int], str] = {}
    seen: defaultdict[str, int] = defaultdict(int)
    for line in lines:
        words = line.split()
        if not words or (line[0].isspace() and not line.strip(" \t*:.")):  # or Clustal's conservation marks
            seen.clear()
        elif not line.startswith("#"):
            name, *row = words
            if len(row) > 1 and row[-1].isdigit() and not row[0].isdigit():  # Clustal's running count
                row.pop()
            if repeats:
                seen[name] += 1
            key = name, seen[name]
            rows[key] = rows.get(key, "") + "".join(row)
    return Parsed([name for name, _ in rows], list(rows.values()))


def _bare(text: str) -> Parsed:
    """One row to a line, alone or after its name."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    shapes = {len(line.split()) for line in lines}
    if shapes <= {1}:
        return Parsed([f"row{n}" for n in range(1, len(lines) + 1)], [line.strip() for line in lines])
    if shapes == {2}:
        return _blocks(text.split("\n"))
    raise InputError(
        f"it is in no known alignment format; it starts with {text[:30]!r}. Save it as FASTA, A3M, Stockholm or Clustal"
    )


def _biopython(text: str, formats: list[str]) -> Parsed:
    """The first of `formats` that reads the text. None of them marks insertions, so case means nothing."""
    from Bio import SeqIO

    for name in formats:
        try:
            records = list(SeqIO.parse(io.StringIO(text), name))
            return from_records(records, [str(record.seq).upper() for record in records])
        except Exception as error:  # each of its parsers fails in its own way
            cause = str(error) or type(error).__name__
    raise InputError(f"it looks like {formats[0]}, but is truncated or damaged ({cause}). Save it as FASTA")
