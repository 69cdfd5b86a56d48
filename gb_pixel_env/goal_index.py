"""Goal indices that carry a legend, so that a policy and an environment meet by name.

``predict`` is given only an observation, so the legend must travel in it. One environment shows
a :class:`GoalIndex`. A vector of them shows an array, which Gymnasium and Stable-Baselines3
make with the goal space's dtype, so that dtype carries the legend as its metadata.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gb_pixel_env.controls import Controls


class Legend(NamedTuple):
    """The goal behind each index, and the environment's controls if they are known."""

    goals: tuple[str, ...]
    controls: Controls | None = None

    def index_of(self, goal: str) -> GoalIndex:
        index = GoalIndex(self.goals.index(goal))
        index.legend = self
        return index

    def space(self) -> gym.spaces.Discrete[Any]:
        """``Discrete(len(goals))``, and equal to it."""
        return gym.spaces.Discrete(
            len(self.goals), dtype=np.dtype(np.int64, metadata={"legend": self})
        )


class GoalIndex(int):
    """An ordinary whole number, which also has its ``legend``."""

    legend: Legend
    # NumPy takes any other subclass of int for an object, and Stable-Baselines3's checker asks it.
    dtype = np.dtype(np.int64)


def legend_of(shown: Any) -> Legend | None:
    """That of a goal index, an array of them or their space. None if it has none."""
    if isinstance(shown, GoalIndex):
        return shown.legend
    metadata = getattr(getattr(shown, "dtype", None), "metadata", None)
    return metadata.get("legend") if metadata else None
