"""Spreading seeded jobs over processes, with results that do not depend on how many."""

from __future__ import annotations

import contextlib
import itertools
import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent import futures
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

import cloudpickle

from gb_pixel_env.errors import BadInput
from gb_pixel_env.jobs.worker import HUNG, Lost, Worker

T = TypeVar("T")
R = TypeVar("R")
MAX_LOST = 10  # items in a row, after which the fault is taken to be the job's
_AHEAD = 16  # for each worker, the items that may be finished and waiting for an earlier one
_kept: ContextVar[Pool | None] = ContextVar("kept", default=None)
_meanwhile: ContextVar[Callable[[], None] | None] = ContextVar("meanwhile", default=None)
_GLANCE = 2.0  # seconds


class AnyPool(Protocol):
    """A pool of workers, such as a cluster's."""

    def in_order(self, pickled_job: bytes, items: Iterable[Any], ahead: int | None) -> Any: ...


Workers = int | AnyPool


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
    with contextlib.ExitStack() as stack:
        if isinstance(workers, int):
            if (pool := _kept.get()) is None or pool.size != workers:
                pool = stack.enter_context(contextlib.closing(Pool(workers)))
            workers = pool
        results = stack.enter_context(contextlib.closing(workers.in_order(pickled, items, ahead)))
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
            glance = _meanwhile.get()
            futures.wait(busy + fresh, glance and _GLANCE, futures.FIRST_COMPLETED)
            if glance:
                glance()


@contextlib.contextmanager
def meanwhile(glance: Callable[[], None]) -> Iterator[None]:
    """Call ``glance`` every few seconds while a result is awaited, until the block ends."""
    token = _meanwhile.set(glance)
    try:
        yield
    finally:
        _meanwhile.reset(token)


class Pool:
    """Worker processes on this machine. Each starts when it is first needed."""

    def __init__(self, size: int) -> None:
        self.size, self._workers = size, [Worker() for _ in range(size)]
        self._threads = futures.ThreadPoolExecutor(size)
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def in_order(
        self, pickled_job: bytes, items: Iterable[Any], ahead: int | None
    ) -> Generator[Any, None, None]:
        """If it is closed early, items that have begun are finished, and their results dropped."""
        closed = False

        def work(item: Any) -> Any:
            worker = self._idle.get()
            try:
                worker.pickled_job = pickled_job
                return None if closed else worker.run(item)
            finally:
                self._idle.put(worker)

        try:
            yield from as_submitted(
                lambda item: self._threads.submit(work, item), items, self.size + 1, ahead
            )
        finally:
            closed = True

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.join()


@contextlib.contextmanager
def keeping_workers(count: int) -> Iterator[None]:
    """Have all jobs for that many workers share one pool, until the block ends.

    A worker takes about a second to start, and a teaching runs dozens of jobs.
    """
    with contextlib.closing(Pool(count)) as pool:
        token = _kept.set(pool)
        try:
            yield
        finally:
            _kept.reset(token)
