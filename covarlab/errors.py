"""The errors that covarlab raises. Each message names the cause and the fix."""

from collections.abc import Iterable


class InputError(ValueError):
    """A file or an argument that can't be used. The message names the file, the cause and the fix."""


class TooLargeError(InputError):
    """Input past a stated limit, or work that would take hours or exhaust memory. It is raised before any work."""


class ConvergenceError(RuntimeError):
    """A solver stopped short of its answer, so nothing is returned. The message names the setting to change."""


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Raise an InputError that lists the choices, unless `value` is one of them."""
    choices = list(choices)
    if value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(map(str, choices))}.")
