"""Goal indices that know the goals' names, so that a policy and an environment meet by name.

``predict`` is given only an observation, so the names must travel in it. One environment shows
a :class:`GoalIndex`. A vector of them shows an array, which Gymnasium and Stable-Baselines3
make with the goal space's dtype, so that dtype carries the names as its metadata.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np


class GoalIndex(int):
    """An ordinary whole number, which also has the list of ``goals`` that it indexes."""

    goals: tuple[str, ...]


def goal_indices(goals: Sequence[str]) -> dict[str, GoalIndex]:
    indices = {goal: GoalIndex(i) for i, goal in enumerate(goals)}
    for index in indices.values():
        index.goals = tuple(goals)
    return indices


def goal_space(goals: Sequence[str]) -> gym.spaces.Discrete[Any]:
    """``Discrete(len(goals))``, and equal to it."""
    named = np.dtype(np.int64, metadata={"goals": tuple(goals)})
    return gym.spaces.Discrete(len(goals), dtype=named)


def goal_names(shown: Any) -> tuple[str, ...] | None:
    """The names behind a goal index, an array of them or their space. None if it has none."""
    if isinstance(shown, GoalIndex):
        return shown.goals
    metadata = getattr(getattr(shown, "dtype", None), "metadata", None)
    return metadata.get("goals") if metadata else None
