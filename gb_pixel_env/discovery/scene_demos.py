"""A short demonstration for each scene, proved by playing it from power-on."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from PIL import Image

from gb_pixel_env.common.files import png
from gb_pixel_env.controls import NONE, Controls
from gb_pixel_env.discovery.archive import Archive, outcomes
from gb_pixel_env.discovery.steps import Move
from gb_pixel_env.discovery.travelling import Plan, Traveller
from gb_pixel_env.discovery.trips import Trip, Way, lineage
from gb_pixel_env.emulators import open_emulator
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.script import Press

_WORTH_SHORTENING = 12  # decisions
_LINGER = Press(None, 0, 30)  # so that a fade has ended in the picture
_MOST_LINGERS = 3


class Errand(NamedTuple):
    """``attempts`` may find a shorter way to the area than ``actions``, the explorer's own."""

    area: Hashable
    attempts: list[Plan]
    actions: bytes


class Shown(NamedTuple):
    """``presses`` begin where the start script ends. ``frames`` counts all that it played."""

    presses: tuple[Press, ...] | None
    picture: bytes
    frames: int


def errand(
    area: Hashable, archive: Archive, trips: Sequence[Trip], controls: Controls, seed: int
) -> Errand:
    """First by the shortest walk. Then by way of each place at which the story moved on."""
    legs = lineage(trips, archive.arrivals[area].node if area in archive.arrivals else None)
    actions = b"".join(trip.actions[:row].tobytes() for trip, row in legs)
    if not archive.stepwise or len(actions) < _WORTH_SHORTENING:
        return Errand(area, [], actions)
    talks: list[Move] = []
    for trip, last in legs:
        sights = archive.label_set.look(trip)[: last + 1]
        flags = sights[0].flags
        for row, outcome in outcomes(trip, sights, controls):
            if sights[row].flags != flags:
                talks.append(outcome.step)
                flags = sights[row].flags
    goals = [([], area), *[(talks, area)] * (2 if talks else 1)]
    attempts = [
        Plan(seed + i, Way(None, seed), archive.label_set, archive.steps, len(actions), goal)
        for i, goal in enumerate(goals)
    ]
    return Errand(area, attempts, actions)


class Demonstrator:
    """A job for workers.

    Args:
        explored: The game as it was explored.
        found: The game under the profile that was found, whose ``label`` names the scene.
    """

    def __init__(self, explored: GBPixelEnv, found: GBPixelEnv, label: str | None) -> None:
        self._travel, self._controls = Traveller(explored), explored.controls
        self._game, self._label = found, label
        self._frames = 0

    def __call__(self, errand: Errand) -> Shown:
        self._frames = 0
        for actions in self._ways(errand):
            if proved := self._prove(list(_presses(actions, self._controls)), errand.area):
                return Shown(*proved, self._frames)
        return Shown(None, b"", self._frames)

    def _ways(self, errand: Errand) -> Iterator[bytes]:
        for plan in errand.attempts:
            trip = self._travel(plan).trip
            self._frames += trip.decisions * self._controls.frames
            if plan.label_set.look(trip)[-1].cell[0] == errand.area:
                yield trip.actions.tobytes()
        yield errand.actions

    def _prove(
        self, presses: list[Press], area: Hashable
    ) -> tuple[tuple[Press, ...], bytes] | None:
        """On a console that has just been switched on, with no state loaded unless the game has."""
        game = self._game
        emulator, reader = (
            open_emulator(game.emulator.name, game.rom, game.sound),
            LabelReader(game.profile.labels),
        )

        def is_there(more: Sequence[Press]) -> bool:
            labels = reader.read(emulator)
            for press in more:
                emulator.press(*press)
                self._frames += press.hold + press.idle
                labels = reader.read(emulator)
            return self._label is None or labels[self._label] == area

        try:
            if game.from_state:
                game.reset()
                emulator.load(game.emulator.save())
            if not is_there([*(() if game.from_state else game.profile.start), *presses]):
                return None
            screen = emulator.rgb()
            for _ in range(_MOST_LINGERS if presses else 0):
                if not is_there([_LINGER]):
                    break
                presses, screen = [*presses, _LINGER], emulator.rgb()
            return tuple(presses), png(Image.fromarray(screen))
        finally:
            emulator.close()


def _presses(actions: bytes, controls: Controls) -> Iterator[Press]:
    for name in map(controls.actions.__getitem__, actions):
        if name == NONE:
            yield Press(None, 0, controls.frames)
        else:
            yield Press(name, controls.hold, controls.release)
