"""The route teacher as a driver."""

from __future__ import annotations

from typing import Any

import numpy as np

from gb_pixel_env.observation import Info
from gb_pixel_env.rollout.drivers import SixButtonDriver
from gb_pixel_env.teaching.teachers.route import Teacher


class TeacherDriver(SixButtonDriver):
    """``advice`` holds the actions that were right on the last decision."""

    name = "teacher"
    reads_labels = True

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher

    def start(self, seed: int) -> None:
        self.teacher.reset()

    def choose(self, observation: Any, info: Info) -> int:
        self.advice = tuple(self.action_of[it] for it in self.teacher.advise(info["labels"]))
        return self.advice[0]

    def pressed(self, button: int) -> None:
        self.teacher.pressed(self.button_of(button))


class DoorDriver(TeacherDriver):
    """A teacher that, on reaching a map, often first visits one next door, or goes back."""

    _CHANCE, _PATIENCE = 0.55, 80  # decisions, in case the story has shut that door

    def start(self, seed: int) -> None:
        super().start(seed)
        self._rng = np.random.default_rng([seed, 4])
        self._area: int | None = None
        self._stayed = 0

    def choose(self, observation: Any, info: Info) -> int:
        teacher, area = self.teacher, info["labels"][self.teacher.route.position[0]]
        self._stayed = self._stayed + 1 if area == self._area else 0
        self._area = area
        if self._stayed == self._PATIENCE:
            teacher.detour(area)
        elif not self._stayed and self._rng.random() < self._CHANCE:
            teacher.detour(int(self._rng.choice(teacher.atlas.neighbours(area) or [area])))
        return super().choose(observation, info)
