"""The labels that the explorer sees through: those that the user gave, and those found so far."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.common.models import LabelName
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import Equals, GivenLabel, Mask, MemoryRows, Reading, Values
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.games.labels import FREE, LIVES, OFFSETS, POSITION, SCORE
from gb_pixel_env.games.profile import Profile

Cell = tuple[Hashable, ...]  # its first part is its area


class LabelRow(NamedTuple):
    """The labels' values on one row. ``flags`` has a bit for each that is set."""

    cell: Cell
    free: bool
    flags: int
    lives: int
    lost: bool


class Flag(NamedTuple):
    """A label that holds while one bit has that value."""

    column: int
    bit: int
    value: int

    def __call__(self, rows: MemoryRows) -> Mask:
        return np.asarray(rows.take([self.column])[:, 0] >> self.bit & 1 == self.value)


class SelectorLabel(NamedTuple):
    """One of the user's selectors."""

    selector: Selector

    def __call__(self, rows: MemoryRows) -> Mask:
        labels = {name: rows.label(name) for name in self.selector.labels}
        return np.asarray(self.selector.mask(labels))


@dataclass(frozen=True)
class LabelSet:
    """How to read the position, the scene and the rest. Each label is None until it is found.

    Attributes:
        pieces: The rest of the state, beside the scene and the position.
        flags: Each holds from some moment of the story on.
        falls: Whether ``y`` changes by jumping and falling.
        cell: The labels that the user chose for a cell, if any.
        size: A cell's width and height, in the position's units.
    """

    x: Reading | None = None
    y: Reading | None = None
    scene: Reading | None = None
    free: Equals | SelectorLabel | None = None
    lives: Reading | None = None
    lost: Equals | SelectorLabel | None = None
    score: Reading | None = None
    offset_x: Reading | None = None
    offset_y: Reading | None = None
    pieces: tuple[Reading, ...] = ()
    flags: tuple[Flag, ...] = ()
    falls: bool = False
    cell: tuple[GivenLabel, ...] = ()
    size: tuple[int, int] = (1, 1)

    @classmethod
    def given(cls, profile: Profile) -> LabelSet:
        names = profile.route.position if profile.route else POSITION
        scene, x, y, lives, score, offset_x, offset_y = (
            GivenLabel(name) if name in profile.labels else None
            for name in (*names, LIVES, SCORE, *OFFSETS.values())
        )
        free = profile.source.route.free if profile.source.route else None
        if free is None and FREE in profile.labels:
            free = Selector.parse(f"{FREE}!=0")
        return cls(
            x,
            y,
            scene,
            SelectorLabel(free) if free else None,
            lives,
            SelectorLabel(profile.lost) if profile.lost else None,
            score,
            offset_x,
            offset_y,
            tuple(map(GivenLabel, profile.source.pieces)),
            cell=tuple(map(GivenLabel, profile.explore)),
        )

    @property
    def names(self) -> list[str]:
        """The user's labels that it reads."""
        parts = (*vars(self).values(), *self.pieces, *self.cell)
        given = [part.name for part in parts if isinstance(part, GivenLabel)]
        selectors = [part.selector for part in parts if isinstance(part, SelectorLabel)]
        return sorted({*given, *(name for selector in selectors for name in selector.labels)})

    @property
    def given_names(self) -> list[LabelName]:
        return list(map(LabelName, self.names))

    @property
    def placed(self) -> bool:
        """Whether a cell is made of labels, rather than of the picture."""
        return bool(self.x or self.y or self.pieces or self.cell)

    def scenes(self, rows: Any) -> Values:
        return self.scene(rows) if self.scene else np.zeros(len(rows.thumbnails), int)

    def look(self, rows: Any) -> list[LabelRow]:
        """Read the labels on each row of a trip, or on one moment."""
        count = len(rows.thumbnails)

        def read(label: Any, otherwise: object, size: int = 0) -> list[Any]:
            if label is None:
                return [otherwise] * count
            return list((label(rows) // size if size else label(rows)).tolist())

        if self.cell:
            parts = [read(label, 0) for label in self.cell]
        elif self.placed:
            parts = [read(self.scene, 0), *map(read, (self.x, self.y), (0, 0), self.size)]
            parts += [read(piece, 0) for piece in self.pieces]
        else:
            parts = [*map(list, zip(*map(pictures.coarse, rows.thumbnails), strict=True))]
            parts = [read(self.scene, 0), *parts] if self.scene else parts
        flags = np.zeros(count, int)
        if self.flags:
            columns, bits, values = np.array(self.flags).T
            flags = (rows.take(columns) >> bits & 1 == values) @ (1 << np.arange(len(bits)))
        rest = read(self.free, True), flags.tolist(), read(self.lives, 0), read(self.lost, False)
        return list(map(LabelRow, zip(*parts, strict=True), *rest))

    def motion(self, log: TripLog) -> Motion:
        return Motion(log, (self.x, self.y), self.pieces)

    @property
    def columns(self) -> list[int]:
        """Those of memory that the found scene, position and pieces are read from."""
        parts = self.scene, self.x, self.y, *self.pieces
        return [column for part in parts for column in getattr(part, "columns", ())]
