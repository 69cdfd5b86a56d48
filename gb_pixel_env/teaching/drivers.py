"""The teacher as a driver, and the drivers that the command line names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class NamedDriver:
    """``name`` is teacher, random, student (the game's own), or where to find a student."""

    name: str
    stray: float = 0.0

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        driver: Driver
        if self.name == "teacher":
            driver = TeacherDriver(Teacher(profile))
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
