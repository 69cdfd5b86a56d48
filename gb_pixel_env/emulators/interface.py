"""What the environment needs of an emulator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import Pixels

WORK_RAM, BANKED, BANK_BYTES, BANKS = 0xC000, 0xD000, 0x1000, 8


class Unsupported(BadInput):
    """An emulator lacks the hardware that a cartridge has."""


class Emulator(Protocol):
    """A Game Boy, switched on with the save in its ``Rom``'s battery, if any. It writes no file."""

    name: str

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None:
        """Hold ``button`` for ``hold`` frames, run ``idle`` more, and draw the last.

        ``button`` may be several, joined by ``&``. If ``idle`` is 0 they stay down, in a saved
        state too, until a press that does not have them.

        With ``each_frame``, draw every frame and then call it.
        """

    def grey(self) -> Pixels:
        """The screen as 144×160 greys, valid until the emulator next runs."""

    def rgb(self) -> Pixels:
        """A copy of the screen, 144×160×3."""

    def read(self, address: int, count: int) -> bytes:
        """Memory, as the game sees it."""

    def read_bank(self, bank: int) -> bytes:
        """All of one bank of work RAM, from 1 to 7, whichever the game has switched in.

        A grey console has only one, which stands for them all.
        """

    def write(self, address: int, value: int, bank: int = 0) -> None:
        """Set one byte of work RAM, high RAM or video RAM. Only teaching's experiments do.

        ``bank`` is as for ``read_bank``, or 0 for an address that has no banks.
        """

    def save(self) -> bytes: ...

    def load(self, state: bytes) -> None:
        """Raises ``BadInput`` if the state is not this emulator's."""

    def close(self) -> None: ...


@runtime_checkable
class Audible(Protocol):
    """An emulator whose sound can be played, as both of ours can."""

    def listen(self) -> float | None:
        """Begin to keep the sound. Returns its samples a second, or None if it makes none."""

    def samples(self) -> NDArray[np.int16]:
        """The last frame's sound, with a column for the left and one for the right."""


def luma(picture: Image.Image) -> Pixels:
    """A picture's BT.601 greys. For the console's colours, each is rounded to the nearest level."""
    greys = picture.convert("L")
    return np.ndarray((greys.height, greys.width), np.uint8, greys.tobytes())
