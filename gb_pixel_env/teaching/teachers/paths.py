"""Choosing a direction: by known ways, by hopeful guesses, or towards the unexplored."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from gb_pixel_env.common.graphs import path_to_nearest
from gb_pixel_env.games.route import FURTHEST, MOST_CELLS, USE, Cell, Route
from gb_pixel_env.observation import DOWN, LEFT, RIGHT, UP
from gb_pixel_env.teaching.teachers.atlas import Atlas, Edge, ahead

_Option = tuple[Edge, Cell | None, int]  # a step, its end if it has been tried, and its cost
_DIRECTIONS = tuple(range(USE))
_GUESSING_ORDER = LEFT, UP, DOWN, RIGHT  # between equal guesses, the lowest coordinates win
_WRAPPED_BYTE = 255
_REST = 200  # guesses to go without, after one that gave up


@dataclass
class SearchRecord:
    """What an episode's searches leave for the next one.

    Attributes:
        cells: What they have cost, counted in cells so that it is the same every time.
        resting: How many more guesses to skip, after one that gave up.
        aim: What the last path that it had to search for was to reach.
        path: The steps of that path that are still to come.
    """

    cells: int = 0
    resting: int = 0
    aim: object = None
    path: tuple[Edge, ...] = ()


@dataclass
class Pathfinder:
    """Finds ways through an atlas. Each way is given as the moves that start it.

    Attributes:
        tolls: The extra cost, in steps, of entering each cell that someone stands on.
        closed: Steps that the story forbids for now.
    """

    route: Route
    atlas: Atlas
    tolls: Mapping[Cell, int]
    closed: Collection[Edge]
    record: SearchRecord

    def known_way(self, here: Cell, target: tuple[int, ...]) -> tuple[int, ...]:
        """Every move that starts a shortest way over tried steps; empty if there is none."""
        if not self.atlas.has_distances(target):
            self.record.cells += len(self.atlas.steps) // USE
        distances = self.atlas.distances(target)
        if here not in distances:
            return ()
        options = self._steps_from(here)
        obstacles = {*self.tolls, *self.route.avoid, *(cell for cell, _ in self.closed)}
        # A shortest way meets no obstacle that is further from the target than its own start.
        if any(distances.get(cell, math.inf) <= distances[here] for cell in obstacles):
            distances = self.atlas.graph.distances_to(
                [cell for cell, steps in distances.items() if not steps],
                only=[end for _, end, _ in options if end],
                changed=self._costs_around(obstacles),
            )
        totals = {step[1]: cost + distances[end] for step, end, cost in options if end in distances}
        least = min(totals.values(), default=0)
        return tuple(move for move, total in totals.items() if total == least)

    def guessed_way(self, here: Cell, target: tuple[int, ...]) -> tuple[int, ...]:
        """The start of the shortest way if every untried step were open."""
        return self._keep_on(here, ("guess", target), lambda: self._guess(here, target))

    def untried_way(
        self, here: Cell, people: Collection[Cell], maps: Collection[int] = ()
    ) -> tuple[int, ...]:
        """The start of the way to the nearest untried step on ``maps``, or on any map."""
        return self._keep_on(here, ("untried", maps), lambda: self._untried(here, people, maps))

    def _keep_on(
        self, here: Cell, aim: object, search: Callable[[], tuple[Edge, ...]]
    ) -> tuple[int, ...]:
        """Follow the last path while it leads where it should, with nobody about. Else search."""
        path = self.record.path
        on_it = (
            aim == self.record.aim and path and path[0][0] == here and path[0] not in self.closed
        )
        if self.tolls or not on_it:
            path = search()
        self.record.aim, self.record.path = aim, path[1:]
        return (path[0][1],) if path else ()

    def _guess(self, here: Cell, target: tuple[int, ...]) -> tuple[Edge, ...]:
        if self.record.resting:
            self.record.resting -= 1
            return ()
        extents = self._extents(here, target)
        if target[0] not in extents:
            return ()
        path, searched = path_to_nearest(
            here,
            lambda cell: self._steps_from(cell, _GUESSING_ORDER, *extents[cell[0]]),
            lambda _, end: end is not None and end[0] == target[0] and end[: len(target)] == target,
            MOST_CELLS,
        )
        self.record.cells += searched
        self.record.resting = _REST if searched > MOST_CELLS else 0
        return path

    def _untried(
        self, here: Cell, people: Collection[Cell], maps: Collection[int]
    ) -> tuple[Edge, ...]:
        def past_nobody(cell: Cell) -> list[_Option]:
            steps = self._steps_from(cell)
            return [(step, end, 1) for step, end, _ in steps if ahead(*step) not in people]

        def is_untried(step: Edge, end: Cell | None) -> bool:
            return end is None and (not maps or step[0][0] in maps)

        path, searched = path_to_nearest(here, past_nobody, is_untried, MOST_CELLS)
        self.record.cells += searched
        return path

    def _steps_from(
        self,
        cell: Cell,
        order: tuple[int, ...] = _DIRECTIONS,
        columns: Collection[int] = (),
        rows: Collection[int] = (),
    ) -> list[_Option]:
        """The steps that are neither forbidden nor known to meet a wall.

        Untried ones into those columns and rows are taken to be open.
        """
        options: list[_Option] = []
        tried, avoid, tolls = self.atlas.steps, self.route.avoid, self.tolls
        for move in order + self.route.uses.get(cell, ()):
            step = cell, move
            if (end := tried.get(step)) == cell or step in self.closed:
                continue
            if end and not (avoid or tolls):  # which is most steps
                options.append((step, end, 1))
            elif (entered := ahead(cell, move)) not in avoid:
                if end is None and entered[1] in columns and entered[2] in rows:
                    end = entered
                options.append((step, end, 1 + tolls.get(entered, 0)))
        return options

    def _costs_around(self, obstacles: Collection[Cell]) -> dict[tuple[Cell, Cell], float]:
        """The cost of each known step from those cells or from beside them, by its two ends."""
        costs: dict[tuple[Cell, Cell], float] = {}
        for cell in {ahead(cell, move) for cell in obstacles for move in (*_DIRECTIONS, USE)}:
            allowed = {step: cost for step, _, cost in self._steps_from(cell)}
            for move in _DIRECTIONS + self.route.uses.get(cell, ()):
                if (end := self.atlas.steps.get((cell, move), cell)) != cell:
                    cost = allowed.get((cell, move), math.inf)
                    costs[cell, end] = min(cost, costs.get((cell, end), cost))
        return costs

    def _extents(self, here: Cell, target: tuple[int, ...]) -> dict[int, tuple[set[int], set[int]]]:
        """The columns and rows of each map that a guess may enter."""
        marks = {here, *self.atlas.steps.values()}
        marks.update(cell for cell, _ in self.route.doors)
        if len(target) == 3:
            marks.add((target[0], target[1], target[2]))
        self.record.cells += len(marks) // USE
        known: dict[int, tuple[set[int], set[int]]] = defaultdict(lambda: ({0}, {0}))
        for area, x, y in marks:
            known[area][0].add(x)
            known[area][1].add(y)
        return {area: (_spanned(xs), _spanned(ys)) for area, (xs, ys) in known.items()}


def _spanned(known: set[int]) -> set[int]:
    """The coordinates among the known ones, or a step beyond, but negative only if some are.

    A gap wider than any map is left out. A position that has wrapped lies on its far side.
    """
    spanned = {value + step for value in known for step in (-1, 0, 1) if value or step >= 0}
    widest = FURTHEST // 2 if max(known) == _WRAPPED_BYTE else FURTHEST
    for low, high in itertools.pairwise(sorted(known)):
        if high - low <= widest:
            spanned.update(range(low, high))
    return spanned
