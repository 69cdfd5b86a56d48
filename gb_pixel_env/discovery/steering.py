"""Finding what the buttons steer: a position where there is one, or else a cursor or pieces."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber
from gb_pixel_env.discovery.memory import Number, Sum
from gb_pixel_env.discovery.positions import (
    AXES,
    find_by_heading,
    find_coordinate,
    find_heading,
    find_height,
)
from gb_pixel_env.discovery.trials import HELD, HOLD, REST, SHORTLIST, TRIALS, Trials, best_columns
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.games.script import Press

MOMENTS, _NEARLY = 20, 0.8
_HEADED = "Up and down move it while the player faces along it, and the game obeys it."


class Steering(NamedTuple):
    """What the buttons steer.

    Attributes:
        pieces: Where there is no whole position, the other bytes that they change, and that the
            game remembers and shows. Where left and right turn the player, the heading.
        jump: The button that lifts the player, if that is how ``y`` changes.
        rests: Whether the directions steer something that mostly stays put when left alone.
        reacts: The buttons that ever changed the picture.
        evidence: A sentence for ``x`` and for ``y``, if they were found.
    """

    x: Sum | None
    y: Sum | None
    pieces: tuple[Sum, ...]
    jump: str | None
    rests: bool
    reacts: frozenset[str]
    evidence: dict[str, str]

    @property
    def numbers(self) -> list[Sum]:
        return [number for number in (self.x, self.y, *self.pieces) if number]


def find_steering(
    prober: InputProber, states: Sequence[bytes], buttons: Sequence[str], log: TripLog
) -> Steering:
    """Try the directions and those other buttons from those saved moments. See ``Trials``."""
    trials = Trials(prober, states, (*DIRECTIONS, *buttons), log)
    if (heading := find_heading(trials)) and (both := find_by_heading(trials)):
        evidence = dict.fromkeys(AXES, _HEADED)
        return Steering(both[0], both[1], (heading,), None, True, trials.reacts, evidence)
    found = {axis: best for axis in AXES if (best := find_coordinate(trials, axis))}
    placed = [column for number, _ in found.values() for column in number.columns]
    jump, others = None, functools.cache(lambda: _pieces(trials, placed))
    # Where left and right put pieces in new places, what seems to jump is a cursor or a slide.
    sideways = not placed and trials.reacts.issuperset(AXES["x"])
    slides = sideways and _answer_directions(trials, others())
    if "y" not in found and not slides and (height := find_height(trials, placed)):
        found["y"], jump = height, _strongest(trials, height[0])
    pieces = () if len(found) == len(AXES) or jump else others()
    x, y = (found[axis][0] if axis in found else None for axis in AXES)
    evidence = {axis: words for axis, (_, words) in found.items()}
    rests = bool(placed) or _answer_directions(trials, pieces)
    numbers = tuple(Sum.of(Number(column)) for column in pieces if rests)
    return Steering(x, y, numbers, jump, rests, trials.reacts, evidence)


def _strongest(trials: Trials, number: Sum) -> str:
    """The button that most often changes a number."""
    return trials.buttons[int(np.count_nonzero(trials.effects(number), axis=(0, 2)).argmax())]


def _answer_directions(trials: Trials, columns: Sequence[int]) -> bool:
    """Whether a direction mostly changes some of those bytes, and the picture once only.

    A snake's heading is such a byte too, but what it changes goes on moving.
    """
    ways = len(DIRECTIONS)
    early, late = (
        trials.frames[:, 1 : 1 + ways, look] != trials.frames[:, :1, look]
        for look in (-1 - HELD, -1)
    )
    both, either = ((mask).sum(axis=(2, 3)) for mask in (early & late, early | late))
    changed = trials.changed[:, :ways][..., list(columns)].any(axis=-1) & (either > 0)
    return bool(2 * (changed & (3 * both > 2 * either)).sum() > changed.sum())


def _pieces(trials: Trials, placed: Sequence[int]) -> list[int]:
    """The bytes that rest when left alone, and that the game obeys when they are overwritten.

    Going to and fro twice must leave one as once does, unlike a counter or a throw of dice.
    The first stands in for the player's place, by which the others are judged later.
    """
    drifts = (np.ptp(trials.idle[:, 0], axis=1) > 0).sum(axis=0)
    strays, moved = np.zeros((2, memory.COLUMNS))
    for state, pair in zip(trials.states, itertools.cycle(AXES.values())):
        presses = [Press(way, HOLD // 2, 2 * REST) for way in pair * 2]
        rows = trials.prober.record(state, presses).memory
        strays, moved = strays + (rows[1] != rows[3]), moved + (np.ptp(rows, axis=0) > 0)
    changed = trials.pressed[:, :, -1] != trials.idle[:, :, -1]
    seen, unseen = (changed[mask].sum(axis=0) for mask in (trials.shown, ~trials.shown))
    resting = (2 * drifts < len(trials.states)) & (2 * strays <= moved)
    merits = (seen - unseen) * resting * ~memory.copy_of_the_sprites(trials.idle[:, 0, -1])
    merits[list(placed)] = 0
    columns = best_columns(merits - 1, 3 * SHORTLIST)
    places = [at for at in columns if _goes_the_way_pressed(trials, at)]
    # Written to where a slide ends, a place often comes to rest where it would have anyway.
    tests = ((at, trials.donors([at], count=TRIALS * (1 + (at in places)))) for at in columns)
    obeyed = [at for at, donors in tests if trials.is_obeyed(at, donors, visibly=True)]
    first = [at for at in obeyed if at in places][:1]
    return sorted(obeyed, key=lambda at: at not in first)


def _goes_the_way_pressed(trials: Trials, column: int) -> bool:
    """Whether each direction nearly always moves a byte one way, as it does a place in a grid."""
    signs = np.sign(trials.effects(Sum.of(Number(column)))[:, : len(DIRECTIONS), -1])
    up, down, left, right = signs.sum(axis=0).tolist()
    return bool(abs(up - down) + abs(left - right) > _NEARLY * np.count_nonzero(signs))
