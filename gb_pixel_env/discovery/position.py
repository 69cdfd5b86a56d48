"""Finding the player's position: the number that best follows the directions.

A sprite's place on the screen follows them only until the view scrolls, and the scroll only after
that. The position in the world does throughout, so it agrees with the most presses. Where no one
number holds it, a sum of two may.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.discovery import memory, pictures
from gb_pixel_env.discovery.memory import Mask, Number, Reading, Sum, Values, wrapped
from gb_pixel_env.discovery.trips import TripLog

AXES = {"x": ("left", "right"), "y": ("up", "down")}
_PLAIN = {NONE, *AXES["x"], *AXES["y"]}
_SAMPLE = 15_000  # rows
_SHORTLIST, _FIRST_PARTS, _SECOND_PARTS = 40, 6, 5
_WEIGHTS = (1, 8, 16, 256)  # a second part counts pixels, tiles, blocks or pages
_LEAST_MOVES, LEAST_SHARE = 12, 0.6
_LEAP, _CRAWL = 4, 32  # times the usual move, and the other way about
_NEARLY, _NEARLY_IN_A_JUMP = 0.98, 0.85  # of the best score
_PAGE, _LEAST_HANDOVERS = 256, 3
_TELLS = 0.5  # a correlation
_LEAST_WRAPS, _NEARLY_UNWRAPPED = 3, 0.5
_AROUND, _ON_A_WALK = 13, 0.2  # the rows about a step across; of the steps down
_JUMP = 48  # frames
_BLOCK, _MOSTLY = 16, 0.9  # a coarser position is this near to a finer one, this often


def pressed(log: TripLog, controls: Controls, axis: str) -> Values:
    """For each row, -1, 0 or 1: the way along the axis that its action points."""
    less, more = AXES[axis]
    held = [name.split("&") for name in controls.actions]
    return np.array([*((more in buttons) - (less in buttons) for buttons in held), 0])[log.actions]


def is_side_on(controls: Controls) -> bool:
    """Whether buttons combine, other than a button that goes with each of the four directions."""
    ways: dict[frozenset[str], set[str]] = {}
    directions = {*AXES["x"], *AXES["y"]}
    for held in (set(name.split("&")) for name in controls.actions if "&" in name):
        if held & directions:
            ways.setdefault(frozenset(held - directions), set()).update(held & directions)
    return any(found != directions for found in ways.values())


def change(values: NDArray[Any]) -> NDArray[Any]:
    """The change from each row to the next. At a trip's last row it means nothing."""
    return np.diff(values, axis=0, append=values[-1:])


class AxisFit(NamedTuple):
    """How many of a number's changes went the expected way, and how many did not."""

    right: int
    wrong: int
    score: float

    @property
    def holds(self) -> bool:
        return self.right >= max(_LEAST_MOVES, LEAST_SHARE * (self.right + self.wrong))


class Axis:
    """Which way the player should have gone on each row of a log.

    Attributes:
        aim: -1 or 1 where it may move.
        way: Of those, the rows on which it should, if nothing is in the way.
        still: Where it should not.
    """

    def __init__(
        self, log: TripLog, controls: Controls, axis: str, x: Reading | None = None
    ) -> None:
        self._landed = np.ones(len(log), bool)
        self.log, self.axis = log, axis
        self.falls = axis == "y" and is_side_on(controls)
        if self.falls:  # no button says which way, so the player's sprite must
            sprites = _sprites(log, "x", np.sign(change(x(log))) if x else 0 * log.actions, "y")
            self.sprite = sprites[:, 0]
            calm = (log.actions >= 0) & (log.stirs < pictures.CUT)
            self.way, self.still = np.sign(self.sprite) * calm, ~sprites.any(axis=1) & calm
            self.aim = self.way
            return
        way = self.aim = pressed(log, controls, axis)
        # On a run's first decision the facing changes too, and a sliding player has yet to turn.
        steady = (way == np.roll(way, 1)) & (log.actions >= 0) & (np.roll(log.actions, 1) >= 0)
        # Any other button may dash, crouch or attack, which moves the player too.
        plain = np.array([*(name in _PLAIN for name in controls.actions), False])[log.actions]
        self.way, self.still = way * steady, (way == 0) & steady & plain & np.roll(plain, 1)
        self.sprite = _sprites(log, axis, self.way, axis)[:, 0]
        after = np.ones(1 + _JUMP // controls.frames)
        self._landed = np.convolve(~plain & (log.actions >= 0), after)[: len(log)] == 0

    def keep_to_the_ground(self) -> None:
        """Leave out the rows soon after any other button.

        A game that is mostly seen from above may have scenes seen from the side, with jumps.
        """
        self.way, self.still = self.way * self._landed, self.still & self._landed

    def fit(self, values: Values) -> AxisFit:
        return self.fit_moves(change(values))

    def fit_moves(self, moves: Values, bar: float = 0) -> AxisFit:
        """How well those moves follow the axis. If they cannot score over ``bar``, they get 0."""
        onward = moves * self.way
        agree = onward > 0
        right, wrong = int(np.count_nonzero(agree)), int(np.count_nonzero(onward < 0))
        if right * 1.25 - wrong <= bar:
            return AxisFit(right, wrong, 0)
        usual = np.median(onward[agree])
        good = agree & (onward <= _LEAP * usual) & (onward * _CRAWL >= usual)
        right = int(np.count_nonzero(good))
        wrong = int(np.count_nonzero((onward != 0) & ~good) + np.count_nonzero(moves[self.still]))
        # Among numbers that all go the right way, the true one keeps pace with the sprite.
        seen = good & (self.sprite * self.way > 0)
        pace = np.abs(moves[seen] / self.sprite[seen])
        even = (np.abs(pace / np.median(pace) - 1) < 0.35).sum() if seen.any() else 0
        return AxisFit(right, wrong, float(right - wrong + even / 4))

    def wraps(self, moves: Values) -> int:
        """How often a walk takes a number back by a byte's range, while the picture goes on."""
        back = -moves * self.way
        calm = self.log.stirs < pictures.CUT
        return int(np.count_nonzero((back > _PAGE * 7 / 8) & (back < _PAGE) & calm))

    def per_pixel(self, values: Values) -> float | None:
        moves = change(values)
        seen = (moves * self.way > 0) & (self.sprite * self.way > 0)
        return float(np.median(moves[seen] / self.sprite[seen])) if seen.sum() > 5 else None


def _sprites(log: TripLog, along: str, way: Values, wanted: str) -> Values:
    """The moves in pixels, scroll included, of the sprites that go ``way`` along an axis.

    The best is first. The player may be any of them, since its place in the table can change.
    """
    x, y = log.take(memory.SPRITES_X), log.take(memory.SPRITES_Y)
    shown = memory.on_screen(x, y)
    shown &= np.roll(shown, -1, axis=0)
    moves = {
        axis: wrapped(change(places + log.take([scroll]))) * shown
        for axis, places, scroll in (("x", x, memory.SCROLL_X), ("y", y, memory.SCROLL_Y))
    }
    scores = way @ np.sign(moves[along])
    order = np.argsort(-scores, kind="stable")
    return moves[wanted][:, order[: 1 + (scores[order[1:]] > scores.max() / 4).sum()]].astype(int)


def find_position(
    log: TripLog, controls: Controls, axis: str, x: Reading | None = None
) -> Sum | None:
    """The number that best follows an axis, if any. ``x``, if it is known, helps to find ``y``."""
    log = log.sample(_SAMPLE)
    target = Axis(log, controls, axis, x)
    usable = memory.IS_RAM & ~_copy_of_the_sprites(log)
    beside = x.parts[0][1] if isinstance(x, Sum) else None
    best = _best(target, usable, beside) or _best(target, memory.IS_RAM & ~usable, beside)
    if best is None and x and not target.falls:
        target.keep_to_the_ground()
        best = _best(target, usable, beside)
    if best is None:
        return None
    if x and not target.falls:
        # Where battles take most of the time, their menu's cursor follows up and down best of all.
        across = change(x(log)) * pressed(log, controls, "x") > 0
        walking = np.convolve(across, np.ones(_AROUND), "same") > 0
        if walking[change(best(log)) * target.way > 0].mean() < _ON_A_WALK:
            target.way = target.way * walking
            best = _best(target, usable, beside) or best
    finer = target.per_pixel(best(log)) or 1
    return best._replace(divisor=2 ** round(np.log2(finer))) if finer >= 3 else best


def _best(target: Axis, usable: Mask, beside: Number | None) -> Sum | None:
    log = target.log
    columns = _shortlist(target, target.way, usable, _SHORTLIST)
    singles = {number: target.fit(number(log)) for number in map(_alone, _numbers(log, columns))}
    if not singles:
        return None
    ranked = sorted(singles, key=lambda number: -singles[number].score)
    top = singles[ranked[0]].score
    if top <= 0:
        return None
    nearly = _NEARLY_IN_A_JUMP if target.falls else _NEARLY
    # Of one address's forms only the best counts. Of copies, the likeliest is the one beside x.
    close = [number for number in ranked if singles[number].score >= nearly * top]
    rivals = _one_for_each_address(close)
    best = min(rivals, key=lambda number: _distance(number.parts[0][1], beside))
    fit, bar = singles[best], top * (2 - nearly) + 3
    for first in _one_for_each_address(ranked)[:_FIRST_PARTS]:
        for both, moves in _sums(target, first, usable):
            if (trial := target.fit_moves(moves, bar)).score > bar:
                best, fit, bar = both, trial, trial.score
    if target.wraps(change(best(log))) >= _LEAST_WRAPS:
        best, fit = _unwrapped(target, best, fit, usable)
    return best if fit.holds and len(np.unique(best(log))) > 2 else None


def _unwrapped(target: Axis, best: Sum, fit: AxisFit, usable: Mask) -> tuple[Sum, AxisFit]:
    """A like position that does not wrap, as a scroll in pixels does, making two places one."""
    bar, wrapping, offsets = fit.score * _NEARLY_UNWRAPPED, best(target.log), target.log.offsets
    for part in best.parts:
        for both, moves in _sums(target, _alone(part), usable, _SHORTLIST):
            trial = target.fit_moves(moves, bar)
            if trial.score <= bar or not trial.holds or target.wraps(moves) >= _LEAST_WRAPS:
                continue
            apart = both(target.log) - wrapping
            apart -= np.repeat(apart[offsets[:-1]], np.diff(offsets))  # each level has its origin
            if (np.abs(wrapped(apart)) <= _BLOCK).mean() > _MOSTLY:
                best, fit, bar = both, trial, trial.score
    return best, fit


def _alone(part: tuple[int, Number]) -> Sum:
    return Sum((part,))


def _shortlist(target: Axis, way: Values, usable: Mask, count: int) -> list[int]:
    """The bytes that change with the directions, or go their way, and otherwise rest."""
    log = target.log
    resting = log.tally(target.still * 1.0) / max(1, target.still.sum()) * np.abs(way).sum()
    found: set[int] = set()
    for score in (log.tally(np.abs(way)), np.abs(log.tally(way, signed=True))):
        net = (score - resting) * usable
        best = np.argsort(-net, kind="stable")[:count]
        found.update(best[net[best] > 0].tolist())
    return sorted(found)


def _numbers(log: TripLog, columns: list[int]) -> list[tuple[int, Number]]:
    """Every way to read those bytes, with either sign, the plainest first."""
    forms = (
        Number(column - back, size, order, signed)
        for size, order in ((1, "little"), (2, "little"), (2, "big"))
        for signed in (False, True)
        for column in columns
        for back in range(size)
    )
    numbers = [number for number in dict.fromkeys(forms) if number.exists]
    log.keep([column for number in numbers for column in number.columns])
    numbers = [number for number in numbers if not number.signed or number(log).min() < 0]
    return [(sign, number) for sign in (1, -1) for number in numbers]


def _one_for_each_address(ranked: list[Sum]) -> list[Sum]:
    kept, taken = [], set[int]()
    for candidate in ranked:
        if taken.isdisjoint(columns := candidate.parts[0][1].columns):
            kept.append(candidate)
            taken.update(columns)
    return kept


def _distance(number: Number, beside: Number | None) -> float:
    return 0 if beside is None else min(abs(number.column - beside.column), 64)


def _sums(
    target: Axis, first: Sum, usable: Mask, count: int = _SECOND_PARTS
) -> Iterator[tuple[Sum, Values]]:
    """Sums with a second part that moves where the first does not, each with its moves."""
    ((sign, number),) = first.parts
    ours = change(first(target.log))
    unexplained = target.way * (ours * target.way <= 0)
    just_moved = np.roll((target.way != 0) & (unexplained == 0), 1) & (target.way != 0)
    columns = _shortlist(target, unexplained, usable, count)
    for other_sign, other in _numbers(target.log, columns):
        if other.order != "little" or not set(other.columns).isdisjoint(number.columns):
            continue
        values = other(target.log)
        theirs = other_sign * change(values)
        # A menu's cursor follows the directions too, but never takes over in mid-walk.
        if np.count_nonzero(theirs[just_moved]) < _LEAST_HANDOVERS:
            continue
        # A timer does, while the player is stunned, but it runs whatever is pressed.
        by_itself = (theirs != 0) & (ours == 0) & (target.log.actions >= 0)
        if (theirs * target.aim > 0)[by_itself].sum() < LEAST_SHARE * by_itself.sum():
            continue
        # Sprites are drawn a frame late, so the position less its speed fits them best of all.
        if _is_the_speed(values, ours, target):
            continue
        for weight in _WEIGHTS:
            yield Sum(((sign, number), (other_sign * weight, other))), ours + weight * theirs
            if weight > 1:
                yield Sum(((other_sign, other), (sign * weight, number))), theirs + weight * ours


def _is_the_speed(values: Values, moves: Values, target: Axis) -> bool:
    """Whether a number's size tells which way the move before it went."""
    rows = np.flatnonzero(target.way[:-1] != 0)
    after, ways = values[rows + 1], np.sign(moves[rows])
    return bool(np.ptp(after) and np.ptp(ways) and abs(np.corrcoef(after, ways)[0, 1]) > _TELLS)


def _copy_of_the_sprites(log: TripLog) -> Mask:
    """The columns in which the game builds its sprite table, which hold screen coordinates."""
    firsts = np.stack([trip.first for trip in log.trips[-20:]])
    table = firsts[:, None, memory.SPRITES : memory.SPRITES_Y[-1] + 4]
    pages = firsts[:, : memory.SPRITES].reshape(len(firsts), -1, _PAGE)[:, :, : table.shape[2]]
    same = ((pages == table) & (table != 0)).sum(axis=(0, 2)) > 0.5 * np.count_nonzero(table)
    copy = np.zeros(memory.COLUMNS, bool)
    copy[: memory.SPRITES] = (same[:, None] & (np.arange(_PAGE) < table.shape[2])).ravel()
    return copy
