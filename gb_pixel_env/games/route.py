"""The route, in the form that the teacher uses."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gb_pixel_env.common.selector import Selector, check_label
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.route_entries import (
    DIRECTIONS,
    DoorEntry,
    LegEntry,
    PathEntry,
    PeopleEntry,
    ReflexEntry,
    RouteEntry,
)
from gb_pixel_env.observation import BUTTONS, DOWN, LEFT, RIGHT, UP

Cell = tuple[int, int, int]  # map, x, y
# A move is a direction, or from USE upwards a press of A. FACES has the way to face for each.
USE = len(DIRECTIONS)
FACES = dict(enumerate((None, UP, DOWN, LEFT, RIGHT), USE))
MOST_CELLS = 20_000  # that one search of a map may expand
_ALWAYS = Selector("", ())


@dataclass(frozen=True)
class Leg:
    """While ``when`` holds, go to a cell, or anywhere on a map. With ``face``, talk there."""

    name: str
    when: Selector
    to: tuple[int, ...]
    face: int | None
    heals: bool


@dataclass(frozen=True)
class Reflex:
    """While ``when`` holds, move a cursor's labels to the values given, then press."""

    when: Selector
    row: tuple[str, int] | None
    column: tuple[str, int] | None
    press: tuple[int, ...]


@dataclass(frozen=True)
class Route:
    """A profile's route, with its hints as lookup tables.

    Attributes:
        position: The labels of the map, x and y, in steps.
        free: Holds when a direction would start a step.
        upset: Holds when the game may move the player for reasons other than the last step.
        facing: The label of the way the player faces, and its value for each direction.
        people: Each person's x and y labels, and a label that is 0 while they are present.
        doors: Where some moves are said to lead. The teacher finds the rest by walking.
        paths: The same for plain steps, each of which can be taken both ways.
        maps: The maps worth surveying, or empty for all.
        avoid: Cells never to step on.
    """

    position: tuple[str, ...]
    free: Selector
    upset: Selector | None
    facing: tuple[str, tuple[int, ...]] | None
    people: tuple[tuple[str, str, str | None], ...]
    doors: dict[tuple[Cell, int], Cell]
    paths: dict[tuple[Cell, int], Cell]
    maps: frozenset[int]
    avoid: frozenset[Cell]
    reflexes: tuple[Reflex, ...]
    legs: tuple[Leg, ...]

    @cached_property
    def uses(self) -> dict[Cell, tuple[int, ...]]:
        """The moves that press A, in each cell that has a door which needs it."""
        found: dict[Cell, tuple[int, ...]] = {}
        for cell, move in self.doors:
            if move >= USE:
                found[cell] = (*found.get(cell, ()), move)
        return found


def make_route(entry: RouteEntry, labels: Collection[str]) -> Route:
    if len(entry.position) != 3:
        raise BadInput('\'position\' must name three labels, such as ["map", "x", "y"].')
    if not entry.legs:
        raise BadInput("it has no legs, so the teacher has nowhere to go. Add [[route.legs]].")
    if entry.free is None:
        raise BadInput("'free' is missing. Add a selector that holds when the player can step.")
    facing = entry.facing
    return Route(
        position=tuple(check_label(str(name), labels) for name in entry.position),
        free=entry.free,
        upset=entry.upset,
        facing=(str(facing.label), tuple(getattr(facing, way) for way in DIRECTIONS))
        if facing
        else None,
        people=_people(entry.people, labels) if entry.people else (),
        doors=dict(map(_door, entry.doors)),
        paths=dict(step for path in entry.paths for step in _path(path)),
        maps=frozenset(entry.maps),
        avoid=frozenset(map(_cell, entry.avoid)),
        reflexes=tuple(map(_reflex, entry.reflexes)),
        legs=tuple(_leg(leg, number) for number, leg in enumerate(entry.legs, 1)),
    )


def _cell(numbers: tuple[int, ...]) -> Cell:
    area, x, y = numbers
    return area, x, y


def _people(entry: PeopleEntry, labels: Collection[str]) -> tuple[tuple[str, str, str | None], ...]:
    return tuple(
        (
            f"{entry.x}_{i}",
            check_label(f"{entry.y}_{i}", labels),
            entry.hidden and check_label(f"{entry.hidden}_{i}", labels),
        )
        for i in range(len(labels))
        if f"{entry.x}_{i}" in labels
    )


def _door(entry: DoorEntry) -> tuple[tuple[Cell, int], Cell]:
    move = USE + 1 + BUTTONS.index(entry.face) if entry.face else BUTTONS.index(entry.press)
    return (_cell(entry.start), move), _cell(entry.to)


def _path(entry: PathEntry) -> Iterator[tuple[tuple[Cell, int], Cell]]:
    area = entry.map
    for (x, y), (to_x, to_y) in itertools.pairwise(entry.by):
        for across in range(min(x, to_x), max(x, to_x)):
            yield ((area, across, y), RIGHT), (area, across + 1, y)
            yield ((area, across + 1, y), LEFT), (area, across, y)
        for down in range(min(y, to_y), max(y, to_y)):
            yield ((area, x, down), DOWN), (area, x, down + 1)
            yield ((area, x, down + 1), UP), (area, x, down)


def _leg(entry: LegEntry, number: int) -> Leg:
    face = BUTTONS.index(entry.face) if entry.face else None
    return Leg(entry.name or f"leg {number}", entry.when or _ALWAYS, entry.to, face, entry.heals)


def _reflex(entry: ReflexEntry) -> Reflex:
    def cursor(wanted: Mapping[Any, int] | None) -> tuple[str, int] | None:
        return next(((str(name), value) for name, value in (wanted or {}).items()), None)

    press = tuple(map(BUTTONS.index, entry.press))
    return Reflex(entry.when, cursor(entry.row), cursor(entry.column), press)
