"""A policy for PPO and A2C that begins as the whole of a student."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from gb_pixel_env.common.files import Arrays
from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput
from gb_pixel_env.sb3.extractor import PixelExtractor


class _WithGoalBias(PixelExtractor):
    """A policy has one head for all goals, so each goal's bias is moved into its features."""

    def __init__(self, observation_space: gym.Space[Any], weights: Arrays, **student: Any) -> None:
        super().__init__(observation_space, weights, **student)
        offsets = weights["bias"][self.goal_rows] @ np.linalg.pinv(weights["head.weight"]).T
        self.offsets = nn.Parameter(torch.tensor(offsets, dtype=torch.float32))

    def forward(self, observations: Tensor | dict[str, Tensor]) -> Tensor:
        features = super().forward(observations)
        if not isinstance(observations, dict) or "goal" not in observations:
            return features
        return features + observations["goal"].flatten(1)[:, -len(self.offsets) :] @ self.offsets


class StudentPolicy(ActorCriticPolicy):
    """An actor-critic policy whose actions begin with exactly a student's chances.

    Give it to PPO or A2C in place of ``"MultiInputPolicy"``, with ``policy_kwargs(student)``. The
    stock policies take only the student's features from those. The value begins untrained.
    """

    def __init__(
        self, observation_space: Any, action_space: Any, lr_schedule: Schedule, **options: Any
    ) -> None:
        student = options.get("features_extractor_kwargs") or {}
        if "head.bias" not in (weights := student.get("weights") or {}):
            raise BadInput(
                "StudentPolicy needs a student. Pass policy_kwargs=policy_kwargs(FOLDER)."
            )
        _require_actions(Controls.stored_in(student), action_space)
        by_goals = len(weights["bias"]) > 1 or weights["bias"].any()
        if by_goals and "goal" not in getattr(observation_space, "spaces", ()):
            raise BadInput(
                "The student plays by goals, and the observation has none. Pass its folder to "
                'gym.make as goals=, or take its default goal: policy_kwargs(goals=["default"]).'
            )
        options["features_extractor_class"] = _WithGoalBias
        super().__init__(observation_space, action_space, lr_schedule, **options)
        if len(self.mlp_extractor.policy_net):
            raise BadInput(
                f"The student's actions come straight from its features, so net_arch cannot be "
                f'{self.net_arch}. Give layers to the value alone: {{"pi": [], "vf": [64]}}.'
            )
        head = {name: torch.tensor(weights[f"head.{name}"]) for name in ("weight", "bias")}
        self.action_net.load_state_dict(head)


def _require_actions(taught: Controls, space: Any) -> None:
    if "controls" in vars(space):
        taught.require(Controls.stored_in(vars(space)), "The student")
    elif space != gym.spaces.Discrete(len(taught.actions)):
        raise BadInput(
            f"The student chooses one of {len(taught.actions)} actions, and the environment takes "
            f"{space}. Take away the wrapper that changes them."
        )
