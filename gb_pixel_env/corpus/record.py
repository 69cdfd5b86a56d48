"""The wrapper that records a corpus."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from gb_pixel_env.common.files import PathLike, make_folder
from gb_pixel_env.corpus.folder import add_episode
from gb_pixel_env.corpus.recorder import Recorder, Row, describe, ending_of
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import Info, pixels_of


class RecordCorpus(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Add every episode played to the corpus at ``path``, whole and with ``info["labels"]``.

    An episode ends when the environment ends it, or at ``reset()`` or ``close()``. No episode holds
    a jump: another begins at a restored snapshot, after an exception, and wherever a stack does
    not follow from the last, as over a wrapper that skips decisions.
    """

    def __init__(self, env: gym.Env[Any, Any], path: PathLike) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, path=os.fspath(path))
        gym.Wrapper.__init__(self, env)
        self._recorder = Recorder(functools.partial(add_episode, make_folder(Path(path).resolve())))
        self._recorder.notes = describe(env)
        self._stepping = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        self._recorder.finish()
        observation, info = self.env.reset(seed=seed, options=options)
        if "labels" not in info:
            raise BadInput('RecordCorpus needs info["labels"]. Pass labels=True to gym.make.')
        self._recorder.notes = describe(self.env)
        self._recorder.begin(_row(observation, info), seed=seed)
        self._stepping = False
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        interrupted, self._stepping = self._stepping, True
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._recorder.add(
            np.asarray(action).item(),
            _row(observation, info),
            jumped=interrupted,
            pressed=getattr(self.unwrapped, "last_action", None),
        )
        self._stepping = False
        if ending := ending_of(terminated, truncated, info):
            self._recorder.finish(ending)
        return observation, reward, terminated, truncated, info

    def get_state(self) -> Any:
        return self._recorder.last

    def set_state(self, state: Any) -> None:
        self._recorder.begin(state, midway=True)
        self._stepping = False

    def close(self) -> None:
        self._recorder.finish()
        super().close()


def _row(observation: Any, info: Info) -> Row:
    goal = info["goal"] if isinstance(info.get("goal"), str) else None
    return Row(pixels_of(observation).copy(), dict(info["labels"]), goal)
