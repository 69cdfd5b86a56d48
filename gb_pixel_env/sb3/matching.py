"""Checking that an evaluation environment matches a model's training environments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecEnv,
    VecEnvWrapper,
    VecNormalize,
    VecTransposeImage,
)

from gb_pixel_env.controls import controls_of
from gb_pixel_env.errors import BadInput
from gb_pixel_env.goal_index import legend_of

Env = gym.Env[Any, Any]
_SAME = "Give CrossingCallback an environment with the same options and wrappers."


def observation_transforms(training: VecEnv, env: Env) -> list[Callable[[Any], Any]]:
    """The transforms that training applies to observations. Refuses an ``env`` that differs."""
    steps: list[Callable[[Any], Any]] = []
    normalised: list[str] = []
    while isinstance(training, VecEnvWrapper):
        if isinstance(training, VecNormalize):
            steps.insert(0, training.normalize_obs)
            normalised += (training.norm_obs and training.norm_obs_keys) or ()
        elif isinstance(training, VecTransposeImage):
            steps.insert(0, training.transpose_observations)
        elif training.observation_space != training.venv.observation_space:
            raise BadInput(
                f"The model sees its observations through {type(training).__name__}, which "
                "CrossingCallback cannot apply. Use a Gymnasium wrapper on both environments."
            )
        training = training.venv
    _require_separate(training, env)
    _require_actions(training, env)
    _require_observations(training.observation_space, env.observation_space, normalised)
    return steps


def _require_separate(training: VecEnv, env: Env) -> None:
    own = training.envs if isinstance(training, DummyVecEnv) else ()
    if any(member.unwrapped is env.unwrapped for member in own):
        raise BadInput(
            "CrossingCallback would reset the environment that the model is learning on. "
            "Make another for it."
        )
    if env.has_wrapper_attr("obs_rms") and env.get_wrapper_attr("update_running_mean"):
        raise BadInput(
            "CrossingCallback's environment normalises by its own running statistics, and not by "
            "the training's. Take NormalizeObservation off both, and train under VecNormalize."
        )


def _require_actions(training: VecEnv, env: Env) -> None:
    if training.has_attr("controls"):
        training.get_attr("controls", 0)[0].require(controls_of(env), "The model")
    if training.action_space != env.action_space:
        raise BadInput(
            f"The model chooses from {training.action_space}, and not {env.action_space}. {_SAME}"
        )


def _require_observations(trained: Any, shown: Any, normalised: list[str]) -> None:
    """``VecNormalize`` rewrites the bounds of a ``Dict``'s ``normalised`` parts in place."""
    theirs, ours = (
        dict(space.spaces) if isinstance(space, gym.spaces.Dict) else {"": space}
        for space in (trained, shown)
    )
    if theirs.keys() != ours.keys() or not all(
        part.shape == ours[key].shape if key in normalised else part == ours[key]
        for key, part in theirs.items()
    ):
        raise BadInput(f"The model learns on {trained}, and not on {shown}. {_SAME}")
    known, met = (legend_of(parts.get("goal")) for parts in (theirs, ours))
    if known and met and known.goals != met.goals:
        raise BadInput(
            f"The model's goals are {', '.join(known.goals)}, in that order, and not "
            f"{', '.join(met.goals)}. {_SAME}"
        )
