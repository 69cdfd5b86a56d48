"""The states that a demonstration's teacher tells apart, and its advice in one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery.label_set import FREE
from gb_pixel_env.discovery.position import is_side_on
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.observation import A

State = tuple[int, int, int, int]  # the scene, the cell across and down, and the pose
ANY_WAY = A  # the pose of a player whose facing is not known, or does not matter
QUARTERS = range(0, 4 * (ANY_WAY + 1), ANY_WAY + 1)  # each adds this to a gliding player's pose
_LEAP, _LONGEST_DOOR = 3, 6  # cells; rows


class Advice(NamedTuple):
    """The right actions, as a bit for each. If ``hinted``, only a demonstration says so."""

    right: int
    hinted: bool


def quarter_of(state: State) -> int:
    return state[3] - state[3] % QUARTERS.step


def any_way(state: State) -> State:
    return *state[:3], quarter_of(state) + ANY_WAY


def in_quarter(state: State, quarter: int) -> State:
    return *state[:3], state[3] - quarter_of(state) + quarter


class StateEncoder:
    """Turns each row's labels into a state.

    Seen from above, the pose is the last direction. For a player who glides, it is also the
    quarter of the cell, since a door can be missed by half a cell. Seen from the side, it is the
    last move, and whether the jump is still held.
    """

    def __init__(self, controls: Controls, size: tuple[int, int]) -> None:
        self._size, self._side_on = size, is_side_on(controls)
        self._glides = not controls.release
        self._ways = [controls.as_button(action) for action in range(len(controls.actions))]
        chords = [name.split("&") for name in controls.actions]
        chorded = (held for held in chords if len(held) > 1)
        jumps = {held[-1] if held[0] in ("left", "right") else held[0] for held in chorded}
        self._jumps = [not jumps.isdisjoint(buttons) for buttons in chords]
        self._last: tuple[int, int] | None = None
        self._scene: int | None = None
        self._facing, self._was_free, self._in_a_door = ANY_WAY, False, 0

    def see(self, labels: Mapping[str, int], action: int) -> State | None:
        """This row's state, or None while the player is not free. ``action`` led here, or is -1."""
        x, y = labels.get("x", 0), labels.get("y", 0)
        (last_x, last_y), self._last = self._last or (x, y), (x, y)
        if self._was_free and action >= 0 and self._ways[action] < A:
            self._facing = self._ways[action]
        # At a door, either of the scene and the position may change before the other.
        moved = max(abs(x - last_x) // self._size[0], abs(y - last_y) // self._size[1])
        was_in, scene = self._scene, labels.get(AREA, 0)
        settled = scene == was_in and not self._in_a_door
        if was_in not in (None, scene):
            self._in_a_door = _LONGEST_DOOR
        landed = moved > 1 or (moved and scene == was_in)
        self._scene, self._in_a_door = scene, 0 if landed else max(self._in_a_door - 1, 0)
        between = self._in_a_door or (moved > _LEAP and not self._side_on and settled)
        self._was_free = bool(labels.get(FREE, 1)) and not between
        if not self._was_free:
            return None
        pose = self._facing
        if self._side_on:
            across, down = (x > last_x) - (x < last_x), (y > last_y) - (y < last_y)
            pose = 6 * (across + 1) + 2 * (down + 1) + (action >= 0 and self._jumps[action])
        elif self._glides:
            pose += QUARTERS[2 * x // self._size[0] % 2 + 2 * (2 * y // self._size[1] % 2)]
        return scene, x // self._size[0], y // self._size[1], pose
