"""What a policy sees and what it may press."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.errors import BadInput

Pixels = NDArray[np.uint8]
Info = dict[str, Any]

STACK, HEIGHT, WIDTH = SHAPE = (4, 36, 40)
FRAME_BYTES = HEIGHT * WIDTH
SHADES = (255, 170, 85, 0)
BUTTONS = ("up", "down", "left", "right", "a", "b")
CONSOLE_BUTTONS = (*BUTTONS, "start", "select")
UP, DOWN, LEFT, RIGHT, A, B = range(6)
DEFAULT_GOAL = "default"
_ADD_QUARTERS, _TO_MEAN = np.array(0x0001_0001_0001_0001, np.uint64), np.array(48 + 4, np.uint64)
_HALF = np.array(8, np.uint64)
_EXPECTED = SHAPE, np.dtype(np.uint8)


def pool(grey: Pixels) -> Pixels:
    """Shrink a grey picture to a quarter of its size: each 4×4 block's ``(sum + 8) // 16``."""
    # Four neighbours share one 64-bit word, and one multiplication adds them into its top.
    lines = grey.reshape(len(grey) // 4, 4, -1).transpose(1, 0, 2)
    words = lines.astype(np.uint16, order="C").view(np.uint64)
    columns = words[0] + words[1]  # faster than a reduction
    columns += words[2]
    columns += words[3]
    columns += _HALF
    columns *= _ADD_QUARTERS
    columns >>= _TO_MEAN
    return columns.astype(np.uint8)  # type: ignore[no-any-return]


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


def as_stack(observation: Any) -> Pixels:
    """One observation, which may come as a batch of one."""
    if type(observation) is np.ndarray and (observation.shape, observation.dtype) == _EXPECTED:
        return observation
    stacks = as_stacks(observation)
    if len(stacks) != 1:
        raise BadInput(f"Got {len(stacks)} observations, not one. For a batch, use scores().")
    return stacks[0]  # type: ignore[no-any-return]


def pixels_of(observation: Any) -> Pixels:
    """One observation's stack, whether or not a goal is shown beside it."""
    return as_stack(observation["pixels"] if isinstance(observation, Mapping) else observation)
