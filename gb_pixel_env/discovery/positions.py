"""Finding the player's position: along an axis, by a heading, or by its jumps."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.camera import Weights, power_of_two
from gb_pixel_env.discovery.input_prober import DIRECTIONS
from gb_pixel_env.discovery.memory import Bytes, Mask, Number, Sum, Values, wrapped
from gb_pixel_env.discovery.trials import HELD, HOLD, SHORTLIST, TRIALS, Trials, best_columns
from gb_pixel_env.games.script import Press

AXES = {"x": ("left", "right"), "y": ("up", "down")}
_NEAR = 3  # pixels, since sprites are drawn a frame late and some walks bob
_LEAP = 4  # times as far as a held direction goes
_HALF_A_BYTE, _HEADINGS = 128, 8
_DRAWN = Press(None, 0, 3)  # a game shows what its memory says within this time


def way_of(chord: str | None, axis: str) -> int:
    """-1, 0 or 1: the way along an axis that a chord points."""
    less, more = (name in (chord or "").split("&") for name in AXES[axis])
    return more - less


def find_coordinate(trials: Trials, axis: str) -> tuple[Sum, str] | None:
    """The number that best follows an axis's directions, of those that the game obeys.

    A place on the screen stands still while the view scrolls, so it may need a second part.
    """
    ways, camera = np.array([way_of(name, axis) for name in DIRECTIONS]), trials.camera(axis)

    def onward(number: Sum) -> Values:
        """By moment and direction, how far it went that way. A move across is negative."""
        ends = trials.effects(number)[:, : len(ways), HELD]
        return np.where(ways, ends * ways, -np.abs(ends))

    @functools.cache
    def merit(number: Sum) -> float:
        """It should go the right way, at an even pace, and be no longer than it must."""
        moves, speed = onward(number), trials.speed(number)
        even = (_LEAP * np.abs(moves - speed) <= speed).sum() / 2
        leaps = trials.leaps(number, _LEAP * speed)
        return float(np.sign(moves).sum() + even - 2 * leaps - len(number.columns))

    def agreement(effects: Values) -> Values:
        along = ways @ np.sign(effects).sum(axis=0)
        stray = np.count_nonzero(effects[:, ways == 0], axis=(0, 1))
        return np.asarray(np.sign(along) * np.maximum(np.abs(along) - stray, 0))

    def is_obeyed(number: Sum) -> bool:
        """By the byte that follows best, or a copy would pass by a stray byte beside it.

        It is tried where it goes its usual way, unhindered by a wall or by the view.
        """
        own = {at: onward(Sum.of(Number(at))) for at in number.columns}
        leading = max(own, key=lambda at: abs(np.sign(own[at]).sum()))
        usual = np.zeros_like(trials.shown)
        goes = 2 * onward(number) >= trials.speed(number)
        usual[:, : len(ways)] = goes & (own[leading] != 0)
        donors = trials.donors(number.columns, usual, 2 * TRIALS)
        return trials.is_obeyed(leading, donors, visibly=False)

    def whole(number: Sum) -> Sum:
        """In pixels, and with the camera if that goes on while the number stands."""
        pixel = int(power_of_two(max(trials.speed(number) / HOLD, 1)))  # it may count parts of one
        number = number._replace(divisor=pixel if pixel > 2 else 1)
        speed = trials.speed(number)
        stands = _LEAP * np.abs(onward(number)) < speed
        if not camera or (2 * onward(_in_pixels(camera))[stands] >= speed).sum() <= TRIALS:
            return number
        ((sign, own),) = number.parts
        places = enumerate(own.columns[:: 1 if own.order == "little" else -1])
        return _in_pixels(camera | {at: sign * 256**i / number.divisor for i, at in places})

    numbers = [
        number
        for number in trials.followers(agreement)
        if np.sign(onward(number)).sum() >= trials.least and (onward(number) > 0).any(0).sum() > 1
    ]
    numbers.sort(key=lambda number: max(merit(number), merit(whole(number))), reverse=True)
    if (best := next(filter(is_obeyed, numbers), None)) is None:
        return None
    best = whole(_finer(trials, best))
    return best, (
        f"It followed {' and '.join(AXES[axis])} in {(onward(best) > 0).sum()} of its "
        f"{np.count_nonzero(onward(best))} changes, and the game obeys when it is overwritten."
    )


def _finer(trials: Trials, coarse: Sum) -> Sum:
    """A byte with the one below it, if together they count the steps between its own."""
    ((sign, number),) = coarse.parts
    both = Sum(((sign, Number(number.column - 1, 2)),))
    if number.bytes > 1 or not both.parts[0][1].exists:
        return coarse
    ours, theirs = (
        np.sign(np.diff(trials.effects(part)[:, : len(DIRECTIONS), : HELD + 1], prepend=0))
        for part in (both, coarse)
    )
    way = np.sign(theirs.sum(axis=2, keepdims=True))
    gained = (ours * way).sum() - (theirs * way).sum()
    return both if _LEAP * gained > np.count_nonzero(theirs) else coarse


def find_heading(trials: Trials) -> Sum | None:
    """A byte that left and right take round a small circle, and up and down leave alone."""
    up, down, left, right = effects = trials.held.swapaxes(0, 1)
    turns = ((left * right != 0) & (left != right)).sum(axis=0)
    is_round = (left * right > 0).any(axis=0) & (np.abs(effects).max(axis=(0, 1)) < _HEADINGS)
    columns = best_columns((turns - trials.least) * is_round * ~(up | down).any(axis=0))
    obeyed = (at for at in columns if trials.is_obeyed(at, trials.donors([at]), visibly=True))
    return next((Sum.of(Number(column)) for column in obeyed), None)


def find_by_heading(trials: Trials) -> list[Sum]:
    """x and y, for a player with a heading. Up then moves one or the other."""

    def merits(effects: Values) -> Values:
        up, down, *turns = effects.swapaxes(0, 1)
        steps = np.count_nonzero([up, down], axis=(0, 1)) - 2 * (up * down > 0).sum(axis=0)
        return np.asarray(np.maximum(steps - 2 * np.count_nonzero(turns, axis=(0, 1)), 0))

    def steps(number: Sum) -> Mask:
        """By moment and button, whether it went its usual way."""
        return np.asarray(np.abs(trials.effects(number)[..., HELD]) == trials.speed(number))

    def merit(number: Sum) -> tuple[int, float]:
        up, down = trials.effects(number)[:, :2, HELD].T  # a low byte may run over either way
        shortness = -trials.speed(number) * len(number.columns)
        return int(steps(number).sum() - 2 * (up * down > 0).sum()), shortness

    found = list[Sum]()
    for number in sorted(trials.followers(merits), key=merit, reverse=True):
        moves, columns = steps(number), number.columns
        if moves.sum() < TRIALS or len(found) == len(AXES):
            break
        if not any((moves.any(axis=1) & steps(other).any(axis=1)).any() for other in found):
            tests = ((at, trials.donors(columns, moves)) for at in columns)
            found += [number] * any(trials.is_obeyed(*test, visibly=False) for test in tests)
    return sorted(found, key=lambda number: number.columns) * (len(found) == len(AXES))


def find_height(trials: Trials, beside: Sequence[int]) -> tuple[Sum, str] | None:
    """The sum that best foretells a jump, of the bytes that move a sprite when overwritten.

    Those are sought among the bytes that go out and back, and those ``beside`` x. A place
    on the screen also needs one that follows the view.
    """
    steps = np.diff(wrapped(trials.pressed - trials.idle), axis=2, prepend=0)
    arcs = np.minimum((steps > 0).sum(axis=2), (steps < 0).sum(axis=2)) > 1
    jumps = [name not in AXES["x"] for name in trials.buttons]
    neighbours = [at for column in beside for at in range(column - 4, column + 5)]
    parts = list(filter(None, [trials.camera("y")]))
    for column in dict.fromkeys([*neighbours, *best_columns(arcs[:, jumps].sum(axis=(0, 1)))]):
        scales = []
        for moment, _, values in trials.donors([column]):
            moves = _sprite_moves(
                *(film.memory for film in trials.overwritten(moment, values, _DRAWN))
            )
            if len(far := moves[np.abs(moves) >= _NEAR]) and np.median(far):
                change = values[column] - int(trials.idle[moment, 0, 0, column])
                scales.append(power_of_two(np.median(far) / change))
        if scales:  # a view that follows at once can mislead, and most count whole pixels
            parts += [{column: k} for k in dict.fromkeys([max(scales, key=scales.count), 1])]
    moves = _sprite_moves(trials.pressed, trials.idle)
    moves[:, np.logical_not(jumps)] = 0

    def tally(weights: Weights) -> tuple[int, int]:
        foretold: Any = sum(k * trials.effects(Sum.of(Number(at))) for at, k in weights.items())
        error = np.abs(moves - foretold[..., None])
        right = ((error <= _NEAR + np.abs(moves) // 4) & (moves != 0)).any(axis=-1)[:, jumps]
        far = np.abs(foretold[:, jumps]) >= _NEAR
        return int((right & far).sum()), int((~right & far).sum())

    def joined(weights: Weights) -> tuple[int, Sum]:
        """With its leaps. A byte that runs over takes the next for its high one."""
        longer = ({at + 1: 256 * k} | weights for at, k in weights.items())
        sums = map(_in_pixels, (weights, *longer))
        return min(((trials.leaps(at, _HALF_A_BYTE), at) for at in sums), key=lambda at: at[0])

    good = []
    for some in itertools.chain(*(itertools.combinations(parts, count) for count in (1, 2, 3))):
        right, wrong = tally(weights := functools.reduce(operator.or_, some))
        if (merit := right - wrong - trials.least * len(some)) > 0:
            good.append((merit, right, wrong, weights))
    if not good:
        return None
    good = sorted(good, key=lambda each: -each[0])[:SHORTLIST]
    _, right, wrong, best = max(good, key=lambda each: each[0] - 2 * joined(each[-1])[0])
    return joined(best)[1], (
        f"Overwriting it moves a sprite, whose jumps it foretold in {right} of "
        f"{right + wrong} looks."
    )


def _sprite_moves(ours: Bytes, theirs: Bytes) -> NDArray[np.int16]:
    """How far down the world each sprite of ``ours`` is from that of ``theirs``."""
    shown = [
        memory.on_screen(side[..., memory.SPRITES_X], side[..., memory.SPRITES_Y])
        for side in (ours, theirs)
    ]
    apart = ours - theirs
    return wrapped(apart[..., memory.SPRITES_Y] + apart[..., [memory.SCROLL_Y]]) * (
        shown[0] & shown[1]
    )


def _in_pixels(weights: Weights) -> Sum:
    finest = min(1, *map(abs, weights.values()))
    return Sum.joined(((int(k / finest), at) for at, k in weights.items()), int(1 / finest))
