"""Several plays in one thread, side by side, so that like work is done together.

An emulator empties the processor's caches, after which a network takes three times as long. So in
a batch all the emulators run, then all the wrappers, and each network once. Every play has its own
greenlet and its own ordinary code, so any wrapper works, and no result changes.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import IntEnum
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

T = TypeVar("T")
R = TypeVar("R")


class Turn(IntEnum):
    """The parts of a decision. The plays that wait for the earliest go first."""

    SCREEN, RECOGNISER, STUDENT, EMULATOR = range(4)


class _Lane(greenlet):
    def run(self, call: Callable[[], Any]) -> None:
        parent: Any = self.parent
        while True:
            try:
                outcome: tuple[Any, Exception | None] = call(), None
            except Exception as error:
                outcome = None, error
            del call
            call = parent.switch(None, None, outcome)


class _Idle(threading.local):
    """A greenlet is slow to make, and belongs to its thread."""

    def __init__(self) -> None:
        self.lanes: list[_Lane] = []


_idle = _Idle()


def in_a_batch() -> bool:
    return type(getcurrent()) is _Lane


def together(turn: Turn, name: Hashable, work: Callable[[list[T]], Iterable[R]], item: T) -> R:
    """In a batch only: ``item``'s result, from one ``work`` on all items of that turn and name."""
    return getcurrent().parent.switch((turn, name), work, item)  # type: ignore[union-attr, no-any-return]


def wait_for(turn: Turn) -> None:
    """In a batch, let the other plays catch up."""
    if in_a_batch():
        together(turn, None, iter, None)


def side_by_side(calls: Sequence[Callable[[], R]]) -> list[R]:
    """Each call's result. If any fails, the rest are finished before the first error is raised."""
    if len(calls) < 2 or getcurrent().parent is not None:
        return [call() for call in calls]
    lanes = [_idle.lanes.pop() if _idle.lanes else _Lane() for _ in calls]
    outcomes: list[Any] = [None] * len(calls)
    waiting: dict[Any, tuple[Any, list[int], list[Any]]] = {}
    ready: Iterable[tuple[int, Any]] = enumerate(calls)
    while True:
        for number, answer in ready:
            key, work, item = lanes[number].switch(answer)
            if key is None:
                outcomes[number] = item
            else:
                _, numbers, items = waiting.setdefault(key, (work, [], []))
                numbers.append(number)
                items.append(item)
        if not waiting:
            break
        work, numbers, items = waiting.pop(min(waiting, key=lambda it: it[0]))
        ready = zip(numbers, work(items), strict=True)
    _idle.lanes += lanes
    for _, error in outcomes:
        if error is not None:
            raise error
    return [result for result, _ in outcomes]
