"""A demonstration's links: its doors, the turns of its story, the talks that it went out of its
way for, and its end. Deaths, chance meetings and doors that were passed twice are left out."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Iterator, Sequence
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
    """``before`` is the last row before it on which the player was free, and ``after`` the next."""

    kind: str
    done: str
    before: int
    after: int


class LinkFinder:
    """``log`` is all the play around the demonstrations, which shows where one can walk.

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
            it.cell for trip in log.trips for it in self._label_set.look(trip) if it.free
        }
        self._routes = list(map(self._route, demos))
        scenes = [self._label_set.scenes(it.trip) for it in demos]
        passes = [[other[-1] in its for other in scenes] for its in scenes]
        self.order = sorted(
            range(len(demos)), key=lambda it: (-sum(passes[it]), -len(self._routes[it]))
        )
        if not all(passed := passes[self.order[0]]):
            raise BadInput(
                f"{paths[passed.index(False)]} ends in a scene that {paths[self.order[0]]} never "
                "enters, so they have different finishes. Leave one out, or play it further."
            )

    def links(self, *, after: int | None = None, first: int = 1) -> list[dict[str, Any]]:
        """As a profile has them. Of several ways to the one finish, only those that they share.

        Args:
            after: Only those that come after this row, and only if they lead somewhere.
            first: The number of the first.
        """
        events, *others = (self._routes[it] for it in self.order)
        for other in (it for it in others if it[-1].done == events[-1].done):
            ours, theirs = ([it.done for it in side[:-1]] for side in (events, other))
            blocks = difflib.SequenceMatcher(None, ours, theirs, False).get_matching_blocks()
            events = [*(it for at, _, size in blocks for it in events[at : at + size]), events[-1]]
        events = [next(same) for _, same in itertools.groupby(events, lambda it: it.done)]
        if after is not None:
            self._look_at(self._demos[self.order[0]])
            last = len(self._sights) - 1
            events = [it for it in events if it.before > after]
            walks_on = self._steps(self._landing(min(after, last)), last) > _JUST_INSIDE
            events *= walks_on or any(it.kind in (DOOR, STORY) for it in events)
        return [
            {"name": f"{number}-{it.kind}", "done": it.done}
            | ({"lasting": True} if it.kind == STORY else {})
            for number, it in enumerate(events, first)
        ]

    def _look_at(self, demo: DemoReplay) -> None:
        label_set, nowhere = self._label_set, np.zeros(len(demo.trip), int)
        steered = demo.steered(
            *(it(demo.trip) if it else nowhere for it in (label_set.x, label_set.y))
        )
        sights = zip(label_set.look(demo.trip), steered.tolist(), strict=True)
        self._demo, self._sights = demo, [it._replace(free=it.free or so) for it, so in sights]

    def _route(self, demo: DemoReplay) -> list[Event]:
        self._look_at(demo)
        events = self._without_loops(list(self._events()))
        kept: list[Event] = []
        for i, event in enumerate(events):
            ahead = next((it.before for it in events[i + 1 :] if it.kind != TALK), None)
            if event.kind != TALK or self._is_sought(event, kept[-1].after if kept else 0, ahead):
                kept.append(event)
        last = len(self._sights) - 1
        if not kept or self._steps(kept[-1].after, last) > (kept[-1].kind == DOOR):
            kept.append(Event(END, self._place(last), last, last))
        return kept

    def _events(self) -> Iterator[Event]:
        sights = self._sights
        scenes = [it.cell[0] for it in sights]
        settled = [
            row
            for row, it in enumerate(sights[:-1])
            if not row or (it.free and scenes[row] in (scenes[row - 1], scenes[row + 1]))
        ]
        for before, after in itertools.pairwise([*settled, len(sights) - 1]):
            was, now, rows = sights[before], sights[after], after - before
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
        """The scene may change some rows before the position does."""
        cells = np.array([it.cell for it in self._sights[row : row + _LONG]])
        cells = cells[np.minimum.accumulate(cells[:, 0] == cells[0, 0])]
        leaps = np.abs(np.diff(cells, axis=0)).max(axis=1, initial=0) > _JUST_INSIDE
        return row + int(max(np.flatnonzero(leaps), default=-1)) + 1

    def _without_loops(self, events: list[Event]) -> list[Event]:
        """All between two passings of one door is dropped, unless the story moved on. So is the
        way back from a death."""
        sights, kept = self._sights, list[Event]()
        back_to = None
        for i, event in enumerate(events):
            was, now = sights[event.before], sights[event.after]
            if event.kind == _DEATH:
                returns = any(sights[it.after].cell[0] == was.cell[0] for it in events[i:])
                back_to = was.cell[0] if back_to is None and returns else back_to
            elif back_to is None or event.kind == STORY:
                back_to = None
                twice = (
                    at
                    for at, it in enumerate(kept)
                    if it.kind == event.kind == DOOR
                    and (it.done, sights[it.after].flags) == (event.done, now.flags)
                    and self._steps(it.before, event.before) <= _JUST_INSIDE
                )
                kept[next(twice, len(kept)) :] = [event]
            if now.cell[0] == back_to:
                back_to = None
        return kept

    def _is_sought(self, talk: Event, came_from: int, goes_to: int | None) -> bool:
        last = len(self._sights) - 1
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
        """Between two rows' cells, over ground that anyone has stood on."""
        ends: Any = (self._sights[row].cell for row in (start, end))
        first, goal = ends
        if first[0] != goal[0]:
            return np.inf
        cells: Any = {cell for cell in self._ground if cell[0] == goal[0]} | {first, goal}
        steps: Any = (
            ((scene, x, y), other)
            for scene, x, y in cells
            for across, down in itertools.product((-1, 0, 1), repeat=2)
            if (other := (scene, x + across, y + down)) in cells
        )
        as_the_crow_flies = float(np.abs(np.subtract(first[1:], goal[1:])).sum())
        return Graph[Cell](steps).distances_to([goal], only=[first]).get(first, as_the_crow_flies)

    def _place(self, row: int) -> str:
        label_set = self._label_set
        scene, *cell = self._sights[row].cell
        terms = [f"{AREA}={scene}"] * bool(label_set.scene)
        for name, label, at, size in zip(
            "xy", (label_set.x, label_set.y), cell, label_set.size, strict=True
        ):
            least = int(at) * size  # type: ignore[call-overload]
            within = f"{name}={least}" if size == 1 else f"{name}>={least},{name}<{least + size}"
            terms += [within] * bool(label)
        return ",".join(terms)
