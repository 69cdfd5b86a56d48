"""A profile's ``[route]`` table, and the lookup tables that the teacher makes of its hints."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from gb_pixel_env import errors
from gb_pixel_env.common.models import (
    CountedLabelName,
    LabelName,
    LabelText,
    Many,
    Model,
    Parsed,
    SelectorText,
    one_of,
)
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import BUTTONS, DOWN, LEFT, RIGHT, UP, A

Cell = tuple[int, int, int]  # map, x, y
FURTHEST = 256  # steps
MOST_CELLS = 20_000  # that one search of a map may expand
DIRECTIONS = BUTTONS[:A]
# A move is a direction, or from USE upwards a press of A. FACES has the way to face for each.
USE = len(DIRECTIONS)
FACES = dict(enumerate((None, UP, DOWN, LEFT, RIGHT), USE))


def _cell(value: tuple[int, ...]) -> Cell:
    if len(value) != 3:
        raise BadInput(f"it takes a cell, [map, x, y], not {list(value)}.")
    return value


def _cursor(wanted: dict[LabelName, int]) -> dict[LabelName, int]:
    if len(wanted) != 1:
        raise BadInput("give one label and the value to reach, such as { cursor = 1 }.")
    return wanted


_Cell = Annotated[Many[int], AfterValidator(_cell)]
_Cursor = Annotated[dict[LabelText, int], AfterValidator(_cursor)]
_Direction = Annotated[str, one_of("button", DIRECTIONS)]
_Counted = Annotated[CountedLabelName, Parsed(CountedLabelName)]


class FacingEntry(Model):
    """The label of the way the player faces, and its value for each direction."""

    label: LabelText
    up: int
    down: int
    left: int
    right: int


class PeopleEntry(Model):
    """Labels that have a count. ``hidden`` is 0 while the person is present."""

    x: _Counted
    y: _Counted
    hidden: _Counted | None = None


class DoorEntry(Model):
    """A hint of where a move leads."""

    start: _Cell = Field(alias="from")
    face: _Direction | None = None
    press: Annotated[str, one_of("button", (*DIRECTIONS, "a"))]
    to: _Cell

    @model_validator(mode="after")
    def _faces_only_to_press_a(self) -> Self:
        if self.face and self.press != "a":
            raise BadInput("'face' goes only with press = \"a\". Leave it out.")
        return self


class PathEntry(Model):
    """A hint of open ground: straight lines between corners, walkable both ways."""

    map: int
    by: Many[Many[int]]

    @model_validator(mode="after")
    def _is_straight(self) -> Self:
        for corner in self.by:
            if len(corner) != 2 or max(map(abs, corner)) >= FURTHEST:
                raise BadInput(
                    f"'by' takes corners [x, y], under {FURTHEST} either side of 0, "
                    f"not {list(corner)}."
                )
        for start, end in itertools.pairwise(self.by):
            if start[0] != end[0] and start[1] != end[1]:
                raise BadInput(f"{list(start)} to {list(end)} is not straight. Add a corner.")
        return self


class ReflexEntry(Model):
    """While ``when`` holds, move a cursor's labels to the values given, then press."""

    when: SelectorText
    row: _Cursor | None = None
    column: _Cursor | None = None
    press: Many[Annotated[str, one_of("button", BUTTONS)]] = ("a",)

    @model_validator(mode="after")
    def _presses(self) -> Self:
        if not self.press:
            raise BadInput("'press' is empty. Name a button.")
        return self


class LegEntry(Model):
    """While ``when`` holds, go to a cell, or anywhere on a map. With ``face``, talk there."""

    name: str | None = None
    when: SelectorText | None = None
    to: Many[int]
    face: _Direction | None = None
    heals: bool = False

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if len(self.to) != 3 and (len(self.to) != 1 or self.face):
            raise BadInput(
                f"'to' takes [map, x, y], or with no 'face' just [map], not {list(self.to)}."
            )
        return self


class RouteEntry(Model):
    """All that the route teacher is told. It needs ``free`` and ``legs``, or must inherit them."""

    position: Many[LabelText] = tuple(map(LabelName, ("map", "x", "y")))
    free: SelectorText | None = Field(
        default=None, description="Holds when a direction would start a step."
    )
    upset: SelectorText | None = Field(
        default=None, description="Holds when the game may move the player."
    )
    facing: FacingEntry | None = None
    people: PeopleEntry | None = None
    doors: Many[DoorEntry] = ()
    paths: Many[PathEntry] = ()
    maps: Many[int] = Field(default=(), description="The maps that a survey should explore.")
    avoid: Many[_Cell] = Field(default=(), description="Cells never to step on.")
    reflexes: Many[ReflexEntry] = ()
    legs: Many[LegEntry] = ()


class Route:
    """A route that has been checked against the profile's labels, with its hints as tables.

    Attributes:
        people: Each person's x and y labels, and a label that is 0 while they are present.
        doors: Where some moves are said to lead. The teacher finds the rest by walking.
        paths: The same for plain steps, each of which can be taken both ways.
        uses: The moves that press A, in each cell that has a door which needs it.
        legs: Each has a name. The other attributes are the table's keys.
    """

    def __init__(self, entry: RouteEntry, labels: Collection[str]) -> None:
        if len(entry.position) != 3:
            raise BadInput('\'position\' must name three labels, such as ["map", "x", "y"].')
        if not entry.legs:
            raise BadInput("it has no legs, so the teacher has nowhere to go. Add [[route.legs]].")
        if entry.free is None:
            raise BadInput("'free' is missing. Add a selector that holds when the player can step.")
        self.position = tuple(errors.one_of("label", str(name), labels) for name in entry.position)
        self.free, self.upset, self.facing = entry.free, entry.upset, entry.facing
        self.maps, self.avoid = frozenset(entry.maps), frozenset(map(_cell, entry.avoid))
        self.people = _people(entry.people, labels) if entry.people else ()
        self.doors = dict(map(_door, entry.doors))
        self.paths = dict(step for path in entry.paths for step in _path(path))
        self.uses: dict[Cell, tuple[int, ...]] = {}
        for cell, move in self.doors:
            if move >= USE:
                self.uses[cell] = (*self.uses.get(cell, ()), move)
        self.reflexes = entry.reflexes
        self.legs = [
            leg.model_copy(update={"name": leg.name or f"leg {number}"})
            for number, leg in enumerate(entry.legs, 1)
        ]


def _people(entry: PeopleEntry, labels: Collection[str]) -> tuple[tuple[str, str, str | None], ...]:
    return tuple(
        (
            f"{entry.x}_{i}",
            errors.one_of("label", f"{entry.y}_{i}", labels),
            entry.hidden and errors.one_of("label", f"{entry.hidden}_{i}", labels),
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
