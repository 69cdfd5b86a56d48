"""Finding the number that says how far the view has scrolled.

The console's own scroll starts again every 256 pixels, and much else moves with it for a while,
such as each foe's place on the screen. So they are compared over long ways.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.memory import Mask, wrapped
from gb_pixel_env.discovery.trips import TripLog

_ROWS, _TILE = 16, 8  # of one way; and the pixels by which a game may round its view
_FOR_A_BYTE = 1.05  # times as many ways must fit, to be worth a second byte
Weights = dict[int, float]  # for some columns, the pixels to a unit


def power_of_two(ratio: Any) -> Any:
    return np.sign(ratio) * 2.0 ** np.round(np.log2(np.abs(ratio)))


def find_camera(log: TripLog, in_play: Mask, axis: str) -> Weights:
    """The one or two bytes that most often go as far as the view does, or none."""
    scroll = log.take([memory.SCROLL_X if axis == "x" else memory.SCROLL_Y])[:, 0]
    view, breaks = (np.cumsum(np.r_[0, each]) for each in (wrapped(np.diff(scroll)), ~in_play[:-1]))
    gone = view[_ROWS:] - view[:-_ROWS]
    rows = np.flatnonzero((breaks[_ROWS:] == breaks[:-_ROWS]) & (np.abs(gone) > 2 * _TILE))
    if not len(rows):
        return {}
    columns, gone = np.flatnonzero(log.variables), gone[rows, None]
    own, higher, lower = (
        log.at(rows + _ROWS, columns + side).astype(np.int32) - log.at(rows, columns + side)
        for side in (0, 1, -1)
    )
    # Between equals, the camera is the one that a new scene sets. What drifts with it is left be.
    is_set = log.tally(1.0 * (~in_play & (np.diff(view, append=0) == 0)))[columns] > 0
    best, most = Weights(), len(rows) / 2
    for side, moves in ((0, own), (1, own + 256 * higher), (-1, own + 256 * lower)):
        ratios = np.median(moves / gone, axis=0)
        weights = 1 / power_of_two(np.where(ratios, ratios, 1))
        fits = (np.abs(moves * weights - gone) <= _TILE).sum(axis=0) + is_set / 2
        if fits[at := int(fits.argmax())] > most * _FOR_A_BYTE:
            column, most = int(columns[at]), fits[at]
            best = {column + side: 256 * weights[at], column: weights[at]}
    return best
