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

    An episode ends when the environment ends it, or at ``reset()`` or ``close()``. No episode holds
    a jump: another begins at a restored snapshot, after an exception, and wherever a stack does
    not follow from the last, as over a wrapper that skips decisions.
    """

    def __init__(self, env: gym.Env[Any, Any], path: PathLike) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, path=os.fspath(path))
        gym.Wrapper.__init__(self, env)
        self._folder = make_folder(Path(path).resolve())
        self._writer: EpisodeWriter | None = None
        self._rom_sha1 = getattr(getattr(env.unwrapped, "rom", None), "sha1", None)
        self._stepping = self._played = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        self._finish()
        observation, info = self.env.reset(seed=seed, options=options)
        if "labels" not in info:
            raise BadInput('RecordCorpus needs info["labels"]. Pass labels=True to gym.make.')
        self._last = _pixels(observation).copy(), dict(info["labels"])
        self._writer = EpisodeWriter(*self._last, seed=seed, rom_sha1=self._rom_sha1)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        interrupted, self._stepping = self._stepping, True
        observation, reward, terminated, truncated, info = self.env.step(action)
        before, now = self._last, (_pixels(observation).copy(), dict(info["labels"]))
        if self._writer is not None and self._writer.full:
            self.set_state(before)
        if self._writer is not None:
            if interrupted or not np.array_equal(before[0][1:], now[0][:-1]):
                self._played = True  # so that a row between two jumps is kept too
                self.set_state(now)
            else:
                self._writer.add(np.asarray(action).item(), *now)
        self._last, self._played, self._stepping = now, True, False
        if terminated or truncated:
            self._finish()
        return observation, reward, terminated, truncated, info

    def get_state(self) -> Any:
        return self._last

    def set_state(self, state: Any) -> None:
        self._finish()
        self._last = state
        self._writer = EpisodeWriter(*self._last, seed=None, midway=True, rom_sha1=self._rom_sha1)

    def close(self) -> None:
        self._finish()
        super().close()

    def _finish(self) -> None:
        if self._writer is not None and self._played:
            add_episode(self._folder, self._writer.pack())
        self._writer, self._played, self._stepping = None, False, False


def _pixels(observation: Any) -> Pixels:
    shown = observation["pixels"] if isinstance(observation, Mapping) else observation
    return as_stacks(shown)[0]  # type: ignore[no-any-return]
