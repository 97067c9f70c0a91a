"""The errors that covarlab raises. Each message names the cause and the fix."""

from collections.abc import Iterable, Sequence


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


def first_few(items: Sequence[str], most: int = 5, between: str = ", ") -> str:
    """A list for a message, with a count of those that it leaves out."""
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return between.join([*items[:most], *more])


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few of a user's names, in quotes."""
    return first_few([repr(name[:60]) for name in names], most)
