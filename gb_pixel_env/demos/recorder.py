"""Keeping a person's presses, frame by frame, as a demonstration."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import replace_keeping, write_whole
from gb_pixel_env.demos.demo_file import pack_demo
from gb_pixel_env.demos.replaying import demo_of
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import FRAME_LIMIT, Press, frames_in


class DemoRecorder:
    """Records every press since the last reset, by standing between a game and its emulator.

    Attributes:
        frames: The length of ``presses``, which stop at the longest that a demonstration may be.
        played: Whether the person has pressed a button since the reset. The jitter presses too.
        written: The frames that its file holds, with the start, or 0 if it has written none.
        filled: Whether any of its recordings has reached that end.
        kept: Where the files that it took the place of are now.
    """

    def __init__(self, game: GBPixelEnv, path: Path) -> None:
        start = () if game.from_state else game.profile.start
        self.path, self._room = path, FRAME_LIMIT - frames_in(start)
        self._about, self._blank = f"Play of {game.profile.name}", demo_of(game, start or None, ())
        self.presses: list[Press] = []
        self.frames, self.written, self.played, self.filled = 0, 0, False, False
        self.kept: list[Path] = []
        self._on_disk: bytes | None = None
        game.reset()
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
        self.filled |= self.full

    def load(self, state: bytes) -> None:
        """Begin a new recording, as a reset does. The last one is kept under another name."""
        self.emulator.load(state)
        self.presses, self.frames, self.played, self._on_disk = [], 0, False, None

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

    def flush(self) -> None:
        """Write the recording so far. Any other file of its name is moved aside, and kept."""
        if not self.played:
            return
        presses = tuple(self.presses) or (Press(None, 0, 1),)
        data = pack_demo(self._blank._replace(presses=presses), self._about)
        if self.path.exists() and self.path.read_bytes() == self._on_disk:
            write_whole(self.path, data)
        elif earlier := replace_keeping(self.path, data):
            self.kept.append(earlier)
        self.written, self._on_disk = FRAME_LIMIT - self._room + max(self.frames, 1), data


def _held(chord: str | None, frames: int) -> Press:
    return Press(chord, frames, 0) if chord else Press(None, 0, frames)
