"""What was made of a structure, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from covarlab.structure.assembly import AS_IN_FILE

_MOST_LISTED, _EXAMPLES = 12, 5  # of the residues that differ from the reference


def describe(made: Mapping[str, Any], positions: int) -> str:
    """A result's structure settings, one fact to a line. `positions` is how many were scored."""
    chains = "; ".join(map(_chain, made["chains"]))
    lines = [f"{made['source']}: {chains} of {positions}; {_assembly(made['assembly'], made['copies'])}"]
    for chain in made["chains"]:
        if chain["differences"]:
            lines.append(f"Chain {chain['chain']!r} differs from the reference at {_listed(chain['differences'])}")
    mapped = [chain["chain"] for chain in made["chains"]]
    for pieces in made["cleaved"]:
        if "+".join(pieces) in mapped:
            lines.append(
                f"Chains {', '.join(map(repr, pieces))} are read as the pieces of one cleaved molecule; "
                "if they are a complex, give each one's length in the alignment with lengths="
            )
    if made["models"] > 1:
        lines.append(_models(made))
    for other in made["unmapped_matches"]:
        lines.append(
            f"Chain {other['chain']!r} matches positions {other['first']}–{other['last']}, which were left unmapped; "
            "if the alignment is of a complex, give each chain's length in it with lengths="
        )
    return "\n".join(lines)


def _chain(chain: Mapping[str, Any]) -> str:
    identity = chain["reference_identity"]
    percent = 100 if identity == 1 else min(round(100 * identity), 99)
    return (
        f"chain {chain['chain']!r} through row {chain['row']}, {percent}% identical to the reference, "
        f"at {chain['positions']} positions"
    )


def _assembly(name: str | None, copies: int) -> str:
    if name is None:
        return "no assembly is given"
    return f"assembly {name}, with {copies or 'no'} other {'copy' if copies == 1 else 'copies'} nearby"


def _listed(differences: Sequence[str]) -> str:
    count = len(differences)
    if count > _MOST_LISTED:
        return f"{count} residues, the first being {', '.join(differences[:_EXAMPLES])}"
    return f"{count} {'residue' if count == 1 else 'residues'}: {', '.join(differences)}"


def _models(made: Mapping[str, Any]) -> str:
    start = f"The file has {made['models']} models, and the first is used"
    if not made["models_are_copies"]:
        return start
    if made["assembly"] == AS_IN_FILE:
        return f"{start}; the others count as its copies"
    return f"{start}; the others lie beside it, and count as its copies with assembly={AS_IN_FILE!r}"
