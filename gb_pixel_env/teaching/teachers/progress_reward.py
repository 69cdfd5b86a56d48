"""How far each place is from the finish, and so what each decision of a student's was worth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gb_pixel_env.discovery.label_set import FREE, LIVES
from gb_pixel_env.games.labels import AREA

Cell = tuple[int, ...]  # the scene, and the cell across and down
LEAP = 3  # cells. No move within a scene is longer, so the player was put there
_PUT_BACK, _MOST, _A_LINK = 4, 30, 10  # decisions


class Transition(NamedTuple):
    """One decision's reward. ``gain`` is 0 at full speed, and -1 for standing still."""

    gain: float
    died: bool


@dataclass(frozen=True)
class Distances:
    """How far each cell is from each link.

    Attributes:
        size: A cell's, in the position's units.
        stages: For each link, the decisions to it from each cell, if all goes well.
    """

    size: tuple[int, int]
    stages: Sequence[Mapping[Cell, float]]


def leapt(cell: Cell, other: Cell) -> bool:
    return cell[0] == other[0] and max(abs(cell[1] - other[1]), abs(cell[2] - other[2])) > LEAP


class ProgressReward:
    """Rewards the drop in distance to the next link, over one episode."""

    def __init__(self, distances: Distances) -> None:
        self._distances = distances
        self._cell: Cell | None = None
        self._left: float | None = None
        self._stage = self._lives = -1
        self._dying = False

    def see(self, labels: Mapping[str, int], stage: int) -> Transition:
        """The reward for the decision that led to this row. A death is reported once."""
        lives, (width, height) = labels.get(LIVES, 0), self._distances.size
        hurt, self._lives = lives < self._lives, lives
        if stage != self._stage:
            self._stage, self._cell, self._left, self._dying = stage, None, None, False
            return Transition(_A_LINK, False)
        if hurt:
            self._dying = True
        if hurt or not labels.get(FREE, 1):
            return Transition(-1, hurt)
        cell = labels.get(AREA, 0), labels.get("x", 0) // width, labels.get("y", 0) // height
        left = self._distances.stages[stage].get(cell, self._left)
        gain = 0 if left is None or self._left is None else self._left - left
        put_back = self._cell is not None and leapt(self._cell, cell) and gain < -_PUT_BACK
        self._cell, self._left = cell, left
        if put_back:
            told, self._dying = self._dying, False
            return Transition(-1, not told)
        return Transition(min(max(gain, -_MOST), _MOST) - 1, False)
