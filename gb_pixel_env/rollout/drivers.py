"""Drivers, which choose the actions in a run or a recording."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.controls import Controls, controls_of
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import Info
from gb_pixel_env.student import GoalRouter


class Driver:
    """The one way to choose an action. A policy, the teacher and a person each have an adapter.

    Only a driver that sets ``reads_labels`` is shown them.
    """

    name: str
    reads_labels = False
    sha256: str | None = None  # of its weights file
    # Whether its name and hash settle how it plays, so that its stored runs may be used again.
    identified = True

    noisy = False  # whether its last choice was a random one

    def meet(self, env: gym.Env[Any, Any]) -> None:
        """Prepare to play this environment, or refuse it."""

    def start(self, seed: int) -> None:
        """An episode begins."""

    def choose(self, observation: Any, info: Info) -> int | None:
        """The next action, or None to end the episode."""
        raise NotImplementedError

    def pressed(self, button: int) -> None:
        """Hear the action that the console got, which noise or stickiness may have changed."""

    def notes(self) -> dict[str, int]:
        """Labels of its own about its last choice, for a corpus."""
        return {}


def _action_count(env: gym.Env[Any, Any]) -> int:
    space: Any = env.action_space
    return int(space.n)


class RandomDriver(Driver):
    name, noisy = "random", True

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._actions = _action_count(env)

    def start(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 1])  # the bare seed is the jitter's

    def choose(self, observation: Any, info: Info) -> int:
        return int(self._rng.integers(self._actions))


class ScriptedDriver(Driver):
    """Plays a list of actions, whatever it sees, and then ends the episode."""

    name = "replay"

    def __init__(self, actions: Sequence[int], controls: Controls | None = None) -> None:
        self._actions, self._controls = actions, controls

    def meet(self, env: gym.Env[Any, Any]) -> None:
        met = controls_of(env)
        if self._controls and met and self._controls.actions != met.actions:
            raise BadInput(
                f"The run to replay had {self._controls}, and this game has {met}. "
                "Play it on the game that it came from."
            )

    def start(self, seed: int) -> None:
        self._left = iter(self._actions)

    def choose(self, observation: Any, info: Info) -> int | None:
        return next(self._left, None)


class PolicyDriver(Driver):
    """Plays anything with Stable-Baselines3's ``predict``, and passes its state on.

    Args:
        show: What to make of each observation before the policy sees it.
    """

    def __init__(self, policy: Any, show: Callable[[Any], Any] | None = None) -> None:
        self._policy, self._show, self.name = policy, show, type(policy).__name__.lower()

    def start(self, seed: int) -> None:
        self._state: Any = None

    def choose(self, observation: Any, info: Info) -> int:
        shown = self._show(observation) if self._show else observation
        action, self._state = self._policy.predict(shown, self._state)
        return int(np.asarray(action).item())


class SeededDriver(PolicyDriver):
    """Plays a student or a checkpoint, and others for some goals. Each gets the run's seed."""

    def __init__(self, main: Any, by_goal: Mapping[str, Any], goals: Sequence[str]) -> None:
        self._seeded = [main, *by_goal.values()]
        super().__init__(GoalRouter(by_goal, goals=goals, otherwise=main) if by_goal else main)
        self.sha256 = main.sha256
        self.identified = not any(
            getattr(policy, "runs_own_code", False) for policy in self._seeded
        )
        others = (f", {goal} by {policy.sha256}" for goal, policy in sorted(by_goal.items()))
        self.name = type(main).__name__.lower() + "".join(others)

    def meet(self, env: gym.Env[Any, Any]) -> None:
        for policy in self._seeded:
            policy.require(controls_of(env))

    def start(self, seed: int) -> None:
        for policy in self._seeded:
            policy.seed = seed
        super().start(seed)


class NoisyDriver(Driver):
    """Another driver, knocked off its way now and then by a burst of random buttons.

    Args:
        rate: The chance a decision that a burst starts, averaged over episodes. Each episode
            draws its own, from none to twice this.
    """

    def __init__(self, driver: Driver, rate: float) -> None:
        self._driver, self._rate = driver, rate
        self.name, self.reads_labels, self.sha256 = driver.name, driver.reads_labels, driver.sha256
        self.identified = driver.identified

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._driver.meet(env)
        self._actions = _action_count(env)

    def start(self, seed: int) -> None:
        self._driver.start(seed)
        self._rng = np.random.default_rng([seed, 2])
        self._chance = self._rng.uniform(0, 2 * self._rate)
        self._left = self._button = 0

    def choose(self, observation: Any, info: Info) -> int | None:
        choice, rng = self._driver.choose(observation, info), self._rng
        self.noisy = bool(self._left) or rng.random() < self._chance
        if not self.noisy:
            return choice
        if not self._left:
            self._left = rng.geometric(1 / 20 if rng.random() < 0.1 else 1 / 2)
            self._button = int(rng.integers(self._actions))
        elif rng.random() < 0.4:  # mostly keep going, to get further than a random walk would
            self._button = int(rng.integers(self._actions))
        self._left -= 1
        return self._button

    def pressed(self, button: int) -> None:
        self._driver.pressed(button)

    def notes(self) -> dict[str, int]:
        return self._driver.notes()
