"""The teacher's map of the world, made only of steps that it has tried."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from gb_pixel_env.common.files import PathLike, damage, read_json, write_json
from gb_pixel_env.common.graphs import Graph
from gb_pixel_env.games.route import FACES, USE, Cell

FORMAT = 1
Edge = tuple[Cell, int]  # from a cell, by a move
_OFFSETS = ((0, -1), (0, 1), (-1, 0), (1, 0), *[(0, 0)] * len(FACES))
_OPEN, _WALL, _OTHER, _UNTRIED = "o#>?"


def ahead(cell: Cell, direction: int) -> Cell:
    """The next cell that way. A move that presses A enters no neighbour, so it gives ``cell``."""
    dx, dy = _OFFSETS[direction]
    return cell[0], cell[1] + dx, cell[2] + dy


@dataclass
class _Found:
    """What has been worked out from an atlas's steps, and holds until they change."""

    graph: Graph[Cell] | None = None
    distances: dict[tuple[int, ...], dict[Cell, float]] = field(default_factory=dict)


class Atlas:
    """Where each tried step led. A step that led back to its own cell met a wall."""

    def __init__(self, steps: dict[Edge, Cell] | None = None) -> None:
        self.steps = dict(steps or {})
        self._found = _Found()

    def copy(self) -> Atlas:
        twin = Atlas(self.steps)
        twin._found = self._found  # shared until either learns a way
        return twin

    def learn(self, step: Edge, end: Cell) -> None:
        """Note where a step led. An untried step that meets a wall changes no distance."""
        if self.steps.get(step, step[0]) != end:
            self._found = _Found()
        self.steps[step] = end

    def forget_walls(self, area: int) -> None:
        self.steps = {s: end for s, end in self.steps.items() if end != s[0] or end[0] != area}

    def neighbours(self, area: int) -> list[int]:
        """The other maps that a known step from this one leads to."""
        ends = {end[0] for (start, _), end in self.steps.items() if start[0] == area}
        return sorted(ends - {area})

    def has_distances(self, target: tuple[int, ...]) -> bool:
        """Whether :meth:`distances` can answer without a search."""
        return target in self._found.distances

    def distances(self, target: tuple[int, ...]) -> dict[Cell, float]:
        """Steps to ``target``, a cell or a whole map, from each cell with a known way there."""
        if not self.has_distances(target):
            on_its_map = {end for end in self.steps.values() if end[0] == target[0]}
            ends = [end for end in on_its_map if end[: len(target)] == target]
            self._found.distances[target] = self.graph.distances_to(ends) if ends else {}
        return self._found.distances[target]

    @property
    def graph(self) -> Graph[Cell]:
        """The steps that lead somewhere."""
        if self._found.graph is None:
            ways = ((cell, end) for (cell, _), end in self.steps.items() if end != cell)
            self._found.graph = Graph(ways)
        return self._found.graph

    def save(self, path: PathLike) -> None:
        cells: dict[Cell, list[str]] = defaultdict(lambda: [_UNTRIED] * 4)
        jumps = []
        for (cell, direction), end in sorted(self.steps.items()):
            if direction >= USE:  # the profile gives these
                continue
            mark = {cell: _WALL, ahead(cell, direction): _OPEN}.get(end, _OTHER)
            cells[cell][direction] = mark
            if mark == _OTHER:
                jumps.append([*cell, direction, *end])
        marks = {",".join(map(str, cell)): "".join(four) for cell, four in cells.items()}
        write_json(Path(path), "atlas", FORMAT, {"cells": marks, "jumps": jumps})

    @classmethod
    def load(cls, path: PathLike) -> Atlas:
        content = read_json(Path(path), "atlas", FORMAT)
        steps: dict[Edge, Cell] = {}
        with damage(Path(path), "atlas"):
            for key, four in content["cells"].items():
                area, x, y = map(int, key.split(","))
                cell = (area, x, y)
                for direction, mark in enumerate(four[:4]):
                    if mark in (_OPEN, _WALL):
                        steps[cell, direction] = ahead(cell, direction) if mark == _OPEN else cell
            for jump in content["jumps"]:
                area, x, y, direction, to_area, to_x, to_y = map(int, jump)
                steps[(area, x, y), direction] = (to_area, to_x, to_y)
        return cls(steps)
