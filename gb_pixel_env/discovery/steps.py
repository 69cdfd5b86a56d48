"""Where each direction leads from each cell, as far as play has shown."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gb_pixel_env.common.graphs import path_to_nearest
from gb_pixel_env.discovery.label_set import Cell, LabelRow
from gb_pixel_env.games.route import MOST_CELLS
from gb_pixel_env.observation import A

Move = tuple[Cell, int]
Steps = dict[Move, Cell | None]  # None for a step to try, whatever its neighbours say


class StepResult(NamedTuple):
    """Where a step ended. It is ``eventful`` if a talk, a battle or the like came on the way."""

    step: Move
    end: Cell
    eventful: bool


class StepWatcher:
    """Cuts play into steps: a direction, A if it bumps, and all until the player is free again."""

    def __init__(self) -> None:
        self.step: Move | None = None
        self.asked = self._eventful = False

    def see(self, label_row: LabelRow, *, stirred: bool) -> StepResult | None:
        """The step that ends on this row, if any. ``stirred`` says that the picture changed."""
        if self.step is None:
            return None
        self._eventful |= not label_row.free or (self.asked and stirred)
        if label_row.free and (label_row.cell != self.step[0] or self.asked or self._eventful):
            outcome, self.step = StepResult(self.step, label_row.cell, self._eventful), None
            return outcome
        return None

    def press(self, label_row: LabelRow, button: int) -> None:
        if label_row.free and button < A:
            self.step, self.asked, self._eventful = (label_row.cell, button), False, False
        elif button == A:
            self.asked = True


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


def assume_the_way_back(steps: Steps, outcome: StepResult) -> None:
    """Take a plain step to be reversible, until that proves wrong."""
    (cell, direction), end, eventful = outcome
    if end != cell and end[0] == cell[0] and not eventful:
        steps.setdefault((end, direction ^ 1), cell)


def path(
    steps: Steps, here: Cell, order: Sequence[int], wanted: Callable[[Move, Cell | None], bool]
) -> list[Move]:
    """The shortest way to take a step that is wanted, last step first. Empty if there is none."""

    def steps_from(cell: Cell) -> Iterator[tuple[Move, Cell | None, int]]:
        for direction in order:
            yield (cell, direction), expected(steps, cell, direction), 1

    way, _ = path_to_nearest(here, steps_from, wanted, MOST_CELLS)
    return list(reversed(way))
