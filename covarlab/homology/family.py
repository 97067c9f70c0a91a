"""A family as the aligners see it: its seed sequence, and the profiles of the seed's columns."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.homology import lpc
from covarlab.io.files import Source, read_text
from covarlab.methods import resolve
from covarlab.methods.consensus import Consensus
from covarlab.methods.scoring import TIME_LIMIT, check_cost, score
from covarlab.models import local_structure
from covarlab.msa.alignment import Alignment, read_alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import MIN_COVERAGE, non_redundant
from covarlab.msa.profile import henikoff_weights, profile
from covarlab.msa.reference import reference_columns
from covarlab.msa.sample import Sample
from covarlab.work import Workers, kernel, spans

MAX_IDENTITY = 0.65
_PSEUDOCOUNT = 0.05
_RESIDUE_PAIRS = ["".join(pair) for pair in product(PROTEIN.residues, repeat=2)]


@dataclass(frozen=True, eq=False)
class Family:
    """The seed is the first row. Positions count along its whole `sequence`, from 1; its insertions are not aligned."""

    name: str
    sequence: str
    positions: np.ndarray
    codes: np.ndarray
    given_states: str | None = None
    member: int | None = None  # for cross-validation: the one member of each fitted ensemble to use

    def __repr__(self) -> str:
        return f"<Family {self.name}: {len(self.codes):,} rows × {len(self.positions):,} positions>"

    @property
    def _whole_rows(self) -> np.ndarray:
        return np.flatnonzero(np.r_[True, (self.codes[1:] != PROTEIN.gap).mean(1) >= MIN_COVERAGE])

    @cached_property
    def thinned(self) -> xr.DataArray:
        """The codes of the rows that cover half of the seed, and are at most 65% identical to each other."""
        rows = self._whole_rows
        with Workers("thinning") as workers:
            rows = rows[workers.call(non_redundant, self.codes[rows], PROTEIN.gap, MAX_IDENTITY)]
        return xr.DataArray(self.codes[rows], {"row": rows, "position": self.positions}, name="code")

    @cached_property
    def sequence_profile(self) -> xr.Dataset:
        """Each position's weighted residue `frequency`, and its `pssm` in half bits, from all rows."""
        frequency, scores = profile(self.codes, henikoff_weights(self.codes))
        coords = {"position": self.positions, "residue": list(PROTEIN.residues)}
        return xr.Dataset({"frequency": (list(coords), frequency), "pssm": (list(coords), scores)}, coords)

    def log_odds(self, position: int) -> xr.DataArray:
        """The 400 covariation vectors of one position: ln f(a, b) / (f(a) f(b)) with every `other` position."""
        values = _log_odds(self.thinned.values, self.positions.tolist().index(position))
        return xr.DataArray(values, {"other": self.positions, "residues": _RESIDUE_PAIRS}, name="log odds")

    @cached_property
    def cm_profile(self) -> xr.DataArray:
        """The LPC cepstra of each covariation vector, each order standardised: positions × 400 × 9."""
        codes, size = self.thinned.values, len(self.positions)

        def part(span: tuple[int, int]) -> np.ndarray:
            r = np.stack([lpc.autocorrelation(_log_odds(codes, i)) for i in range(*span)], axis=1)
            return lpc.cepstra(lpc.predictor(r))

        tasks = spans(size, size * max(400, len(codes)))
        with Workers("CM profile", len(tasks)) as workers:
            c = np.concatenate(list(workers.map(part, tasks)), axis=1)
        spread = c.std((1, 2), keepdims=True)
        c = ((c - c.mean((1, 2), keepdims=True)) / np.where(spread > 0, spread, 1)).astype(np.float32)
        coords = {"position": self.positions, "residues": _RESIDUE_PAIRS, "order": np.arange(1, len(c) + 1)}
        return xr.DataArray(c.transpose(1, 2, 0), coords, name="cepstrum")

    @cached_property
    def features(self) -> np.ndarray:
        """What the columns hold, and then their predicted local structure: positions × features."""
        return local_structure.features(self.codes, self.member)

    @cached_property
    def contacts(self) -> np.ndarray:
        """The predicted probability of each contact i + 6 ≤ j, above the diagonal; zeros if nothing varies."""
        sample = Sample(self.codes[self._whole_rows], offsets=self.positions - 1)
        voters = [Consensus(member=k, label=str(k)) for k in ((0, 1) if self.member is None else [self.member])]
        methods = resolve(voters, "default")  # two of the five members, for speed
        check_cost(methods, [sample.shape], PROTEIN, TIME_LIMIT)
        try:
            fits = score(sample, methods)
        except InputError:
            return np.zeros((len(self.positions),) * 2)
        return np.triu(np.mean([np.asarray(fits[voter.label].probability) for voter in voters], axis=0), 6)

    @cached_property
    def secondary_structure(self) -> xr.DataArray:
        """H, E or C: as given, or else predicted from the profile."""
        if self.given_states:
            states = np.array(list(re.sub("[^HE]", "C", self.given_states.upper())))
        else:
            states = np.array(list(local_structure.STATES))[
                self.features[:, local_structure.OBSERVED :][:, :3].argmax(1)
            ]
        return xr.DataArray(states, {"position": self.positions}, name="state")

    def shuffled(self, seed: int = 0) -> "Family":
        """A control: the thinned rows with each column shuffled, which keeps composition and destroys covariation."""
        control = replace(self)
        vars(control)["thinned"] = self.thinned.copy(data=np.random.default_rng(seed).permuted(self.thinned, axis=0))
        return control


def read_family(source: Source | Alignment | Family, psipred: Source | None = None) -> Family:
    """A family to align. Its secondary structure comes from a PSIPRED file, an `ss_pred` row, or our predictor."""
    if isinstance(source, Family):
        family = source
    else:
        alignment = read_alignment(source)
        if alignment.alphabet is not PROTEIN:
            raise InputError(f"{alignment.source} holds nucleotides. Only protein families can be aligned.")
        index, (sequence, columns) = reference_columns(alignment, 0).index, alignment.sequence(0)
        codes, states = alignment.codes.take(index, axis=1), alignment.annotation("ss_pred")
        if (codes[0] == PROTEIN.gap).all():
            raise InputError(f"{alignment.source}: the first row has no known residue. Put the seed sequence first.")
        states = states and "".join(states[k] for k in index)
        family = Family(alignment.names[0], sequence, np.flatnonzero(columns >= 0) + 1, codes, states)
    return family if psipred is None else replace(family, given_states=_read_psipred(psipred, family))


def _read_psipred(source: Source, family: Family) -> str:
    """PSIPRED's vertical (.ss2) or horizontal (.horiz) format."""
    name, text = read_text(source, 10_000_000)
    rows = re.findall(r"(?m)^[ \t]*\d+[ \t]+([A-Z])[ \t]+([HEC])\b", text)
    residues, states = (
        "".join([row[k] for row in rows] or re.findall(rf"(?m)^[ \t]*{label}: *(\S+)", text))
        for k, label in enumerate(("AA", "Pred"))
    )
    if residues != family.sequence or len(states) != len(residues):
        raise InputError(
            f"{name} is not a PSIPRED prediction for {family.name}: it gives {len(states)} states, for a sequence that "
            f"differs from the seed's {len(family.sequence)} residues. Give the .ss2 or .horiz file made for that seed."
        )
    return "".join(states[k - 1] for k in family.positions)


@kernel
def _log_odds(codes: np.ndarray, i: int) -> np.ndarray:
    rows, columns = codes.shape
    counts, logs = np.zeros((columns, 21, 21), np.int32), np.log(np.arange(rows + 1) + _PSEUDOCOUNT)
    for row in range(rows):
        for j in range(columns):
            counts[j, codes[row, i], codes[row, j]] += 1
    odds, own, other = np.zeros((columns, 400)), np.empty(20), np.empty(20)
    for j in range(columns):
        if j != i:
            own[:] = other[:] = 20 * _PSEUDOCOUNT
            for a in range(20):
                for b in range(20):
                    own[a] += counts[j, a, b]
                    other[b] += counts[j, a, b]
            log_own, log_other = np.log(own / own.sum()), np.log(other)
            for a in range(20):
                for b in range(20):
                    odds[j, 20 * a + b] = logs[counts[j, a, b]] - log_own[a] - log_other[b]
    return odds
