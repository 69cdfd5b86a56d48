"""The wrapper that records a corpus."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from gb_pixel_env.corpus.episode import EpisodeWriter
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.errors import BadInput
from gb_pixel_env.files import PathLike, make_folder
from gb_pixel_env.observation import Info, Pixels, as_stacks


class RecordCorpus(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Add every episode played to the corpus at ``path``, whole and with ``info["labels"]``.

    An episode ends when the environment ends it, or at ``reset()`` or ``close()``. Restoring a
    snapshot begins another, so that no episode holds a jump.
    """

    def __init__(self, env: gym.Env[Any, Any], path: PathLike) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, path=os.fspath(path))
        gym.Wrapper.__init__(self, env)
        self._folder = make_folder(Path(path).resolve())
        self._writer: EpisodeWriter | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        self._finish()
        observation, info = self.env.reset(seed=seed, options=options)
        if "labels" not in info:
            raise BadInput('RecordCorpus needs info["labels"]. Pass labels=True to gym.make.')
        self._last = _pixels(observation).copy(), dict(info["labels"])
        self._writer = EpisodeWriter(*self._last, seed=seed)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._last = _pixels(observation).copy(), dict(info["labels"])
        if self._writer is not None:
            self._writer.add(np.asarray(action).item(), *self._last)
        if terminated or truncated:
            self._finish()
        return observation, reward, terminated, truncated, info

    def get_state(self) -> Any:
        return self._last

    def set_state(self, state: Any) -> None:
        self._finish()
        self._last = state
        self._writer = EpisodeWriter(*self._last, seed=None, midway=True)

    def close(self) -> None:
        self._finish()
        super().close()

    def _finish(self) -> None:
        if self._writer is not None and self._writer.decisions:
            add_episode(self._folder, self._writer.pack())
        self._writer = None


def _pixels(observation: Any) -> Pixels:
    shown = observation["pixels"] if isinstance(observation, Mapping) else observation
    return as_stacks(shown)[0]  # type: ignore[no-any-return]
