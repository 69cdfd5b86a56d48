"""The demonstrations, seen through the finished profile: all that the teacher starts from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.common.models import LabelName
from gb_pixel_env.discovery.crossings import POSITION, cells_of
from gb_pixel_env.discovery.demo_replay import DemoReplay, nearest_action
from gb_pixel_env.discovery.label_set import FREE
from gb_pixel_env.discovery.memory import Values
from gb_pixel_env.discovery.trips import Trip
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import Pixels
from gb_pixel_env.teaching.demonstrated.verifying import rows_met
from gb_pixel_env.teaching.teachers.reflexes import reflexes_of
from gb_pixel_env.teaching.teachers.tabular_policy import TabularPolicy
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE

_POLICY = "reflexes.npz"
_LINGER, _LOOKS = Press(None, 0, 40), 4  # so that a fade has ended in one of the pictures


@dataclass(frozen=True)
class Walkthrough:
    """The demonstrations as the teacher starts from them.

    Attributes:
        trips: One for each demonstration. Their labels include the stage, and their starts the
            links so far.
        policy: It has the reflexes, and as yet no advice.
    """

    SAVES: ClassVar = 100
    trips: list[Trip]
    policy: TabularPolicy

    @classmethod
    def of(
        cls, demos: Sequence[DemoReplay], links: Sequence[Link], size: tuple[int, int]
    ) -> tuple[Walkthrough, list[tuple[str, Pixels]]]:
        """The walkthrough, and each link's name and screen.

        The first demonstration must meet all the links.
        """
        for demo in demos:
            _mark(demo, links)
        reflexes = reflexes_of([(demo, demo.trip.labels[FREE] > 0) for demo in demos])
        policy = TabularPolicy(demos[0].game.profile.controls, size, [], reflexes)
        return cls([demo.trip for demo in demos], policy), _pictures(demos[0], links)

    @staticmethod
    def labels_in(profile: Profile) -> list[LabelName]:
        """The labels of that profile that the teacher reads."""
        return [LabelName(name) for name in (*POSITION, FREE) if name in profile.labels]

    def spots(self) -> dict[int, Values]:
        """For each link, the last cell before it on which the first demonstration was free."""
        labels = self.trips[0].labels
        cells, free = cells_of(labels, self.policy.size), labels[FREE] > 0
        stages = labels[STAGE][free].tolist()
        return dict(zip(stages, cells[free], strict=True))

    def save(self, folder: Path) -> None:
        for number, trip in enumerate(self.trips):
            write_whole(folder / f"demo-{number}.npz", trip.pack())
        write_whole(folder / _POLICY, self.policy.pack())

    @classmethod
    def load(cls, folder: Path) -> Walkthrough:
        trips = list(map(Trip.load, sorted(folder.glob("demo-*.npz"))))
        return cls(trips, TabularPolicy.load(folder / _POLICY))


def _mark(demo: DemoReplay, links: Sequence[Link]) -> None:
    """Add what a teacher would have noted on each row."""
    trip = demo.trip
    rows = rows_met([link.content() for link in links], trip.labels)
    stages = np.searchsorted(rows, np.arange(len(trip)), "right")
    for row, start in trip.starts.items():
        start.progress["links"] = [link.name for link in links[: stages[row]]]
    got, controls = [-1], demo.game.controls
    for row, usual in enumerate(trip.actions.tolist()):
        pressed: Any = nearest_action(begun[-1], controls) if (begun := demo.begun(row)) else usual
        idle = not any(press.button for press in demo.windows[row])
        # After a tap, the game may take a row to answer.
        got.append(got[-1] if pressed is None or (idle and controls.release) else pressed)
    steered = demo.steered(*(trip.labels.get(axis, np.zeros(len(trip), int)) for axis in "xy"))
    free = steered | (trip.labels.get(FREE, 1) != 0)
    trip.labels |= {STAGE: stages, GOT: np.array(got), FREE: free.astype(int)}


def _pictures(demo: DemoReplay, links: Sequence[Link]) -> list[tuple[str, Pixels]]:
    stages, pictures = demo.trip.labels[STAGE], []
    for number, link in enumerate(links, 1):
        demo.go_to(int(np.searchsorted(stages, number)))
        looks = []
        for _ in range(_LOOKS):
            demo.game.perform([_LINGER])
            looks.append(demo.game.emulator.rgb())
        pictures.append((link.name, max(looks, key=lambda look: np.ptp(look.mean(axis=2)))))
    return pictures
