"""Spreading seeded jobs over processes, with results that do not depend on how many."""

from __future__ import annotations

import contextlib
import itertools
import multiprocessing
import os
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent import futures
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Protocol, TypeVar

import cloudpickle
from threadpoolctl import threadpool_limits

from gb_pixel_env.emulators.watchdog import HUNG, watchdog
from gb_pixel_env.errors import BadInput

T = TypeVar("T")
R = TypeVar("R")
ATTEMPTS = 3  # at one item, when its worker dies
HUNG_EXIT = 70
_AHEAD = 8  # items a slot that may be finished and waiting for an earlier, longer one
_job: Callable[[Any], Any]  # each worker process has its own


class Remote(Protocol):
    """Workers on other machines."""

    def in_order(self, packed_job: bytes, items: Iterable[Any]) -> Iterator[Any]: ...


Workers = int | Remote


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    job: Callable[[T], R], items: Iterable[T], workers: Workers
) -> Generator[R, None, None]:
    """``job(item)`` for each item, in order. ``items`` may be endless.

    Each worker gets a copy of ``job``, so it reads no file, and can be on any machine. A result
    must depend on its item alone: if a worker dies, its item is simply done again.
    """
    if not isinstance(workers, int):
        yield from workers.in_order(cloudpickle.dumps(job), items)
        return
    if isinstance(items, Sized):
        workers = min(workers, len(items))
    if workers <= 1:
        with threadpool_limits(1):
            yield from map(job, items)
    else:
        yield from _on_processes(cloudpickle.dumps(job), iter(items), workers)


def as_submitted(
    submit: Callable[[T], futures.Future[R]], items: Iterable[T], slots: int
) -> Iterator[R]:
    """Results in the items' order, with at most ``slots`` of them unfinished at a time."""
    remaining, begun = iter(items), deque[futures.Future[R]]()
    while True:
        busy = [future for future in begun if not future.done()]
        room = min(slots - len(busy), _AHEAD * slots - len(begun))
        fresh = list(map(submit, itertools.islice(remaining, room)))
        begun += fresh
        if not begun:
            return
        if begun[0].done():
            yield begun.popleft().result()
        else:
            futures.wait(busy + fresh, return_when=futures.FIRST_COMPLETED)


def adopt(packed_job: bytes) -> Callable[[Any], Any]:
    """Make this process a worker: one thread, and an end to it if the emulator hangs."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that the job has yet to import
    watchdog.arm(lambda: os._exit(HUNG_EXIT))
    job: Callable[[Any], Any] = cloudpickle.loads(packed_job)
    threadpool_limits(1)
    return job


def _on_processes(packed_job: bytes, items: Iterator[Any], workers: int) -> Iterator[Any]:
    unanswered: deque[Any] = deque()
    attempts = 0
    while attempts < ATTEMPTS:
        attempts += 1
        again, unanswered = unanswered, deque()
        items = itertools.chain(again, items)
        with contextlib.suppress(BrokenProcessPool), _pool(packed_job, workers) as pool:

            def submit(item: Any) -> futures.Future[Any]:
                unanswered.append(item)  # noqa: B023 (called only within this turn of the loop)
                return pool.submit(_work, item)

            for result in as_submitted(submit, items, 2 * workers):
                unanswered.popleft()
                attempts = 0
                yield result
            return
    raise OSError(
        "Worker processes keep dying, perhaps for want of memory. Finished episodes are kept: "
        "run the same command again with fewer --workers."
    )


@contextlib.contextmanager
def _pool(packed_job: bytes, workers: int) -> Iterator[futures.ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")  # forking is unsafe once threads exist
    with tempfile.TemporaryDirectory() as scratch:
        # In a file, because a large argument would make the workers start one after another.
        (job := Path(scratch, "job")).write_bytes(packed_job)
        pool = futures.ProcessPoolExecutor(workers, context, initializer=_start, initargs=(job,))
        processes = pool._processes  # before Python 3.14, the only way to stop a busy worker
        try:
            yield pool
        finally:
            everyone = list(processes.values())
            for process in everyone:
                process.kill()
            pool.shutdown(cancel_futures=True)
            if any(process.exitcode == HUNG_EXIT for process in everyone):
                raise BadInput(HUNG) from None


def _start(job: Path) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends the workers
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    _job = adopt(job.read_bytes())


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _work(item: Any) -> Any:
    return _job(item)
