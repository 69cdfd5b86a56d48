"""The crossing rate against training, for TensorBoard."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
from stable_baselines3.common.callbacks import BaseCallback

from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.evaluation.statistics import crossing_scalars
from gb_pixel_env.rollout.drivers import PolicyDriver
from gb_pixel_env.rollout.loop import play


class CrossingCallback(BaseCallback):
    """Every ``every`` timesteps, and at the end, play the same ``runs`` seeds on a graded ``env``.

    It logs ``crossing/rate`` and its interval. The model learns nothing from these runs.

    Attributes:
        history: ``(timesteps, crossed)`` for each time that it has played.
    """

    def __init__(
        self, env: gym.Env[Any, Any], *, every: int = 20_000, runs: int = 30, seed: int = 900_000
    ) -> None:
        super().__init__()
        self._env, self._every = env, whole_number("every", every, least=1)
        self._seeds = range(seed, seed + whole_number("runs", runs, least=1))
        if "is_success" not in env.reset(seed=seed)[1]:
            raise BadInput(
                "CrossingCallback needs a graded environment. Pass graded=True to gym.make."
            )
        self.history: list[tuple[int, int]] = []

    def _on_training_start(self) -> None:
        self._last = self.model.num_timesteps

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
        *_, last = play(self._env, PolicyDriver(self.model), seed)
        return bool(last.info["is_success"])
