"""A policy for PPO and A2C that begins as the whole of a student."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from gb_pixel_env.common.files import Arrays
from gb_pixel_env.errors import BadInput
from gb_pixel_env.sb3.extractor import PixelExtractor


class _WithGoalBias(PixelExtractor):
    """A policy has one head for all goals, so each goal's bias is moved into its features."""

    def __init__(
        self, observation_space: gym.Space[Any], weights: Arrays, goals: Sequence[str] | None = None
    ) -> None:
        super().__init__(observation_space, weights, goals)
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
        weights = (options.get("features_extractor_kwargs") or {}).get("weights") or {}
        if "head.bias" not in weights:
            raise BadInput(
                "StudentPolicy needs a student. Pass policy_kwargs=policy_kwargs(FOLDER)."
            )
        if len(weights["head.bias"]) != action_space.n:
            raise BadInput(
                f"The student has {len(weights['head.bias'])} actions, and the environment has "
                f"{action_space.n}. Pass the student's taught folder to gym.make as game=."
            )
        options["features_extractor_class"] = _WithGoalBias
        super().__init__(observation_space, action_space, lr_schedule, **options)
        head = {name: torch.tensor(weights[f"head.{name}"]) for name in ("weight", "bias")}
        self.action_net.load_state_dict(head)
