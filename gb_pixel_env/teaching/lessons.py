"""Lessons: play under the real pixel goals, with the teacher's advice noted on every row."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.drivers import Driver, Straying, StudentDriver
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.observation import BUTTONS, HEIGHT, STACK, WIDTH, Info
from gb_pixel_env.teaching.drivers import TeacherDriver
from gb_pixel_env.teaching.teacher import Teacher

# After this many mistakes in this many decisions the teacher leads for a while. A student
# left stuck would fill the lesson with one place, and never reach the later ones.
_MISTAKES, _WINDOW, _LED = 8, 20, 8


class Coach(TeacherDriver):
    """Lets the student drive, if there is one yet, and notes what the teacher would press."""

    def __init__(self, teacher: Teacher, student: StudentDriver | None) -> None:
        super().__init__(teacher)
        self._student = student

    def start(self, seed: int) -> None:
        super().start(seed)
        if self._student is not None:
            self._student.start(seed)
        self._wrong: deque[bool] = deque(maxlen=_WINDOW)
        self._leading = 0

    def choose(self, observation: Any, info: Info) -> int:
        taught = super().choose(observation, info)
        self._goal = observation["goal"]
        if self._student is None:
            return taught
        own = self._student.choose(observation, {})
        if self._leading:
            self._leading -= 1
            return taught
        self._wrong.append(own not in self.advice)
        if sum(self._wrong) >= _MISTAKES:
            self._wrong.clear()
            self._leading = _LED
        return own

    def notes(self) -> dict[str, int]:
        return {"advice": sum(1 << button for button in self.advice), "goal": self._goal}


@dataclass(frozen=True)
class MakeCoach:
    student: Path | None
    stray: float

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        student = None if self.student is None else StudentDriver(self.student, goals)
        return Straying(Coach(Teacher(profile), student), self.stray)


class Lessons:
    """Every advised row of a corpus of lessons, in memory.

    Attributes:
        right: For each row and button, whether the teacher accepts it.
    """

    def __init__(self, corpus: Corpus) -> None:
        total = sum(len(episode) + STACK - 1 for episode in corpus)
        self._frames = np.empty((total, HEIGHT, WIDTH), np.uint8)
        starts, advice, goals, filled = [], [], [], 0
        for episode in corpus:
            frames, labels = episode.frames(), episode.labels()
            self._frames[filled : filled + len(frames)] = frames
            starts.append(filled + np.arange(len(episode.buttons)))
            advice.append(labels["advice"][:-1])  # nothing is pressed on the last row
            goals.append(labels["goal"][:-1])
            filled += len(frames)
        self._starts, self.goals = np.concatenate(starts), np.concatenate(goals)
        self.right = (np.concatenate(advice)[:, None] >> np.arange(len(BUTTONS)) & 1).astype(bool)

    def __len__(self) -> int:
        return len(self._starts)

    def stacks(self, rows: Any) -> Any:
        return self._frames[self._starts[rows, None] + np.arange(STACK)]
