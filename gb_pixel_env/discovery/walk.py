"""A log, read with the position known: where the player walked, and where play was broken off."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import SCROLL_X, SCROLL_Y, Mask, Reading, Values, wrapped
from gb_pixel_env.discovery.position import AXES, change, is_side_on, pressed
from gb_pixel_env.discovery.trips import TripLog

_LEAP = 3  # strides. A move that is longer is a jump to another place
_MOST_SCROLL = 10  # thumbnail pixels
_BREAK = 0.2  # of the picture, changed by one action
_AHEAD, _BEHIND = 8, 3  # rows by which memory may be through a door before the picture, or after
_FALL = 3  # times as far again, for a fall


class Walk:
    """Marks the rows of a log on which the player walked, and the breaks between them.

    Attributes:
        strides: The usual move of one decision, along x and y.
        moved: The rows on which a direction moved the player.
        anchors: Of those, the ones in mid-walk, when every label has surely settled.
        calm: The rows that are far from any break, on which no scene ends and no life is lost.
        stretch: For each row, a number that lasts until the player leaps or the picture cuts.
    """

    def __init__(
        self, log: TripLog, controls: Controls, x: Reading | None, y: Reading | None
    ) -> None:
        self.log, self.side_on = log, is_side_on(controls)
        self.places = np.stack([read(log) if read else 0 * log.actions for read in (x, y)], axis=1)
        self.ways = np.stack([pressed(log, controls, axis) for axis in AXES], axis=1)
        self.ways[:, 1] *= not self.side_on
        moves = change(self.places) * (log.actions >= 0)[:, None]
        onward = moves * self.ways
        usual = [int(np.median(moves[moves > 0])) if (moves > 0).any() else 0 for moves in onward.T]
        self.strides = np.array([stride or max(*usual, 1) for stride in usual])
        self._reach = _LEAP * self.strides * (1, _FALL if self.side_on else 1)
        self.leaps = (np.abs(moves) > self._reach).any(axis=1)
        broken, stirred = np.array(self.leaps), np.flatnonzero(log.stirs > _BREAK)
        broken[stirred] |= self.difference(stirred, stirred + 1) > _BREAK  # a fall scrolls fast
        self.moved: Mask = (onward > 0).any(axis=1) & ~self.leaps
        after_a_break = np.roll(broken, 1)
        smooth = self.moved & ~broken  # and memory may be through a door before the picture is
        self.anchors: Mask = smooth & np.roll(smooth, 1) & ~np.roll(broken, -1)
        self.stretch = log.latest(after_a_break)
        unsure = broken | pictures.is_blank(log.thumbnails) | (log.actions < 0)
        self.calm: Mask = ~np.any([np.roll(unsure, i) for i in range(-_AHEAD, _BEHIND + 1)], 0)

    def near(self, first: NDArray[Any], second: NDArray[Any]) -> Mask:
        return np.asarray((np.abs(self.places[first] - self.places[second]) <= self._reach).all(1))

    def leapt(self, before: Values, after: Values) -> Mask:
        """Whether the player was moved to another place on the way from one row to a later one."""
        leap = self.log.latest(np.roll(self.leaps, 1))
        return np.asarray((leap[before] != leap[after]) & ~self.near(before, after))

    def difference(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        """The share that differs between pairs of rows' pictures, allowing for the scroll."""
        ours, theirs = self.log.thumbnails[first], self.log.thumbnails[second]
        apart = pictures.difference(ours, theirs)
        scroll = self.log.take([SCROLL_Y, SCROLL_X])
        shifts, parts = np.divmod(wrapped(scroll[second] - scroll[first]), pictures.SCALE)
        scrolled, off_grid = np.abs(shifts).max(axis=1, initial=0), parts.sum(axis=1) > 0
        doubtful = (apart >= pictures.ALIKE) & (off_grid | (scrolled > 1))
        doubtful &= scrolled <= _MOST_SCROLL
        for shift in np.unique(shifts[doubtful], axis=0):
            rows = doubtful & (shifts == shift).all(axis=1)
            lined_up = pictures.overlap(ours[rows], theirs[rows], *shift)
            blended = np.where(off_grid[rows], pictures.difference_off_grid(*lined_up), 1)
            apart[rows] = np.min([apart[rows], pictures.difference(*lined_up, shift=1), blended], 0)
        return apart

    @functools.cached_property
    def walks_on(self) -> Mask:
        """The anchors that are followed by several more, in the same trip and with no break."""
        rows = np.flatnonzero(self.anchors)
        rows, later = rows[:-_BEHIND], rows[_BEHIND:]
        trips = self.log.offsets.searchsorted([rows, later], "right")
        unbroken = (self.stretch[rows] == self.stretch[later]) & (trips[0] == trips[1])
        return np.isin(np.arange(len(self.log)), rows[unbroken])

    @functools.cached_property
    def last_anchor(self) -> Values:
        """For each row, the last anchor before it, or -1."""
        previous = self.log.previous
        return np.where(previous < 0, -1, self.log.latest(self.anchors)[previous])

    @functools.cached_property
    def gaps(self) -> tuple[Values, Values]:
        """The anchors before and after each break: a door, a battle, a menu or a death."""
        after = np.flatnonzero(self.anchors & (self.last_anchor >= 0))
        after = after[self.stretch[after] != self.stretch[self.last_anchor[after]]]
        return self.last_anchor[after], after
