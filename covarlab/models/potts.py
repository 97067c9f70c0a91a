"""The Potts model of a family, labelled by position and letter."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from covarlab.errors import InputError, check_choice
from covarlab.msa.alphabet import ALPHABETS, PROTEIN, Alphabet

LETTERS = "DKLFSPWEVRIYHMQACGNT"  # a protein model that names no letters uses the first q
_DIMENSIONS = ("i", "letter_i", "j", "letter_j")

Pair = tuple[int, int]


class Couplings(Mapping[Pair, xr.DataArray]):
    """A model's couplings, read-only. `couplings[i, j]` is a table over `letter_i` and `letter_j`, in either order.

    It lists the pairs i < j that are coupled. Any other pair of the model's positions gives zeros.

    Attributes:
        array: All of them, over `i`, `letter_i`, `j` and `letter_j`. Each pair is there in both orders.
    """

    def __init__(self, dense: np.ndarray, positions: np.ndarray, letters: str) -> None:
        view = dense.view()
        view.flags.writeable = False
        labels = positions, list(letters), positions, list(letters)
        self.array = xr.DataArray(view, dict(zip(_DIMENSIONS, labels, strict=True)), _DIMENSIONS, name="couplings")
        self._columns = {position: column for column, position in enumerate(positions.tolist())}

    @cached_property
    def is_coupled(self) -> np.ndarray:
        """Which pairs have any coupling: L × L."""
        return np.asarray(self.array.values.any(axis=(1, 3)))

    def __getitem__(self, pair: Pair) -> xr.DataArray:
        if not _is_pair(pair, self._columns):
            raise KeyError(f"{pair!r} is not a pair of two of this model's positions.")
        return self.array.sel(i=pair[0], j=pair[1])

    def __contains__(self, pair: Any) -> bool:
        return _is_pair(pair, self._columns) and bool(self.is_coupled[self._columns[pair[0]], self._columns[pair[1]]])

    def __iter__(self) -> Iterator[Pair]:
        pairs = self.array.i.values[np.argwhere(np.triu(self.is_coupled))]
        return ((i, j) for i, j in pairs.tolist())

    def __len__(self) -> int:
        return int(np.triu(self.is_coupled).sum())

    def __repr__(self) -> str:
        return f"<Couplings of {len(self):,} pairs>"


class PottsModel:
    """A family described by what each position prefers (fields), and which letters go together (couplings).

    A sequence x has a probability in proportion to exp(Σ_i fields[i, x_i] + Σ_{i<j} couplings[i, j][x_i, x_j]), so a
    positive number favours its letters. `potts_model` gives a real family's model and `plant` a toy one. Build your
    own to try out a method on couplings of your choice, and draw sequences from any of them with `simulate`.

    Args:
        fields: L positions × q letters, in natural logarithms of odds. Another model's `fields` bring their labels.
        couplings: A mapping from two positions to a q × q table, with the first position's letters down its side. Or
            one L × q × L × q array, which is not copied; it holds each pair in both orders, and zeros where i = j.
        positions: The L positions' numbers, rising; by default 1 to L.
        letters: The q letters in the arrays' order, with "-" for the gap; by default the first q of
            "DKLFSPWEVRIYHMQACGNT", or of "ACGU-" for nucleotides.
        alphabet: "protein" or "nucleotide".
        minimum, iterations: The solver's record of a fit: the least value of its objective, and the steps taken.

    Attributes:
        fields: A DataArray over `i` and `letter`.
        couplings: `couplings[i, j]` is a read-only DataArray over `letter_i` and `letter_j`, and `couplings.array` is
            one for all pairs.

    Example:
        A salt bridge, either way round, between positions 10 and 14:

        >>> bridge = [[0, 2], [2, 0]]
        >>> model = PottsModel(np.zeros((3, 2)), {(10, 14): bridge}, positions=[10, 11, 14], letters="DK")
        >>> model.couplings[14, 10].sel(letter_i="K", letter_j="D").item()
        2.0
        >>> model.score(["DDK", "DDD"])
        array([2., 0.])
    """

    def __init__(
        self,
        fields: ArrayLike,
        couplings: Mapping[Pair, ArrayLike] | ArrayLike,
        *,
        positions: ArrayLike | None = None,
        letters: Sequence[str] | None = None,
        alphabet: str | Alphabet = "protein",
        minimum: float | None = None,
        iterations: int | None = None,
    ) -> None:
        if isinstance(fields, xr.DataArray) and {"i", "letter"} <= set(fields.indexes):
            positions = fields.i if positions is None else positions
            letters = fields.letter.values.tolist() if letters is None else letters
            fields = fields.transpose("i", "letter", ...)
        values = _numbers(fields, "fields").astype(float)
        if values.ndim != 2 or not values.size:
            raise InputError(f"The fields must be a table of positions × letters, but their shape is {values.shape}.")
        if not np.isfinite(values.max(1)).all():
            raise InputError("The fields hold NaN or infinity. Only −inf is allowed, to forbid some of the letters.")
        if isinstance(alphabet, str):
            check_choice("alphabet", alphabet, ALPHABETS)
            alphabet = ALPHABETS[alphabet]

        self.alphabet = alphabet
        self.positions = _checked_positions(positions, len(values))
        self.letters = _checked_letters(letters, values.shape[1], alphabet)
        self.minimum = minimum
        self.iterations = iterations
        labels = {"i": self.positions, "letter": list(self.letters)}
        self.fields = xr.DataArray(values, labels, ("i", "letter"), name="fields")
        self.couplings = Couplings(self._dense(couplings), self.positions, self.letters)

    def __repr__(self) -> str:
        span = f"{len(self.positions):,} {self.alphabet.name} positions, {self.positions[0]} to {self.positions[-1]}"
        return f"<PottsModel: {span}; letters {self.letters}; {len(self.couplings):,} coupled pairs>"

    def score(self, rows: str | Iterable[str]) -> np.ndarray:
        """How well sequences fit the family. One that scores 1 more than another is e times as probable.

        Args:
            rows: One sequence or several, with a letter for each position. Insertions (lower case, dots) are skipped.

        Returns:
            For each row, the sum of its fields and couplings: its statistical energy, with the sign turned.
        """
        rows = [rows] if isinstance(rows, str) else rows
        columns = np.arange(len(self.positions))
        scores = []
        for codes in map(self._encode, rows):
            pairs = self.couplings.array.values[columns[:, None], codes[:, None], columns, codes]
            scores.append(self.fields.values[columns, codes].sum() + pairs.sum(dtype=float) / 2)
        return np.array(scores)

    def substitutions(self, row: str) -> xr.DataArray:
        """What each single substitution would add to a sequence's `score`.

        Args:
            row: A sequence, as `score` takes it.

        Returns:
            By position `i` and `letter`; 0 for the sequence's own.
        """
        codes = self._encode(row)
        columns = np.arange(len(codes))
        local = self.fields.values + self.couplings.array.values[columns, codes].sum(0, dtype=float)
        return self.fields.copy(data=local - local[columns, codes, None]).rename("substitutions")

    def _encode(self, row: str) -> np.ndarray:
        """Each position's index in `letters`."""
        codes = [self.letters.find(letter) for letter in row if not letter.islower() and letter != "."]
        if len(codes) != len(self.positions) or -1 in codes:
            raise InputError(
                f"Can't score {row!r}: give one of {self.letters} for each of the {len(self.positions)} positions."
            )
        return np.array(codes)

    def _dense(self, couplings: Any) -> np.ndarray:
        """The couplings, in whichever form they were given, as L × q × L × q."""
        if isinstance(couplings, Couplings) and np.array_equal(couplings.array.i, self.positions):
            couplings = couplings.array
        if isinstance(couplings, Mapping):
            return _from_pairs(couplings, self.positions, len(self.letters))
        dense = _numbers(couplings, "couplings")
        if dense.shape != self.fields.shape * 2:
            raise InputError(
                f"The couplings' shape is {dense.shape}. With these fields it must be {self.fields.shape * 2}: "
                "position, letter, position, letter. Or give a mapping from pairs of positions to tables."
            )
        if self.minimum is None:  # the solver's are symmetric by construction, and slow to read through
            _check_symmetric(dense, self.positions)
        return dense


def _numbers(values: Any, name: str) -> np.ndarray:
    """An array of floats. Single precision is kept, and nothing is copied needlessly."""
    try:
        array = np.asarray(values)
        return array if array.dtype == np.float32 else array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"The {name} must be an array of numbers, with rows of one length.") from None


def _checked_positions(positions: ArrayLike | None, count: int) -> np.ndarray:
    numbers = np.arange(1, count + 1) if positions is None else np.array(positions)
    if numbers.shape != (count,) or numbers.dtype.kind not in "iu" or (numbers[1:] <= numbers[:-1]).any():
        raise InputError(f"positions must be {count} whole numbers in rising order: one for each row of the fields.")
    return numbers.astype(int)


def _checked_letters(letters: Sequence[str] | None, q: int, alphabet: Alphabet) -> str:
    usual = LETTERS if alphabet == PROTEIN else alphabet.symbols
    letters = usual[:q] if letters is None else "".join(letters)
    if not len(letters) == len(set(letters) & set(alphabet.symbols)) == q or letters == "-":
        raise InputError(
            f"The fields have {q} columns, so letters= must name {q} different ones of {alphabet.symbols}, in the "
            f"columns' order, and not {letters!r}. The alphabet is {alphabet.name!r}; alphabet= changes it."
        )
    return letters


def _is_pair(pair: Any, columns: Mapping[int, int]) -> bool:
    return isinstance(pair, tuple) and len(pair) == len(set(pair) & columns.keys()) == 2


def _from_pairs(tables: Mapping[Pair, ArrayLike], positions: np.ndarray, q: int) -> np.ndarray:
    """A pair that is given in both orders gets the sum."""
    columns = {position: column for column, position in enumerate(positions.tolist())}
    dense = np.zeros((len(positions), q, len(positions), q))
    for pair, given in tables.items():
        if not _is_pair(pair, columns):
            raise InputError(
                f"The couplings' key {pair!r} must be two different positions of the model, whose positions run from "
                f"{positions[0]} to {positions[-1]}."
            )
        table = _numbers(given, f"couplings of {pair}")
        if table.shape != (q, q):
            raise InputError(f"The couplings of {pair} have the shape {table.shape}. Give {q} × {q}, for {q} letters.")
        if not np.isfinite(table.max()):
            raise InputError(f"The couplings of {pair} hold NaN or infinity. Give numbers.")
        i, j = columns[pair[0]], columns[pair[1]]
        dense[i, :, j] += table
        dense[j, :, i] += table.T
    return dense


def _check_symmetric(dense: np.ndarray, positions: np.ndarray) -> None:
    for i, position in enumerate(positions):
        mirrored = dense[i:, :, i].transpose(2, 0, 1)
        if dense[i, :, i].any() or not np.allclose(dense[i, :, i:], mirrored, atol=1e-6):
            raise InputError(
                f"The couplings of position {position} must hold no NaN, be 0 with itself, and be the same in both "
                "orders: couplings[i, a, j, b] = couplings[j, b, i, a]."
            )
