"""The moments in one playthrough at which the player is taken somewhere: doors, deaths, battles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import Values
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.observation import Pixels

POSITION = AREA, "x", "y"
_LEAP = 3  # cells in one decision
_STEPS_BETWEEN = 2  # or two jumps are one crossing: a scene, a position and a fade change apart


class Crossing(NamedTuple):
    """A door, a death or the like, as the last row before it and the first after."""

    before: int
    after: int


def cells_of(
    labels: Mapping[str, Any], size: Sequence[int], names: Sequence[str] = POSITION
) -> Values:
    """For each row, the scene and the cell across and down. A label that is missing counts as 0."""
    zeros = np.zeros(len(next(iter(labels.values()))), np.int64)
    return np.asarray(np.stack([labels.get(name, zeros) for name in names], axis=1) // (1, *size))


def are_near(cells: Values, cell: Values, within: int = 1) -> Any:
    """For one cell or many, whether it is in that one's scene, and that close."""
    apart = np.abs(cells - cell)
    return (apart[..., 0] == 0) & (apart[..., 1:].max(axis=-1) <= within)


def crossings(cells: Values, thumbnails: Pixels) -> list[Crossing]:
    """Where the scene changes, the position leaps, or the picture cuts or goes blank."""
    leaps = ~are_near(cells[1:], cells[:-1], _LEAP)
    jumps = leaps | (pictures.difference(thumbnails[:-1], thumbnails[1:]) >= pictures.CUT)
    jumps |= np.diff(pictures.is_blank(thumbnails))
    moves = (cells[1:] != cells[:-1]).any(axis=1) & ~leaps
    steps = np.cumsum(moves) - moves  # before each row
    found: list[Crossing] = []
    for row in np.flatnonzero(jumps).tolist():
        # After any step, another change of scene is another door, as on turning straight back.
        new_scene = cells[row, 0] != cells[row + 1, 0]
        since = found and (found[-1].before if new_scene else found[-1].after - 1)
        if found and steps[row] - steps[since] < (1 if new_scene else _STEPS_BETWEEN):
            found[-1] = found[-1]._replace(after=row + 1)
        else:
            found.append(Crossing(row, row + 1))
    return found
