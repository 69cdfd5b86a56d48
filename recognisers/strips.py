"""Strips of the newest frame, matched exactly: a printed line in any font, or a bit of a room."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import damage
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.observation import STACK, Pixels

STRIPS = "strips"  # their array in a recogniser's file
_CERTAIN = 50.0  # log odds


class Strips:
    """Matches strips, and answers as a recogniser's network does: with the logits of no and yes."""

    def __init__(self, weights: Weights, crop: Crop) -> None:
        with damage(weights.path, "recogniser"):
            strips = weights.arrays[STRIPS]
            if strips.dtype != np.uint8 or strips.shape[1:] != crop.size:
                raise ValueError("its strips do not fit its crop")
        self._known = frozenset(strip.tobytes() for strip in strips)

    def __call__(self, cropped: Pixels) -> list[float]:
        return [0.0, _CERTAIN if cropped[-1].tobytes() in self._known else -_CERTAIN]

    def rows(self, cropped: Pixels, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.array([self(cropped[row : row + STACK]) for row in rows])
