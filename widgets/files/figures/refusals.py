"""The parts of a figure that can't be drawn."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class UndrawableError(Exception):
    """A part of a figure has no counterpart here. The message names it."""


class LeftOut(list[str]):
    """The names of what could not be drawn."""

    def __str__(self) -> str:
        return ", ".join(dict.fromkeys(self))

    @contextmanager
    def trying(self, model: Any) -> Iterator[None]:
        """Go on without a model that can't be drawn, whatever the reason, and note its name."""
        try:
            yield
        except Exception as error:
            kind = type(getattr(model, "glyph", model)).__name__
            self.append(str(error) if isinstance(error, UndrawableError) else kind)
