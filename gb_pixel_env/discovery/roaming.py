"""How the explorer chooses buttons on a trip: towards the nearest step that nobody has tried."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Mapping

import numpy as np

from gb_pixel_env.games.route import MOST_CELLS
from gb_pixel_env.observation import A, B, Info, Pixels
from gb_pixel_env.rollout.drivers import SixButtonDriver

Cell = tuple[Hashable, ...]  # its first part is its area
Steps = dict[tuple[Cell, int], Cell | None]  # None for a step to try, whatever its neighbours say
_FORGOTTEN = 0.005  # of the steps, on each trip: a door that was shut may since have opened
_AT_RANDOM, _STRAIGHT_ON, _READ_ON = 0.05, 0.8, 0.85
_STIRRED = 2.0  # mean change of grey level, above which A is taken to have done something


def expected(steps: Steps, cell: Cell, direction: int) -> Cell | None:
    """Where a step is known to lead, or must, because three others go round to there."""
    if (cell, direction) in steps:
        return steps[cell, direction]
    for aside in (direction ^ 2, direction ^ 3):
        way = [cell]
        for turn in (aside, direction, aside ^ 1):
            if (end := steps.get((way[-1], turn))) is None or end in way or end[0] != cell[0]:
                break
            way.append(end)
        else:
            return end
    return None


def _differ(frame: Pixels, other: Pixels | None) -> bool:
    return other is not None and bool(np.abs(frame.astype(int) - other).mean() > _STIRRED)


class Roamer(SixButtonDriver):
    """
    Args:
        cell_of: The cell that a stack and its labels are in.

    Attributes:
        steps: Where it believes that each direction leads, including what this trip has shown.
        learnt: What this trip has shown.
        doubtful: Steps that led to a text box. They stay worth trying, as a locked door does.
        talks: The cells in which A has done something.
    """

    name, reads_labels = "explore", True

    def __init__(
        self, beliefs: Steps, cell_of: Callable[[Pixels, Mapping[str, int]], Cell]
    ) -> None:
        self._beliefs, self.cell_of = beliefs, cell_of

    def start(self, seed: int) -> None:
        steps = self._beliefs
        self._rng = np.random.default_rng([seed, 5])
        kept = self._rng.random(len(steps)) > _FORGOTTEN
        self.steps = {
            step: end for (step, end), keep in zip(steps.items(), kept, strict=True) if keep
        }
        self.learnt: Steps = {}
        self._last: tuple[Cell, int] | None = None
        self.doubtful: Steps = {}
        self.talks: frozenset[Cell] = frozenset()
        self._before: Pixels | None = None
        self._recent: deque[tuple[Cell, int]] = deque(maxlen=2)

    def choose(self, observation: Pixels, info: Info) -> int:
        """After a bump it tries A on what is in the way, until the picture is as it was."""
        stack, cell = observation, self.cell_of(observation, info["labels"])
        last, button = self._last, None
        if last and last[1] < A:
            self.steps[last] = self.learnt[last] = cell
            back = cell, last[1] ^ 1
            if cell != last[0] and cell[0] == last[0][0] and back not in self.steps:
                self.steps[back] = self.learnt[back] = last[0]  # until that proves wrong
            self._recent.append(last)
            button = A if cell == last[0] else None
            if button is None:  # after a bump, a text box may already be open
                self._before = stack[-1]
        elif last and _differ(stack[-1], self._before) and self._rng.random() < _READ_ON:
            button = A
        if last and last[1] == A and _differ(stack[-1], stack[-2]):
            self.doubtful |= dict.fromkeys(self._recent)
            self.talks |= {cell}
        if button is None and self._rng.random() > _AT_RANDOM:
            button = self._towards_the_untried(cell, last[1] if last else None)
        if button is None:
            onward = last and last[1] < A and self._rng.random() < _STRAIGHT_ON
            button = last[1] if last and onward else int(self._rng.integers(B + 1))
        self._last = cell, button
        return self.action_of[button]

    def pressed(self, button: int) -> None:
        if self._last:
            self._last = self._last[0], self.button_of(button)

    def _towards_the_untried(self, here: Cell, heading: int | None) -> int | None:
        order: list[int] = self._rng.permutation(A).tolist()
        if self._rng.random() < _STRAIGHT_ON:
            order.sort(key=lambda direction: direction != heading)
        queue, seen = deque[tuple[Cell, int | None]]([(here, None)]), {here}
        while queue and len(seen) <= MOST_CELLS:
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
