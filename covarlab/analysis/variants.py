"""Named variants: their effects, the epistasis between their substitutions, and what would compensate for one."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.evidence import mutation_model, reference_row
from covarlab.analysis.mutations import mutations
from covarlab.analysis.numbering import find_residue, residue_names
from covarlab.analysis.ranking import nearest
from covarlab.errors import InputError
from covarlab.io.variants import Substitution, parse_variant
from covarlab.result import layout
from covarlab.result.settings import settings_of

Change = tuple[int, int]  # a position, and the code of the residue put there


def score_variants(result: xr.Dataset, variants: str | Iterable[str]) -> pd.DataFrame:
    """The predicted effects of the variants that you have in mind, each of one substitution or several.

    Several substitutions' effects add up, but under `potts`, which also counts the couplings between them. That takes
    as long as gremlin did, since its model is fitted again.

    Args:
        variants: Each like "M180T" or "p.Met180Thr", counting in the reference; "E:S195A", counting in the structure's
            chain E; or several together, as in "E102K,G236S". The first letter must be the reference's.

    Returns:
        A row for each variant, and a column for each predictor of `mutations`. `epistasis` is how much better `potts`
        finds the substitutions together than the sum of each alone. A position that has no prediction gives NaN.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("trypsin"), methods="gremlin")
        >>> scores = cl.score_variants(result, ["E:S195A", "E:C136A,E:C201A"])
        >>> (scores["epistasis"] > 0).tolist()  # a disulfide is lost only once
        [False, True]
    """
    layout.check_result(result)
    names = [variants] if isinstance(variants, str) else list(variants)
    reader = _Reader(result)
    changes = [reader.changes(name) for name in names]
    effect = mutations(result).effect
    sequence = range(reader.start, reader.start + len(reader.sequence))
    single = effect.reindex(i=sequence).values
    sums = [sum((single[:, i - reader.start, code] for i, code in own), np.zeros(len(single))) for own in changes]
    table = pd.DataFrame(sums, pd.Index(names, name="variant"), effect.predictor.values.tolist(), dtype=float)
    table["epistasis"] = np.where(np.isfinite(table["potts"]), 0.0, np.nan)
    several = [k for k, own in enumerate(changes) if len(own) > 1 and np.isfinite(table["potts"].iloc[k])]
    if several:
        epistasis = _Epistasis(result)
        values = [sum(epistasis.of(a, b) for a, b in combinations(changes[k], 2)) for k in several]
        table.iloc[several, -1] = values
    return table.assign(potts=table["potts"] + table["epistasis"])


def compensation(result: xr.Dataset, variant: str, n: int = 10) -> pd.DataFrame:
    """Which second substitutions would best make up for a first one, by the couplings of gremlin's model.

    The first call takes as long as gremlin did, since its model is fitted again.

    Args:
        variant: One substitution, written as for `score_variants`.
        n: How many partners to list.

    Returns:
        A row for each partner position `j`, best first: its `mutant`, the `partner`'s name with that, and their
        `epistasis`, which is how much less the first substitution costs beside the second. `alone` is the second's own
        effect by `potts`, `together` that of both, and `distance` is in Å.
    """
    layout.check_result(result)
    changes = _Reader(result).changes(variant)
    if len(changes) != 1:
        raise InputError(f"{variant!r} must be one substitution, to another residue.")
    ((position, code),) = changes
    epistasis = _Epistasis(result)
    model = epistasis.model
    if position not in epistasis.columns or position not in result.indexes["i"]:
        raise InputError(f"Position {position} was not scored, or is nearly all gaps, so nothing is known of it.")
    gains = epistasis.with_all((position, code))[:, :-1]
    best = gains.argmax(1)
    alone = model.substitutions(epistasis.row).values
    table = pd.DataFrame(
        {
            "j": model.positions,
            "mutant": [model.letters[k] for k in best],
            "epistasis": gains.max(1),
            "alone": alone[np.arange(len(best)), best],
        }
    )
    table = table[(table["epistasis"] > 0) & table["j"].isin(result.i.values)].nlargest(n, "epistasis")
    offsets = layout.index_of(result, table["j"].to_numpy())
    return table.assign(
        partner=residue_names(result)[offsets] + table["mutant"].to_numpy(str),
        together=alone[epistasis.columns[position], code] + table["alone"] + table["epistasis"],
        distance=nearest(result)[layout.index_of(result, position), offsets],
    ).set_index("j")[["mutant", "partner", "epistasis", "alone", "together", "distance"]]


class _Epistasis:
    """What the couplings add when two substitutions are made in the reference together."""

    def __init__(self, result: xr.Dataset) -> None:
        self.model = mutation_model(result)
        self.row = reference_row(layout.selection_of(result), self.model)
        self.columns = {position: k for k, position in enumerate(self.model.positions.tolist())}
        self._own = self.model.alphabet.encode(self.row)
        self._couplings = self.model.couplings.array.values

    def with_all(self, change: Change) -> np.ndarray:
        """Between one substitution and every other: positions × letters."""
        position, code = change
        a = self.columns[position]
        difference = self._couplings[a, code].astype(float) - self._couplings[a, self._own[a]]
        return difference - np.take_along_axis(difference, self._own[:, None], axis=1)

    def of(self, first: Change, second: Change) -> float:
        position, code = second
        return self.with_all(first)[self.columns[position], code]


class _Reader:
    """Turns variants into positions and codes, and checks their letters against the reference."""

    def __init__(self, result: xr.Dataset) -> None:
        self._result = result
        self._alphabet = settings_of(result).alphabet
        self.sequence, self.start = layout.reference_sequence(result, layout.selection_of(result).alignment)

    def changes(self, variant: str) -> list[Change]:
        """Those of a variant's substitutions that change anything."""
        substitutions = parse_variant(str(variant))
        if substitutions is None:
            raise InputError(f"Can't read {variant!r} as a variant. Write it like M180T, E:S195A or E102K,G236S.")
        try:
            changes = [self._change(typed) for typed in substitutions]
        except InputError as error:
            raise InputError(f"{variant}: {error}") from None
        if len({position for position, _ in changes}) < len(changes):
            raise InputError(f"{variant} changes one position twice. Give each as a variant of its typed.")
        return [
            change for change, typed in zip(changes, substitutions, strict=True) if change[1] != self._code(typed.own)
        ]

    def _code(self, letter: str) -> int:
        return int(self._alphabet.encode(letter)[0])

    def _change(self, typed: Substitution) -> Change:
        if self._code(typed.mutant) == self._alphabet.gap:
            raise InputError(
                f"{typed.mutant!r} is none of {self._alphabet.residues}. Only substitutions are predicted."
            )
        if typed.chain is None and typed.number.lstrip("-").isdigit():
            position = int(typed.number)
        else:
            position = find_residue(
                self._result, typed.number if typed.chain is None else f"{typed.chain}:{typed.number}"
            )
        last = self.start + len(self.sequence) - 1
        if not self.start <= position <= last:
            raise InputError(f"the reference runs from {self.start} to {last}.{self._hint(typed)}")
        actual = self.sequence[position - self.start]
        if self._code(actual) != self._code(typed.own):
            raise InputError(f"the reference has {actual} there, not {typed.own}.{self._hint(typed)}")
        return position, self._code(typed.mutant)

    def _hint(self, typed: Substitution) -> str:
        """People know residues by the structure's numbers."""
        for label, letter in zip(self._result.pdb_residue_i.values, self._result.residue_i.values, strict=True):
            chain, _, number = label.rpartition(":")
            if typed.chain is None and (number, letter) == (typed.number, typed.own):
                return f" For the structure's numbering, write {chain}:{typed.own}{typed.number}{typed.mutant}."
        return " Check the numbering."
