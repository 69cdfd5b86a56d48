"""Spreading seeded jobs over processes, with results that do not depend on how many."""

from __future__ import annotations

import contextlib
import itertools
import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent import futures
from typing import Any, Protocol, TypeVar

import cloudpickle

from gb_pixel_env.errors import BadInput
from gb_pixel_env.jobs.worker import HUNG, Lost, Worker

T = TypeVar("T")
R = TypeVar("R")
MAX_LOST = 10  # items in a row, after which the fault is taken to be the job's
_AHEAD = 16  # for each worker, the items that may be finished and waiting for an earlier one


class Remote(Protocol):
    """Workers on other machines."""

    def in_order(self, pickled_job: bytes, items: Iterable[Any], ahead: int | None) -> Any: ...


Workers = int | Remote


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    job: Callable[[T], R], items: Iterable[T], workers: Workers, *, ahead: int | None = None
) -> Generator[R | Lost, None, None]:
    """``job(item)`` for each item, in order. ``items`` may be endless.

    Each worker gets a copy of ``job``, so it reads no file, and can be on any machine. A result
    must depend on its item alone: if a worker dies, its item is simply done again. Even one
    worker is a process of its own, so that a crash in an emulator costs only its item.

    Args:
        ahead: Item ``i`` is not asked for until result ``i - ahead`` has been handed over.
    """
    if isinstance(items, Sized) and not len(items):
        return
    pickled, lost = cloudpickle.dumps(job), 0
    if isinstance(workers, int):
        results = _on_processes(pickled, items, workers, ahead)
    else:
        results = workers.in_order(pickled, items, ahead)
    with contextlib.closing(results):
        for result in results:
            yield result
            lost = lost + 1 if isinstance(result, Lost) else 0
            if lost == MAX_LOST:
                raise _given_up(result.reason)


def _given_up(reason: str) -> Exception:
    if reason == HUNG:
        return BadInput(
            f"The cartridge hung the emulator in {MAX_LOST} episodes running, as a damaged or "
            "unsupported ROM can. Finished episodes are kept. Try --emulator gambatte, or copy "
            "the ROM again."
        )
    return OSError(
        "Worker processes keep dying, perhaps for want of memory. Finished episodes are kept: "
        "run the same command again with fewer --workers."
    )


def as_submitted(
    submit: Callable[[T], futures.Future[R]], items: Iterable[T], slots: int, ahead: int | None
) -> Iterator[R]:
    """Results in the items' order, with at most ``slots`` of them unfinished at a time."""
    remaining, begun = iter(items), deque[futures.Future[R]]()
    while True:
        busy = [future for future in begun if not future.done()]
        room = min(slots - len(busy), (ahead or _AHEAD * slots) - len(begun))
        fresh = list(map(submit, itertools.islice(remaining, room)))
        begun += fresh
        if not begun:
            return
        if begun[0].done():
            yield begun.popleft().result()
        else:
            futures.wait(busy + fresh, return_when=futures.FIRST_COMPLETED)


def _on_processes(
    pickled_job: bytes, items: Iterable[Any], workers: int, ahead: int | None
) -> Generator[Any, None, None]:
    processes = [Worker(pickled_job) for _ in range(workers)]
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()
    for worker in processes:
        idle.put(worker)

    def work(item: Any) -> Any:
        worker = idle.get()
        try:
            return worker.run(item)
        finally:
            idle.put(worker)

    threads = futures.ThreadPoolExecutor(workers)
    try:
        yield from as_submitted(lambda item: threads.submit(work, item), items, workers + 1, ahead)
    finally:
        for worker in processes:
            worker.kill()
        threads.shutdown()
        for worker in processes:
            worker.join()
