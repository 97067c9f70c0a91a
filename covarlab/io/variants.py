"""Variants as people write them: M180T, p.Met180Thr, E:S195A, and several at once."""

import re
from dataclasses import dataclass

from Bio.Data.IUPACData import protein_letters_3to1_extended

STOP = "*"
_NAMES = {name.upper(): letter for name, letter in protein_letters_3to1_extended.items()} | {"TER": STOP, "STOP": STOP}
_RESIDUE = rf"(?:{'|'.join(_NAMES)}|[A-Z*])"
_SUBSTITUTION = re.compile(
    rf"""(?:(?P<chain>(?![A-Z]+\d+[A-Z*=]+:)\w{{0,4}}):)?
    (?P<own>{_RESIDUE}) (?P<number>-?\d+|\(\d+[A-Z]\)) (?P<mutant>{_RESIDUE}|=)
    (?:[\s,;:/+_|]+|$)""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Substitution:
    """One residue changed. With a `chain`, even an empty one, `number` is the structure's."""

    chain: str | None
    own: str
    number: str
    mutant: str


def one_letter(residue: str) -> str | None:
    """A residue given by one letter or three, or a stop; None for anything else."""
    name = residue.strip().upper()
    return _NAMES.get(name, name if re.fullmatch(r"[A-Z*]", name) else None)


def parse_variant(text: str) -> list[Substitution] | None:
    """A variant's substitutions, synonymous ones too; None if it is anything else."""
    rest = re.sub(r"^(?:[\w.]+:)?p\.\((.*)\)$", r"\1", text.strip())
    rest = re.sub(r"(?:^[\w.]+:)?\bp\.|[\[\]]", "", rest)
    found = []
    while match := _SUBSTITUTION.match(rest):
        own = str(one_letter(match["own"]))
        found.append(Substitution(match["chain"], own, match["number"].strip("()"), one_letter(match["mutant"]) or own))
        rest = rest[match.end() :]
    return found if found and not rest else None
