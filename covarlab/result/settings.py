"""Everything that went into a result. It is stored as JSON in one attribute, and read through `Settings`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, is_dataclass
from functools import lru_cache
from typing import Any

import xarray as xr

from covarlab.errors import InputError
from covarlab.methods import resolve
from covarlab.methods.base import Combined, Method
from covarlab.methods.presets import PRESETS, Preset
from covarlab.methods.records import MethodRecord
from covarlab.msa.alphabet import ALPHABETS, Alphabet
from covarlab.msa.filters import Filters
from covarlab.result import kinds
from covarlab.result.structure_record import StructureRecord


@dataclass(frozen=True)
class PartRecord:
    """A chain or a domain: its first and last position, and how many were scored."""

    chain: str
    first: int
    last: int
    size: int


@dataclass(frozen=True)
class BlockRecord:
    """A `Block`, with its depth and, if it was `unscored`, the reason."""

    pairs: Sequence[Sequence[int]]
    rows: int
    effective_rows: float
    thinned_from: int | None
    unscored: str | None


@dataclass(frozen=True)
class Settings:
    """What `settings` gives as a dictionary. `alignment` is the file's name, and `reference` the row's."""

    alignment: str
    origin: Mapping[str, Any]  # the settings of `search`, if that made the alignment
    pairing: Mapping[str, int]  # how many rows `pair_alignments` paired, and how, if that did
    alphabet: Alphabet
    reference: str
    reference_index: int
    reference_added: bool  # whether it was not among the file's rows
    positions: Sequence[int] | None
    lengths: tuple[int, ...] | None
    preset: Preset
    filters: Filters
    methods: Mapping[str, MethodRecord]
    shortcuts: Mapping[str, str]  # by label, how the default analysis approximated a method, or that it left one out
    thinned_from: int | None
    parts: Sequence[PartRecord]
    blocks: Sequence[BlockRecord]
    structure: StructureRecord | None  # the active one
    structures: Sequence[StructureRecord]  # all of them, if there are several
    view: Mapping[str, Any]  # the Explorer's controls, in a result that was saved from it

    @property
    def matched_by_covariation(self) -> int:
        """How many rows were paired among paralogs, which creates covariation between the chains."""
        return self.pairing.get("matched_by_covariation", 0)

    @property
    def has_several_chains(self) -> bool:
        """Whether more than one chain was scored, however the result has been cut since."""
        return len({part.chain for part in self.parts}) > 1

    def predicts_contacts(self, label: str) -> bool:
        """Whether a method is a fitted model, which knows more than covariation."""
        return label in self.methods and self.methods[label].predicts_contacts

    def rebuilt(self, label: str) -> list[Method]:
        """A method with the settings that it ran under, then those that it needs."""
        if label not in self.methods:
            raise InputError(f"{label} can't be run again: the result does not record it. Was it renamed?")
        try:
            method = self.methods[label].rebuilt()
        except InputError as error:
            raise InputError(f"{label} can't be run again: {error}.") from None
        inputs = method.inputs if isinstance(method, Combined) else ()
        return resolve([method, *(needed for name in inputs for needed in self.rebuilt(name))], self.preset)


def settings(result: xr.Dataset) -> dict[str, Any]:
    """Every setting that made a result, to report in a paper or to make it again.

    Args:
        result: What `analyze`, `align` or `load` returned.

    Returns:
        A dictionary. It has the release under "covarlab", each method's settings under "methods", facts about their
        fits under "fits", and under "parameters" a checksum of each file of fitted parameters that was used.

    Example:
        >>> import covarlab as cl
        >>> cl.settings(cl.analyze(cl.example("rhomboid")[0], methods="mi"))["methods"]["mi"]["identity"]
        0.9
    """
    if not isinstance(result, xr.Dataset) or "settings" not in result.attrs:
        kinds.check_kind(result, kinds.RESULT)
    return json.loads(result.attrs["settings"])


def settings_of(result: xr.Dataset) -> Settings:
    kinds.check_kind(result, kinds.RESULT)
    return _parsed(result.attrs["settings"])


def with_settings(result: xr.Dataset, **changes: Any) -> xr.Dataset:
    """A result with these settings added or replaced. They may be given as the objects that `Settings` holds."""
    stored = json.loads(result.attrs.get("settings", "{}")) | changes
    return result.assign_attrs(settings=json.dumps(stored, default=_plain))


def _plain(value: Any) -> Any:
    if isinstance(value, Alphabet | Preset):
        return value.name
    if isinstance(value, MethodRecord):
        return value.to_json()
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return list(value) if isinstance(value, range) else value.tolist()


@lru_cache(8)
def _parsed(text: str) -> Settings:
    stored = json.loads(text)
    return Settings(
        alignment=stored["alignment"],
        origin=stored.get("origin", {}),
        pairing=stored.get("pairing", {}),
        alphabet=ALPHABETS[stored["alphabet"]],
        reference=stored["reference"],
        reference_index=stored["reference_index"],
        reference_added=stored.get("reference_added", False),
        positions=stored["positions"],
        lengths=stored["lengths"] and tuple(stored["lengths"]),
        preset=PRESETS[stored["preset"]],
        filters=Filters(**stored["filters"]),
        methods={label: MethodRecord.from_json(own) for label, own in stored["methods"].items()},
        shortcuts=stored.get("shortcuts", {}),
        thinned_from=stored.get("thinned_from"),
        parts=[PartRecord(**own) for own in stored.get("parts", ())],
        blocks=[BlockRecord(**own) for own in stored.get("blocks", ())],
        structure=StructureRecord.from_json(stored["structure"]) if "structure" in stored else None,
        structures=[StructureRecord.from_json(own) for own in stored.get("structures", ())],
        view=stored.get("view", {}),
    )
