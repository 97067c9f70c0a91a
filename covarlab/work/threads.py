"""Running kernels on threads, with a progress bar, so that an interrupt is heard at once.

Kernels release the GIL and do one short task each. Tasks never depend on the number of threads, and their
results come back in order, so sums are the same to the last bit however many threads there are.
"""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

import numba

T = TypeVar("T")
R = TypeVar("R")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function when it is first called, and keep the code on disk if there is anywhere to write it."""
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # a read-only install, and no writable home
        return numba.njit(function, **options)


def progress_bar(label: str, total: int | None, **options: Any) -> Any:
    """A bar that shows in a terminal or a notebook, and never in a log."""
    from covarlab.work.bars import Bar  # `import covarlab` must not load ipywidgets

    disable = True if os.environ.get("TQDM_DISABLE") else None  # None leaves it to tqdm to look for a terminal
    return Bar(desc=label, total=total, disable=disable, **options)


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """range(count) cut evenly into (first, end) tasks of a million elements or so, where one item has `size`."""
    tasks = max(1, min(count, 2 * math.ceil(count * size / 3e6)))
    return [(count * k // tasks, count * (k + 1) // tasks) for k in range(tasks)]


class Workers:
    """A pool of `numba.get_num_threads()` threads, and a bar that appears after a second."""

    def __init__(self, label: str, total: int | None = None) -> None:
        self.label = label
        self._total = total
        self._done = 0
        self._start = time.monotonic()
        self._threads = numba.get_num_threads()
        self._pool = ThreadPoolExecutor(self._threads)
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        if self._bar is not None:
            self._bar.close()

    def advance(self, tasks: int = 1) -> None:
        """Count finished tasks. The bar is made only when it is due: in a notebook, even a hidden one is ten widgets."""
        if self._total:
            self._done += tasks
        if self._bar is None and time.monotonic() - self._start > 1:
            shape = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left" if self._total else "{desc}: {elapsed}"
            self._bar = progress_bar(self.label, self._total, initial=self._done, miniters=0, bar_format=shape)
        if self._bar is not None:
            self._bar.update(self._done - self._bar.n)

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Results in the order of the tasks. Only a few are held at a time."""
        running: deque[Future[R]] = deque()
        for task in tasks:
            running.append(self._pool.submit(function, task))
            if len(running) > 2 * self._threads:
                yield self._finish(running.popleft())
        while running:
            yield self._finish(running.popleft())

    def run(self, function: Callable[[T], object], tasks: Iterable[T]) -> None:
        """Do tasks that write their results in place."""
        for _ in self.map(function, tasks):
            pass

    def call(self, function: Callable[..., R], *args: Any, **options: Any) -> R:
        """One long call, such as LAPACK's. An interrupt abandons it."""
        return self._finish(self._pool.submit(function, *args, **options))

    def _finish(self, future: Future[R]) -> R:
        while not wait([future], timeout=0.2).done:
            self.advance(0)
        self.advance()
        return future.result()
