"""What a policy sees and what it may press."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.errors import BadInput

Pixels = NDArray[np.uint8]
Info = dict[str, Any]

STACK, HEIGHT, WIDTH = SHAPE = (4, 36, 40)
SHADES = (255, 170, 85, 0)
BUTTONS = ("up", "down", "left", "right", "a", "b")
UP, DOWN, LEFT, RIGHT, A, B = range(6)
DEFAULT_GOAL = "default"


def pool(grey: Pixels) -> Pixels:
    """Shrink a grey picture to a quarter of its size: each 4×4 block's ``(sum + 8) // 16``."""
    wide = grey.astype(np.uint16)
    rows = wide[0::4] + wide[1::4] + wide[2::4] + wide[3::4]
    sums = rows[:, 0::4] + rows[:, 1::4] + rows[:, 2::4] + rows[:, 3::4]
    return ((sums + 8) >> 4).astype(np.uint8)


def luma(colour: Pixels) -> Pixels:
    """BT.601 grey, rounded to the nearest level."""
    red, green, blue = (colour[..., channel].astype(np.uint32) for channel in range(3))
    return np.asarray((299 * red + 587 * green + 114 * blue + 500) // 1000, np.uint8)


def as_stacks(observation: Any) -> Pixels:
    """One observation or a batch of them, as a batch."""
    pixels = np.asarray(observation)
    if pixels.dtype != np.uint8 or pixels.shape[-3:] != SHAPE or pixels.ndim > 4:
        raise BadInput(
            f"Expected uint8 pixels of shape {SHAPE}, but got {pixels.dtype} of shape "
            f"{pixels.shape}. Pass the environment's observation, neither scaled nor resized."
        )
    return pixels.reshape(-1, *SHAPE)
