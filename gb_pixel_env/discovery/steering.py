"""Finding what the buttons steer: a position where there is one, or else a cursor or some pieces.

Each moment is played again with each button, which shows the bytes that buttons change. Most are
mere effects, such as a sprite's place. So each is overwritten, to see whether the game obeys.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import OPPOSITE
from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.camera import Weights, find_camera, power_of_two
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber, Recording
from gb_pixel_env.discovery.memory import Bytes, Mask, Number, Sum, Values, wrapped
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.emulators import EmulatorHung
from gb_pixel_env.games.script import Press

AXES = {"x": ("left", "right"), "y": ("up", "down")}
MOMENTS, HOLD, REST, _EVERY = 20, 18, 42, 6  # the last three are frames
_HELD = HOLD // _EVERY  # the look by which a held button has had its effect
_SHORTLIST, _TRIALS = 40, 3  # bytes that are overwritten for one question; moments for each
_NEAR = 3  # pixels, since sprites are drawn a frame late and some walks bob
_LEAP = 4  # times as far as a held direction goes
_HALF_A_BYTE = 128
_HEADINGS = 8
_HEADED = "Up and down move it while the player faces along it, and the game obeys it."
_DRAWN = Press(None, 0, 3)  # a game shows what its memory says within this time

Donor = tuple[int, str, dict[int, int]]  # a moment, a button, and the values that it gives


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


def way_of(chord: str | None, axis: str) -> int:
    """-1, 0 or 1: the way along an axis that a chord points."""
    less, more = (name in (chord or "").split("&") for name in AXES[axis])
    return more - less


def find_steering(
    prober: InputProber, states: Sequence[bytes], buttons: Sequence[str], log: TripLog
) -> Steering:
    """Try the directions and those other buttons from those saved moments.

    ``log`` is longer play, which shows where a byte runs over into another.
    """
    trials = _Trials(prober, states, (*DIRECTIONS, *buttons), log)
    if (heading := trials.heading()) and (both := trials.by_heading()):
        evidence = dict.fromkeys(AXES, _HEADED)
        return Steering(both[0], both[1], (heading,), None, True, trials.reacts, evidence)
    found = {axis: best for axis in AXES if (best := trials.coordinate(axis))}
    placed = [column for number, _ in found.values() for column in number.columns]
    jump, others = None, functools.cache(lambda: trials.pieces(placed))
    # Where left and right put pieces in new places, what seems to jump is a cursor or a slide.
    sideways = not placed and trials.reacts.issuperset(AXES["x"])
    slides = sideways and trials.answer_directions(others())
    if "y" not in found and not slides and (height := trials.height(placed)):
        found["y"], jump = height, trials.strongest(height[0])
    pieces = () if len(found) == len(AXES) or jump else others()
    x, y = (found[axis][0] if axis in found else None for axis in AXES)
    evidence = {axis: words for axis, (_, words) in found.items()}
    rests = bool(placed) or trials.answer_directions(pieces)
    numbers = tuple(Sum.of(Number(column)) for column in pieces if rests)
    return Steering(x, y, numbers, jump, rests, trials.reacts, evidence)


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


def _best(merits: NDArray[Any], count: int = _SHORTLIST) -> list[int]:
    """The columns with the most merit, of those that have any."""
    merits = merits * memory.IS_VARIABLE[: len(merits)]
    columns = np.argsort(-merits, kind="stable")[:count]
    return list(columns[merits[columns] > 0].tolist())


def _in_pixels(weights: Weights) -> Sum:
    finest = min(1, *map(abs, weights.values()))
    return Sum.joined(((int(k / finest), at) for at, k in weights.items()), int(1 / finest))


class _Trials:
    """Each moment's film with no button and with each button, and the experiments on its bytes."""

    def __init__(
        self, prober: InputProber, states: Sequence[bytes], buttons: Sequence[str], log: TripLog
    ) -> None:
        self._prober, self._states, self._buttons, self._log = prober, states, buttons, log
        self._in_play = (log.actions >= 0) & ~Motion.around(Motion(log, (None, None)).cuts, 1)
        films = [
            [prober.film(state, button, HOLD, HOLD + REST, _EVERY) for button in (None, *buttons)]
            for state in states
        ]
        # By moment, button, look and column.
        rows, frames = (np.array([[film[i] for film in row] for row in films]) for i in (0, 1))
        self._rows, self._idle, self._pressed = rows, rows[:, :1], rows[:, 1:]
        self._frames = frames
        self._shown = (frames[:, 1:] != frames[:, :1]).any(axis=(2, 3, 4))
        self._changed = (self._pressed != self._idle).any(axis=2)
        self.reacts = frozenset(itertools.compress(buttons, self._shown.any(axis=0)))
        self._least = int(self._shown.any(axis=1).sum()) // 2  # looks that are enough to go by
        self._plain = functools.cache(lambda at, press: prober.record(states[at], [press]))

    def _effects(self, number: Sum) -> Values:
        """By moment, button and look, how much larger the number is than with no button."""
        values = number(Recording(self._rows.reshape(-1, memory.COLUMNS), self._rows))
        values = values.reshape(self._rows.shape[:-1])
        return np.asarray(values[:, 1:] - values[:, :1])

    def _donors(self, columns: Sequence[int], usable: Any = True) -> Iterator[Donor]:
        """A few moments, each with a button that changes those bytes, and the values it gives.

        Args:
            usable: By moment and button.
        """
        changes = self._changed[..., columns].any(axis=2) & self._shown & usable
        moments = np.flatnonzero(changes.any(axis=1))
        for moment in moments[:: max(len(moments) // _TRIALS, 1)][:_TRIALS].tolist():
            rows = self._pressed[moment][..., columns]
            differ = (rows != self._idle[moment, 0, 0, columns]).any(axis=-1)
            for button, look in sorted(
                np.argwhere(differ & changes[moment, :, None]).tolist(),
                key=lambda at: abs(at[1] - _HELD),
            )[:1]:
                values = dict(zip(columns, rows[button, look].tolist(), strict=True))
                yield moment, self._buttons[button], values

    def _with(self, moment: int, values: dict[int, int], press: Press) -> tuple[Recording, ...]:
        """One press after those values are written, and the same without. A crash is no change."""
        plain = self._plain(moment, press)
        with contextlib.suppress(EmulatorHung):
            return self._prober.record(self._states[moment], [press], values), plain
        return plain, plain

    def _is_obeyed(self, column: int, donors: Iterable[Donor], *, visibly: bool) -> bool:
        """Whether the game mostly goes on from an overwritten byte, and does not work it out."""

        def goes_on(moment: int, button: str, values: dict[int, int]) -> bool:
            played, plain = self._with(moment, values, Press(button, _EVERY, REST))
            shown = (played.frames != plain.frames).any() or not visibly
            is_used = played.take([*values])[0].tolist() != [*values.values()]
            return bool(shown and is_used and played.memory[0, column] != plain.memory[0, column])

        votes = 0
        for moment, button, values in donors:
            tried = dict.fromkeys((OPPOSITE.get(button, button), button))
            votes += 1 if any(goes_on(moment, name, values) for name in tried) else -1
            if abs(votes) > 1:
                break
        return votes > 0

    def coordinate(self, axis: str) -> tuple[Sum, str] | None:
        """The number that best follows an axis's directions, of those that the game obeys.

        A place on the screen stands still while the view scrolls, so it may need a second part.
        """
        ways = np.array([way_of(name, axis) for name in DIRECTIONS])

        def onward(number: Sum) -> Values:
            """By moment and direction, how far it went that way. A move across is negative."""
            ends = self._effects(number)[:, : len(ways), _HELD]
            return np.where(ways, ends * ways, -np.abs(ends))

        def merit(number: Sum) -> float:
            """It should go the right way, at an even pace, and be no longer than it must."""
            moves, speed = onward(number), self._speed(number)
            even = (_LEAP * np.abs(moves - speed) <= speed).sum() / 2
            leaps = self._leaps(number, _LEAP * speed)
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
            usual = np.zeros_like(self._shown)
            usual[:, : len(ways)] = (2 * onward(number) >= self._speed(number)) & (
                own[leading] != 0
            )
            return self._is_obeyed(leading, self._donors(number.columns, usual), visibly=False)

        numbers = [
            number
            for number in sorted(self._followers(agreement), key=merit, reverse=True)
            if np.sign(onward(number)).sum() >= self._least
            and (onward(number) > 0).any(0).sum() > 1
        ]
        if (best := next(filter(is_obeyed, numbers), None)) is None:
            return None
        best = self._finer(best)
        pixel = int(power_of_two(max(self._speed(best) / HOLD, 1)))  # it may count parts of one
        best = best._replace(divisor=pixel if pixel > 2 else 1)
        if camera := find_camera(self._log, self._in_play, axis):
            stands = _LEAP * np.abs(onward(best)) < self._speed(best)
            if (2 * onward(_in_pixels(camera))[stands] >= self._speed(best)).sum() > _TRIALS:
                ((sign, number),) = best.parts
                places = enumerate(number.columns[:: 1 if number.order == "little" else -1])
                best = _in_pixels(camera | {at: sign * 256**i / best.divisor for i, at in places})
        return best, (
            f"It followed {' and '.join(AXES[axis])} in {(onward(best) > 0).sum()} of its "
            f"{np.count_nonzero(onward(best))} changes, and the game obeys when it is overwritten."
        )

    def _followers(self, merits: Callable[[Values], Values]) -> Iterator[Sum]:
        """The numbers of one or two bytes with most merit, or most against them.

        Args:
            merits: Of each column, given its effects by moment and direction.
        """
        rows = self._rows[:, : 1 + len(DIRECTIONS), _HELD].astype(int)
        low, high = (rows[:, 1:, part] - rows[:, :1, part] for part in np.s_[:-1, 1:])
        forms = (1, "little", low), (2, "little", low + 256 * high), (2, "big", 256 * low + high)
        for size, order, effects in forms:
            for column in _best(np.abs(signed := merits(effects))):
                if (number := Number(column, size, order)).exists:
                    yield Sum(((int(np.sign(signed[column])), number),))

    def heading(self) -> Sum | None:
        """A byte that left and right take round a small circle, and up and down leave alone."""
        rows = self._rows[:, : 1 + len(DIRECTIONS), _HELD].astype(int)
        up, down, left, right = effects = (rows[:, 1:] - rows[:, :1]).swapaxes(0, 1)
        turns = ((left * right != 0) & (left != right)).sum(axis=0)
        is_round = (left * right > 0).any(axis=0) & (np.abs(effects).max(axis=(0, 1)) < _HEADINGS)
        columns = _best((turns - self._least) * is_round * ~(up | down).any(axis=0))
        obeyed = (at for at in columns if self._is_obeyed(at, self._donors([at]), visibly=True))
        return next((Sum.of(Number(column)) for column in obeyed), None)

    def by_heading(self) -> list[Sum]:
        """x and y, for a player with a heading. Up then moves one or the other."""

        def merits(effects: Values) -> Values:
            up, down, *turns = effects.swapaxes(0, 1)
            steps = np.count_nonzero([up, down], axis=(0, 1)) - 2 * (up * down > 0).sum(axis=0)
            return np.asarray(np.maximum(steps - 2 * np.count_nonzero(turns, axis=(0, 1)), 0))

        def steps(number: Sum) -> Mask:
            """By moment and button, whether it went its usual way."""
            return np.asarray(np.abs(self._effects(number)[..., _HELD]) == self._speed(number))

        def merit(number: Sum) -> tuple[int, float]:
            up, down = self._effects(number)[:, :2, _HELD].T  # a low byte may run over either way
            return int(steps(number).sum() - 2 * (up * down > 0).sum()), -self._speed(number) * len(
                number.columns
            )

        found = list[Sum]()
        for number in sorted(self._followers(merits), key=merit, reverse=True):
            moves, columns = steps(number), number.columns
            if moves.sum() < _TRIALS or len(found) == len(AXES):
                break
            if not any((moves.any(axis=1) & steps(other).any(axis=1)).any() for other in found):
                tests = ((at, self._donors(columns, moves)) for at in columns)
                found += [number] * any(self._is_obeyed(*test, visibly=False) for test in tests)
        return sorted(found, key=lambda number: number.columns) * (len(found) == len(AXES))

    def _finer(self, coarse: Sum) -> Sum:
        """A byte with the one below it, if together they count the steps between its own."""
        ((sign, number),) = coarse.parts
        both = Sum(((sign, Number(number.column - 1, 2)),))
        if number.bytes > 1 or not both.parts[0][1].exists:
            return coarse
        ours, theirs = (
            np.sign(np.diff(self._effects(part)[:, : len(DIRECTIONS), : _HELD + 1], prepend=0))
            for part in (both, coarse)
        )
        way = np.sign(theirs.sum(axis=2, keepdims=True))
        gained = (ours * way).sum() - (theirs * way).sum()
        return both if _LEAP * gained > np.count_nonzero(theirs) else coarse

    def _speed(self, number: Sum) -> float:
        """How far a held direction takes it, when nothing is in the way."""
        ends = np.abs(self._effects(number)[:, : len(DIRECTIONS), _HELD])
        return float(np.quantile(ends[ends > 0], 0.7)) if ends.any() else 1

    def _leaps(self, number: Sum, most: float) -> int:
        """How often it moves by over ``most`` while the picture hardly does, as on running over."""
        moves = np.abs(np.diff(number(self._log), append=0))
        return int(((moves > most) & self._in_play).sum())

    def height(self, beside: Sequence[int]) -> tuple[Sum, str] | None:
        """The sum that best foretells a jump, of the bytes that move a sprite when overwritten.

        Those are sought among the bytes that go out and back, and those ``beside`` x. A place
        on the screen also needs one that follows the view.
        """
        steps = np.diff(wrapped(self._pressed - self._idle), axis=2, prepend=0)
        arcs = np.minimum((steps > 0).sum(axis=2), (steps < 0).sum(axis=2)) > 1
        jumps = [name not in AXES["x"] for name in self._buttons]
        neighbours = [at for column in beside for at in range(column - 4, column + 5)]
        parts = list(filter(None, [find_camera(self._log, self._in_play, "y")]))
        for column in dict.fromkeys([*neighbours, *_best(arcs[:, jumps].sum(axis=(0, 1)))]):
            scales = []
            for moment, _, values in self._donors([column]):
                moves = _sprite_moves(*(film.memory for film in self._with(moment, values, _DRAWN)))
                if len(far := moves[np.abs(moves) >= _NEAR]) and np.median(far):
                    change = values[column] - int(self._idle[moment, 0, 0, column])
                    scales.append(power_of_two(np.median(far) / change))
            if scales:  # a view that follows at once can mislead, and most count whole pixels
                parts += [{column: k} for k in dict.fromkeys([max(scales, key=scales.count), 1])]
        moves = _sprite_moves(self._pressed, self._idle)
        moves[:, np.logical_not(jumps)] = 0

        def tally(weights: Weights) -> tuple[int, int]:
            foretold: Any = sum(k * self._effects(Sum.of(Number(at))) for at, k in weights.items())
            error = np.abs(moves - foretold[..., None])
            right = ((error <= _NEAR + np.abs(moves) // 4) & (moves != 0)).any(axis=-1)[:, jumps]
            far = np.abs(foretold[:, jumps]) >= _NEAR
            return int((right & far).sum()), int((~right & far).sum())

        def joined(weights: Weights) -> tuple[int, Sum]:
            """With its leaps. A byte that runs over takes the next for its high one."""
            longer = ({at + 1: 256 * k} | weights for at, k in weights.items())
            sums = map(_in_pixels, (weights, *longer))
            return min(((self._leaps(at, _HALF_A_BYTE), at) for at in sums), key=lambda at: at[0])

        good = []
        for some in itertools.chain(*(itertools.combinations(parts, count) for count in (1, 2, 3))):
            right, wrong = tally(weights := functools.reduce(operator.or_, some))
            if (merit := right - wrong - self._least * len(some)) > 0:
                good.append((merit, right, wrong, weights))
        if not good:
            return None
        good = sorted(good, key=lambda each: -each[0])[:_SHORTLIST]
        _, right, wrong, best = max(good, key=lambda each: each[0] - 2 * joined(each[-1])[0])
        return joined(best)[1], (
            f"Overwriting it moves a sprite, whose jumps it foretold in {right} of "
            f"{right + wrong} looks."
        )

    def strongest(self, number: Sum) -> str:
        """The button that most often changes a number."""
        return self._buttons[int(np.count_nonzero(self._effects(number), axis=(0, 2)).argmax())]

    def answer_directions(self, columns: Sequence[int]) -> bool:
        """Whether a direction mostly changes some of those bytes, and the picture once only.

        A snake's heading is such a byte too, but what it changes goes on moving.
        """
        ways = len(DIRECTIONS)
        early, late = (
            self._frames[:, 1 : 1 + ways, look] != self._frames[:, :1, look]
            for look in (-1 - _HELD, -1)
        )
        both, either = ((mask).sum(axis=(2, 3)) for mask in (early & late, early | late))
        changed = self._changed[:, :ways][..., list(columns)].any(axis=-1) & (either > 0)
        return bool(2 * (changed & (3 * both > 2 * either)).sum() > changed.sum())

    def pieces(self, placed: Sequence[int]) -> list[int]:
        """The bytes that rest when left alone, and that the game obeys when they are overwritten.

        Going to and fro twice must leave one as once does, unlike a counter or a throw of dice.
        """
        drifts = (np.ptp(self._idle[:, 0], axis=1) > 0).sum(axis=0)
        strays, moved = np.zeros((2, memory.COLUMNS))
        for state, pair in zip(self._states, itertools.cycle(AXES.values())):
            presses = [Press(way, HOLD // 2, 2 * REST) for way in pair * 2]
            rows = self._prober.record(state, presses).memory
            strays, moved = strays + (rows[1] != rows[3]), moved + (np.ptp(rows, axis=0) > 0)
        changed = self._pressed[:, :, -1] != self._idle[:, :, -1]
        seen, unseen = (changed[mask].sum(axis=0) for mask in (self._shown, ~self._shown))
        resting = (2 * drifts < len(self._states)) & (2 * strays <= moved)
        merits = (seen - unseen) * resting * ~memory.copy_of_the_sprites(self._idle[:, 0, -1])
        merits[list(placed)] = 0
        columns = _best(merits - 1, 3 * _SHORTLIST)
        return [at for at in columns if self._is_obeyed(at, self._donors([at]), visibly=True)]
