"""Finding the numbers that only rise during a demonstration: its score, and its clock."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.memory import Number, Sum
from gb_pixel_env.discovery.parting import MOST_BYTES, Found
from gb_pixel_env.discovery.trips import Trip

_LEAST_RISES = 3
_EVEN, _TICKS = 0.3, 10  # over so many rises, a clock's gaps may vary by this share of their mean


class Counts(NamedTuple):
    """A ``score`` rises by what the player does. A ``clock`` rises evenly, and falls on a failure.

    Attributes:
        pause: The rows for which the clock never stands still in play.
    """

    score: Found | None
    clock: Found | None
    pause: int

    def stops(self, trip: Trip) -> list[int]:
        """The first row of a trip after which the count falls, or its clock is seen to stand."""
        if (count := self.clock or self.score) is None:
            return []
        changes = np.diff(count.label(trip).astype(int))
        stops = changes < 0
        if self.pause and len(changes) >= self.pause:
            stands = (
                np.convolve(changes == 0, np.ones(self.pause), "full")[: len(changes)] == self.pause
            )
            stops |= stands & (np.cumsum(changes > 0) > 0)
        return list(np.flatnonzero(stops)[:1].tolist())


def find_counts(demo: Trip, rows: slice, trips: Sequence[Trip]) -> Counts:
    """Compare those ``rows`` of a demonstration with the trips that branch off it."""
    scores, clocks = {}, {}
    for number in _rising(demo, rows):
        values = number(demo)[rows]
        rises = np.flatnonzero(np.diff(values))
        changes = [np.diff(number(trip)) for trip in trips]
        gaps = np.diff(rises)
        if gaps.std() <= max(_EVEN * gaps.mean() * (len(rises) >= _TICKS), 1):
            # One that only runs over is as likely to do so in any trip, and no failure stops it.
            starts = sum(
                (
                    (change < 0)
                    & (number(trip)[:-1] < values[-1])
                    & (number(trip)[1:] <= values[rises[0] + 1])
                ).any()
                for change, trip in zip(changes, trips, strict=True)
            )
            clocks[number] = round(np.log2(1 + starts)), len(rises), -number.bytes
            continue
        # The demonstration should gain on it much more often than aimless play does.
        aimless = sum((change > 0).sum() for change in changes) / sum(map(len, changes))
        ratio = len(rises) / len(values) / (aimless + 1 / sum(map(len, changes)))
        scores[number] = round(min(ratio, _LEAST_RISES), 1), len(rises), -number.bytes
    score, clock = (
        max(merits, key=merits.__getitem__, default=None) for merits in (scores, clocks)
    )
    if clock and clocks[clock][0] <= 1:
        clock = None
    if score and clock:  # a speed or a level that just follows the clock is no score
        pairs = np.unique(np.hstack([[clock(trip), score(trip)] for trip in trips]), axis=1)
        score = score if pairs.shape[1] > (1 + _EVEN) * len(np.unique(pairs[0])) else None
    rose = "It rose {} times in the demonstration, and never fell."
    evenly = f"{rose} It rises evenly, and a failure starts it again."
    return Counts(
        score and Found(Sum.of(score), rose.format(scores[score][1])),
        Found(Sum.of(clock), evenly.format(clocks[clock][1])) if clock else None,
        _LEAST_RISES * (rows.stop - rows.start) // clocks[clock][1] + 1 if clock else 0,
    )


def _rising(demo: Trip, rows: slice) -> Iterator[Number]:
    """Each number that never falls. Its bytes may be binary, decimal pairs or single digits.

    A longer number counts only if its lowest byte rises alone, and runs over into the next.
    """
    changes = np.diff(demo.values[rows].astype(int), axis=0)
    index = {column: i for i, column in enumerate(demo.changing.tolist())}
    for column in np.flatnonzero(memory.IS_VARIABLE)[
        np.isin(np.flatnonzero(memory.IS_VARIABLE), demo.changing)
    ].tolist():
        if (changes[:, index[column]] < 0).any() or not changes[:, index[column]].any():
            continue
        for step, order in ((-1, "little"), (1, "big")):
            number = Number(column)
            for size in range(2, MOST_BYTES + 1):
                low = column + step * (size - 1)
                longer = Number(min(column, low), size, order)
                if low not in index or not longer.exists or (np.diff(longer(demo)[rows]) < 0).any():
                    break
                carries, steps = np.diff(number(demo)[rows]) > 0, changes[:, index[low]]
                if (steps[carries] < 0).any() and (steps[~carries] > 0).any():
                    number = longer
            if np.count_nonzero(np.diff(number(demo)[rows])) >= _LEAST_RISES:
                yield number
