"""Where a demonstration ended, to judge a run by, apart from the labels that were guessed.

A label can give two rooms one number, and a place can be touched on the way down a pit. So the game
is left to come to rest, and is then compared with the demonstration on the full-size screen and in
raw memory. Like all grading, this never steers play.
"""

from __future__ import annotations

import contextlib
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import damage, pack_arrays, read_bytes, unpack_arrays
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.emulators import Emulator
from gb_pixel_env.emulators.interface import BANKED
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import Pixels

KIND, FORMAT = "finish", 1
RESTS = 120, 120, 240  # frames before each look. The first outlasts a fall, and the last a fade
_SCREEN, _MOST_SCREENS = (144, 160), 8
_ALIKE = 0.4  # a likeness. Sprites, a text box and a status bar may all differ
_SCROLL = 40  # pixels by which two views of one place may be apart


@dataclass(frozen=True, eq=False)
class Finish:
    """The screens and memory of a demonstration's end, which a run's end must match.

    Attributes:
        link: The name of the link at which it applies.
        screens: Grey pictures of the demonstration at rest. A run's must be like one, if any.
        marks: A line for each byte that the last door wrote: its bank, address and value. The bank
            is 0 for memory that has none.
        near: Where the player must still be at rest, if the finish is a spot to stand on.
        slack: How many marks may differ, where the door draws what lies beyond it by chance.
    """

    link: str
    screens: Pixels
    marks: NDArray[np.int64]
    near: Selector | None = None
    slack: int = 0

    def is_reached(self, game: GBPixelEnv) -> bool:
        """Whether the game comes to rest as the demonstration did. It is left as it was."""
        with contextlib.closing(at_rest(emulator := game.emulator)) as looks:
            return any(
                self.wrong_marks(emulator).sum() <= self.slack
                and self.is_near(game)
                and self.is_alike(emulator)
                for _ in looks
            )

    def wrong_marks(self, emulator: Emulator) -> NDArray[np.bool_]:
        banks = {bank: emulator.read_bank(bank) for bank in set(self.marks[:, 0].tolist()) - {0}}
        values = [
            banks[bank][address - BANKED] if bank else emulator.read(address, 1)[0]
            for bank, address, _ in self.marks.tolist()
        ]
        return np.asarray(self.marks[:, 2] != values)

    def is_near(self, game: GBPixelEnv) -> bool:
        if self.near is None or not set(self.near.labels) <= set(game.profile.labels):
            return True
        return self.near(LabelReader(game.profile.labels).read(game.emulator))

    def is_alike(self, emulator: Emulator) -> bool:
        screen = emulator.grey()
        return not len(self.screens) or any(
            edge_correlation(seen, screen) >= _ALIKE for seen in self.screens
        )

    def pack(self) -> bytes:
        header = {"link": self.link, "near": self.near and self.near.text, "slack": self.slack}
        return pack_arrays(KIND, FORMAT, header, {"screens": self.screens, "marks": self.marks})

    @classmethod
    def load(cls, path: Path) -> Finish:
        header, arrays = unpack_arrays(read_bytes(path, "finish file"), path, KIND, FORMAT)
        with damage(path, KIND):
            screens = arrays["screens"].astype(np.uint8).reshape(-1, *_SCREEN)
            marks = arrays["marks"].astype(np.int64).reshape(-1, 3)
            banks, addresses, _ = marks.T
            least, most = np.where(banks, BANKED, 0), np.where(banks, 0xDFFF, 0xFFFE)
            if (
                len(screens) > _MOST_SCREENS
                or ((banks < 0) | (banks > 7) | (addresses < least) | (addresses > most)).any()
            ):
                raise ValueError
            near = header["near"] and Selector.parse(header["near"])
            return cls(str(header["link"]), screens, marks, near, int(header["slack"]))


def at_rest(emulator: Emulator) -> Generator[None, None, None]:
    """Let the game run on with no button down, pausing for each look. Then put it back."""
    state = emulator.save()
    try:
        for frames in RESTS:
            emulator.press(None, 0, frames)
            yield
    finally:
        emulator.load(state)


def wait_out_fade(game: GBPixelEnv) -> Pixels:
    """Wait for a door's fade to end, to picture what is beyond it. Returns the observation."""
    for frames in RESTS:
        stack = game.perform([Press(None, 0, frames)])
        if np.ptp(stack[-1]):
            break
    return stack


def edge_correlation(first: Pixels, second: Pixels) -> float:
    """The correlation of two grey screens' edges, at the scroll that fits best: 1 for equal ones.

    Edges, because two levels on a plain background have nearly all their pixels in common.
    """
    ours, theirs = _edges(first), _edges(second)
    if not (scale := np.linalg.norm(ours) * np.linalg.norm(theirs)):
        return float(np.array_equal(first, second))
    size = tuple(side + _SCROLL for side in _SCREEN)
    product = np.fft.rfft2(ours, size) * np.fft.rfft2(theirs, size).conj()
    scrolls: Any = np.arange(-_SCROLL, _SCROLL + 1)
    return float(np.fft.irfft2(product.sum(axis=0), size)[np.ix_(scrolls, scrolls)].max() / scale)


def _edges(screen: Pixels) -> NDArray[np.float32]:
    greys = screen.astype(np.float32)
    return np.stack([np.diff(greys, axis=0)[:, 1:], np.diff(greys, axis=1)[1:]])
