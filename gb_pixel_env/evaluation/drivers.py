"""Who presses the buttons in a run or a recording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gb_pixel_env.observation import BUTTONS, Info
from gb_pixel_env.student import GoalRouter


class Driver:
    """Only a driver that sets ``reads_labels`` is shown them."""

    name: str
    reads_labels = False
    sha256: str | None = None  # of its weights file

    def start(self, seed: int) -> None:
        raise NotImplementedError

    def choose(self, observation: Any, info: Info) -> int:
        raise NotImplementedError

    def pressed(self, button: int) -> None:
        """Hear the button that was really pressed, which another driver may have changed."""

    def notes(self) -> dict[str, int]:
        """Labels of its own about its last choice, for a corpus."""
        return {}


class RandomDriver(Driver):
    name = "random"

    def start(self, seed: int) -> None:
        self._dice = np.random.default_rng([seed, 1])  # the bare seed is the jitter's

    def choose(self, observation: Any, info: Info) -> int:
        return int(self._dice.integers(len(BUTTONS)))


class PolicyDriver(Driver):
    """A student or a checkpoint, and others for some of the goals. Each gets the run's seed."""

    def __init__(self, main: Any, by_goal: Mapping[str, Any], goals: Sequence[str]) -> None:
        self._seeded = [main, *by_goal.values()]
        self._policy = GoalRouter(by_goal, goals=goals, otherwise=main) if by_goal else main
        self.sha256 = main.sha256
        others = (f", {goal} by {it.sha256}" for goal, it in sorted(by_goal.items()))
        self.name = type(main).__name__.lower() + "".join(others)

    def start(self, seed: int) -> None:
        for policy in self._seeded:
            policy.seed = seed
        self._state: Any = None

    def choose(self, observation: Any, info: Info) -> int:
        button, self._state = self._policy.predict(observation, self._state)
        return int(button)


class Straying(Driver):
    """Another driver, knocked off its way now and then by a burst of random buttons.

    Args:
        rate: The chance a decision that a burst starts, averaged over episodes. Each episode
            draws its own, from none to twice this.
    """

    def __init__(self, driver: Driver, rate: float) -> None:
        self._driver, self._rate = driver, rate
        self.name, self.reads_labels, self.sha256 = driver.name, driver.reads_labels, driver.sha256

    def start(self, seed: int) -> None:
        self._driver.start(seed)
        self._dice = np.random.default_rng([seed, 2])
        self._chance = self._dice.uniform(0, 2 * self._rate)
        self._left = self._button = 0

    def choose(self, observation: Any, info: Info) -> int:
        choice, dice = self._driver.choose(observation, info), self._dice
        if not self._left:
            if dice.random() >= self._chance:
                return choice
            self._left = dice.geometric(1 / 20 if dice.random() < 0.1 else 1 / 2)
            self._button = int(dice.integers(len(BUTTONS)))
        elif dice.random() < 0.4:  # mostly keep going, to get further than a random walk would
            self._button = int(dice.integers(len(BUTTONS)))
        self._left -= 1
        return self._button

    def pressed(self, button: int) -> None:
        self._driver.pressed(button)

    def notes(self) -> dict[str, int]:
        return self._driver.notes()
