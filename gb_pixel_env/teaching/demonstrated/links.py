"""Finding a demonstration's aim and links.

On a route, they are its doors, the lasting changes that its finish depends on, and its end.
Whatever brings the game back to a state that it was in before is left out: a wrong door, or a
death. A detour to heal becomes a condition of the next link, so only a hurt player takes it.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.common.graphs import Graph
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.chance import by_chance
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import Findings
from gb_pixel_env.discovery.label_set import Cell, Flag
from gb_pixel_env.discovery.memory import Mask, Reading
from gb_pixel_env.discovery.motion import LEAP, Motion
from gb_pixel_env.discovery.shortcuts import has_a_shortcut
from gb_pixel_env.evaluation.finish import wait_out_fade
from gb_pixel_env.games.labels import AREA, FREE
from gb_pixel_env.observation import Pixels
from gb_pixel_env.teaching.demonstrated.healing import refills, turning_for

DOOR, STORY, TALK, END, COUNT = "scene", "story", "talk", "finish", "count"
_HELD_UP = 60  # frames, the least for a talk
_DIRECT = 4  # a way may be this many times the shortest, and still be a way to somewhere


class Event(NamedTuple):
    """What happens between two settled rows of a demonstration."""

    kind: str
    done: str
    before: int
    after: int


class Route(NamedTuple):
    """The events that are to be links.

    Attributes:
        on_the_way: The rows that are in no detour.
        door: The last row before the last door on the way, if there is one.
        dropped: How many doors are in detours.
    """

    events: list[Event]
    on_the_way: Mask
    door: int | None
    dropped: int


def settled_rows(demo: DemoReplay, findings: Findings, motion: Motion) -> Mask:
    """A demonstration's rows on which the player is in play. Its first and its last count too.

    Args:
        motion: Of a log that begins with this demonstration.
    """
    label_set, count = findings.label_set, len(demo.trip)
    free = np.array([row.free for row in label_set.look(demo.trip)])
    stretch, anchors = motion.stretch[:count], motion.anchors[:count]
    first, last = np.full(count + 1, count), np.full(count + 1, -1)
    np.minimum.at(first, stretch[anchors], np.flatnonzero(anchors))
    np.maximum.at(last, stretch[anchors], np.flatnonzero(anchors))
    scenes, rows = label_set.scenes(demo.trip), np.arange(count)
    walked = (first[stretch] <= rows) & (scenes == scenes[np.minimum(first[stretch], count - 1)])
    # After its last move, a stretch is in play only up to a door, whose memory comes early.
    settled = walked & free & ((rows <= last[stretch]) | motion.calm[:count])
    steered = anchors & np.array(
        [any(press.button for press in window) for window in [*demo.windows, []]]
    )
    settled |= steered if label_set.x and label_set.y else False
    settled[[0, -1]] = True
    return np.asarray(settled)


def goes_somewhere(motion: Motion, findings: Findings, settled: Mask) -> bool:
    """Whether the log's first trip passes a door, or makes for one place fairly directly."""
    label_set, rows = findings.label_set, np.flatnonzero(settled)
    if np.ptp(label_set.scenes(motion.log)[rows]):
        return True
    cells = list(map(tuple, motion.cells[:, :2].tolist()))
    steps = np.flatnonzero(motion.moved).tolist()
    pairs = [(cells[row], cells[row + 1]) for row in steps]
    graph = Graph([*pairs, *((end, begin) for begin, end in pairs)])
    moves = np.flatnonzero(motion.moved[: rows[-1]])
    if not (len(moves) and label_set.x and label_set.y):
        return False
    far = graph.distances_from([cells[moves[0]]]).get(cells[moves[-1]], np.inf)
    return bool(_DIRECT * far >= len(moves))


class LinkFinder:
    """Finds the links along one demonstration.

    Args:
        motion: Of a log that begins with it.
        stories: The bytes whose lasting changes the finish depends on.
    """

    def __init__(
        self,
        demo: DemoReplay,
        findings: Findings,
        motion: Motion,
        settled: Mask,
        stories: Sequence[Reading | Flag],
    ) -> None:
        self._demo, self._findings, self._motion, self._stories = demo, findings, motion, stories
        self._rows, label_set = np.flatnonzero(settled), findings.label_set
        self._scenes = label_set.scenes(demo.trip)
        parts = [number(demo.trip) for number in (*stories, *label_set.pieces[self._steered :])]
        self._states: list[Hashable] = list(
            zip(self._scenes.tolist(), *(part.tolist() for part in parts), strict=True)
        )

    @property
    def _steered(self) -> int:
        """How many of the pieces stand in for a position."""
        return len(self._motion.places.T) - 2

    def route(self, *, keep_detours: bool) -> Route:
        kept, on_the_way = list[Event](), np.ones(len(self._scenes), bool)
        last, events = int(self._rows[-1]), list(self._events())
        # If it ends where it has already been, then all that it did since was its errand.
        errand = next(row for row in self._rows.tolist() if self._states[row] == self._states[last])
        for event in events:
            keeps = keep_detours or event.before >= errand
            if event.kind == TALK:
                sought = keeps and self._is_sought(event, kept[-1].after if kept else 0)
                final = self._ends_here(event) and not by_chance(
                    self._demo, self._findings.label_set, event.before
                )
                kept += [event] * (sought or final)
            elif (back := self._goes_back(event, kept, on_the_way, keeps)) is not None:
                kept = [earlier for earlier in kept if earlier.after <= back]
                on_the_way[back + 1 : event.after] = False
            else:
                kept.append(event if keeps else self._on_the_far_side(event, on_the_way))
        doors = [event.before for event in kept if event.kind == DOOR]
        dropped = sum(
            event.kind == DOOR and bool(event.done) and event not in kept for event in events
        )
        ends = kept and kept[-1].done and self._ends_here(kept[-1])
        if not ends or self._stops_short(kept[-1]):
            kept.append(Event(END, self._place(last), last, last))
        named = itertools.groupby((event for event in kept if event.done), lambda event: event.done)
        kept = [next(same) for _, same in named]
        if not keep_detours:
            self._ask_for_health(kept, on_the_way)
        return Route(kept, on_the_way, max(doors, default=None), dropped)

    def _ask_for_health(self, kept: list[Event], on_the_way: Mask) -> None:
        """After a detour to heal, the first event that gets further needs more health than that."""
        if not (label := self._findings.label_set.lives):
            return
        lives = label(self._demo.trip).astype(int)
        seen = lives, self._rows, self._scenes, self._motion
        for healed in refills(*seen):
            passed = {*self._states[:healed]}
            further = (
                (i, event)
                for i, event in enumerate(kept)
                if event.before >= healed
                and (event.kind in (TALK, END) or self._states[event.after] not in passed)
            )
            if (first := next(further, None)) is None:
                continue
            i, event = first
            if (turned := turning_for(healed, event.after, *seen)) is not None:
                needs = f"{self._findings.name_of(label)}>{lives[turned]}"
                kept[i] = event._replace(done=f"{event.done},{needs}")
                on_the_way[np.flatnonzero(on_the_way[: turned + 1])[-1] : event.after] = True

    def beyond(self, route: Route, row: int) -> list[Event]:
        """The route's events after that row, if they lead anywhere."""
        later = [event for event in route.events if event.before >= row]
        landed = int(self._rows[self._rows >= row][0])
        leads = any(event.kind in (DOOR, STORY) for event in later)
        return later if leads or not self._ends_here(Event(END, "", row, landed)) else []

    def _events(self) -> Iterator[Event]:
        trip, frames = self._demo.trip, self._demo.game.controls.frames
        free = np.array([row.free for row in self._findings.label_set.look(trip)])
        stories = [(story, story(trip).astype(int)) for story in self._stories]
        for before, after in itertools.pairwise(self._rows.tolist()):
            if self._scenes[before] != self._scenes[after]:
                yield Event(DOOR, f"{AREA}={self._scenes[after]}", before, after)
            elif not self._motion.near(before, after):
                yield Event(DOOR, "", before, after)
            elif self._states[before] == self._states[after]:
                held = np.flatnonzero(~free[before:after])
                if len(held) * frames >= _HELD_UP:
                    yield Event(
                        TALK,
                        f"{self._place(before + held[len(held) // 2])},{FREE}=0",
                        before,
                        after,
                    )
            since = self._rows[
                (self._rows < after) & (self._scenes[self._rows] == self._scenes[after])
            ]
            # What the door into a new scene writes is no step, but the first moves there may be.
            gap, motion = np.arange(before, after), self._motion
            walks = motion.moves[gap].any(axis=1) & ~motion.leaps[gap]
            steps = gap[walks & (self._scenes[gap] == self._scenes[after])]
            for story, values in stories:
                if not (len(since) or (values[steps] != values[steps + 1]).any()):
                    continue
                old, left, new = values[
                    [since.max() if len(since) else before, before, after]
                ].tolist()
                way = np.sign(values[np.argmax(values != values[0])] - values[0])
                if new != old and (new - left) * way > 0 and not self._is_back(after, before):
                    sign = ">=" if way > 0 else "<="
                    yield Event(STORY, f"{self._findings.name_of(story)}{sign}{new}", before, after)

    def _is_back(self, row: int, before: int) -> bool:
        """Whether the game was in the same state on an earlier row, at about the same place."""
        return len(self._earlier(row, before)) > 0

    def _earlier(self, row: int, before: int) -> Any:
        rows = self._rows[self._rows <= before]
        rows = rows[[self._states[earlier] == self._states[row] for earlier in rows]]
        return rows[self._motion.near(rows, row)]

    def _goes_back(
        self, event: Event, kept: Sequence[Event], on_the_way: Mask, deaths_only: bool
    ) -> int | None:
        """The row that a door leads back to, if any. A death leads to where a scene was entered."""
        if event.kind != DOOR:
            return None
        rows = self._earlier(event.after, event.before)
        if not len(rows := rows[on_the_way[rows]]):
            return None if deaths_only or not event.done else self._rejoins(event, on_the_way)
        if not deaths_only:
            return int(rows[0])
        entries = [0, *(earlier.after for earlier in kept if earlier.kind == DOOR)]
        turned_back = event.done and self._left_to(rows[-1]) == self._scenes[event.before]
        return None if turned_back or rows[0] not in entries else int(rows[0])

    def _rejoins(self, door: Event, on_the_way: Mask) -> int | None:
        """For a return to a state by another door, an earlier row from which it is a plain walk."""
        visits = itertools.groupby(
            self._rows[on_the_way[self._rows]].tolist(), self._states.__getitem__
        )
        same = [list(rows) for state, rows in visits if state == self._states[door.after]]
        later = [
            at for at in itertools.chain(*same) if at >= door.after and self._motion.anchors[at]
        ]
        ends = (row for rows in same if rows[-1] <= door.before for row in (rows[-1], rows[0]))
        label_set = self._findings.label_set
        return next((at for at in ends if has_a_shortcut(self._demo, label_set, at, later)), None)

    def _on_the_far_side(self, event: Event, on_the_way: Mask) -> Event:
        """A door that leads round to another part of a room counts only there.

        Or else stepping out and straight back in would meet it.
        """
        rows = self._rows[(self._rows <= event.before) & on_the_way[self._rows]]
        earlier = (self._states[row] for row in rows)
        if event.kind != DOOR or not event.done or self._states[event.after] not in earlier:
            return event
        return event._replace(done=self._place(event.after, self._motion.reach.tolist()))

    def _left_to(self, row: int) -> Any:
        """The next other scene after that row."""
        later = self._scenes[self._rows[self._rows > row]]
        return next(iter(later[later != self._scenes[row]]), None)

    def _ends_here(self, event: Event) -> bool:
        """Whether the demonstration takes no more than a step or two after that."""
        rows, motion = self._rows[self._rows >= event.after], self._motion
        if event.kind == DOOR and not self._findings.label_set.x:
            return len(np.unique(motion.places[rows], axis=0)) <= LEAP
        return bool(np.ptp(self._scenes[rows]) == 0 and motion.near(rows, rows[0]).all())

    def _stops_short(self, event: Event) -> bool:
        """Whether letting go as soon as that holds ends in another cell, and in another view."""
        demo, label_set = self._demo, self._findings.label_set
        if event.kind == TALK or not label_set.x:
            return False

        def at_rest(row: int) -> tuple[Cell, Pixels]:
            demo.go_to(row)
            wait_out_fade(demo.game)
            return label_set.look(now := demo.now())[0].cell, now.thumbnails[0]

        met = self._states.index(self._states[event.after], event.before + 1)
        (cell, view), (end, last_view) = map(at_rest, (met, len(demo.windows)))
        return cell != end and bool(pictures.unlikeness(view, last_view) > pictures.UNLIKE)

    def _is_sought(self, talk: Event, came_from: int) -> bool:
        """Whether the player went there for its sake: it is a room, or they turned back after."""
        later = self._rows[
            (self._rows > talk.after) & (self._scenes[self._rows] == self._scenes[talk.after])
        ]
        onward = later[~self._motion.near(later, talk.after)][:1]
        way = self._rows[(self._rows >= came_from) & (self._rows < talk.before)]
        way = way[~self._motion.near(way, talk.before)]
        turns = len(onward) and self._motion.near(way, onward[0]).any()
        # A room that is left with no step in it may have had no part in the finding of scenes.
        held = np.arange(talk.before, talk.after)
        is_a_room = np.ptp(self._scenes[held]) or not self._motion.near(held, talk.before).all()
        return bool(turns or is_a_room) and not by_chance(
            self._demo, self._findings.label_set, talk.before
        )

    def _place(self, row: int, within: Sequence[int] = ()) -> str:
        label_set, trip = self._findings.label_set, self._demo.trip
        terms = [f"{AREA}={self._scenes[row]}"] * bool(label_set.scene)
        for name, label, size in zip(
            "xy", (label_set.x, label_set.y), within or label_set.size, strict=True
        ):
            if label:
                at = int(label(trip)[row])
                terms.append(
                    f"{name}={at}" if size == 1 else f"{name}>{at - size},{name}<{at + size}"
                )
        for piece in label_set.pieces[: self._steered * (not within)]:
            terms.append(f"{self._findings.name_of(piece)}={piece(trip)[row]}")
        return ",".join(terms)
