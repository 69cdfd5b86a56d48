"""Moments of play, each played again with each button, and the experiments on their bytes.

That shows the bytes that buttons change. Most are mere effects, such as a sprite's place. So each
is overwritten, to see whether the game obeys.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.controls import OPPOSITE
from gb_pixel_env.discovery import memory
from gb_pixel_env.discovery.camera import find_camera
from gb_pixel_env.discovery.input_prober import DIRECTIONS, InputProber, Recording
from gb_pixel_env.discovery.memory import Number, Sum, Values
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.emulators import EmulatorHung
from gb_pixel_env.games.script import Press

HOLD, REST, _EVERY = 18, 42, 6  # frames
HELD = HOLD // _EVERY  # the look by which a held button has had its effect
SHORTLIST, TRIALS = 40, 3  # bytes that are overwritten for one question; moments for each
Donor = tuple[int, str, dict[int, int]]  # a moment, a button, and the values that it gives


def best_columns(merits: NDArray[Any], count: int = SHORTLIST) -> list[int]:
    """The columns with the most merit, of those that have any."""
    merits = merits * memory.IS_VARIABLE[: len(merits)]
    columns = np.argsort(-merits, kind="stable")[:count]
    return list(columns[merits[columns] > 0].tolist())


class Trials:
    """Each moment's film with no button and with each button.

    Args:
        log: Longer play, which shows where a byte runs over into another.

    Attributes:
        rows: Memory, by moment, button, look and column. The first button is none, and ``idle``
            has only that, ``pressed`` the rest. ``frames`` has the screens likewise.
        shown: By moment and button, whether the picture changed. ``changed`` is for each column.
        held: By moment, direction and column, what holding that direction adds to the byte.
        reacts: The buttons that ever changed the picture.
        camera: Gives an axis's, if it has one.
        least: How many looks are enough to go by.
    """

    def __init__(
        self, prober: InputProber, states: Sequence[bytes], buttons: Sequence[str], log: TripLog
    ) -> None:
        self.prober, self.states, self.buttons, self.log = prober, states, buttons, log
        self.in_play = (log.actions >= 0) & ~Motion.around(Motion(log, (None, None)).cuts, 1)
        films = [
            [prober.film(state, button, HOLD, HOLD + REST, _EVERY) for button in (None, *buttons)]
            for state in states
        ]
        rows, frames = (np.array([[film[i] for film in row] for row in films]) for i in (0, 1))
        self.rows, self.idle, self.pressed = rows, rows[:, :1], rows[:, 1:]
        self.frames = frames
        self.shown = (frames[:, 1:] != frames[:, :1]).any(axis=(2, 3, 4))
        self.changed = (self.pressed != self.idle).any(axis=2)
        held = rows[:, : 1 + len(DIRECTIONS), HELD].astype(int)
        self.held = held[:, 1:] - held[:, :1]
        self.reacts = frozenset(itertools.compress(buttons, self.shown.any(axis=0)))
        self.least = int(self.shown.any(axis=1).sum()) // 2
        self.camera = functools.cache(functools.partial(find_camera, log, self.in_play))
        self._plain = functools.cache(lambda at, press: prober.record(states[at], [press]))

    def effects(self, number: Sum) -> Values:
        """By moment, button and look, how much larger the number is than with no button."""
        values = number(Recording(self.rows.reshape(-1, memory.COLUMNS), self.rows))
        values = values.reshape(self.rows.shape[:-1])
        return np.asarray(values[:, 1:] - values[:, :1])

    def donors(
        self, columns: Sequence[int], usable: Any = True, count: int = TRIALS
    ) -> Iterator[Donor]:
        """A few moments, each with a button that changes those bytes, and the values it gives.

        Args:
            usable: By moment and button.
        """
        changes = self.changed[..., columns].any(axis=2) & self.shown & usable
        moments = np.flatnonzero(changes.any(axis=1))
        for moment in moments[:: max(len(moments) // count, 1)][:count].tolist():
            rows = self.pressed[moment][..., columns]
            differ = (rows != self.idle[moment, 0, 0, columns]).any(axis=-1)
            for button, look in sorted(
                np.argwhere(differ & changes[moment, :, None]).tolist(),
                key=lambda at: abs(at[1] - HELD),
            )[:1]:
                values = dict(zip(columns, rows[button, look].tolist(), strict=True))
                yield moment, self.buttons[button], values

    def overwritten(
        self, moment: int, values: dict[int, int], press: Press
    ) -> tuple[Recording, ...]:
        """One press after those values are written, and the same without. A crash is no change."""
        plain = self._plain(moment, press)
        with contextlib.suppress(EmulatorHung):
            return self.prober.record(self.states[moment], [press], values), plain
        return plain, plain

    def is_obeyed(self, column: int, donors: Iterable[Donor], *, visibly: bool) -> bool:
        """Whether the game goes on from an overwritten byte, at two of those moments.

        A byte that it works out never lasts. But a busy game, in mid-update, may lose any write.
        """

        def goes_on(moment: int, button: str, values: dict[int, int]) -> bool:
            played, plain = self.overwritten(moment, values, Press(button, _EVERY, REST))
            shown = (played.frames != plain.frames).any() or not visibly
            is_used = played.take([*values])[0].tolist() != [*values.values()]
            return bool(shown and is_used and played.memory[0, column] != plain.memory[0, column])

        left = list(donors)
        needed = min(len(left), 2) or 1
        while 0 < needed <= len(left):
            moment, button, values = left.pop(0)
            tried = dict.fromkeys((OPPOSITE.get(button, button), button))
            needed -= any(goes_on(moment, name, values) for name in tried)
        return not needed

    def followers(self, merits: Callable[[Values], Values]) -> Iterator[Sum]:
        """The numbers of one or two bytes with most merit, or most against them.

        Args:
            merits: Of each column, given its effects by moment and direction.
        """
        low, high = self.held[..., :-1], self.held[..., 1:]
        forms = (1, "little", low), (2, "little", low + 256 * high), (2, "big", 256 * low + high)
        for size, order, effects in forms:
            for column in best_columns(np.abs(signed := merits(effects))):
                if (number := Number(column, size, order)).exists:
                    yield Sum(((int(np.sign(signed[column])), number),))

    def speed(self, number: Sum) -> float:
        """How far a held direction takes it, when nothing is in the way."""
        ends = np.abs(self.effects(number)[:, : len(DIRECTIONS), HELD])
        return float(np.quantile(ends[ends > 0], 0.7)) if ends.any() else 1

    def leaps(self, number: Sum, most: float) -> int:
        """How often it moves by over ``most`` while the picture hardly does, as on running over."""
        moves = np.abs(np.diff(number(self.log), append=0))
        return int(((moves > most) & self.in_play).sum())
