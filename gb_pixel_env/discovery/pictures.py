"""Telling whether two screens show the same place, from thumbnails of 18×20 greys."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.observation import Pixels

ALIKE, UNLIKE, CUT = 0.04, 0.12, 0.3  # shares of a picture that differ
_OTHER_SHADE = 20  # grey levels
SCALE = 8  # the screen's pixels to one of a thumbnail's
_SHIFT, WIDE_SHIFT = 2, 6  # thumbnail pixels


def thumbnail(frame: Pixels) -> Pixels:
    """One of the observation's frames, at half its size."""
    rows = frame[::2].astype(np.uint16) + frame[1::2]
    return np.asarray((rows[:, ::2] + rows[:, 1::2]) // 4, np.uint8)


def difference(first: Pixels, second: Pixels, shift: int = _SHIFT) -> NDArray[Any]:
    """For each pair, the share that differs at whichever scroll up to ``shift`` fits best."""
    ours, theirs = first.astype(np.int16), second.astype(np.int16)
    least = np.ones(first.shape[:-2])
    for down, across in itertools.product(range(-shift, shift + 1), repeat=2):
        here, there = overlap(ours, theirs, down, across)
        least = np.minimum(least, (np.abs(here - there) > _OTHER_SHADE).mean(axis=(-2, -1)))
    return least


def difference_off_grid(first: Pixels, second: Pixels) -> NDArray[Any]:
    """The share that differs, if the second's view is less than a pixel further down and across.

    Each of its pixels is then a blend of four of the first's.
    """
    ends = np.s_[:-1], np.s_[1:]
    four = np.stack([first[..., y, x] for y in ends for x in ends]).astype(np.int16)
    theirs = second[..., :-1, :-1]
    outside = (theirs < four.min(0) - _OTHER_SHADE) | (theirs > four.max(0) + _OTHER_SHADE)
    return np.asarray(outside.mean(axis=(-2, -1)))


def overlap(first: Any, second: Any, down: int, across: int) -> tuple[Any, Any]:
    """What both show, if the view has moved that far from the first to the second."""
    height, width = first.shape[-2:]
    here, there = (
        np.s_[..., max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]
        for y, x in ((down, across), (-down, -across))
    )
    return first[here], second[there]


def is_blank(thumbnails: Pixels) -> NDArray[np.bool_]:
    return np.asarray(np.ptp(thumbnails, axis=(-2, -1)) <= _OTHER_SHADE)


def coarse(picture: Pixels) -> tuple[int, bytes]:
    """A thumbnail's brightness and rough pattern, which stand in for a scene and a position."""
    blocks = thumbnail(picture)
    return int(blocks.mean() // 16), (blocks // 48).tobytes()
