"""Refining the state: where one state has two meanings, finding the bytes that part them.

One place with two pictures gives the scene. One button that works and then does not gives whether
the player is free. One move with two outcomes gives a piece, such as a box or a gate.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import WINDOW, Equals, Mask, Number, Sum, Values
from gb_pixel_env.discovery.motion import LEAP, Motion
from gb_pixel_env.discovery.positions import AXES, way_of

MOST_BYTES = 4  # of one label
_MOST_ROWS = 3000
_SAME_PLACE = 3  # pairs of two places that must be parted, to pay for parting one place in two
_SOMETIMES = 0.25
_BLOCK = 32  # bytes
_SELDOM, _LEAST = 0.02, 5  # a share of the evidence that may go against a byte; and a count for it


class Found(NamedTuple):
    """A label, such as a ``Sum`` or an ``Equals``, and a sentence of evidence for it."""

    label: Any
    evidence: str


def find_scene(motion: Motion, ends: Values) -> Found | None:
    """The few bytes that hold still in play, tell places apart, and are the same on coming back.

    Args:
        ends: The rows on which demonstrations end, which may be in a scene that has no player.
    """
    log = motion.log
    left = log.latest(motion.anchors)[ends]
    beyond = (
        (left >= 0)
        & (motion.stretch[left] != motion.stretch[ends])
        & ~pictures.is_blank(log.thumbnails[ends])
    )
    before, after = (
        np.r_[gap, np.repeat(rows[beyond], _LEAST)]
        for gap, rows in zip(motion.gaps, (left, ends), strict=True)
    )
    one, other = motion.twins(motion.cells, np.flatnonzero(motion.anchors))
    visits = np.sort(np.stack([motion.stretch[one], motion.stretch[other]], axis=1))
    once = np.unique(visits, axis=0, return_index=True)[1][:_MOST_ROWS]
    first, second = np.r_[before, one[once]], np.r_[after, other[once]]
    unlike = pictures.unlikeness(log.thumbnails[first], log.thumbnails[second])
    same_cell, leapt = np.arange(len(first)) >= len(before), ~motion.near(first, second)
    leapt |= ~same_cell & (motion.places[first, 2:] != motion.places[second, 2:]).any(axis=1)
    same = (unlike < pictures.ALIKE) & ~leapt
    differ = (unlike > pictures.UNLIKE) & (same_cell | leapt | (unlike > 2 * pictures.UNLIKE))
    # One door leads to one scene, even if chance draws that differently each time.
    ways = np.c_[motion.cells[before], motion.cells[after]]
    one, other = motion.twins(ways, np.flatnonzero(differ & ~same_cell))
    first, second = np.r_[first, after[one]], np.r_[second, after[other]]
    same, differ, leapt = (np.pad(marks, (0, len(one))) for marks in (same, differ, leapt))
    same[len(unlike) :] = True
    worth = np.where(same, -_SAME_PLACE, differ + _SELDOM * leapt).astype(np.float32)
    restless = log.tally(motion.calm * 1.0)
    columns = np.flatnonzero(log.variables & (8 * restless <= log.changes))
    if not (differ.any() and len(columns)):
        return None
    parts = log.at(first, columns) != log.at(second, columns)
    # Of bytes that part the same pairs, the one that changes least is steadiest in doors and menus.
    cost = restless[columns] + log.changes[columns] / log.changes[columns].max() / 2
    # One that is worked with while a room is drawn passes through the numbers of other scenes.
    flickers = _flickers(motion, columns)
    cost += flickers
    # What a scene is made of, which chance may draw, fills whole blocks. Its number counts up.
    crowds = np.subtract(*(columns.searchsorted(columns + side) for side in (_BLOCK, -_BLOCK)))
    steps = log.at(after, columns).astype(int) - log.at(before, columns)
    counts_up = (steps == 1).sum(axis=0) / np.maximum((steps != 0).sum(axis=0), 1)
    cost += (crowds / _BLOCK / 2 + 1 - counts_up) * _SELDOM
    # And the one with the most values is likeliest to tell apart scenes that were never compared.
    values = np.sort(log.at(np.r_[before, after], columns), axis=0)
    kinds = np.count_nonzero(np.diff(values, axis=0), axis=0)
    # A death parts two places too, and puts the foes back. But those also change during a walk.
    false_doors = _LEAST * log.tally(1.0 * motion.unbroken)[columns]
    chosen: list[int] = []
    while len(chosen) < MOST_BYTES:
        net = (worth * ~parts[:, chosen].any(axis=1)) @ parts - cost
        net += -false_doors if chosen else kinds
        if net[best := int(net.argmax())] <= _SELDOM * differ.sum() * bool(chosen):
            break
        chosen.append(best)
    if not chosen:
        return None
    # The rest of a pointer costs nothing now, and will tell apart scenes that are yet to be met.
    harmless = ~parts[same].any(axis=0) & (restless[columns] <= restless[columns[chosen[0]]])
    beside = harmless & (np.abs(columns - columns[chosen[0]]) == 1) & parts[differ].any(axis=0)
    chosen = list(dict.fromkeys([*chosen, *np.flatnonzero(beside)[:1]]))
    steady = flickers <= flickers[chosen].max() + _LEAST
    outside, inside = (log.at(rows, columns) * steady for rows in motion.gaps)
    chosen = [*chosen, *_parts_look_alikes(outside, inside, chosen)][:MOST_BYTES]
    parted = parts[:, chosen].any(axis=1)
    return Found(
        Sum.joined((256**i, column) for i, column in enumerate(sorted(columns[chosen].tolist()))),
        f"It holds still in play. It told apart {parted[differ].sum()} of {differ.sum()} pairs of "
        f"unlike places, and was equal for {(~parted[same]).sum()} of {same.sum()} like ones.",
    )


def _flickers(motion: Motion, columns: Values) -> Values:
    """How often each byte has, for just one row, a value that it never has in play."""
    log, each = motion.log, np.arange(len(columns))
    in_play, times = np.zeros((len(columns), 256), bool), np.zeros(len(columns), int)
    for trip, rows in log.each():
        in_play[each, trip.take(columns, motion.anchors[rows])] = True
    for values in (trip.take(columns) for trip in log.trips):
        changed = np.diff(values, axis=0) != 0
        times += (changed[:-1] & changed[1:] & ~in_play[each, values[1:-1]]).sum(axis=0)
    return times


def _parts_look_alikes(left: NDArray[Any], entered: NDArray[Any], chosen: list[int]) -> list[int]:
    """A byte that shows one of those scenes to be two rooms, if there is one.

    It changes at nearly every door, and most scenes give it one value by whichever door.

    Args:
        left: For each cut, the bytes before it. ``entered`` has them after it.
    """
    doors = (left[:, chosen] != entered[:, chosen]).any(axis=1)
    left, entered = left[doors], entered[doors]
    splits, junctions = np.zeros(left.shape[1], int), 0
    for scene in np.unique(entered[:, chosen], axis=0):
        into = (entered[:, chosen] == scene).all(axis=1)
        splits += np.ptp(entered[into], axis=0) > 0
        junctions += np.ptp(left[into][:, chosen], axis=0).any()
    is_a_number = (left == entered).sum(axis=0) <= _SELDOM * _LEAST * len(left)
    return list(np.flatnonzero(is_a_number & (splits > 0) & (LEAP * splits <= junctions))[:1])


def find_free(motion: Motion, controls: Controls, played: Mask) -> Found | None:
    """Bytes that have one value whenever a press makes a move, and others when none does.

    Args:
        played: The rows whose actions were exactly those of ``controls``.
    """
    log, rng = motion.log, np.random.default_rng(0)
    ways = np.array([[way_of(name, axis) for axis in AXES] for name in controls.actions])
    aimed = ways[log.actions] * (played & (log.actions >= 0))[:, None]
    moving = motion.moves.any(axis=1)
    # A move that follows another may be a slide, which no press has a part in.
    stirs = moving | (log.actions < 0)
    follows = np.roll(stirs, 1) | np.roll(stirs, 2)
    onward = (motion.moves[:, :2] * aimed > 0).any(axis=1) | (aimed.any(axis=1) & ~follows)
    worked = rng.permutation(np.flatnonzero(motion.moved & onward))[:_MOST_ROWS]
    # A direction moved nothing, or something moved on as before whatever was pressed.
    as_before = (np.sign(motion.moves) == np.sign(np.roll(motion.moves, 1, axis=0))).all(axis=1)
    slides = moving & as_before & ~onward & (log.actions != np.roll(log.actions, 1))
    ignored = played & (log.actions >= 0) & ((moving != aimed.any(axis=1)) | slides)
    ignored = rng.permutation(np.flatnonzero(ignored))[:_MOST_ROWS]
    columns = np.r_[WINDOW, np.flatnonzero(log.variables)]
    if min(len(worked), len(ignored)) < _LEAST:
        return None
    free = log.at(worked, columns)
    usual = np.partition(free, len(free) // 2, axis=0)[len(free) // 2]
    harms, catches = free != usual, log.at(ignored, columns) != usual
    chosen: list[int] = []
    while len(chosen) < MOST_BYTES:
        net = catches.sum(axis=0) / len(ignored) - harms.sum(axis=0) / len(worked) / _SELDOM / 4
        if net[best := int(net.argmax())] < max(_SELDOM, _LEAST / len(ignored)):
            break
        chosen.append(best)
        catches, harms = catches[~catches[:, best]], harms[~harms[:, best]]
    if not chosen:
        return None
    return Found(
        Equals(tuple(columns[chosen].tolist()), tuple(usual[chosen].tolist())),
        f"It was 1 before {len(harms)} of {len(worked)} moves, and 0 on "
        f"{len(ignored) - len(catches)} of the {len(ignored)} times that a press changed nothing.",
    )


def shown_on_screen(motion: Motion, scenes: Values, columns: Sequence[int]) -> list[int]:
    """Those of the bytes that are nearly always equal when two pictures are.

    The student could not act on any other, and it would keep a state from ever coming again.
    """
    log = motion.log
    hashes = [hash(picture.tobytes()) for picture in log.thumbnails]
    one, other = motion.twins(
        np.c_[scenes, motion.places[:, :2], hashes], np.flatnonzero(motion.anchors)
    )
    differ = (log.at(one, columns) != log.at(other, columns)).sum(axis=0)
    return [at for at, times in zip(columns, differ, strict=True) if times <= _SOMETIMES * len(one)]


def stays_put(motion: Motion, values: NDArray[Any]) -> bool:
    """Whether some values, for each row, are mostly as they were on coming back to a place.

    Boxes are, and what follows the player about, such as foes or a fog, is not.
    """
    one, other = motion.returns
    return bool((values[one] != values[other]).sum() <= _SOMETIMES * len(one))


def outlasts_a_return(motion: Motion, values: NDArray[Any]) -> int:
    """How much more often a change in some values stays than goes, when the player walks back.

    A pushed box stays. What only follows the place, such as the people in view, goes.
    """
    one, other = motion.returns
    changes = np.r_[0, np.cumsum(np.diff(values, axis=0) != 0)]
    return int(2 * (values[one] != values[other]).sum() - (changes[other] > changes[one]).sum())


def find_pieces(motion: Motion, state: Values, usable: Mask, columns: Values) -> list[Found]:
    """The bytes that explain why one state and one action had two outcomes.

    Args:
        state: For each row, all that is known of it.
        usable: The rows on which the player was free, and the actions were exact.
        columns: Those to choose from.
    """
    log, found = motion.log, list[Found]()
    # Only from rest, since a speed or a held button would explain more than any piece.
    rested = ~np.roll(motion.moves.any(axis=1), 1) & (np.roll(log.actions, 1) != log.actions)
    keys = np.c_[state, log.actions]
    one, other = motion.twins(keys, np.flatnonzero(usable & rested & motion.calm))
    clash = motion.moves[one].any(axis=1) != motion.moves[other].any(axis=1)
    places = np.unique(state[one], axis=0, return_inverse=True)[1].ravel()
    parts = log.at(one, columns) != log.at(other, columns)
    left = np.ones(len(one), bool)
    while (clash & left).any() and len(columns):
        # In the states where it parts a clash, it should part little else.
        explained = parts & (clash & left)[:, None]
        net = (
            explained.sum(axis=0)
            - (parts & (~clash & left)[:, None]).sum(axis=0) * _SELDOM * _LEAST
        )
        best = int(net.argmax())
        if net[best] < _LEAST or len(set(places[explained[:, best]])) > net[best]:
            break
        times = explained[:, best].sum()
        evidence = f"{times} times, one move in one place had two outcomes, and this byte differed."
        found.append(Found(Sum.of(Number(int(columns[best]))), evidence))
        left &= ~parts[:, best]
    return found
