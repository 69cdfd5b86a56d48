"""A demonstration, played again and looked at as often as an agent would decide."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import MemoryReader
from gb_pixel_env.discovery.trips import LiveRow, ReturnPath, Trip, compressed, decompressed
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import Press, frame_by_frame
from gb_pixel_env.observation import Pixels
from gb_pixel_env.starts import take_start

PressWindow = list[Press]  # all that is pressed in the time of one decision
_LEAST_APART = 8  # rows between saved moments


def windows_of(presses: Iterable[Press], frames: int, *, filled: bool = True) -> list[PressWindow]:
    """Cut presses into windows of that many frames. The last is ``filled`` up by waiting.

    Each press in a window is held or idle, never both.
    """
    each = frame_by_frame(presses)
    each += [None] * (-len(each) % frames * filled)

    def window(at: int) -> Iterator[Press]:
        for button, same in itertools.groupby(each[at : at + frames]):
            count = len(list(same))
            yield Press(button, count, 0) if button else Press(None, 0, count)

    return [list(window(at)) for at in range(0, len(each), frames)]


def nearest_action(chord: str | None, controls: Controls) -> int | None:
    """The action with the most of a chord's buttons, and no others."""
    held, actions = set((chord or NONE).split("&")), [name.split("&") for name in controls.actions]
    fitting = [i for i, buttons in enumerate(actions) if held.issuperset(buttons)]
    return max(fitting, key=lambda i: len(actions[i]), default=None)


class DemoReplay:
    """A demonstration, replayed as a trip. Row ``i`` is what was seen before ``windows[i]``.

    Args:
        game: With no jitter, and with the demonstration's own start.
        saves: About how many moments to save.

    Attributes:
        trip: Each of its actions is the nearest to what was held longest.
        frames: The newest frame of each row.
    """

    def __init__(self, game: GBPixelEnv, presses: Sequence[Press], saves: int) -> None:
        self.game, self.windows = game, windows_of(presses, game.controls.frames)
        every = max(_LEAST_APART, len(self.windows) // saves)
        self._reader = MemoryReader(game.emulator, colour=game.rom.colour)
        rows, frames, starts = [], [], {}
        game.reset()
        for row, window in enumerate([*self.windows, None]):
            frames.append(game.observation[-1].copy())
            rows.append(self.now())
            if window is not None:
                if row % every == 0:
                    starts[row] = compressed(take_start(game))
                game.perform(window)
        self.frames: Pixels = np.stack(frames)
        actions = bytes(map(self._action, self.windows))
        self.trip = Trip.of(ReturnPath(None, 0), rows, actions, starts)

    def now(self) -> LiveRow:
        picture = pictures.thumbnail(self.game.observation[-1])
        return LiveRow(self._reader.read(), self.game.read_labels(), picture[None])

    def _action(self, window: PressWindow) -> int:
        controls, held = self.game.controls, Counter[str | None]()
        for press in window:
            held[press.button] += press.hold
        for chord in (held.most_common(1)[0][0], NONE, "b"):
            if (action := nearest_action(chord, controls)) is not None:
                return action
        return len(controls.actions) - 1

    def go_to(self, row: int) -> None:
        """Put the game at that row."""
        saved = max(start for start in self.trip.starts if start <= row)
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
