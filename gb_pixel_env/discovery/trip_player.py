"""Playing one trip, in a worker: back to a cell by its saved way, and on from there."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.corpus.recorder import Recorder
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.archive import STIRRED
from gb_pixel_env.discovery.input_prober import InputProber
from gb_pixel_env.discovery.label_set import LabelRow, LabelSet
from gb_pixel_env.discovery.memory import MemoryReader, write
from gb_pixel_env.discovery.random_walks import FrontierWalk, PathFollower, RandomWalk
from gb_pixel_env.discovery.steps import Move, Steps
from gb_pixel_env.discovery.trials import HOLD
from gb_pixel_env.discovery.trips import LiveRow, ReturnPath, Trip, compressed, decompressed
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import CONSOLE_BUTTONS, Info
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.starts import Start, take_start

TRIP = 120  # decisions of roaming after each return
_OVERTIME = 2  # times as long again, to see a talk or a battle out
_SAVED_EVERY = 50  # decisions. A save costs about 15, and the rest of a way is played again
_STOP_AT_DEATH_CHANCE = 0.8  # the other trips see what follows the loss of a life
_AFTER_THE_END = 3  # decisions
_LOOKS, _WAIT = 3, 300  # at a trip's end, for a button that leads on; frames between them
_FROZEN = 25  # decisions of one blank screen, or twice as many of any other, which end a trip


class TripPlan(NamedTuple):
    """What a worker needs to play one trip.

    Attributes:
        beliefs: Where the directions lead, to go step by step. With None, it wanders.
        goal: Steps to take and an area to end in, instead of roaming.
        saves: Whether to save moments for later trips to go back to.
        actions: To play in place of its own choices.
        writes: Values for some columns of memory, to begin with.
    """

    seed: int
    way: ReturnPath
    label_set: LabelSet
    beliefs: Steps | None = None
    decisions: int = TRIP
    goal: tuple[list[Move], Hashable] | None = None
    saves: bool = True
    actions: bytes | None = None
    writes: Mapping[int, int] = {}


class PlayedTrip(NamedTuple):
    """A trip, and if it was recorded, the bytes of its ``episode`` for a corpus."""

    trip: Trip
    episode: bytes | None = None


class _TripDriver(Driver):
    name, reads_labels = "explore", True

    def __init__(self, game: GBPixelEnv, plan: TripPlan, names: list[str]) -> None:
        self._game, self._plan, self._names = game, plan, names
        rng = np.random.default_rng([plan.seed, 5])
        self._stops_at_death = rng.random() < _STOP_AT_DEATH_CHANCE
        self._walk = RandomWalk(game.controls, rng)
        if plan.beliefs is not None and plan.goal:
            self._walk = PathFollower(game.controls, rng, plan.beliefs, *plan.goal)
        elif plan.beliefs is not None:
            self._walk = FrontierWalk(game.controls, rng, plan.beliefs)
        self._reader = MemoryReader(game.emulator, colour=game.rom.colour)
        self._way, self._unsaved = deque(plan.way.actions), len(plan.way.actions)
        self._label_rows: list[LabelRow] = []
        self._frozen = 0  # decisions since the picture last changed
        self.rows: list[LiveRow] = []
        self.actions = bytearray()
        self.starts: dict[int, Start] = {}

    def choose(self, observation: Any, info: Info) -> int | None:
        if self._way:
            return self._way.popleft()
        if not self.rows:
            write(self._game.emulator, self._plan.writes)
        labels = {name: info["labels"][name] for name in self._names}
        now = LiveRow(self._reader.read(), labels, pictures.thumbnail(observation[-1])[None])
        stirred = bool(self.rows) and _stirred(self.rows[-1], now)
        self._frozen = self._frozen + 1 if self.rows and _same(self.rows[-1], now) else 0
        self.rows.append(now)
        self._label_rows += self._plan.label_set.look(now)
        if self._unsaved >= _SAVED_EVERY and self._plan.saves and not self._plan.goal:
            self.starts[len(self.actions)], self._unsaved = compressed(take_start(self._game)), 0
        if self._is_over():
            return None
        given = self._plan.actions
        action = (
            given[len(self.actions)]
            if given
            else self._walk.choose(self._label_rows[-1], stirred=stirred)
        )
        if action is not None:
            self.actions.append(action)
            self._unsaved += 1
        return action

    @property
    def walks_on(self) -> bool:
        """Whether the player was still changing place at the end."""
        cells = {row.cell for row in self._label_rows[-_AFTER_THE_END - 1 :]}
        return self._plan.label_set.placed and len(cells) > 2

    @property
    def may_be_paused(self) -> bool:
        """Whether the player has not changed place since a press of START."""
        names = self._game.controls.actions
        at = self.actions.rfind(names.index("start")) if "start" in names else -1
        return at >= 0 and len({row.cell for row in self._label_rows[at + 1 :]}) == 1

    def _is_over(self) -> bool:
        plan, label_rows, done = self._plan, self._label_rows, len(self.actions)
        if plan.actions:
            return done == len(plan.actions)
        if plan.goal:
            return done >= plan.decisions or label_rows[-1].cell[0] == plan.goal[1]
        if self._frozen > _FROZEN * (1 if pictures.is_blank(self.rows[-1].thumbnails)[0] else 2):
            return True
        if done >= plan.decisions:
            return label_rows[-1].free or done >= plan.decisions * (1 + _OVERTIME)
        earlier = label_rows[max(done - _AFTER_THE_END, 0)]
        return done > 0 and (
            earlier.lost or (self._stops_at_death and earlier.lives < label_rows[0].lives)
        )


def _same(before: LiveRow, now: LiveRow) -> bool:
    return np.array_equal(before.thumbnails, now.thumbnails)


def _stirred(before: LiveRow, now: LiveRow) -> bool:
    return bool((np.abs(now.thumbnails.astype(int) - before.thumbnails) > 20).mean() > STIRRED)


class TripPlayer:
    """A job for workers, which plays a trip. With ``record``, it is also an episode of a corpus."""

    def __init__(self, game: GBPixelEnv, *, record: bool = False) -> None:
        self._game, self._record, self._jitter = game, record, game.jitter
        self._names = LabelSet.given(game.profile).names

    def __call__(self, plan: TripPlan) -> PlayedTrip:
        game, way, resume = self._game, plan.way, None
        game.controls = game.controls.replace(sticky=0)  # or a way would not lead back to its cell
        game.jitter = self._jitter if way.start is None else False
        if way.start is not None:
            start = decompressed(way.start)
            resume, _ = game.reset(options={"state": lambda: start})
        files: list[bytes] = []
        recorder = Recorder(files.append) if self._record else None
        driver = _TripDriver(game, plan, self._names)
        deque(play(game, driver, way.seed, resume=resume, endless=True, recorder=recorder), 0)
        if recorder:
            recorder.finish()
        trip = Trip.of(way, driver.rows, bytes(driver.actions), driver.starts)
        if driver.may_be_paused:
            game.emulator.press("start", HOLD // 2, HOLD)
        trip.stuck = not (plan.goal or driver.walks_on) and _is_stuck(game)
        return PlayedTrip(trip, files[0] if files else None)


def _is_stuck(game: GBPixelEnv) -> bool:
    """Whether no action changes the picture, now or after a long wait. START is not tried."""
    prober = InputProber(game.emulator, colour=False)
    buttons = [
        name for name in CONSOLE_BUTTONS if name in game.controls.actions and name != "start"
    ]
    for _ in range(_LOOKS):
        state = game.emulator.save()
        still = prober.record(state, [Press(None, 0, HOLD)] * len(buttons)).frames
        for order in (buttons, buttons[::-1]):
            if (
                prober.record(state, [Press(name, HOLD // 2, HOLD // 2) for name in order]).frames
                != still
            ).any():
                return False
        prober.press(None, 0, _WAIT)
    return True
