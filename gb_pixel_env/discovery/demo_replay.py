"""A demonstration, played again and looked at as often as an agent would decide."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from gb_pixel_env.demos.demo_file import actions_in
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import MemoryReader
from gb_pixel_env.discovery.trips import LiveRow, ReturnPath, Trip, compressed, decompressed
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import Press, windows_of
from gb_pixel_env.observation import HEIGHT, WIDTH, Pixels
from gb_pixel_env.starts import Start, take_start

_LEAST_APART, _MOST_APART = 8, 12  # rows between saved moments


class DemoReplay:
    """A demonstration, replayed as a trip. Row ``i`` is what was seen before ``windows[i]``.

    Args:
        game: With no jitter, and with the demonstration's own start.
        saves: About how many moments to save, unless it is very short or very long.
        shown_from: The frames at its beginning that an agent played, and that show nothing.

    Attributes:
        trip: Each of its actions is the nearest to what was held longest.
        frames: The newest frame of each row.
        first: The first row that a person played.
    """

    def __init__(
        self, game: GBPixelEnv, presses: Sequence[Press], saves: int, shown_from: int = 0
    ) -> None:
        self.game, self.windows = game, windows_of(presses, game.controls.frames)
        self.first = min(shown_from // game.controls.frames, len(self.windows) - 1)
        every = int(np.clip((len(self.windows) - self.first) // saves, _LEAST_APART, _MOST_APART))
        self._reader = MemoryReader(game.emulator, colour=game.rom.colour)
        self.frames: Pixels = np.empty((len(self.windows) + 1, HEIGHT, WIDTH), np.uint8)
        starts: dict[int, Start] = {}

        def rows() -> Iterator[LiveRow]:
            game.reset()
            for row, window in enumerate([*self.windows, None]):
                self.frames[row] = game.observation[-1]
                yield self.now()
                if window is not None:
                    if row == 0 or (row >= self.first and (row - self.first) % every == 0):
                        starts[row] = compressed(take_start(game))
                    game.perform(window)

        actions = bytes(actions_in(presses, game.controls))
        self.trip = Trip.of(ReturnPath(None, 0), rows(), actions, starts)

    def now(self) -> LiveRow:
        picture = pictures.thumbnail(self.game.observation[-1])
        return LiveRow(self._reader.read(), self.game.read_labels(), picture[None])

    def go_to(self, row: int) -> None:
        """Put the game at that row."""
        saved = next(start for start in range(row, -1, -1) if start in self.trip.starts)
        self.game.reset(options={"state": functools.partial(decompressed, self.trip.starts[saved])})
        for window in self.windows[saved:row]:
            self.game.perform(window)

    def begun(self, row: int) -> list[str]:
        """The chords that go down in that row's window."""
        before = self.windows[row - 1][-1].button if row else None
        return [
            press.button
            for i, press in enumerate(self.windows[row])
            if press.button and (i or press.button != before)
        ]
