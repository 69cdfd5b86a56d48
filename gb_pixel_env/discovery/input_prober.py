"""Experiments on the emulator: the same moment played again with different buttons."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from gb_pixel_env.discovery.memory import Bytes, Columns, Mask, MemoryReader, wrapped, write
from gb_pixel_env.emulators import Emulator
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import BUTTONS, A, Pixels, pool

DIRECTIONS = BUTTONS[:A]
EVERY, PROBE_FRAMES = 4, 32
_SMOOTH, _FASTEST = 3, 24  # a glide has this many changes one way, none of them over this


class Recording(NamedTuple):
    """Memory and the pooled screen, every few frames."""

    memory: Bytes
    frames: Pixels

    def take(self, columns: Columns) -> Bytes:
        return self.memory[:, columns]


class Response(NamedTuple):
    """What the directions do at one moment.

    Attributes:
        reacting: Those that change the picture.
        gliding: For those that move something smoothly, the columns that follow it.
    """

    reacting: tuple[str, ...]
    gliding: dict[str, Mask]


class InputProber:
    """Tries buttons on an emulator, from saved states.

    Attributes:
        frames: How many it has played.
        read: Gives all of memory as one row.
    """

    def __init__(self, emulator: Emulator, *, colour: bool) -> None:
        self.emulator, self.frames = emulator, 0
        self.read = MemoryReader(emulator, colour=colour).read

    def press(self, button: str | None, hold: int, idle: int) -> None:
        self.emulator.press(button, hold, idle)
        self.frames += hold + idle

    def frame(self) -> Pixels:
        return pool(self.emulator.grey())

    def record(
        self, state: bytes, presses: Iterable[Press], writes: Mapping[int, int] = {}
    ) -> Recording:
        """From ``state``, with those columns set to those values, look after each press."""
        self.emulator.load(state)
        write(self.emulator, writes)
        memory, screens = [], []
        for press in presses:
            self.press(*press)
            memory.append(self.read())
            screens.append(self.frame())
        return Recording(np.stack(memory), np.stack(screens))

    def film(
        self, state: bytes, button: str | None, hold: int, frames: int, every: int = EVERY
    ) -> Recording:
        """From ``state``, hold a button for the first ``hold`` of ``frames``."""
        holds = (min(max(hold - done, 0), every) for done in range(0, frames, every))
        return self.record(
            state, (Press(button if held else None, held, every - held) for held in holds)
        )

    def respond(self, state: bytes) -> Response:
        """Hold each direction in turn, and compare with holding none."""
        still, *held = (
            self.film(state, button, PROBE_FRAMES, PROBE_FRAMES) for button in (None, *DIRECTIONS)
        )
        changes = [moves(film, still) for film in held]
        totals = np.stack([change.sum(axis=0) for change in changes])
        reacting, gliding = [], {}
        for i, direction in enumerate(DIRECTIONS):
            if np.array_equal(held[i].frames, still.frames):
                continue
            reacting.append(direction)
            onward = changes[i] * np.sign(totals[i])
            smooth = ((onward > 0).sum(axis=0) >= _SMOOTH) & (onward >= 0).all(axis=0)
            # A walk's animation, or a key's repeat timer, counts up under other directions too.
            others = np.delete(totals, i, axis=0) * np.sign(totals[i])
            only_this_way = (2 * others < np.abs(totals[i])).all(axis=0)
            if (columns := smooth & only_this_way & (onward <= _FASTEST).all(axis=0)).any():
                gliding[direction] = columns
        return Response(tuple(reacting), gliding)


def moves(film: Recording, still: Recording) -> np.ndarray:
    """For each sample and column, the change that pressing nothing does not have."""
    apart = film.memory - still.memory
    return wrapped(np.diff(apart, axis=0, prepend=np.zeros_like(apart[:1])))
