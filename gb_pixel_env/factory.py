"""What ``gym.make`` calls: the environment, with the wrappers that its options ask for."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation import Grader
from gb_pixel_env.files import PathLike
from gb_pixel_env.wrappers import GoalObservation, Goals


def make_env(
    *, goals: PathLike | None = None, graded: bool = False, **options: Any
) -> gym.Env[Any, Any]:
    """Build a :class:`GBPixelEnv` from ``options``.

    Args:
        goals: A goal file, a folder that holds one, or a built-in name. Adds ``Goals`` and
            ``GoalObservation``.
        graded: Adds the ``Grader``, so that it sits inside any ``Monitor``.
    """
    env: gym.Env[Any, Any] = GBPixelEnv(**options)
    if graded:
        env = Grader(env)
    if goals is not None:
        env = with_goals = Goals(env, goals)
        env = GoalObservation(env, goals=with_goals.machine.goals)
    return env


make_env.metadata = GBPixelEnv.metadata  # type: ignore[attr-defined]
