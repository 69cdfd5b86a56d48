"""Finding the scene: the bytes that tell places apart, and that are the same on coming back.

Play gives pairs of rows that must be in one scene, and pairs that cannot be. Bytes are chosen
one at a time, each for the most pairs of the second kind and the fewest of the first.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.discovery import memory, pictures
from gb_pixel_env.discovery.memory import Mask, Number, Sum, Values
from gb_pixel_env.discovery.walk import Walk

MOST_BYTES = 4
_MOST_PAIRS = 2500
# What it costs to part a pair, in pairs rightly parted.
_WALKED, _CAME_BACK, _SAME_DOOR, _PUT_BACK = 3.0, 6.0, 1.5, 0.5
_OTHER_DOOR = 0.003  # two rooms can look alike, so a tie goes to the byte that parts them
_LARGE, _ELSEWHERE = 0.05, 0.3  # they only break ties: the second is shared among all its pairs
_LASTING = 8  # rows
_PERHAPS, _DOUBTFUL = 0.4, 0.08  # the worth of a pair that differs by this share, or more


class RowPairs(NamedTuple):
    """Pairs of rows, and what telling each pair apart earns, or if it is negative, costs."""

    first: Values
    second: Values
    worth: NDArray[Any]


def find_scene(walk: Walk) -> Sum | None:
    log, pairs = walk.log, evidence(walk)
    if not (pairs.worth > 0).any():
        return None
    restless = log.tally(walk.calm * 1.0)
    columns = np.flatnonzero(
        memory.IS_RAM & (log.changes > 0) & (restless <= len(walk.gaps[0]) / 4)
    )
    if not len(columns):
        return None
    values = log.at(pairs.first, columns), log.at(pairs.second, columns)
    parts = values[0] != values[1]
    # Of bytes that part the same pairs, the one that changes least is steadiest in doors and menus,
    # and one that stays small is more likely to be a scene's number than a leftover.
    cost = _WALKED * restless[columns] + 0.5 * log.changes[columns] / log.changes[columns].max()
    cost += _LARGE * np.max(values, axis=(0, 1)) / 255
    chosen: list[int] = []
    worth = pairs.worth.astype(np.float32)
    while len(chosen) < MOST_BYTES:
        net = worth @ parts - cost
        if chosen:  # what only breaks ties is no reason for one more byte
            net[np.where(np.abs(worth) >= _PERHAPS, worth, 0) @ parts - cost <= _PERHAPS] = 0
        if net[best := int(net.argmax())] <= _PERHAPS:
            break
        chosen.append(best)
        worth[parts[:, best]] = 0
    if not chosen:
        return None
    # The rest of a pointer costs nothing now, and will tell apart scenes that are yet to be met.
    harmless = (np.minimum(worth, 0) @ parts == 0) & (
        restless[columns] <= restless[columns[chosen[0]]]
    )
    useful = harmless & (log.changes[columns] <= 1.2 * log.changes[columns[chosen[0]]])
    first = int(columns[chosen[0]])
    beside = [at for at in (first + 1, first - 1) if at in columns[useful & parts.any(axis=0)]]
    return _as_one([*dict.fromkeys([*map(int, columns[chosen]), *beside[:1]])][:MOST_BYTES])


def _as_one(columns: list[int]) -> Sum:
    parts: list[tuple[int, Number]] = []
    for i, column in enumerate(sorted(columns)):
        longer = parts and parts[-1][1]._replace(bytes=parts[-1][1].bytes + 1)
        if longer and longer.exists and longer.columns[-1] == column:
            parts[-1] = parts[-1][0], longer
        else:
            parts.append((256**i, Number(column)))
    return Sum(tuple(parts))


def evidence(walk: Walk) -> RowPairs:
    """The pairs of rows that must be in one scene, and those that cannot be."""
    before, after = walk.gaps
    apart, near = walk.difference(before, after), ~walk.leapt(before, after)
    resumed = near & (apart < _DOUBTFUL)
    doubtful = np.flatnonzero(near & ~resumed)  # a few steps may have scrolled it
    ends = (walk.log.thumbnails[side[doubtful]] for side in (before, after))
    apart[doubtful] = pictures.difference(next(ends), next(ends), pictures.WIDE_SHIFT)
    through = apart >= np.where(near, pictures.CUT, pictures.UNLIKE)
    died = _put_back(walk, before, after, ~near)
    # After a long walk with no anchor in it, the two pictures cannot be compared.
    comparable = ~died & (~near | walk.near(before, after))
    through &= comparable
    # In by a door and out again: the anchor before the previous break is the same place.
    entered = {stretch: gap for gap, stretch in enumerate(walk.stretch[after].tolist())}
    way_in = np.array([entered.get(stretch, -1) for stretch in walk.stretch[before].tolist()], int)
    way_in, way_out = way_in[way_in >= 0], np.flatnonzero(way_in >= 0)
    left, back = before[way_in], after[way_out]
    returned = walk.near(left, back) & (walk.difference(left, back) < _DOUBTFUL)
    returned &= walk.near(after[way_in], before[way_out])  # and not in at the house next door
    one, other = _in_one_place(walk)
    again = _arriving_again(walk, before[through], after[through])
    unlike = walk.difference(one, other)
    alike = unlike < pictures.ALIKE
    same_door = _by_one_door(walk, after[through | (~near & ~died)], one, other)
    unlike[same_door] = 0  # a view that lags, or a foe, can make one place look like two
    last, away = _with_no_player(walk, before[resumed])
    others, elsewhere = np.roll(away, 1), _ELSEWHERE / max(len(away), 1)
    kinds = (
        (last, away, np.ones(len(away), bool), elsewhere),
        (away, others, walk.difference(away, others) >= pictures.UNLIKE, elsewhere),
        (before, after, through, 1.0),
        (before, after, resumed, -_CAME_BACK),
        (before, after, died, -_PUT_BACK),
        (left, back, returned, -_CAME_BACK),
        (*again, np.ones(len(again[0]), bool), -_SAME_DOOR),
        (one, other, unlike >= pictures.UNLIKE, 1.0),
        (one, other, (unlike >= _DOUBTFUL) & (unlike < pictures.UNLIKE), _PERHAPS),
        (before, after, ~through & comparable & (apart >= _DOUBTFUL), _PERHAPS),
        (one, other, alike & same_door, -_SAME_DOOR),
        (one, other, alike & ~same_door, _OTHER_DOOR),
    )
    found = [(a[mask], b[mask], np.full(mask.sum(), worth)) for a, b, mask, worth in kinds]
    return RowPairs(*map(np.concatenate, zip(*found, strict=True)))


def _put_back(walk: Walk, before: Values, after: Values, leapt: Mask) -> Mask:
    """The gaps that end where the player has been since last arriving: deaths, and not doors."""
    arrivals = np.isin(np.arange(len(walk.log)), after[leapt]) | (
        walk.anchors & (walk.last_anchor < 0)
    )
    arrived = walk.log.latest(arrivals)[before]
    alike = walk.near(arrived, after) & (walk.difference(arrived, after) < pictures.UNLIKE)
    visits = walk.log.latest(np.isin(np.arange(len(walk.log)), after[leapt]))
    cells, anchors = walk.places // walk.strides, np.flatnonzero(walk.anchors)
    stood = dict(zip(map(tuple, np.c_[visits, cells][anchors].tolist()), anchors, strict=True))
    ends = np.c_[visits[before], cells[after]].tolist()
    earlier = np.array([stood.get(tuple(end), -1) for end in ends], int)
    at_a_checkpoint = (earlier >= 0) & (walk.difference(earlier, after) < pictures.ALIKE)
    return np.asarray(leapt & (at_a_checkpoint | (alike & (arrived >= 0))))


def _with_no_player(walk: Walk, resumed: Values) -> tuple[Values, Values]:
    """The last anchor, and a row of a screen that play did not resume from, such as the title."""
    log, rows = walk.log, np.arange(0, len(walk.log), _LASTING)
    rows = rows[(walk.last_anchor[rows] >= 0) & ~np.isin(walk.last_anchor[rows], resumed)]
    rows = rows[~walk.moved[rows] & ~pictures.is_blank(log.thumbnails[rows])]
    rows = rows[walk.stretch[rows] != walk.stretch[walk.last_anchor[rows]]]
    rows = np.random.default_rng(0).permutation(rows)[: _MOST_PAIRS // 5]
    rows = rows[walk.difference(walk.last_anchor[rows], rows) >= pictures.CUT]
    return walk.last_anchor[rows], rows


def _by_one_door(walk: Walk, arrivals: Values, one: Values, other: Values) -> Mask:
    """Whether two rows' places were entered from the same spot, or both are at the start.

    A game that is over begins there again, from wherever it ended.
    """
    arrived = walk.log.latest(np.isin(np.arange(len(walk.log)), arrivals))
    first = np.repeat(walk.anchors.argmax(), len(arrivals))
    again = walk.near(arrivals, first) & (walk.difference(arrivals, first) < _DOUBTFUL)
    arrived[np.isin(arrived, arrivals[again])] = -1
    ours, theirs = (
        np.where(arrived[side] < 0, -1, walk.last_anchor[arrived[side]]) for side in (one, other)
    )
    alike = walk.near(ours, theirs) & (walk.difference(ours, theirs) < pictures.UNLIKE)
    return np.asarray(np.where((ours < 0) | (theirs < 0), ours == theirs, alike))


def _arriving_again(walk: Walk, before: Values, after: Values) -> tuple[Values, Values]:
    """Pairs of arrivals that look alike at both ends: one door, or one way to die."""
    order = np.lexsort((walk.places[before] // (2 * walk.strides)).T)
    alike = np.ones(max(len(order) - 1, 0), bool)
    for rows in (before[order], after[order]):
        alike &= walk.near(rows[:-1], rows[1:])
        alike &= walk.difference(rows[:-1], rows[1:]) < _DOUBTFUL
    return after[order][:-1][alike], after[order][1:][alike]


def _in_one_place(walk: Walk) -> tuple[Values, Values]:
    """Pairs of anchors that have one position, at most one for each two stretches."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(walk.anchors))
    cells = walk.places[rows] // walk.strides
    order = np.lexsort(cells.T)
    rows, cells = rows[order], cells[order]
    stretches = np.sort(np.stack([walk.stretch[rows[:-1]], walk.stretch[rows[1:]]], axis=1))
    same = np.flatnonzero((cells[:-1] == cells[1:]).all(1) & (np.ptp(stretches, axis=1) > 0))
    same = same[np.unique(stretches[same], axis=0, return_index=True)[1]]
    same = rng.permutation(same)[:_MOST_PAIRS]
    return rows[same], rows[same + 1]
