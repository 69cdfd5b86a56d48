"""The states that a demonstration's teacher tells apart. They are read from a profile's labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gb_pixel_env.games.labels import AREA, FREE
from gb_pixel_env.games.profile import Profile

Cell = tuple[int, ...]  # the scene, x and y in cells, each piece, and the story so far
MOTIONS, STILL = 9, 4  # the ways that x and y can just have changed; and the one for neither


class State(NamedTuple):
    """A cell, and how the player came to it.

    The last action and move stand in for the facing, the speed and a jump that is still held.

    Attributes:
        action: The one that the console last got, or -1.
        motion: Which way the player last moved, and beside pieces, where in the cell it stands.
    """

    cell: Cell
    action: int
    motion: int


def motion_of(across: int, down: int) -> int:
    return STILL + 3 * ((across > 0) - (across < 0)) + (down > 0) - (down < 0)


class StateEncoder:
    """Turns each row of an episode into a state.

    Args:
        size: A cell's, in the position's units.
        story: A cell says which of these links' other conditions hold. By default, all of them.
        pieces: How many of the profile's it has. By default, all of them.
    """

    def __init__(
        self,
        profile: Profile,
        size: Sequence[int],
        *,
        story: slice = slice(None),
        pieces: int | None = None,
    ) -> None:
        self._width, self._height = size
        self._pieces = list(map(str, profile.source.pieces[:pieces]))
        ages = [name for name, entry in profile.source.labels.items() if entry.age]
        placed = {AREA, "x", "y", FREE, *self._pieces, *ages}
        terms = (term for link in profile.all_links[story] for term in link.done.comparisons)
        self._story = [term for term in dict.fromkeys(terms) if term[0] not in placed]
        self._last: tuple[int, int] | None = None

    def cell(self, labels: Mapping[str, int]) -> Cell:
        story = 0
        for name, compare, value in self._story:
            story = (2 * story + compare(labels[name], value)) % (2**61 - 1)
        x, y = labels.get("x", 0) // self._width, labels.get("y", 0) // self._height
        return labels.get(AREA, 0), x, y, *(labels[name] for name in self._pieces), story

    def scene_and_story(self, columns: Mapping[str, Any], row: int) -> tuple[int, int]:
        """The part of a cell that says how far the game has got, on one row of many."""
        scene, *_, story = self.cell({name: int(values[row]) for name, values in columns.items()})
        return scene, story

    def see(self, labels: Mapping[str, int], action: int) -> State | None:
        """This row's state, or None while the player is not free. ``action`` led here, or is -1."""
        x, y = labels.get("x", 0), labels.get("y", 0)
        (last_x, last_y), self._last = self._last or (x, y), (x, y)
        if not labels.get(FREE, 1):
            self._last = None
            return None
        motion = motion_of(x - last_x, y - last_y)
        if self._pieces:  # to push one, the player may have to be exactly in line with it
            motion += MOTIONS * (x % self._width + self._width * (y % self._height))
        return State(self.cell(labels), action, motion)
