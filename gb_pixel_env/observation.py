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
_EXPECTED = SHAPE, np.dtype(np.uint8)
# A word holds four neighbouring 16-bit sums. This multiplier adds them into its top 12 bits.
_ADD_NEIGHBOURS, _ROUNDING = np.array(0x0010_0010_0010_0010, "<u8"), np.array(8, "<u8")


class Pooling:
    """Shrinks grey pictures to a quarter of their size: each 4×4 block's ``(sum + 8) // 16``.

    This is most of what ``env.step`` adds to the emulator's time, and each call of numpy costs more
    than its arithmetic. So there are few calls, on views of one buffer that is made once.
    """

    def __init__(self, height: int = 4 * HEIGHT, width: int = 4 * WIDTH) -> None:
        # Every block's first line, then every block's second, and so on.
        buffer = np.empty((4, height // 4, width), "<u2")
        self._shape, self._lines = (height // 4, 4, width), buffer.transpose(1, 0, 2)
        self._halves = tuple(buffer.view("<u8").reshape(2, -1))
        self._quarters = tuple(self._halves[0].reshape(2, -1))
        self._means: Pixels = buffer[0].view(np.uint8)[:, 7::8]  # each word's top byte

    def __call__(self, grey: Pixels) -> Pixels:
        """The small picture, which is valid until the next call."""
        self._lines[...] = grey.reshape(self._shape)
        (upper, lower), (sums, second) = self._halves, self._quarters
        upper += lower
        sums += second
        sums += _ROUNDING
        sums *= _ADD_NEIGHBOURS
        return self._means


def pool(grey: Pixels) -> Pixels:
    """Shrink one grey picture of any size, as ``Pooling`` does."""
    return Pooling(*grey.shape)(grey).copy()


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
