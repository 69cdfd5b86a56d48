"""Noticing that an emulator has hung.

An illegal opcode makes PyBoy spin for ever, deaf to Ctrl-C. Nothing can interrupt it, so the
only way out is to end the process. Workers and commands do that, and environments do not.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

SECONDS = 6  # a decision takes a millisecond
MOST_FRAMES = 1000  # to run in one entry


class Watchdog:
    """Emulators enter it while they run frames."""

    def __init__(self) -> None:
        self._entered = 0
        self._inside = False
        self._thread: threading.Thread | None = None

    def __enter__(self) -> None:
        self._entered += 1
        self._inside = True

    def __exit__(self, *_: object) -> None:
        self._inside = False

    def arm(self, on_hang: Callable[[], None]) -> None:
        """From now on, call ``on_hang`` from another thread if one entry lasts too long."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._watch, args=(on_hang,), daemon=True)
            self._thread.start()

    def _watch(self, on_hang: Callable[[], None]) -> None:
        # Counts its own wakings, not the clock, so that a suspended process has not hung.
        seen = stalled = 0
        while stalled < SECONDS:
            time.sleep(1)
            stalled = stalled + 1 if self._inside and self._entered == seen else 0
            seen = self._entered
        on_hang()


watchdog = Watchdog()
