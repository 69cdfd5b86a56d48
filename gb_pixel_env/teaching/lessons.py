"""Lessons: play under the real pixel goals, with the teacher's advice noted on every row."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.observation import HEIGHT, STACK, WIDTH, Info, Pixels
from gb_pixel_env.rollout.drivers import Driver, NoisyDriver
from gb_pixel_env.teaching.drivers import NamedDriver, teacher_of
from gb_pixel_env.teaching.teachers.drivers import Adviser

# After this many mistakes in this many decisions the teacher leads for a while. A student
# left stuck would fill the lesson with one place, and never reach the later ones.
_MISTAKES, _WINDOW, _LED = 8, 20, 8
_FALSE_HISTORIES = 0.4


class DaggerPolicy(Driver):
    """Lets the student drive, if there is one yet, and notes what the teacher would press."""

    name, reads_labels = "teacher", True

    def __init__(self, teacher: Adviser, student: Driver | None) -> None:
        self._teacher, self._student = teacher, student

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._teacher.meet(env)
        if self._student is not None:
            self._student.meet(env)

    def start(self, seed: int) -> None:
        self._teacher.start(seed)
        if self._student is not None:
            self._student.start(seed)
        self._wrong: deque[bool] = deque(maxlen=_WINDOW)
        self._leading = 0
        self._rng = np.random.default_rng([seed, 3])

    def choose(self, observation: Any, info: Info) -> int:
        self._teacher.choose(observation, info)
        taught = self._teacher.lead(self._rng)
        self._goal = observation["goal"]
        if self._student is None:
            return taught
        own = self._student.choose(observation, {})
        assert own is not None
        if self._leading:
            self._leading -= 1
            return taught
        self._wrong.append(own not in self._teacher.advice)
        if sum(self._wrong) >= _MISTAKES:
            self._wrong.clear()
            self._leading = _LED
        return own

    def pressed(self, button: int) -> None:
        self._teacher.pressed(button)

    def notes(self) -> dict[str, int]:
        advice = sum(1 << button for button in self._teacher.advice)
        return self._teacher.notes() | {"advice": advice, "goal": self._goal}


@dataclass(frozen=True)
class MakeDaggerPolicy:
    """Makes a noisy ``DaggerPolicy`` from the game's teacher and the latest student's file."""

    student: Path | None
    stray: float

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        student = NamedDriver(str(self.student))(profile, goals) if self.student else None
        return NoisyDriver(DaggerPolicy(teacher_of(profile), student), self.stray)


class Lessons:
    """Every advised row of a corpus of lessons, in memory.

    Args:
        only: Keep just the rows of these goal indices, and number them from 1.

    Attributes:
        right: For each row and button, whether the teacher accepts it.
    """

    def __init__(self, corpus: Corpus, only: Sequence[int] | None = None) -> None:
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
        actions = len(corpus.episodes[0].controls.actions)
        self.right = (np.concatenate(advice)[:, None] >> np.arange(actions) & 1).astype(bool)
        self._histories, advised = self._starts, self.right.any(axis=1)
        self._starts, self.right, self.goals = (
            self._starts[advised],
            self.right[advised],
            self.goals[advised],
        )
        if only is not None:
            rows, numbers = np.nonzero(self.goals[:, None] == only)
            self._starts, self.right, self.goals = self._starts[rows], self.right[rows], numbers + 1

    def __len__(self) -> int:
        return len(self._starts)

    def stacks(self, rows: NDArray[np.int64], rng: np.random.Generator) -> Pixels:
        """The rows' observations, some with their three older frames taken from elsewhere.

        Given true histories alone, the student learns whole paths by heart, and is lost one
        step off them. This makes it read the newest frame, and use the past only to break ties.
        """
        frames = self._starts[rows, None] + np.arange(STACK)
        swapped = rng.random(len(rows)) < _FALSE_HISTORIES
        frames[swapped, :-1] = rng.choice(self._histories, (swapped.sum(), 1)) + np.arange(
            STACK - 1
        )
        return np.take(self._frames, frames, axis=0)
