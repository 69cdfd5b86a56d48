"""Noticing that an emulator is stuck inside a frame, and getting it out.

At an illegal opcode PyBoy spins for ever, deaf to Ctrl-C. It has released the GIL, though, so
another thread can move its processor to a harmless loop. The frame then ends, and the emulator
raises ``EmulatorHung``.
"""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import Protocol

from gb_pixel_env.errors import BadInput

SECONDS = 6  # a frame takes under a millisecond
_LOOK_SECONDS = 0.125


class EmulatorHung(BadInput):
    """The game has crashed the emulator, which runs again once a state is loaded."""


class Watched(Protocol):
    """What the watchdog needs of an emulator."""

    def frame_in_progress(self) -> int | None:
        """A number that no other frame has, or None if no frame is being run."""

    def rescue(self, *, whatever_the_cause: bool) -> None:
        """End a frame that has lasted far too long. It is called from another thread."""


class Watchdog:
    """One thread, which looks at every open emulator a few times a second."""

    def __init__(self) -> None:
        self.awake = False
        self._open: set[weakref.ref[Watched]] = set()
        self._last_resort: Callable[[], None] | None = None
        if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
            os.register_at_fork(after_in_child=lambda: setattr(self, "awake", False))

    def watch(self, emulator: Watched) -> None:
        self._open.add(weakref.ref(emulator, self._open.discard))

    def wake(self) -> None:
        threading.Thread(target=self._keep_watch, name="gbpixel watchdog", daemon=True).start()
        self.awake = True

    def arm(self, last_resort: Callable[[], None]) -> None:
        """From now on, call ``last_resort`` from another thread if a rescue does not work."""
        self._last_resort = last_resort

    def _keep_watch(self) -> None:
        stalls: dict[weakref.ref[Watched], tuple[int | None, float]] = {}
        while True:
            time.sleep(_LOOK_SECONDS)
            stalls = {
                emulator: self._look(emulator, *stalls.get(emulator, (None, 0)))
                for emulator in self._open.copy()
            }

    def _look(
        self, reference: weakref.ref[Watched], seen: int | None, stalled: float
    ) -> tuple[int | None, float]:
        emulator = reference()
        frame = emulator.frame_in_progress() if emulator else None
        if emulator is None or frame is None or frame != seen:
            return frame, 0
        # Counts its own wakings, not the clock, so that a suspended process has not hung.
        stalled += _LOOK_SECONDS
        if stalled >= 2 * SECONDS and self._last_resort:
            self._last_resort()
        if stalled >= 2 * _LOOK_SECONDS:
            emulator.rescue(whatever_the_cause=stalled >= SECONDS)
        return frame, stalled


watchdog = Watchdog()
