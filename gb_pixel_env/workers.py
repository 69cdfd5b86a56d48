"""Spreading seeded jobs over processes, with results that do not depend on how many."""

from __future__ import annotations

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from gb_pixel_env.emulators.watchdog import HUNG, watchdog
from gb_pixel_env.errors import BadInput

_HUNG_EXIT = 70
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
    processes = pool._processes  # before Python 3.14, the only way to stop a busy worker
    try:
        remaining = iter(items)
        begun = deque(pool.submit(_work, x) for x in itertools.islice(remaining, 3 * workers))
        while begun:
            result = begun.popleft().result()
            begun.extend(pool.submit(_work, x) for x in itertools.islice(remaining, 1))
            yield result
    except BrokenProcessPool:
        if any(process.exitcode == _HUNG_EXIT for process in _ended(processes)):
            raise BadInput(HUNG) from None
        raise OSError(
            "A worker process died, perhaps for want of memory. Finished episodes are kept: "
            "run the same command again with fewer --workers."
        ) from None
    finally:
        _ended(processes)
        pool.shutdown(cancel_futures=True)


def _ended(processes: Mapping[int, BaseProcess]) -> list[BaseProcess]:
    everyone = list(processes.values())
    for process in everyone:
        process.kill()
        process.join()
    return everyone


def _start(make_job: Callable[[], Callable[[Any], Any]]) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends the workers
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    watchdog.arm(lambda: os._exit(_HUNG_EXIT))
    _job = make_job()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _work(item: Any) -> Any:
    return _job(item)
