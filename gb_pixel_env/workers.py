"""Spreading seeded jobs over processes, with results that do not depend on how many."""

from __future__ import annotations

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import wait
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_job: Callable[[Any], Any]  # each worker process has its own


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    make_job: Callable[[], Callable[[T], R]], items: Iterable[T], workers: int
) -> Generator[R, None, None]:
    """``job(item)`` for each item, in order. Each worker makes its job once.

    ``items`` may be endless: only a few are begun ahead of the reader.
    """
    job = make_job()  # here too, so that bad input fails once, in the caller's process
    if workers <= 1:
        yield from map(job, items)
        return
    context = multiprocessing.get_context("spawn")  # forking is unsafe once threads exist
    pool = ProcessPoolExecutor(workers, context, initializer=_start, initargs=(make_job,))
    try:
        remaining = iter(items)
        begun = deque(pool.submit(_work, x) for x in itertools.islice(remaining, 3 * workers))
        while begun:
            result = begun.popleft().result()
            begun.extend(pool.submit(_work, x) for x in itertools.islice(remaining, 1))
            yield result
    finally:
        for process in list(pool._processes.values()):  # Python 3.14 calls this kill_workers
            process.kill()
        pool.shutdown(cancel_futures=True)


def _start(make_job: Callable[[], Callable[[Any], Any]]) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends the workers
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    _job = make_job()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _work(item: Any) -> Any:
    return _job(item)
