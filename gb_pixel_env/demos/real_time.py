"""Playing as on a console: every frame, with whichever keys are down."""

from __future__ import annotations

import time
from collections import deque
from pathlib import Path

from gb_pixel_env.controls import FRAMES_A_SECOND, NONE, chord
from gb_pixel_env.demos.keyboard import KEYS, interrupt_as_a_key
from gb_pixel_env.demos.recorder import DemoRecorder
from gb_pixel_env.demos.window import QUIT, Window

UNDO, TAKEN_BACK = "u", 180  # frames
_TITLE = "Arrows, X, Z, Enter. U takes back 3 s. Esc ends."
_SIZE = 480, 432
_WRITTEN_EVERY, _SAVED_EVERY, _SAVES = 120, 600, 30  # frames, frames, and how many are kept
_MOST_BEHIND = 0.1  # seconds that it will hurry to make up
_OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}


class RealTimePlay:
    """Records a person's play in a window. ``speed`` multiplies the console's; 0 is no limit."""

    states: tuple[Path, ...] = ()

    def __init__(self, tape: DemoRecorder, speed: float) -> None:
        self._tape, self._speed = tape, speed
        self._first = 0, tape.emulator.save()
        self._saves: deque[tuple[int, bytes]] = deque(maxlen=_SAVES)

    def open(self) -> Window:
        self._window = Window(f"gbpixel: {_TITLE}", _SIZE)
        return self._window

    def play(self) -> None:
        """Play until the window is closed, or Ctrl-C, or the recording is full."""
        tape, window, due = self._tape, self._window, time.monotonic()
        typed: list[str] = []
        try:
            with interrupt_as_a_key(window):
                while QUIT not in typed and not tape.full:
                    if UNDO in typed:
                        self._take_back(typed.count(UNDO))
                        typed = [window.next_key(set())]  # the game waits for the next key
                        continue
                    self._frame(_chord([*typed, *window.held]))
                    due = max(due, time.monotonic() - _MOST_BEHIND)
                    if self._speed and "tab" not in window.held:
                        due += 1 / FRAMES_A_SECOND / self._speed
                    time.sleep(max(0, due - time.monotonic()))
                    window.show(tape.emulator.rgb(), (0, 0, *_SIZE))
                    typed = window.take_typed()
        finally:
            tape.flush()

    def _frame(self, held: str | None) -> None:
        tape = self._tape
        tape.press(held, 1, 0)
        tape.played |= held is not None
        if tape.frames % _WRITTEN_EVERY == 0:
            tape.flush()
        # A save takes a few frames' time, which would spoil a jump.
        if not held and tape.frames >= (self._saves or [self._first])[-1][0] + _SAVED_EVERY:
            self._saves.append((tape.frames, tape.emulator.save()))

    def _take_back(self, times: int) -> None:
        tape = self._tape
        tape.cut(max(0, tape.frames - times * TAKEN_BACK))
        while self._saves and self._saves[-1][0] > tape.frames:
            self._saves.pop()
        frames, state = (self._saves or [self._first])[-1]
        tape.emulator.load(state)
        for press in tape.cut(frames):
            tape.press(*press)
        tape.flush()
        self._window.show(tape.emulator.rgb(), (0, 0, *_SIZE))


def _chord(keys: list[str]) -> str | None:
    """The buttons for those keys. Of two opposite directions, the later counts."""
    held: set[str] = set()
    for button in (KEYS[key] for key in keys if KEYS.get(key, NONE) != NONE):
        held = held - {_OPPOSITE.get(button, "")} | {button}
    return chord("&".join(held)) if held else None
