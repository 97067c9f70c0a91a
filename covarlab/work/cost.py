"""Refusing work that would take too long or exhaust memory, before it starts."""

from dataclasses import dataclass

import numba

from covarlab.errors import TooLargeError
from covarlab.work.memory import free_memory


@dataclass(frozen=True)
class Cost:
    """What a piece of work will take on two cores."""

    seconds: float
    bytes: float

    def check(self, what: str, way_forward: str, time_limit: float) -> None:
        """Refuse work that would outlast `time_limit` seconds, or exhaust the memory that this process may use."""
        free = free_memory()
        if self.bytes > free:
            raise TooLargeError(
                f"{what} would need about {self.bytes / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB "
                f"is free. {way_forward}"
            )
        seconds = self.seconds * 2 / numba.get_num_threads()
        if seconds > time_limit:
            raise TooLargeError(
                f"{what} would take about {_duration(seconds)}. {way_forward} "
                "To wait for it anyway, raise time_limit (in seconds)."
            )


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.2g} seconds"
