"""One policy made of several, each with its own goals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.errors import BadInput, choices
from gb_pixel_env.goal_index import Legend, legend_of
from gb_pixel_env.observation import as_stacks


class Policy(Protocol):
    """Stable-Baselines3's ``predict``."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]: ...


class GoalRouter:
    """Sends each decision to its goal's policy. It is itself a policy, with the same ``predict``.

    A model that was trained on bare pixels is shown those alone.

    Args:
        policies: Stable-Baselines3 models or students, by goal.
        goals: The names behind the observation's goal index, if that does not carry its own.
        otherwise: The policy of every other goal.
    """

    def __init__(
        self,
        policies: Mapping[str, Policy],
        *,
        goals: Sequence[str],
        otherwise: Policy | None = None,
    ) -> None:
        for goal in policies:
            if goal not in goals:
                raise BadInput(f"There is no goal {goal!r} to drive. {choices(goal, goals)}")
        self._policies: list[Policy] = []
        self._goals = tuple(goals)
        for goal in goals:
            if (policy := policies.get(goal, otherwise)) is None:
                raise BadInput(f"No policy drives {goal!r}. Add one, or pass otherwise=student.")
            self._policies.append(policy)

    def _indices(self, shown: Any) -> list[int]:
        """The observation's goals, in the router's own numbering."""
        theirs = legend_of(shown) or Legend(self._goals)
        names = [theirs.goals[index] for index in np.reshape(shown, -1).tolist()]
        if unknown := [name for name in names if name not in self._goals]:
            raise BadInput(f"No policy drives {unknown[0]!r}. Add it to the router's goals=.")
        return list(map(theirs._replace(goals=self._goals).index_of, names))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[np.int64], Any]:
        """The state keeps each policy's own, for each environment."""
        if not isinstance(observation, Mapping) or "goal" not in observation:
            raise BadInput(
                "GoalRouter chooses a policy by the goal, and this observation has none. "
                "Pass a taught folder or a goal file to gym.make as goals=."
            )
        stacks = as_stacks(observation["pixels"])
        goals = self._indices(observation["goal"])
        starts = np.broadcast_to(False if episode_start is None else episode_start, len(goals))
        buttons, states = [], []
        for i, (pixels, goal) in enumerate(zip(stacks, goals, strict=True)):
            policy = self._policies[goal]
            key = self._policies.index(policy)  # goals that share a policy share its state
            own = {} if state is None or starts[i] else dict(state[i])
            bare = isinstance(getattr(policy, "observation_space", None), gym.spaces.Box)
            shown = pixels if bare else {"pixels": pixels, "goal": goal}
            button, own[key] = policy.predict(shown, own.get(key), None, deterministic)
            buttons.append(int(button))
            states.append(own)
        shape = np.shape(observation["pixels"])[:-3]
        return np.array(buttons, np.int64).reshape(shape), tuple(states)
