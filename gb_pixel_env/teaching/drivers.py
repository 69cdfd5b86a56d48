"""The teacher as a driver, and the drivers that the command line names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.drivers import Driver, RandomDriver, Straying, StudentDriver
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.observation import Info
from gb_pixel_env.teaching.teacher import Teacher


class TeacherDriver(Driver):
    name = "teacher"
    reads_labels = True

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher

    def start(self, seed: int) -> None:
        self.teacher.reset()

    def choose(self, observation: Any, info: Info) -> int:
        self.advice = self.teacher.advise(info["labels"])
        return self.advice[0]

    def pressed(self, button: int) -> None:
        self.teacher.pressed(button)


class DoorDriver(TeacherDriver):
    """A teacher that, on reaching a map, often first visits one next door, or goes back."""

    _CHANCE, _PATIENCE = 0.55, 80  # decisions, in case the story has shut that door

    def start(self, seed: int) -> None:
        super().start(seed)
        self._dice = np.random.default_rng([seed, 4])
        self._area: int | None = None
        self._stayed = 0

    def choose(self, observation: Any, info: Info) -> int:
        teacher, area = self.teacher, info["labels"][self.teacher.route.position[0]]
        self._stayed = self._stayed + 1 if area == self._area else 0
        self._area = area
        if self._stayed == self._PATIENCE:
            teacher.detour(area)
        elif not self._stayed and self._dice.random() < self._CHANCE:
            teacher.detour(int(self._dice.choice(teacher.atlas.neighbours(area) or [area])))
        return super().choose(observation, info)


@dataclass(frozen=True)
class NamedDriver:
    """``name`` is teacher, random, student (the game's own), or where to find a student."""

    name: str
    stray: float = 0.0
    doors: bool = False

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        driver: Driver
        if self.name == "teacher":
            driver = (DoorDriver if self.doors else TeacherDriver)(Teacher(profile))
        elif self.doors:
            raise BadInput("Only the teacher knows where the doors are. Use --driver teacher.")
        elif self.name == "random":
            driver = RandomDriver()
        elif self.name != "student":
            driver = StudentDriver(self.name, goals)
        elif weights := profile.file(catalogue.STUDENT):
            driver = StudentDriver(weights, goals)
        else:
            raise BadInput(
                f"There is no {catalogue.STUDENT} beside the profile of {profile.name}. "
                "Let the teacher or random play instead, or give a student's file."
            )
        return Straying(driver, self.stray) if self.stray else driver
