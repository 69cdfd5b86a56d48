"""The teacher as a driver, and the drivers that the command line names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gb_pixel_env import interrupts
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.drivers import Driver, PolicyDriver, RandomDriver, Straying
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.observation import DEFAULT_GOAL, Info
from gb_pixel_env.student import Student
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
    """``name`` is teacher, random, student (the game's own), or a student's or a model's file.

    ``by_goal`` pairs some goals with the files of other policies to drive them.
    """

    name: str
    stray: float = 0.0
    doors: bool = False
    by_goal: tuple[tuple[str, str], ...] = ()

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        driver: Driver
        if self.by_goal and self.name in ("teacher", "random"):
            raise BadInput(f"--drive cannot share a run with --policy {self.name}. Leave one out.")
        if self.name == "teacher":
            driver = (DoorDriver if self.doors else TeacherDriver)(Teacher(profile))
        elif self.doors:
            raise BadInput("Only the teacher knows where the doors are. Use --driver teacher.")
        elif self.name == "random":
            driver = RandomDriver()
        else:
            files = dict(self.by_goal)
            rest = [goal for goal in goals if goal not in files]
            others = {goal: _policy(file, profile, goals, [goal]) for goal, file in files.items()}
            driver = PolicyDriver(_policy(self.name, profile, goals, rest), others, goals)
        return Straying(driver, self.stray) if self.stray else driver


def _policy(name: str, profile: Profile, goals: Sequence[str], driven: Sequence[str]) -> Any:
    if name.lower().endswith(".zip"):
        with interrupts.held():
            from gb_pixel_env.sb3 import Checkpoint  # which imports torch

        return Checkpoint(name, goals)
    if (source := profile.file(catalogue.STUDENT) if name == "student" else name) is None:
        raise BadInput(
            f"There is no {catalogue.STUDENT} beside the profile of {profile.name}. "
            "Let the teacher or random play instead, or give a student's file."
        )
    # It need not know the goals that others drive.
    return Student.load(source, goals=[it if it in driven else DEFAULT_GOAL for it in goals])
