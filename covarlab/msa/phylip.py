"""PHYLIP, whose header does not tell its dialect. Biopython has no reader for sequential rows under long names."""

import re
from dataclasses import dataclass

from covarlab.errors import InputError
from covarlab.msa.parsed import Parsed, several_alignments
from covarlab.msa.titles import ANNOTATION

# How a row's first line starts: with a word, with ten characters, or with words up to two spaces, as in PAML.
_NAME_RULES = [re.compile(rule) for rule in (r"\s*\S+", r".{1,10}", r"\s*\S.*?(?=  |\t|$)")]
_RESIDUES = re.compile(r"[A-Za-z.~*?-]*")


@dataclass
class _Row:
    name: str
    pieces: list[str]

    @property
    def text(self) -> str:
        return "".join(self.pieces)


def read_phylip(text: str) -> Parsed:
    """Read the text in each dialect, and keep the reading that fits the header best."""
    header, _, body = text.partition("\n")
    count, width = map(int, re.findall(r"\d+", header)[:2])
    if re.search(rf"(?m)^[ \t]*{count}[ \t]+\d+[ \t]*$", body):
        raise several_alignments()
    lines = [line for line in body.split("\n") if line.strip()]

    readings = [_interleaved(lines, rule, count) for rule in _NAME_RULES]
    readings += [_sequential(lines, rule, width) for rule in _NAME_RULES]
    readings = [rows for rows in readings if len(rows) == count and {len(row.text) for row in rows} == {width}]
    if not readings:
        raise InputError(
            f"it looks like PHYLIP, but is truncated or damaged (the header promises {count} rows of {width} columns). "
            "Save it as FASTA"
        )
    for is_likely in (_holds_only_residues, _wraps_evenly):
        readings = list(filter(is_likely, readings)) or readings
    differ = len({tuple(row.text for row in rows) for rows in readings}) > 1
    in_blocks = all(block.count("\n") + 1 == count for block in re.split(r"\n\s*\n", body.strip()))
    if differ and not in_blocks:
        raise InputError("this PHYLIP file can be read as sequential or as interleaved. Save it as FASTA")
    return Parsed([row.name for row in readings[0]], [row.text.upper() for row in readings[0]])


def _interleaved(lines: list[str], rule: re.Pattern[str], count: int) -> list[_Row]:
    rows = [_named(line, rule) for line in lines[:count]]
    for k, row in enumerate(rows):
        for line in lines[k + count :: count]:
            row.pieces.append(_unspaced(line.removeprefix(row.name + " ")))  # some programs repeat the names
    return rows


def _sequential(lines: list[str], rule: re.Pattern[str], width: int) -> list[_Row]:
    rows: list[_Row] = []
    missing = 0
    for line in lines:
        if missing > 0:
            rows[-1].pieces.append(_unspaced(line))
        else:
            rows.append(_named(line, rule))
            missing = width
        missing -= len(rows[-1].pieces[-1])
    return rows


def _named(line: str, rule: re.Pattern[str]) -> _Row:
    name = next(rule.finditer(line))[0]
    return _Row(name.strip(), [_unspaced(line.removeprefix(name))])


def _unspaced(line: str) -> str:
    return "".join(line.split())


def _holds_only_residues(rows: list[_Row]) -> bool:
    return all(_RESIDUES.fullmatch(row.text) for row in rows if not ANNOTATION.match(row.name))


def _wraps_evenly(rows: list[_Row]) -> bool:
    return len({tuple(map(len, row.pieces)) for row in rows}) == 1
