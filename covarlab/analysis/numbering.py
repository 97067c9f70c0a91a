"""Between positions in the reference, and the numbers by which people know residues."""

import re

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.result.layout import is_complex, need_structure


def position(result: xr.Dataset, residue: str | int) -> int:
    """Turn a residue's number in the structure, by which people know it, into its position in the reference.

    Args:
        residue: Such as 195, "52B" or "E:195"; or with its letter, "S195" or "Ser-195", which is then checked.

    Returns:
        The position, as in `result.i` and the tables' `i` and `j`.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="mi")
        >>> cl.position(result, "Ser195")
        177
    """
    need_structure(result)
    return find_residue(result, residue)


def find_residue(result: xr.Dataset, residue: str | int) -> int:
    """As `position`; but in brackets, or without a structure, the numbers are the reference's."""
    from Bio.SeqUtils import seq1

    pattern = r"(?:(\w*):)?(?:([A-Za-z]{3})-(?=\d)|([A-Za-z]{3}|[A-Za-z]))?(?:(-?\d+[A-Za-z]?)|\((\d+)\))"
    typed = re.fullmatch(pattern, "".join(str(residue).split()))
    if not typed:
        raise InputError(f"Can't read {residue!r} as a residue. Write it like 195, S195, 52B or E:195.")
    chain, hyphenated, letter, number, bracketed = typed.groups()
    chains, numbers = _chains_and_numbers(result, of_reference=bool(bracketed))
    letter = letter or hyphenated
    number = number or bracketed
    if hyphenated and number not in numbers:  # a tag's residue, such as Ser-2, has a number below zero
        number = f"-{number}"
    found = np.flatnonzero((np.char.upper(numbers) == number.upper()) & ((chains == chain) | (chain is None)))
    if len(found) > 1:
        raise InputError(f"Several chains have a residue {number}. Name one, as in {chains[found[0]]}:{number}.")
    if not len(found):
        known = [f"{c}:{n}" for c, n in zip(chains, numbers, strict=True) if n]
        raise InputError(f"Residue {residue} is not among those scored, which run from {known[0]} to {known[-1]}.")
    actual = result.residue_i.values[found[0]]
    if letter and actual != (seq1(letter) if len(letter) == 3 else letter.upper()):
        raise InputError(f"Residue {number} is {actual} in the reference, not {letter}. Check the numbering.")
    return int(result.i.values[found[0]])


def residue_numbers(result: xr.Dataset) -> np.ndarray:
    """Each position's number as people know it: the structure's, or in brackets the reference's where it has none."""
    chains, numbers = _chains_and_numbers(result)
    known = numbers[numbers != ""]
    if is_complex(result) or len(set(known)) < len(known):  # as when a cleaved chain's pieces restart
        numbers = np.where(numbers == "", "", chains + ":" + numbers)
    return np.where(numbers == "", "(" + result.number_i.values.astype(str) + ")", numbers)


def residue_names(result: xr.Dataset) -> np.ndarray:
    """Each position's letter and number, such as "S195", or in a complex "E:S195"."""
    parts = (number.rpartition(":") for number in residue_numbers(result))
    letters = result.residue_i.values
    return np.array([a + colon + letter + b for (a, colon, b), letter in zip(parts, letters, strict=True)])


def _chains_and_numbers(result: xr.Dataset, of_reference: bool = False) -> tuple[np.ndarray, np.ndarray]:
    if of_reference or not (result.pdb_residue_i.values != "").any():
        return result.chain_i.values.astype(str), result.number_i.values.astype(str)
    chains, _, numbers = np.char.rpartition(result.pdb_residue_i.values.astype(str), ":").T
    return chains, numbers
