"""Finding the story's flags where there is no demonstration to undo."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.label_set import Flag
from gb_pixel_env.discovery.memory import Values
from gb_pixel_env.discovery.motion import Motion

MOST_FLAGS = 48
_RUN = 3  # neighbouring bytes that change at once, which makes them a buffer


def find_flags(motion: Motion, scenes: Values) -> dict[Flag, str]:
    """One bit for each moment of the story, with its evidence: it turns for good, at one place.

    Most bits that turn only once belong to a buffer that is filled for the first time. Those turn
    along with their neighbours, or at a door, or at different places in different trips.
    """
    log, (rose, fell) = motion.log, np.zeros((2, memory.COLUMNS), np.uint8)
    for trip in log.trips:
        before, after = trip.values[:-1], trip.values[1:]
        rose[trip.changing] |= np.bitwise_or.reduce(after & ~before, axis=0)
        fell[trip.changing] |= np.bitwise_or.reduce(before & ~after, axis=0)
    one_way = (rose ^ fell) * (memory.IS_VARIABLE & (rose & fell == 0))
    at_a_door = motion.around((np.diff(scenes, append=0) != 0) & (log.actions >= 0), _RUN)
    turns: dict[Flag, list[int]] = defaultdict(list)
    spoilt = set[Flag]()
    for trip, rows in log.each():
        flips = trip.values[1:] ^ trip.values[:-1]
        for row, at in zip(*np.nonzero(flips & one_way[trip.changing]), strict=True):
            column, flip = int(trip.changing[at]), int(flips[row, at])
            bit = flip.bit_length() - 1
            turns[flag := Flag(column, bit, int(rose[column]) >> bit & 1)].append(rows.start + row)
            beside = np.count_nonzero(flips[row, np.abs(trip.changing - column) < _RUN])
            if at_a_door[rows.start + row] or flip.bit_count() > 1 or beside >= _RUN:
                spoilt.add(flag)
    moment = log.latest(motion.moved)  # all that happens between two moves
    moments: dict[frozenset[int], tuple[Flag, str]] = {}
    for flag in sorted(turns.keys() - spoilt):
        when = turns[flag]
        if np.ptp(scenes[when]) == 0 and motion.near(when, when[0]).all():
            x, y = motion.places[when[0], :2].tolist()
            evidence = (
                f"It turned on {len(when)} time{'s' * (len(when) > 1)}, only near ({x}, {y}) of "
                f"map {scenes[when[0]]}, and never off again."
            )
            moments.setdefault(frozenset(moment[when].tolist()), (flag, evidence))
    return dict([moments[moves] for moves in sorted(moments, key=min)][-MOST_FLAGS:])
