"""A profile's ``[route]`` table, as it is written."""

from __future__ import annotations

import itertools
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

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
from gb_pixel_env.observation import BUTTONS, A

FURTHEST = 256  # steps
DIRECTIONS = BUTTONS[:A]


def _cell(value: tuple[int, ...]) -> tuple[int, ...]:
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
