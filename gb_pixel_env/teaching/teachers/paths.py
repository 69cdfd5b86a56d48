"""Choosing a direction: by known ways, by hopeful guesses, or towards the unexplored."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from gb_pixel_env.games.route import MOST_CELLS, USE, Cell, Route
from gb_pixel_env.games.route_entries import FURTHEST
from gb_pixel_env.teaching.teachers.atlas import Atlas, Edge, ahead

_DIRECTIONS = tuple(range(USE))
_WRAPPED_BYTE = 255
_REST = 200  # guesses to go without, after one that gave up


@dataclass
class Work:
    """What an episode's searches have cost, counted in cells so that it is the same every time."""

    cells: int = 0
    resting: int = 0


@dataclass
class Pathfinder:
    """Each way is given as the moves that start it.

    Attributes:
        tolls: The extra cost, in steps, of entering each cell that someone stands on.
        closed: Steps that the story forbids for now.
    """

    route: Route
    atlas: Atlas
    tolls: Mapping[Cell, int]
    closed: Collection[Edge]
    work: Work

    def known_way(self, here: Cell, target: tuple[int, ...]) -> tuple[int, ...]:
        """Every move that starts a shortest way over tried steps; empty if there is none.

        It is A* with the toll-free distances as its estimate, so it strays only round people.
        """
        if not self.atlas.has_distances(target):
            self.work.cells += len(self.atlas.steps) // USE
        distances = self.atlas.distances(target)
        obstacles = (*self.tolls, *self.route.avoid, *(cell for cell, _ in self.closed))
        # A shortest way from anywhere nearer than every obstacle meets none of them.
        clear = min((distances[cell] for cell in obstacles if cell in distances), default=math.inf)
        queue: list[tuple[int, int, Cell, int]] = []

        def go_on(cell: Cell, spent: int, first: int | None) -> None:
            for move, end in self._known_steps(cell):
                if (left := distances.get(end)) is not None:
                    total = spent + self._toll(cell, move) + left
                    heapq.heappush(queue, (total, left, end, move if first is None else first))

        go_on(here, 0, None)
        best, ways, cheapest = math.inf, set[int](), dict[Cell, int]()
        seen = defaultdict[int, set[Cell]](set)  # by first move, since they may tie
        while queue and queue[0][0] <= best:
            total, left, cell, first = heapq.heappop(queue)
            if first in ways or cell in seen[first] or cheapest.setdefault(cell, total) < total:
                continue
            if left >= max(clear, 1) and self._expand(cell, seen[first]):
                go_on(cell, total - left + 1, first)
            else:  # which is its cost, or if the search gave up, the least that it can be
                best = total
                ways.add(first)
        return tuple(sorted(ways))

    def guessed_way(self, here: Cell, target: tuple[int, ...]) -> tuple[int, ...]:
        """The start of the shortest way if every untried step were open."""
        if self.work.resting:
            self.work.resting -= 1
            return ()
        extents = self._extents(here, target)
        if target[0] not in extents:
            return ()
        queue, seen = [(0, 0, here, -1)], set[Cell]()
        while queue:
            cost, _, cell, first = heapq.heappop(queue)
            if cell[: len(target)] == target:
                return (first,)
            if cell in seen:
                continue
            if not self._expand(cell, seen):
                self.work.resting = _REST
                break
            columns, rows = extents[cell[0]]
            for move in self._moves(cell):
                step, beside = (cell, move), ahead(cell, move)
                end = self.atlas.steps.get(step)
                if end is None and beside[1] in columns and beside[2] in rows:
                    end = beside
                if end and end not in seen and self._allowed(step):
                    further = cost + 1 + self._toll(cell, move)
                    heapq.heappush(queue, (further, len(seen), end, move if first < 0 else first))
        return ()

    def untried_way(
        self, here: Cell, people: Collection[Cell], maps: Collection[int] = ()
    ) -> tuple[int, ...]:
        """The start of the way to the nearest untried step on ``maps``, or on any map."""
        queue, queued, seen = deque([(here, -1)]), {here}, set[Cell]()
        while queue and self._expand(queue[0][0], seen):
            cell, first = queue.popleft()
            for move in self._moves(cell):
                step = (cell, move)
                if not self._allowed(step) or ahead(cell, move) in people:
                    continue
                start = move if first < 0 else first
                end = self.atlas.steps.get(step)
                if end is None and (not maps or cell[0] in maps):
                    return (start,)
                if end is not None and end not in queued:
                    queued.add(end)
                    queue.append((end, start))
        return ()

    def _expand(self, cell: Cell, seen: set[Cell]) -> bool:
        """Count ``cell`` as searched, and say whether the search may go on."""
        seen.add(cell)
        self.work.cells += 1
        return len(seen) <= MOST_CELLS

    def _extents(self, here: Cell, target: tuple[int, ...]) -> dict[int, tuple[set[int], set[int]]]:
        """The columns and rows of each map that a guess may enter."""
        marks = {here, *self.atlas.steps.values()}
        marks.update(cell for cell, _ in self.route.doors)
        if len(target) == 3:
            marks.add((target[0], target[1], target[2]))
        self.work.cells += len(marks) // USE
        known: dict[int, tuple[set[int], set[int]]] = defaultdict(lambda: ({0}, {0}))
        for area, x, y in marks:
            known[area][0].add(x)
            known[area][1].add(y)
        return {area: (_spanned(xs), _spanned(ys)) for area, (xs, ys) in known.items()}

    def _moves(self, cell: Cell) -> tuple[int, ...]:
        return _DIRECTIONS + self.route.uses.get(cell, ())

    def _allowed(self, step: Edge) -> bool:
        return step not in self.closed and ahead(*step) not in self.route.avoid

    def _toll(self, cell: Cell, direction: int) -> int:
        return self.tolls.get(ahead(cell, direction), 0)

    def _known_steps(self, cell: Cell) -> Iterator[tuple[int, Cell]]:
        for move in self._moves(cell):
            end = self.atlas.steps.get((cell, move), cell)
            if end != cell and self._allowed((cell, move)):
                yield move, end


def _spanned(known: set[int]) -> set[int]:
    """The coordinates among the known ones, or a step beyond, but negative only if some are.

    A gap wider than any map is left out. A position that has wrapped lies on its far side.
    """
    spanned = {it + step for it in known for step in (-1, 0, 1) if it or step >= 0}
    widest = FURTHEST // 2 if max(known) == _WRAPPED_BYTE else FURTHEST
    for low, high in itertools.pairwise(sorted(known)):
        if high - low <= widest:
            spanned.update(range(low, high))
    return spanned
