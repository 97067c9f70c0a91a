"""Predicted effects beside those that a user measured."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.errors import InputError
from covarlab.io.files import Source, read_text
from covarlab.io.scans import MAX_BYTES, parse_scan, some_rows, substitutions_in
from covarlab.msa.alphabet import ALPHABETS, Alphabet
from covarlab.result import kinds
from covarlab.result.settings import settings

ScanSource: TypeAlias = Source | pd.DataFrame | pd.Series | Mapping[str, float]
_BY_CHANCE = 0.05  # an offset is believed only if the letters would fit somewhere less often than this


def compare_scan(
    effects: xr.Dataset, scan: ScanSource, *, column: str | None = None, offset: int | None = None
) -> pd.DataFrame:
    """How well each predictor ranks the mutants that you measured.

    Only single substitutions are compared; replicates are averaged. The wild-type letters must be the reference's.

    Returns:
        By `predictor`, the `spearman` correlation and the number `n` of substitutions behind it. It is negative if in
        your scan a higher number is worse. `attrs["offset"]` is what was added to the scan's numbers, or None if they
        were the structure's.

    Example:
        >>> import covarlab as cl
        >>> effects = cl.mutations(cl.analyze(cl.read_alignment(cl.example("dhfr")[0]).subsample(300), methods="gremlin"))
        >>> bool(cl.compare_scan(effects, cl.example_scan("dhfr")).spearman["potts"] > 0.3)
        True
    """
    matched = match_scan(effects, scan, column=column, offset=offset)
    figures = {
        name: {"spearman": matched[name].corr(matched["measured"], "spearman"), "n": matched[name].count()}
        for name in effects.predictor.values.tolist()
    }
    table = pd.DataFrame.from_dict(figures, "index").rename_axis("predictor")
    table.attrs = matched.attrs
    return table


def match_scan(
    effects: xr.Dataset, scan: ScanSource, *, column: str | None = None, offset: int | None = None
) -> pd.DataFrame:
    """Your scan's measurements beside the predictions, to find the mutants on which they disagree.

    Returns:
        A row for each single substitution that has a measurement and a prediction: its position `i`, its `mutant`
        letter, the `variant` as you wrote it, what was `measured`, and a column for each predictor.
    """
    kinds.check_kind(effects, kinds.MUTATIONS)
    if "predictor" not in effects.dims:
        raise InputError(
            "These effects have lost a dimension. To keep one predictor, give a list: sel(predictor=['potts'])."
        )
    alphabet = ALPHABETS[settings(effects)["alphabet"]]
    name = "The scan"
    try:
        if isinstance(scan, pd.DataFrame | pd.Series | Mapping):
            table = _as_text(scan)
        else:
            name, text = read_text(scan, MAX_BYTES)
            table = parse_scan(text)
        rows = substitutions_in(table, column)
        positions, offset = _positions(effects, rows, alphabet, offset)
    except InputError as error:
        raise InputError(f"{name}: {str(error).removesuffix('.')}.") from None

    own, mutant = (_codes(rows[end], alphabet) for end in ("own", "mutant"))
    rows = rows.assign(i=positions, mutant=[alphabet.symbols[code] for code in mutant])
    rows = rows[(rows["together"] == 1) & (own != mutant) & rows["measured"].notna()]
    measured = rows.groupby(["i", "mutant"]).agg(variant=("variant", "first"), measured=("measured", "mean"))
    changed = effects.effect.where(effects.mutant != effects.residue_i)
    predicted = changed.to_series().unstack("predictor")[effects.predictor.values].dropna(how="all")
    matched = measured.join(predicted, how="inner").reset_index()
    if len(matched) < 2:
        raise InputError(
            f"{name} has {len(matched)} single substitution(s) with a prediction, which is too few to compare."
        )
    matched.attrs = {"offset": offset}
    return matched


def _as_text(scan: Any) -> pd.DataFrame:
    """A table in memory, with cells as `parse_table` gives them. Rows count from 1."""
    table = scan if isinstance(scan, pd.DataFrame) else pd.Series(scan, name="measured").to_frame()
    if not pd.api.types.is_integer_dtype(table.index) or table.index.name:
        table = table.reset_index(drop=table.index.name in table)
    table = table.rename(columns=lambda title: str(title).strip().lower()).set_axis(range(1, len(table) + 1))
    return table.map(lambda cell: "" if pd.isna(cell) else str(cell).strip())


def _codes(letters: pd.Series, alphabet: Alphabet) -> np.ndarray:
    return alphabet.encode("".join(letter or "-" for letter in letters))


class _Reference:
    """The sequence that a scan's wild-type letters are held against. A scan may run on past its ends."""

    def __init__(self, effects: xr.Dataset, alphabet: Alphabet) -> None:
        self.codes = alphabet.encode(effects.attrs["sequence"])
        self.start = int(effects.attrs["start"])
        self._gap = alphabet.gap

    def agreement(self, positions: np.ndarray, letters: np.ndarray) -> np.ndarray:
        """1 for each letter that it has there, −1 for each that it contradicts, and 0 where either is unknown."""
        inside = (self.start <= positions) & (positions < self.start + len(self.codes))
        there = np.where(inside, self.codes[np.where(inside, positions - self.start, 0)], self._gap)
        is_unknown = (there == self._gap) | (letters == self._gap)
        return np.where(is_unknown, 0, np.where(there == letters, 1, -1))

    def best_offset(self, numbers: np.ndarray, letters: np.ndarray) -> int:
        """What to add to the numbers so that the letters fit best; 0 unless that is more than luck."""
        numbers, letters = np.unique([numbers, letters], axis=1)
        if (letters == self._gap).all():
            raise InputError("it has no wild-type letters by which to check its numbering. Add them, or give offset=")
        offsets = [0, *range(max(self.start - numbers.max(), -100_000), self.start + len(self.codes) - numbers.min())]
        fits = {offset: self.agreement(numbers + offset, letters).sum() for offset in offsets}
        most = max(fits.values())
        best = [offset for offset, fit in fits.items() if fit == most]
        agreement = self.agreement(numbers + best[0], letters)
        if len(best) > 1 and best[0] != 0 and agreement.min() >= 0:
            raise InputError(f"its letters fit the reference in several ways. Give offset= as one of {best[:5]}")
        by_chance = len(self.codes) * float(self._gap) ** -np.count_nonzero(agreement > 0)
        return best[0] if by_chance < _BY_CHANCE else 0


def _positions(
    effects: xr.Dataset, rows: pd.DataFrame, alphabet: Alphabet, offset: int | None
) -> tuple[np.ndarray, int | None]:
    """Each row's position, and the offset that gives them, which is None for the structure's numbers."""
    reference = _Reference(effects, alphabet)
    own = _codes(rows["own"], alphabet)
    may_follow_structure = offset is None and (effects.pdb_residue_i != "").any()
    readings: dict[int | None, np.ndarray] = {}
    if rows["number"].str.fullmatch(r"-?\d+").all() and (rows["chain"].isna().all() or not may_follow_structure):
        numbers = rows["number"].astype(int).to_numpy()
        shift = reference.best_offset(numbers, own) if offset is None else offset
        readings[shift] = numbers + shift
    if may_follow_structure:
        readings[None] = _by_structure(effects, rows, reference.start - 1)
    if not readings:
        raise InputError("its numbers have insertion codes, which need a structure. Number it along the reference")

    found = max(readings, key=lambda key: reference.agreement(readings[key], own).sum())
    wrong = reference.agreement(readings[found], own) < 0
    if wrong.any():
        letters = [effects.attrs["sequence"][position - reference.start] for position in readings[found][wrong]]
        how = "by the structure's numbers" if found is None else f"with the offset {found}"
        listed = some_rows(rows["variant"][wrong] + ", where the reference has " + np.array(letters, object))
        raise InputError(
            f"{how}, the wild-type letters are not the reference's in {listed}. Correct them, or check the protein"
        )
    return readings[found], found


def _by_structure(effects: xr.Dataset, rows: pd.DataFrame, outside: int) -> np.ndarray:
    """The positions of rows that are numbered as in the structure."""
    by_label = dict(zip(effects.pdb_residue_i.values.tolist(), effects.i.values.tolist(), strict=True))
    first_chain = next(filter(None, by_label)).rpartition(":")[0]
    chains = rows["chain"].astype(object).where(rows["chain"].notna(), first_chain)
    labels = [f"{chain}:{number.upper()}" for chain, number in zip(chains, rows["number"], strict=True)]
    return np.array([by_label.get(label, outside) for label in labels])
