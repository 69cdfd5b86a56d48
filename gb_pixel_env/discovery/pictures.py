"""Telling whether two screens show the same place, from thumbnails of 18×20 greys."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.observation import Pixels

ALIKE, UNLIKE, CUT = 0.08, 0.2, 0.3  # shares of what is drawn that differ; and of all the picture
_OTHER_SHADE = 20  # grey levels
_SHIFT = 2  # thumbnail pixels


def thumbnail(frame: Pixels) -> Pixels:
    """One of the observation's frames, at half its size."""
    rows = frame[::2].astype(np.uint16) + frame[1::2]
    return np.asarray((rows[:, ::2] + rows[:, 1::2]) // 4, np.uint8)


def difference(first: Pixels, second: Pixels) -> NDArray[Any]:
    """For each pair, the share that differs at whichever small scroll fits best."""
    ours, theirs = first.astype(np.int16), second.astype(np.int16)
    (height, width), least = first.shape[-2:], np.ones(first.shape[:-2])
    for down, across in itertools.product(range(-_SHIFT, _SHIFT + 1), repeat=2):
        here, there = (
            np.s_[..., max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]
            for y, x in ((down, across), (-down, -across))
        )
        differs = np.abs(ours[here] - theirs[there]) > _OTHER_SHADE
        least = np.minimum(least, differs.mean(axis=(-2, -1)))
    return least


def unlikeness(first: Pixels, second: Pixels) -> NDArray[Any]:
    """The difference as a share of what is drawn, since two bare levels are mostly background."""
    drawn = [
        np.abs(side - np.median(side, axis=(-2, -1), keepdims=True)) > _OTHER_SHADE
        for side in (first, second)
    ]
    return np.asarray(
        difference(first, second) / np.maximum(np.any(drawn, 0).mean((-2, -1)), UNLIKE)
    )


def is_blank(thumbnails: Pixels) -> NDArray[np.bool_]:
    return np.asarray(np.ptp(thumbnails, axis=(-2, -1)) <= _OTHER_SHADE)


def coarse(picture: Pixels) -> tuple[int, bytes]:
    """A thumbnail's brightness and rough pattern, which stand in for a scene and a position."""
    blocks = thumbnail(picture)
    return int(blocks.mean() // 16), (blocks // 48).tobytes()
