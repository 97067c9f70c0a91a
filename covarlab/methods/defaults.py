"""Keeping the default analysis quick, and within the machine. Methods that a user names never come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from covarlab.errors import TooLargeError
from covarlab.methods.base import Combined, Method
from covarlab.methods.scoring import check_cost, estimate
from covarlab.msa.alphabet import Alphabet

_PATIENCE = 3  # estimated seconds, past which a method may approximate


@dataclass(frozen=True)
class Plan:
    """The `methods` to run and, by label, what was done to each of the others or to make one quicker."""

    methods: Sequence[Method]
    shortcuts: dict[str, str] = field(default_factory=dict)


def default_plan(
    methods: Sequence[Method], shapes: Sequence[tuple[int, int]], alphabet: Alphabet, limit: float, thinning: float = 0
) -> Plan:
    """Slow methods approximate, and those that still don't fit the memory or the time limit are left out.

    `thinning` is the seconds that it takes to cut the rows down to these shapes.
    """

    def seconds(method: Method) -> float:
        return sum(estimate([method], shape, alphabet).seconds for shape in shapes)

    chosen, shortcuts = {}, {}
    for method in methods:
        quicker, how = method.quickened(min(rows for rows, _ in shapes))
        if seconds(method) > max(_PATIENCE, 1.3 * seconds(quicker)):
            shortcuts[method.label] = how
            method = quicker
        chosen[method.label] = method

    def with_inputs(method: Method) -> list[Method]:
        return [method, *(chosen[name] for name in (method.inputs if isinstance(method, Combined) else ()))]

    kept: dict[str, Method] = {}
    for method in sorted(chosen.values(), key=lambda method: sum(map(seconds, with_inputs(method)))):
        wider = kept | {own.label: own for own in with_inputs(method)}
        try:
            check_cost(list(wider.values()), shapes, alphabet, limit, thinning)
            kept = wider
        except TooLargeError:
            if not kept:
                raise
            shortcuts[method.label] = "was left out, as it would not fit the free memory or the time limit"
    return Plan([method for label, method in chosen.items() if label in kept], shortcuts)
