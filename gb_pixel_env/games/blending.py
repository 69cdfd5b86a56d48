"""Playing presses, and seeing the mean of their last few frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from gb_pixel_env.games.script import Press, frames_in
from gb_pixel_env.observation import HEIGHT, WIDTH, Pixels, pool


class Pressable(Protocol):
    """As much of an ``Emulator`` as play needs."""

    def press(
        self, button: str | None, hold: int, idle: int, each_frame: Callable[[], None] | None = None
    ) -> None: ...

    def grey(self) -> Pixels: ...


def play_blended(
    emulator: Pressable,
    presses: Sequence[Press],
    blend: int,
    each_frame: Callable[[], None] | None = None,
) -> Pixels:
    """Play the presses, and return the pooled mean of their last ``blend`` frames, or of all.

    The game plays the same whatever ``blend`` is. With no presses, it is the screen as it stands.
    """
    total = frames_in(presses)
    count = min(blend, total)
    if count <= 1:
        for press in presses:
            emulator.press(*press, each_frame)
        return pool(emulator.grey())
    unseen, sums = total - count, np.zeros((4 * HEIGHT, 4 * WIDTH), np.uint32)
    for button, hold, idle in presses:
        if skipped := min(unseen, hold + idle):
            held = min(hold, skipped)
            emulator.press(button, held, skipped - held, each_frame)
            unseen -= skipped
        for frame in range(skipped, hold + idle):
            down = button is not None and frame < hold
            emulator.press(button if down else None, int(down), int(not down), each_frame)
            sums += emulator.grey()
    blocks = sums.reshape(HEIGHT, 4, -1).sum(axis=1).reshape(HEIGHT, WIDTH, 4).sum(axis=2)
    return np.asarray((blocks + 8 * count) // (16 * count), np.uint8)
