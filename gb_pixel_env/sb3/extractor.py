"""The student's network as a features extractor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from gb_pixel_env.common.files import Arrays, PathLike
from gb_pixel_env.errors import BadInput, ordered
from gb_pixel_env.goal_index import legend_of
from gb_pixel_env.network import Crop
from gb_pixel_env.network.torch_network import TorchNetwork, features
from gb_pixel_env.network.weights import CONVOLUTIONS, HIDDEN
from gb_pixel_env.observation import SHAPE, STACK
from gb_pixel_env.student import Student

_LAYERS = (*(f"convolutions_{i}" for i in range(len(CONVOLUTIONS))), "dense")


class PixelExtractor(BaseFeaturesExtractor):
    """128 features of the whole screen. The stock CNN never sees its last four columns.

    It takes bare pixels, or pixels and a goal, which then shifts and scales the features as the
    student's adapters do. ``weights`` are where it starts from: see :func:`policy_kwargs`.
    ``goals`` name their adapters' rows, which are then matched with the observation's by name.
    ``controls`` are the student's, which only :class:`StudentPolicy` needs.

    Its features are the same whether or not the policy has ``normalize_images``. Under
    ``VecFrameStack`` it reads every frame, and the newest goal.
    """

    def __init__(
        self,
        observation_space: gym.Space[Any],
        weights: Arrays | None = None,
        goals: Sequence[str] | None = None,
        controls: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(observation_space, HIDDEN)
        spaces = getattr(observation_space, "spaces", {"pixels": observation_space})
        frames, *size = getattr(spaces.get("pixels"), "shape", None) or (0,)
        if tuple(size) != SHAPE[1:] or not frames or frames % STACK:
            raise BadInput(
                f"PixelExtractor needs pixels of shape {SHAPE}, or several such stacked on the "
                f"first axis, not {observation_space}."
            )
        if np.min(spaces["pixels"].low) < 0:
            raise BadInput(
                f"PixelExtractor needs greys from 0 to 255, or to 1, not {spaces['pixels']}. It "
                "scales them itself, so take away the wrapper that normalises them."
            )
        start = weights or TorchNetwork(Crop(), 1, seed=int(torch.randint(1 << 31, ()))).to_arrays()
        start = {
            key: array for key, array in start.items() if key.startswith(("convolutions", "dense"))
        }
        first = start["convolutions.0.weight"]  # older frames than the usual four begin unused
        start["convolutions.0.weight"] = np.pad(
            first, ((0, 0), (frames - STACK, 0), (0, 0), (0, 0))
        )
        self.goal_rows: Any = slice(None)  # those of ``weights`` for the observation's goals
        if "goal" in spaces:
            goal = spaces["goal"]
            count = (
                goal.n if isinstance(goal, gym.spaces.Discrete) else goal.shape[0] * STACK // frames
            )
            if goals and (legend := legend_of(goal)):
                self.goal_rows = _rows(goals, legend.goals)
            for name in ("shift", "gain"):
                zeros = np.zeros((count, HIDDEN), np.float32)
                start[name] = (weights or {}).get(name, zeros)[self.goal_rows]
                if start[name].shape != zeros.shape:
                    raise BadInput(
                        f"The student has {len(start[name])} goals, and the observation has "
                        f"{len(zeros)}. Pass the environment's to policy_kwargs(goals=)."
                    )
        # Bare parameters, because a policy overwrites every Conv2d and Linear with random weights.
        self.weights = nn.ParameterDict(
            {
                key.replace(".", "_"): nn.Parameter(torch.tensor(array))
                for key, array in start.items()
            }
        )

    def forward(self, observations: Tensor | dict[str, Tensor]) -> Tensor:
        shown = observations if isinstance(observations, dict) else {"pixels": observations}
        # A policy does not tell its extractor whether it has divided by 255, but each stack does.
        divided = shown["pixels"].amax((1, 2, 3), keepdim=True) <= 1
        greys = shown["pixels"] * torch.where(divided, 255, 1)
        layers = [
            (self.weights[f"{name}_weight"], self.weights[f"{name}_bias"]) for name in _LAYERS
        ]
        if "goal" not in shown:
            return features(greys, layers)
        goal = shown["goal"].flatten(1)[:, -len(self.weights["shift"]) :]  # the newest, one-hot
        return features(greys, layers, (goal @ self.weights["shift"], goal @ self.weights["gain"]))


def _rows(known: Sequence[str], shown: Sequence[str]) -> list[int]:
    """A goal that is not known starts as the default one."""
    return [known.index(goal) if goal in known else 0 for goal in shown]


def policy_kwargs(
    student: PathLike | None = None, *, goals: Sequence[str] | None = None
) -> dict[str, Any]:
    """``policy_kwargs`` for PPO, A2C or DQN: a :class:`PixelExtractor` under linear heads.

    Args:
        student: Start the features from this student's, and under :class:`StudentPolicy` the
            actions too. The checkpoint will not need its file.
        goals: The student's goal for each of the observation's indices. By default they are
            matched by name. One that the student does not know starts as its default goal.
    """
    ordered("goals", goals)
    weights = by_name = controls = None
    if student is not None:
        (loaded := Student.load(student)).require_one_network("policy_kwargs")
        weights, controls = dict(loaded.weights.arrays), loaded.controls.content()
        rows, by_name = _rows(loaded.goals, goals or loaded.goals), None if goals else loaded.goals
        for name, size in (
            ("shift", HIDDEN),
            ("gain", HIDDEN),
            ("bias", len(weights["head.bias"])),
        ):
            adapters = weights.get(f"adapters.{name}", ())
            weights[name] = np.vstack([np.zeros(size, np.float32), *adapters])[rows]
    return {
        "features_extractor_class": PixelExtractor,
        "features_extractor_kwargs": {"weights": weights, "goals": by_name, "controls": controls},
        "net_arch": [],
    }
