"""A short demonstration for each scene, proved by playing it from power-on."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from gb_pixel_env.controls import Controls
from gb_pixel_env.demos.demo_file import presses_of
from gb_pixel_env.discovery.archive import Archive, outcomes
from gb_pixel_env.discovery.input_prober import InputProber
from gb_pixel_env.discovery.steps import Move
from gb_pixel_env.discovery.takeover import at_power_on
from gb_pixel_env.discovery.trip_player import TripPlan, TripPlayer
from gb_pixel_env.discovery.trips import ReturnPath, Trip, lineage
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.script import Press
from gb_pixel_env.reports.montage import png

_WORTH_SHORTENING = 12  # decisions
_LINGER = Press(None, 0, 30)  # so that a fade has ended in the picture
_MOST_LINGERS = 3


class CandidateWays(NamedTuple):
    """Ways to one area: trips that may find a short one, and the explorer's own ``actions``."""

    area: Hashable
    attempts: list[TripPlan]
    actions: bytes


class SceneDemo(NamedTuple):
    """The presses from the start script's end to a scene, and a PNG of it.

    Attributes:
        frames: All that was played to make it.
    """

    presses: tuple[Press, ...]
    picture: bytes
    frames: int


def ways_to(
    area: Hashable, archive: Archive, trips: Sequence[Trip], controls: Controls, seed: int
) -> CandidateWays:
    """The shortest walk to an area, and then walks by each place at which the story moved on."""
    legs = lineage(trips, archive.arrivals[area].node if area in archive.arrivals else None)
    actions = b"".join(trip.actions[:row].tobytes() for trip, row in legs)
    if not archive.stepwise or len(actions) < _WORTH_SHORTENING:
        return CandidateWays(area, [], actions)
    talks: list[Move] = []
    for trip, last in legs:
        label_rows = archive.label_set.look(trip)[: last + 1]
        flags = label_rows[0].flags
        for row, outcome in outcomes(trip, label_rows, controls):
            if label_rows[row].flags != flags:
                talks.append(outcome.step)
                flags = label_rows[row].flags
    goals = [([], area), *[(talks, area)] * (2 if talks else 1)]
    from_reset = ReturnPath(None, seed)
    attempts = [
        TripPlan(seed + i, from_reset, archive.label_set, archive.steps, len(actions), goal)
        for i, goal in enumerate(goals)
    ]
    return CandidateWays(area, attempts, actions)


class DemoMaker:
    """A job for workers, which gives the first of an area's ways that replays, or None.

    Args:
        explored: The game as it was explored.
        found: The game under the profile that was found, whose ``label`` names the scene.
    """

    def __init__(self, explored: GBPixelEnv, found: GBPixelEnv, label: str | None) -> None:
        self._play_trip, self._controls = TripPlayer(explored), explored.controls
        self._game, self._label = found, label

    def __call__(self, ways: CandidateWays) -> SceneDemo | None:
        frames = 0
        for plan in [*ways.attempts, None]:
            actions = ways.actions
            if plan is not None:
                trip = self._play_trip(plan).trip
                frames += trip.decisions * self._controls.frames
                if plan.label_set.look(trip)[-1].cell[0] != ways.area:
                    continue
                actions = trip.actions.tobytes()
            with at_power_on(self._game) as console:
                proved = self._prove(console, presses_of(actions, self._controls), ways.area)
            frames += console.frames
            if proved:
                return SceneDemo(*proved, frames)
        return None

    def _prove(
        self, console: InputProber, presses: tuple[Press, ...], area: Hashable
    ) -> tuple[tuple[Press, ...], bytes] | None:
        """Those presses, with a wait after them, and the picture there. None if they miss."""
        game, reader = self._game, LabelReader(self._game.profile.labels)

        def is_there(more: Sequence[Press]) -> bool:
            labels = reader.read(console.emulator)
            for press in more:
                console.press(*press)
                labels = reader.read(console.emulator)
            return self._label is None or labels[self._label] == area

        if not is_there([*(() if game.from_state else game.profile.start), *presses]):
            return None
        screen = console.emulator.rgb()
        for _ in range(_MOST_LINGERS if presses else 0):
            if not is_there([_LINGER]):
                break
            presses, screen = (*presses, _LINGER), console.emulator.rgb()
        return presses, png(screen)
