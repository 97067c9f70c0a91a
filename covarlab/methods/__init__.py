"""The methods: arrays in, arrays out. A new one needs a module, and a line in `METHODS`."""

from collections.abc import Iterable

from covarlab.errors import InputError, check_choice
from covarlab.methods.base import PRESETS, Method
from covarlab.methods.mutual_information import MI, MI3D, MI4D

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        MI,
        MI3D,
        MI4D,
    )
}
DEFAULT_METHODS = ("mi3d", "mi")

MethodChoice = str | Method | Iterable[str | Method]


def resolve(methods: MethodChoice, preset: str) -> list[Method]:
    """Method objects with every setting filled in, from names or objects."""
    check_choice("preset", preset, PRESETS)
    chosen: dict[str, Method] = {}
    for method in [methods] if isinstance(methods, str | Method) else methods:
        if not isinstance(method, Method):
            check_choice("method", method, METHODS)
            method = METHODS[method]()
        method = method.under(preset)
        if chosen.setdefault(method.label, method) != method:
            raise InputError(f"Two different methods are called {method.label!r}. Give one of them a label.")
    if not chosen:
        raise InputError(f"No method was given. Choose from: {', '.join(METHODS)}.")
    return list(chosen.values())
