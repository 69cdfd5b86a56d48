"""A saved PPO, A2C or DQN model, played repeatably."""

from __future__ import annotations

import hashlib
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy

from gb_pixel_env.errors import BadInput
from gb_pixel_env.files import PathLike, read_bytes
from gb_pixel_env.goal_index import goal_names
from gb_pixel_env.observation import BUTTONS, SHAPE


class Checkpoint:
    """It draws its buttons as the model's ``predict`` would, but from ``seed``, like the student.

    Loading unpickles the file, as Stable-Baselines3 does, so load only what you trust.

    Args:
        goals: The environment's goals. A model that sees the goal must have had the same ones.
    """

    def __init__(self, path: PathLike, goals: Sequence[str], seed: int = 0) -> None:
        data = read_bytes(Path(path), "model")
        self.seed, self.sha256 = seed, hashlib.sha256(data).hexdigest()
        try:
            with warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]):
                saved: Any
                saved, parameters, _ = load_from_zip_file(io.BytesIO(data), device="cpu")
                spaces = saved["observation_space"], saved["action_space"]
                policy = saved["policy_class"](*spaces, lambda _: 0.0, **saved["policy_kwargs"])
            policy.load_state_dict(parameters["policy"])
        except Exception as error:  # unpickling can fail in any way
            raise BadInput(
                f"{path} is not a Stable-Baselines3 model that loads ({type(error).__name__}). "
                "Give the file that model.save() wrote, with its policy's classes installed."
            ) from None
        pixels = gym.spaces.Box(0, 255, SHAPE, np.uint8)
        with_goal = gym.spaces.Dict(pixels=pixels, goal=gym.spaces.Discrete(len(goals)))
        if spaces[0] not in (pixels, with_goal) or spaces[1] != gym.spaces.Discrete(len(BUTTONS)):
            raise BadInput(
                f"{path} was trained on {spaces[0]} and {spaces[1]}. Here it must take {SHAPE} "
                f"pixels, alone or with one of {len(goals)} goals, and press one of six buttons. "
                "Give the --goals that it was trained with."
            )
        known = goal_names(spaces[0]["goal"]) if spaces[0] == with_goal else None
        if known is not None and set(known) != set(goals):
            raise BadInput(
                f"{path} was trained on the goals {', '.join(known)}, and not on "
                f"{', '.join(goals)}. Give the --goals that it was trained with."
            )
        self._indices = [(known or goals).index(goal) for goal in goals]
        if not isinstance(policy, ActorCriticPolicy | DQNPolicy) or hasattr(policy, "lstm_actor"):
            raise BadInput(f"{path} holds a {type(policy).__name__}. Give a PPO, A2C or DQN model.")
        policy.set_training_mode(False)
        self._policy, self._exploration = policy, saved.get("exploration_rate", 0.0)
        self._bare = spaces[0] == pixels

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[int, int]:
        """For one observation with its goal. The state counts the episode's decisions."""
        decision = 0 if state is None or episode_start else state
        shown = observation["pixels"]
        if not self._bare:
            shown = {"pixels": shown, "goal": self._indices[observation["goal"]]}
        tensor, _ = self._policy.obs_to_tensor(shown)
        with torch.inference_mode():
            if isinstance(self._policy, DQNPolicy):
                chances = np.full(len(BUTTONS), self._exploration / len(BUTTONS))
                chances[int(self._policy.q_net(tensor).argmax())] += 1 - self._exploration + 1e-9
            else:
                distribution: Any = self._policy.get_distribution(tensor).distribution
                chances = distribution.probs[0].double().numpy()
        rng = np.random.default_rng([self.seed, decision, 5])
        button = (
            chances.argmax()
            if deterministic
            else rng.choice(len(BUTTONS), p=chances / chances.sum())
        )
        return int(button), decision + 1
