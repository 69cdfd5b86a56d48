"""A reward for each link. It reads memory, so it is for baselines, and never for the method."""

from __future__ import annotations

from typing import Any, SupportsFloat

import gymnasium as gym

from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.observation import Info
from gb_pixel_env.wrappers.goals import find_wrapper


class LinkReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Add ``reward`` for each link that a step finishes. Links that lie behind a start pay nothing.

    It adds a ``Grader`` if the environment has none.
    """

    def __init__(self, env: gym.Env[Any, Any], reward: float = 1.0) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, reward=reward)
        if (grader := find_wrapper(env, Grader)) is None:
            env = grader = Grader(env)
        gym.Wrapper.__init__(self, env)
        self._grader, self._reward = grader, float(reward)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        before = len(self._grader.reached)
        observation, reward, terminated, truncated, info = self.env.step(action)
        paid = self._reward * (len(self._grader.reached) - before)
        return observation, float(reward) + paid, terminated, truncated, info
