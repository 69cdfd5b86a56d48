"""The drivers that the commands name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gb_pixel_env.common import interrupts
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.plan import plans_of
from gb_pixel_env.games import catalogue, packs
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.observation import DEFAULT_GOAL
from gb_pixel_env.rollout.drivers import Driver, NoisyDriver, RandomDriver, SeededDriver
from gb_pixel_env.rollout.imported import ImportedDriver, names_a_callable
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.teachers.drivers import Adviser, DoorDriver, TeacherDriver
from gb_pixel_env.teaching.teachers.route import Teacher
from gb_pixel_env.teaching.teachers.tabular_policy import TabularDriver


@dataclass(frozen=True)
class NamedDriver:
    """Makes the driver that a command names.

    ``name`` is teacher, random, student (the game's own), a student's or a model's file, or
    ``MODULE:CALLABLE``.

    ``by_goal`` pairs some goals with the files of other policies to drive them. With
    ``needs_goals``, a student that plays by goals is refused in a game that has none.
    """

    name: str
    stray: float = 0.0
    doors: bool = False
    by_goal: tuple[tuple[str, str], ...] = ()
    needs_goals: bool = False

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        driver: Driver
        if self.by_goal and (self.name in ("teacher", "random") or names_a_callable(self.name)):
            raise BadInput(f"--drive cannot share a run with --policy {self.name}. Leave one out.")
        if self.name == "teacher":
            driver = DoorDriver(Teacher(profile)) if self.doors else teacher_of(profile)
        elif self.doors:
            raise BadInput("Only the teacher knows where the doors are. Use --driver teacher.")
        elif self.name == "random":
            driver = RandomDriver()
        elif names_a_callable(self.name):
            driver = ImportedDriver(self.name)
        else:
            files = dict(self.by_goal)
            rest = [goal for goal in goals if goal not in files]
            others = {goal: _policy(file, profile, goals, [goal]) for goal, file in files.items()}
            main = _policy(self.name, profile, goals, rest)
            by_goals = isinstance(main, Student) and len(main.goals) > 1
            if self.needs_goals and by_goals and len(goals) == 1:
                raise BadInput(
                    f"The student {main.weights.path} plays by goals, and {profile.name} has none. "
                    "Give its taught folder or goal file as --goals, or play without: --goals none."
                )
            driver = SeededDriver(main, others, goals)
        return NoisyDriver(driver, self.stray) if self.stray else driver


def teacher_of(profile: Profile) -> Adviser:
    """The route's teacher, or else the one that a folder got from demonstrations."""
    if profile.route is None and (plans := plans_of(profile)):
        driver = TabularDriver(plans, profile)
        driver.identified = False  # a run's settings hold no hash of the policy
        return driver
    return TeacherDriver(Teacher(profile))


def guide(profile: Profile, goals: Sequence[str]) -> Driver:
    """Whoever knows the game's route: its teacher, or else its student."""
    if profile.route is None and profile.file(catalogue.STUDENT) is None:
        raise BadInput(
            f"The profile of {profile.name} has no [route] and no student, so nobody can play it "
            "for you. Play it yourself: save_start keeps a moment, and --policy takes a run folder."
        )
    return NamedDriver("teacher" if profile.route else "student")(profile, goals)


def _policy(name: str, profile: Profile, goals: Sequence[str], driven: Sequence[str]) -> Any:
    if name.lower().endswith(".zip") and not packs.is_pack(name):
        with interrupts.held():
            from gb_pixel_env.sb3 import Checkpoint  # which imports torch

        return Checkpoint(name, goals)
    if (source := profile.file(catalogue.STUDENT) if name == "student" else name) is None:
        raise BadInput(
            f"There is no {catalogue.STUDENT} beside the profile of {profile.name}. "
            "Let the teacher or random play instead, or give a student's file."
        )
    # It need not know the goals that others drive.
    return Student.load(source, goals=[goal if goal in driven else DEFAULT_GOAL for goal in goals])
