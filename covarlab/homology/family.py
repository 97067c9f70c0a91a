"""A family as the aligners see it: its seed sequence, and the profiles of the seed's columns."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from covarlab.errors import InputError
from covarlab.homology import cm
from covarlab.homology.pairs import Seed
from covarlab.io.files import Source, read_text
from covarlab.methods import resolve
from covarlab.methods.base import Method
from covarlab.methods.consensus import Consensus
from covarlab.methods.scoring import TIME_LIMIT, NothingToScore, check_cost, estimate, score
from covarlab.models import local_structure
from covarlab.models.networks import Features, Network, digests, load
from covarlab.msa.alignment import Alignment, AlignmentSource, read_alignment
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.filters import MIN_COVERAGE, coverage, non_redundant
from covarlab.msa.profile import henikoff_weights, profile
from covarlab.msa.reference import reference_columns
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers

MAX_IDENTITY = 0.65


@dataclass(frozen=True, kw_only=True)
class FrozenConsensus(Consensus):
    """`consensus` as it was when the aligner was fitted, so that fitting it again changes no alignment."""

    parameter_files = ("aligner_consensus", "aligner_local_structure")

    def _network(self) -> Network:
        network = super()._network()
        return replace(network, members=network.members[:2])  # two of the five, for speed


@dataclass(frozen=True, eq=False)
class Family:
    """A protein family, ready to be aligned to another. Its seed is its alignment's first row.

    The profiles and predictions are computed when they are first used, and kept.

    Attributes:
        name: The seed's.
        sequence: The whole seed, its insertions included.
        positions: Each column's place along `sequence`, from 1. Insertions have no column, and are not aligned.
        codes: The residues as numbers, with 20 for a gap: rows × columns.
        given_states: Each column's secondary structure, if a PSIPRED file or an `ss_pred` row gave it.
        thinned: The codes of the rows that the CM profile is made from, over `row` and `position`.
        sequence_profile: A Dataset of `frequency` and `pssm`, over `position` and `residue`.
        cm_profile: How each position covaries with the others, over `position`, `residues` and `order`.
        secondary_structure: H, E or C, over `position`.
        contacts: The predicted probability of each contact: columns × columns.
    """

    name: str
    sequence: str
    positions: np.ndarray
    codes: np.ndarray
    given_states: str | None = None
    member: int | None = None  # for cross-validation: the one member of each fitted ensemble to use
    shuffle_seed: int | None = None  # set by `shuffled`
    predictor: type[Consensus] = FrozenConsensus  # whose files predict contacts and local structure
    parameters: dict[str, str] = field(default_factory=dict)  # those files' digests, when the family was read

    def __repr__(self) -> str:
        return f"<Family {self.name}: {len(self.codes):,} rows × {len(self.positions):,} positions>"

    @property
    def seed(self) -> Seed:
        """The first row, to find in a structure."""
        return Seed(self.name, self.sequence)

    def columns_at(self, positions: ArrayLike) -> np.ndarray:
        """The column, from 0, of each of some positions of the seed."""
        if len(absent := np.setdiff1d(positions, self.positions)):
            raise InputError(
                f"{self.name} has no column for position {absent[0]}. Give one from {self.positions[0]} to "
                f"{self.positions[-1]} that is not an insertion."
            )
        return np.searchsorted(self.positions, np.asarray(positions))

    @property
    def whole_rows(self) -> np.ndarray:
        """The indices of the seed, and of the rows that cover half of it."""
        as_one_part = np.zeros(len(self.positions), int)
        is_whole = coverage(self.codes != PROTEIN.gap, as_one_part)[0] >= MIN_COVERAGE
        is_whole[0] = True
        return np.flatnonzero(is_whole)

    @cached_property
    def thinned(self) -> xr.DataArray:
        """The codes of the rows that cover half of the seed, and are at most 65% identical to each other."""
        rows = self.whole_rows
        with Workers("thinning") as workers:
            rows = rows[workers.call(non_redundant, self.codes[rows], PROTEIN.gap, MAX_IDENTITY)]
        codes = self.codes[rows]
        if self.shuffle_seed is not None:
            codes = np.random.default_rng(self.shuffle_seed).permuted(codes, axis=0)
        return xr.DataArray(codes, {"row": rows, "position": self.positions}, name="code")

    @cached_property
    def sequence_profile(self) -> xr.Dataset:
        """Each position's weighted residue `frequency`, and its `pssm` in half bits, from all rows."""
        frequency, scores = profile(self.codes, henikoff_weights(self.codes))
        coords = {"position": self.positions, "residue": list(PROTEIN.residues)}
        return xr.Dataset({"frequency": (list(coords), frequency), "pssm": (list(coords), scores)}, coords)

    def log_odds(self, position: int) -> xr.DataArray:
        """The 400 covariation vectors of one position: ln f(a, b) / (f(a) f(b)) with every `other` position."""
        values = cm.log_odds(self.thinned.values, int(self.columns_at(position)))
        return xr.DataArray(values, {"other": self.positions, "residues": cm.RESIDUE_PAIRS}, name="log odds")

    @cached_property
    def cm_profile(self) -> xr.DataArray:
        """The LPC cepstra of each covariation vector, each order standardised: positions × 400 × 9."""
        cepstra = cm.cepstra(self.thinned.values)
        orders = np.arange(1, cepstra.shape[2] + 1)
        coords = {"position": self.positions, "residues": cm.RESIDUE_PAIRS, "order": orders}
        return xr.DataArray(cepstra, coords, name="cepstrum")

    @cached_property
    def features(self) -> Features:
        """What the columns hold, and their predicted local structure: each positions × channels."""
        return local_structure.features(self.codes, load(self._local_structure_file, self.member))

    @property
    def _local_structure_file(self) -> str:
        return self.predictor.parameter_files[1]

    def contacts_cost(self) -> Cost:
        """What predicting `contacts` takes."""
        return estimate(self._predictors, (len(self.whole_rows), len(self.positions)), PROTEIN)

    @cached_property
    def contacts(self) -> np.ndarray:
        """The predicted probability of each contact i + 6 ≤ j, above the diagonal; zeros if nothing varies."""
        sample = Sample(self.codes[self.whole_rows], offsets=self.positions - 1)
        check_cost(self._predictors, [sample.shape], PROTEIN, TIME_LIMIT)
        try:
            fit = score(sample, self._predictors)[Consensus.name]
        except NothingToScore:
            return np.zeros((len(self.positions),) * 2)
        return np.triu(np.asarray(fit.probability), 6)

    @property
    def _predictors(self) -> list[Method]:
        return resolve(self.predictor(member=self.member), "default")

    @cached_property
    def secondary_structure(self) -> xr.DataArray:
        """H, E or C: as given, or else predicted from the profile."""
        if self.given_states:
            states = list(re.sub("[^HE]", "C", self.given_states.upper()))
        else:
            letters = load(self._local_structure_file).architecture["states"]
            states = [letters[likeliest] for likeliest in self.features["secondary"].argmax(1)]
        return xr.DataArray(np.array(states), {"position": self.positions}, name="state")

    def shuffled(self, seed: int = 0) -> "Family":
        """A control: the thinned rows with each column shuffled, which keeps composition and destroys covariation."""
        return replace(self, shuffle_seed=seed)


def read_family(source: AlignmentSource | Family, psipred: Source | None = None) -> Family:
    """Read a protein family once, to look at its profiles or to align it to several others.

    Args:
        source: An alignment whose first row is the seed: a path, an open file or an `Alignment`. Or a `Family`.
        psipred: The seed's .ss2 or .horiz file from PSIPRED, for the modes that use secondary structure. Without it,
            that comes from an A3M's `ss_pred` row, or else from our predictor.

    Returns:
        A `Family`, with the seed's `sequence` and `positions`, the `thinned` rows, the `sequence_profile`, the
        `cm_profile` and the `secondary_structure`.

    Example:
        >>> import covarlab as cl
        >>> family = cl.read_family(cl.example("venom_protease")[0])
        >>> dict(family.sequence_profile.sizes)
        {'position': 234, 'residue': 20}
    """
    family = source if isinstance(source, Family) else _family_of(read_alignment(source))
    parameters = digests(family.predictor.parameter_files)
    if parameters != family.parameters:
        family = replace(family, parameters=parameters)  # the copy forgets what other parameters predicted
    return family if psipred is None else replace(family, given_states=_read_psipred(psipred, family))


def _family_of(alignment: Alignment) -> Family:
    if alignment.alphabet is not PROTEIN:
        raise InputError(f"{alignment.source} holds nucleotides. Only protein families can be aligned.")
    seed_columns = reference_columns(alignment, 0).index
    codes = alignment.codes.take(seed_columns, axis=1)
    if (codes[0] == PROTEIN.gap).all():
        raise InputError(f"{alignment.source}: the first row has no known residue. Put the seed sequence first.")
    predicted = alignment.annotation("ss_pred")
    states = "".join(predicted[column] for column in seed_columns) if predicted else None
    sequence, columns = alignment.sequence(0)
    return Family(alignment.names[0], sequence, np.flatnonzero(columns >= 0) + 1, codes, states)


def _read_psipred(source: Source, family: Family) -> str:
    """PSIPRED's vertical (.ss2) or horizontal (.horiz) format."""
    name, text = read_text(source, 10_000_000)
    if vertical := re.findall(r"(?m)^[ \t]*\d+[ \t]+([A-Z])[ \t]+([HEC])\b", text):
        residues = "".join(residue for residue, _ in vertical)
        states = "".join(state for _, state in vertical)
    else:
        residues = "".join(re.findall(r"(?m)^[ \t]*AA: *(\S+)", text))
        states = "".join(re.findall(r"(?m)^[ \t]*Pred: *(\S+)", text))
    if residues != family.sequence or len(states) != len(residues):
        raise InputError(
            f"{name} is not a PSIPRED prediction for {family.name}: it gives {len(states)} states, for a sequence that "
            f"differs from the seed's {len(family.sequence)} residues. Give the .ss2 or .horiz file made for that seed."
        )
    return "".join(states[k - 1] for k in family.positions)
