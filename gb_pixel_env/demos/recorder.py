"""Keeping a game's presses, frame by frame, as a demonstration."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gb_pixel_env.common.files import replace_keeping, write_whole
from gb_pixel_env.demos.demo_file import pack_demo
from gb_pixel_env.demos.replaying import demo_of
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import FRAME_LIMIT, Press, frames_in

_WRITTEN_EVERY = 120  # frames of a person's play


class DemoRecorder:
    """Records every press since it last began, and writes them to ``path`` as it goes.

    Attributes:
        frames: The length of ``presses``, which stop at the longest that a demonstration may be.
        played: Whether a person has pressed a button. Until then, nothing is written.
        written: The frames that its file holds, with the start, or 0 if it has written none.
        filled: Whether any of its recordings has reached that end.
        kept: Where the files that it took the place of are now.
    """

    def __init__(self, game: GBPixelEnv, path: Path) -> None:
        self._game, self.written, self.filled = game, 0, False
        self.kept: list[Path] = []
        self.begin(None)
        self.write_to(path)

    def begin(self, start: Sequence[Press] | None) -> None:
        """Begin a new recording, after those presses. The last one is kept under another name."""
        self._blank, self._room = (
            demo_of(self._game, start, ()),
            FRAME_LIMIT - frames_in(start or ()),
        )
        self.presses: list[Press] = []
        self.frames, self.played = 0, False
        self._on_disk: bytes | None = None

    def write_to(self, path: Path, **notes: str) -> None:
        """From now on, write the same recording to that file, with those notes."""
        self.path, self._notes, self.played, self._on_disk = path, notes, False, None

    @property
    def full(self) -> bool:
        return self.frames == self._room

    def add(self, press: Press, *, by_a_person: bool = False) -> None:
        for chord, frames in ((press.button, press.hold), (None, press.idle)):
            if frames := min(frames, self._room - self.frames):
                self.frames += frames
                if self.presses and self.presses[-1].button == chord:
                    frames += frames_in([self.presses.pop()])
                self.presses.append(_held(chord, frames))
        self.filled |= self.full
        self.played |= by_a_person and press.button is not None
        if by_a_person and self.frames % _WRITTEN_EVERY == 0 and not self.full:
            self.flush()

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
        demo = self._blank._replace(presses=presses, **self._notes)  # type: ignore[arg-type]
        data = pack_demo(demo, f"Play of {self._game.profile.name}")
        if self.path.exists() and self.path.read_bytes() == self._on_disk:
            write_whole(self.path, data)
        elif earlier := replace_keeping(self.path, data):
            self.kept.append(earlier)
        self.written, self._on_disk = frames_in(demo.whole), data


def _held(chord: str | None, frames: int) -> Press:
    return Press(chord, frames, 0) if chord else Press(None, 0, frames)
