"""The explorer: it goes back to rarely seen cells through saved states, and roams from there.

Every return begins a new episode, so none holds a jump.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.corpus.recorder import Recorder
from gb_pixel_env.discovery.roaming import Cell, Roamer, Steps, expected
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.labels import AREA
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.jobs.workers import Workers, in_order
from gb_pixel_env.observation import A, Info, Pixels
from gb_pixel_env.rollout.collecting import note_lost
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play

TRIP = 90  # decisions of roaming after each return
_SAVED_EVERY = 30  # decisions. A save costs about as much, and the rest of a way is played again
_AT_ONCE = 4  # trips planned before the last one's findings are in, however many workers there are
_COLD_BOOTS = 0.02
_SPENT = 0.01  # what a cell with no untried step is still worth, in untried steps
# Memory holds more than a cell tells, such as what is in the bag. So a way with more talks on it
# replaces one with fewer, and each talk that a way lacks makes it this much less worth taking.
_TALK_MISSED, _MOST_MISSED = 0.4, 3


class Way(NamedTuple):
    """How to get somewhere: from a saved moment, or else a seed's reset, by those buttons."""

    moment: Any
    seed: int
    buttons: bytes
    talks: frozenset[Cell] = frozenset()  # where A did something on the way


class Findings(NamedTuple):
    """``buttons`` begin with those of the way. ``cells`` are those that the rest led to."""

    packed: bytes
    moments: list[Any]  # the way's own, and one after every _SAVED_EVERY of the buttons
    buttons: bytes
    cells: list[tuple[Cell, frozenset[Cell]]]  # each with the trip's talks so far
    steps: Steps
    doubtful: Steps


class _Trip(Driver):
    """Follows a way's buttons, then roams, and notes where it has been."""

    name, reads_labels = "explore", True

    def __init__(self, game: GBPixelEnv, way: Way, roamer: Roamer, seed: int) -> None:
        self._game, self._way, self._roamer = game, way, roamer
        roamer.meet(game)
        roamer.start(seed)  # the episode's own seed is that of the way
        self.moments, self.buttons = [way.moment], bytearray()
        self.cells: list[tuple[Cell, frozenset[Cell]]] = []

    def choose(self, observation: Any, info: Info) -> int | None:
        if (action := self._next(observation, info)) is not None:
            self.buttons.append(action)  # a saved moment has the generator, so they stick alike
        return action

    def _next(self, observation: Any, info: Info) -> int | None:
        if self.buttons and len(self.buttons) % _SAVED_EVERY == 0:
            machine, *rest = self._game.get_state()
            self.moments.append((zlib.compress(machine, 1), *rest))
        if (roamed := len(self.buttons) - len(self._way.buttons)) < 0:
            return self._way.buttons[len(self.buttons)]
        if roamed:
            self.cells.append(
                (self._roamer.cell_of(observation, info["labels"]), self._roamer.talks)
            )
        return (
            self._roamer.choose(observation, info)
            if roamed < min(TRIP, self._game.budget)
            else None
        )

    def pressed(self, button: int) -> None:
        self._roamer.pressed(button)


class _Traveller:
    def __init__(self, game: GBPixelEnv) -> None:
        self._game = game
        labels, route = game.profile.labels, game.profile.route
        position = route.position if route else [it for it in (AREA, "x", "y") if it in labels]
        self._names = game.profile.explore or position
        self._by_picture = not (game.profile.explore or route or AREA in labels)

    def __call__(self, plan: tuple[int, Way, Steps]) -> Findings:
        (seed, way, steps), game, resume = plan, self._game, None
        if way.moment is not None:
            game.set_state((zlib.decompress(way.moment[0]), *way.moment[1:]))
            resume = game.observation
        files: list[bytes] = []
        roamer, recorder = Roamer(steps, self._cell), Recorder(files.append)
        trip = _Trip(game, way, roamer, seed)
        deque(play(game, trip, way.seed, resume=resume, endless=True, recorder=recorder), 0)
        recorder.finish()
        return Findings(
            files[0], trip.moments, bytes(trip.buttons), trip.cells, roamer.learnt, roamer.doubtful
        )

    def _cell(self, stack: Pixels, labels: Mapping[str, int]) -> Cell:
        values = tuple(labels[name] for name in self._names)
        if not self._by_picture:
            return values
        blocks = stack[-1].reshape(9, 4, 10, 4).mean(axis=(1, 3))
        return int(blocks.mean() // 8), values or (blocks // 32).astype(np.uint8).tobytes()


@dataclass
class _Place:
    way: Way
    visits: int = 0


class _Archive:
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 6])
        self.areas: dict[Hashable, dict[Cell, _Place]] = defaultdict(dict)
        self._steps: Steps = {}
        self._doubtful: Steps = {}
        self._trips: Counter[Hashable] = Counter()

    def choose(self, seed: int) -> Way:
        """An area with much untried and few trips, and then such a cell with few visits."""
        if not self.areas or self._rng.random() < _COLD_BOOTS:
            return Way(None, seed, b"")
        steps = self._steps | self._doubtful
        promise = {
            area: [_SPENT + sum(not expected(steps, cell, way) for way in range(A)) for cell in its]
            for area, its in self.areas.items()
        }
        area = self._draw(
            list(promise), [sum(its) / (1 + self._trips[it]) ** 2 for it, its in promise.items()]
        )
        places = list(self.areas[area].values())
        most = max(len(it.way.talks) for it in places)
        weights = [
            its / (1 + it.visits) ** 3 * _TALK_MISSED ** min(most - len(it.way.talks), _MOST_MISSED)
            for it, its in zip(places, promise[area], strict=True)
        ]
        place: _Place = self._draw(places, weights)
        self._trips[area] += 1
        place.visits += 1
        return place.way

    def beliefs(self) -> Steps:
        """For a trip. It doubts only half, so that no one talker holds up every trip."""
        return self._steps | {step: None for step in self._doubtful if self._rng.random() < 0.5}

    def note(self, way: Way, findings: Findings) -> None:
        self._steps |= findings.steps
        self._doubtful |= findings.doubtful
        firsts = {it: n for n, it in reversed(list(enumerate(findings.cells, 1)))}
        for (cell, talks), roamed in firsts.items():
            saved = (pressed := len(way.buttons) + roamed) // _SAVED_EVERY
            buttons = findings.buttons[saved * _SAVED_EVERY : pressed]
            new = Way(findings.moments[saved], way.seed, buttons, way.talks | talks)
            known = self.areas[cell[0]].setdefault(cell, _Place(new))
            known.visits += 1
            if len(new.talks) > len(known.way.talks):
                known.way = new

    def _draw(self, items: list[Any], weights: list[float]) -> Any:
        return items[self._rng.choice(len(items), p=np.divide(weights, sum(weights)))]


def explore(
    game: GBPixelEnv,
    folder: Path,
    *,
    decisions: int,
    seed: int,
    workers: Workers,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Corpus:
    """Add trips until ``folder`` holds ``decisions``.

    Saved states are never stored, so to resume, it first makes the folder's trips again.
    """
    game.controls.six_buttons("The explorer")
    kept = Corpus.so_far(folder)
    if kept.decisions >= decisions:
        return kept
    recorded, archive = {episode.sha256 for episode in kept}, _Archive(seed)
    planned: deque[tuple[int, Way]] = deque()
    returned: deque[tuple[Way, Findings | Lost]] = deque()

    def trips() -> Iterator[tuple[int, Way, Steps]]:
        for number in itertools.count(seed):
            if number >= seed + _AT_ONCE:
                way, findings = returned.popleft()
                if not isinstance(findings, Lost):
                    archive.note(way, findings)
            planned.append((number, archive.choose(number)))
            yield *planned[-1], archive.beliefs()

    done = 0
    with contextlib.closing(in_order(_Traveller(game), trips(), workers, ahead=_AT_ONCE)) as work:
        while done < decisions:
            findings = next(work)
            number, way = planned.popleft()
            returned.append((way, findings))
            if isinstance(findings, Lost):
                note_lost(folder, number, findings)
                continue
            if hashlib.sha256(findings.packed).hexdigest() not in recorded:
                add_episode(folder, findings.packed)
            done += len(findings.buttons)
            on_progress(done)
    return Corpus(folder)
