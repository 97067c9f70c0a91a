"""What a result records of its structure, and the same in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from covarlab.structure.assembly import AS_IN_FILE

_MOST_LISTED, _EXAMPLES = 12, 5  # of the residues that differ from the reference


@dataclass(frozen=True)
class ChainRecord:
    """A chain, the `row` that carried it onto so many `positions`, and its `identity` to that row."""

    chain: str
    row: str
    identity: float
    positions: int
    reference_identity: float = 1
    differences: Sequence[str] = ()  # from the reference, as in "S195A"

    @property
    def title(self) -> str:
        return f"chain {self.chain!r}" if self.chain else "the unnamed chain"

    def describe(self) -> str:
        percent = 100 if self.reference_identity == 1 else min(round(100 * self.reference_identity), 99)
        return (
            f"{self.title} through row {self.row}, {percent}% identical to the reference, at {self.positions} positions"
        )


@dataclass(frozen=True)
class UnmappedMatch:
    """Another chain, which matches positions that were left unmapped."""

    chain: str
    first: int
    last: int


@dataclass(frozen=True)
class StructureRecord:
    """`cleaved` lists the chains that were read as pieces of one molecule.

    It is None in a result of format 1, whose residues are labelled by the file's chain names as they are written.
    """

    source: str
    chains: Sequence[ChainRecord]
    assembly: str | None
    copies: int = 0
    cleaved: Sequence[Sequence[str]] | None = None
    models: int = 1
    models_are_copies: bool = False
    unmapped_matches: Sequence[UnmappedMatch] = ()
    model: int | None = None  # from 1, if it was taken alone
    name: str = ""  # among several
    file: int = 0  # which of their texts holds it
    motion: Sequence[Sequence[float]] | None = None  # 3 × 4: what lays it on the first of them

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        chains = [ChainRecord(**own) for own in stored["chains"]]
        unmapped = [UnmappedMatch(**own) for own in stored.get("unmapped_matches", ())]
        return cls(**{**stored, "chains": chains, "unmapped_matches": unmapped})

    def describe(self, positions: int) -> str:
        """One fact to a line. `positions` is how many were scored."""
        chains = "; ".join(own.describe() for own in self.chains)
        source = f"{self.name} ({self.source})" if self.name else self.source
        lines = [f"{source}: {chains} of {positions}; {self._assembly()}"]
        for own in self.chains:
            if own.differences:
                lines.append(
                    f"{own.title[0].upper()}{own.title[1:]} differs from the reference at {_listed(own.differences)}"
                )
        for pieces in self.cleaved or ():
            if "+".join(pieces) in [own.chain for own in self.chains]:
                lines.append(
                    f"Chains {', '.join(map(repr, pieces))} are read as the pieces of one cleaved molecule; "
                    "if they are a complex, give each one's length in the alignment with lengths="
                )
        if self.models > 1:
            lines.append(self._models())
        for other in self.unmapped_matches:
            lines.append(
                f"Chain {other.chain!r} matches positions {other.first}–{other.last}, which were left unmapped; "
                "if the alignment is of a complex, give each chain's length in it with lengths="
            )
        return "\n".join(lines)

    def _assembly(self) -> str:
        if self.assembly is None:
            return "no assembly is given"
        copies = "1 other copy" if self.copies == 1 else f"{self.copies or 'no'} other copies"
        return f"assembly {self.assembly}, with {copies} nearby"

    def _models(self) -> str:
        start = f"The file has {self.models} models, and the first is used"
        if not self.models_are_copies:
            return f"{start}; with_structures(result, path) takes them all"
        if self.assembly == AS_IN_FILE:
            return f"{start}; the others count as its copies"
        return f"{start}; the others lie beside it, and count as its copies with assembly={AS_IN_FILE!r}"


def _listed(differences: Sequence[str]) -> str:
    count = len(differences)
    if count > _MOST_LISTED:
        return f"{count} residues, the first being {', '.join(differences[:_EXAMPLES])}"
    return f"{count} {'residue' if count == 1 else 'residues'}: {', '.join(differences)}"
