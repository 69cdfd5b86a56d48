"""How the explorer chooses actions on a trip: step by step, or at random with long holds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.discovery.input_prober import DIRECTIONS
from gb_pixel_env.discovery.label_set import Cell, LabelRow, LabelSet
from gb_pixel_env.discovery.steps import Move, Steps, StepWatcher, assume_the_way_back, path
from gb_pixel_env.observation import A

_AT_RANDOM, _STRAIGHT_ON, _READ_ON = 0.03, 0.8, 0.7
_USUAL_HOLD = 4  # decisions
_STUCK, _LONG_STUCK = 7, 16  # decisions in one cell
_MOST_DETOURS = 12


def can_step(label_set: LabelSet, controls: Controls) -> bool:
    """Whether a walk can go step by step, which needs a player that each direction moves."""
    return label_set.placed and not label_set.falls and {*DIRECTIONS, "a"} <= set(controls.actions)


class RandomWalk:
    """Holds random actions for a while, leaning one way. It needs no labels.

    Attributes:
        idle: The decisions since the cell last changed.
    """

    def __init__(self, controls: Controls, rng: np.random.Generator) -> None:
        self._controls, self._rng = controls, rng
        self._index = {name: i for i, name in enumerate(controls.actions)}
        self._cell: Cell | None = None
        self.idle = self._quiet = self._left = self._last = 0
        lean = str(rng.choice(DIRECTIONS))
        self._weights = np.array([self._weight(name.split("&"), lean) for name in controls.actions])

    def _weight(self, held: list[str], lean: str) -> float:
        if {"start", "select"} & set(held):
            return 0.01
        return 2.5 if lean in held else 1 if set(held) & set(DIRECTIONS) else 0.4

    def choose(self, label_row: LabelRow, *, stirred: bool) -> int | None:
        self.idle = self.idle + 1 if label_row.cell == self._cell else 0
        self._cell, self._quiet = label_row.cell, 0 if stirred or not self.idle else self._quiet + 1
        action = self._act(label_row, stirred=stirred)
        self._last = action or 0
        return action

    def _act(self, label_row: LabelRow, *, stirred: bool) -> int | None:
        stuck = self.idle > _STUCK and self.idle // _STUCK % 2  # or it may be a wall
        if stuck or (not label_row.free and self.idle):
            self._left = 0
            return self._read_on()
        self._left -= 1
        if self._left > 0 and (self.idle < 2 or self._controls.release == 0):
            return self._last
        action = int(self._rng.choice(len(self._weights), p=self._weights / self._weights.sum()))
        held = self._controls.as_button(action) < A or not self._controls.release
        self._left = int(self._rng.geometric(1 / _USUAL_HOLD)) if held else 1
        return action

    def _read_on(self) -> int:
        """Through text, menus and battles: mostly A, which must come up between presses."""
        if self._controls.release == 0 and self._controls.as_button(self._last) == A:
            name = NONE
        elif self._rng.random() < _READ_ON:
            name = "a"
        else:
            rare = ("start", "start") if self._quiet > _LONG_STUCK else ()
            name = str(self._rng.choice([*DIRECTIONS, "b", *rare]))
        return self._index.get(name, int(self._rng.integers(len(self._index))))


class FrontierWalk(RandomWalk):
    """Walks to the nearest step that nobody has tried, and presses A on whatever it bumps into.

    Args:
        beliefs: Where the directions lead. It keeps its own copy up to date.
    """

    def __init__(self, controls: Controls, rng: np.random.Generator, beliefs: Steps) -> None:
        super().__init__(controls, rng)
        self._steps, self._watcher = dict(beliefs), StepWatcher()
        self._way: list[Move] = []

    def _act(self, label_row: LabelRow, *, stirred: bool) -> int | None:
        watcher, last = self._watcher, self._controls.as_button(self._last)
        if outcome := watcher.see(label_row, stirred=stirred):
            self._steps[outcome.step] = outcome.end
            assume_the_way_back(self._steps, outcome)
            self._took(outcome.step)
        action: int | None
        if not label_row.free:
            action = self._read_on()
        elif watcher.step is not None:
            action = self._index["a"]
        elif self.idle > _STUCK or (last == A and stirred):  # a text box that no label tells of
            action = self._read_on()
        else:
            direction = self._direction(label_row.cell, last)
            action = None if direction is None else self._index[DIRECTIONS[direction]]
        if action is not None:
            watcher.press(label_row, self._controls.as_button(action))
        return action

    def _took(self, step: Move) -> None:
        pass

    def _direction(self, here: Cell, heading: int) -> int | None:
        if self._rng.random() > _AT_RANDOM and (way := self._follow(here, heading)) is not None:
            return way
        onward = heading < A and self._rng.random() < _STRAIGHT_ON
        return heading if onward else int(self._rng.integers(A))

    def _follow(self, here: Cell, heading: int) -> int | None:
        if not self._way or self._way[-1][0] != here:
            order: list[int] = self._rng.permutation(A).tolist()
            if self._rng.random() < _STRAIGHT_ON:
                order.sort(key=lambda direction: direction != heading)
            self._way = path(self._steps, here, order, self._wants)
        return self._way.pop()[1] if self._way else None

    def _wants(self, step: Move, end: Cell | None) -> bool:
        return end is None


class PathFollower(FrontierWalk):
    """Goes by the shortest known way to take each errand's step, and then to an area."""

    def __init__(
        self,
        controls: Controls,
        rng: np.random.Generator,
        beliefs: Steps,
        errands: Sequence[Move],
        area: Hashable,
    ) -> None:
        super().__init__(controls, rng, beliefs)
        self._beliefs, self._errands, self._area = beliefs, list(errands), area
        self._detours = 0

    def _took(self, step: Move) -> None:
        if self._errands[:1] == [step]:
            del self._errands[0]

    def _wants(self, step: Move, end: Cell | None) -> bool:
        if self._errands:
            return step == self._errands[0]
        return end is not None and end[0] == self._area

    def _direction(self, here: Cell, heading: int) -> int | None:
        if (direction := self._follow(here, heading)) is not None:
            return direction
        self._detours += 1  # somebody may have been standing in the way
        self._steps = dict(self._beliefs)
        return int(self._rng.integers(A)) if self._detours <= _MOST_DETOURS else None
