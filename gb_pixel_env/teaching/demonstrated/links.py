"""Finding a demonstration's links.

They are its doors, the turns of its story, the talks that it went out of its way for, and its end.
Deaths, chance meetings and doors that were passed twice are left out.
"""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.common.graphs import Graph
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import FoundLabels
from gb_pixel_env.discovery.label_set import FREE, Cell
from gb_pixel_env.discovery.trips import TripLog
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.games.script import Press

DOOR, STORY, TALK, END = "scene", "story", "talk", "finish"
_DEATH = "death"
_HELD_UP, _LONG = 3, 12  # rows: the least for a talk, and more than a door takes
_DETOUR, _JUST_INSIDE = 4, 3  # steps
_WAITS, _TO_BEGIN = (3, 7, 13), 2  # frames; rows


class Event(NamedTuple):
    """A door, a turn of the story, a talk, a death or the end of a demonstration.

    ``before`` is the last row before it on which the player was free, and ``after`` the next.
    """

    kind: str
    done: str
    before: int
    after: int


class LinkFinder:
    """Finds the links along one or more demonstrations.

    ``log`` is all the play around the demonstrations, which shows where one can walk.

    Attributes:
        order: The demonstrations' indices. The first goes furthest, and its finish is the route's.
    """

    def __init__(
        self,
        findings: FoundLabels,
        log: TripLog,
        demos: Sequence[DemoReplay],
        paths: Sequence[Path],
    ) -> None:
        self._findings, self._label_set, self._demos = findings, findings.label_set, demos
        self._ground = {
            row.cell for trip in log.trips for row in self._label_set.look(trip) if row.free
        }
        self._graphs: dict[tuple[Hashable, frozenset[Cell]], Graph[Cell]] = {}
        self._routes = list(map(self._route, demos))
        scenes = [self._label_set.scenes(demo.trip) for demo in demos]
        passes = [[other[-1] in visited for other in scenes] for visited in scenes]
        self.order = sorted(
            range(len(demos)), key=lambda index: (-sum(passes[index]), -len(self._routes[index]))
        )
        if not all(passed := passes[self.order[0]]):
            raise BadInput(
                f"{paths[passed.index(False)]} ends in a scene that {paths[self.order[0]]} never "
                "enters, so they have different finishes. Leave one out, or play it further."
            )

    def links(self, *, after: int | None = None, first: int = 1) -> list[dict[str, Any]]:
        """The links, as a profile has them.

        Of several ways to the one finish, only the links that they share are kept.

        Args:
            after: Only those that come after this row, and only if they lead somewhere.
            first: The number of the first.
        """
        events, *others = (self._routes[index] for index in self.order)
        for other in (route for route in others if route[-1].done == events[-1].done):
            ours, theirs = ([event.done for event in side[:-1]] for side in (events, other))
            blocks = difflib.SequenceMatcher(None, ours, theirs, False).get_matching_blocks()
            events = [
                *(event for at, _, size in blocks for event in events[at : at + size]),
                events[-1],
            ]
        events = [next(same) for _, same in itertools.groupby(events, lambda event: event.done)]
        if after is not None:
            self._look_at(self._demos[self.order[0]])
            last = len(self._label_rows) - 1
            events = [event for event in events if event.before > after]
            walks_on = self._steps(self._landing(min(after, last)), last) > _JUST_INSIDE
            events *= walks_on or any(event.kind in (DOOR, STORY) for event in events)
        return [
            {"name": f"{number}-{event.kind}", "done": event.done}
            | ({"lasting": True} if event.kind == STORY else {})
            for number, event in enumerate(events, first)
        ]

    def _look_at(self, demo: DemoReplay) -> None:
        label_set, nowhere = self._label_set, np.zeros(len(demo.trip), int)
        steered = demo.steered(
            *(read(demo.trip) if read else nowhere for read in (label_set.x, label_set.y))
        )
        pairs = zip(label_set.look(demo.trip), steered.tolist(), strict=True)
        self._demo, self._label_rows = (
            demo,
            [row._replace(free=row.free or moved) for row, moved in pairs],
        )

    def _route(self, demo: DemoReplay) -> list[Event]:
        self._look_at(demo)
        events = self._without_loops(list(self._events()))
        kept: list[Event] = []
        for i, event in enumerate(events):
            ahead = next((event.before for event in events[i + 1 :] if event.kind != TALK), None)
            if event.kind != TALK or self._is_sought(event, kept[-1].after if kept else 0, ahead):
                kept.append(event)
        last = len(self._label_rows) - 1
        if not kept or self._steps(kept[-1].after, last) > (kept[-1].kind == DOOR):
            kept.append(Event(END, self._place(last), last, last))
        return kept

    def _events(self) -> Iterator[Event]:
        label_rows = self._label_rows
        scenes = [row.cell[0] for row in label_rows]
        settled = [
            row
            for row, label_row in enumerate(label_rows[:-1])
            if not row or (label_row.free and scenes[row] in (scenes[row - 1], scenes[row + 1]))
        ]
        for before, after in itertools.pairwise([*settled, len(label_rows) - 1]):
            was, now, rows = label_rows[before], label_rows[after], after - before
            turned = now.flags & ~was.flags
            door = scenes[before] != scenes[after]
            if now.lives < was.lives or now.lost:
                yield Event(_DEATH, "", before, after)
            elif (turned or door) and rows > _LONG and self._is_chance(before):
                yield from [Event(_DEATH, "", before, after)] * door
            elif door:
                yield Event(DOOR, f"{AREA}={scenes[after]}", before, self._landing(after))
            elif turned:
                flag = self._findings.name_of(f"flag_{turned.bit_length()}")
                yield Event(STORY, f"{flag}=1", before, after)
            elif rows > _HELD_UP or not now.free:
                held = min(before + _TO_BEGIN, after)
                yield Event(TALK, f"{self._place(held)},{FREE}=0", before, after)

    def _landing(self, row: int) -> int:
        """The row on which the player lands after a door, which may follow the scene's change."""
        cells = np.array([row.cell for row in self._label_rows[row : row + _LONG]])
        cells = cells[np.minimum.accumulate(cells[:, 0] == cells[0, 0])]
        leaps = np.abs(np.diff(cells, axis=0)).max(axis=1, initial=0) > _JUST_INSIDE
        return row + int(max(np.flatnonzero(leaps), default=-1)) + 1

    def _without_loops(self, events: list[Event]) -> list[Event]:
        """The events, less the way back from a death and all between two passings of one door.

        A loop is kept if the story moved on during it.
        """
        label_rows, kept = self._label_rows, list[Event]()
        back_to = None
        for i, event in enumerate(events):
            was, now = label_rows[event.before], label_rows[event.after]
            if event.kind == _DEATH:
                returns = any(
                    label_rows[later.after].cell[0] == was.cell[0] for later in events[i:]
                )
                back_to = was.cell[0] if back_to is None and returns else back_to
            elif back_to is None or event.kind == STORY:
                back_to = None
                twice = (
                    at
                    for at, earlier in enumerate(kept)
                    if earlier.kind == event.kind == DOOR
                    and (earlier.done, label_rows[earlier.after].flags) == (event.done, now.flags)
                    and self._steps(earlier.before, event.before) <= _JUST_INSIDE
                )
                kept[next(twice, len(kept)) :] = [event]
            if now.cell[0] == back_to:
                back_to = None
        return kept

    def _is_sought(self, talk: Event, came_from: int, goes_to: int | None) -> bool:
        last = len(self._label_rows) - 1
        if self._steps(talk.after, last) or goes_to is not None:
            goes_to = last if goes_to is None else goes_to
            by_it = self._steps(came_from, talk.before) + self._steps(talk.before, goes_to)
            if not by_it - self._steps(came_from, goes_to) >= _DETOUR:
                return False
        return self._steps(came_from, talk.before) > 0 and not self._is_chance(talk.before)

    def _is_chance(self, row: int) -> bool:
        """Whether the player would not have been held up after that row, had they come later."""
        demo, pause = self._demo, row
        while pause and demo.windows[pause - 1][-1].button:
            pause -= 1
        for frames in _WAITS:
            demo.go_to(pause)
            demo.game.perform([Press(None, 0, frames)])
            for window in demo.windows[pause : row + _TO_BEGIN]:
                demo.game.perform(window)
            if not self._label_set.look(demo.now())[0].free:
                return False
        return True

    def _steps(self, start: int, end: int) -> float:
        """The steps between two rows' cells, over ground that anyone has stood on."""
        ends: Any = (self._label_rows[row].cell for row in (start, end))
        first, goal = ends
        if first[0] != goal[0]:
            return np.inf
        graph = self._graph(goal[0], frozenset({first, goal} - self._ground))
        as_the_crow_flies = float(np.abs(np.subtract(first[1:], goal[1:])).sum())
        return graph.distances_to([goal], only=[first]).get(first, as_the_crow_flies)

    def _graph(self, scene: Hashable, extra: frozenset[Cell]) -> Graph[Cell]:
        """The steps between neighbours among a scene's ground and those ``extra`` cells."""
        if (scene, extra) not in self._graphs:
            cells: Any = {cell for cell in self._ground if cell[0] == scene} | extra
            self._graphs[scene, extra] = Graph(
                ((scene, x, y), other)
                for _, x, y in cells
                for across, down in itertools.product((-1, 0, 1), repeat=2)
                if (other := (scene, x + across, y + down)) in cells
            )
        return self._graphs[scene, extra]

    def _place(self, row: int) -> str:
        label_set = self._label_set
        scene, *cell = self._label_rows[row].cell
        terms = [f"{AREA}={scene}"] * bool(label_set.scene)
        for name, label, at, size in zip(
            "xy", (label_set.x, label_set.y), cell, label_set.size, strict=True
        ):
            least = int(at) * size  # type: ignore[call-overload]
            within = f"{name}={least}" if size == 1 else f"{name}>={least},{name}<{least + size}"
            terms += [within] * bool(label)
        return ",".join(terms)
