"""Finding whether the player is free, the story's flags, lives, and the end of the game."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.memory import Mask, MemoryRows, Number, Sum, Values
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.discovery.walk import Walk

MOST_FLAGS = 48
_MOST_TERMS, _MOST_ROWS = 3, 3000
_LEAST_STUCK, _LEAST_DEATHS = 8, 4
_MOST_LIVES = 10
_RUN = 3  # neighbouring bytes that change at once, which makes them a buffer
_SAME_PLACE = 3  # strides


class EqualsLabel(NamedTuple):
    """A label that holds while each of those columns has its value."""

    columns: tuple[int, ...]
    values: tuple[int, ...]

    def __call__(self, rows: MemoryRows) -> Mask:
        return np.asarray((rows.take(self.columns) == self.values).all(axis=1))


class Flag(NamedTuple):
    """A bit that turns to ``value`` at one place in the game, and stays so."""

    column: int
    bit: int
    value: int
    scene: int
    place: tuple[int, int]
    times: int  # that it was seen to turn

    def __call__(self, rows: MemoryRows) -> Mask:
        return np.asarray(rows.take([self.column])[:, 0] >> self.bit & 1 == self.value)


def stuck(walk: Walk, scenes: Values) -> Mask:
    """The rows on which a step that has worked at other times did not."""
    log, ways = walk.log, walk.ways

    def keys(places: Values, way: Values) -> list[Any]:
        return list(map(tuple, np.column_stack([scenes, places, way]).tolist()))

    onward, back = keys(walk.places, ways), keys(np.roll(walk.places, -1, axis=0), -ways)
    opened = {
        step for row in np.flatnonzero(walk.moved).tolist() for step in (onward[row], back[row])
    }
    stayed = (np.roll(walk.places, -1, axis=0) == walk.places).all(axis=1)
    works = np.array([step in opened for step in onward])
    return np.asarray(works & stayed & ways.any(axis=1) & (log.actions >= 0))


def find_free(walk: Walk, scenes: Values) -> EqualsLabel | None:
    """Bytes that have one value whenever the player moves, and another when it cannot."""
    log, rng = walk.log, np.random.default_rng(0)
    columns = np.flatnonzero(memory.IS_RAM & (log.changes > 0))
    held = rng.permutation(np.flatnonzero(stuck(walk, scenes)))[:_MOST_ROWS]
    if len(held) < _LEAST_STUCK:
        return None
    # As many moves from a scene that was barely met as from one that was walked all over.
    moved = rng.permutation(np.flatnonzero(walk.moved))
    each = [moved[scenes[moved] == scene] for scene in np.unique(scenes[moved])]
    moved = np.concatenate([rows[: max(10, _MOST_ROWS // len(each))] for rows in each])
    moving = log.at(moved, columns)
    usual = np.partition(moving, len(moved) // 2, axis=0)[len(moved) // 2]
    harms, catches = moving != usual, log.at(held, columns) != usual
    chosen: list[int] = []
    while len(chosen) < _MOST_TERMS:
        net = catches.sum(axis=0) / len(held) - 8 * harms.sum(axis=0) / len(moved)
        if net[best := int(net.argmax())] < (0.05 if chosen else 0.15):
            break
        chosen.append(best)
        catches, harms = catches[~catches[:, best]], harms[~harms[:, best]]
    if not chosen:
        return None
    return EqualsLabel(tuple(columns[chosen].tolist()), tuple(usual[chosen].tolist()))


def one_way(log: TripLog) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """For each column, the bits that have ever been set, and those ever cleared."""
    rose, fell = np.zeros((2, memory.COLUMNS), np.uint8)
    for trip in log.trips:
        before, after = trip.values[:-1], trip.values[1:]
        rose[trip.changing] |= np.bitwise_or.reduce(after & ~before, axis=0)
        fell[trip.changing] |= np.bitwise_or.reduce(before & ~after, axis=0)
    return rose, fell


def find_flags(walk: Walk, scenes: Values) -> tuple[Flag, ...]:
    """One bit for each moment of the story.

    Most bits that turn only once belong to a buffer that is filled for the first time. Those turn
    along with their neighbours, or at a door, or at different places in different trips.
    """
    log, (rose, fell) = walk.log, one_way(walk.log)
    lone = (rose ^ fell) * memory.IS_RAM
    # All that happens between two moves is one moment.
    moment = log.latest(walk.moved)
    turns: dict[tuple[int, int], list[int]] = defaultdict(list)
    spoilt = set[tuple[int, int]]()
    for trip, rows in log.each():
        flips = trip.values[1:] ^ trip.values[:-1]
        for row, at in zip(*np.nonzero(flips & lone[trip.changing]), strict=True):
            column, flip = int(trip.changing[at]), int(flips[row, at])
            around = np.abs(trip.changing - column) < _RUN
            at_a_door = np.ptp(scenes[rows][max(row - 1, 0) : row + 3]) > 0
            clean = flip.bit_count() == 1 and np.count_nonzero(flips[row, around]) < _RUN
            for bit in range(8):
                if (flip & int(lone[column])) >> bit & 1:
                    turns[column, bit].append(rows.start + row)
                    if at_a_door or not clean:
                        spoilt.add((column, bit))
    moments: dict[frozenset[int], Flag] = {}
    # A byte in which other bits come and go is the least likely to hold flags.
    for column, bit in sorted(turns.keys() - spoilt, key=lambda at: (log.changes[at[0]], at)):
        when = turns[column, bit]
        spread = np.ptp(walk.places[when], axis=0)
        if np.ptp(scenes[when]) == 0 and (spread <= _SAME_PLACE * walk.strides).all():
            x, y = walk.places[when[0]].tolist()
            value = int(rose[column]) >> bit & 1
            flag = Flag(column, bit, value, int(scenes[when[0]]), (x, y), len(when))
            if log.changes[column] <= 8 * len(when) + 8 or not rose[column] & fell[column]:
                moments.setdefault(frozenset(moment[when].tolist()), flag)
    in_order = [moments[moves] for moves in sorted(moments, key=min)]
    return tuple(in_order[-MOST_FLAGS:])


def find_lives(walk: Walk) -> Sum | None:
    """A small number that is one less each time that the player is put back somewhere."""
    log, (before, after) = walk.log, walk.gaps
    # The blow itself may land in mid-walk, but then the walk goes no further.
    walking = log.tally(walk.walks_on * 1.0)
    start = log.trips[0].first
    columns = np.flatnonzero(
        memory.IS_RAM & (log.changes > 0) & (start > 1) & (start <= _MOST_LIVES)
    )
    if not len(columns) or not len(after):
        return None
    was, now = (log.at(side, columns).astype(int) for side in (before, after))
    deaths = ((now == was - 1) & ~walk.near(before, after)[:, None]).sum(axis=0)
    odd = (now != was) & (now != was - 1) & ((now != start[columns]) | (was > 1))
    # A scene's number also goes down by one at a door, but it goes up again as often.
    net = deaths - 3 * odd.sum(axis=0) - walking[columns] / 2
    net[(now == start[columns] - 2).sum(axis=0) == 0] = 0
    best = int(net.argmax())
    return Sum.of(Number(int(columns[best]))) if net[best] >= _LEAST_DEATHS else None


def find_game_over(walk: Walk, scenes: Values, lives: Sum | None) -> EqualsLabel | None:
    """No lives left, or else a byte that has one value only on the way back to the beginning."""
    log = walk.log
    if lives is not None:
        for value in (0, 255):
            if (spent := lives(log) == value).any() and not (spent & walk.anchors).any():
                return EqualsLabel((lives.parts[0][1].column,), (value,))
    before, after = walk.gaps
    first = np.flatnonzero(walk.anchors)[:1]
    if not len(first):
        return None
    again = walk.near(after, np.repeat(first, len(after))) & (scenes[after] == scenes[first])
    again &= ~walk.near(before, after)
    places = {(scenes[row], *walk.places[row] // (4 * walk.strides)) for row in before[again]}
    if len(places) < _LEAST_DEATHS:  # a door is always in the same place, and death is not
        return None
    columns = np.flatnonzero(memory.IS_RAM & (log.changes > 0) & (log.changes < 6 * len(after)))
    gap = np.where(walk.anchors, -1, walk.last_anchor)
    fatal, benign = np.isin(gap, before[again]), np.isin(gap, before[~again]) | walk.anchors
    rows = np.flatnonzero(fatal)
    seen = np.zeros((len(columns), 256), bool)
    for trip, own in log.each():
        seen[np.arange(len(columns)), trip.take(columns, benign[own])] = True
    values = log.at(rows, columns)
    only_then = ~seen[np.arange(len(columns)), values]
    best, most = None, 0.9 * len(np.unique(gap[rows]))
    for at in np.flatnonzero(only_then.any(axis=0)):
        usual = int(np.bincount(values[only_then[:, at], at]).argmax())
        if (deaths := len(np.unique(gap[rows[values[:, at] == usual]]))) > most:
            best, most = EqualsLabel((int(columns[at]),), (usual,)), deaths
    return best
