"""Wrappers that reshape the goals for libraries that need plain arrays."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import Info
from gb_pixel_env.wrappers.goals import (
    Env,
    GoalObservation,
    TransformWrapper,
    find_wrapper,
    machine_in,
)
from gb_pixel_env.wrappers.machine import EVENTS


class ArrayInfo(TransformWrapper):
    """Give every value in ``info`` one shape, as Minari's ``DataCollector`` needs.

    ``info["goal"]`` becomes an index into ``goals``. ``info["goal_events"]`` becomes an array of
    counts, with a row for each goal and a column for each of fired, pre-empted, resumed and
    released. Put it outside every other wrapper that reads those.

    Attributes:
        goals: The goals' names.
    """

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        named = find_wrapper(env, GoalObservation) or machine_in(env)
        self.goals = named.goals if named else ()

    def _transform(self, observation: Any, info: Info) -> tuple[Any, Info]:
        if "goal_events" not in info:
            return observation, info
        counts = np.zeros((len(self.goals), len(EVENTS)), np.int64)
        for goal, event in info["goal_events"]:
            counts[self.goals.index(goal), EVENTS.index(event)] += 1
        return observation, {**info, "goal": self.goals.index(info["goal"]), "goal_events": counts}


class OneHotGoal(TransformWrapper):
    """Show the goal as a one-hot ``Box``, since ``VecFrameStack`` cannot stack a ``Discrete``."""

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        if (shown := find_wrapper(env, GoalObservation)) is None:
            raise BadInput("OneHotGoal needs a goal to show. Pass goals= to gym.make.")
        self._rows = np.eye(len(shown.goals), dtype=np.float32)
        spaces: Any = env.observation_space
        goal = gym.spaces.Box(0, 1, (len(shown.goals),), np.float32)
        self.observation_space = gym.spaces.Dict({**spaces, "goal": goal})

    def _transform(self, observation: Any, info: Info) -> tuple[Any, Info]:
        return {**observation, "goal": self._rows[observation["goal"]].copy()}, info
