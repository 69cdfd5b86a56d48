"""The teacher's map of the world, made only of steps that it has tried."""

from __future__ import annotations

from collections import defaultdict, deque
from pathlib import Path

from gb_pixel_env.common.files import PathLike, damage, read_json, write_json
from gb_pixel_env.games.route import FACES, USE, Cell

FORMAT = 1
Edge = tuple[Cell, int]  # from a cell, by a move
_OFFSETS = ((0, -1), (0, 1), (-1, 0), (1, 0), *[(0, 0)] * len(FACES))
_OPEN, _WALL, _OTHER, _UNTRIED = "o#>?"


def ahead(cell: Cell, direction: int) -> Cell:
    """The next cell that way. A move that presses A enters no neighbour, so it gives ``cell``."""
    dx, dy = _OFFSETS[direction]
    return cell[0], cell[1] + dx, cell[2] + dy


class Atlas:
    """Where each tried step led. A step that led back to its own cell met a wall."""

    def __init__(self, steps: dict[Edge, Cell] | None = None) -> None:
        self.steps = dict(steps or {})
        self._distances: dict[tuple[int, ...], dict[Cell, int]] = {}

    def copy(self) -> Atlas:
        twin = Atlas(self.steps)
        twin._distances = self._distances  # shared until either learns something
        return twin

    def learn(self, step: Edge, end: Cell) -> None:
        if self.steps.get(step) != end:
            self.steps[step] = end
            self._distances = {}

    def forget_walls(self, area: int) -> None:
        self.steps = {s: end for s, end in self.steps.items() if end != s[0] or end[0] != area}

    def neighbours(self, area: int) -> list[int]:
        """The other maps that a known step from this one leads to."""
        ends = {end[0] for (start, _), end in self.steps.items() if start[0] == area}
        return sorted(ends - {area})

    def has_distances(self, target: tuple[int, ...]) -> bool:
        """Whether :meth:`distances` can answer without a search."""
        return target in self._distances

    def distances(self, target: tuple[int, ...]) -> dict[Cell, int]:
        """Steps to ``target``, a cell or a whole map, from each cell with a known way there."""
        if target not in self._distances:
            sources = defaultdict(list)
            for (start, _), end in self.steps.items():
                sources[end].append(start)
            found = {cell: 0 for cell in sources if cell[: len(target)] == target}
            queue = deque(found)
            while queue:
                cell = queue.popleft()
                for source in sources[cell]:
                    if source not in found:
                        found[source] = found[cell] + 1
                        queue.append(source)
            self._distances[target] = found
        return self._distances[target]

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
            for area, x, y, direction, to_area, to_x, to_y in (
                map(int, it) for it in content["jumps"]
            ):
                steps[(area, x, y), direction] = (to_area, to_x, to_y)
        return cls(steps)
