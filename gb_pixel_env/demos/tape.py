"""Keeping a person's presses, frame by frame, as a demonstration."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gb_pixel_env.demos.demo_file import Demo, write_demo
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.files import aside
from gb_pixel_env.games.script import FRAME_LIMIT, Press, frames_in


class Tape:
    """It stands between a game and its emulator, and notes every press since the last reset.

    Attributes:
        frames: Those of ``presses``, which end where a demonstration must: at an hour.
        written: Whether its file holds any of this play.
    """

    def __init__(self, game: GBPixelEnv, path: Path) -> None:
        self._game, self.path = game, path
        self._start = () if game.from_state else game.profile.start
        self._room = FRAME_LIMIT - frames_in(self._start)
        self.presses: list[Press] = []
        self.frames, self.written, self._fresh = 0, False, True
        game.reset()  # a cold boot may open another emulator
        self.emulator = game.emulator
        game.emulator = self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.emulator, name)

    @property
    def full(self) -> bool:
        return self.frames == self._room

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None:
        self.emulator.press(button, hold, idle, each_frame)
        for chord, frames in ((button, hold), (None, idle)):
            if frames := min(frames, self._room - self.frames):
                self.frames += frames
                if self.presses and self.presses[-1].button == chord:
                    frames += frames_in([self.presses.pop()])
                self.presses.append(_held(chord, frames))

    def load(self, state: bytes) -> None:
        """As a reset does. What was written before it is kept under another name."""
        self.emulator.load(state)
        self.presses, self.frames, self._fresh = [], 0, True

    def cut(self, frames: int) -> list[Press]:
        """Keep that many frames, and return the rest."""
        rest: list[Press] = []
        while self.frames > frames:
            length = frames_in([last := self.presses.pop()])
            over = min(length, self.frames - frames)
            self.presses += [_held(last.button, length - over)] * (over < length)
            self.frames -= over
            rest.append(_held(last.button, over))
        return rest[::-1]

    def write(self) -> None:
        if self._fresh and not any(it.button for it in self.presses):
            return
        if self._fresh and (earlier := aside(self.path, None)):
            self.path.replace(earlier)
        game = self._game
        about = f"Play of {game.profile.name}" + ", from a saved state" * bool(game.from_state)
        presses = tuple(self.presses) or (Press(None, 0, 1),)
        write_demo(self.path, Demo(self._start or None, presses, game.rom.sha1), about)
        self.written, self._fresh = True, False


def _held(chord: str | None, frames: int) -> Press:
    return Press(chord, frames, 0) if chord else Press(None, 0, frames)
