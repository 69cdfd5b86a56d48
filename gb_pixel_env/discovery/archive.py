"""The cells that have been reached, the best way to each, and which to go back to next."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.label_set import Cell, LabelRow, LabelSet
from gb_pixel_env.discovery.random_walks import can_step
from gb_pixel_env.discovery.steps import (
    Move,
    StepResult,
    Steps,
    StepWatcher,
    assume_the_way_back,
    expected,
)
from gb_pixel_env.discovery.trips import LogPosition, Trip
from gb_pixel_env.games.script import HOUR
from gb_pixel_env.observation import A

STIRRED = 0.02  # of the picture, above which an action is taken to have done something
_TRIED_OUT = 0.02  # what a cell with no untried step is still worth, in untried steps
_FLAG_MISSED, _MOST_MISSED = 0.3, 3  # each flag that a way lacks makes it this much less worth it
_CANDIDATES = 150
_RETRY_WALL_CHANCE, _RETRY_EVENT_CHANCE = 0.01, 0.08  # for each such step, on each trip
_BEFORE_DEATH = 6  # rows before a life is lost, which are no place to go back to
_SETTLED = 3  # rows in an area, after which the door is behind


@dataclass
class ArchiveEntry:
    """The best way to a cell. ``rank`` is better for more flags, more lives, then a shorter way."""

    node: LogPosition
    rank: tuple[int, int, int]
    visits: int = 0

    @property
    def progress(self) -> int:
        return self.rank[0]

    @property
    def length(self) -> int:
        return -self.rank[2]


def outcomes(
    trip: Trip, label_rows: Sequence[LabelRow], controls: Controls
) -> Iterator[tuple[int, StepResult]]:
    """Each step of a trip, with the row at which it ended."""
    watcher, stirs = StepWatcher(), (trip.stirs > STIRRED).tolist()
    buttons = [controls.as_button(action) for action in range(len(controls.actions))]
    for row, action in enumerate(trip.actions.tolist()[: len(label_rows) - 1], 1):
        watcher.press(label_rows[row - 1], buttons[action])
        if outcome := watcher.see(label_rows[row], stirred=stirs[row - 1]):
            yield row, outcome


class Archive:
    """The cells that trips have reached. It is built again whenever the labels change.

    Attributes:
        arrivals: For each area, the shortest way to stand in it.
        doors: For two areas, the cells of the first from which play went on to the second.
    """

    def __init__(self, label_set: LabelSet, controls: Controls) -> None:
        self.label_set, self._controls = label_set, controls
        self.stepwise = can_step(label_set, controls)
        self.areas: dict[Hashable, dict[Cell, ArchiveEntry]] = defaultdict(dict)
        self.arrivals: dict[Hashable, ArchiveEntry] = {}
        self.doors: dict[tuple[Hashable, Hashable], Counter[Cell]] = defaultdict(Counter)
        self.steps: Steps = {}
        self._walked: set[Move] = set()
        self._events: dict[Move, int] = {}  # the most flags with which each was tried
        self._lengths: list[int] = []  # of the way to each trip's first row
        self._best: Counter[Hashable] = Counter()  # each area's most flags
        self._trips_since_news: Counter[Hashable] = Counter()
        self._trips: Counter[Hashable] = Counter()

    def note(self, trip: Trip) -> None:
        """Take in a trip's cells, doors and steps. Trips must come in their log's order."""
        number, label_rows = len(self._lengths), self.label_set.look(trip)
        before = self._lengths[trip.parent.trip] + trip.parent.row if trip.parent else 0
        self._lengths.append(before)
        # No way to a cell takes over half an hour, so each fits in a demonstration.
        label_rows = label_rows[: max(1, HOUR // 2 // self._controls.frames - before)]
        steady = ~pictures.is_blank(trip.thumbnails) & (np.append(0, trip.stirs) < pictures.CUT)
        home = label_rows[0].cell[0]
        self._trips[home] += 1
        self._trips_since_news[home] += 1
        if lost := [row for row, label_row in enumerate(label_rows) if label_row.lost]:
            label_rows = label_rows[: lost[0] + _SETTLED]
        deaths = np.flatnonzero(np.diff([label_row.lives for label_row in label_rows]) < 0).tolist()
        doomed = {row - early for row in deaths for early in range(_BEFORE_DEATH)}
        seen, stayed, door = set[Cell](), _SETTLED, label_rows[0].cell
        for row, label_row in enumerate(label_rows):
            area, node = label_row.cell[0], LogPosition(number, row)
            rank = label_row.flags.bit_count(), label_row.lives, -before - row
            stayed = stayed + 1 if row == 0 or area == label_rows[row - 1].cell[0] else 1
            if not steady[row] and (row or trip.parent):
                continue
            if stayed >= _SETTLED:
                if area != door[0]:
                    self.doors[door[0], area][door] += 1
                door = label_row.cell if label_row.free or area != door[0] else door
                self._arrive(area, ArchiveEntry(node, (label_row.free, 0, rank[2])))
            if (label_row.free or area not in self.areas) and not label_row.lost and stayed > 1:
                if row in doomed:
                    continue
                cell = label_row.cell
                if self._reach(cell, ArchiveEntry(node, rank), visit=cell not in seen):
                    self._trips_since_news[home] = 0
                seen.add(cell)
        if self.stepwise:
            for row, outcome in outcomes(trip, label_rows, self._controls):
                self._learn(outcome, label_rows[row].flags.bit_count())

    def _arrive(self, area: Hashable, place: ArchiveEntry) -> None:
        if area not in self.arrivals or place.rank > self.arrivals[area].rank:
            self.arrivals[area] = place

    def _reach(self, cell: Cell, new: ArchiveEntry, *, visit: bool) -> bool:
        """Note a visit, and say if the cell is new, or was reached further on in the story."""
        area = cell[0]
        known = self.areas[area].setdefault(cell, new)
        if news := known is new or new.progress > known.progress:
            known.visits = 0
        if new.rank > known.rank:
            known.node, known.rank = new.node, new.rank
        known.visits += visit and new.progress == known.progress
        if new.progress > self._best[area]:
            self._best[area], self._trips[area], self._trips_since_news[area] = new.progress, 0, 0
        return news

    def _learn(self, outcome: StepResult, progress: int) -> None:
        step, end, eventful = outcome
        through = end[0] != step[0][0]
        if end != step[0] and not eventful:
            self._walked.add(step)
            self._events.pop(step, None)
        elif step in self._walked:  # a battle or a passer-by, on a step that has worked before
            return
        elif eventful and not through:
            self._events[step] = max(progress, self._events.get(step, 0))
        self.steps[step] = end
        assume_the_way_back(self.steps, outcome)

    def choose(self, rng: np.random.Generator) -> tuple[ArchiveEntry, Steps] | None:
        """Draw an area that keeps giving new cells, and in it a cell that is little tried.

        With it comes what the trip should believe. A talk, or a door that was locked, is worth
        trying again once the story has moved on.
        """
        if not self.areas:
            return None
        most = max(self._best.values(), default=0)
        area = _draw(
            rng,
            list(self.areas),
            [
                _behind(most - self._best[name])
                * min(len(cells), 20)
                / (1 + self._trips_since_news[name]) ** 2
                / (1 + self._trips[name]) ** 0.75
                for name, cells in self.areas.items()
            ],
        )
        cells = list(self.areas[area].items())
        best = self._best[area]
        weights = np.array(
            [_behind(best - entry.progress) ** 2 / (1 + entry.visits) ** 2 for _, entry in cells]
        )
        if not self.stepwise:
            place: ArchiveEntry = _draw(rng, cells, weights)[1]
            place.visits += 1
            return place, {}
        few = rng.choice(len(cells), min(len(cells), _CANDIDATES), False, weights / weights.sum())
        promise = [weights[i] ** 0.5 * (_TRIED_OUT + self._untried(*cells[i])) for i in few]
        place = cells[_draw(rng, few, promise)][1]
        place.visits += 1
        return place, self._beliefs(place.progress, rng)

    def _untried(self, cell: Cell, place: ArchiveEntry) -> int:
        return sum(
            expected(self.steps, cell, direction) is None
            or self._events.get((cell, direction), place.progress) < place.progress
            for direction in range(A)
        )

    def _beliefs(self, progress: int, rng: np.random.Generator) -> Steps:
        walls = [step for step, end in self.steps.items() if end == step[0]]
        doubted = [walls[i] for i in np.flatnonzero(rng.random(len(walls)) < _RETRY_WALL_CHANCE)]
        doubted += [
            step
            for step, tried_at in self._events.items()
            if tried_at < progress or rng.random() < _RETRY_EVENT_CHANCE
        ]
        return self.steps | dict.fromkeys(doubted)


def _behind(flags: int) -> float:
    return _FLAG_MISSED ** min(flags, _MOST_MISSED)


def _draw(rng: np.random.Generator, items: Any, weights: Any) -> Any:
    return items[rng.choice(len(items), p=np.divide(weights, sum(weights)))]
