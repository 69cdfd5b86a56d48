"""The crossing rate against training, for TensorBoard."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback

from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.evaluation.statistics import crossing_scalars
from gb_pixel_env.rollout.drivers import PolicyDriver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.sb3.matching import observation_transforms


class CrossingCallback(BaseCallback):
    """Every ``every`` timesteps, and at the end, play the same ``runs`` seeds on a graded ``env``.

    It logs ``crossing/rate`` and its interval. These runs change nothing in the training, and each
    depends only on its seed and the model. Observations are normalised as ``VecNormalize`` does in
    training. An ``env`` with other controls, goals or observations is refused as learning begins.

    Attributes:
        history: ``(timesteps, crossed)`` for each time that it has played.
    """

    def __init__(
        self, env: gym.Env[Any, Any], *, every: int = 20_000, runs: int = 30, seed: int = 900_000
    ) -> None:
        super().__init__()
        self._env, self._every = env, whole_number("every", every, least=1)
        self._seeds = range(seed, seed + whole_number("runs", runs, least=1))
        with _seeded_generators(seed, env.action_space):
            _, info = env.reset(seed=seed)
        if "is_success" not in info:
            raise BadInput(
                "CrossingCallback needs a graded environment. Pass graded=True to gym.make."
            )
        self.history: list[tuple[int, int]] = []

    def _on_training_start(self) -> None:
        self._last = self.model.num_timesteps
        self._transforms = observation_transforms(self.training_env, self._env)

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._last + self._every:
            self._measure()
        return True

    def _on_training_end(self) -> None:
        self._measure()

    def _measure(self) -> None:
        self._last, crossed = self.model.num_timesteps, sum(map(self._crosses, self._seeds))
        self.history.append((self._last, crossed))
        for tag, value in crossing_scalars(crossed, len(self._seeds)).items():
            self.logger.record(tag, value)
        self.logger.dump(self._last)

    def _crosses(self, seed: int) -> bool:
        with _seeded_generators(seed, self.model.action_space):
            *_, last = play(self._env, PolicyDriver(self.model, self._transform), seed)
        return bool(last.info["is_success"])

    def _transform(self, observation: Any) -> Any:
        for transform in self._transforms:
            observation = transform(observation)
        return observation


@contextlib.contextmanager
def _seeded_generators(seed: int, actions: gym.Space[Any]) -> Iterator[None]:
    """Seed the generators that a model draws from, and put them back as they were afterwards."""
    explorer = actions.np_random.bit_generator  # a DQN's
    python, numpy, exploring = random.getstate(), np.random.get_state(), explorer.state
    devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()  # type: ignore[no-untyped-call]
    with torch.random.fork_rng(devices):
        try:
            random.seed(seed)
            np.random.seed(seed % 2**32)
            explorer.state = type(explorer)([seed, 1]).state  # the bare seed is the jitter's
            # Not torch.manual_seed, which would also seed a GPU that is not in use yet.
            for generator in (torch.default_generator, *torch.cuda.default_generators):
                generator.manual_seed(seed)
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)
            explorer.state = exploring
