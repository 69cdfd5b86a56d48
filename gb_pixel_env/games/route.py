"""A profile's ``[route]`` table: everything that the teacher is told about a game."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.labels import label_name, selector
from gb_pixel_env.games.script import console_button
from gb_pixel_env.observation import BUTTONS, DOWN, LEFT, RIGHT, UP, A
from gb_pixel_env.selector import Selector
from gb_pixel_env.tables import REQUIRED, Table

Cell = tuple[int, int, int]  # map, x, y
DIRECTIONS = BUTTONS[:4]
# A move is a direction, or from USE upwards a press of A. FACES has the way to face for each.
USE = len(DIRECTIONS)
FACES = dict(enumerate((None, UP, DOWN, LEFT, RIGHT), USE))
FURTHEST = 256  # steps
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
    """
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


def parse_route(table: Table, labels: list[str]) -> Route:
    table.only(*(key.name for key in fields(Route)))
    position = tuple(table.items("position", str, ["map", "x", "y"]))
    if len(position) != 3:
        raise table.error('\'position\' must name three labels, such as ["map", "x", "y"].')
    for name in position:
        label_name(table, name, labels)
    legs = tuple(_leg(leg, i, labels) for i, leg in enumerate(table.tables("legs"), 1))
    if not legs:
        raise table.error("it has no legs, so the teacher has nowhere to go. Add [[route.legs]].")
    return Route(
        position=position,
        free=selector(table, "free", labels),
        upset=selector(table, "upset", labels) if "upset" in table else None,
        facing=_facing(table.table("facing"), labels) if "facing" in table else None,
        people=_people(table.table("people"), labels) if "people" in table else (),
        doors=dict(_door(door) for door in table.tables("doors")),
        paths=dict(step for path in table.tables("paths") for step in _path(path)),
        maps=frozenset(table.items("maps", int)),
        avoid=frozenset(_cell(table, "avoid", cell) for cell in table.items("avoid", list)),
        reflexes=tuple(_reflex(reflex, labels) for reflex in table.tables("reflexes")),
        legs=legs,
    )


def _cell(table: Table, key: str, value: list[object]) -> Cell:
    match value:
        case [int(area), int(x), int(y)]:
            return area, x, y
    raise table.error(f"{key!r} takes a cell, [map, x, y], not {value!r}.")


def _direction(table: Table, key: str) -> int:
    return BUTTONS.index(table.parsed(key, lambda name: console_button(name, DIRECTIONS)))


def _facing(table: Table, labels: list[str]) -> tuple[str, tuple[int, ...]]:
    table.only("label", *DIRECTIONS)
    values = tuple(table.get(direction, int) for direction in DIRECTIONS)
    return label_name(table, table.get("label", str), labels), values


def _people(table: Table, labels: list[str]) -> tuple[tuple[str, str, str | None], ...]:
    """``x``, ``y`` and ``hidden`` name labels that have a ``count``."""
    table.only("x", "y", "hidden")
    x, y, hidden = table.get("x", str), table.get("y", str), table.get("hidden", str, None)
    label_name(table, f"{x}_0", labels)
    return tuple(
        (
            f"{x}_{i}",
            label_name(table, f"{y}_{i}", labels),
            hidden and label_name(table, f"{hidden}_{i}", labels),
        )
        for i in range(len(labels))
        if f"{x}_{i}" in labels
    )


def _door(table: Table) -> tuple[tuple[Cell, int], Cell]:
    table.only("from", "face", "press", "to")
    start, end = (_cell(table, key, table.get(key, list)) for key in ("from", "to"))
    press = BUTTONS.index(table.parsed("press", lambda it: console_button(it, BUTTONS[: A + 1])))
    if press == A:
        return (start, USE + 1 + _direction(table, "face") if "face" in table else USE), end
    if "face" in table:
        raise table.error("'face' goes only with press = \"a\". Leave it out.")
    return (start, press), end


def _path(table: Table) -> Iterator[tuple[tuple[Cell, int], Cell]]:
    table.only("map", "by")
    area, corners = table.get("map", int), table.items("by", list, REQUIRED)
    for corner in corners:
        if len(corner) != 2 or not all(type(it) is int and abs(it) < FURTHEST for it in corner):
            raise table.error(
                f"'by' takes corners [x, y], under {FURTHEST} either side of 0, not {corner!r}."
            )
    for (x, y), (to_x, to_y) in itertools.pairwise(corners):
        if x != to_x and y != to_y:
            raise table.error(f"{[x, y]} to {[to_x, to_y]} is not straight. Add a corner.")
        for across in range(min(x, to_x), max(x, to_x)):
            yield ((area, across, y), RIGHT), (area, across + 1, y)
            yield ((area, across + 1, y), LEFT), (area, across, y)
        for down in range(min(y, to_y), max(y, to_y)):
            yield ((area, x, down), DOWN), (area, x, down + 1)
            yield ((area, x, down + 1), UP), (area, x, down)


def _leg(table: Table, number: int, labels: list[str]) -> Leg:
    table.only("name", "when", "to", "face", "heals")
    to = tuple(table.items("to", int, REQUIRED))
    if len(to) != 3 and (len(to) != 1 or "face" in table):
        raise table.error(f"'to' takes [map, x, y], or with no 'face' just [map], not {list(to)}.")
    face = _direction(table, "face") if "face" in table else None
    when = selector(table, "when", labels) if "when" in table else _ALWAYS
    name = table.get("name", str, f"leg {number}")
    return Leg(name, when, to, face, table.get("heals", bool, False))


def _reflex(table: Table, labels: list[str]) -> Reflex:
    table.only("when", "row", "column", "press")

    def cursor(key: str) -> tuple[str, int] | None:
        if key not in table:
            return None
        wanted = table.table(key)
        if len(wanted.content) != 1:
            raise wanted.error("give one label and the value to reach, such as { cursor = 1 }.")
        (name,) = wanted.content
        return label_name(wanted, name, labels), wanted.get(name, int)

    names = table.items("press", str, ["a"])
    try:
        press = tuple(BUTTONS.index(console_button(name, BUTTONS)) for name in names)
    except BadInput as error:
        raise table.error(error) from None
    if not press:
        raise table.error("'press' is empty. Name a button.")
    return Reflex(selector(table, "when", labels), cursor("row"), cursor("column"), press)
