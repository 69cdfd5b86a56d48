"""The one play loop, for runs, recordings, lessons, surveys, the explorer and the keyboard."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym

from gb_pixel_env.corpus.recorder import Recorder
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.observation import Info, pixels_of
from gb_pixel_env.rollout.drivers import Driver


class Moment(NamedTuple):
    """An observation, and the action chosen on seeing it: None once the episode is over."""

    observation: Any
    info: Info
    action: int | None


def play(
    env: gym.Env[Any, Any],
    driver: Driver,
    seed: int,
    *,
    resume: Any = None,
    endless: bool = False,
    recorder: Recorder | None = None,
) -> Iterator[Moment]:
    """Play one episode. While a moment is yielded, the environment is at that moment.

    Args:
        resume: The observation that the environment is at, to go on from there with no reset.
        endless: Go on past the environment's own ending, until the driver chooses None.
        recorder: It is given every row, with the game's labels and the driver's notes.
    """
    game: Any = env.unwrapped
    driver.start(seed)
    observation, info = env.reset(seed=seed) if resume is None else (resume, {})
    last, over = None, False
    while True:
        action = None
        if not over:
            shown = {**info, "labels": game.read_labels()} if driver.reads_labels else info
            if (action := driver.choose(observation, shown)) is not None:
                driver.pressed(action)
        if recorder is not None:
            row = pixels_of(observation), game.read_labels() | driver.notes()
            if last is not None:
                recorder.add(last, row)
            else:
                recorder.begin(
                    row, seed=seed if resume is None else None, midway=resume is not None
                )
        yield Moment(observation, info, action)
        if action is None:
            return
        observation, _, terminated, truncated, info = env.step(action)
        last, over = action, (terminated or truncated) and not endless


@dataclass
class Rollout:
    """An environment and its driver. ``game`` is ``env`` with no wrappers."""

    game: GBPixelEnv
    env: gym.Env[Any, Any]
    driver: Driver

    def play(self, seed: int, recorder: Recorder | None = None) -> Iterator[Moment]:
        return play(self.env, self.driver, seed, recorder=recorder)
