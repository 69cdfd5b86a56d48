"""A log, read with what the buttons steer: where play moved, and where it was cut."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import Mask, Reading, Values
from gb_pixel_env.discovery.trips import TripLog

LEAP = 3  # times a long move. After a longer one, the player was put there
_MARGIN = 4  # rows by which memory may be through a door before the picture is, or after


def _size(moves: Values, quantile: float) -> Values:
    """How far those that go anywhere go, along x and y."""
    sizes = [np.abs(along[along != 0]) if along.any() else [1] for along in moves.T[:2]]
    return np.array([np.quantile(size, quantile) for size in sizes], int)


class Motion:
    """Marks the rows of a log. A mark is about the step from its row to the next.

    Args:
        position: The labels ``x`` and ``y``, either of which may be None.

    Attributes:
        places: For each row, x, y and the pieces.
        strides: The usual move of one decision, along x and y.
        reach: The furthest that one decision goes along them.
        cuts: Where the player leaps, or the picture is replaced.
        moved: Where something that is steered changes, with no cut.
        anchors: Of those, the ones on which every label has surely settled.
        calm: The rows that are far from any cut.
        stretch: For each row, a number that lasts from one cut to the next.
    """

    def __init__(
        self, log: TripLog, position: Sequence[Reading | None], pieces: Sequence[Reading] = ()
    ) -> None:
        self.log, played = log, log.actions >= 0
        numbers = [read(log) if read else 0 * log.actions for read in (*position, *pieces)]
        self.places: Values = np.stack(numbers, axis=1)
        self.moves: Values = (np.roll(self.places, -1, axis=0) - self.places) * played[:, None]
        blank = pictures.is_blank(log.thumbnails)
        replaced = (log.stirs > pictures.CUT) | (np.roll(blank, -1) & played)
        # Doors and battles may be too many of the moves to count as outliers.
        self.strides, self.reach = _size(self.moves, 0.5), LEAP * _size(self.moves[~replaced], 0.9)
        self.leaps: Mask = np.asarray((np.abs(self.moves[:, :2]) > self.reach).any(axis=1))
        self.cuts: Mask = self.leaps | replaced
        self.moved: Mask = self.moves.any(axis=1) & ~self.cuts
        self.anchors: Mask = self.moved & ~self.around(self.cuts, 1)
        self.calm: Mask = played & ~self.around(self.cuts | ~played, _MARGIN)
        self.stretch = log.latest(np.roll(self.cuts, 1))

    @staticmethod
    def around(marked: Mask, rows: int) -> Mask:
        """The rows that are within so many of a marked one."""
        return np.asarray(np.convolve(marked, np.ones(2 * rows + 1))[rows:-rows] > 0)

    @functools.cached_property
    def cells(self) -> Values:
        return np.hstack([self.places[:, :2] // self.strides, self.places[:, 2:]])

    def near(self, first: Any, second: Any) -> Mask:
        """Whether those rows' positions are no more than a move or so apart."""
        apart = np.abs(self.places[first, :2] - self.places[second, :2])
        return np.asarray((apart <= self.reach).all(axis=-1))

    @functools.cached_property
    def gaps(self) -> tuple[Values, Values]:
        """The anchors before and after each cut: a door, a battle, a menu or a death."""
        previous = self.log.previous
        last = np.where(previous < 0, -1, self.log.latest(self.anchors)[previous])
        after = np.flatnonzero(self.anchors & (last >= 0))
        after = after[self.stretch[after] != self.stretch[last[after]]]
        return last[after], after

    @functools.cached_property
    def unbroken(self) -> Mask:
        """The rows between two anchors that have no cut between them."""
        rows, marks = np.flatnonzero(self.anchors), np.zeros(len(self.anchors) + 1, int)
        trips = self.log.offsets.searchsorted(rows, "right")
        joined = (np.diff(self.stretch[rows]) == 0) & (np.diff(trips) == 0)
        marks[rows[:-1][joined]] += 1
        marks[rows[1:][joined]] -= 1
        return np.asarray(marks.cumsum()[:-1] > 0)

    @functools.cached_property
    def returns(self) -> tuple[Values, Values]:
        """Pairs of anchors: one, and the next on which its trip is in the same place again."""
        rows = np.flatnonzero(self.anchors)
        keys = np.c_[
            self.log.offsets.searchsorted(rows, "right"), self.stretch[rows], self.cells[rows]
        ]
        order = np.lexsort((rows, *keys.T))
        same = (keys[order[:-1]] == keys[order[1:]]).all(axis=1)
        return rows[order[:-1]][same], rows[order[1:]][same]

    def twins(self, keys: NDArray[Any], rows: Values) -> tuple[Values, Values]:
        """Pairs of those rows that have equal keys. Each row is in at most two."""
        rows = np.random.default_rng(0).permutation(rows)
        rows = rows[np.lexsort(keys[rows].T)]
        same = (keys[rows[:-1]] == keys[rows[1:]]).all(axis=1)
        return rows[:-1][same], rows[1:][same]
