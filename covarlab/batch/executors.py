"""Running jobs on local processes or on a cluster, and accounting for each of them whatever becomes of the workers."""

import logging
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import numba

T = TypeVar("T")
R = TypeVar("R")

POLL = 2.0  # seconds between looks at a quiet cluster
PATIENCE = 600.0  # seconds to wait for workers that nothing is known to replace

_log = logging.getLogger("covarlab")


@dataclass(frozen=True)
class Lost:
    """In place of a job's outcome, why there is none."""

    reason: str


def run_locally(function: Callable[[T], R], jobs: Sequence[T]) -> Generator[tuple[T, R | Lost], None, None]:
    """Each job with its outcome, from one process to a core. No worker outlives this process."""
    from loky import ProcessPoolExecutor  # its workers, unlike the standard library's, don't run the user's script

    cores = numba.get_num_threads()
    count = min(cores, len(jobs))
    threads = str(cores // count)
    environment = {"NUMBA_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads, "TQDM_DISABLE": "1"}
    lifeline, held_end = multiprocessing.Pipe(duplex=False)
    lost = []
    with lifeline, held_end:
        pool = ProcessPoolExecutor(count, env=environment, initializer=_end_with_driver, initargs=(lifeline,))
        try:
            for job, outcome in run_on(pool, function, jobs):
                if isinstance(outcome, Lost) and len(jobs) > 1:
                    lost.append(job)
                else:
                    yield job, outcome
        finally:
            pool.shutdown(kill_workers=True)
    for job in lost:  # one worker's death fails every waiting job, so each gets a try by itself
        yield from run_locally(function, [job])


def _end_with_driver(lifeline: Connection) -> None:
    """Nothing is ever sent down the pipe, but the system closes it when the driver dies, even by SIGKILL."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def run_on(
    executor: Executor, function: Callable[[T], R], jobs: Sequence[T]
) -> Generator[tuple[T, R | Lost], None, None]:
    """Each job with its outcome, in the order in which they end."""
    cluster = _DaskWatch(executor)
    waiting: dict[Future[R], T] = {}
    ended: SimpleQueue[Future[R]] = SimpleQueue()
    try:
        for job in jobs:
            try:
                future = executor.submit(function, job)
            except Exception as error:  # each kind of executor has its own error for being closed or broken
                yield job, Lost(f"It could not be started: {error!r}")
            else:
                waiting[future] = job
                future.add_done_callback(ended.put)
        while waiting:
            try:
                future = ended.get(timeout=POLL)
            except Empty:
                if lost := cluster.given_up(len(waiting)):
                    yield from ((job, lost) for job in waiting.values())
                    return
            else:
                yield waiting.pop(future), _outcome(future)
    finally:
        if not cluster.is_closed:
            for future in waiting:
                future.cancel()


def _outcome(future: Future[R]) -> R | Lost:
    if future.cancelled():
        return Lost("It was cancelled, or its cluster was closed. Run the batch again to finish it.")
    if error := future.exception():
        return Lost(f"Its worker was lost, perhaps for want of memory: {error!r}")
    return future.result()


class _DaskWatch:
    """Dask waits for workers for ever, and in silence. With another kind of executor, this does nothing."""

    def __init__(self, executor: Executor) -> None:
        is_dask = type(executor).__module__.startswith("distributed.")
        self._client: Any = vars(executor)["_client"] if is_dask else None
        self._had_workers = is_dask and self._has_workers()
        self._empty_since: float | None = None

    @property
    def is_closed(self) -> bool:
        return self._client is not None and self._client.status in ("closing", "closed")

    def given_up(self, jobs: int) -> Lost | None:
        """Why the jobs that are left will never end, if so. While they wait for workers, say that once."""
        if self.is_closed:
            return Lost("Its Dask client was closed. Run the batch again to finish it.")
        if self._client is None or self._has_workers():
            self._had_workers = True
            self._empty_since = None
            return None
        will_get_workers = not self._had_workers or getattr(self._client.cluster, "_adaptive", None) is not None
        if self._empty_since is None:
            self._empty_since = time.monotonic()
            limit = "" if will_get_workers else f", for up to {PATIENCE / 60:.0f} minutes"
            _log.warning(
                f"The Dask cluster has no workers, and {jobs} job(s) are waiting for one{limit}. "
                "What is finished is saved, and a second run skips it."
            )
        if will_get_workers or time.monotonic() - self._empty_since < PATIENCE:
            return None
        return Lost("The Dask cluster lost all its workers. Start new ones, and run the batch again to finish it.")

    def _has_workers(self) -> bool:
        try:
            return bool(self._client.nthreads())
        except Exception:  # the scheduler is gone, or the client is just closing
            return False
