"""How the explorer chooses buttons on a trip: towards the nearest step that nobody has tried."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable

import numpy as np

from gb_pixel_env.observation import A, B, Pixels

Cell = tuple[Hashable, ...]  # its first part is its area
Steps = dict[tuple[Cell, int], Cell]
_FORGOTTEN = 0.02  # of the steps, on each trip: a door that was shut may since have opened
_AT_RANDOM, _STRAIGHT_ON = 0.05, 0.8
_STIRRED = 2.0  # mean change of grey level, above which A is taken to have done something


def expected(steps: Steps, cell: Cell, direction: int) -> Cell | None:
    """Where a step is known to lead, or must, because three others go round to there."""
    if end := steps.get((cell, direction)):
        return end
    for aside in (direction ^ 2, direction ^ 3):
        way = [cell]
        for turn in (aside, direction, aside ^ 1):
            if (end := steps.get((way[-1], turn))) is None or end in way or end[0] != cell[0]:
                break
            way.append(end)
        else:
            return end
    return None


class Roamer:
    """
    Attributes:
        steps: Where it believes that each direction leads, including what this trip has shown.
        learnt: What this trip has shown.
    """

    def __init__(self, steps: Steps, seed: int) -> None:
        self._dice = np.random.default_rng([seed, 5])
        kept = self._dice.random(len(steps)) > _FORGOTTEN
        self.steps = {
            step: end for (step, end), keep in zip(steps.items(), kept, strict=True) if keep
        }
        self.learnt: Steps = {}
        self._last: tuple[Cell, int] | None = None
        self._bump: tuple[Cell, int] | None = None

    def choose(self, cell: Cell, stack: Pixels) -> int:
        """After a bump it tries A on what is in the way, for as long as that does something."""
        last, button = self._last, None
        if last and last[1] < A:
            self.steps[last] = self.learnt[last] = cell
            back = cell, last[1] ^ 1
            if cell != last[0] and cell[0] == last[0][0] and back not in self.steps:
                self.steps[back] = self.learnt[back] = last[0]  # until that proves wrong
            if cell == last[0]:
                self._bump, button = last, A
        elif last and np.abs(stack[-1].astype(int) - stack[-2]).mean() > _STIRRED:
            if self._bump:  # perhaps a text box stopped that step, and no wall
                self.learnt.pop(self._bump, None)
            button = A if self._dice.random() < _STRAIGHT_ON else None
        if button is None and self._dice.random() > _AT_RANDOM:
            button = self._towards_the_untried(cell, last[1] if last else None)
        if button is None:
            onward = last and last[1] < A and self._dice.random() < _STRAIGHT_ON
            button = last[1] if last and onward else int(self._dice.integers(B + 1))
        self._last = cell, button
        return button

    def _towards_the_untried(self, here: Cell, heading: int | None) -> int | None:
        order: list[int] = self._dice.permutation(A).tolist()
        if self._dice.random() < _STRAIGHT_ON:
            order.sort(key=lambda direction: direction != heading)
        queue, seen = deque[tuple[Cell, int | None]]([(here, None)]), {here}
        while queue:
            cell, first = queue.popleft()
            for direction in order:
                start = direction if first is None else first
                end = expected(self.steps, cell, direction)
                if end is None:
                    return start
                if end not in seen:
                    seen.add(end)
                    queue.append((end, start))
        return None
