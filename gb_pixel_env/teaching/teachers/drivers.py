"""The interface by which a teacher drives a game, and the route teacher's two drivers."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.controls import Controls, controls_of
from gb_pixel_env.observation import Info
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.teaching.teachers.route import Teacher


class Adviser(Driver):
    """A teacher as a driver. ``advice`` holds the actions that were right on the last decision."""

    name = "teacher"
    reads_labels = True
    advice: tuple[int, ...]

    @property
    def leg(self) -> str:
        """Where it is heading now, in words."""
        raise NotImplementedError

    def lead(self, rng: np.random.Generator) -> int:
        """One of the right actions, at random, so that a student sees where each of them leads."""
        return self.advice[rng.integers(len(self.advice))]


class TeacherDriver(Adviser):
    """Plays the route teacher's own choice, as the action that presses that button."""

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher

    @property
    def leg(self) -> str:
        return str(self.teacher.leg.name)

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._controls = controls_of(env) or Controls()
        self._actions = self._controls.six_buttons(f"The {self.name} driver")

    def start(self, seed: int) -> None:
        self.teacher.reset()

    def choose(self, observation: Any, info: Info) -> int:
        buttons = self.teacher.advise(info["labels"])
        self.advice = tuple(self._actions[button] for button in buttons)
        return self.advice[0]

    def pressed(self, button: int) -> None:
        self.teacher.pressed(self._controls.as_button(button))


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
