"""Choosing a direction: by known ways, by hopeful guesses, or towards the unexplored."""

from __future__ import annotations

import heapq
import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from gb_pixel_env.games.route import Cell, Route
from gb_pixel_env.teaching.atlas import Atlas, Step, ahead


@dataclass
class Pathfinder:
    """
    Attributes:
        tolls: The extra cost, in steps, of entering each cell that someone stands on.
        closed: Steps that the story forbids for now.
    """

    route: Route
    atlas: Atlas
    tolls: Mapping[Cell, int]
    closed: Collection[Step]

    def known_way(self, here: Cell, target: tuple[int, ...]) -> tuple[int, ...]:
        """Every direction that starts a shortest way over tried steps; empty if there is none."""
        distances = self.atlas.distances(target)
        best = math.inf
        ways: list[int] = []
        steps = [
            (distances[end], way, end) for way, end in self._known_steps(here) if end in distances
        ]
        for least, direction, end in sorted(steps):
            if least <= best:
                cost = self._toll(here, direction) + self._cost(end, distances)
                if cost < best:
                    best, ways = cost, []
                if cost == best < math.inf:
                    ways.append(direction)
        return tuple(sorted(ways))

    def guessed_way(self, here: Cell, target: tuple[int, ...]) -> tuple[int, ...]:
        """The start of the shortest way if every untried step were open."""
        marks = {here, *self.atlas.steps.values()}
        marks.update(cell for cell, _ in self.route.doors)
        if len(target) == 3:
            marks.add((target[0], target[1], target[2]))
        corners: dict[int, tuple[int, int]] = {}  # guesses stay within a step of what is known
        for area, x, y in marks:
            right, bottom = corners.get(area, (0, 0))
            corners[area] = max(right, x + 1), max(bottom, y + 1)
        queue, seen = [(0, 0, here, -1)], set()
        while queue:
            cost, _, cell, first = heapq.heappop(queue)
            if cell[: len(target)] == target:
                return (first,)
            if cell in seen:
                continue
            seen.add(cell)
            right, bottom = corners.get(cell[0], (0, 0))
            for direction in range(4):
                step, beside = (cell, direction), ahead(cell, direction)
                end = self.atlas.steps.get(step)
                if end is None and 0 <= beside[1] <= right and 0 <= beside[2] <= bottom:
                    end = beside
                if end and end not in seen and self._allowed(step):
                    further = cost + 1 + self._toll(cell, direction)
                    start = direction if first < 0 else first
                    heapq.heappush(queue, (further, len(seen), end, start))
        return ()

    def untried_way(
        self, here: Cell, people: Collection[Cell], maps: Collection[int] = ()
    ) -> tuple[int, ...]:
        """The start of the way to the nearest untried step on ``maps``, or on any map."""
        queue, seen = deque([(here, -1)]), {here}
        while queue:
            cell, first = queue.popleft()
            for direction in range(4):
                step = (cell, direction)
                if not self._allowed(step) or ahead(cell, direction) in people:
                    continue
                start = direction if first < 0 else first
                end = self.atlas.steps.get(step)
                if end is None and (not maps or cell[0] in maps):
                    return (start,)
                if end is not None and end not in seen:
                    seen.add(end)
                    queue.append((end, start))
        return ()

    def _allowed(self, step: Step) -> bool:
        return step not in self.closed and ahead(*step) not in self.route.avoid

    def _toll(self, cell: Cell, direction: int) -> int:
        return self.tolls.get(ahead(cell, direction), 0)

    def _known_steps(self, cell: Cell) -> Iterator[tuple[int, Cell]]:
        for direction in range(4):
            end = self.atlas.steps.get((cell, direction), cell)
            if end != cell and self._allowed((cell, direction)):
                yield direction, end

    def _cost(self, start: Cell, distances: Mapping[Cell, int]) -> float:
        """A* with the toll-free distances as its estimate, so it strays only round people."""
        obstacles = (*self.tolls, *self.route.avoid, *(cell for cell, _ in self.closed))
        # A shortest way from anywhere nearer than every obstacle meets none of them.
        clear = min((distances[cell] for cell in obstacles if cell in distances), default=math.inf)
        queue, seen = [(distances[start], distances[start], start)], set()
        while queue:
            total, left, cell = heapq.heappop(queue)
            if left < clear or left == 0:
                return total
            if cell in seen:
                continue
            seen.add(cell)
            for direction, end in self._known_steps(cell):
                if end in distances and end not in seen:
                    spent = total - left + 1 + self._toll(cell, direction)
                    heapq.heappush(queue, (spent + distances[end], distances[end], end))
        return math.inf
