"""The labels that the explorer sees through: those that the user gave, and those found so far."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import find_flags, pictures
from gb_pixel_env.discovery.find_flags import EqualsLabel, Flag
from gb_pixel_env.discovery.memory import GivenLabel, Mask, MemoryRows, Reading, Sum, Values
from gb_pixel_env.discovery.position import find_position, is_side_on
from gb_pixel_env.discovery.scene import find_scene
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.discovery.walk import Walk
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.profile import Profile

Cell = tuple[Hashable, ...]  # its first part is its area
FREE, LIVES = "free", "lives"


class LabelRow(NamedTuple):
    """The labels' values on one row. ``flags`` has a bit for each that is set."""

    cell: Cell
    free: bool
    flags: int
    lives: int
    lost: bool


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
        cell: The labels that the user chose for a cell, if any.
        size: A cell's width and height, in the position's units.
    """

    x: Reading | None = None
    y: Reading | None = None
    scene: Reading | None = None
    free: EqualsLabel | SelectorLabel | None = None
    lives: Reading | None = None
    lost: EqualsLabel | SelectorLabel | None = None
    flags: tuple[Flag, ...] = ()
    cell: tuple[GivenLabel, ...] = ()
    size: tuple[int, int] = (1, 1)

    @classmethod
    def given(cls, profile: Profile) -> LabelSet:
        names = profile.route.position if profile.route else (AREA, "x", "y")
        scene, x, y, lives = (
            GivenLabel(name) if name in profile.labels else None for name in (*names, LIVES)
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
            cell=tuple(map(GivenLabel, profile.explore)),
        )

    @property
    def names(self) -> list[str]:
        """The user's labels that it reads."""
        parts = (*vars(self).values(), *self.cell)
        given = [part.name for part in parts if isinstance(part, GivenLabel)]
        selectors = [part.selector for part in parts if isinstance(part, SelectorLabel)]
        return sorted({*given, *(name for selector in selectors for name in selector.labels)})

    @property
    def placed(self) -> bool:
        """Whether a cell is made of labels, rather than of the picture."""
        return bool(self.x or self.y or self.cell)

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
        else:
            parts = [*map(list, zip(*map(pictures.coarse, rows.thumbnails), strict=True))]
            parts = [read(self.scene, 0), *parts] if self.scene else parts
        flags = np.zeros(count, int)
        if self.flags:
            columns, bits, values = np.array([flag[:3] for flag in self.flags]).T
            flags = (rows.take(columns) >> bits & 1 == values) @ (1 << np.arange(len(bits)))
        rest = read(self.free, True), flags.tolist(), read(self.lives, 0), read(self.lost, False)
        return list(map(LabelRow, zip(*parts, strict=True), *rest))

    def with_position(self, log: TripLog, controls: Controls, given: LabelSet) -> LabelSet:
        x = given.x or find_position(log, controls, "x")
        return replace(self, x=x, y=given.y or find_position(log, controls, "y", x))

    def with_the_rest(self, log: TripLog, controls: Controls, given: LabelSet) -> LabelSet:
        """With the labels that can be found once the position is known."""
        if not (self.x or self.y):
            return given
        walk = Walk(log, controls, self.x, self.y)
        if not walk.anchors.any():
            return replace(given, x=self.x, y=self.y)
        # A jump passes through so many places that a cell of one stride would never be finished.
        width, height = (walk.strides * (2 if is_side_on(controls) else 1)).tolist()
        label_set = replace(self, scene=given.scene or find_scene(walk), size=(width, height))
        scenes, lives = label_set.scenes(log), given.lives or find_flags.find_lives(walk)
        return replace(
            label_set,
            free=given.free or find_flags.find_free(walk, scenes),
            flags=find_flags.find_flags(walk, scenes),
            lives=lives,
            lost=given.lost
            or find_flags.find_game_over(walk, scenes, lives if isinstance(lives, Sum) else None),
        )
