"""The one recorder: rows go in, and whole episodes come out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.observation import FRAME_BYTES, Pixels

Row = tuple[Pixels, Mapping[str, Any]]  # a stack, and its labels


class Recorder:
    """It hands each packed episode to ``store``. No episode holds a jump, or is too large to open.

    Attributes:
        last: The newest row.
    """

    last: Row

    def __init__(self, store: Callable[[bytes], None], *, rom_sha1: str | None = None) -> None:
        self._store, self._rom_sha1 = store, rom_sha1
        self._writer: EpisodeWriter | None = None
        self._played = False

    @property
    def decisions(self) -> int:
        """Those of the episode that is under way."""
        return self._writer.decisions if self._writer else 0

    @property
    def full(self) -> bool:
        """Whether the next row would have to go into another episode."""
        return bool(self._writer and self._writer.full)

    def begin(self, row: Row, *, seed: int | None = None, midway: bool = False) -> None:
        """Finish any episode, and begin another. It is kept only if a decision follows."""
        self.finish()
        self.last = row
        self._writer = EpisodeWriter(*row, seed=seed, midway=midway, rom_sha1=self._rom_sha1)

    def add(self, action: int, row: Row, *, jumped: bool = False) -> None:
        """Add the row that ``action`` led to. One that does not follow from the last is a jump."""
        if self.full:
            self.begin(self.last, midway=True)
        if self._writer is not None:
            self._played = True
            if jumped or not self.last[0].tobytes().endswith(row[0].tobytes()[:-FRAME_BYTES]):
                self.begin(row, midway=True)
                self._played = True  # so that a row between two jumps is kept too
            else:
                self._writer.add(action, *row)
        self.last = row

    def finish(self) -> None:
        if self._writer is not None and self._played:
            self._store(self._writer.pack())
        self._writer, self._played = None, False
