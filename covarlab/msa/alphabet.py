"""The symbols of proteins and of nucleic acids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Alphabet:
    """Residues are coded by their place in `residues`. The gap comes last, and takes every unknown letter."""

    name: str
    residues: str
    synonyms: tuple[str, ...]

    @property
    def gap(self) -> int:
        return len(self.residues)

    @property
    def symbols(self) -> str:
        return self.residues + "-"

    @cached_property
    def table(self) -> bytes:
        """The code of each ASCII character, for `bytes.translate`."""
        codes = {letter: code for code, letter in enumerate(self.residues)}
        codes |= {letter: codes[meaning] for letter, meaning in map(tuple, self.synonyms)}
        return bytes(codes.get(chr(character).upper(), self.gap) for character in range(256))

    def encode(self, letters: str) -> np.ndarray:
        return np.frombuffer(letters.encode().translate(self.table), np.uint8)

    def decode(self, codes: np.ndarray) -> str:
        return np.frombuffer(self.symbols.encode(), np.uint8)[codes].tobytes().decode()

    def standardised(self, sequence: str) -> str:
        """A sequence in this alphabet's own letters, with X for any other."""
        return self.decode(self.encode(sequence)).replace("-", "X")


PROTEIN = Alphabet("protein", "ACDEFGHIKLMNPQRSTVWY", ("UC", "OK"))
NUCLEOTIDE = Alphabet("nucleotide", "ACGU", ("TU",))
ALPHABETS = {alphabet.name: alphabet for alphabet in (PROTEIN, NUCLEOTIDE)}


def recognise(letters: str) -> Alphabet:
    """Nucleotide if nine letters in ten are A, C, G, T, U or N; in proteins it is about one in three."""
    letters = letters.upper()
    known = sum(map(str.isalpha, letters)) - letters.count("X")
    return NUCLEOTIDE if sum(map(letters.count, "ACGTUN")) > 0.9 * known else PROTEIN
