"""The part of the observation that a network looks at."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import HEIGHT, WIDTH, Pixels


@dataclass(frozen=True)
class Crop:
    """Rows ``top:bottom`` and columns ``left:right`` of each frame. The default is all of it."""

    top: int = 0
    bottom: int = HEIGHT
    left: int = 0
    right: int = WIDTH

    def __post_init__(self) -> None:
        if not (0 <= self.top < self.bottom <= HEIGHT and 0 <= self.left < self.right <= WIDTH):
            raise BadInput(
                f"The crop {self} is empty or off the screen. "
                f"Choose rows within 0:{HEIGHT} and columns within 0:{WIDTH}."
            )

    @classmethod
    def parse(cls, text: str) -> Crop:
        match = re.fullmatch(r"(\d{1,9}):(\d{1,9}),(\d{1,9}):(\d{1,9})", "".join(text.split()))
        if match is None:
            raise BadInput(f"Cannot read the crop {text!r}. Write rows, then columns: 18:20,24:36")
        return cls(*map(int, match.groups()))

    @property
    def size(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def __call__(self, pixels: Pixels) -> Pixels:
        return pixels[..., self.top : self.bottom, self.left : self.right]

    def cut(self, frames: Pixels) -> Pixels:
        """The crop of many frames, as one block of memory."""
        return np.ascontiguousarray(self(frames))

    def __str__(self) -> str:
        return f"{self.top}:{self.bottom},{self.left}:{self.right}"
